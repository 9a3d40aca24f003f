"""Choosing an analyser from the training texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hypergraph_xmc.features.languages import language_of
from hypergraph_xmc.features.stems import stem
from hypergraph_xmc.features.words import words_of
from hypergraph_xmc.runtime.errors import InputError

_FEWEST_TEXTS, _FEWEST_FOR_LANGUAGE = 10, 50
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 3000, 1_000_000
_WORDS_IN_SHORT_TEXT = 30
_HIGH_SHARE_OF_NEW_WORDS = 0.08
_CHARACTERS_IN_SMALL_CORPUS = 20_000_000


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
    if len(texts) < _FEWEST_TEXTS:
        return "words"
    sample = _sample(texts)
    language = language_of(sample) if len(texts) >= _FEWEST_FOR_LANGUAGE else None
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
