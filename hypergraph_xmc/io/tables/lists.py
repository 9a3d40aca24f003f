"""Cells that hold several names: between separators, as printed lists, or as objects.

A sign that may also be part of a name splits a column only if the column shows that it is a list.
"""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import numpy as np

from hypergraph_xmc.io.tables.cells import column_key, flag_of, gaps_among, is_number, plain
from hypergraph_xmc.runtime.errors import InputError

WHOLE = "\0"
NAMED_SEPARATORS = {"space": " ", "tab": "\t", "\\t": "\t", "none": WHOLE}
# A field or a column under one of these headings may say yes or no to a label.
VERDICT_HEADINGS = frozenset(
    "score value confidence probability prob weight answer verdict status flag selected accepted "
    "approved correct relevant present checked applies".split()
)

_VERDICTS = dict.fromkeys(("accept", "accepted", "approve", "approved"), True)
_VERDICTS |= dict.fromkeys(("reject", "rejected", "ignore", "ignored", "discarded"), False)
_NAME_KEYS = "uri", "labels", "tags", "id", "label", "tag", "name"
_SURE_SIGNS, _DOUBTFUL_SIGNS = "|;\t\n", ", #"
_COLLECTIONS = list, tuple, set, frozenset, np.ndarray
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|(c|set|frozenset|array)?\(.*\)", re.S)
_TAGS = re.compile(r"(<[^<>]+>\s*)+")
_CUT = re.compile(r"\s\.\.\.,?\s")
_URI = re.compile(r"https?://.+")
# In a name, a comma has a space after it, or stands between digits.
_BARE_COMMA = re.compile(r"\D,\S|\d,[^\d\s]")

# Gets a cell and its possible separators, the likeliest first. It may raise an error to ask.
Doubt = Callable[[str, str], None]


class UnclearObjectError(InputError):
    """An object in which several `fields` could hold the names."""

    def __init__(self, fields: list[str]) -> None:
        super().__init__(f"It is unclear which of the keys {', '.join(fields)} holds a label.")
        self.fields = fields


def split_cells(
    cells: Sequence[Any],
    separator: str | None = None,
    *,
    plural: bool = False,
    doubt: Doubt | None = None,
    known: Set[str] = frozenset(),
) -> list[list[str]]:
    """Return the names in each cell of a column.

    A `plural` heading suggests that it is a list, and `known` names show what separates them.
    """
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    gaps = gaps_among(map(str.strip, texts))
    filled = [text for text in texts if text.strip() not in gaps]
    names = _split(filled, separator, plural, doubt or (lambda *_: None), known)
    return [
        list(names.get(cell, ())) if isinstance(cell, str) else names_in(cell) for cell in cells
    ]


def _split(
    cells: list[str], separator: str | None, plural: bool, doubt: Doubt, known: Set[str]
) -> dict[str, list[str]]:
    if separator is None:
        if _are_printed(cells):
            return _printed(cells)
        if all(map(_TAGS.fullmatch, cells)):
            return {cell: re.findall(r"<([^<>]+)>", cell) for cell in cells}
        if all(_URI.fullmatch(word) for cell in cells for word in uris_in(cell) or [cell]):
            return {cell: uris_in(cell) for cell in cells}
        separator = _separator(cells, plural, doubt, known)
    return {cell: parts_of(cell, separator) for cell in cells}


def parts_of(cell: str, separator: str) -> list[str]:
    """Split a cell, and drop empty parts."""
    return list(filter(None, map(plain, cell.split(None if separator == " " else separator))))


def uris_in(cell: str) -> list[str]:
    """Return a cell's URIs without their brackets. A comma within a URI is part of it."""
    return re.findall(r'[^<>\s"]+', re.sub(r"[,;|](?=[\s<]|https?://|$)", " ", cell))


