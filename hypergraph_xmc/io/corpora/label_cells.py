"""The labels within a cell: a list as some program prints it, or names with a sign between them."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable

from hypergraph_xmc.runtime.errors import InputError

_BRACKETED = re.compile(r"\[.*\]|\{.*\}|c?\(.*\)|set\(\)", re.S)
_TAGS = re.compile(r"(<[^<>]+>\s*)+")
_NAMED_SEPARATORS = {"space": " ", "tab": "\t", "\\t": "\t", "none": "\0"}
_ADVICE = "If that is wrong, give --label-separator."
# A semicolon must be this much rarer than commas to count as a slip.
_RARITY = 5


def checked_separator(given: str | None) -> str | None:
    """Return the sign that a user's choice stands for."""
    if given is not None and not (isinstance(given, str) and given):
        raise InputError("label_separator must be a sign such as ';', or space, tab or none.")
    return given and _NAMED_SEPARATORS.get(given, given)


def split_labels(
    cells: list[str],
    *,
    spaces: bool,
    commas: bool = True,
    singular: bool = False,
    separator: str | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> list[list[str]]:
    """Return each cell's labels.

    `spaces` and `commas` say whether those may part labels. A `singular` heading, such as
    `category`, suggests one label per cell.
    """
    filled = [cell for cell in cells if cell]
    if separator is None:
        if all(map(_BRACKETED.fullmatch, filled)) and not _are_names(filled):
            return [_listed_labels(cell) if cell else [] for cell in cells]
        if all(map(_TAGS.fullmatch, filled)):
            return [re.findall(r"<([^<>]+)>", cell) for cell in cells]
        separator = _separator(filled, "|;\t," if commas else "|;\t", singular, note)
    if separator is None:
        separator = " " if spaces else "\0"
        if spaces and any(" " in cell for cell in filled):
            note("labels were split at spaces. If names hold spaces, part or end them with ';'.")
    parts = (cell.split(None if separator == " " else separator) for cell in cells)
    return [[label.strip() for label in labels if label.strip()] for labels in parts]


def _separator(
    cells: list[str], signs: str, singular: bool, note: Callable[[str], None]
) -> str | None:
    counts = {sign: count for sign in signs if (count := sum(sign in cell for cell in cells))}
    if not counts:
        return None
    sign, commas = next(iter(counts)), counts.get(",", 0)
    # Within a name, a space follows a comma.
    is_prose = not any(re.search(r",(?! )", cell) for cell in cells)
    if commas > counts[sign] * (_RARITY if is_prose else 1):
        sign = ","
    if others := [other for other in counts if other != sign]:
        example = next(cell for cell in cells if others[0] in cell)
        note(
            f"labels were split at {sign!r}, and not at the {others[0]!r} in {example!r}. {_ADVICE}"
        )
    elif sign == "," and is_prose and singular:
        example = next(cell for cell in cells if sign in cell)
        parts = Counter(part.strip() for cell in set(cells) for part in set(cell.split(",")))
        if max(parts.values()) == 1:
            note(f"{example!r} was read as one label, since its parts never occur apart. {_ADVICE}")
            return "\0"
        note(f"cells such as {example!r} were split at their commas. {_ADVICE}")
    return sign


def _are_names(cells: list[str]) -> bool:
    """Tell `(no subject)` from a tuple, which has a comma or quotes, or is empty."""
    return any(cell[0] == "(" and not re.search(r"""[,'"]|^\(\)$""", cell) for cell in cells)


def _listed_labels(cell: str) -> list[str]:
    inner = re.sub(r"^(set|c)?.|.$", "", cell).strip()
    # Numpy prints no commas, and names the type of each of its strings within a list.
    literal = re.sub(
        r"np\.\w+\((.*?)\)(?=,|$)", r"\1", re.sub(r"""(['"])\s+(['"])""", r"\1, \2", inner)
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            return [str(label) for label in ast.literal_eval(f"[{literal}]")]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return [label.strip('"') for label in split_labels([inner.strip("[] ")], spaces=True)[0]]
