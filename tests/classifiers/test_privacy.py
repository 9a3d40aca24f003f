import json
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.cli.main import main
from hypergraph_xmc.io.corpora.labelled import label_matrix
from tests.samples import label_lists, topical, worded

X, Y = topical(900, 30)
TEXTS, LABELS = worded(X), label_lists(Y)


def test_a_lone_word_label_or_id_is_not_in_the_file(write):
    rows = [
        f"record{row},{text},{'|'.join(own)}"
        for row, (text, own) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    write(
        "\n".join(["id,text,labels", "secret,w1 zzyzx quagga,diagnosis|topic1", *rows]), "notes.csv"
    )
    for flags, is_told in ([], True), (["--private"], False):
        assert main(["train", "notes.csv", "--out", "model", *flags]) == 0
        counted = json.loads(Path("model/metrics.json").read_text())["labels"]
        assert counted == len(hx.load("model").label_ids_)
        assert main(["update", "model", "notes.csv", "--out", "newer"]) == 0
        for content in Path("model/model.hxmc").read_bytes(), Path("newer/model.hxmc").read_bytes():
            assert {word in content for word in (b"zzy", b"quag", b"diagnosis", b"secret")} == {
                is_told
            }


@pytest.mark.parametrize("private", [False, True])
def test_nothing_ties_one_example_s_common_words_to_its_label(private):
    # These words are common under other labels, but only one example of `rare` has them.
    texts, labels = [*TEXTS, "x w0 w50 w100", "x w7", "x w13"], [*LABELS, *[["rare"]] * 3]
    model = hx.LabelTreeClassifier(private=private, analyzer="words", prune=0).fit(texts, labels)
    label, evidence = model.label_ids_.index("rare"), model.evidence_
    words = [model.features_.text.terms_.index(word) for word in ("w0", "w50", "w100")]
    records = evidence.postings[words] @ evidence.labels[:, [label]]
    weights = model.weights_[words][:, [model.trees_[0].leaves[label]]]
    for tie in records, weights, evidence.centroids[[label]][:, words]:
        assert (tie.toarray().min() > 0) != private
    assert ("record" in {one.kind for one in model.explain("x w0 w50")[0]["rare"]}) != private


def test_a_private_model_keeps_groups_and_loses_little():
    vectors, (queries, truth) = X.toarray()[:, :9], topical(500, 30, seed=1)
    test = hx.Corpus(queries, truth, vectors=queries.toarray()[:, :9])
    plain, private = (
        hx.LabelTreeClassifier(private=one).fit(X, Y, vectors=vectors) for one in (False, True)
    )
    assert len(private.reranker_.panel.vectors.examples) <= 900 / 4
    assert private.score(test) > plain.score(test) - 0.02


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
