import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import hypergraph_xmc as hx
from hypergraph_xmc.geometry import ball, barycenter, log_normaliser
from hypergraph_xmc.geometry.ball import logits as hyperbolic_logits
from hypergraph_xmc.points import hyperplanes
from tests.embedding.oracle import BALL, leaf
from tests.samples import ball_points, known_mixture

CLASSIFIERS = [
    hx.BarycenterClassifier,
    hx.GaussianClassifier,
    hx.HyperbolicLogisticRegression,
    hx.HyperbolicSVM,
    hx.KernelClassifier,
]
POINTS, CLASSES = known_mixture(3, [0.4, 0.5, 0.6]).sample(400)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_separate_classes_are_learned(classifier):
    names = np.array(["c", "a", "b"])[CLASSES]
    assert classifier().fit(POINTS[::2], names[::2]).score(POINTS[1::2], names[1::2]) > 0.95


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("container", [np.array, sparse.csr_array, hx.Truth])
def test_overlapping_empty_and_lone_classes(classifier, container):
    membership = np.eye(5)[CLASSES]
    membership[0, 3], membership[1] = 1, 0
    model = classifier().fit(POINTS, container(membership))
    assert hx.metrics.precision_at_k(membership, model.rank(POINTS), 1) > 0.95
    assert model.predict(POINTS).shape == membership.shape
    assert not model.predict_proba(POINTS)[:, 4].any()


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_identical_points_and_one_class(classifier):
    assert classifier().fit(np.full((3, 2), 0.1), [7, 7, 7]).predict([[0.5, 0]]).tolist() == [7]
    assert np.isfinite(
        classifier().fit(np.full((3, 2), 0.1), [0, 1, 1]).predict_proba([[0.5, 0]])
    ).all()


@pytest.mark.parametrize("classifier", [hx.HyperbolicLogisticRegression, hx.HyperbolicSVM])
def test_hyperplanes_are_the_same_when_the_points_come_in_parts(classifier, monkeypatch):
    whole = classifier(max_iter=5).fit(POINTS, CLASSES)
    monkeypatch.setattr(hyperplanes, "_SCORES_AT_ONCE", 100)
    assert_allclose(classifier(max_iter=5).fit(POINTS, CLASSES).normals_, whole.normals_, 1e-6)


def test_the_gaussian_classifier_is_bayes_rule():
    model, scores = hx.GaussianClassifier(pooling=0).fit(POINTS, CLASSES), []
    for known, sigma in enumerate(model.sigmas_):
        squares = ball.distance(POINTS, barycenter(POINTS[known == CLASSES])) ** 2
        scores.append(
            np.mean(known == CLASSES) * np.exp(-squares / (2 * sigma**2) - log_normaliser(sigma, 3))
        )
    assert_allclose(model.predict_proba(POINTS), (scores / np.sum(scores, axis=0)).T, atol=1e-7)


def test_the_baseline_ranks_by_size():
    assert hx.MostCommonClassifier().fit(POINTS, CLASSES).rank(POINTS[:1]).labels.tolist() == [
        [0, 1, 2]
    ]


def test_logits_and_their_gradients_match_geoopt():
    random = np.random.default_rng(0)
    points, start, weights = (
        ball_points(9, 3),
        (random.normal(size=(4, 3)), random.normal(size=4)),
        random.normal(size=(9, 4)),
    )
    logits, backward = hyperbolic_logits(points, *start)

    normals, offsets = map(leaf, start)
    lengths = normals.norm(dim=1)
    feet = (torch.tanh(offsets / 2) / lengths)[:, None] * normals
    expected = lengths * BALL.dist2plane(torch.tensor(points)[:, None], feet, normals, signed=True)
    (expected * torch.tensor(weights)).sum().backward()
    assert_allclose(logits, expected.detach(), atol=1e-9)
    for ours, theirs in zip(backward(weights), (normals, offsets), strict=True):
        assert_allclose(ours, theirs.grad, atol=1e-8)


