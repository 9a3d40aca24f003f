"""Choosing an analyser from the training texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hypergraph_xmc.features.analyzers import Analyzer
from hypergraph_xmc.features.languages import language_of
from hypergraph_xmc.runtime.errors import InputError

_FEWEST_TEXTS = 50
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 3000, 1_000_000
_WORDS_IN_SHORT_TEXT = 30
_HIGH_SHARE_OF_NEW_WORDS = 0.06


def chosen_analyzer(wish: str | None, texts: Sequence[str], *, are_labelled: bool) -> str:
    """Return the full name of the analyser, given a setting that may leave a part or all open."""
    if wish is None:
        return _for_tagging(_sample(texts)) if are_labelled else "words"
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
    language = language_of(texts)
    name = f"{language}-stems" if language else "words"
    return f"{name}+4grams" if _needs_grams(texts, Analyzer(language)) else name


def _needs_grams(texts: Sequence[str], analyzer: Analyzer) -> bool:
    """Tell whether n-grams repay their cost, which is about six times as many entries.

    They do where a text shares few whole words with its like: where it is short, or where its
    language keeps forming new words. The share of stems that occur once estimates how many of the
    next text's are new (Good, 1953).
    """
    words = Counter(word for text in texts for word in analyzer.phrases(text))
    stems = Counter[str]()
    for word, uses in words.items():
        stems[analyzer.stem(word)] += uses
    are_short = words.total() <= _WORDS_IN_SHORT_TEXT * len(texts)
    return are_short or list(stems.values()).count(1) > _HIGH_SHARE_OF_NEW_WORDS * words.total()


def _sample(texts: Sequence[str]) -> list[str]:
    """Return texts from all over the corpus, few and short enough to read in a moment."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLE_TEXTS]
    sample = [texts[row][: _SAMPLE_CHARACTERS // _FEWEST_TEXTS] for row in rows]
    sizes = np.cumsum([len(text) for text in sample])
    return sample[: np.count_nonzero(sizes <= _SAMPLE_CHARACTERS)]
