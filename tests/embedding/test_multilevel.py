"""Embedding from coarse to fine, and the rule that ends it."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import hypergraph_xmc as hx
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.walks import multilevel
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.embedding.walks.multilevel import Multilevel, Patience
from hypergraph_xmc.parallel.pool import Pool


@cache
def planted():
    graph = hx.planted_graph(2400, 16_000, 12)
    return graph.subgraph(graph.linked)


def levels_of(graph, **settings):
    linked, random = Linked.of(graph), np.random.default_rng(0)
    settings = with_defaults(hx.WalkEmbedding(**settings), linked.adjacency, random)
    return Multilevel(linked, settings, random, Pool())


def accuracy(points):
    classes = planted().truth.membership.indices
    return KNeighborsClassifier().fit(points[::2], classes[::2]).score(points[1::2], classes[1::2])


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("few_cells", [5000, 10])
def test_the_coarse_start_has_the_groups_apart_already(geometry, few_cells, monkeypatch):
    monkeypatch.setattr(multilevel, "_FEW_CELLS", few_cells)
    nodes, _ = levels_of(planted(), geometry=geometry).coarse_start()
    assert accuracy(nodes) > 0.95
    assert len(np.unique(nodes, axis=0)) > 200


def test_training_goes_on_only_while_it_lowers_the_loss():
    def walks(start, least_gain):
        return levels.trained(start, Patience(least_gain, 0, 4000), lambda _: None).walks

    levels = levels_of(planted())
    good = levels.coarse_start()
    poor = tuple(np.random.default_rng(0).normal(0, 0.01, (2, *good[0].shape)))
    assert walks(good, 0.1) < walks(poor, 0.1) < walks(good, -1)


def test_a_tenth_of_the_pairs_ranks_neighbours_as_well_as_all_of_them():
    graph = hx.load_graph(nx.connected_watts_strogatz_graph(2100, 6, 0.05, seed=0))
    quick = hx.WalkEmbedding(random_state=0).fit(graph)
    slow = hx.WalkEmbedding(num_walks=3, random_state=0).fit(graph)
    assert slow.settings_["num_walks"] == 3
    assert quick.settings_["num_walks"] * 80 < 0.2 * 3 * 2150
    ranks = [hx.metrics.mean_rank(graph, model.embedding_) for model in (quick, slow)]
    assert ranks[0] < 1.1 * ranks[1]


@pytest.mark.parametrize("dimension", [10, 32])
def test_any_number_of_threads_gives_the_same_points(dimension):
    one, three = (
        hx.CommunityEmbedding(None, dimension, random_state=0, n_jobs=threads).fit(planted())
        for threads in (1, 3)
    )
    np.testing.assert_array_equal(one.embedding_.points, three.embedding_.points)
    assert accuracy(one.embedding_.points) > 0.95


def test_the_weight_of_o3_tightens_the_communities():
    sigmas = [
        hx.CommunityEmbedding(community_weight=weight, random_state=0)
        .fit(planted())
        .mixture_.sigmas_[0]
        for weight in (10, 0)
    ]
    assert sigmas[0] < 0.85 * sigmas[1]