def test_margins_and_their_gradients_match_geoopt():
    random, points = np.random.default_rng(0), ball_points(9, 3)
    start, weights = (random.normal(size=(4, 3)), random.normal(size=4)), random.normal(size=(9, 4))
    margins, backward = ball.margins(points, *start)

    normals, offsets = map(leaf, start)
    lengths = normals.norm(dim=1)
    feet = (torch.tanh(offsets / 2) / lengths)[:, None] * normals
    distances = BALL.dist2plane(torch.tensor(points)[:, None], feet, normals, signed=True)
    expected = (lengths * distances.sinh()).asinh() / np.arcsinh(1)
    (expected * torch.tensor(weights)).sum().backward()
    assert_allclose(margins, expected.detach(), atol=1e-9)
    for ours, theirs in zip(backward(weights), (normals, offsets), strict=True):
        assert_allclose(ours, theirs.grad, atol=1e-8)


def test_the_flat_svm_is_the_ordinary_one():
    ours = hx.HyperbolicSVM(geometry="euclidean", C=1).fit(POINTS, CLASSES == 0)
    theirs = SVC(kernel="linear", C=1).fit(POINTS, CLASSES == 0)
    assert_allclose(ours.normals_[1], theirs.coef_[0], atol=0.1)
    assert_allclose(-ours.offsets_[1], theirs.intercept_[0], atol=0.05)


def test_the_kernel_learns_a_ring_and_knows_how_sure_it_may_be():
    points = ball_points(1200, 2)
    flips = np.random.default_rng(1).random(1200) < 0.15
    classes = (np.linalg.norm(points, axis=1) > 0.5) ^ flips
    model = hx.KernelClassifier().fit(points[::2], classes[::2])
    accuracy = model.score(points[1::2], classes[1::2])
    assert accuracy > 0.78
    assert model.predict_proba(points[1::2]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_the_flat_twin_is_ordinary_logistic_regression():
    ours = hx.HyperbolicLogisticRegression(geometry="euclidean", C=1).fit(POINTS, CLASSES)
    theirs = LogisticRegression(tol=1e-8).fit(POINTS, CLASSES)
    assert_allclose(ours.predict_proba(POINTS), theirs.predict_proba(POINTS), atol=0.01)


def test_overlapping_classes_get_a_regression_each_and_all_likely_ones_are_predicted():
    membership = np.column_stack([CLASSES == 0, CLASSES != 1, CLASSES == 1]).astype(int)
    ours = hx.HyperbolicLogisticRegression(geometry="euclidean", C=1).fit(POINTS, membership)
    theirs = [LogisticRegression(tol=1e-8).fit(POINTS, column) for column in membership.T]
    expected = np.column_stack([model.predict_proba(POINTS)[:, 1] for model in theirs])
    assert_allclose(ours.predict_proba(POINTS), expected, atol=0.02)
    assert np.mean(ours.predict(POINTS) == membership) > 0.97


def test_a_point_in_two_classes_counts_half_in_each():
    model = hx.GaussianClassifier(geometry="euclidean").fit(
        [[0], [3], [9]], [[1, 0], [1, 1], [1, 0]]
    )
    assert_allclose(model.weights_, [2.5 / 3, 0.5 / 3])
    assert_allclose(model.means_[:, 0], [10.5 / 2.5, 3], atol=1e-6)


def test_pooling_draws_the_deviations_together():
    own, some, common = (
        np.ptp(hx.GaussianClassifier(pooling=pooling).fit(POINTS, CLASSES).sigmas_)
        for pooling in (0, 100, 1e6)
    )
    assert 0.8 * own > some > 0.01 > common


def test_grid_search():
    search = GridSearchCV(hx.HyperbolicLogisticRegression(), {"C": [1e-5, 10]}).fit(POINTS, CLASSES)
    assert search.best_score_ > 0.95


@parametrize_with_checks(
    [classifier(geometry="euclidean") for classifier in (*CLASSIFIERS, hx.MostCommonClassifier)]
)
def test_scikit_learn_protocol(estimator, check):
    check(estimator)
