"""Lists of pairs of a known graph's nodes. Unlike in an edge list, order and repeats are kept."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import composed, positions_of
from hypergraph_xmc.io.graphs.edge_columns import (
    Columns,
    find_columns,
    named_columns,
    names_both_ends,
)
from hypergraph_xmc.io.graphs.objects import is_instance
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Table
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError

UNKNOWN = -1
# Pandas writes the ids in a column with a gap as 7.0, and numpy writes all as 7.000e+00.
_FLOAT = re.compile(r"\d{1,15}\.\d+([eE]\+\d\d)?")


@dataclass(frozen=True)
class Pairs:
    """Pairs in their given order.

    Attributes:
        names: The two names of each pair, as given.
        nodes: Pairs × 2: their positions in the graph, or `UNKNOWN`.
        unknown_note: A sentence that counts the pairs with an unknown node, if there are any.
        notes: What else was assumed in reading them.
    """

    names: list[tuple[str, str]]
    nodes: np.ndarray
    unknown_note: str = ""
    notes: tuple[str, ...] = ()


def load_pairs(source: Any, graph: Graph, encoding: str = "utf-8") -> Pairs:
    """Find the pairs in a table's path, a DataFrame or rows of two names among a graph's nodes."""
    finder = _NodeFinder(graph)
    if isinstance(source, str | os.PathLike):
        return _read_pairs(Source(Path(source), encoding), finder)
    headings: Sequence[str] = ()
    if is_instance(source, "pandas", "DataFrame") and source.shape[1] > 1:
        columns = named_columns(list(map(str, source.columns)))
        source = source.iloc[:, [columns.source, columns.target]]
        headings, source = list(map(str, source.columns)), source.itertuples(index=False)
    elif hasattr(source, "tolist"):
        source = source.tolist()
    if not isinstance(source, Iterable):
        raise InputError("Give the pairs as rows of two names, as a DataFrame or as a path.")
    names = [_two_names(pair, number) for number, pair in enumerate(source)]
    nodes = finder.nodes(names, headings)
    return Pairs(names, nodes, _note_on_unknown(names, nodes, "in pair", range(len(names))))


def _two_names(pair: Any, number: int) -> tuple[str, str]:
    ends = [] if isinstance(pair, str) or not isinstance(pair, Iterable) else list(pair)
    if len(ends) != 2:
        raise InputError(f"Pair {number} must be two names of nodes, not {repr(pair)[:80]}.")
    return str(ends[0]), str(ends[1])


def _plain(name: str) -> str:
    """Normalise a name: `7.0` becomes `7`, a spreadsheet apostrophe is dropped, and NFC applies."""
    if _FLOAT.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return composed(as_typed(name))


class _NodeFinder:
    """Looks names up, also in the forms that other programs give them."""

    def __init__(self, graph: Graph) -> None:
        self.example = graph.names[0]
        self._position_of = positions_of(map(composed, graph.names)) | positions_of(graph.names)
        # If the two sides of a network share a name, every name is prefixed with its side's kind.
        firsts = [] if graph.sides is None else [graph.sides.argmin(), graph.sides.argmax()]
        self._kinds = [graph.names[node].partition(":")[0] for node in firsts] or ["", ""]

    def find(self, name: str, kind: str = "") -> int:
        """Return the position of a node, or `UNKNOWN`."""
        if (position := self._position_of.get(name)) is not None:
            return position
        plain = _plain(name)
        return self._position_of.get(plain, self._position_of.get(f"{kind}:{plain}", UNKNOWN))

    def knows_pair(self, cells: list[str]) -> bool:
        """Tell whether a row starts with two of the graph's nodes."""
        return len(cells) > 1 and UNKNOWN not in self.nodes([(cells[0], cells[1])])

    def nodes(self, names: list[tuple[str, str]], headings: Sequence[str] = ()) -> np.ndarray:
        """Return the positions of the pairs' nodes, in an array of pairs × 2.

        In a two-mode network, the first column holds the first side, unless `headings` name the
        sides in the other order.
        """
        first, second = headings if {*headings} == {*self._kinds} else self._kinds
        found = [(self.find(source, first), self.find(target, second)) for source, target in names]
        return np.array(found, np.int64).reshape(-1, 2)


def _read_pairs(source: Source, finder: _NodeFinder) -> Pairs:
    table = Table(source)
    first_line, header, *ends, _ = _find_pair_columns(table, finder)
    names, lines = [], []
    for line, cells in table.rows(first_line):
        if cells == header:  # Files that were joined repeat it.
            continue
        if len(cells) <= max(ends) or not all(cells[end] for end in ends):
            raise source.error(
                f"lacks one of the two nodes of a pair: {' | '.join(cells)[:80]!r}. Complete the "
                "row, or start it with '# ' to skip it.",
                line,
            )
        names.append((cells[ends[0]], cells[ends[1]]))
        lines.append(line)
    nodes = finder.nodes(names, [header[end] for end in ends] if header else ())
    if not np.all(nodes != UNKNOWN, axis=1).any():
        raise source.error(
            "neither this pair nor a later one has both its nodes in the graph, whose nodes have "
            f"names such as {finder.example!r}.",
            first_line,
        )
    note = _note_on_unknown(names, nodes, f"in {pipes.shown(source.path).name}, line", lines)
    return Pairs(names, nodes, note, tuple(source.notes))


def _find_pair_columns(table: Table, finder: _NodeFinder) -> Columns:
    """Find the header and the columns. The graph's names help to tell a header from a pair."""
    head = table.head
    # A row is a title if it has a single cell that is not a node.
    untitled = (row for row in head if len(row.cells) > 1 or finder.find(row.cells[0]) != UNKNOWN)
    first = next(untitled, head[0])
    # Discard the notes of `find_columns`, which mention weights and options that do not apply here.
    without_notes = Table(replace(table.source, notes=[]))
    if not finder.knows_pair(first.cells):
        columns = find_columns(without_notes)
        skipped = (row.cells for row in head if row.line < columns.first_line)
        if columns.header and not any(map(finder.knows_pair, skipped)):
            if not names_both_ends(columns.header):
                table.source.note(f"the row {', '.join(columns.header)} was taken for a header.")
            return columns
    if first != head[0]:
        table.source.note(f"the text above line {first.line} was taken for a title.")
    return Columns(first.line, [])


def _note_on_unknown(
    names: list[tuple[str, str]], nodes: np.ndarray, place: str, numbers: Sequence[int]
) -> str:
    rows, ends = np.nonzero(nodes == UNKNOWN)
    if not len(rows):
        return ""
    return (
        f"Pairs with a node that is not in the graph have no score: {len(set(rows)):,}. The first "
        f"such node is {names[rows[0]][ends[0]]!r}, {place} {numbers[rows[0]]}."
    )
