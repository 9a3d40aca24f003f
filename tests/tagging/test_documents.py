"""Long documents: names as phrases, boilerplate, and passages."""

import re

import numpy as np
import pytest
from scipy.sparse import csr_array

import hypergraph_xmc as hx
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.features.passages import boilerplate_of, passages_of
from hypergraph_xmc.features.words import words_of
from hypergraph_xmc.tagging.evidence.phrases import Phrases
from tests.samples import label_lists, topical, worded

X, Y = topical(300, 8)
TEXTS, LABELS = worded(X), label_lists(Y)


def prose(sentences, seed=0, words=200):
    drawn = np.random.default_rng(seed).integers(words, size=(sentences, 9))
    return " ".join(" ".join(f"p{word}" for word in row) + "." for row in drawn)


def phrases_of(names, language=None):
    labels = np.arange(len(names), dtype=np.int32)
    return Phrases.of(Wordings(labels, tuple(names), labels < 0), language, len(names))


@pytest.mark.parametrize("seed", range(5))
def test_phrases_are_counted_as_a_regular_expression_counts_them(seed):
    random = np.random.default_rng(seed)
    names = sorted(
        {" ".join(f"p{word}" for word in random.integers(6, size=size)) for size in [1, 2, 3] * 9}
    )
    texts = tuple(prose(count, seed + count, 6) for count in (0, 1, 40, 3))
    hits = phrases_of(names).hits(texts)[0]
    found = np.zeros((4, len(names)))
    found[hits.rows, hits.labels] = hits.counts
    assert found.tolist() == [
        [len(re.findall(rf"(?=\b{name}\b)", text)) for name in names] for text in texts
    ]


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("food safety", "The food was cold, and so was the talk on fire safety", 0),
        ("food safety", "We had food. Safety came later", 0),
        ("food safety", "On food, safety and health", 0),
        ("Fishery policy (EU)", "FISHERIES policies, and a fishery\npolicy", 2),
        ("card_arrival", "About my card-arrival", 1),
        ("机器学习", "我喜欢机器学习和茶", 1),
    ],
)
def test_a_name_counts_only_as_a_phrase(name, text, count):
    assert phrases_of([name], "english").hits((text,))[0].counts.sum() == count


def test_the_most_frequent_name_wins_however_late_it_stands():
    names = "food safety", "soil erosion", "rural credit"
    model = hx.LabelTreeClassifier().fit(hx.Vocabulary(names, {"en": names}))
    late = " ".join(f"{prose(30, at)} Soil erosion is p{at}." for at in range(20))
    text = f"{prose(900)} Food is p1 and so is safety. Rural credit. {late}"
    found = model.explain(text, 3)[0]
    assert list(found) == ["soil erosion", "rural credit", "food safety"]
    assert [any(one.kind == "name" for one in own) for own in found.values()] == [True, True, False]
    assert found["rural credit"][-1].kind == "passage"
    assert "Rural credit." in found["rural credit"][-1].evidence


def test_a_short_text_is_found_after_front_matter():
    model = hx.LabelTreeClassifier(tree="kmeans").fit(TEXTS[:250], LABELS[:250])
    texts = [f"{prose(300)} {TEXTS[0]} p1 p2 p3 p4 p5 p6 p7 p8 p9.\n{text}" for text in TEXTS[250:]]
    assert model.score(texts, LABELS[250:]) >= 0.9 * model.score(TEXTS[250:], LABELS[250:])
    (reasons,) = model.explain(texts[0], 1)[0].values()
    assert reasons[-1][:2] == ("passage", TEXTS[250])


def test_boilerplate_changes_nothing():
    opening, model = prose(20), hx.LabelTreeClassifier(tree="kmeans")
    plain = model.fit(TEXTS[:99], LABELS[:99]).rank(TEXTS[99:]).scores
    texts = [f"{opening} {text}" for text in TEXTS]
    model.fit(texts[:99], LABELS[:99]).save("model.hxmc")
    np.testing.assert_array_equal(hx.load("model.hxmc").rank(texts[99:]).scores, plain)


def test_a_shared_sentence_that_tells_of_a_label_is_no_boilerplate():
    texts = [f"Dear team. {'It is urgent. ' * (row % 2)}Case {row}" for row in range(60)]
    assert boilerplate_of(texts, csr_array(np.eye(2)[np.arange(60) % 2])) == ("Dear team.",)


@pytest.mark.parametrize("text", [prose(50), prose(50).replace(".", ""), "绿茶" * 500, " \n"])
def test_passages_are_short_and_lose_nothing(text):
    passages = list(passages_of(text, 100))
    assert all(0 < len(passage) <= 100 for passage in passages)
    assert "".join(passages).replace(" ", "") == "".join(text.split())


def test_a_long_text_has_the_words_of_its_parts():
    parts = ["C++ and naïve", "绿茶好", prose(20), "Straße x_y"] * 9
    assert words_of(" ".join(parts)) == [word for part in parts for word in words_of(part)]
