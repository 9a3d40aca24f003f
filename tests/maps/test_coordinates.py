from itertools import permutations

import mpmath
import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.maps.overview import overview
from hypergraph_xmc.metrics.routing import greedy_route


def scattered(count, radius, spread, seed=0):
    random = np.random.default_rng(seed)
    return hx.Coordinates(radius * random.uniform(0.5, 1, count), spread * random.random(count))


def in_the_disk(points):
    pairs = zip(points.radius, points.angle, strict=True)
    return [mpmath.tanh(mpmath.mpf(radius) / 2) * mpmath.expj(angle) for radius, angle in pairs]


@pytest.mark.parametrize(("radius", "spread"), [(2, 6), (30, 6), (30, 1e-7), (90, 1e-12)])
def test_distances_and_isometries_keep_their_digits_at_any_depth(radius, spread):
    points = scattered(12, radius, spread)
    seen = points.seen_from(0)
    with mpmath.workdps(150):
        centre, *others = in_the_disk(points)
        moved = [(point - centre) / (1 - mpmath.conj(centre) * point) for point in others]
        distances = [float(2 * mpmath.atanh(abs(point))) for point in moved]
        angles = [float(mpmath.arg(point / -centre)) for point in moved]
    np.testing.assert_allclose(points.distances(0, np.arange(1, 12)), distances, rtol=1e-12)
    np.testing.assert_allclose(seen.radius, [0, *distances], rtol=1e-12)
    np.testing.assert_allclose(seen.angle[1:], angles, rtol=1e-9)


def test_mean_rank_is_exact_where_the_disk_runs_out_of_digits():
    points, network = scattered(40, 60, 1e-6), nx.gnm_random_graph(40, 200, seed=0)
    distances = points.distances(np.arange(40)[:, None], np.arange(40))
    ranks = [
        np.mean(
            [
                1
                + np.sum(
                    distances[node, [*nx.non_neighbors(network, node)]] <= distances[node, other]
                )
                for other in network[node]
            ]
        )
        for node in network
    ]
    assert hx.metrics.mean_rank(hx.load_graph(network), points) == pytest.approx(np.mean(ranks))


@pytest.mark.parametrize("seed", range(3))
def test_greedy_routing_follows_its_definition(seed):
    network = nx.disjoint_union(nx.gnm_random_graph(25, 60, seed=seed), nx.path_graph(5))
    graph, points = hx.load_graph(network), scattered(30, 6, 2 * np.pi, seed)

    def route(*nodes, target):
        step = min(network[nodes[-1]], key=lambda other: points.distances(other, target))
        return (
            list(nodes) if target in nodes or step in nodes else route(*nodes, step, target=target)
        )

    pairs = [pair for pair in permutations(network, 2) if nx.has_path(network, *pair)]
    routes = [route(source, target=target) for source, target in pairs]
    assert [greedy_route(graph, points, *pair) for pair in pairs] == routes
    arrived = np.mean([found[-1] == pair[1] for found, pair in zip(routes, pairs, strict=True)])
    assert 0.1 < arrived < 0.9
    assert hx.metrics.greedy_routing(graph, points) == pytest.approx(arrived)
    assert hx.metrics.greedy_routing(graph, points, sample=400) == pytest.approx(arrived, abs=0.08)


def test_the_overview_keeps_the_order_of_the_radii_and_fills_the_disk():
    points = scattered(2000, 40, 2 * np.pi)
    x, y = overview(points).T
    drawn = np.hypot(x, y)[np.argsort(points.radius)]
    assert np.all(np.diff(drawn) >= 0)
    assert drawn[0] < 0.2
    assert 0.9 < drawn[-1] < 1
    np.testing.assert_allclose(np.arctan2(y, x) % (2 * np.pi), points.angle, atol=1e-4)


@pytest.mark.parametrize(
    ("radius", "angle"),
    [([-1], [0]), ([np.nan], [0]), ([1], [np.inf]), ([1, 2], [0]), ([900], [0])],
)
def test_impossible_coordinates_are_refused(radius, angle):
    with pytest.raises(hx.InputError):
        hx.Coordinates(radius, angle)
