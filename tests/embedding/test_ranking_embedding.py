import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.sampling.edges import EdgeSampler
from hypergraph_xmc.embedding.sampling.schedule import shuffled_blocks
from hypergraph_xmc.parallel.pool import Pool
from tests.samples import planted

CLOSURE = nx.transitive_closure_dag(nx.balanced_tree(3, 4, nx.DiGraph).reverse())
DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        *(
            {"engine": "torch", "device": device, "optimizer": optimizer, "n_jobs": 1}
            for device in DEVICES
            for optimizer in ("rsgd", "adam")
        ),
    ],
)
def test_neighbours_come_first(geometry, settings):
    graph = hx.load_graph(nx.ring_of_cliques(12, 8))
    model = hx.RankingEmbedding(5, geometry=geometry, samples=2000, random_state=0, **settings)
    assert hx.metrics.mean_average_precision(graph, model.fit(graph).embedding_) > 0.95


def test_a_hierarchy_has_its_root_innermost():
    model = hx.RankingEmbedding(5, random_state=0).fit(CLOSURE)
    assert hx.metrics.mean_rank(model.graph_, model.embedding_) < 1.1
    assert model.embedding_.names[np.linalg.norm(model.embedding_, axis=1).argmin()] == "0"


def test_the_burn_in_is_a_share_of_the_run_at_a_tenth_of_the_rate():
    def losses(burn_in, rate):
        model = hx.RankingEmbedding(
            geometry="euclidean", samples=400, learning_rate=rate, burn_in=burn_in, random_state=0
        )
        return model.fit(nx.ring_of_cliques(12, 8)).losses_["ranking"].T

    (shares, half), (_, whole), (_, slow) = losses(0.5, 0.02), losses(1, 0.02), losses(0, 0.002)
    # Without a burn-in, the first step is at the full rate.
    assert whole[0] - whole[1] == pytest.approx(slow[0] - slow[1], rel=0.02)
    # From there the rate falls linearly, where a burn-in keeps its own.
    assert slow[-2] - slow[-1] < (whole[-2] - whole[-1]) / 5
    assert_allclose(half[shares <= 0.5], whole[shares <= 0.5], rtol=1e-4)
    assert np.all(half[shares > 0.5] < whole[shares > 0.5] - 0.005)


def test_the_result_does_not_depend_on_the_threads():
    graph = planted(45, 100)
    one, three = (
        hx.RankingEmbedding(2, samples=100, random_state=1, n_jobs=threads).fit_transform(graph)
        for threads in (1, 3)
    )
    assert_array_equal(one, three)


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_isolated_nodes_are_nobodys_rivals_and_anchor_no_new_node(geometry):
    network = nx.karate_club_graph()
    network.add_nodes_from(["x", "y"])
    model = hx.RankingEmbedding(2, geometry=geometry, random_state=0).fit(network)
    linked = model.graph_.subgraph(model.graph_.linked)
    scores = (hx.metrics.rank_edges(graph, model.embedding_) for graph in (model.graph_, linked))
    assert next(scores) == next(scores)
    grown = model.place([("new", "x"), ("new", "0")]).embedding_
    assert_array_equal(grown[:36], model.embedding_)
    assert_allclose(grown[36], grown[0], atol=1e-6)


@pytest.mark.parametrize("network", [nx.complete_graph(6), nx.star_graph(50), nx.path_graph(2)])
@pytest.mark.parametrize("settings", [{"samples": 1}, {"learning_rate": 1000}, {"n_components": 1}])
def test_awkward_graphs_give_finite_points(network, settings):
    points = hx.RankingEmbedding(**{"samples": 500} | settings).fit_transform(network)
    assert np.linalg.norm(points, axis=1).max() < 1


def test_edges_are_drawn_by_weight_into_their_buckets():
    random, weights = np.random.default_rng(0), np.triu(np.arange(36.0).reshape(6, 6), 1)
    quotas, blocks = np.array([1, 2, 3, 4, 5, 0]), shuffled_blocks(6, 2, random)
    drawn = EdgeSampler(sparse.csr_array(weights), quotas, 4000).pairs(blocks, random, Pool())
    for bucket in np.ndindex(2, 2):
        assert np.all(blocks.of_rows()[drawn[bucket]] == bucket)
    counts = np.zeros((6, 6))
    np.add.at(counts, tuple(blocks.nodes[drawn.pairs].T), 1 / 4000)
    assert_allclose(counts, weights * (quotas / weights.sum(axis=1).clip(1))[:, None], atol=0.06)


def test_the_mammals_reach_nickel_and_kielas_figures(data, hxmc):
    run = hxmc("embed", "mammals", "--objective", "ranking", "--directed", "--dim", 5, "--json")
    assert run.json["mean_rank"] <= 1.26
    assert run.json["map"] >= 0.927
