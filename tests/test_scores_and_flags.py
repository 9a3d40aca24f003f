"""The commands pass each flag on, and report scores that other code can confirm."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as oracle

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import Parabel
from tests.samples import topical

X, Y = topical(200, words_per_label=2)
TRUTH = Y.toarray()
TEXTS = [" ".join(["text", *(f"w{word}" for word in row)]) for row in X.tolil().rows]
NAMES = [[f"{label:02}" for label in row] for row in Y.tolil().rows]
QUIET = "--out", "out", "--no-plot", "--json"


@pytest.fixture
def corpus(write):
    marks = (" ".join(f"__label__{name}" for name in names) for names in NAMES)
    return write("".join(f"{mark} {text}\n" for mark, text in zip(marks, TEXTS, strict=True)))


@pytest.fixture
def model():
    fitted = Parabel(n_trees=1).fit(TEXTS, NAMES)
    fitted.save("model.hxmc")
    return fitted


def flags(**values):
    return [word for name in values for word in (f"--{name.replace('_', '-')}", values[name])]


def assert_has(estimator, **settings):
    assert {name: estimator.get_params()[name] for name in settings} == settings


def test_train_passes_on_its_flags(hxmc, corpus):
    shared = {"geometry": "euclidean", "ngrams": 2}
    assert hxmc("train", corpus, *flags(dim=3, seed=7, set="n-trees=1", **shared), *QUIET).json
    assert_has(hx.load("out"), n_components=3, random_state=7, n_trees=1, **shared)


def test_thresholds_are_tuned_on_unseen_examples_and_the_model_then_learns_from_all(hxmc, write):
    # Each text is a word of its own, so a model is sure of those it saw, and of no others.
    path = write("".join(f"__label__{number % 5} w{number}\n" for number in range(200)))
    assert hxmc("train", path, *flags(model="plt", set="C=100"), "--tune-thresholds", *QUIET).json
    tuned = hx.load("out")
    assert tuned.n_examples_ == 200
    assert tuned.rank([f"w{number}" for number in range(200)], 1).scores.min() > 0.7
    assert tuned.thresholds_.max() < 0.35


@pytest.mark.parametrize("most", [None, 2])
def test_predict_lists_the_labels_that_reach_the_threshold_best_first(hxmc, corpus, model, most):
    limit = flags(top_k=most) if most else []
    run = hxmc("predict", "model.hxmc", corpus, "--threshold", 0.1, *limit, *QUIET)
    expected = [
        (str(example), label)
        for example, pairs in enumerate(model.rank(TEXTS, most or 12).named())
        for label, score in pairs
        if score >= 0.1
    ]
    assert [(row["example"], row["label"]) for row in run.table("out/predictions.csv")] == expected


def test_evaluate_follows_its_flags_and_agrees_with_scikit_learn(hxmc, corpus, model):
    options = *flags(top_k=2, threshold=0.2), "--propensity", 0.1, 4
    run = hxmc("evaluate", "model.hxmc", corpus, *options, *QUIET)
    ranking, order = model.rank(TEXTS, 12), np.array(model.label_names_, int)
    scores = np.take_along_axis(ranking.scores, np.argsort(order[ranking.labels]), axis=1)
    chosen, top = scores >= 0.2, np.eye(12)[order[ranking.labels[:, :2]]].sum(axis=1)
    gains = TRUTH * (1 + (np.log(200) - 1) * (5 / (TRUTH.sum(axis=0) + 4)) ** 0.1)
    expected = {
        "p@2": oracle.precision_score(TRUTH, top, average="samples"),
        "recall@2": oracle.recall_score(TRUTH, top, average="samples"),
        "psp@2": np.sum(gains * top) / np.sort(gains)[:, -2:].sum(),
        "micro_f1": oracle.f1_score(TRUTH, chosen, average="micro"),
        "macro_f1": oracle.f1_score(TRUTH, chosen, average="macro"),
        "hamming_loss": oracle.hamming_loss(TRUTH, chosen),
    }
    assert {key: run.json[key] for key in expected} == pytest.approx(expected, abs=2e-4)
    rows = sorted(run.table("out/per_label.csv"), key=lambda row: row["label"])
    columns = "precision", "recall", "f1", "test_examples", "recall@2"
    assert_allclose(
        [[float(row[column]) for row in rows] for column in columns],
        [
            *oracle.precision_recall_fscore_support(TRUTH, chosen),
            oracle.recall_score(TRUTH, top, average=None),
        ],
        atol=2e-4,
    )


def test_labels_passes_on_its_flags(hxmc, corpus):
    own = {"weighting": "jaccard", "min_count": 2, "max_neighbors": 4, "feature_neighbors": 1}
    own |= {"taxonomy": "rarer", "arity": 2, "root": "barycenter", "hold_out": 0.2}
    training = {"samples": 30, "negatives": 3, "curvature": 2.0, "learning_rate": 0.05}
    assert hxmc("labels", corpus, *flags(dim=3, seed=7, **own, **training), *QUIET).json
    assert_has(stored := hx.load("out"), random_state=7, **own)
    assert_has(stored.embedder, n_components=3, random_state=7, **training)


def test_classify_passes_on_its_flags(hxmc, write):
    truth = write("".join(f"{node},c{node % 4}\n" for node in range(30)), "truth.csv")
    own, training = {"method": "barycenter", "folds": 3}, {"num_walks": 2, "window": 3}
    options = flags(truth=truth, top_k=2, dim=3, seed=7, **own, **training)
    run = hxmc("classify", "karate", *options, *QUIET)
    assert [row["rank"] for row in run.table("out/predictions.csv")] == ["1", "2"] * 4
    assert_has(stored := hx.load("out"), random_state=7, **own)
    assert_has(stored.embedder, n_components=3, random_state=7, **training)


def test_embed_learns_without_the_held_out_edges_and_scores_them_apart(hxmc):
    options = flags(hold_out=0.2, dim=3, seed=7, num_walks=2, walk_length=9)
    run, stored = hxmc("embed", "karate", *options, *QUIET), hx.load("out")
    assert_has(stored, n_components=3, random_state=7, num_walks=2, walk_length=9)
    kept, held = (
        part.adjacency.toarray() > 0 for part in hx.split_edges(hx.load_graph("karate"), 0.2, 7)
    )
    assert_array_equal(stored.graph_.adjacency.toarray() > 0, kept)
    distances = hx.geometry.pairwise_distance(*[stored.embedding_.points] * 2)
    rivals = ~(kept | held | np.eye(34, dtype=bool))
    ranks = [
        1 + np.sum(row[rivals[node], None] < row[held[node]], axis=0).mean()
        for node, row in enumerate(distances)
        if held[node].any()
    ]
    assert run.json["link_mean_rank"] == pytest.approx(np.mean(ranks), abs=0.1)


@pytest.mark.parametrize(("option", "weights"), [([], {2, 5}), (["--unweighted"], {1})])
def test_embed_ignores_weights_if_asked(hxmc, write, option, weights):
    assert hxmc("embed", write("a b 2\nb c 5\n"), "--num-walks", 1, *option, *QUIET).json
    assert set(hx.load("out").graph_.adjacency.data) == weights


def test_train_names_the_labels_from_a_file(hxmc, write):
    path, names = write("2 2 2\n0 0:1\n1 1:1\n"), write("wine\nbread\n", "names.txt")
    assert hxmc("train", path, *flags(model="popular", label_names=names), *QUIET).json
    assert hx.load("out").label_names_ == ("wine", "bread")
