"""Finding the words of a text in any script."""

import re
import unicodedata
from itertools import chain, pairwise

import regex

# Marks that a writer may leave out: Arabic and Hebrew vowel marks, the Arabic tatweel, invisible
# characters within a word, and the dot that case folding leaves of the Turkish İ.
_OPTIONAL = regex.compile(
    r"[[\p{Mn}&&[\u0591-\u06ff\u08d3-\u08ff]]\u0640[\p{Default_Ignorable_Code_Point}--\u200b]]"
    r"|(?<=i)\u0307",
    regex.V1,
)
_UNSPACED_LETTER = (
    r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
)
_SPACED_LETTER = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED_LETTER}]"
_SIGNS = r"(?:\+\+(?![a-z])|#(?![a-z0-9]))?"
_WORD_OR_RUN = regex.compile(
    rf"({_SPACED_LETTER}[{_SPACED_LETTER}\p{{M}}]*{_SIGNS})|((?:{_UNSPACED_LETTER}\p{{M}}*)+)",
    regex.V1,
)
_UNSPACED_CHARACTER = regex.compile(rf"{_UNSPACED_LETTER}\p{{M}}*", regex.V1)

# Latin, Greek and Cyrillic letters with their punctuation need none of those rules, and `re` is
# several times quicker than `regex`.
_NEEDS_CARE = re.compile(r"[^\0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027]")
_PLAIN_WORD = re.compile(rf"\w+{_SIGNS}")
_SIGN_IN_CONTEXT = regex.compile(r".[\p{P}\p{S}].")
_LONG_TEXT, _CHUNK = 600, re.compile(r".{1,200}[^ \n]*", re.DOTALL)
_ASCII_PUNCTUATION_TO_SPACES = re.sub(r"\W", " ", "".join(map(chr, range(128))))


def folded(text: str) -> str:
    """Return a text case-folded, Unicode-normalised (NFKC) and without optional marks.

    Example:
        >>> folded("Straße ﬁve Ｃ＃")
        'strasse five c#'
    """
    if text.isascii():
        return text.lower()
    # The compatibility form of ™ is two letters, which would join the word before them.
    text = unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()
    if not _NEEDS_CARE.search(text):
        return text
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFC", text)))


def words_of(text: str) -> list[str]:
    """Return the folded words. In a script without spaces, each pair of characters is a word.

    Example:
        >>> words_of("A list in C++, 绿茶好")
        ['a', 'list', 'in', 'c++', '绿茶', '茶好']
    """
    if len(text) < _LONG_TEXT or text.isascii():
        return _words_in(text)
    # One odd character would send a whole document down the slow path.
    return [*chain.from_iterable(map(_words_in, _CHUNK.findall(text)))]


def _words_in(text: str) -> list[str]:
    text = folded(text)
    if text.isascii() and "#" not in text and "++" not in text:
        return text.translate(_ASCII_PUNCTUATION_TO_SPACES).split()
    if not _NEEDS_CARE.search(text):
        return _PLAIN_WORD.findall(text)
    words: list[str] = []
    for word, run in _WORD_OR_RUN.findall(text):
        words += [word] if word else _pairs(run)
    return words


def signs_of(text: str) -> list[str]:
    """Return each punctuation mark, symbol and emoji, between the characters next to it.

    Example:
        >>> signs_of("Only $5?")
        [' $5', '5? ']
    """
    return _SIGN_IN_CONTEXT.findall(f" {' '.join(folded(text).split())} ", overlapped=True)


def unspaced_characters(text: str) -> list[str]:
    """Return the characters, each with its marks, that belong to scripts without spaces."""
    return _UNSPACED_CHARACTER.findall(text)


def _pairs(run: str) -> list[str]:
    characters = run if run.isalpha() else unspaced_characters(run)
    return [first + second for first, second in pairwise(characters)] or [run]
