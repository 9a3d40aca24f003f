"""The names of nodes, classes and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse

from hypergraph_xmc.runtime.errors import InputError

Names = tuple[str, ...]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def checked_names(names: Iterable[object] | None, count: int, what: str) -> Names:
    """Return `count` distinct names as text. Without names, things are numbered from 0."""
    given = () if names is None else tuple(map(str, names))
    if not given:
        return tuple(map(str, range(count)))
    if len(given) != count:
        raise InputError(f"There are {count:,} {what}s but {len(given):,} {what} names.")
    if len(set(given)) != count:
        repeated = Counter(given).most_common(1)[0][0]
        raise InputError(f"Two {what}s are both named {repeated!r}; names must differ.")
    return given


def column_names(table: object) -> Names:
    """Return the headings of a DataFrame of pandas, Polars or Arrow, and () for anything else."""
    attribute = "column_names" if hasattr(type(table), "column_names") else "columns"
    return tuple(map(str, getattr(table, attribute))) if hasattr(type(table), attribute) else ()


def positions_of(names: Iterable[str]) -> dict[str, int]:
    """Map each name to its position."""
    return {name: position for position, name in enumerate(names)}


def is_plain_integer(name: str) -> bool:
    """Tell whether a name is a non-negative integer in its usual form, unlike `007` or `+7`."""
    return name.isascii() and name.isdigit() and (name[0] != "0" or name == "0")


def sorted_names(names: Iterable[str]) -> Names:
    """Sort distinct names: by value if all are integers, else as text."""
    ordered = sorted(set(names))
    return tuple(sorted(ordered, key=len) if all(map(is_plain_integer, ordered)) else ordered)


def composed(name: str) -> str:
    """Return a name in Unicode's NFC form, in which `é` is a single character."""
    return unicodedata.normalize("NFC", name)


def visible(text: str) -> str:
    """Escape control characters, which would act on a terminal or corrupt a figure's file."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def first_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to an earlier one with the same NFC form. Names without one are left out."""
    first: dict[str, str] = {}
    others = filterfalse(str.isascii, names)
    spelled = ((name, first.setdefault(composed(name), name)) for name in others)
    return {name: spelling for name, spelling in spelled if name != spelling}
