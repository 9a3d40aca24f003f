import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import hypergraph_xmc as hx
from hypergraph_xmc import metrics
from tests.samples import planted


def fit(graph, *arguments, **settings):
    return hx.CommunityEmbedding(*arguments, random_state=0, **settings).fit(graph)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "kmeans"},
        {"edge_aware": False},
        {"shared_sigma": False},
        {"geometry": "euclidean"},
        {"n_components": 2},
        {"community_weight": 0},
    ],
)
def test_a_planted_partition_is_recovered(settings):
    graph = planted(5, 30)
    model = fit(graph, 5, **settings)
    assert metrics.nmi(graph.truth, model.labels_) > 0.95
    assert_allclose(model.membership_.sum(axis=1), 1, atol=1e-5)
    assert_array_equal(model.membership_.argmax(axis=1), model.labels_)
    assert np.mean(model.mixture_.predict(model.embedding_) == model.labels_) > 0.9


@pytest.mark.parametrize(("groups", "size"), [(2, 20), (2, 200), (3, 50), (11, 30), (50, 20)])
def test_the_planted_number_is_chosen(groups, size):
    assert fit(planted(groups, size)).n_communities_ == groups


def test_a_complete_graph_is_one_community():
    assert fit(nx.complete_graph(12)).n_communities_ == 1


@pytest.mark.parametrize("count", [2, None])
def test_two_triangles_between_isolated_nodes(count):
    network = nx.empty_graph(8)
    network.add_edges_from([(1, 2), (2, 3), (1, 3), (4, 5), (5, 6), (4, 6)])
    model = fit(network, count)
    assert model.labels_.tolist() in ([-1, 0, 0, 0, 1, 1, 1, -1], [-1, 1, 1, 1, 0, 0, 0, -1])
    assert not model.membership_[[0, 7]].any()
    assert [summary[:3] for summary in model.summary()] == [(0, 3, 0), (1, 3, 0)]


@pytest.mark.parametrize("settings", [{}, {"edge_aware": False}, {"method": "kmeans"}])
@pytest.mark.parametrize("count", [1, 9, 34])
def test_exactly_k_communities_from_largest_to_smallest(count, settings):
    sizes = np.bincount(fit("karate", count, num_walks=20, **settings).labels_)
    assert len(sizes) == count
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()


def test_impossible_requests_are_refused():
    with pytest.raises(hx.InputError, match="only 34 nodes"):
        fit("karate", 35)
    with pytest.raises(hx.InputError, match="no edge"):
        fit(nx.empty_graph(3))


def test_a_bridge_belongs_to_both_sides():
    network = nx.disjoint_union(nx.complete_graph(10), nx.complete_graph(10))
    network.add_edges_from((20, node) for node in (0, 1, 2, 3, 10, 11, 12, 13))
    shares = fit(network, 2).membership_
    assert shares[20].min() > 0.2
    assert shares[9].min() < 0.01


def test_the_community_loss_tightens_communities():
    graph = planted(4, 40)
    tight, loose = (
        fit(graph, 4, community_weight=weight).mixture_.sigmas_[0] for weight in (10, 0)
    )
    assert tight < 0.95 * loose


def test_threads_and_truth_change_no_bit():
    graph = planted(8, 520)
    assert graph.n_nodes > 4000  # Enough for four blocks.
    first = fit(graph, num_walks=2, n_jobs=1)
    second = fit(hx.load_graph(graph.adjacency), num_walks=2, n_jobs=3)
    assert_array_equal(first.embedding_, second.embedding_)
    assert_array_equal(first.membership_, second.membership_)


def test_clone_and_pickle():
    model = fit("karate", 2)
    assert_array_equal(clone(model).fit_predict("karate"), model.labels_)
    assert_array_equal(pickle.loads(pickle.dumps(model)).embedding_, model.embedding_)


@pytest.mark.parametrize(
    ("name", "precision", "nmi"),
    [
        ("karate", 0.94, 0.7),
        ("football", 0.89, 0.9),
        ("polblogs", 0.94, 0.7),
        ("email-eu-core", 0.63, 0.72),
        ("dblp", 0.86, 0.74),
    ],
)
def test_quality_on_real_graphs(data, name, precision, nmi):
    graph = hx.load_graph(name)
    labels = fit(graph, len(graph.truth.names)).labels_
    assert metrics.matched_precision(graph.truth, labels) >= precision
    assert metrics.nmi(graph.truth, labels) >= nmi


def test_football_has_about_a_dozen_conferences(data):
    assert 10 <= fit("football").n_communities_ <= 13
