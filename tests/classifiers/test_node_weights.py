from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.trees import node_weights
from hypergraph_xmc.classifiers.trees.node_weights import NodeWeights
from tests.samples import topical


@pytest.mark.parametrize("leaf_size", [3, 300])
@pytest.mark.parametrize("in_bytes", [False, True])
def test_packing_loses_only_the_rounding(leaf_size, in_bytes):
    trees = [hx.build_label_tree(np.eye(600), method="random", leaf_size=leaf_size)] * 2
    random = np.random.default_rng(0)
    weights = random.normal(size=(20, 2 * len(trees[0].parents))).astype(np.float32)
    weights *= random.random(weights.shape) < 0.1
    weights[[0, 7, 19]] = weights[:, [0, len(trees[0].parents)]] = 0
    packed = NodeWeights.of(sparse.csr_array(weights), trees, in_bytes=in_bytes)
    errors = np.abs(packed.matrix(trees).toarray() - weights)
    assert np.all(errors <= in_bytes * np.abs(weights).max(axis=0).clip(1) / 250)
    assert packed.values.itemsize == (1 if in_bytes else 4)


def test_only_a_large_forest_is_thinned_and_only_of_its_small_weights(monkeypatch):
    weights = sparse.csr_array([[0.11, -0.12, 0.13, -0.3, 0.4]])
    assert node_weights.thinned(weights, 0.2).nnz == 5
    monkeypatch.setattr(node_weights, "_MANY_WEIGHTS", 3)
    assert node_weights.thinned(weights, 0.2).data.tolist() == [0.13, -0.3, 0.4]
    monkeypatch.setattr(node_weights, "_MANY_WEIGHTS", 1)
    assert node_weights.thinned(weights, 0.2).data.tolist() == [-0.3, 0.4]


@pytest.mark.parametrize("field", ["bounds", "lengths", "places"])
def test_weights_that_would_lead_a_search_astray_do_not_open(field):
    model = hx.LabelTreeClassifier().fit(*topical())
    damaged = getattr(model.forest_.weights, field).copy()
    damaged[1] = np.iinfo(damaged.dtype).max
    weights = replace(model.forest_.weights, **{field: damaged})
    model.forest_ = replace(model.forest_, weights=weights)
    model.save("model.hxmc")
    with pytest.raises(hx.InputError, match="do not fit"):
        hx.load("model.hxmc")


@pytest.mark.parametrize("in_bytes", [False, True])
def test_trees_that_are_packed_apart_join_to_the_same_weights(in_bytes):
    corpus, random = hx.planted_corpus(200, 150), np.random.default_rng(0)
    trees = [hx.build_label_tree(corpus, method="random", leaf_size=size) for size in (4, 9, 30)]
    blocks = [
        sparse.random_array((40, len(tree.parents)), density=0.1, rng=random, format="csr")
        for tree in trees
    ]
    for block in blocks:
        block.data[block.indices == 0] = 0  # A root has no weights.
        block.eliminate_zeros()
    parts = [
        (NodeWeights.of(block, [tree], in_bytes=in_bytes), [tree])
        for block, tree in zip(blocks, trees, strict=True)
    ]
    whole = NodeWeights.of(sparse.hstack(blocks, "csr"), trees, in_bytes=in_bytes)
    for name, values in vars(NodeWeights.joined(parts)).items():
        np.testing.assert_array_equal(values, getattr(whole, name))


def test_a_forest_that_is_trained_tree_by_tree_ranks_alike(monkeypatch):
    corpus = hx.planted_corpus(900, 200)
    at_once = hx.LabelTreeClassifier(random_state=0).fit(corpus).rank(corpus.features[:50])
    monkeypatch.setattr("hypergraph_xmc.classifiers.trees.training._LEAVES_AT_ONCE", 1)
    in_turn = hx.LabelTreeClassifier(random_state=0).fit(corpus).rank(corpus.features[:50])
    np.testing.assert_array_equal(in_turn.scores, at_once.scores)
