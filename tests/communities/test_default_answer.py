"""What a fit answers where the right answer is known."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import hypergraph_xmc as hx
from hypergraph_xmc import metrics


def fit(graph, *arguments, seed=0, **settings):
    return hx.CommunityEmbedding(*arguments, random_state=seed, **settings).fit(graph)


def with_pairs(network, count):
    return nx.disjoint_union_all([network, *[nx.path_graph(2)] * count])


def same(first, second):
    return adjusted_rand_score(first, second) == 1


def levels_of(model):
    return [model.hierarchy_.level(number + 1) for number in range(len(model.hierarchy_.levels))]


def are_connected(network, labels):
    groups = (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
    return all(nx.is_connected(network.subgraph(group)) for group in groups)


def test_a_ring_of_150_cliques():
    model = fit(nx.ring_of_cliques(150, 5))
    assert same(model.labels_, np.arange(750) // 5)
    assert (model.significant_, model.remarks()) == (True, [])


def test_both_levels_of_four_groups_of_four_blocks():
    blocks = np.arange(16)
    chances = np.where(blocks[:, None] // 4 == blocks // 4, 0.06, 0.004) + 0.44 * np.eye(16)
    model = fit(nx.stochastic_block_model([30] * 16, chances, seed=2))
    coarse, *_, fine = levels_of(model)
    assert same(coarse, np.arange(480) // 120)
    assert same(fine, np.arange(480) // 30)


@pytest.mark.parametrize("seed", range(3))
def test_stray_pairs_leave_two_groups_apart(seed):
    network = with_pairs(nx.barbell_graph(5, 0), 2)
    assert same(fit(network, seed=seed).labels_, [0] * 5 + [1] * 5 + [2, 2, 3, 3])
    two = fit(network, 2, seed=seed)
    assert same(two.labels_[:10], [0] * 5 + [1] * 5)
    assert "not connected: 0 (3 pieces)" in two.remarks()[0]


def test_small_components_do_not_use_up_k():
    network = with_pairs(nx.planted_partition_graph(4, 50, 0.25, 0.01, seed=1), 20)
    assert same(fit(network, 4).labels_[:200], np.arange(200) // 50)
    assert are_connected(network, fit(network, 24).labels_)


@pytest.mark.parametrize("pairs", [0, 1, 5])
def test_pairs_do_not_bend_the_karate_club(pairs):
    labels = fit(with_pairs(nx.Graph(nx.karate_club_graph().edges), pairs)).labels_
    assert np.bincount(labels[:34]).max() in (17, 18)
    assert np.bincount(labels)[labels[34:]].tolist() == [2] * 2 * pairs


@pytest.mark.parametrize("count", [3, 10])
def test_each_triangle_is_a_community(count):
    model = fit(nx.disjoint_union_all([nx.complete_graph(3)] * count))
    assert same(model.labels_, np.arange(3 * count) // 3)
    assert model.significant_


def test_seven_nodes_are_never_divided_worse_than_chance():
    for seed in range(4):
        model = fit(nx.graph_atlas(674), seed=seed)
        assert metrics.modularity(model.graph_, model.labels_) > -1e-9


def test_noise_is_one_community_and_says_so_with_k_too():
    network = nx.gnm_random_graph(300, 1500, seed=0)
    for count in (None, 3):
        model = fit(network, count, num_walks=5)
        assert (model.n_communities_, model.significant_) == (count or 1, False)
        assert "no significant communities" in model.remarks()[0]
    assert np.mean(model.shares_.max(axis=1).toarray() >= 0.99) < 0.02


@pytest.fixture(scope="module")
def social():
    """Groups of many sizes with blurred borders, on which two seeds cannot quite agree."""
    network = nx.relaxed_caveman_graph(60, 8, 0.3, seed=0)
    network.add_edges_from(nx.random_geometric_graph(480, 0.06, seed=0).edges)
    network.add_edges_from(nx.planted_partition_graph(5, 96, 0.03, 0, seed=0).edges)
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    return network, fit(network), fit(network, seed=1)


def test_levels_are_nested_and_connected(social):
    network, model, _ = social
    levels = levels_of(model)
    assert 2 <= len(levels) <= 6
    assert_array_equal(levels[model.level_ - 1], model.labels_)
    for outer, inner in pairwise(levels):
        assert len(set(zip(outer, inner, strict=True))) == inner.max() + 1 > outer.max() + 1
    assert all(are_connected(network, labels) for labels in levels)
    expected = [metrics.modularity(model.graph_, labels) for labels in levels]
    assert model.hierarchy_.modularities == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("count", [2, 5, 37, 200])
def test_communities_are_connected_with_k_and_in_any_cut(social, count):
    network, model, _ = social
    for labels in (fit(network, count, num_walks=10).labels_, model.cut(count).labels_):
        assert labels.max() + 1 == count
        assert are_connected(network, labels)


def moved_nodes(first, second):
    table = contingency_matrix(first, second)
    partners = np.full(len(table), -1)
    rows, partners[rows] = linear_sum_assignment(table, maximize=True)
    return partners[first] != second


def test_nodes_that_move_under_another_seed_had_low_probabilities(data):
    first, second = (fit("email-eu-core", seed=seed) for seed in range(2))
    linked = first.graph_.linked
    moved = moved_nodes(first.labels_[linked], second.labels_[linked])
    chances = first.membership_[linked].max(axis=1)
    assert chances[moved].mean() < chances[~moved].mean() - 0.1
    assert np.mean(chances >= 0.99) > 0.1
    assert moved[chances >= 0.99].mean() <= 0.02


def test_a_consensus_tells_which_nodes_are_steady():
    network = nx.empty_graph(240)
    network.add_edges_from(nx.planted_partition_graph(4, 60, 0.11, 0.03, seed=0).edges)
    model, first = fit(network, 4, n_runs=4, num_walks=10), fit(network, 4, num_walks=10)
    is_wrong = moved_nodes(model.labels_, np.arange(240) // 60)
    assert set(model.stability_) <= {0, 0.25, 0.5, 0.75, 1}
    assert model.stability_[is_wrong].mean() < model.stability_[~is_wrong].mean() - 0.02
    assert are_connected(network, model.labels_)
    assert "consensus of 4 fits" in model.hierarchy_.rule
    assert first.stability_ is None


@pytest.mark.parametrize(("name", "least"), [("dblp", 0.7), ("cora", 0.461), ("polblogs", 0.636)])
def test_the_default_level_of_real_graphs(data, name, least):
    model = fit(name)
    assert metrics.nmi(model.graph_.truth, model.labels_) >= least


def test_a_small_graph_also_shows_the_groups_that_modularity_sees():
    model = fit(nx.les_miserables_graph(), weight_power=1)
    assert model.hierarchy_.modularities.max() > 0.54 > model.hierarchy_.modularities[0]


def test_finer_levels_hold_no_crumbs_of_coarser_borders(data):
    model = fit("cora")
    largest = model.labels_ == 0
    for labels in levels_of(model)[model.level_ : -1]:
        assert np.unique(labels[largest], return_counts=True)[1].min() > 2


def test_many_small_components_are_the_communities_and_can_be_divided_further():
    clubs = nx.disjoint_union_all([nx.Graph(nx.karate_club_graph().edges)] * 20)
    model = fit(clubs, num_walks=1)
    assert same(model.labels_, np.arange(680) // 34)
    finer = model.cut(within=3).labels_
    assert hx.metrics.modularity(model.graph_.subgraph(model.labels_ == 3), finer[102:136]) > 0.37


def test_the_reported_level_has_the_greatest_support_as_its_rule_says(social):
    for model in social[1:]:
        hierarchy, own = model.hierarchy_, model.level_ - 1
        best = hierarchy.supports.argmax()
        assert ("has the greatest support" if best == own else "nearly ties") in hierarchy.rule
        assert hierarchy.supports[own] + 0.03 >= hierarchy.supports[best]
        assert hierarchy.savings[own] >= hierarchy.savings[best]


def test_specks_do_not_outvote_blurred_communities():
    blurred = nx.planted_partition_graph(6, 150, 0.036, 0.0065, seed=0)
    network = nx.disjoint_union_all([blurred, *[nx.complete_graph(5)] * 12])

    assert np.bincount(fit(network).labels_).max() < 400


def test_a_dense_graph_of_two_topics_is_not_cut_into_many():
    random = np.random.default_rng(0)
    topics = np.arange(300) // 150
    points = random.normal(size=(300, 8)) + 3 * np.eye(8)[topics]
    similarities = np.corrcoef(points).clip(0) * (1 - np.eye(300))
    labels = fit(hx.Graph(similarities), num_walks=2).labels_
    assert labels.max() == 1
    assert adjusted_rand_score(topics, labels) > 0.75


def test_small_communities_join_a_neighbour_or_get_none():
    network = with_pairs(nx.disjoint_union_all(map(nx.complete_graph, (12, 10, 5))), 2)
    network.add_edges_from([(0, 12), (22, 13), (23, 14), (24, 1)])
    assert np.bincount(fit(network).labels_).tolist() == [12, 10, 5, 2, 2]
    fit(network, min_size=6).save("model.hxmc")
    model = hx.load("model.hxmc")
    assert model.labels_.tolist() == [1] * 12 + [0] * 15 + [-1] * 4
    assert "fewer than 6 nodes" in model.hierarchy_.rule
    assert_array_equal(model.update(network).labels_, model.labels_)
    assert model.cut(3).labels_[-1] == -1
    with pytest.raises(hx.InputError, match="No connected part of the graph has 28 nodes"):
        fit(network, min_size=28)
