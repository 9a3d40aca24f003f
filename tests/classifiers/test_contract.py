"""What every classifier in the catalogue promises."""

import pickle
from contextlib import suppress
from functools import cache
from unittest import SkipTest

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.utils.estimator_checks import estimator_checks_generator

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import MODELS, make_classifier
from tests.samples import topical

X, Y = topical()
X_TEST, Y_TEST = topical(300, seed=1)

pytestmark = pytest.mark.parametrize("name", MODELS)


def new(name, **settings):
    model = make_classifier(name, **settings)
    # Only a CPU repeats its sums to the bit, and two members are enough to share threads.
    quick = {"device": "cpu", "n_estimators": 2}
    return model.set_params(**{key: quick[key] for key in quick.keys() & model.get_params().keys()})


@cache
def fitted(name):
    return new(name).fit(X, Y)


def assert_same(first, second):
    np.testing.assert_array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.scores, second.scores)


def test_it_learns(name):
    assert fitted(name).score(X_TEST, Y_TEST) > (0.25 if name == "popular" else 0.8)


def test_threads_and_refitting_change_no_byte(name, tmp_path):
    model = new(name, n_jobs=3).fit(X_TEST[:30, :40], Y_TEST[:30, :7])
    model.rank(X_TEST[:3, :40])
    model.fit(X, Y).save(tmp_path / "three")
    new(name, n_jobs=1).fit(X, Y).save(tmp_path / "one")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()
    assert_same(model.rank(X_TEST), hx.load(tmp_path / "one").set_params(n_jobs=1).rank(X_TEST))


def test_it_pickles_and_clones(name):
    expected = fitted(name).rank(X_TEST)
    assert_same(pickle.loads(pickle.dumps(fitted(name))).rank(X_TEST), expected)
    with pytest.raises(NotFittedError):
        clone(fitted(name)).rank(X_TEST)


def unsorted(matrix):
    flipped = matrix[:, ::-1].sorted_indices()
    parts = flipped.data, matrix.shape[1] - 1 - flipped.indices.astype(np.int64), flipped.indptr
    return sparse.csr_matrix(parts, matrix.shape)


def test_every_form_of_input_gives_the_same_result_and_stays_untouched(name):
    expected, features = fitted(name).rank(X_TEST), unsorted(X)
    before = features.indices.copy(), features.data.copy()
    model = new(name).fit(features, [[f"{label:02}" for label in row] for row in Y.tolil().rows])
    np.testing.assert_array_equal((features.indices, features.data), before)
    dense = X_TEST.toarray()
    for form in (
        dense.astype(bool),
        dense.astype(int).tolist(),
        X_TEST.tocsc().astype("f8"),
        unsorted(X_TEST),
    ):
        assert_same(model.rank(form), expected)


def test_a_long_ranking_holds_every_label_once_and_starts_like_a_short_one(name):
    everything, short = fitted(name).rank(X_TEST, 1000), fitted(name).rank(X_TEST, 3)
    assert np.all(np.sort(everything.labels) == np.arange(12))
    assert np.isfinite(everything.scores).all()
    np.testing.assert_array_equal(everything.labels[:, :3], short.labels)


def test_one_row_ranks_as_in_a_batch(name):
    alone = fitted(name).rank(X_TEST[7], 3)
    np.testing.assert_allclose(alone.scores[0], fitted(name).rank(X_TEST, 3).scores[7], atol=1e-3)
    assert fitted(name).rank(X_TEST[:0]).labels.shape == (0, 5)


def test_narrower_and_wider_features(name):
    model, kept = fitted(name), X_TEST * (np.arange(72) < 60)
    assert_same(model.rank(X_TEST[:, :60]), model.rank(kept))
    with pytest.warns(hx.InputWarning, match="72 features"):
        assert_same(model.rank(sparse.hstack([X_TEST, X_TEST])), model.rank(X_TEST))


def test_empty_rows_and_odd_labels(name):
    features, labels = X.toarray()[:60], np.pad(Y.toarray()[:60], ((0, 0), (0, 3)))
    features[0], labels[:, 12], labels[1:3] = 0, 1, 0
    labels[2, 13] = 1  # It meets no other label, and the last has no example.
    ranking = new(name).fit(features, labels).rank(features, 15)
    assert ranking.labels.shape == (60, 15)
    assert np.isfinite(ranking.scores).all()
    assert np.mean(ranking.labels[:, 0] == 14) < 0.05


@pytest.mark.parametrize("examples", [1, 5])
def test_one_label_in_all(name, examples):
    model = new(name).fit(X[:examples], ["only"] * examples)
    assert [label for label, _ in model.rank(X[:2]).named()[1]] == ["only"]


