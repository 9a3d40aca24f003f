"""Each kind of evidence finds labels that the words alone cannot."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.rows import rows_of, unit_rows
from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.tagging.candidates import Candidates
from hypergraph_xmc.tagging.evidence.name_index import NameIndex
from hypergraph_xmc.tagging.evidence.relations import Relations
from hypergraph_xmc.tagging.evidence.votes import TermVotes
from hypergraph_xmc.tagging.reranker import Reranker
from hypergraph_xmc.tagging.validation import Validation
from tests.features.tiny_encoder import write_encoder
from tests.samples import label_lists, topical, worded

RANDOM = np.random.default_rng(0)
NAMES = ["".join(RANDOM.choice(list("bcdfghklmnprstvaeiou"), 7)) for _ in range(330)]
X, Y = topical(900, 40)


def mentioning(labels, seed=0):
    """Each text names its own label in seven cases of ten. The rest is noise."""
    random = np.random.default_rng(seed)
    noise = (" ".join(f"w{word}" for word in random.integers(50, size=6)) for _ in labels)
    named = (NAMES[label] if random.random() < 0.7 else "" for label in labels)
    return [f"{name} {words}" for name, words in zip(named, noise, strict=True)]


@pytest.fixture(scope="module")
def catalogue():
    """The last 30 labels have no example, and only a synonym that texts use."""
    labels, ids = np.random.default_rng(1).integers(300, size=1200), [f"id:{n}" for n in range(330)]
    names = [*NAMES[:300], *(f"{number}" for number in range(30))]
    synonyms = [()] * 300 + [(name,) for name in NAMES[300:]]
    vocabulary = hx.Vocabulary(ids, {"en": names}, {"en": synonyms})
    corpus = hx.Corpus(None, np.eye(300)[labels], ids[:300], texts=mentioning(labels))
    return hx.load_corpus(corpus, label_names=vocabulary)


@pytest.mark.parametrize("match_names", [True, False])
def test_a_label_without_an_example_is_found_by_its_synonym(catalogue, match_names):
    model = hx.LabelTreeClassifier(match_names=match_names).fit(catalogue)
    best = model.rank([f"w1 {name}s w2" for name in NAMES[300:]], 1).labels[:, 0]
    found = np.mean(best == np.arange(300, 330))
    assert found > 0.9 if match_names else found == 0


def test_a_name_that_misled_in_training_counts_for_little():
    labels = np.random.default_rng(1).integers(300, size=1200)
    texts = [
        f"{text} {NAMES[0]}" if row % 9 == 0 else text
        for row, text in enumerate(mentioning(labels))
    ]
    model = hx.LabelTreeClassifier().fit(texts, [NAMES[label] for label in labels])
    scores = dict(model.rank(f"{NAMES[0]} {NAMES[1]}", 300).named()[0])
    assert scores[NAMES[1]] > 0.5 > 5 * scores[NAMES[0]]


@pytest.mark.parametrize(
    ("name", "inflected", "other"),
    [
        ("kivikausi", "Kivikauden asutus", "rautakausi"),
        ("Python (programming language)", "Learn PYTHON", "programming language"),
        ("机器学习", "我喜欢机器学习和茶", "机场"),
        ("Éducation", "adult education", "duck"),
        ("c++", "Sorting in C++", "Sorting in C#"),
    ],
)
def test_a_name_is_found_in_any_script_and_form(name, inflected, other):
    index = NameIndex.of((name,), ("some text",), 0)
    candidates = np.zeros((3, 1), np.int32)
    shares = index.match(index.read((name, inflected, other)), candidates, np.arange(2)).pieces[
        :, 0
    ]
    assert shares[0] == pytest.approx(1)
    assert shares[1] > 0.6
    assert shares[2] < 0.55


def test_relations_are_the_shares_of_examples_that_have_both_labels():
    labels, parents = topical(300, 8)[1], sparse.csr_array(np.eye(8)[[7, 7]], dtype="f4")
    parents.resize(8, 8)
    both, counts = (labels.T @ labels).toarray() * (1 - np.eye(8)), labels.sum(axis=0)
    with open_pool(1) as pool:
        links = [
            link.toarray() for link in Relations.of(labels, counts, parents, None, 1, pool).links
        ]
        first = labels[:100].sum(axis=0)
        earlier = Relations.of(labels[:100], first, parents, None, 1, pool)
        later = Relations.of(labels[100:], counts, parents, None, 1, pool).after(
            earlier, first, counts
        )
    np.testing.assert_allclose([link.toarray() for link in later.links], links, rtol=1e-5)
    np.testing.assert_allclose(links[0], both / (counts[:, None] + 1), rtol=1e-5)
    np.testing.assert_allclose(links[1], both / (counts + 1), rtol=1e-5)
    assert [np.argwhere(link).tolist() for link in links[2:]] == [
        [[0, 7], [1, 7]],
        [[7, 0], [7, 1]],
        [[0, 1], [1, 0]],
    ]


def test_a_vocabulary_s_taxonomy_becomes_the_tree():
    ids, parents = [f"topic{label}" for label in range(40)], np.zeros((40, 40))
    parents[np.arange(4, 40), np.arange(4, 40) % 4] = 1
    corpus = hx.Corpus(X, Y, ids, vocabulary=hx.Vocabulary(ids, parents=parents))
    tree = hx.LabelTreeClassifier("vocabulary", n_trees=1, leaf_size=10).fit(corpus).tree_
    families = tree.parents[tree.leaves].reshape(10, 4)
    assert np.all(families == families[0])
    assert len(set(families[0])) == 4


@pytest.mark.parametrize("count", [200, 700])
def test_vectors_tell_what_the_features_do_not(count):
    vectors = Y.toarray() + np.random.default_rng(0).normal(0, 0.05, Y.shape)
    noise, test = X[::-1], slice(700, None)
    model = hx.LabelTreeClassifier().fit(noise[:count], Y[:count], vectors=vectors[:count])
    corpus = hx.Corpus(noise[test], Y[test], vectors=vectors[test])
    assert hx.evaluate(model, corpus).scores["p@1"] > 0.9
    assert model.partial_fit(corpus).score(corpus) > 0.9
    for wrong in None, vectors[test, :5]:
        with pytest.raises(hx.InputError, match="needs a vector of 40 numbers"):
            model.rank(noise[test], vectors=wrong)


def test_what_a_model_ignores_is_said():
    with pytest.warns(hx.InputWarning, match="Parabel ignores the vectors"):
        hx.classifiers.Parabel().fit(X, Y, vectors=Y)
    with pytest.warns(hx.InputWarning, match="texts are ignored"):
        model = hx.LabelTreeClassifier().fit(hx.Corpus(X[:50], Y[:50], texts=worded(X[:50])))
    with pytest.warns(hx.InputWarning, match="trained without vectors"):
        model.rank(X, vectors=Y)


def test_an_encoder_reads_each_text_once_and_stays_with_the_model(tmp_path, monkeypatch):
    texts, labels = worded(X[:60]), label_lists(Y[:60])
    model = hx.LabelTreeClassifier(encoder=str(write_encoder(tmp_path / "tiny"))).fit(texts, labels)
    model.partial_fit(["bread"] * 3, ["wine"] * 3).save("model.hxmc")
    read, encode = [], SentenceEncoder.encode
    monkeypatch.setattr(
        SentenceEncoder, "encode", lambda *given: read.extend(given[1]) or encode(*given)
    )
    hx.evaluate(loaded := hx.load("model.hxmc"), texts, labels)
    assert sorted(read) == sorted(texts)
    np.testing.assert_array_equal(loaded.rank(texts).scores, model.rank(texts).scores)
    with pytest.raises(hx.InputError, match="encoder reads text"):
        model.fit(X, Y)


def test_the_real_encoder_finds_a_label_that_shares_no_word_with_the_text(encoder_name):
    texts = ["Red wine from Spain", "A cold beer", "Rye bread", "Rolls and buns"]
    corpus = hx.Corpus(None, np.eye(3)[[0, 0, 1, 1]], ["drinks", "baking", "football"], texts=texts)
    model = hx.LabelTreeClassifier(encoder=encoder_name).fit(corpus)
    sport, food = model.decision_function(["The goalkeeper saved a penalty", "A glass of port"])[
        :, 2
    ]
    assert sport > food + 0.1


def test_a_feature_that_hardly_varied_in_training_cannot_outweigh_the_others():
    random = np.random.default_rng(0)
    right = random.random((100, 20)) < 0.1
    noise = random.standard_normal((*right.shape, 2))
    features = ((right[..., None] + noise) * [1, 0.002]).astype(np.float32)
    found, boosts = (
        Candidates(np.zeros(right.shape, int), features, np.ones(right.shape)),
        np.zeros(1),
    )
    held = Validation.of(found, sparse.csr_array((100, 1)), boosts, np.ones(1, bool))
    held, priors = held._replace(right=right.ravel()), np.zeros((1, 2))
    with open_pool(1) as pool:
        reranker = Reranker.of_priors(priors, is_exclusive=False).trained(
            held, priors, random, pool
        )[0]
    shifted = found._replace(features=features + np.float32([0, 0.05]))
    assert reranker.chances(shifted, boosts)[0].mean() < 0.15


def test_the_votes_of_terms_equal_their_formulas_also_after_an_update():
    features, labels, rule = unit_rows(X[:300]), Y[:300], Privacy.of(keep_records=False)
    rows, truth = features.toarray(), labels.toarray()
    with open_pool(1) as pool:
        whole, first, second = (
            TermVotes.of(features[part], labels[part], rule, pool)
            for part in (slice(300), slice(100), slice(100, 300))
        )
    masses = rows.sum(axis=0) * (1 + 1 / (rows > 0).sum(axis=0).clip(1))
    sums = rows.T @ truth
    shares = sums / masses.clip(1e-9)[:, None]
    expected = [
        rows**2 @ shares,
        np.sqrt(rows @ shares**3),
        np.sqrt(rows @ normalize(sums, axis=0)),
        np.sqrt(rows @ np.log1p(shares / truth.mean(axis=0))),
    ]
    every_label = np.tile(np.arange(40, dtype=np.int32), (300, 1))
    found = whole.propose(Examples(rows_of(features)), None).features(every_label)
    np.testing.assert_allclose(found[:4], expected, atol=1e-5)
    joined = first.extended(second, np.arange(X.shape[1]), whole.priors)
    np.testing.assert_allclose(joined.shares.toarray() * joined.masses[:, None], sums, atol=1e-4)


@pytest.mark.parametrize("rerank", [True, False])
def test_a_text_of_mostly_unknown_words_gets_a_warning_and_low_scores(rerank):
    features, labels = topical(60, 4)
    model = hx.LabelTreeClassifier(n_trees=1, tree="kmeans", rerank=rerank, random_state=0)
    model.fit([f"{text}!" for text in worded(features)], label_lists(labels)).save("model.hxmc")
    texts = ["w0 w1 w2", "w0 w1 w2 " + " ".join(NAMES[:20]), "!", ""]
    with pytest.warns(hx.InputWarning, match="few words that the model knows.* 3 of 4"):
        ranking = hx.load("model.hxmc").rank(texts, 1)
    assert ranking.scores[0, 0] > 0.5 > 0.1 > ranking.scores[1:].max()
    assert ranking.labels[0] == ranking.labels[1]


def test_unknown_words_cost_nothing_where_every_training_text_had_some():
    words = [" ".join(NAMES[start : start + 5]) for start in range(0, 205, 5)]
    texts = [f"w{row % 2} {rare}" for row, rare in enumerate(words)]
    model = hx.LabelTreeClassifier(n_trees=1, tree="kmeans", analyzer="words")
    model.fit(texts[:40], ["even", "odd"] * 20)
    assert model.rank(texts[40]).named() == model.rank("w0").named()


def test_copies_of_texts_do_not_make_the_model_sure_of_labels_that_are_noise():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(NAMES[:60], 6)) for _ in range(400)]
    labels = [f"topic{label}" for label in random.integers(10, size=300)]
    model = hx.LabelTreeClassifier(tree="kmeans", analyzer="words", random_state=0)
    assert model.fit(texts[:300] * 3, labels * 3).rank(texts[300:], 1).scores.mean() < 0.3


def test_features_in_place_of_texts_score_like_texts_that_mention_no_name():
    texts = ["red wine", "rye bread"]
    model = hx.LabelTreeClassifier().fit(texts * 3, ["xxx", "zzz"] * 3)
    from_features = model.predict_proba(model.features_.text.transform(texts))
    np.testing.assert_allclose(from_features, model.predict_proba(texts), atol=1e-6)
