"""The shortcuts that a graph of a million links gets, tried on small graphs."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import hypergraph_xmc as hx
from hypergraph_xmc.communities import merging
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.data.partitions import joined
from hypergraph_xmc.partitioning import network


@pytest.fixture(autouse=True)
def _every_graph_is_large(monkeypatch):
    monkeypatch.setattr(network, "_MANY_LINKS", 100)
    monkeypatch.setattr(merging, "_LINKS_TO_HURRY_ALL", 100)


def fit(graph):
    return hx.CommunityEmbedding(random_state=0, num_walks=3).fit(graph)


def test_small_communities_are_found_past_the_limit_of_modularity():
    assert adjusted_rand_score(fit(nx.ring_of_cliques(150, 5)).labels_, np.arange(750) // 5) == 1


def test_planted_groups_are_found_and_every_cut_is_connected():
    graph = hx.planted_graph(1500, 9000, 10)
    model, links = fit(graph), nx.from_scipy_sparse_array(graph.adjacency)
    assert hx.metrics.nmi(graph.truth, model.labels_) > 0.96
    for count in 3, 200:
        labels = model.hierarchy_.cut(count)
        assert all(
            nx.is_connected(links.subgraph(np.flatnonzero(labels == at))) for at in range(count)
        )


def test_a_given_count_on_which_the_searches_agree_needs_no_search_for_a_mixture(monkeypatch):
    monkeypatch.delattr(Clusterer, "search")
    graph = hx.planted_graph(1500, 9000, 10)
    model = hx.CommunityEmbedding(10, random_state=0, num_walks=3).fit(graph)
    assert hx.metrics.nmi(graph.truth, model.labels_) > 0.96


def test_groups_within_groups_keep_both_levels():
    blocks = np.arange(16)
    chances = np.where(blocks[:, None] // 4 == blocks // 4, 0.06, 0.004) + 0.44 * np.eye(16)
    links = nx.Graph(nx.stochastic_block_model([30] * 16, chances, seed=2).edges)
    assert {4, 16} <= set(fit(links).hierarchy_.levels)


def test_a_random_graph_is_still_not_significant():
    assert fit(nx.gnm_random_graph(600, 3000, seed=0)).significant_ is False


@pytest.mark.parametrize("seed", range(4))
def test_pieces_are_the_components_that_networkx_finds(seed):
    links = nx.gnm_random_graph(200, 260, seed=seed)
    labels = np.random.default_rng(seed).integers(2, size=200)
    inside = [(first, second) for first, second in links.edges if labels[first] == labels[second]]
    expected, within = np.empty(200, int), nx.empty_graph(200)
    within.add_edges_from(inside)
    for number, nodes in enumerate(sorted(nx.connected_components(within), key=min)):
        expected[list(nodes)] = number
    found = network.Network.of(nx.to_scipy_sparse_array(links)).pieces(labels)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(joined(200, np.array(inside)), expected)
