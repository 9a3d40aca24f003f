"""The parts of link prediction, against networkx and brute force."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import cosine_similarity

import hypergraph_xmc as hx
from hypergraph_xmc.nodes.links import candidates, holdouts
from hypergraph_xmc.nodes.links.candidates import find_candidates
from hypergraph_xmc.nodes.links.features import PairFeatures, spectrum_of
from hypergraph_xmc.nodes.links.holdouts import AdamicAdar, default_rounds, hide_in_turn
from hypergraph_xmc.nodes.links.pairs import OpenPairs, best_first, edge_keys, ends_of, keys_of
from hypergraph_xmc.nodes.links.paths import Paths
from hypergraph_xmc.parallel.pool import Pool
from tests.samples import ball_points

NETWORK = nx.powerlaw_cluster_graph(120, 3, 0.5, seed=0)


def adjacency_of(network):
    return hx.Graph(nx.to_scipy_sparse_array(network, sorted(network))).adjacency


def as_pairs(keys):
    return list(zip(*(ends.tolist() for ends in ends_of(keys)), strict=True))


def non_edges(network):
    return sorted(tuple(sorted(pair)) for pair in nx.non_edges(network))


def features_of(network, sides=None, vectors=None, placed=True):
    embedding = hx.Embedding(ball_points(len(network), 3) * placed)
    adjacency = adjacency_of(network)
    return PairFeatures(adjacency, sides, embedding, spectrum_of(adjacency), vectors, Pool())


@pytest.mark.parametrize("density", [0.05, 0.9, 1])
@pytest.mark.parametrize("two_mode", [False, True])
def test_a_full_sample_is_every_open_pair_once(density, two_mode):
    network, sides = nx.gnp_random_graph(30, density, seed=0), np.arange(30) % 3 == 1
    expected = [(u, v) for u, v in non_edges(network) if not two_mode or sides[u] != sides[v]]
    open_pairs = OpenPairs(adjacency_of(network), sides if two_mode else None)
    assert sorted(as_pairs(open_pairs.sample(1000, np.random.default_rng(0)))) == expected
    everything = keys_of(*np.triu_indices(30))
    assert as_pairs(everything[open_pairs.holds(everything)]) == expected


def test_ties_favour_neither_low_nor_high_nodes():
    keys = keys_of(*np.triu_indices(200, 1))
    chosen = np.array(ends_of(keys[best_first(keys, np.ones(len(keys)), 1000)]))
    assert chosen.mean() == pytest.approx(99.5, abs=4)


def test_each_edge_is_hidden_in_one_round_and_keeps_its_weight_in_the_others():
    adjacency = adjacency_of(nx.karate_club_graph())
    rounds = list(hide_in_turn(adjacency, 10, np.random.default_rng(0)))
    assert_array_equal(np.sort(np.concatenate([keys for _, keys in rounds])), edge_keys(adjacency))
    assert_array_equal(sum(rest.toarray() for rest, _ in rounds), 9 * adjacency.toarray())
    assert not any(np.isin(hidden, edge_keys(rest)).any() for rest, hidden in rounds)
    assert [default_rounds(edges) for edges in (50, 50_000, 10**7)] == [10, 2, 1]


def test_the_features_of_the_edges_agree_with_networkx_and_with_matrix_products():
    network = nx.disjoint_union(nx.karate_club_graph(), nx.path_graph(3))
    pairs = non_edges(network)
    sources, targets = np.transpose(pairs)
    weights = nx.to_numpy_array(network)
    edges = (weights > 0) * 1.0
    weights /= weights[weights > 0].mean()
    steps = edges / edges.sum(axis=0)
    twins = cosine_similarity(edges / np.sqrt(edges.sum(axis=0))) ** 4 - np.eye(len(edges))
    roots = np.sqrt(edges.sum(axis=0) + edges.sum(axis=0).mean())
    left, values, right = np.linalg.svd(edges / np.outer(roots, roots))
    matrices = {
        "look_alikes": twins @ edges,
        "look_alike_share": twins @ edges / (twins.sum(axis=1, keepdims=True) + 1e-9),
        "rank_8": left[:, :8] * values[:8] @ right[:8] * np.outer(roots, roots),
        "common_neighbours": edges @ edges,
        "weighted_allocation": weights / weights.sum(axis=0) @ weights,
        "three_steps": edges @ steps @ edges,
        "three_step_allocation": steps @ steps @ edges,
        "cohesion": (steps @ edges * edges) @ edges,
        "coverage": (edges @ edges > 0) @ steps,
    }
    indices = {
        "adamic_adar": nx.adamic_adar_index,
        "resource_allocation": nx.resource_allocation_index,
        "jaccard": nx.jaccard_coefficient,
        "degree_product": nx.preferential_attachment,
    }
    expected = {name: matrix[sources, targets] for name, matrix in matrices.items()}
    expected |= {name: [score for *_, score in indices[name](network, pairs)] for name in indices}
    expected["target_clustering"] = [nx.clustering(network, target) for target in targets]
    expected["component_apart"] = [3 * (not nx.has_path(network, *pair)) for pair in pairs]
    found = features_of(network).columns(sources, targets)
    for name, values in expected.items():
        assert_allclose(found[name], values, rtol=1e-4, atol=1e-5, err_msg=name)


def test_distances_are_set_against_a_nodes_own_edges_and_cosines_ignore_length():
    points, vectors = ball_points(120, 3), np.random.default_rng(0).standard_normal((120, 4))
    distances = hx.geometry.pairwise_distance(points, points)
    found = features_of(NETWORK, vectors=vectors).columns(np.array([3]), np.array([90]))
    usual = distances[90, list(NETWORK[90])].mean()
    assert found["target_stretch"] == pytest.approx(distances[3, 90] - usual)
    lengths = np.linalg.norm(vectors, axis=1)
    assert found["cosine"] == pytest.approx(vectors[3] @ vectors[90] / lengths[3] / lengths[90])


def test_paths_through_a_hub_are_estimated_without_bias():
    # The 999 paths from a leaf through the hub and another leaf to node 1001.
    network = nx.star_graph(1000)
    network.add_edges_from((1001, leaf) for leaf in range(2, 1001))
    found = Paths(adjacency_of(network)).features(np.array([1]), np.array([1001]))
    assert found["three_steps"] == pytest.approx(999 / 2, rel=0.01)


def test_candidates_are_open_and_hold_each_nodes_best_by_paths_points_and_features():
    vectors = np.tile(np.random.default_rng(0).standard_normal((65, 8)), (2, 1))
    network = nx.disjoint_union(NETWORK, nx.empty_graph(10))
    features, open_pairs = (
        features_of(network, vectors=vectors[np.r_[:120, :5, :5]]),
        non_edges(network),
    )
    found = set(as_pairs(find_candidates(features, Pool(), breadth=1)))
    assert found <= set(open_pairs)
    assert len(found) < len(open_pairs) / 5
    by_paths = sorted(nx.resource_allocation_index(network, open_pairs), key=lambda row: -row[2])
    assert {(source, target) for source, target, _ in by_paths[:20]} <= found
    nearest = hx.geometry.pairwise_distance(*[features.embedding.points] * 2).argsort()[:, 1]
    assert {tuple(sorted(pair)) for pair in enumerate(nearest)} & set(open_pairs) <= found
    assert {(node, node + 5) for node in range(120, 125)} <= found


def test_cells_keep_most_nearest_points_together(monkeypatch):
    monkeypatch.setattr(candidates, "_LARGEST_CELL", 130)
    features = features_of(nx.disjoint_union(nx.path_graph(2), nx.empty_graph(998)))
    nearest = hx.geometry.pairwise_distance(*[features.embedding.points] * 2).argsort()[:, 1]
    found = np.isin(keys_of(np.arange(1000), nearest), find_candidates(features, Pool(), breadth=1))
    assert 0.6 < found.mean() < 0.95


def test_three_steps_find_the_edge_that_a_block_of_a_two_mode_network_lacks():
    network = nx.disjoint_union_all([nx.complete_bipartite_graph(3, 3)] * 30)
    network.remove_edge(60, 63)
    features = features_of(network, sides=np.arange(180) % 6 >= 3, placed=False)
    assert as_pairs(find_candidates(features, Pool())) == [(60, 63)]


@pytest.mark.parametrize("count", [1, 40, 1000, 5000])
def test_adamic_adar_finds_its_true_best_pairs(count, monkeypatch):
    monkeypatch.setattr(holdouts, "_PATHS_PER_BATCH", 500)
    scores = {(u, v): score for u, v, score in nx.adamic_adar_index(NETWORK, non_edges(NETWORK))}
    # The first search gives a high floor, but none of the pairs that are wanted.
    runners_up = np.transpose(sorted(scores, key=scores.get, reverse=True)[count:])
    monkeypatch.setattr(Paths, "reached", lambda *_: keys_of(*runners_up))
    best = AdamicAdar(adjacency_of(NETWORK), None, Pool()).best(count, np.random.default_rng(0))
    assert len(set(best)) == count
    expected = sorted(scores.values(), reverse=True)[:count]
    assert_allclose([scores[pair] for pair in as_pairs(best)], expected, rtol=1e-5)


def test_adamic_adar_draws_from_all_pairs_that_tie():
    # The search along paths alone would pair every leaf with the first one.
    network = nx.star_graph(100)
    best = AdamicAdar(adjacency_of(network), None, Pool()).best(200, np.random.default_rng(0))
    assert set(as_pairs(best)) <= set(combinations(range(1, 101), 2))
    assert np.bincount(np.ravel(ends_of(best))).max() < 15
