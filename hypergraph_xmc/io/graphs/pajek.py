"""Pajek `.net` files, and Infomap's form of them.

Networkx's reader fails on comments, unlisted vertices and list sections.
"""

import re
from array import array

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, edges_of_ids
from hypergraph_xmc.io.tables.numbers import WeightReader
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_PAIR_SECTIONS = "*edges", "*arcs", "*links", "*bipartite"
_SECTIONS = "*network", "*vertices", "*edgeslist", "*arcslist", "*matrix", *_PAIR_SECTIONS


def read_pajek(source: Source) -> Edges:
    """Read the vertices, edges and arcs of a Pajek network, with one kind of vertex or two."""
    network = _Network(source)
    for line, text in source.lines():
        cells = [quoted or bare for quoted, bare in _TOKEN.findall(text)]
        if not cells or text.lstrip().startswith(("%", "#")):
            continue
        if not cells[0].startswith("*"):
            network.read_row(cells, line)
        elif cells[0].lower() in _SECTIONS:
            network.open_section(cells, line)
        else:
            source.note(f"everything from {cells[0]} on line {line} was ignored.")
            break
    return network.edges()


class _Network:
    """What has been read so far. Vertices are kept by their numbers in the file."""

    def __init__(self, source: Source) -> None:
        self._source, self._reader = source, WeightReader(source)
        self._names: list[str] | None = None
        self._ends, self._weights, self._undirected = array("q"), array("d"), array("b")
        self._section, self._matrix_row = "", 0
        self._second_kind_from: int | None = None

    def open_section(self, cells: list[str], line: int) -> None:
        self._section = cells[0].lower()
        if self._section == "*vertices":
            count = self._number_after(cells, "their number", line)
            self._source.check_size("nodes", count, limits.NODES)
            self._names = [str(number + 1) for number in range(count)]
            if (
                len(cells) > 2
                and re.fullmatch(r"[0-9]{1,18}", cells[2])
                and 0 < int(cells[2]) < count
            ):
                self._second_kind_from = int(cells[2]) + 1
        elif self._section == "*bipartite":
            self._second_kind_from = self._number_after(cells, "the second kind's first id", line)

    def read_row(self, cells: list[str], line: int) -> None:
        if self._section == "*vertices" and self._names is not None:
            label = cells[1] if len(cells) > 1 and cells[1] else cells[0]
            self._names[self._vertex(cells[0], line) - 1] = label
        elif self._section.endswith("list"):
            for cell in cells[1:]:
                self._link(cells[0], cell, 1, line)
        elif self._section == "*matrix":
            self._matrix_row += 1
            # A two-mode matrix has the first kind in its rows, and the second in its columns.
            for column, cell in enumerate(cells, self._second_kind_from or 1):
                if weight := self._reader.read(cell, line):
                    self._link(str(self._matrix_row), str(column), weight, line)
        elif self._section in _PAIR_SECTIONS and len(cells) > 1:
            # Drawing options, such as `c Blue`, may follow in place of a weight.
            weighted = len(cells) > 2 and not (len(cells) > 3 and cells[2].isalpha())
            self._link(
                cells[0], cells[1], self._reader.read(cells[2], line) if weighted else 1, line
            )
        else:
            raise self._source.error(
                "expected *Vertices, or a pair of vertices under *Edges.", line
            )

    def edges(self) -> Edges:
        self._reader.finish()
        if (names := self._names) is None:
            nodes, ends = edges_of_ids(self._ends)
            names, numbers = list(nodes.names), np.array(nodes.ids)
        else:
            numbers, ends = np.arange(1, len(names) + 1), np.asarray(self._ends) - 1
        if len(set(names)) < len(names):
            self._source.note("some labels are repeated, so vertices are named by their numbers.")
            names = list(map(str, numbers))
        pairs, weights = ends.reshape(-1, 2), np.asarray(self._weights)
        undirected = np.asarray(self._undirected, bool)
        directed = not undirected.all()
        if directed:  # Among arcs, an edge is a pair of them.
            pairs = np.concatenate([pairs, pairs[undirected, ::-1]])
            weights = np.concatenate([weights, weights[undirected]])
        sides = None if self._second_kind_from is None else numbers >= self._second_kind_from
        if sides is not None and np.any(sides[pairs[:, 0]] == sides[pairs[:, 1]]):
            self._source.note(
                "some edges stay within one kind of vertex, so it was read as one kind."
            )
            sides = None
        return Edges(names, pairs[:, 0], pairs[:, 1], weights, directed, sides=sides)

    def _link(self, start: str, end: str, weight: float, line: int) -> None:
        self._ends.extend((self._vertex(start, line), self._vertex(end, line)))
        self._weights.append(weight)
        is_one_mode_matrix = self._section == "*matrix" and self._second_kind_from is None
        self._undirected.append(not (self._section.startswith("*arcs") or is_one_mode_matrix))

    def _vertex(self, cell: str, line: int) -> int:
        # Infomap needs no list of vertices, and then takes any number.
        is_free = self._names is None and self._section in ("*links", "*bipartite")
        count = len(self._names or ())
        if not (re.fullmatch(r"[0-9]{1,18}", cell) and (is_free or 1 <= int(cell) <= count)):
            raise self._source.error(f"{cell!r} is not a vertex number from 1 to {count}.", line)
        return int(cell)

    def _number_after(self, cells: list[str], what: str, line: int) -> int:
        if len(cells) < 2 or not re.fullmatch(r"[0-9]{1,30}", cells[1]):
            raise self._source.error(f"{cells[0].title()} must be followed by {what}.", line)
        return int(cells[1])
