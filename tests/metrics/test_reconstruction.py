import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import hypergraph_xmc as hx
from hypergraph_xmc.metrics import rank_edges
from tests.samples import ball_points, planted


def brute_force(graph, distances, known=None):
    edges = graph.adjacency.toarray() > 0
    rivals = ~edges & ~np.eye(len(edges), dtype=bool)
    rivals &= True if known is None else known.adjacency.toarray() == 0
    ranks, precisions = [], []
    for node in np.flatnonzero(edges.any(axis=1)):
        own, compared = distances[node], edges[node] | rivals[node]
        ranks.append([1 + np.sum(own[rivals[node]] <= gap) for gap in own[edges[node]]])
        precisions.append(average_precision_score(edges[node, compared], -own[compared]))
    means = np.concatenate(ranks) if graph.directed else list(map(np.mean, ranks))
    return np.mean(means), np.mean(precisions)


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_brute_force(geometry, directed, seed):
    graph = hx.load_graph(nx.gnp_random_graph(60, 0.04 + 0.2 * seed, seed, directed))
    embedding = hx.Embedding(ball_points(60, 3, seed, 0.999), geometry=geometry)
    distances = embedding.space.pairwise_distance(embedding.points, embedding.points)
    assert rank_edges(graph, embedding)[:2] == pytest.approx(brute_force(graph, distances))

    known, held = hx.split_edges(graph, 0.2, seed)
    assert (known.adjacency + held.adjacency != graph.adjacency).nnz == 0
    assert np.array_equal(known.linked, graph.linked)
    assert held.adjacency.nnz == pytest.approx(0.2 * graph.adjacency.nnz, abs=1)
    expected = brute_force(held, distances, known)
    assert rank_edges(held, embedding, known=known)[:2] == pytest.approx(expected)
    degrees = np.tile(-(known.adjacency > 0).sum(axis=0), (60, 1))
    expected = brute_force(held, degrees, known)[0]
    assert rank_edges(held, "degree", known=known).mean_rank == pytest.approx(expected)


def test_a_collapsed_embedding_scores_worst():
    assert hx.metrics.mean_rank(hx.load_graph(nx.cycle_graph(10)), np.zeros((10, 2))) == 8


def test_points_are_matched_by_name():
    graph = hx.load_graph([("a", "b"), ("b", "c")])
    points = [[0.0], [0.01], [0.5], [-0.5]]
    assert hx.metrics.mean_rank(graph, hx.Embedding(points, ("b", "x", "c", "a"))) == 1
    with pytest.raises(hx.InputError, match="named 'a'"):
        hx.metrics.mean_rank(graph, hx.Embedding(points, ("b", "x", "c", "y")))


def test_the_sampling_error_is_the_spread_of_the_estimates():
    graph, points = planted(12, 100), ball_points(1200, 2)
    runs = [rank_edges(graph, points, sample=100, random_state=seed) for seed in range(60)]
    exact, estimates = rank_edges(graph, points), [run.mean_rank for run in runs]
    assert exact.mean_rank_error == 0
    assert np.mean(estimates) == pytest.approx(exact.mean_rank, rel=0.01)
    assert np.std(estimates) == pytest.approx(runs[0].mean_rank_error, rel=0.3)


def test_a_hypergraph_holds_out_whole_hyperedges():
    random = np.random.default_rng(0)
    groups = [random.choice(60, 4, replace=False).tolist() for _ in range(100)]
    graph = hx.load_graph(groups, format="hyperedges")
    rest, hidden = hx.split_edges(graph, 0.2, 0)
    assert rest.hyperedges.shape[0] == 80
    assert rest.linked.all()
    shared = (rest.hyperedges.T @ rest.hyperedges).toarray() * (1 - np.eye(60)) > 0
    np.testing.assert_array_equal(rest.adjacency.toarray() > 0, shared)
    np.testing.assert_array_equal(
        hidden.adjacency.toarray() > 0, (graph.adjacency.toarray() > 0) & ~shared
    )
