import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.classifiers.tuning import fit_with_thresholds
from hypergraph_xmc.cli.main import main
from hypergraph_xmc.io.corpora.labelled import label_matrix
from tests.fixtures.models import FOLDER
from tests.samples import label_lists, topical, worded

X, Y = topical(900, 30)
TEXTS, LABELS = worded(X), label_lists(Y)


@pytest.mark.parametrize(
    ("flags", "told"),
    [(["--keep-records"], "zzyzx quag secret diagnosis"), ([], "diagnosis"), (["--private"], "")],
)
def test_what_a_file_tells_of_a_lone_record(flags, told, write):
    rows = [
        f"record{row},{text} and baking,{'|'.join(own)}"
        for row, (text, own) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    write("\n".join(["id,text,labels", "secret,w1 zzyzx quagga,diagnosis|topic1", *rows]), "a.csv")
    assert main(["train", "a.csv", "--out", "model", *flags]) == 0
    counted = json.loads(Path("model/metrics.json").read_text())["labels"]
    assert counted == len(hx.load("model").label_ids_)
    assert main(["update", "model", "a.csv", "--out", "newer"]) == 0
    for folder in "model", "newer":
        content = Path(folder, "model.hxmc").read_bytes()
        words = "zzyzx", "quag", "secret", "diagnosis"
        assert [word for word in words if word.encode() in content] == told.split()
        assert b"baking" in content


@pytest.mark.parametrize("name", ["label-tree", "plt", "fastxml"])
def test_a_word_is_readable_from_three_distinct_texts_on_and_helps_before(name):
    added = [
        "w1 zzyzx",
        "w2 quaggas",
        "w3 quaggas",
        *["w4 jabberwock"] * 5,
        *(f"w{n} wombats" for n in range(3)),
    ]
    labels = [["one"], *[["two"]] * 2, *[["copied"]] * 5, *[["three"]] * 3]
    model = make_classifier(name, analyzer="english-stems+4grams")
    model.fit(TEXTS[:200] + added, LABELS[:200] + labels).save("model.hxmc")
    content = Path("model.hxmc").read_bytes()
    assert [word for word in (b"zzyz", b"quag", b"jabb", b"womb") if word in content] == [b"womb"]
    if name != "fastxml":
        loaded, words = hx.load("model.hxmc"), ["Zzyzx", "quagga", "jabberwock", "wombat"]
        assert [row[0][0] for row in loaded.rank(words).named()] == [
            "one",
            "two",
            "copied",
            "three",
        ]
        assert loaded.explain("the zzyzx", 1)[0]["one"][0].evidence == "zzyzx"


def test_hashing_changes_no_weight_and_the_order_of_terms_tells_nothing():
    texts = ["a b mouse", "a b zebra", "a b cat", "a dog"]
    plain, hashed = (hx.TextFeatures(min_readable=fewest).fit(texts) for fewest in (1, 3))
    assert hashed.terms_[4:] == ("a", "b")
    assert list(hashed.terms_) == sorted(hashed.terms_)
    first, second = (one.transform([*texts, "cat mouse"]) for one in (plain, hashed))
    np.testing.assert_allclose((first @ first.T).toarray(), (second @ second.T).toarray(), 1e-6)
    assert len(hashed.extended(["cat 1", "cat 2", "cat 3"], 4).terms_) == 6 + 3


def stored_rows(path, width):
    """Return every row or column of this width among a file's dense arrays and sparse matrices."""
    arrays, found = np.load(path), []

    def visit(node):
        if "csr" in node:
            parts = tuple(arrays[one["array"]] for one in node["csr"])
            found.append(sparse.csr_array(parts, node["shape"]).toarray())
        elif "array" in node:
            found.append(arrays[node["array"]])
        return node

    json.loads(arrays["model.json"], object_hook=visit)
    both = [one for table in found if table.ndim == 2 for one in (table, table.T)]
    return np.vstack([one for one in both if one.shape[1] == width], dtype=float)


@pytest.mark.parametrize("settings", [{"keep_records": True}, {}, {"private": True}], ids=str)
def test_only_a_model_that_keeps_records_holds_a_row_like_one(settings):
    vectors, keeps = np.random.default_rng(0).normal(size=(900, 50)), "keep_records" in settings
    model = hx.LabelTreeClassifier(**settings).fit(X[:890], Y[:890], vectors=vectors[:890])
    model.partial_fit(X[890:], Y[890:], vectors=vectors[890:]).save("model.hxmc")
    for records in X.toarray(), vectors:
        stored = stored_rows("model.hxmc", records.shape[1])
        is_copied = (normalize(records) @ normalize(stored).T).max(axis=1) > 0.97
        assert is_copied.mean() > 0.9 if keeps else is_copied.mean() < 0.01
        assert is_copied[890:].any() == keeps
    reasons = model.explain(X[[0]], 1, vectors=vectors[:1])[0]
    assert ("record" in {one.kind for own in reasons.values() for one in own}) == keeps


@pytest.mark.parametrize("private", [False, True])
def test_a_private_model_ties_no_example_s_common_words_to_its_label(private):
    # These words are common under other labels, but only one example of `rare` has them.
    texts = [*TEXTS, "x w0 w50 w100", "x w7", "x w13"]
    labels = [*LABELS, ["rare", "topic1"], ["rare"], ["rare"]]
    model = hx.LabelTreeClassifier(private=private, analyzer="words", prune=0).fit(texts, labels)
    label, evidence = model.label_ids_.index("rare"), model.evidence_
    words = [model.features_.text.terms_.index(word) for word in ("w0", "w50", "w100")]
    weights = model.weights_[words][:, [model.trees_[0].leaves[label]]]
    votes, centroid = (
        evidence.votes.shares[words][:, [label]],
        evidence.centroids[[label]][:, words],
    )
    for tie in votes, weights, centroid, evidence.relations.links[0][[label]]:
        assert (tie.toarray().max() > 0) != private


def test_keeping_less_costs_little():
    vectors, (queries, truth) = X.toarray()[:, :9], topical(500, 30, seed=1)
    test = hx.Corpus(queries, truth, vectors=queries.toarray()[:, :9])
    kept, usual, private = (
        hx.LabelTreeClassifier(**settings).fit(X, Y, vectors=vectors).score(test)
        for settings in ({"keep_records": True}, {}, {"private": True})
    )
    assert min(usual, private) > kept - 0.02
    with pytest.raises(hx.InputError, match="private model keeps no records"):
        hx.LabelTreeClassifier(private=True, keep_records=True).fit(X, Y)


@pytest.mark.parametrize("name", ["private", "stemmed"])
def test_an_update_adds_no_record_to_a_model_of_format_2(name):
    model = hx.load(FOLDER / f"v2/LabelTreeClassifier-{name}.hxmc")
    before, [reasons] = model.evidence_.votes.labels.shape[0], model.explain("w0 w1", 1)[0].values()
    assert ("record" in {one.kind for one in reasons}) == (name != "private")
    texts, ids = [f"fresh zzyzx{row}" for row in range(9)], [f"secret{row}" for row in range(9)]
    model.partial_fit(hx.Corpus(None, [[1]] * 9, ["new"], texts=texts, example_ids=ids)).save("new")
    assert model.evidence_.votes.labels.shape[0] == before + 1
    assert not re.search(b"zzyzx0|secret", Path("new").read_bytes())
    assert model.rank("fresh").named()[0][0][0] == "new"


def test_a_rare_feature_is_dropped_and_numbered_labels_keep_their_columns():
    model = hx.LabelTreeClassifier(private=True).fit(
        [[1, 0]] * 4 + [[1, 1]], np.eye(2)[[1, 1, 1, 1, 0]]
    )
    assert model.features_.columns.tolist() == [0]
    assert model.label_counts_.tolist() == [0, 4]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("aa", "xx", "at least 3 examples"),
        ("aaa", "xyz", "a label with"),
        ("abc", "xxx", "terms that"),
    ],
)
def test_a_corpus_with_nothing_in_common_is_refused(texts, labels, message):
    with pytest.raises(hx.InputError, match=message):
        hx.LabelTreeClassifier(private=True).fit(list(texts), list(labels))


