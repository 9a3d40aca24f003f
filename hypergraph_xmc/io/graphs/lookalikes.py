"""Detecting names that differ only by a likely typo or by another program's formatting."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from hypergraph_xmc.data.names import composed, is_plain_integer
from hypergraph_xmc.io.graphs.edges import Edges, edges_of_ids
from hypergraph_xmc.io.tables.source import Source

DECIMAL_IDS = "one column has its ids as decimals, such as 7.0. They were read as whole numbers."

_WHOLE_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})\.0")
_POWER = re.compile(r"[0-9]([.][0-9]+)?[eE]\+[0-9]{2}")
_LOOSE_ENDS = ".\0", ".0\0", " \0", "\0 "


def note_lookalikes(source: Source, names: Sequence[str], what: str = "nodes") -> None:
    """Note the first names that differ only in case, width, padding, or a final `.` or `.0`."""
    # Folding all names at once is fast, and most often shows that none changes.
    joined = "\0".join(names) + "\0"
    folded = normalize("NFKC", joined).casefold()
    if folded == joined and not any(end in f"\0{joined}" for end in _LOOSE_ENDS):
        return
    keys = [key.strip().removesuffix(".0").rstrip(".") for key in folded.split("\0")]
    first: dict[str, str] = {}
    for name, key in zip(names, keys, strict=False):
        if (earlier := first.setdefault(key, name)) != name and composed(earlier) != composed(name):
            *alike, last = [repr(one) for one, own in zip(names, keys, strict=False) if own == key][
                :5
            ]
            source.note(
                f"similar names, such as {', '.join(alike)} and {last}, are separate {what}."
            )
            return


def with_whole_numbers(edges: Edges, note: Callable[[str], None]) -> Edges:
    """Read ids such as `7.0` and `1e+05` as the whole numbers that a program wrote so.

    Pandas gives a column decimals if it once had a missing value, and R shortens round numbers.
    """
    names = edges.names
    joined = "".join(names)
    if "." not in joined and "+" not in joined:
        return edges
    powers = [name for name in names if "+" in name and _POWER.fullmatch(name)]
    if rounded := [name for name in powers if "E" in name or float(name) >= 1e15]:
        note(
            f"ids such as {rounded[0]} look rounded by a spreadsheet, which may have merged nodes."
        )
    whole = {name: str(int(float(name))) for name in {*powers} - {*rounded} if float(name) % 1 == 0}
    for ends in (edges.sources, edges.targets), (edges.targets, edges.sources):
        if _WHOLE_FLOAT.fullmatch(names[ends[0][0]]):
            floats, others = ([names[node] for node in np.unique(own)] for own in ends)
            if all(map(_WHOLE_FLOAT.fullmatch, floats)) and all(map(is_plain_integer, others)):
                whole |= {name: name[:-2] for name in floats}
    renamed = [whole.get(name, name) for name in names]
    if not (whole and all(map(is_plain_integer, renamed))):
        return edges
    note(f"ids such as {min(whole)} were read as whole numbers.")
    nodes, moves = edges_of_ids(renamed)
    sources, targets = moves[edges.sources], moves[edges.targets]
    return replace(edges, names=nodes.names, sources=sources, targets=targets, ids=None)
