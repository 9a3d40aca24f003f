import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.sampling.schedule import Blocks
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.partitioning.rewiring import rewired
from tests.samples import planted


def teams(seed=0):
    random = np.random.default_rng(seed)
    inner = [{*(30 * (at % 4) + random.choice(30, 5)).tolist()} for at in range(240)]
    return inner + [{*random.choice(120, 4).tolist()} for _ in range(40)]


def test_steps_through_hyperedges_have_the_chances_of_the_weighted_pairs():
    graph = hx.load_graph([{0, 1, 2, 3}, {0, 1}, {0, 1}, {3, 4, 5}])
    order = np.array([4, 2, 0, 5, 1, 3])
    # The sampler must not need the pairs.
    sampler = WalkSampler(None, Blocks(order, np.array([0, 6])), graph.hyperedges)
    walks = order[sampler.walks(np.arange(60_000) % 6, 2, np.uint64(1))]
    counts = np.zeros((6, 6))
    np.add.at(counts, tuple(walks.T), 1 / 10_000)
    pairs = graph.adjacency.toarray()
    assert counts == pytest.approx(pairs / pairs.sum(axis=1, keepdims=True), abs=0.02)
    assert not counts[pairs == 0].any()


def test_a_hypergraph_is_fitted_saved_placed_and_updated(tmp_path):
    hx.CommunityEmbedding(random_state=0).fit(teams()).save(tmp_path)
    model = hx.load(tmp_path)
    assert hx.metrics.nmi(np.arange(120) // 30, model.labels_) == 1
    grown = model.place([{"new", 1, 2}])
    assert grown.labels_[-1] == model.labels_[1]
    grown.save(tmp_path)
    assert hx.load(tmp_path).update(teams(1)).labels_.tolist() == model.labels_.tolist()


def test_the_sample_of_a_huge_hyperedge_shows_no_communities():
    model = hx.CommunityEmbedding(num_walks=1, random_state=0).fit([set(range(1500))])
    assert (model.n_communities_, model.significant_) == (1, False)


def test_two_mode_networks_are_tested_against_two_mode_chance():
    women = hx.load_graph(nx.davis_southern_women_graph())
    random = rewired(Linked.of(women), np.random.default_rng(0)).adjacency.tocoo()
    assert np.all(women.sides[random.row] != women.sides[random.col])
    assert (random != women.adjacency).nnz > 40
    assert hx.CommunityEmbedding(random_state=0).fit(women).significant_
    noise = hx.load_graph(np.random.default_rng(0).random((200, 40)) < 0.1, two_mode=True)
    assert not hx.CommunityEmbedding(random_state=0).fit(noise).significant_


def test_points_find_faint_communities_among_few_edges():
    graph = planted(10, 300, inside=4, outside=4)
    model = hx.CommunityEmbedding(random_state=0).fit(graph)
    assert hx.metrics.nmi(graph.truth, model.labels_) > 0.35


@pytest.mark.parametrize("count", [None, 9])
def test_the_classes_of_the_high_school_are_found(data, count):
    graph = hx.load_graph("high-school")
    labels = hx.CommunityEmbedding(count, random_state=0).fit_predict(graph)
    assert hx.metrics.nmi(graph.truth, labels) >= 0.99


def test_the_blurred_departments_of_a_large_hypergraph_are_searched_thoroughly(data):
    graph = hx.load_graph("walmart")
    labels = hx.CommunityEmbedding(random_state=0).fit_predict(graph)
    assert hx.metrics.nmi(graph.truth, labels) >= 0.15
