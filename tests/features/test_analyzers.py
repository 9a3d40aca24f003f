import pickle
import unicodedata

import numpy as np
import pytest
import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import Parabel
from hypergraph_xmc.features import analyzers, choosing, text
from hypergraph_xmc.features.choosing import language_of
from hypergraph_xmc.features.words import words_of
from tests.fixtures.models import FOLDER

ENGLISH = "the of and cakes cake baking baked ovens oven running runs dough salted salt".split()
FINNISH = "ja sekä talo talossa talojen kirja kirjassa kirjojen järvi järvellä".split()
CAKES = ["baking cakes", "baked cakes", "the cake", "running ovens"]


def drawn(words, count=60, length=6):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(words, length)) for _ in range(count)]


def made_up(count):
    letters = np.random.default_rng(0).choice(list("bcdfgklmp"), (count, 7))
    return list(map("".join, letters))


def terms(texts, **settings):
    return set(hx.TextFeatures(**settings).fit(texts).terms_)


def chosen(texts, **settings):
    return hx.TextFeatures(**settings).fit(texts, np.ones(len(texts))).analyzer_


@pytest.mark.parametrize(
    ("texts", "expected", "queries"),
    [
        (["हिंदी भाषा", "नदी पहाड़"], "हिंदी भाषा नदी पहाड़", ["भाषा", "नदी"]),
        (["قَلَم صَغِير", "بَيْت وَاسِع"], "قلم صغير بيت واسع", ["قلم", "بَيْت"]),
        (["שָׁלוֹם", "סֵפֶר"], "שלום ספר", ["שלום", "סֵפֶר"]),
        (
            ["我爱吃米饭", "火车很快"],
            "我爱 爱吃 吃米 米饭 火车 车很 很快",
            ["米饭好吃", "他坐火车"],
        ),
        (["น้ำดี", "ปลา"], "น้ํา าดี ปล ลา", ["น้ำ", "ปลาทู"]),
        (["map in C++", "map in F#", "map in C"], "map in c++ f# c", ["C++?", "(f#)", "in C."]),
    ],
    ids=["hindi", "arabic", "hebrew", "chinese", "thai", "programming"],
)
def test_each_script_has_terms_that_tell_its_texts_apart(texts, expected, queries):
    labels = list("abc"[: len(texts)])
    model = Parabel(random_state=0).fit(texts, labels)
    assert terms(texts) == set(expected.split())
    assert [best[0][0] for best in model.rank(queries, 1).named()] == labels


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (unicodedata.normalize("NFD", "Crème BRÛLÉE"), "crème brûlée"),
        ("Straße ﬁn Ｃ＃", "strasse fin c#"),
        ("co\xadoperate zero\u200bwidth no\xa0break", "cooperate zero width no break"),
        ("İstanbul", "istanbul"),
        ("Java™ a++b issue#12 #tag", "java a b issue 12 tag"),
        ("iPhone手机很好 茶", "iphone 手机 机很 很好 茶"),
        ("한국어 문장", "한국어 문장"),
    ],
)
def test_words_are_folded(written, expected):
    assert words_of(written) == expected.split()


def test_the_quick_ways_find_the_same_words_as_the_careful_one():
    random = np.random.default_rng(0)
    plain = [*map(chr, range(128)), *"  ++#"]
    for letters in plain, plain + list(map(chr, [*range(0xA0, 0x300), *range(0x370, 0x530)])):
        for _ in range(300):
            written = "".join(letters[at] for at in random.integers(len(letters), size=30))
            assert words_of(f"{written} 茶") == [*words_of(written), "茶"]


