import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hypergraph_xmc as hx
from hypergraph_xmc.geometry import barycenter
from tests.samples import planted


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("dimension", [2, 10, 40])
def test_the_nearest_node_is_of_the_same_group(geometry, dimension):
    embedding = (
        hx.WalkEmbedding(dimension, geometry=geometry, random_state=0)
        .fit(planted(4, 30))
        .embedding_
    )
    nearest = np.array([int(embedding.nearest(node, 1)[0][0]) for node in range(120)])
    assert np.mean(nearest // 30 == np.arange(120) // 30) > 0.95


@pytest.mark.parametrize("rate", [1, 1000])
@pytest.mark.parametrize("network", [nx.complete_graph(12), nx.star_graph(40), nx.path_graph(2)])
def test_awkward_graphs_at_large_rates_stay_in_the_ball(network, rate):
    points = hx.WalkEmbedding(learning_rate=rate, random_state=0).fit_transform(network)
    assert (np.linalg.norm(points, axis=1) < 1).all()


def test_a_hub_of_degree_fifty_thousand():
    edges = [(0, leaf, 1 + leaf % 3) for leaf in range(1, 50_001)]
    points = hx.WalkEmbedding(num_walks=1, walk_length=10, random_state=0).fit_transform(edges)
    assert points.shape == (50_001, 10)
    assert (np.linalg.norm(points, axis=1) < 1).all()


def test_buckets_of_a_few_pairs():
    # Short walks over many blocks leave buckets with fewer pairs than there are lanes.
    model = hx.WalkEmbedding(num_walks=1, walk_length=2, random_state=0)
    assert np.isfinite(model.fit_transform(nx.cycle_graph(9000))).all()


def test_the_cloud_is_centred():
    points = hx.WalkEmbedding(2, random_state=0).fit_transform("karate")
    assert np.linalg.norm(barycenter(points)) < 0.2


@pytest.mark.parametrize("unit", [2.0**-900, 2.0**900])
def test_the_unit_of_weight_does_not_matter(unit):
    adjacency = hx.load_graph("karate").adjacency
    model = hx.WalkEmbedding(num_walks=20, random_state=0)
    assert_array_equal(model.fit_transform(adjacency * unit), model.fit_transform(adjacency))


def test_the_default_window_follows_how_fast_walks_mix():
    def window(network):
        return hx.WalkEmbedding(num_walks=1, random_state=0).fit(network).settings_["window"]

    assert window(nx.complete_graph(100)) == 2
    assert window(nx.cycle_graph(1000)) == 30


@pytest.mark.parametrize(
    "setting",
    [
        {"n_components": 0},
        {"n_components": 10**9},
        {"window": 0},
        {"num_walks": 1.5},
        {"learning_rate": float("nan")},
        {"geometry": "round"},
        {"n_jobs": 0},
        {"random_state": -1},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(hx.InputError, match=next(iter(setting))):
        hx.WalkEmbedding(**setting).fit("karate")
