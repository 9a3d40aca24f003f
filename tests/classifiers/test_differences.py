"""Comparing two models, and changing a model's labels."""

from copy import copy

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.differences import differences, paired_f1
from tests.samples import label_lists, topical, worded

X, Y = topical(1400, 8, words_per_label=3)
TEXTS, LABELS = worded(X), label_lists(Y)
TEST = TEXTS[600:], LABELS[600:]
DRINKS = ["red wine", "white wine", "dark ale", "pale ale", "rye bread", "white bread"]
KINDS = ["wine", "wine", "beer", "beer", "food", "food"]


def guesses(truth, random):
    return truth ^ (random.random(truth.shape) < np.where(truth, 0.3, 0.05))


def test_the_errors_are_those_of_swapping_the_two_models_answers():
    random = np.random.default_rng(0)
    truth = random.random((500, 6)) < 0.2
    old, new = guesses(truth, random), guesses(truth, random)

    def scores(chosen):
        return np.hstack([f1_score(truth, chosen, average=how) for how in ("micro", "macro", None)])

    swaps = random.random((300, 500, 1)) < 0.5
    gaps = [scores(np.where(one, old, new)) - scores(np.where(one, new, old)) for one in swaps]
    found = np.hstack(paired_f1(*(csr_array(one, dtype=float) for one in (truth, old, new))))
    assert found[:2] == pytest.approx(np.array([scores(old), scores(new)]))
    assert found[2] == pytest.approx(np.std(gaps, axis=0), rel=0.15)


def test_equal_models_seldom_get_a_verdict_however_many_labels_they_have():
    random, alarms = np.random.default_rng(0), []
    for _ in range(150):
        truth = random.random((300, 60)) < 0.05
        matrices = truth, guesses(truth, random), guesses(truth, random)
        overall, by_label = paired_f1(*(csr_array(one, dtype=float) for one in matrices))
        verdicts = differences(["a", "b"], overall, np.arange(60), by_label)["verdict"]
        alarms.append(
            [{*own} != {"undecided"} for own in (verdicts[:1], verdicts[1:2], verdicts[2:])]
        )
    assert np.all(np.mean(alarms, axis=0) < 0.1)


def test_a_better_model_is_told_along_with_the_label_that_it_has_lost():
    old = hx.classifiers.Parabel(random_state=0).fit(TEXTS[:25], LABELS[:25])
    rest = [[label.replace("topic7", "another") for label in row] for row in LABELS[:600]]
    new = hx.LabelTreeClassifier(random_state=0).fit(TEXTS[:600], rest)
    result, before = hx.evaluate(new, *TEST, against=old), hx.evaluate(old, *TEST).scores
    found = result.differences
    for row, measure in enumerate(found["measure"][:8]):
        expected = before[measure], result.scores[measure]
        assert (found["old"][row], found["new"][row]) == pytest.approx(expected, abs=1e-6)
    assert result.scores["verdict"] == "better"
    assert 0 < found["low"][0] < found["difference"][0] < found["high"][0]
    pairs = zip(found["label"], found["verdict"], strict=True)
    assert [label for label, verdict in pairs if label and verdict == "worse"] == ["topic7"]
    assert hx.evaluate(old, *TEST, against=new).scores["verdict"] == "worse"


def test_merging_labels_is_no_gain_over_the_old_model():
    old = hx.LabelTreeClassifier(random_state=0).fit(TEXTS[:300], LABELS[:300])
    new = copy(old).change_labels(merge={"topic1": "topic2", "topic3": "new"})
    found = hx.evaluate(new, *TEST, against=old).differences
    assert (set(found["difference"]), set(found["verdict"])) == ({0}, {"undecided"})


@pytest.mark.parametrize("kind", [hx.LabelTreeClassifier, hx.classifiers.DiSMEC])
def test_retired_and_merged_labels_are_never_suggested_again(kind, tmp_path):
    model = kind(random_state=0).fit(DRINKS, KINDS)
    before = dict(model.rank("wine and ale").named()[0])
    model.change_labels(retire="food", merge={"beer": "wine"}).save(tmp_path / "m.hxmc")
    after = dict(hx.load(tmp_path / "m.hxmc").rank("wine and ale").named()[0])
    join = sum if model.gives_probabilities else max
    assert after == {"wine": pytest.approx(join([before["wine"], before["beer"]]), abs=1e-6)}


def test_later_examples_of_a_merged_label_teach_its_successor():
    model = hx.LabelTreeClassifier(random_state=0).fit(DRINKS, KINDS)
    model.change_labels(merge={"beer": "drink", "wine": "drink"})
    model.partial_fit(["cold lager", "strong lager", "fresh rolls"], ["beer", "beer", "food"])
    assert model.predict(["lager", "wine", "rolls"]).tolist() == ["drink", "drink", "food"]
    assert model.score(DRINKS, KINDS) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"retire": "wien"}, "no label 'wien' in use. Did you mean 'wine'"),
        ({"retire": ["wine", "beer", "food"]}, "not all can be retired"),
        ({"merge": {"wine": "beer", "beer": "wine"}}, "retired too"),
        ({"retire": "wine", "merge": {"wine": "beer"}}, "twice"),
    ],
)
def test_a_refused_change_leaves_the_model_as_it_was(change, message):
    model = hx.classifiers.Parabel(random_state=0).fit(DRINKS, KINDS)
    with pytest.raises(hx.InputError, match=message):
        model.change_labels(**change)
    assert model.predict(DRINKS).tolist() == KINDS
