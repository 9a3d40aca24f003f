"""`Analyzer`: splitting a text into words, and each word into its stem and n-grams."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import Stemmer

from hypergraph_xmc.data.names import composed
from hypergraph_xmc.features.words import signs_of, unspaced_characters, words_of
from hypergraph_xmc.runtime.errors import InputError, warn

# This analyser's words are scikit-learn's: runs of two or more letters, digits or underscores.
_CLASSIC = "classic"
_CLASSIC_WORD = re.compile(r"\w\w+")
# A phrase that starts with a space is a sign between its neighbours. No word has a space.
_SIGN = " "
_NAME = re.compile(
    rf"{_CLASSIC}|(?:words|(?P<language>[a-z_]+)-stems)(?:\+(?P<length>[2-9])grams)?"
)


@dataclass(frozen=True)
class Analyzer:
    """Turns a text into terms. Saved models store only its name, whose meaning must not change.

    Attributes:
        language: The language in which words are stemmed, if any.
        gram_length: The length of the character n-grams beside each word, or 0. With n-grams,
            punctuation, symbols and emoji give terms too.
        is_classic: Whether words are found as scikit-learn finds them.
        saved_stems: Stems that overrule the installed stemmer.

    Example:
        >>> Analyzer.named("english-stems+4grams").terms("cakes")
        ['cake', 'cak*', '*cake*', '*akes*', '*kes']
    """

    language: str | None = None
    gram_length: int = 0
    is_classic: bool = False
    saved_stems: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def named(cls, name: str, saved_stems: Mapping[str, str] | None = None) -> Self:
        """Return the analyser of this name."""
        if not (parts := _NAME.fullmatch(name)):
            raise InputError(
                f"There is no analyzer {name!r}. Use words, stems or a language's stems such as "
                "finnish-stems, alone or with runs of 2 to 9 characters, as in words+4grams."
            )
        return cls(
            parts["language"], int(parts["length"] or 0), name == _CLASSIC, saved_stems or {}
        )

    def words(self, text: str) -> list[str]:
        """Return a text's words, folded."""
        return _CLASSIC_WORD.findall(composed(text).lower()) if self.is_classic else words_of(text)

    def phrases(self, text: str, longest: int = 1) -> list[str]:
        """Return a text's words, its runs of up to `longest` words joined by spaces, and signs."""
        words = self.words(text)
        runs = [
            " ".join(words[start : start + length])
            for length in range(2, longest + 1)
            for start in range(len(words) - length + 1)
        ]
        signs = [_SIGN + sign for sign in signs_of(text)] if self.gram_length else []
        return words + runs + signs

    def terms(self, phrase: str) -> list[str]:
        """Return the terms of a word or a sign, or the one term of a run of words."""
        if phrase.startswith(_SIGN):
            return _sign_grams(*phrase[1:])
        if " " in phrase:
            return [" ".join(map(self.stem, phrase.split())) if self.language else phrase]
        return [self.stem(phrase), *self._grams(phrase)]

    def stem(self, word: str) -> str:
        """Return the stem of a word, or the word if this analyser has no language."""
        if not self.language:
            return word
        return self.saved_stems.get(word) or stem(word, self.language)

    def _grams(self, word: str) -> list[str]:
        """Spell each n-gram as a pattern, with * for the rest of the word."""
        length = self.gram_length
        if not length or word.isdigit():
            return []
        if not word.isascii() and (characters := unspaced_characters(word)):
            return [f"*{character}*" for character in characters]
        # The start and the end of a word each count as a character.
        if len(word) < length - 1:
            return []
        inner = [f"*{word[start : start + length]}*" for start in range(len(word) - length + 1)]
        return [f"{word[: length - 1]}*", *inner, f"*{word[1 - length :]}"]


def _sign_grams(before: str, sign: str, after: str) -> list[str]:
    """Return a sign alone and with each neighbour, spelt like the n-grams of a word."""
    opening = f"{sign}*" if before == " " else f"*{before}{sign}*"
    closing = f"*{sign}" if after == " " else f"*{sign}{after}*"
    return [f"*{sign}*", opening, closing]


def is_word(phrase: str) -> bool:
    """Tell whether a phrase is a single word, and not a run of words or a sign."""
    return " " not in phrase


def has_meaning(phrase: str) -> bool:
    """Tell whether a phrase is a word or an emoji. Any language has the other signs."""
    return is_word(phrase) or (phrase[0] == _SIGN and unicodedata.category(phrase[2]) == "So")


def spelling(phrase: str) -> str:
    """Return a phrase as it is shown to the user, which is without a sign's neighbours."""
    return phrase[2] if phrase.startswith(_SIGN) else phrase


def is_gram(term: str) -> bool:
    """Tell whether a term is a character n-gram."""
    return "*" in term


def stem(word: str, language: str) -> str:
    """Return the stem of a case-folded word, or the word itself if the stem would be empty."""
    return _stemmer(language).stemWord(word) or word


def check_stems(saved: Mapping[str, str], language: str) -> None:
    """Warn if the installed stemmer disagrees with the one that gave the saved stems."""
    if changed := [word for word in saved if stem(word, language) != saved[word]]:
        warn(
            f"PyStemmer {Stemmer.version()} gives {len(changed):,} of this model's words another "
            f"stem than they had in training, such as {changed[0]!r}. The model keeps their old "
            "stems, but texts with rarer words may score differently. Train it again to mend that."
        )


def languages() -> list[str]:
    """Return the languages that the installed PyStemmer knows."""
    return Stemmer.algorithms()


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    if language not in languages():
        raise InputError(
            f"PyStemmer {Stemmer.version()} cannot stem {language!r}, though a newer version may. "
            f"It knows {', '.join(languages())}."
        )
    # Its own cache only slows it down, since each distinct word comes once.
    return Stemmer.Stemmer(language, maxCacheSize=0)
