"""One tagger serves from no examples on, with one label per example or several."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.copies import first_copies
from hypergraph_xmc.solvers.logit import Outcomes, fit_logit
from tests.samples import label_lists, topical, worded

X, Y = topical(900, 20)
TEXTS, LABELS = worded(X), label_lists(Y)
DISHES = hx.Vocabulary(("f", "e", "b"), {"en": ("fish", "fried eggs", "rye bread")})


def one_each(count, seed=0):
    """Texts in which a word of the class is usually among the noise."""
    random = np.random.default_rng(seed)
    classes = random.integers(3, size=count)
    noise = (" ".join(f"n{word}" for word in random.integers(40, size=4)) for _ in classes)
    return [
        f"c{one}x{random.integers(3)} {own}" for one, own in zip(classes, noise, strict=True)
    ], classes


def test_the_regression_equals_scikit_learn_s():
    random = np.random.default_rng(0)
    features = random.normal(size=(600, 4))
    right = features @ [1, -2, 0, 0.5] + random.logistic(size=600) > 0
    weights = np.where(right, 1, random.uniform(1, 3, 600))
    outcomes = Outcomes(right, np.arange(600) // 6, weights, is_exclusive=False)
    found = fit_logit(features, np.zeros(600), outcomes, [0.1 * np.eye(4)]).coefficients
    expected = LogisticRegression(C=0.1, fit_intercept=False, tol=1e-8).fit(
        features, right, weights
    )
    np.testing.assert_allclose(found, expected.coef_[0], atol=0.01)


def test_exclusive_candidates_minimise_the_conditional_logit():
    random = np.random.default_rng(0)
    features, offsets = random.normal(size=(100, 5, 3)), random.normal(size=(100, 5))
    right = (
        np.arange(5) == (features[..., 0] + random.gumbel(size=(100, 5))).argmax(axis=1)[:, None]
    )
    right[::7] = False

    def loss(place):
        odds = features @ place + offsets
        totals = logsumexp(np.pad(odds, ((0, 0), (0, 1))), axis=1)
        return totals.sum() - odds[right].sum() + place @ place / 2

    outcomes = Outcomes(right.ravel(), np.arange(500) // 5, np.ones(500), is_exclusive=True)
    found = fit_logit(features.reshape(500, 3), offsets.ravel(), outcomes, [np.eye(3)]).coefficients
    np.testing.assert_allclose(found, minimize(loss, np.zeros(3)).x, atol=0.02)


@pytest.mark.parametrize(("slope", "is_wide"), [(0, False), (3, True)])
def test_the_wider_prior_is_taken_only_if_it_predicts_better(slope, is_wide):
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 60))
    right = slope * features[:, 0] + random.logistic(size=400) > 0
    outcomes = Outcomes(right, np.arange(400), np.ones(400), is_exclusive=False)
    found = fit_logit(
        features, np.zeros(400), outcomes, [1e-4 * np.eye(60), 0.1 * np.eye(60)]
    ).coefficients
    assert (np.abs(found).max() > 0.1) == is_wide


def test_a_vocabulary_alone_gives_a_tagger_that_an_update_teaches():
    hx.LabelTreeClassifier().fit(DISHES).save("model.hxmc")
    model = hx.load("model.hxmc")
    texts = ["I like a fried egg", "Poach the fish", "Some rye bread"]
    assert model.rank(texts, 1).labels[:, 0].tolist() == [1, 0, 2]
    model.partial_fit(["grilled salmon", "smoked salmon", "a crusty loaf"], ["f", "f", "b"])
    assert model.predict(["salmon", "fried eggs"]).tolist() == ["fish", "fried eggs"]


def test_the_commands_say_that_scores_from_names_alone_are_unchecked(hxmc, write):
    names = write("id,name\nf,fish\ne,fried eggs\n", "names.csv")
    assert "unchecked" in hxmc("train", "--label-names", names, "--out", "m").err
    run = hxmc("predict", "m", write("Poach the fish\n"), "--json")
    assert "unchecked" in run.err
    assert run.json["results"][0]["labels"][0]["name"] == "fish"
    assert "Give a file of examples" in hxmc("train").err


@pytest.mark.parametrize("size", [60, 200])
def test_a_small_model_is_calibrated_and_has_its_own_threshold(size):
    model = hx.LabelTreeClassifier(tree="kmeans").fit(TEXTS[:size], LABELS[:size])
    result = hx.evaluate(model, TEXTS[500:], LABELS[500:])
    assert result.scores["micro_f1"] > max(result.by_threshold["micro_f1"]) - 0.03
    best = model.rank(TEXTS[500:], 1).scores.mean()
    assert best == pytest.approx(result.scores["p@1"], abs=0.1)


def test_vectors_of_noise_cost_nothing():
    noise = np.random.default_rng(0).normal(size=(900, 16))
    model = hx.LabelTreeClassifier(tree="kmeans")
    plain = model.fit(X[:100], Y[:100]).score(X[500:], Y[500:])
    model.fit(X[:100], Y[:100], vectors=noise[:100])
    assert model.score(hx.Corpus(X[500:], Y[500:], vectors=noise[500:])) > plain - 0.02


def test_an_update_teaches_the_re_ranker_of_a_small_model():
    model = hx.LabelTreeClassifier(tree="kmeans").fit(TEXTS[:10], LABELS[:10])
    model.partial_fit(TEXTS[10:500], LABELS[10:500])
    anew = hx.LabelTreeClassifier(tree="kmeans").fit(TEXTS[:500], LABELS[:500])
    own, best = (hx.evaluate(one, TEXTS[500:], LABELS[500:]).scores for one in (model, anew))
    assert model.reranker_.n_examples > 400
    assert own["micro_f1"] > best["micro_f1"] - 0.04


@pytest.mark.parametrize(
    "kinds", [[3, 10, 7], ["1", "b", "a"], [0.0, 2.0, 1.0], [True, False, False]]
)
def test_one_label_each_is_predicted_in_the_form_of_y(kinds):
    texts, classes = one_each(60)
    y, model = np.array(kinds)[classes], hx.LabelTreeClassifier(tree="kmeans")
    assert cross_val_score(model, texts, y, cv=2, scoring="accuracy").mean() > 0.8
    model.fit(texts, y).save("model.hxmc")
    assert hx.load("model.hxmc").predict(texts).tolist() == y.tolist()
    assert model.predict_proba(texts).sum(axis=1).max() <= 1 + 1e-6


def test_a_batch_with_several_labels_ends_the_rule_of_one():
    texts, classes = one_each(60)
    model = hx.LabelTreeClassifier(tree="kmeans").fit(texts, [[f"c{one}"] for one in classes])
    assert model.predict(["", "c0x0 c1x0"]).sum(axis=1).tolist() == [1, 1]
    model.partial_fit([f"c0x{at % 3} c1x0 n{at}" for at in range(20)], [["c0", "c1"]] * 20)
    assert model.predict(["c0x0 c1x0"]).sum() == 2


def test_the_commands_give_one_label_its_accuracy_and_the_confusions(hxmc):
    (texts, classes), (new, truth) = one_each(90), one_each(60, seed=1)
    pd.DataFrame({"text": texts, "label": np.array([*"abc"])[classes]}).to_csv("a.csv", index=False)
    pd.DataFrame({"text": new, "label": np.array([*"abb"])[truth]}).to_csv("b.csv", index=False)
    hxmc("train", "a.csv", "--out", "m")
    assert hxmc("predict", "m", "b.csv", "--json").json["predictions"] == 60
    run = hxmc("evaluate", "m", "b.csv", "--out", "e", "--json", "--no-plot")
    assert run.json["accuracy"] == pytest.approx(np.mean(truth < 2), abs=1e-4)
    (row,) = run.table("e/confusions.csv")
    assert [*row.values()][:3] == ["b", "c", str(np.sum(truth == 2))]
    rivals = {one["label"]: one["mistaken_for"] for one in run.table("e/per_label.csv")}
    assert rivals == {"a": "", "b": "c", "c": ""}
    assert "trained on" not in run.err
    assert "trained on 90 of these 90" in hxmc("evaluate", "m", "a.csv", "--no-plot").err


def test_a_private_model_keeps_no_fingerprint():
    assert hx.LabelTreeClassifier(tree="kmeans", private=True).fit(X, Y).fingerprints_ is None


def test_rows_with_an_empty_cell_are_unlabelled_and_rows_of_zeros_are_not():
    cells = [";".join(own) for own in LABELS[:60]] + [""] * 240
    table = pd.DataFrame({"text": TEXTS[:300], "labels": cells})
    with pytest.warns(hx.InputWarning, match="left out: 240"):
        model = hx.LabelTreeClassifier(tree="kmeans").fit(hx.load_corpus(table))
    alone = hx.LabelTreeClassifier(tree="kmeans").fit(hx.load_corpus(table[:60]))
    np.testing.assert_array_equal(model.rank(TEXTS).scores, alone.rank(TEXTS).scores)
    assert hx.evaluate(model, TEXTS[:300], LABELS[:60] + [None] * 240).scores["examples"] == 60
    flags = Y[:300].toarray() * (np.arange(300) < 60)[:, None]
    assert hx.classifiers.Parabel().fit(TEXTS[:300], flags).n_examples_ == 300
    assert hx.classifiers.Parabel().fit(TEXTS[:4], ["spam", "", "spam", ""]).n_examples_ == 4


def test_near_copies_are_found_and_others_are_not():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(3000, size=30)) for _ in range(300)]
    copies = [f"{text.upper()} ticket{row}" for row, text in enumerate(texts)]
    firsts = first_copies(hx.TextFeatures().fit_transform(texts + copies))
    assert firsts[:300].tolist() == list(range(300))
    assert np.mean(firsts[300:] == np.arange(300)) > 0.97


@pytest.mark.parametrize("form", [iter, lambda labels: [np.array([one, one]) for one in labels]])
def test_other_forms_of_y_give_a_matrix(form):
    model = hx.classifiers.Parabel().fit(["red wine", "rye bread"], form(["drink", "food"]))
    assert model.predict(["wine"]).toarray().tolist() == [[1, 0]]
