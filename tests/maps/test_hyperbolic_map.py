from functools import cache

import networkx as nx
import numpy as np
import pytest
from scipy.stats import spearmanr

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.planted import hyperbolic_random_graph
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.lanes import LANES, load, store
from hypergraph_xmc.maps import likelihood
from hypergraph_xmc.maps.ordering import ordered_turns
from hypergraph_xmc.maps.ties import Ties
from hypergraph_xmc.partitioning.network import Network
from tests.samples import planted


def mapped(graph, **settings):
    return hx.HyperbolicMap(random_state=0, **settings).fit(graph)


@cache
def generated(beta=2.5):
    graph, angles = hyperbolic_random_graph(1500, 12, beta, 2.6, np.random.default_rng(3))
    return mapped(graph), angles


def agreement(first, second):
    """1 if the angles are equal, and about 0 if they are unrelated."""
    return np.mean(np.exp(1j * (first - second)))


@pytest.mark.parametrize("beta", [1.6, 2.5, 4])
def test_a_hyperbolic_random_graph_is_recovered(beta):
    model, angles = generated(beta)
    linked = model.graph_.linked
    found = [abs(agreement(angles[linked], sign * model.angle_[linked])) for sign in (1, -1)]
    assert max(found) > 0.95
    assert model.beta_ == pytest.approx(beta, rel=0.12)
    assert model.significant_
    assert not model.remarks()
    assert spearmanr(model.radius_, np.diff(model.graph_.adjacency.indptr))[0] < -0.7


def test_the_threshold_is_the_distance_at_which_about_half_of_the_pairs_link():
    model, nodes = generated()[0], np.arange(1500)
    distances = model.coordinates_.distances(nodes[:, None], nodes)
    linked = model.graph_.adjacency.toarray() > 0
    shares = [linked[abs(distances - model.threshold_ - by) < 0.2].mean() for by in (-2, 0, 2)]
    assert shares[0] > 0.85
    assert 0.4 < shares[1] < 0.75
    assert shares[2] < 0.15


def test_hidden_edges_are_predicted():
    rest, hidden = hx.split_edges(generated()[0].graph_, 0.1, 0)
    own = hx.metrics.mean_rank(hidden, mapped(rest).coordinates_, known=rest)
    assert own < hx.metrics.mean_rank(hidden, "degree", known=rest) / 10


def test_the_map_is_the_same_on_any_number_of_threads():
    one, three = (mapped(planted(6, 40), n_jobs=threads) for threads in (1, 3))
    np.testing.assert_array_equal([one.radius_, one.angle_], [three.radius_, three.angle_])


@kernel
def sampled_costs(ties, places, bands, node, pairs, offsets):
    site, reach = places.turns[node], places.reaches[node]
    likelihood.mark_known(ties, node, True, pairs)
    degree = likelihood.gather_neighbours(ties, places, node, site, pairs)
    count = likelihood.gather_strangers(ties, bands, node, site, reach, degree, pairs)
    costs = likelihood.costs_at(load(offsets, 0), reach, 2.0, pairs, 0, degree)
    costs += likelihood.costs_at(load(offsets, 0), reach, -2.0, pairs, degree, count)
    store(offsets, 0, costs)


@pytest.mark.parametrize("node", [0, 10, 500])
def test_the_sampled_likelihood_is_near_the_sum_over_all_pairs(node):
    model, angles = generated()
    adjacency = model.graph_.adjacency
    reaches = np.log(np.diff(adjacency.indptr).clip(1) / np.sqrt(4 * adjacency.nnz))
    ties, places = Ties.of(adjacency), likelihood.Places(angles / (2 * np.pi), reaches)
    costs = (offsets := np.linspace(-0.002, 0.002, LANES, dtype="f4")).copy()
    bands, pairs = likelihood.Bands.of(places, ties), likelihood.Pairs.empty(len(angles))
    sampled_costs(ties, places, bands, node, pairs, costs)

    gaps = places.turns[node] + offsets[:, None] - places.turns
    odds = (np.abs(np.sin(np.pi * gaps)) / np.pi / np.exp(reaches[node] + reaches)) ** 2
    linked = adjacency[[node]].toarray()[0] > 0
    terms = np.where(linked, np.log1p(odds), likelihood._REPULSION * np.log1p(1 / odds))
    exact = np.delete(terms * (ties.says[node] + ties.says), node, axis=1).sum(axis=1)
    np.testing.assert_allclose(costs, exact, rtol=0.05)


