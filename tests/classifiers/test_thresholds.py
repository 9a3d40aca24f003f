import warnings

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import DiSMEC, Parabel
from hypergraph_xmc.classifiers.thresholds import macro_f1_thresholds
from hypergraph_xmc.classifiers.tuning import fit_with_thresholds
from hypergraph_xmc.runtime.errors import InputWarning
from tests.samples import topical

COUNTS = np.geomspace(400, 4, 100).round()


def drawn(seed, scales):
    """Truth and scores, where each label's probabilities are off by its own scale."""
    random = np.random.default_rng(seed)
    chances = random.beta(COUNTS / 2000, 1, (2000, 100))
    return csr_array(random.random(chances.shape) < chances), chances * scales


def tuned(scales):
    truth, scores = drawn(0, scales)
    return macro_f1_thresholds(truth, hx.Ranking.of_scores(scores, 32), COUNTS)


@pytest.mark.parametrize("scales", [np.tile([1, 0.4], 50), np.linspace(1, 0.3, 100)])
def test_tuning_beats_the_best_single_threshold_on_new_examples(scales):
    truth, scores = drawn(1, scales)
    single = max(hx.metrics.macro_f1(truth, scores >= cut) for cut in np.arange(0.05, 0.7, 0.02))
    assert hx.metrics.macro_f1(truth, scores >= tuned(scales)) > single


def test_common_labels_follow_their_own_evidence_and_rare_ones_stay_near_the_centre():
    thresholds = tuned(np.tile([1, 0.4], 50))
    gaps = thresholds[::2] - thresholds[1::2]
    assert gaps[:10].mean() > 0.15 > 2 * gaps[-10:].mean()


def test_the_centre_follows_the_training_frequency():
    falling, rising = tuned(np.linspace(1, 0.2, 100)), tuned(np.linspace(0.2, 1, 100))
    assert falling[-10:].mean() < 0.5 * falling[:10].mean()
    assert rising[-10:].mean() > 2 * rising[:10].mean()


def test_tuning_also_gives_a_model_of_probabilities_its_single_threshold():
    corpus = hx.Corpus(*topical())
    assert "threshold_" not in Parabel().get_params()
    assert Parabel(n_trees=1).fit(corpus).threshold_ is None
    assert 0 < fit_with_thresholds(Parabel(n_trees=1), corpus).threshold_ < 1
    assert fit_with_thresholds(DiSMEC(), corpus).threshold_ is None


@pytest.fixture
def load(write):
    names = write("id,name\na,ale\nb,bread\nc,cheese\n", "names.csv")
    return lambda text: hx.load_corpus(write(text), label_names=names)


@pytest.mark.parametrize("method", ["predict", "select", "predict_proba", "decision_function"])
def test_labels_of_the_same_shape_in_another_order_are_warned_of(load, method):
    model = Parabel(n_trees=1).fit(load("__label__a hops\n__label__b rye\n" * 9))
    test = load("__label__b rye\n")
    with pytest.warns(InputWarning, match=r"model\.truth\(test\)") as caught:
        result = getattr(model, method)(test)
    assert [one.filename for one in caught] == [__file__]
    assert f1_score(model.truth(test), result > 0.5, average="micro") == 1


def test_nothing_is_said_where_columns_cannot_be_mistaken(load, write):
    model = Parabel(n_trees=1).fit(train := load("__label__a hops\n__label__b rye\n" * 9))
    moved, narrow = load("__label__b rye\n"), hx.load_corpus(write("__label__b rye\n"))
    with warnings.catch_warnings(action="error"):
        for examples in (train, narrow, load("__label__a hops\n"), moved.texts):
            model.predict(examples)
        model.rank(moved), model.score(moved), hx.evaluate(model, load("__label__b rye rye\n"))
        model.tune_thresholds(moved)


@pytest.mark.parametrize("filler", [0, -1000])
def test_no_threshold_admits_the_labels_that_a_model_never_considered(filler):
    truth = csr_array(np.eye(4)[np.arange(40) % 4])
    scores = np.full((40, 4), filler, np.float32)
    scores[::4, 0] = 1
    ranking = hx.Ranking.of_scores(scores, 4, tuple("abcd"))
    assert macro_f1_thresholds(truth, ranking, np.full(4, 10)).min() > filler


def test_tuning_holds_out_a_text_together_with_its_copies(monkeypatch):
    texts, held_out = [f"text w{row}" for row in range(20)] * 3, []
    model = hx.classifiers.PopularLabels(random_state=0)
    tune = model.tune_thresholds
    monkeypatch.setattr(
        model, "tune_thresholds", lambda own: held_out.extend(own.texts) or tune(own)
    )
    fit_with_thresholds(model, hx.Corpus(None, np.ones((60, 1)), texts=texts))
    assert (len(held_out), len(set(held_out))) == (12, 4)


def test_tuning_does_not_warn_of_the_unknown_words_of_its_own_held_out_texts():
    corpus = hx.Corpus(None, np.ones((5, 1)), texts=["tea", "wine", "rye", "egg", "salt"])
    with warnings.catch_warnings(action="error", category=InputWarning):
        fit_with_thresholds(hx.classifiers.PopularLabels(), corpus)