def test_text_in_and_names_out(name, tmp_path):
    texts, labels = (
        ["red wine", "white wine", "rye bread", "white bread", ""] * 6,
        ["=é", "=é", "007", "007", None] * 6,
    )
    new(name).fit(texts, labels).save(tmp_path)
    best = hx.load(tmp_path).rank(["Sweet WINE", "bread", "unheard of"], 1).named()
    assert [pairs[0][0] for pairs in best[:2]] == (
        ["007"] * 2 if name == "popular" else ["=é", "007"]
    )


def test_thresholds(name):
    model = pickle.loads(pickle.dumps(fitted(name)))
    if model.gives_probabilities:
        ranking, chosen = model.rank(X_TEST, 12), model.predict(X_TEST, 0.3).toarray()
        assert 0 <= ranking.scores.min() <= ranking.scores.max() <= 1
        assert np.all(np.take_along_axis(chosen, ranking.labels, 1) == (ranking.scores >= 0.3))
    else:
        with pytest.raises(hx.InputError, match="not probabilities"):
            model.predict(X_TEST, 0.3)
    before = hx.metrics.macro_f1(Y_TEST, model.predict(X_TEST))
    after = hx.metrics.macro_f1(Y_TEST, model.tune_thresholds(X_TEST, Y_TEST).predict(X_TEST))
    assert after >= before - 0.03
    # Every label is common here, so each gets nearly the cut of its scores with the highest F1.
    ranking, truth = model.rank(X_TEST, 12), Y_TEST.toarray()
    scores = np.take_along_axis(ranking.scores, np.argsort(ranking.labels), axis=1)
    cuts = scores[:, None] >= scores
    best = 2 * (cuts * truth[:, None]).sum(axis=0) / (cuts.sum(axis=0) + truth.sum(axis=0))
    assert after == pytest.approx(best.max(axis=0).mean(), abs=0.025)


def test_every_bad_setting_is_named(name):
    for setting in new(name).get_params().keys() - {"ngrams", "analyzer"}:
        with pytest.raises(hx.InputError, match=setting):
            new(name).set_params(**{setting: "nonsense"}).fit(X[:20], Y[:20])


def test_it_is_a_scikit_learn_classifier_with_a_score_for_every_label(name):
    model = fitted(name)
    scores, ranking = model.decision_function(X_TEST), model.rank(X_TEST, 3)
    assert is_classifier(model)
    assert model.classes_.tolist() == list(range(12))
    np.testing.assert_allclose(np.take_along_axis(scores, ranking.labels, 1), ranking.scores, 1e-5)
    assert hasattr(model, "predict_proba") == model.gives_probabilities
    if model.gives_probabilities:
        np.testing.assert_array_equal(model.predict_proba(X_TEST), scores)
    assert get_scorer("roc_auc")(model, X_TEST, Y_TEST.toarray()) >= (
        0.5 if name == "popular" else 0.8
    )


# These checks do not apply, each for a reason that release 0.1.0 has settled.
NOT_APPLICABLE = {
    "A prediction is a sparse 0/1 matrix, whatever form the labels had.": """
        estimator_sparse_array estimator_sparse_matrix classifiers_one_label classifiers_classes
        classifiers_train classifiers_multilabel_representation_invariance decision_proba_consistency
        classifiers_multilabel_output_format_predict classifier_data_not_an_array""",
    "Any value names a label, and a column is one label.": "classifiers_regression_target supervised_y_no_nan supervised_y_2d",
    "Sparse files differ in width, and a lone row is an example.": "n_features_in_after_fitting fit2d_predict1d estimators_partial_fit_n_features",
    "Bad input is an InputError in our own words.": "dtype_object estimators_empty_data_messages",
    "`max_iter` bounds many small solvers, and no single count exists.": "non_transformer_estimators_n_iter",
    "A probability may be exactly 0 or 1.": "classifiers_multilabel_output_format_predict_proba",
    "The first prediction builds an index and keeps it.": "dict_unchanged",
}


def test_it_passes_scikit_learns_checks(name):
    skipped = {
        f"check_{check}": reason
        for reason, checks in NOT_APPLICABLE.items()
        for check in checks.split()
    }
    model = new(name, n_jobs=1)
    quick = {"n_components": 16, "n_estimators": 1, "n_trees": 1, "epochs": 1, "max_iter": 2}
    model.set_params(**{key: quick[key] for key in quick.keys() & model.get_params().keys()})
    for estimator, check in estimator_checks_generator(
        model, expected_failed_checks=skipped, mark="skip"
    ):
        with suppress(SkipTest):
            check(estimator)