@pytest.mark.parametrize("analyzer", ["words", "classic"])
@pytest.mark.parametrize(("ngrams", "fewest"), [(1, 1), (3, 1), (2, 3)])
def test_weights_equal_scikit_learns(analyzer, ngrams, fewest):
    texts = drawn([*ENGLISH, "Été,", "x1."])
    ours = hx.TextFeatures(analyzer=analyzer, ngrams=ngrams, min_examples=fewest).fit(texts[:40])
    theirs = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, ngrams), min_df=fewest)
    assert list(ours.terms_) == list(theirs.fit(texts[:40]).get_feature_names_out())
    found, expected = (one.transform(texts).toarray() for one in (ours, theirs))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(("language", "words"), [("english", ENGLISH), ("finnish", FINNISH)])
def test_stems_equal_pystemmers(language, words):
    texts, stemmer = drawn(words), Stemmer.Stemmer(language)
    ours = hx.TextFeatures(analyzer="stems", ngrams=2)
    found = ours.fit_transform(texts).toarray()
    theirs = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    expected = theirs.fit_transform(" ".join(stemmer.stemWords(one.split())) for one in texts)
    assert ours.analyzer_ == f"{language}-stems"
    assert list(ours.terms_) == list(theirs.get_feature_names_out())
    np.testing.assert_allclose(found, expected.toarray(), atol=1e-6)


@pytest.mark.parametrize("length", [3, 4])
def test_character_ngrams_equal_scikit_learns_at_half_their_weight(length):
    texts = drawn([word for word in ENGLISH if len(word) > 2])
    ours = hx.TextFeatures(analyzer=f"words+{length}grams").fit(texts)
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(length, length)).fit(texts)
    weights = zip(ours.terms_, ours.idf_, strict=True)
    found = {f" {term} ".replace(" *", "").replace("* ", ""): idf for term, idf in weights}
    grams = {gram: 2 * idf for gram, idf in found.items() if gram[0] + gram[-1] != "  "}
    assert grams == pytest.approx(
        {gram: theirs.idf_[at] for gram, at in theirs.vocabulary_.items()}
    )


def test_numbers_have_no_ngrams_and_unspaced_words_have_their_characters():
    assert terms(["20240 绿茶"], analyzer="words+4grams") == {"20240", "绿茶", "*绿*", "*茶*"}


def test_signs_have_ngrams_alone_and_with_their_neighbours():
    expected = {"5", "*$*", "$*", "*$5*", "*?*", "*5?*", "*?"}
    assert terms(["$5?"], analyzer="words+4grams") == expected
    assert terms(["$5?"], analyzer="words") == {"5"}


def test_the_default_tells_texts_apart_by_an_emoji_and_names_it_as_the_reason():
    texts = [f"{one}{emoji}" for one in drawn(ENGLISH, 10) for emoji in "👍👎"]
    model = Parabel(random_state=0).fit(texts, ["good", "bad"] * 10)
    (found,) = model.explain("salt👎 cake 👎", 1)
    assert [reason.evidence for reason in found["bad"]].count("👎") == 1
    assert found["bad"][0].evidence == "👎"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (drawn(ENGLISH, 9), "words"),
        (drawn(ENGLISH, 49), "words+4grams"),
        (drawn(ENGLISH, 50), "english-stems+4grams"),
        (drawn(ENGLISH, length=31), "english-stems"),
        (drawn(FINNISH), "finnish-stems+4grams"),
        (drawn(FINNISH * 100 + made_up(3000), length=40), "finnish-stems+4grams"),
        (drawn(made_up(20)), "words+4grams"),
        (drawn(made_up(20), length=40), "words"),
    ],
)
def test_the_default_follows_the_language_and_the_shape_of_the_texts(texts, expected):
    assert chosen(texts) == expected


def test_a_large_corpus_of_long_texts_gets_no_ngrams(monkeypatch):
    monkeypatch.setattr(choosing, "_CHARACTERS_IN_SMALL_CORPUS", 1000)
    assert chosen(drawn(FINNISH * 100 + made_up(3000), length=40)) == "finnish-stems"


def test_without_labels_the_default_is_words():
    assert hx.TextFeatures().fit(drawn(ENGLISH)).analyzer_ == "words"


