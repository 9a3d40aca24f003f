"""Promises, drift and the order of review."""

import numpy as np
import pytest
from scipy import sparse, stats

import hypergraph_xmc as hx
from hypergraph_xmc.solvers.logit import Outcomes, fit_logit
from hypergraph_xmc.tagging.review_order import _greedy_cover
from hypergraph_xmc.tagging.track_record import TrackRecord
from tests.samples import label_lists, topical, worded

X, Y = topical(4000, 20, words_per_label=3)
TEXTS, LABELS = worded(X), label_lists(Y)


@pytest.fixture(scope="module")
def model():
    return hx.LabelTreeClassifier(random_state=0).fit(TEXTS[:1500], LABELS[:1500])


def record_of(scores, right, each=1, supports=None):
    examples = np.arange(len(scores)) // each
    supports = np.zeros(len(scores) // each) if supports is None else supports
    return TrackRecord.of(scores, right, examples, supports, is_exclusive=False)


def precision_of(model, accepted, labels):
    rows, columns = accepted.nonzero()
    return np.mean(
        [model.label_ids_[at] in labels[row] for row, at in zip(rows, columns, strict=True)]
    )


@pytest.mark.parametrize(("truth", "each"), [(1, 1), (0.9, 1), (1, 5)])
def test_a_promise_fails_at_most_once_in_ten_even_if_scores_flatter_or_go_together(truth, each):
    # Scores are uniform, and right with `truth` times their value, so the precision is known.
    random, failures, thresholds = np.random.default_rng(0), [], []
    for _ in range(300):
        scores = random.random(2000)
        right = random.random(2000) < truth * scores
        threshold = record_of(scores.repeat(each), right.repeat(each), each).threshold(0.8)
        failures.append(threshold is not None and truth * (1 + threshold) / 2 < 0.8)
        thresholds.append(threshold or 1)
    assert np.mean(failures) <= 0.13
    assert np.median(thresholds) == pytest.approx(1.6 / truth - 1, abs=0.08)


def test_flawless_examples_promise_what_the_binomial_allows():
    # 0.9 ** 22 is the first power below 0.1.
    few, enough = (record_of(np.ones(count), np.ones(count, bool)) for count in (21, 22))
    assert (few.threshold(0.9), few.highest_precision()) == (None, 0.89)
    assert enough.threshold(0.9) == 1
    assert 45 <= 21 * few.growth_for(0.95) <= 54


def test_the_test_of_drift_has_its_level_and_its_power():
    random, p_values, shifted = np.random.default_rng(0), [], []
    for _ in range(400):
        record = record_of(np.ones(500), np.ones(500, bool), supports=random.standard_normal(500))
        p_values.append(record.drift(batch := random.standard_normal(300)))
        shifted.append(record.drift(batch - 3 * (np.arange(300) < 45)))
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert np.mean(np.array(shifted) <= 0.05) > 0.95


def test_one_step_comes_near_to_leaving_an_example_out():
    random = np.random.default_rng(0)
    features = random.standard_normal((60, 3))
    right = random.random(60) < 1 / (1 + np.exp(-features[:, 0]))

    def fit(rows):
        outcomes = Outcomes(right[rows], np.arange(len(rows)), np.ones(len(rows)), False)
        return fit_logit(features[rows], np.zeros(len(rows)), outcomes, [np.eye(3)])

    whole = fit(np.arange(60))
    exact = [fit(np.delete(np.arange(60), row)).coefficients for row in range(60)]
    moves = np.array(exact) - whole.coefficients
    assert np.linalg.norm(moves - whole.steps) < 0.25 * np.linalg.norm(moves)


def test_each_example_is_accepted_or_reviewed_and_the_precision_holds(model):
    strict, loose = (hx.triage(model, TEXTS[1500:], precision) for precision in (0.97, 0.85))
    for result, precision in (strict, 0.97), (loose, 0.85):
        assert precision <= precision_of(model, result.accepted, LABELS[1500:]) < precision + 0.06
        assert sorted([*{*result.accepted.nonzero()[0]}, *result.review]) == [*range(2500)]
        assert result.accepted.data.min() >= result.threshold
        assert not result.drift.found
    assert 1000 < strict.accepted.nnz < loose.accepted.nnz


@pytest.mark.parametrize("size", [60, 1500])
def test_the_promise_follows_an_update(model, size, tmp_path):
    model.save(tmp_path / "old.hxmc")
    noisy = [[f"topic{row % 20}"] for row in range(size)]
    updated = hx.load(tmp_path / "old.hxmc").partial_fit(TEXTS[1500 : 1500 + size], noisy)
    assert updated.track_record_.n_examples > model.track_record_.n_examples
    assert (updated.track_record_.threshold(0.9) or 1) > model.track_record_.threshold(0.9)


def test_few_examples_promise_nothing_and_say_what_is_missing():
    for given in (TEXTS[:12], LABELS[:12]), (hx.Vocabulary(("a", "b"), {"": ("wine", "beer")}),):
        with pytest.warns(hx.InputWarning, match=r"99% cannot be promised.* about [\d,]+ more"):
            result = hx.triage(hx.LabelTreeClassifier(random_state=0).fit(*given), TEXTS[:30], 0.99)
        assert (result.threshold, result.accepted.nnz, len(result.review)) == (None, 0, 30)


@pytest.mark.parametrize("precision", [0, 1, 95, float("nan")])
def test_a_precision_is_a_share(model, precision):
    with pytest.raises(hx.InputError, match="precision"):
        hx.triage(model, TEXTS[:3], precision)


def test_another_classifier_can_promise_nothing():
    with pytest.raises(hx.InputError, match="no record"):
        hx.triage(hx.classifiers.Parabel().fit(TEXTS[:50], LABELS[:50]), TEXTS[:3], 0.9)


def test_withheld_intents_are_drift_and_fill_the_misfits(data):
    corpus = hx.load_corpus(data / "xmc/banking77/train.csv")
    corpus = corpus.subset(np.random.default_rng(0).permutation(corpus.n_examples))
    known, new = (
        corpus.subset(corpus.labels.indices >= 10),
        corpus.subset(corpus.labels.indices < 10),
    )
    train = known.subset(slice(2000, None)).with_labels(np.arange(10, corpus.n_labels))
    model = hx.LabelTreeClassifier(random_state=0).fit(train)
    assert not hx.drift(model, known.texts[:2000]).found
    with pytest.warns(hx.InputWarning, match="has drifted"):
        result = hx.triage(model, batch := known.texts[:1800] + new.texts[:200], 0.95)
    assert np.mean(result.drift.misfits >= 1800) > 0.4
    assert set(result.drift.misfits) <= set(result.review)
    assert np.array_equal(hx.drift(model, batch).misfits, result.drift.misfits)


def test_the_lazy_cover_is_the_greedy_one():
    random = np.random.default_rng(0)
    likeness, weights = random.random((30, 30)) ** 4 + np.eye(30), random.random(30)
    order, covered = [], np.zeros(30)
    for _ in range(30):
        order.append(int((np.maximum(likeness - covered, 0) @ weights).argmax()))
        covered = np.maximum(covered, likeness[order[-1]])
    assert _greedy_cover(sparse.csr_array(likeness), weights) == order


@pytest.mark.filterwarnings("ignore::hypergraph_xmc.InputWarning")
def test_review_starts_with_one_of_each_unknown_subject_and_not_with_copies(model):
    texts = ["lone oddity", *["refund my order"] * 9, *["reset the password"] * 5, ""]
    first = hx.triage(model, texts, 0.9).review[:2]
    assert [texts[row] for row in first] == ["refund my order", "reset the password"]
    assert len(hx.triage(model, ["", " ", "?", ""], 0.9).review) == 4
