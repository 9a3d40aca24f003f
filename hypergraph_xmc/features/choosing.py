"""Choosing an analyser from the training texts: their language, and whether n-grams help."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from hypergraph_xmc.features.analyzers import languages, stem
from hypergraph_xmc.features.passages import sentences_of
from hypergraph_xmc.features.words import words_of
from hypergraph_xmc.runtime.errors import InputError

_FEWEST_TEXTS, _FEWEST_FOR_LANGUAGE = 10, 50
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 3000, 1_000_000
_WORDS_IN_SHORT_TEXT = 30
_HIGH_SHARE_OF_NEW_WORDS = 0.08
_CHARACTERS_IN_SMALL_CORPUS = 20_000_000
# Conjunctions and prepositions come first, because even titles have them.
_COMMON_WORDS = {
    "arabic": "في من على إلى عن أن مع التي الذي هذا",
    "armenian": "եւ է են որ այս համար մեջ հետ",
    "basque": "eta edo da ez bat du dira ere buruz",
    "catalan": "i de la el en per amb els les del que un una és",
    "czech": "a v na se z pro ve o do je nebo při jako",
    "danish": "og i af til for på med en et den det er om fra ikke ved",
    "dutch": "en van de het een voor in op met is niet te naar",
    "english": "and of the in for to a on with is from how an",
    "esperanto": "kaj de la en por al kun estas ne pri",
    "estonian": "ja ning või on ei kui see kohta jaoks",
    "finnish": "ja sekä tai on ei että eli ole kuin mitä kanssa",
    "french": "et de la le les des du en pour à un une dans sur est d l",
    "german": "und der die das für von in im mit zur zum des den ein eine ist nicht",
    "greek": "και του της των το η στην για με από να",
    "hindi": "और का की के में है से को पर लिए",
    "hungarian": "és a az egy nem hogy vagy is meg",
    "indonesian": "dan yang di untuk dengan dari dalam pada tidak",
    "irish": "agus an na ar le a ag go ní sa",
    "italian": "e di il la per in del della con un una che non è da",
    "lithuanian": "ir su iš į yra kad arba apie dėl",
    "nepali": "र को मा छ हो पनि लागि गर्न छन्",
    "norwegian": "og i av til for på med en et den det er om fra ikke å",
    "persian": "و در از به با برای که را است این",
    "polish": "i w z na do dla nie się jest oraz o",
    "portuguese": "e de do da em para com o a os um uma não no na que",
    "romanian": "și şi de în la pentru cu din a un nu este",
    "russian": "и в на с для по не из к о что",
    "serbian": "и у на за је се са од не i u na za je se sa od ne",
    "spanish": "y de la el en para con los las del un una que por no es",
    "swedish": "och i av till för på med en ett den det är om från inte att",
    "tamil": "மற்றும் ஒரு இந்த என்று அல்லது உள்ள இல்லை",
    "turkish": "ve bir için ile bu veya olarak üzerine değil",
    "yiddish": "און פון די דער אין איז מיט צו ניט",
}
_LEAST_SHARE_OF_TEXTS = 0.1


def chosen_analyzer(wish: str | None, texts: Sequence[str], *, are_labelled: bool) -> str:
    """Return the analyser's full name. The texts decide whatever the setting `wish` leaves open."""
    if wish is None:
        return _for_tagging(texts) if are_labelled else "words"
    if wish.partition("+")[0] != "stems":
        return wish
    if not (language := language_of(_sample(texts))):
        raise InputError(
            "The language of the texts is unclear. Name it in the analyzer, as in finnish-stems."
        )
    return f"{language}-{wish}"


def _for_tagging(texts: Sequence[str]) -> str:
    sample = _sample(texts)
    # A few long documents tell as much of their language as many short ones.
    parts = sample if len(texts) >= _FEWEST_FOR_LANGUAGE else [*chain(*map(sentences_of, sample))]
    if len(parts) < _FEWEST_TEXTS:
        return "words"
    language = language_of(parts[:_SAMPLE_TEXTS]) if len(parts) >= _FEWEST_FOR_LANGUAGE else None
    name = f"{language}-stems" if language else "words"
    # Character n-grams make the features six times as large. They pay off when related texts share
    # few whole words: in short texts, and in languages that keep forming new words.
    words = Counter(word for text in sample for word in words_of(text))
    are_short = words.total() <= _WORDS_IN_SHORT_TEXT * len(sample)
    is_small = sum(map(len, texts)) <= _CHARACTERS_IN_SMALL_CORPUS
    if are_short or (is_small and _share_of_new(words, language) > _HIGH_SHARE_OF_NEW_WORDS):
        return f"{name}+4grams"
    return name


def _share_of_new(words: Counter[str], language: str | None) -> float:
    """Estimate the probability that the next word has a new stem, as in Good (1953)."""
    stems = Counter[str]()
    for word, uses in words.items():
        stems[stem(word, language) if language else word] += uses
    return list(stems.values()).count(1) / words.total()


def _sample(texts: Sequence[str]) -> list[str]:
    """Return a reproducible random sample of the texts, limited in number and in length."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLE_TEXTS]
    sample = [texts[row][: _SAMPLE_CHARACTERS // _FEWEST_FOR_LANGUAGE] for row in rows]
    sizes = np.cumsum([len(text) for text in sample])
    return sample[: np.count_nonzero(sizes <= _SAMPLE_CHARACTERS)]


def language_of(texts: Sequence[str]) -> str | None:
    """Return the language of most texts, or None if their common words do not single one out.

    Example:
        >>> language_of(["Kivikauden asutus ja elinkeinot", "Turun linna", "Keramiikka sekä korut"])
        'finnish'
    """
    languages_with = defaultdict(list)
    for language in sorted(_COMMON_WORDS.keys() & languages()):
        for word in words_of(_COMMON_WORDS[language]):
            languages_with[word].append(language)
    # A text has one vote for each language that fits it best. Counting words instead would favour
    # a minority of English texts over a language that has endings in place of prepositions.
    votes = Counter[str]()
    for text in texts:
        common = sorted(languages_with.keys() & _in_main_script(words_of(text)))
        fits = Counter(language for word in common for language in languages_with[word])
        best = max(fits.values(), default=0)
        votes.update(language for language in fits if fits[language] == best)
    needed = max([_LEAST_SHARE_OF_TEXTS * len(texts), *votes.values()])
    leading = [language for language in votes if votes[language] >= needed]
    return leading[0] if len(leading) == 1 else None


def common_words(language: str | None) -> frozenset[str]:
    """Return the articles, conjunctions and prepositions of a language."""
    return frozenset(words_of(_COMMON_WORDS.get(language or "", "")))


def _in_main_script(words: list[str]) -> list[str]:
    """Return the words in the script of at least half of them.

    Stray Latin letters in a Japanese text, such as a, e and o, would pass for Portuguese.
    """
    lettered = [word for word in words if word[0].isalpha()]
    scripts = [unicodedata.name(word[0], "").partition(" ")[0] for word in lettered]
    counts = Counter(scripts)
    pairs = zip(lettered, scripts, strict=True)
    return [word for word, script in pairs if 2 * counts[script] >= len(lettered)]