def test_a_wordy_minority_does_not_decide_the_language():
    english = ["the use of salt in a dough for an oven"] * 3
    assert language_of(english + ["talo sekä järvi"] * 4 + ["kirjojen talossa"] * 9) == "finnish"
    assert language_of(english + made_up(40)) is None


@pytest.mark.parametrize("own", ["ファイルを開けません", "파일 을 열 수 없습니다"])
def test_stray_letters_of_another_script_do_not_decide_the_language(own):
    assert language_of([f"{own} -e -o -a -da"] * 4) is None


def test_words_that_two_languages_share_decide_for_neither():
    assert language_of(["talo ja järvi"] * 4) is None


@pytest.mark.parametrize(
    ("analyzer", "message"),
    [
        ("letters", "no analyzer 'letters'"),
        ("words+1grams", "runs of 2 to 9"),
        ("elvish-stems", "cannot stem 'elvish'.* finnish"),
        ("stems", "language of the texts is unclear"),
    ],
)
def test_an_analyser_that_cannot_be_had_is_explained(analyzer, message):
    with pytest.raises(hx.InputError, match=message):
        chosen(made_up(5), analyzer=analyzer)


def test_rare_terms_go_only_from_a_large_vocabulary_and_can_be_kept(monkeypatch):
    texts = ["red wine", "white wine", "red tea"]
    everything = {"red", "tea", "white", "wine"}
    assert terms(texts) == everything
    monkeypatch.setattr(text, "_LARGE_VOCABULARY", 3)
    assert terms(texts) == terms(texts, min_examples=9) == {"red", "wine"}
    assert terms(texts, min_examples=1) == everything


def test_saved_stems_survive_a_changed_stemmer(monkeypatch):
    fitted = hx.TextFeatures(analyzer="english-stems").fit(CAKES)
    expected = fitted.transform(["cakes"]).toarray()
    fitted.save("text.hxmc")
    monkeypatch.setattr(analyzers, "_stemmer", lambda _: Stemmer.Stemmer("finnish"))
    with pytest.warns(hx.InputWarning, match="another stem .* such as 'cakes'"):
        found = hx.load("text.hxmc").transform(["cakes"]).toarray()
    assert expected.any()
    np.testing.assert_array_equal(found, expected)


def test_a_saved_model_keeps_the_analyser_that_was_chosen():
    texts = drawn(FINNISH)
    model = Parabel(random_state=0).fit(texts, [one.split()[0] for one in texts])
    model.save("model.hxmc")
    queries = ["kirjastossa", "the talojen"]
    for loaded in hx.load("model.hxmc"), pickle.loads(pickle.dumps(model)):
        assert (loaded.analyzer, loaded.features_.text.analyzer_) == (None, "finnish-stems+4grams")
        assert loaded.features_.text.transform(queries[:1]).nnz
        assert loaded.rank(queries).named() == model.rank(queries).named()


def test_the_flags_reach_the_model(hxmc, write):
    corpus = write("text,labels\n" + "".join(f"{one},{one[0]}\n" for one in CAKES * 2 + ["tea"]))
    flags = "--analyzer", "english-stems", "--keep-records", "--ngrams", 2, "--min-examples", 3
    assert hxmc("train", corpus, "--model", "parabel", *flags, "--out", "out").status == 0
    assert hx.load("out").features_.text.terms_ == ("bake", "bake cake", "cake")


def test_a_model_of_format_version_1_keeps_its_old_terms():
    old = hx.load(FOLDER / "v1/TextFeatures.hxmc")
    old.save("again.hxmc")
    for model in old, hx.load("again.hxmc"):
        assert model.analyzer_ == "classic"
        # The first release dropped signs and lone letters, and did not fold wide letters.
        found = model.transform(["w0++ a w1 ｗ２"])
        assert [model.terms_[column] for column in found.indices] == ["w0", "w0 w1", "w1"]