def _separator(cells: list[str], plural: bool, doubt: Doubt, known: Set[str]) -> str:
    """Return the sign that the distinct cells of a column show to be their separator."""

    def votes(sign: str) -> int:
        """Count the cells whose parts are known, less those that are known as a whole."""
        split = ((cell, parts_of(cell, sign)) for cell in (cells if known else ()))
        return sum(({*own} <= known) - (plain(cell) in known) for cell, own in split if own[1:])

    holding = {sign: [cell for cell in cells if sign in cell] for sign in _SURE_SIGNS + ","}
    is_bare = 2 * sum(bool(_BARE_COMMA.search(cell)) for cell in holding[","]) > len(holding[","])
    sure = [sign for sign in _SURE_SIGNS + "," * is_bare if holding[sign] and votes(sign) >= 0]
    if sure:
        sign = max(sure, key=lambda sign: len(holding[sign]))
        names = {part for cell in cells for part in parts_of(cell, sign)}
        found = names | known
        for other in {*sure, ","} - {sign}:
            # A few names may hold another sign, but not names that are found elsewhere too.
            lists = [
                one for one in names - known if other in one and {*parts_of(one, other)} <= found
            ]
            if lists and 2 * len(lists) >= sum(other in name for name in names):
                doubt(min(lists), other + sign + WHOLE)
        return sign
    for sign in _DOUBTFUL_SIGNS:
        split = [parts for cell in cells if len(parts := parts_of(cell, sign)) > 1]
        if not split or (count := votes(sign)) < 0:
            continue
        if count:
            return sign
        # Among cells that each hold one known name, wholly unknown words are one new name.
        if 2 * len(known & {*cells}) > len(cells) and all(map(known.isdisjoint, split)):
            continue
        is_numbered = all(part.isdecimal() for parts in split for part in parts)
        is_shown = is_numbered or is_list(cells, sign)
        if is_shown and (plural or sign != " "):
            return sign
        stands_alone = not {part for parts in split for part in parts}.isdisjoint(cells)
        if (
            (plural and sign != "#")
            or (is_shown and len(split) > 1)
            or (stands_alone and sign == ",")
        ):
            example = next(cell for cell in cells if len(parts_of(cell, sign)) > 1)
            doubt(example, sign + WHOLE if is_shown or stands_alone else WHOLE + sign)
    return WHOLE


def is_list(cells: Collection[str], sign: str) -> bool:
    """Tell whether a sign separates names in some distinct cells.

    The names in lists turn up at any place, or alone. The words of names keep their places, as
    "New" does in "New York" and "New Delhi", and there are more of them than there are names.
    """
    split = [parts_of(cell, sign) for cell in cells]
    places = defaultdict(list)
    for parts in split:
        for at, part in enumerate(parts):
            places[part].append(at)
    is_free = {part: len(set(own)) > 1 for part, own in places.items()}
    uses = [part for parts in split if len(parts) > 1 for part in parts]
    free = sum(is_free[part] for part in uses)
    alone = {parts[0] for parts in split if len(parts) == 1}
    fixed = sum(len(places[part]) > 1 and not (is_free[part] or part in alone) for part in uses)
    return free > 2 * fixed and (len(places) <= len(split) or 4 * free >= 3 * len(uses))


def _are_printed(cells: list[str]) -> bool:
    """Tell whether the cells are printed lists. Among quoted lists, some may be bare names."""
    bracketed = list(filter(_BRACKETED.fullmatch, cells))
    if len(bracketed) < len(cells):
        return any(re.match(r"""[\[{(]+['"].*[\]})]$""", cell) for cell in bracketed)
    # Unlike `(no subject)`, a tuple has a comma or quotes, or is empty.
    names = (cell[0] == "(" and not re.search(r"""[,'"]|^\(\)$""", cell) for cell in cells)
    return bool(cells) and not any(names)


def _printed(cells: list[str]) -> dict[str, list[str]]:
    """Parse printed lists. Those without quotes have commas if any has, and else spaces."""
    values = {cell: parsed(cell) for cell in cells}
    if cut := next((cell for cell in cells if values[cell] is None and _CUT.search(cell)), None):
        raise InputError(
            f"The list {cut[:40]!r} was cut short when numpy printed it, so labels are lost. Save "
            "the table again from lists, which tolist() gives."
        )
    bare = {cell: _inner(cell).strip("[] ") for cell in cells if values[cell] is None}
    sign = next((sign for sign in ",;|" if any(sign in inner for inner in bare.values())), " ")
    for cell, inner in bare.items():
        parts = (part.strip("\"'") for part in parts_of(inner, sign))
        values[cell] = [part for part in parts if part not in ("nan", "null")]
    return {cell: names_in(value) for cell, value in values.items()}


def _inner(cell: str) -> str:
    return re.sub(r"^[a-z]*.|(, dtype=\S{1,20})?.$", "", cell).strip()


