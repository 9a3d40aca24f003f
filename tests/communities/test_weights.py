"""Weights are evened out where they hide the communities, and kept where they hold them."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import hypergraph_xmc as hx
from hypergraph_xmc.communities.weights import weight_power_of

GROUPS = np.arange(120) // 20


def weighted(network, spread, inside=1):
    random = np.random.default_rng(0)
    for source, target, edge in network.edges(data=True):
        is_inside = source // 20 == target // 20
        edge["weight"] = random.lognormal(0, spread) * (inside if is_inside else 1)
    return network


def planted(spread):
    return weighted(nx.planted_partition_graph(6, 20, 0.4, 0.02, seed=0), spread)


def fit(graph, **settings):
    return hx.CommunityEmbedding(random_state=0, num_walks=5, **settings).fit(graph)


@pytest.fixture(scope="module")
def evened():
    return fit(planted(2))


def test_a_few_heavy_edges_do_not_hide_the_communities(evened):
    assert adjusted_rand_score(GROUPS, evened.labels_) > 0.9
    assert evened.weight_power_ == evened.settings_["weight_power"] == 0.25
    assert "power 0.25" in evened.remarks()[0]


def test_a_given_power_is_used_without_a_remark():
    model = fit(planted(2), weight_power=1)
    assert adjusted_rand_score(GROUPS, model.labels_) < 0.8
    assert not any("power" in remark for remark in model.remarks())


@pytest.mark.parametrize(
    "network",
    [
        weighted(nx.complete_graph(120), 0.7, inside=3),
        weighted(nx.gnp_random_graph(120, 0.3, seed=0), 0.5, inside=6),
        planted(0.1),
        planted(0),
    ],
)
def test_weights_that_hold_the_communities_or_do_no_harm_are_kept(network):
    assert weight_power_of(hx.load_graph(network)) == 1


def test_a_hypergraph_keeps_the_light_pairs_of_its_large_hyperedges(write):
    groups = [range(start, start + 20) for start in range(0, 120, 20)]
    strays = np.random.default_rng(0).permutation(120).reshape(60, 2)
    path = write("\n".join(" ".join(map(str, group)) for group in [*groups, *strays]))
    graph = hx.load_graph(path, format="hyperedges")
    assert weight_power_of(hx.Graph(graph.adjacency)) < 1 == weight_power_of(graph)


def test_the_levels_have_the_modularity_of_the_users_own_weights(evened):
    for labels, found in zip(evened.labels_by_level(), evened.hierarchy_.modularities, strict=True):
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        assert found == pytest.approx(nx.community.modularity(planted(2), groups))


def test_a_saved_model_goes_on_with_the_same_power(evened, tmp_path):
    evened.save(tmp_path / "model.hxmc")
    model = hx.load(tmp_path / "model.hxmc")
    assert_array_equal(model.update(planted(2)).labels_, evened.labels_)
    edges = [("new", 0, 1.0), ("new", 1, 1.0), ("new", 2, 1.0), ("new", 119, 4.0)]
    assert model.place(edges).labels_[-1] == model.labels_[0]
