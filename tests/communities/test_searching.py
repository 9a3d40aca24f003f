"""The parts of the search, against networkx, scikit-learn, scipy and brute force."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import hypergraph_xmc as hx
from hypergraph_xmc.communities.choosing import Choice, _best_choice
from hypergraph_xmc.communities.consensus import agreement, connected, plurality
from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.communities.ensemble import ensemble_of
from hypergraph_xmc.communities.merge_trees import MergeTrees
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.communities.runs import Run, consensus_of, stability_of
from hypergraph_xmc.communities.shares import shares_of
from hypergraph_xmc.communities.significance import rewired
from hypergraph_xmc.data.partitions import joined, renumbered
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain, moved
from hypergraph_xmc.partitioning.network import VOLUME, Network, Portions


def adjacency_of(network):
    graph = hx.load_graph(network)
    return graph.subgraph(graph.linked).adjacency


def network_of(network):
    return Network.of(adjacency_of(network))


@pytest.mark.parametrize("seed", range(3))
def test_contracting_keeps_the_modularity_of_networkx(seed):
    club, labels = nx.karate_club_graph(), np.random.default_rng(seed).permutation(34) % 8
    expected = nx.community.modularity(club, [np.flatnonzero(labels // 2 == k) for k in range(4)])
    network = network_of(club)
    direct = Description(network, 0 * labels, labels // 2)
    coarse = Description(network.contracted(labels), np.zeros(8, int), np.arange(8) // 2)
    assert_allclose([direct.modularity[0], coarse.modularity[0]], expected, atol=1e-6)
    assert_allclose(direct.saving, coarse.saving, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_single_move_improves_on_louvain_by_much(seed):
    network = network_of(nx.gnm_random_graph(40, 120, seed=seed))
    parts = np.zeros(network.size, int)
    labels = louvain(network, parts, np.random.default_rng(seed))
    best = Description(network, parts, labels).modularity
    for node in range(network.size):
        for group in range(labels.max() + 1):
            other = renumbered(np.where(np.arange(network.size) == node, group, labels))
            assert Description(network, parts, other).modularity <= best + 0.005


def test_moves_repair_a_damaged_partition_and_shorten_its_description():
    network = network_of(nx.planted_partition_graph(4, 25, 0.5, 0.02, seed=0))
    truth, random = np.arange(100) // 25, np.random.default_rng(0)
    damaged = Description(network, 0 * truth, np.where(np.arange(100) % 5, truth, 3 - truth))
    labels = moved(network, damaged.labels, damaged.objective, random)
    assert_array_equal(labels, truth)
    assert Description(network, 0 * truth, labels).saving > max(0, damaged.saving[0])


@pytest.mark.parametrize("seed", range(3))
def test_merges_are_wards_where_all_groups_are_linked_alike(seed):
    points = np.random.default_rng(seed).normal(size=(12, 2)) * 0.01
    points += 5.0 ** (np.arange(12) // 3)[:, None]
    merges = merge_tree(network_of(nx.complete_graph(12)), points, np.arange(12))
    for count in (2, 3, 4):
        expected = fcluster(linkage(points, "ward"), count, "maxclust")
        assert adjusted_rand_score(joined(12, merges[: 12 - count]), expected) == 1


def test_portions_of_the_groups_give_the_merges_of_the_whole(monkeypatch):
    random = np.random.default_rng(0)
    network = network_of(nx.gnp_random_graph(90, 0.3, seed=0))
    points, stage = random.normal(size=(90, 3)), random.integers(6, size=90)
    whole = merge_tree(network, points, np.arange(90), [stage])
    monkeypatch.setattr("hypergraph_xmc.partitioning.network._LINKS_PER_PORTION", 500)
    assert len(Portions(network, stage)) > 3
    parted = merge_tree(network, points, np.arange(90), [stage])
    assert adjusted_rand_score(joined(90, parted[:84]), stage) == 1
    for count in (10, 40, 70):
        assert adjusted_rand_score(joined(90, parted[:count]), joined(90, whole[:count])) == 1


def test_near_points_without_an_edge_do_not_merge():
    merges = merge_tree(network_of(nx.path_graph(3)), np.array([[0.0], [9], [0.1]]), np.arange(3))
    assert sorted(merges[0]) == [1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_agreement_is_the_adjusted_rand_index(seed):
    first, noise = np.random.default_rng(seed).integers(5, size=(2, 200))
    second = np.where(noise, first, 0)
    assert agreement(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_a_node_follows_the_majority_under_any_numbering():
    others = [np.array([1, 1, 1, 0, 0, 0]), np.array([0, 0, 0, 1, 1, 1])]
    assert plurality(np.array([0, 0, 1, 1, 1, 1]), others).tolist() == [0, 0, 0, 1, 1, 1]


def test_a_broken_off_piece_joins_its_neighbours():
    labels = connected(network_of(nx.path_graph(6)), np.zeros(6, int), np.array([0, 0, 1, 1, 1, 0]))
    assert labels.tolist() == [0, 0, 1, 1, 1, 1]


def test_rewiring_keeps_degrees_and_components():
    parts = [nx.random_labeled_tree(200, seed=0), nx.ring_of_cliques(10, 5), nx.path_graph(2)]
    network = network_of(nx.disjoint_union_all(parts))
    other = rewired(network, network.components(), np.random.default_rng(0))
    assert_array_equal(other.totals[:, VOLUME], network.totals[:, VOLUME])
    assert set(other.adjacency.data) == {1}
    assert other.components().max() <= 4
    assert adjusted_rand_score(other.components(), network.components()) > 0.95
    assert (other.adjacency * network.adjacency).nnz < 0.3 * network.adjacency.nnz


def weighted(network, seed):
    upper = csr_array(np.triu(adjacency_of(network).toarray()))
    upper.data = np.random.default_rng(seed).lognormal(0, 2, upper.nnz)
    return upper + upper.T


NOISE = [
    lambda size, seed: nx.gnm_random_graph(size, 3 * size // 4, seed),
    lambda size, seed: nx.gnm_random_graph(size, size, seed),
    lambda size, seed: nx.gnm_random_graph(size, 2 * size, seed),
    lambda size, seed: nx.gnm_random_graph(size, 8 * size, seed),
    lambda size, seed: nx.barabasi_albert_graph(size, 1, seed),
    lambda size, seed: nx.barabasi_albert_graph(size, 3, seed),
    lambda size, seed: nx.random_regular_graph(3, size, seed),
    lambda size, seed: nx.random_labeled_tree(size, seed=seed),
    lambda size, seed: nx.bipartite.gnmk_random_graph(size // 2, size // 2, 3 * size, seed),
    lambda size, seed: weighted(nx.gnm_random_graph(size, 3 * size, seed), seed),
]


def is_significant(network, seed=0):
    return ensemble_of(adjacency_of(network), np.random.default_rng(seed), Pool()).significant


def test_at_most_two_of_fifty_random_graphs_are_significant():
    sizes = 40, 100, 200, 400, 800
    assert sum(is_significant(kind(size, size), size) for kind in NOISE for size in sizes) <= 2


def test_faint_communities_are_significant():
    assert is_significant(nx.Graph(nx.karate_club_graph().edges))
    assert is_significant(nx.planted_partition_graph(4, 100, 0.065, 0.011, seed=0))


def test_a_node_is_in_doubt_beside_one_that_other_searches_move():
    network, labels = network_of(nx.barbell_graph(6, 0)), np.arange(12) // 6
    steady = shares_of(network, labels, [labels] * 3).toarray()[:, 0]
    unsteady = shares_of(network, labels, [np.where(np.arange(12), labels, 1), labels, labels])
    assert steady[0] > 0.999
    assert unsteady[0, 0] < 0.85 < unsteady[1, 0] < 0.99


def test_the_candidate_that_describes_the_graph_clearly_better_is_chosen():
    random, truth = np.random.default_rng(0), np.arange(60) // 5
    trees = MergeTrees(
        ensemble_of(adjacency_of(nx.ring_of_cliques(12, 5)), random, Pool()),
        np.ones((60, 2)),
        random,
        Pool(),
    )
    poor = np.roll(truth, 2)
    assert _best_choice(trees, 12, [poor], [truth]).groups is truth
    assert _best_choice(trees, 12, [truth], [poor]).groups is truth
    assert "mixture" not in _best_choice(trees, 12, [truth], [truth]).rule


def test_the_consensus_of_runs_corrects_each_of_them():
    truth, random = np.arange(18) // 9, np.random.default_rng(0)
    network = nx.barbell_graph(9, 0)
    network.add_edges_from([(0, 9), (1, 9), (2, 9)])
    trees = MergeTrees(
        ensemble_of(adjacency_of(network), random, Pool()), np.ones((18, 2)), random, Pool()
    )
    slips = [np.where(np.arange(18) == node, 1, truth) for node in range(3)]
    runs = [Run(None, trees, Choice.of(labels, "")) for labels in slips]
    assert_array_equal(consensus_of(runs).choice.groups, truth)
    assert_allclose(stability_of(consensus_of(runs), runs), [2 / 3] * 3 + [1] * 15)
