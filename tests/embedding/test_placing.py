import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hypergraph_xmc as hx
from hypergraph_xmc.geometry import barycenter
from tests.samples import planted


@pytest.mark.parametrize("settings", [{}, {"edge_aware": False}, {"geometry": "euclidean"}])
def test_new_nodes_join_their_group_and_old_ones_stay(settings):
    graph = planted(4, 40)
    model = hx.CommunityEmbedding(4, random_state=0, **settings).fit(
        graph.subgraph(np.arange(160) % 10 > 0)
    )
    grown = model.place(graph)
    assert (model.graph_.n_nodes, grown.graph_.n_edges) == (144, graph.n_edges)
    for name in ("embedding_", "labels_", "membership_"):
        assert_array_equal(getattr(grown, name)[:144], getattr(model, name))
    assert hx.metrics.nmi([int(name) // 40 for name in grown.graph_.names], grown.labels_) > 0.97


def test_chains_weights_and_strangers():
    model = hx.CommunityEmbedding(2, random_state=0).fit("karate")
    with pytest.warns(hx.InputWarning, match="isolated: 2"):
        grown = model.place(
            [("a", 0, 3), ("a", 33, 1), ("b", 32, 1), ("c", "b", 1), ("x", "y", 1), (0, 33, 9)]
        )
    a, c, x = grown.embedding_.rows("acx")
    assert_allclose(grown.embedding_[a], barycenter(model.embedding_[[0, 33]], [3, 1]), atol=1e-6)
    assert grown.labels_[[a, c, x]].tolist() == [model.labels_[0], model.labels_[32], -1]
    assert grown.graph_.adjacency[0, 33] == 0
    assert grown.place([("z", "c")]).labels_[-1] == model.labels_[32]
    with pytest.raises(hx.InputError, match="already"):
        model.place([(0, 1)])


def test_placed_dblp_nodes_are_classified_nearly_as_well(data):
    graph = hx.load_graph("dblp")
    held = np.random.default_rng(0).random(graph.n_nodes) < 0.1
    model = hx.NodeClassifier(method="gaussian", random_state=0).fit(graph.subgraph(~held))
    with pytest.warns(hx.InputWarning):
        ranking = model.place(graph).rank(np.flatnonzero(held))
    assert (
        hx.metrics.precision_at_k(graph.truth.membership[held], ranking, 1)
        > model.scores_["p@1"] - 0.03
    )