def parsed(cell: str) -> Any:
    """Return the JSON or the Python in brackets, or None if it is neither. Other text stays."""
    if not _BRACKETED.fullmatch(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    # NumPy prints arrays without commas, and prints its strings in a list as `np.str_('a')`.
    inner = re.sub(r"""(['"])\s+(['"])""", r"\1, \2", _inner(cell))
    inner = re.sub(r"(^|, )np\.\w+(?=\()", r"\1", inner)
    inner = inner.strip("{}") if cell.startswith("frozenset") else inner
    for literal in f"[{inner}]", f"{{{inner}}}":
        faults = ValueError, SyntaxError, TypeError, MemoryError, RecursionError
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(literal)
            return None if isinstance(value, list) and ... in value else value
    return None


def names_in(value: Any) -> list[str]:
    """Return the names in a list or an object, without those whose flag or score says no."""
    if isinstance(value, Mapping):
        return _names_in_object(value)
    if not isinstance(value, _COLLECTIONS):
        return [name] if (name := plain(value)) else []
    return [name for item in value for name in _names_in_item(item)]


def _names_in_item(item: Any) -> list[str]:
    if not isinstance(item, list | tuple):
        return names_in(item)
    # The numbers beside a name are its score, or its offsets in the text.
    words = [one for one in item if isinstance(one, str)]
    is_refused = len(item) == 2 == len(words) + 1 and verdict_of(item[1]) is False
    return [] if is_refused else names_in(words or item)


def _names_in_object(fields: Mapping[Any, Any]) -> list[str]:
    verdicts = {key: verdict_of(value) for key, value in fields.items() if value is not None}
    is_named = any(isinstance(fields.get(key), str) for key in _NAME_KEYS) or "id" in fields
    if None not in verdicts.values() and not (is_named and len(fields) < 3):
        return [plain(key) for key, is_chosen in verdicts.items() if is_chosen]
    if says_no(fields):
        return []
    worded = {
        key: value
        for key, value in fields.items()
        if isinstance(value, (str, Mapping, *_COLLECTIONS))
    }
    standard = (names_in(fields.get(key)) for key in _NAME_KEYS)
    if (names := next(filter(None, standard), None)) or len(worded) < 2:
        return names or names_in(list(worded.values()))
    lists_first = sorted(worded, key=lambda key: isinstance(worded[key], str))
    raise UnclearObjectError(list(map(str, lists_first)))


def says_no(fields: Mapping[Any, Any]) -> bool:
    """Tell whether an object's flag or score rejects it. A lone one needs no usual name."""
    return any(
        verdict_of(value) is False
        for key, value in fields.items()
        if column_key(str(key)) in VERDICT_HEADINGS
        or (len(fields) == 2 and isinstance(value, bool | float))
    )


def verdict_of(value: Any) -> bool | None:
    """Return what a flag or a score says, or None for any other value. Scores count from 0.5."""
    if isinstance(value, (Mapping, *_COLLECTIONS)):
        return None
    if is_number(text := plain(value)):
        with suppress(ValueError):
            return float(text.replace(",", ".")) >= 0.5
    return _VERDICTS.get(text.lower(), flag_of(text))


def are_verdict_words(cells: Collection[str]) -> bool:
    """Tell whether some distinct cells are all words such as `accept` and `reject`."""
    return all(cell.lower() in _VERDICTS for cell in cells if cell)


def reached(value: Any, path: Sequence[str]) -> Any:
    """Follow some keys into objects, and through lists. Objects that say no are left out."""
    if not path:
        return value
    if isinstance(value, str) and (value := parsed(value)) is None:
        return None
    if isinstance(value, Mapping):
        return reached(value.get(path[0]), path[1:])
    if not isinstance(value, _COLLECTIONS):
        return value
    kept = (item for item in value if not (isinstance(item, Mapping) and says_no(item)))
    found = [reached(item, path) for item in kept]
    return [one for own in found for one in (own if isinstance(own, _COLLECTIONS) else [own])]


def paths_in(value: Any) -> Iterator[str]:
    """Yield the dotted paths to the values in objects. An object of flags is one value."""
    if isinstance(value, Mapping) and None in map(verdict_of, value.values()):
        for key, inner in value.items():
            yield from (f"{key}.{path}".removesuffix(".") for path in paths_in(inner))
    elif isinstance(value, _COLLECTIONS):
        yield from (path for item in value for path in paths_in(item))
    elif value is not None:
        yield ""
