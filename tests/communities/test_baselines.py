import random
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.communities import baselines

igraph = pytest.importorskip("igraph")
each_method = pytest.mark.parametrize("method", [baselines.louvain, baselines.leiden])
NOISE = hx.load_graph(nx.gnm_random_graph(600, 2400, seed=0))


@each_method
def test_ties_do_not_keep_it_from_ending(method):
    graph = hx.load_graph(nx.graph_atlas(674))
    for seed in range(20):
        assert hx.metrics.modularity(graph, method(graph, seed)) >= 0


@each_method
def test_it_reaches_the_known_modularity_of_the_karate_club(method):
    graph = hx.load_graph("karate", weighted=False)
    best = max(hx.metrics.modularity(graph, method(graph, seed)) for seed in range(5))
    assert best == pytest.approx(0.4198, abs=1e-4)


@each_method
def test_components_share_one_modularity_and_isolated_nodes_have_no_community(method):
    # Alone, the two triangles would be parted. Beside a large clique they are not.
    parts = nx.empty_graph(1), nx.barbell_graph(3, 0), nx.complete_graph(20)
    labels = method(hx.load_graph(nx.disjoint_union_all(parts)), 0)
    assert labels.tolist() == [-1] + [1] * 6 + [0] * 20


@each_method
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_weights_of_any_size_count_and_directions_do_not(method, unit):
    ring = nx.DiGraph()
    ring.add_weighted_edges_from((n, (n + 1) % 12, unit * (9 if n % 2 else 1)) for n in range(12))
    labels = method(hx.load_graph(ring, directed=True), 0)
    assert labels.tolist() == [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0]


@each_method
def test_the_seed_decides_the_result(method):
    assert np.array_equal(method(NOISE, 1), method(NOISE, 1))
    assert not np.array_equal(method(NOISE, 1), method(NOISE, 2))


def test_leiden_leaves_the_global_random_state_alone():
    random.seed(5)
    expected = igraph.Graph.Erdos_Renyi(30, 0.2).get_edgelist(), random.random()
    random.seed(5)
    baselines.leiden(NOISE, 0)
    assert (igraph.Graph.Erdos_Renyi(30, 0.2).get_edgelist(), random.random()) == expected


def test_a_higher_resolution_gives_leiden_more_communities():
    assert baselines.leiden(NOISE, 0, 5).max() > 2 * baselines.leiden(NOISE, 0).max()


def test_leiden_iterates_while_it_gains(monkeypatch):
    settled = hx.metrics.modularity(NOISE, baselines.leiden(NOISE, 0))
    monkeypatch.setattr(baselines, "_MOST_ITERATIONS", 2)
    assert settled > hx.metrics.modularity(NOISE, baselines.leiden(NOISE, 0))


def test_leiden_ends_even_if_it_never_settles(monkeypatch):
    qualities = iter(range(1000))

    def restless(network, *_, n_iterations, **__):
        assert n_iterations > 0
        return SimpleNamespace(membership=[0] * network.vcount(), quality=next(qualities))

    monkeypatch.setattr(igraph.Graph, "community_leiden", restless)
    assert not baselines.leiden(NOISE, 0).any()


def test_without_igraph_there_is_no_leiden(monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    assert baselines.leiden(NOISE, 0) is None