def test_the_names_of_dropped_labels_are_still_trusted():
    # Each text names a label of its own, which a private model forgets.
    names = [
        "".join(letters)
        for letters in np.random.default_rng(0).choice(list("bcdfgaeiou"), (901, 9))
    ]
    texts = [f"{text} {name}" for text, name in zip(TEXTS, names, strict=False)]
    labels = label_matrix([[*own, name] for own, name in zip(LABELS, names, strict=False)])
    ids = [*labels[1], names[-1]]
    corpus = hx.load_corpus(
        hx.Corpus(None, *labels, texts=texts), label_names=hx.Vocabulary(ids, {"en": tuple(ids)})
    )
    model = hx.LabelTreeClassifier(private=True).fit(corpus)
    assert dict(model.rank(f"{TEXTS[0]} {names[-1]}", 5).named()[0])[names[-1]] > 0.8


def test_missing_vectors_do_not_count_towards_a_mean():
    vectors = np.random.default_rng(0).normal(size=(66, 50))
    vectors[[61, 62, 64, 65]] = 0
    texts, labels = ["a b c"] * 66, ["common"] * 60 + ["rare"] * 6
    model = hx.LabelTreeClassifier(private=True)
    model.fit(texts[:63], labels[:63], vectors=vectors[:63])
    model.partial_fit(texts[63:], labels[63:], vectors=vectors[63:]).save("model.hxmc")
    assert (normalize(vectors) @ normalize(stored_rows("model.hxmc", 50)).T)[60:].max() < 0.6


def test_tuned_thresholds_follow_the_labels_that_the_whole_corpus_lets_a_private_model_keep():
    labels = [[*own, f"pair{row // 2}"] if row < 60 else own for row, own in enumerate(LABELS)]
    corpus = hx.Corpus(None, *label_matrix(labels), texts=TEXTS)
    tuned = {}

    class Recording(hx.LabelTreeClassifier):
        def tune_thresholds(self, X, y=None):
            super().tune_thresholds(X, y)
            tuned.update(zip(self.label_ids_, self.thresholds_, strict=True))

    model = fit_with_thresholds(Recording(private=True), corpus)
    assert len(tuned) < len(model.label_ids_) == model.predict(TEXTS[:5]).shape[1]
    assert tuned.items() <= dict(zip(model.label_ids_, model.thresholds_, strict=True)).items()
