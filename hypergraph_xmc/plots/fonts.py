"""Finding installed fonts for names in any script, and reporting the fonts that are missing."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from hypergraph_xmc.data.names import visible

_LONGEST_NAME = 32
_EAST_ASIAN = "CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"
# Besides control characters, XML forbids these, so an SVG file cannot hold them.
_NOT_IN_XML = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a name on one short line, with escapes for what a figure's file cannot hold."""
    name = _NOT_IN_XML.sub(lambda found: repr(found[0])[1:-1], visible(name))
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def plain_text(text: str) -> dict[str, Any]:
    """Return text properties that make matplotlib draw a text literally, in fonts that cover it."""
    families = filter(None, map(_family_with, _unusual(text)))
    family = ["sans-serif", *dict.fromkeys(families)]
    return {"parse_math": False, "usetex": False, "family": family}


def font_note(texts: Iterable[str]) -> str:
    """Return a sentence that names the missing fonts for these texts, or an empty string."""
    lacking = [letter for letter in _unusual("".join(texts)) if not _family_with(letter)]
    if not (wanted := sorted(set(map(_font_for, lacking)))):
        return ""
    return f"Some names need a font that is not installed: {', '.join(wanted)}."


def _unusual(text: str) -> list[str]:
    usual = _usual_letters()
    return [letter for letter in text if letter.isprintable() and ord(letter) not in usual]


def _font_for(letter: str) -> str:
    """Return the free font of the Noto family that is named after a letter's script."""
    script = unicodedata.name(letter, "Symbols").replace("-", " ").split()[0]
    if script in _EAST_ASIAN:
        return "Noto Sans CJK"
    is_symbol = unicodedata.category(letter)[0] in "SP"
    return "Symbola" if is_symbol else f"Noto Sans {script.capitalize()}"


@cache
def _usual_letters() -> frozenset[int]:
    from matplotlib import font_manager

    return _letters_of(font_manager.findfont(font_manager.FontProperties(family=["sans-serif"])))


@cache
def _family_with(letter: str) -> str | None:
    return next((name for name, path in _families() if ord(letter) in _letters_of(path)), None)


@cache
def _letters_of(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # The font has been removed, or is damaged.
        return frozenset()


@cache
def _families() -> list[tuple[str, str]]:
    """Return the name and the file of each installed font family, sans-serif ones first."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    installed = set(findSystemFonts())
    # Matplotlib caches its list of fonts, and would miss one that was installed after our warning.
    for path in sorted(installed - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # Matplotlib cannot load colour bitmap fonts.
            fontManager.addfont(path)
    found = {
        (font.name, font.fname)
        for font in fontManager.ttflist
        if font.fname in installed and font.style == "normal" and font.weight == 400
    }
    return sorted(found, key=lambda font: ("Sans" not in font[0], font))
