"""Finding wrong labels, and labels that are one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.spelling import spelt_alike
from tests.samples import label_lists, topical, worded


def test_changed_intents_come_first_and_a_second_name_is_found(data):
    corpus, random = hx.load_corpus(data / "xmc/banking77/test.csv"), np.random.default_rng(0)
    labels = np.array(corpus.label_names, object)[corpus.labels.indices]
    changed = random.choice(np.flatnonzero(labels != "age_limit"), 40, replace=False)
    labels[changed] = np.roll(labels, 1000)[changed]
    labels[np.flatnonzero(labels == "age_limit")[::3]] = "how old"
    result = hx.audit(corpus.texts, labels)
    first = result.suspects["example"][:40]
    assert np.isin(first, changed).sum() >= 30
    assert result.suspects["label"][:40] == labels[first].tolist()
    true = np.array(corpus.label_names)[corpus.labels.indices[first]]
    assert np.mean(true == result.suspects["suggested"][:40]) > 0.7
    assert result.suspects["score"] == sorted(result.suspects["score"], reverse=True)
    assert [result.similar_labels[side][0] for side in ("label", "other")] == [
        "how old",
        "age_limit",
    ]


def test_copies_of_a_mistake_do_not_vouch_for_each_other():
    features, labels = topical(400, 8)
    texts, names = worded(features), label_lists(labels)
    copies = ["w0 w1 w2 w3 w4 w5 odd rare words"] * 6
    found = hx.audit(texts + copies, names + [["topic7"]] * 6).suspects
    assert set(found["example"][:6]) == set(range(400, 406))
    assert (found["label"][0], found["suggested"][0]) == ("topic7", "topic0")


def test_an_audit_needs_examples_and_probabilities():
    with pytest.raises(hx.InputError, match="at least 10 distinct"):
        hx.audit(["red wine", "rye bread"] * 20, ["drink", "food"] * 20)
    with pytest.raises(hx.InputError, match="probabilities"):
        hx.audit(*topical(), model=hx.classifiers.DiSMEC())


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("billing", "biling", True),
        ("billing", "billnig", True),
        ("billing", "Billing ", True),
        ("top up", "top_up", True),
        ("billing", "gbillin", False),
        ("cat", "car", False),
        ("topic12", "topic13", False),
        ("http://x.org/abcde", "http://x.org/abcdf", False),
    ],
)
def test_a_slip_of_the_keyboard_is_told_from_another_label(first, second, alike):
    assert bool(list(spelt_alike((first,), (second,)))) == alike


def test_a_label_and_its_ancestor_are_not_one():
    features, labels = topical(300, 4)
    labels = sparse.hstack([labels, labels[:, [0]]], "csr")
    corpus = hx.Corpus(features, labels, label_ids=tuple("abcde"))
    assert {*next(zip(*hx.audit(corpus).similar_labels.values(), strict=True))[:2]} == {"a", "e"}
    parents = sparse.csr_array(([1], ([0], [4])), (5, 5))
    vocabulary = hx.Vocabulary(corpus.label_ids, parents=parents)
    found = hx.audit(replace(corpus, vocabulary=vocabulary)).similar_labels
    assert {"a", "e"} not in map(set, zip(found["label"], found["other"], strict=True))
