import numpy as np
import pytest
import torch
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import LPSR, DiSMEC, FastXML, LOMTree, PfastreXML
from hypergraph_xmc.classifiers.example_trees.lpsr import relaxed_gradient
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.solvers.ridge import with_constant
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


def one_word_per_label(count, repeats):
    labels = np.tile(np.arange(count), repeats)
    return sparse.eye_array(count, format="csr")[labels], labels


def test_an_online_split_is_pure_and_balanced():
    features, labels = one_word_per_label(40, 10)
    tree = LOMTree(n_leaves=2).fit(features, labels).tree_
    sides = tree.leaves_of(rows_of(with_constant(features)))
    assert 0.35 < sides.mean() < 0.65


def test_recycling_puts_idle_leaves_to_use():
    features, labels = one_word_per_label(60, 20)
    recycled, rigid = (
        LOMTree(n_leaves=60, resistance=resistance, epochs=20).fit(features, labels)
        for resistance in (1.0, 1e9)
    )
    assert recycled.tree_.leaves.shape[0] == rigid.tree_.leaves.shape[0] == 60
    assert recycled.score(features, labels) > rigid.score(features, labels) + 0.03


@pytest.mark.parametrize("count", [4, 12])
def test_a_part_scores_only_its_assigned_labels_and_as_the_scorer_would(count):
    features, labels = topical()
    model = LPSR(part_size=40, n_candidates=count).fit(features, labels)
    scores = model.decision_function(features)
    is_scored = scores > -100
    assert set(is_scored.sum(axis=1)) == {count}
    expected = DiSMEC().fit(features, labels).decision_function(features)
    np.testing.assert_allclose(scores[is_scored], expected[is_scored], atol=1e-5)
    assert model.score(features, labels) > 0.9


def test_a_label_that_no_part_is_assigned_keeps_no_weights():
    model = LPSR(n_candidates=4).fit(*topical())
    assert set(model.weights_.indices) == set(model.tree_.leaves.indices)


def test_the_gradient_of_the_relaxed_precision_is_autograds():
    start, gains = np.random.default_rng(0).random((2, 3, 14))
    shares = torch.tensor(start, requires_grad=True)
    before = shares @ torch.ones(14, 14).double().triu(1)
    (torch.tensor(gains) * shares * (5 - before).sigmoid()).sum().backward()
    np.testing.assert_allclose(relaxed_gradient(start, gains), shares.grad)
