"""One subject is one label, and a retired one is never suggested, whenever the vocabulary comes."""

import json

import numpy as np
import pytest

import hypergraph_xmc as hx

PREFIXES = """@prefix : <x:> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix o: <http://www.w3.org/2002/07/owl#> . @prefix d: <http://purl.org/dc/terms/> .
:bus s:prefLabel "Bus" ; s:altLabel "Coach" .
"""
EARLIER = f"""{PREFIXES} :cart s:prefLabel "Cart" . :tram s:prefLabel "Tram" .
:ferry s:prefLabel "Ferry" . :zep s:prefLabel "Zeppelin" ."""
# The tram joins a label that a model has, the ferry one that it lacks, and the zeppelin none.
LATER = f"""{PREFIXES} :cart s:prefLabel "Cart" . :ship s:prefLabel "Ship" ; s:notation "6" .
:tram s:prefLabel "Tram" ; o:deprecated true ; d:isReplacedBy :cart .
:ferry s:prefLabel "Ferry" ; o:deprecated true ; d:isReplacedBy :ship .
:zep s:prefLabel "Zeppelin" ; o:deprecated true ."""
TEXTS = {
    "Bus": "diesel road",
    "Cart": "horse hay",
    "Tram": "rails wire",
    "Ferry": "harbour waves",
    "Zeppelin": "helium clouds",
}
IN_USE = {"x:bus", "x:cart", "x:ship"}
BEST = ["x:bus", "x:cart", "x:cart", "x:ship"]


def corpus_of(pairs, vocabulary=None):
    labels, texts = zip(*pairs, strict=True)
    ids = sorted(set(labels))
    corpus = hx.Corpus(None, np.equal.outer(labels, ids), ids, texts=texts)
    return hx.load_corpus(corpus, label_names=vocabulary)


def trained(vocabulary):
    return hx.LabelTreeClassifier(random_state=0).fit(corpus_of([*TEXTS.items()] * 4, vocabulary))


def assert_follows_the_later_vocabulary(model):
    ids, texts = np.array(model.label_ids_), list(TEXTS.values())
    ranked = ids[model.rank(texts, 9).labels]
    assert ranked[:4, 0].tolist() == BEST
    assert [sorted(row) for row in ranked] == [sorted(IN_USE)] * 5
    assert set(ids[model.select(texts, 0).indices]) == IN_USE
    assert set(ids[model.predict_proba(texts).any(axis=0)]) == IN_USE
    assert {name for why in model.explain(texts, 9) for name in why} == {"Bus", "Cart", "Ship"}


@pytest.fixture
def later(write):
    return write(LATER, "later.ttl")


@pytest.fixture(params=["names", "uris"])
def outdated(request, write):
    return trained(write(EARLIER, "earlier.ttl") if request.param == "uris" else None)


def test_a_saved_models_vocabulary_serves_tests_and_updates(later):
    trained(later).save("model.hxmc")
    model = hx.load("model.hxmc")
    assert_follows_the_later_vocabulary(model)
    spelled = ["Coach", "x:cart", "x:tram", "ferry", "Zeppelin"]
    test = corpus_of(zip(spelled, TEXTS.values(), strict=True))
    with pytest.warns(hx.InputWarning, match="no successor, such as 'Zeppelin': 1"):
        result = hx.evaluate(model, test)
    counts = dict(zip(result.per_label["label"], result.per_label["test_examples"], strict=True))
    assert counts == {"Bus": 1, "Cart": 2, "Ship": 1}
    assert model.score(test.subset(range(4))) == 1
    with pytest.warns(hx.InputWarning, match="no successor"):
        model.partial_fit(test)
    assert dict(zip(model.label_ids_, model.label_counts_, strict=True)) == {
        "x:bus": 5,
        "x:cart": 10,
        "x:ship": 5,
    }


def test_an_update_with_a_later_vocabulary_retires_the_models_labels(outdated, later):
    outdated.partial_fit(corpus_of([("Coach", "diesel road")], later)).save("model.hxmc")
    model = hx.load("model.hxmc")
    assert_follows_the_later_vocabulary(model)
    assert model.vocabulary_.notations[model.label_ids_.index("x:ship")] == "6"
    assert model.score(["rails wire", "harbour waves"], ["Tram", "x:ferry"]) == 1
    assert_follows_the_later_vocabulary(model.partial_fit(["rails wire"], ["Tram"]))


def test_evaluate_follows_a_later_vocabulary_and_leaves_the_model_alone(outdated, later):
    before = outdated.label_ids_
    assert hx.evaluate(outdated, corpus_of([*TEXTS.items()][:4], later)).scores["p@1"] == 1
    assert outdated.label_ids_ == before


def test_predict_follows_a_later_vocabulary(outdated, later, hxmc, write):
    outdated.save("model.hxmc")
    texts = write("\n".join(TEXTS.values()), "texts.txt")
    run = hxmc("predict", "model.hxmc", texts, "--label-names", later, "--explain", "--out", "-")
    rows = [json.loads(line)["labels"] for line in run.out.splitlines()]
    assert [row[0]["id"] for row in rows[:4]] == BEST
    shown = {(label["id"], label["name"]) for row in rows for label in row}
    assert shown == {("x:bus", "Bus"), ("x:cart", "Cart"), ("x:ship", "Ship")}


def test_a_test_file_may_have_a_vocabulary_with_other_ids(write):
    model = trained(write(EARLIER, "earlier.ttl"))
    table = write("id,name\n" + "".join(f"k{at},{name}\n" for at, name in enumerate(TEXTS)))
    assert model.score(corpus_of(TEXTS.items(), table)) == 1


def test_labels_with_ids_of_their_own_keep_them_when_matched_by_name(later):
    names, ids = tuple(TEXTS), tuple("abcde")
    corpus = hx.Corpus(None, np.eye(5), names, ids, texts=tuple(TEXTS.values()))
    model = hx.LabelTreeClassifier(random_state=0).fit(hx.load_corpus(corpus, label_names=later))
    assert (model.label_ids_, model.label_names_) == (tuple("abd"), ("Bus", "Cart", "Ship"))
    assert model.score(corpus.texts[:4], ids[:4]) == 1