def test_shuffled_blocks_of_a_ring_are_put_back_in_order():
    ring, random = nx.ring_of_cliques(20, 5), np.random.default_rng(0)
    network = Network.of_links(Ties.of(hx.load_graph(ring).adjacency).links)
    cliques = random.permutation(20).repeat(5)
    turns = ordered_turns(network, [np.zeros(100, int), cliques], random)[::5]
    np.testing.assert_allclose(np.abs((np.diff(turns) + 0.5) % 1 - 0.5), 1 / 20, atol=1e-5)


def test_only_the_weights_shape_a_complete_graph():
    network = nx.complete_graph(60)
    nx.set_edge_attributes(
        network, {(a, b): 1 + 20 * (a % 3 == b % 3) for a, b in network.edges}, "weight"
    )
    nodes = np.arange(60)
    nearest = np.argsort(mapped(network).coordinates_.distances(nodes[:, None], nodes))[:, 1:6]
    assert np.mean(nearest % 3 == nodes[:, None] % 3) > 0.95


@pytest.mark.parametrize(
    "network",
    [
        nx.path_graph(2),
        nx.complete_graph(12),
        nx.star_graph(100),
        nx.cycle_graph(40),
        nx.disjoint_union_all([nx.complete_graph(3)] * 80),
        nx.disjoint_union(nx.complete_graph(5), nx.empty_graph(3)),
    ],
)
def test_simple_shapes_keep_all_their_neighbours_nearest(network):
    model = mapped(network)
    assert hx.metrics.mean_average_precision(model.graph_, model.coordinates_) > 0.98
    np.testing.assert_array_equal(model.sectors_ >= 0, model.graph_.linked)


def test_a_random_graph_has_no_geometry_and_a_tree_only_its_branches():
    model = mapped(nx.gnm_random_graph(300, 1500, seed=1))
    assert not model.significant_
    assert "no geometry" in model.remarks()[0]
    assert hx.plots.scene_of(model).groups is None
    tree = mapped(nx.random_labeled_tree(200, seed=0))
    assert "nearly a tree" in tree.remarks()[0]
    assert hx.plots.scene_of(tree).groups is not None


def without_the_last(graph, count):
    return graph.subgraph(np.arange(graph.n_nodes) < graph.n_nodes - count)


def test_an_update_keeps_the_orientation():
    graph = generated()[0].graph_
    earlier = mapped(without_the_last(graph, 150))
    later, linked = earlier.update(graph, random_state=5), earlier.graph_.linked
    assert len(earlier.angle_) == 1350
    assert len(later.angle_) == 1500
    assert agreement(earlier.angle_[linked], later.angle_[:1350][linked]).real > 0.95


def test_new_nodes_land_among_their_neighbours_and_move_no_other():
    graph = generated()[0].graph_
    earlier = mapped(without_the_last(graph, 30))
    edges = [(str(a), str(b)) for a, b in zip(*graph.adjacency.nonzero(), strict=True) if a >= 1470]
    with pytest.warns(hx.InputWarning, match="no path"):
        grown = earlier.place([*edges, ("lost", "too")])
    np.testing.assert_array_equal(grown.radius_[:1470], earlier.radius_)
    np.testing.assert_array_equal(grown.angle_[:1470], earlier.angle_)
    new, nodes = np.arange(1470, len(grown.angle_) - 2), np.arange(len(grown.angle_))
    nearest = np.argsort(grown.coordinates_.distances(new[:, None], nodes))[:, 1]
    assert np.mean(grown.graph_.adjacency[new, nearest] > 0) > 0.75
    assert grown.sectors_[-2:].tolist() == [-1, -1]


def test_a_tree_of_arcs_keeps_the_order_of_the_circle():
    angles = np.random.default_rng(0).permutation(16) * np.pi / 8
    tree = hx.build_label_tree(hx.Coordinates(np.ones(16), angles), arity=2, leaf_size=4)
    parents = tree.parents[tree.leaves]
    assert [len(set(arc)) for arc in parents[np.argsort(angles)].reshape(4, 4)] == [1] * 4
    assert len(set(parents)) == 4


@pytest.mark.parametrize(
    ("name", "rank", "precision", "routing"),
    [("polblogs", 75, 0.517, 0.85), ("email-eu-core", 61, 0.62, 0.95), ("cora", 38, 0.79, 0.27)],
)
def test_real_graphs(data, name, rank, precision, routing):
    graph = hx.load_graph(name).undirected()
    components = nx.connected_components(nx.from_scipy_sparse_array(graph.adjacency))
    model = mapped(graph.subgraph(np.isin(range(graph.n_nodes), [*max(components, key=len)])))
    scores = hx.metrics.rank_edges(model.graph_, model.coordinates_)
    assert scores.mean_rank < rank
    assert scores.map > precision
    assert hx.metrics.greedy_routing(model.graph_, model.coordinates_) > routing
