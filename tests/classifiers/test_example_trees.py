import numpy as np
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import FastXML, PfastreXML
from tests.samples import topical


def test_the_root_parts_two_families_of_labels_by_the_features_that_matter():
    random, family = np.random.default_rng(0), np.arange(400) % 2
    labels = (random.random((400, 10)) < 0.7) & (np.arange(10) % 2 == family[:, None])
    features = np.column_stack([np.eye(2)[family], random.random((400, 50)) < 0.05])
    (tree,) = FastXML(n_trees=1, leaf_size=300, C=1.0).fit(features, labels).trees_
    assert tree.children.tolist() == [[-1, -2]]
    assert set(tree.separators.indices) - {52} == {0, 1}  # The last is the constant.
    means = [labels[family == side].mean(axis=0).tolist() for side in (0, 1)]
    np.testing.assert_allclose(sorted(tree.leaves.toarray().tolist()), sorted(means), atol=1e-5)


def test_examples_that_cannot_be_told_apart_share_a_leaf():
    model = FastXML(n_trees=2).fit(
        np.ones((90, 1)), sparse.csr_array(np.eye(3).repeat([45, 30, 15], axis=0))
    )
    np.testing.assert_allclose(model.rank([[1]]).scores, [[1 / 2, 1 / 3, 1 / 6]], atol=1e-5)


def test_propensities_and_centroids_find_more_of_the_tail():
    train, test = topical(500, 150, words_per_label=2), topical(500, 150, 1, words_per_label=2)
    plain, tail = (
        hx.evaluate(kind(n_trees=10).fit(*train), *test).scores["psp@1"]
        for kind in (FastXML, PfastreXML)
    )
    assert tail > plain
