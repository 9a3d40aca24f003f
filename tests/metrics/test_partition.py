from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    normalized_mutual_info_score,
)

import hypergraph_xmc as hx
from hypergraph_xmc import metrics


@pytest.mark.parametrize(("nodes", "classes", "groups"), [(12, 2, 12), (50, 1, 3), (5000, 3, 40)])
def test_adjusted_scores_are_those_of_scikit_learn(nodes, classes, groups):
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=nodes)
    labels = np.where(random.random(nodes) < 0.6, truth, random.integers(groups, size=nodes))
    assert metrics.ami(truth, labels) == pytest.approx(adjusted_mutual_info_score(truth, labels))
    assert metrics.ari(truth, labels) == pytest.approx(adjusted_rand_score(truth, labels))
    assert metrics.ami(truth, truth) == pytest.approx(metrics.ari(truth, truth)) == 1


def test_in_greedy_matching_the_largest_community_chooses_first():
    truth, labels = [*"aaabb", *"aaa"], [0] * 5 + [1] * 3
    assert metrics.matched_precision(truth, labels) == 5 / 8
    assert metrics.matched_precision(truth, labels, greedy=True) == 3 / 8


@pytest.mark.parametrize("seed", range(5))
def test_measures_match_their_oracles(seed):
    random, network = np.random.default_rng(seed), nx.karate_club_graph()
    truth, labels = random.integers(4, size=(2, 34))
    groups = [set(np.flatnonzero(labels == k)) for k in range(4)]
    graph = hx.load_graph(network)
    assert metrics.nmi(truth, labels) == pytest.approx(normalized_mutual_info_score(truth, labels))
    assert metrics.modularity(graph, labels) == pytest.approx(
        nx.community.modularity(network, groups)
    )
    expected = np.mean([nx.conductance(network, group, weight="weight") for group in groups])
    assert metrics.conductance(graph, labels) == pytest.approx(expected)
    overlapping = (random.random((34, 4)) < 0.3) | np.eye(4, dtype=bool)[truth]
    best = max(
        overlapping[np.arange(34), np.array(match)[labels]].mean()
        for match in permutations(range(4))
    )
    assert metrics.matched_precision(overlapping, labels) == pytest.approx(best)


def test_overlapping_nmi_follows_the_thesis():
    truth, labels = np.array([[1, 0], [1, 1], [0, 1], [0, 1]]), [0, 0, 1, 1]
    information = 2 * np.log(2 * 4 / (2 * 2)) + np.log(4 / (3 * 2)) + 2 * np.log(2 * 4 / (3 * 2))
    entropies = 4 * np.log(2 / 4) + 2 * np.log(2 / 4) + 3 * np.log(3 / 4)
    assert metrics.overlapping_nmi(truth, labels) == pytest.approx(-2 * information / entropies)
    with pytest.raises(hx.InputError, match="onmi"):
        metrics.nmi(truth, labels)


def test_nodes_without_a_class_or_a_community_are_left_out():
    truth, labels = [0, 0, 1, 1, -1, 0], [1, 1, 0, 0, 0, -1]
    assert metrics.matched_precision(truth, labels) == 1
    assert metrics.nmi(truth, labels) == pytest.approx(1)
