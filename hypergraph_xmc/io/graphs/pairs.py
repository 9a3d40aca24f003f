"""Lists of pairs of a known graph's nodes. Unlike in an edge list, order and repeats are kept."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import composed, positions_of
from hypergraph_xmc.io.graphs.edge_columns import (
    ends_of,
    is_edge_header,
    is_unnamed,
    open_edge_table,
)
from hypergraph_xmc.io.tables.source import Question, Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Opening, Table, is_frame, table_of_frame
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

    def is_header(opening: Opening) -> bool | None:
        return not finder.knows_pair(opening.top) and is_edge_header(opening)

    if isinstance(source, str | os.PathLike):
        table = open_edge_table(Source(Path(source), encoding), None, is_header)
        return _pairs_of_table(table, finder)
    if is_frame(source):
        return _pairs_of_table(table_of_frame(source, []), finder)
    if hasattr(source, "tolist"):
        source = source.tolist()
    if not isinstance(source, Iterable):
        raise InputError("Give the pairs as rows of two names, as a DataFrame or as a path.")
    names = [_two_names(pair, number) for number, pair in enumerate(source)]
    nodes = finder.nodes(names)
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


def _pairs_of_table(table: Table, finder: _NodeFinder) -> Pairs:
    source = table.source
    if not table.head:
        raise source.error("has a header but no pairs below it.", 1)
    try:
        ends = (
            (0, 1)
            if is_unnamed(table) and table.places[1:] and not table.has_row_names
            else ends_of(table, table.places)
        )
    except Question as error:
        raise source.error("needs two columns of nodes, headed 'source' and 'target'.") from error
    table.tell({"source": ends[0], "target": ends[1]})
    first, second = table.read(ends)
    names = list(zip(first.texts(), second.texts(), strict=True))
    for pair, line in zip(names, first.lines, strict=True):
        if not all(pair):
            raise source.error("lacks one of the two nodes of a pair. Complete the row.", line)
    nodes = finder.nodes(names, [first.name, second.name])
    if table.grid and not np.all(nodes != UNKNOWN, axis=1).any():
        raise source.error(
            "neither this pair nor a later one has both its nodes in the graph, whose nodes have "
            f"names such as {finder.example!r}.",
            first.lines[0],
        )
    place = f"in {pipes.shown(source.path).name}, line" if table.grid else "in pair"
    return Pairs(names, nodes, _note_on_unknown(names, nodes, place, first.lines), (*source.notes,))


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
