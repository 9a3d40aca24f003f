"""Pajek's network and project files, including Infomap's variant of the format.

Networkx's reader is not used because it fails on comments, unlisted vertices and list sections.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, with_directions
from hypergraph_xmc.io.graphs.gml import unescaped
from hypergraph_xmc.io.tables.cells import NumberReader
from hypergraph_xmc.io.tables.grids import Row
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits

_TOKEN = re.compile(r'"((?:\\"(?=.*")|[^"])*)"|(\S+)')
_NUMBER = re.compile(r"[0-9]{1,18}")
_KEYWORD = re.compile(r"^\* *(\w+)(?::(?!\d))?")
_VERTICES, _INFOMAP_PAIRS = ("*vertices", "*nodes"), ("*links", "*bipartite")
_PAIRS, _LISTS = ("*edges", "*arcs", *_INFOMAP_PAIRS), ("*edgeslist", "*arcslist")
_HIGHER_ORDER = "*multilayer", "*multiplex", "*intra", "*inter", "*states", "*paths"


class _Section(NamedTuple):
    """A line that starts with an asterisk, and the rows beneath it, which must be read in turn."""

    kind: str
    heading: Row
    rows: Iterator[Row]


def read_pajek(source: Source, options: GraphOptions) -> Edges:
    """Read a file's first network, with one kind of vertex or two."""
    network, is_foreign = _Network(source, options), False
    for section in _sections(source):
        kind, (line, cells), _ = section
        if kind in _HIGHER_ORDER:
            raise source.error(
                f"is Infomap's {cells[0]} form, which is not read. Export plain links.", line
            )
        if kind == "*network" or (kind in _VERTICES and not is_foreign):
            if network.has_vertices:
                source.note(f"only its first network was read; that from line {line} was ignored.")
                break
            is_foreign = False
        elif kind not in (*_VERTICES, *_PAIRS, *_LISTS, "*matrix"):
            source.note(f"the {' '.join(cells)[:80]} from line {line} was ignored.")
            # A partition or a vector has vertices of its own.
            is_foreign = kind in ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
            continue
        if not is_foreign:
            network.read(section)
    return network.edges()


def _sections(source: Source) -> Iterator[_Section]:
    for heading, pairs in groupby(_headed_rows(source), itemgetter(0)):
        rows = (row for above, row in pairs if row is not above)
        yield _Section(heading.cells[0].lower(), heading, rows)


def _headed_rows(source: Source) -> Iterator[tuple[Row, Row]]:
    """Yield each row with the heading of its section, which may be the row itself."""
    heading = None
    for line, text in source.lines():
        if (text := text.strip()) and not text.startswith(("%", "#")):
            text = _KEYWORD.sub(r"*\1 ", text) if text[0] == "*" else text
            cells = [bare or quoted.replace('\\"', '"') for quoted, bare in _TOKEN.findall(text)]
            row = Row(line, cells)
            if (heading := row if text.startswith("*") else heading) is None:
                raise source.error("expected *Vertices.", line)
            yield heading, row


class _Network:
    """What has been read so far. Vertices are kept by their numbers in the file."""

    def __init__(self, source: Source, options: GraphOptions) -> None:
        self._source, self._reader, self._is_weighted = (
            source,
            NumberReader(source, what="weight"),
            options.weighted,
        )
        self.has_vertices = self._links_are_arcs = False
        self._labels: dict[int, str] = {}
        self._number_of: dict[str, int] = {}
        # Pajek numbers its vertices from 1 to a count. Infomap takes any numbers.
        self._count: int | None = None
        self._second_kind_from: int | None = None
        self._ends, self._weights, self._is_arc = array("q"), array("d"), array("b")
        self._relations: set[str] = set()

    def read(self, section: _Section) -> None:
        kind, (line, cells), rows = section
        self._relations.update(cell for cell in cells[1:2] if cell.startswith(":"))
        self._links_are_arcs |= kind == "*links" and cells[1:2] == ["directed"]
        if kind in _VERTICES:
            self._read_vertices(section)
        elif kind == "*matrix":
            self._read_matrix(section)
        elif kind == "*network":
            for row in rows:
                raise self._source.error("expected *Vertices.", row.line)
        else:
            if kind == "*bipartite":
                self._second_kind_from = self._number(cells[1:], "the second kind's first id", line)
            for row in rows:
                self._read_links(kind, row)
            self.has_vertices = self.has_vertices or bool(self._ends)

    def edges(self) -> Edges:
        self._reader.finish()
        count, ends = self._count or 0, np.asarray(self._ends)
        self._source.check_declared_size("nodes", count, len(self._labels) + len(ends))
        listed = np.array(list(self._labels), np.int64)
        numbers = np.unique(np.concatenate([np.arange(1, count + 1), listed, ends]))
        if not len(numbers):
            raise self._source.error("has no network: no *Vertices and no *Edges.")
        if len(self._relations) > 1:
            self._source.note(f"its {len(self._relations):,} relations were merged into one.")
        names = [self._labels.get(number, str(number)) for number in numbers.tolist()]
        ends = np.searchsorted(numbers, ends)
        edges = Edges(names, ends[::2], ends[1::2], np.asarray(self._weights))
        if len(set(names)) < len(names):
            self._source.note("some labels are repeated, so vertices are named by their numbers.")
            edges.names, edges.attributes = (
                list(map(str, numbers)),
                {"label": dict(enumerate(names))},
            )
        if self._second_kind_from is not None:
            edges.sides = numbers >= self._second_kind_from
            if np.any(edges.sides[edges.sources] == edges.sides[edges.targets]):
                self._source.note(
                    "some edges stay within one kind of vertex, so it was read as one kind."
                )
                edges.sides = None
        return with_directions(edges, np.asarray(self._is_arc, bool))

    def _read_vertices(self, section: _Section) -> None:
        line, cells = section.heading
        self.has_vertices = True
        if len(cells) > 1:
            self._count = self._number(cells[1:], "the number of vertices", line)
            self._source.check_size("nodes", self._count, limits.NODES, line)
            if len(cells) > 2 and _NUMBER.fullmatch(cells[2]) and 0 < int(cells[2]) < self._count:
                self._second_kind_from = int(cells[2]) + 1
        for line, cells in section.rows:
            number = self._number(cells, "a vertex number", line)
            self._labels[number] = unescaped(cells[1] if len(cells) > 1 and cells[1] else cells[0])
            if self._count is not None and len(self._labels) > self._count:
                raise self._source.error(f"lists more than its {self._count:,} vertices.", line)
        self._number_of = {label: number for number, label in self._labels.items()}
        if not all(1 <= number <= (self._count or 0) for number in self._labels):
            self._count = None

    def _read_links(self, kind: str, row: Row) -> None:
        line, cells = row
        if re.fullmatch(r"\d+:", cells[0]):
            self._relations.add(f":{cells.pop(0)[:-1]}")
        if len(cells) < 2 and kind in _PAIRS:
            raise self._source.error("expected a pair of vertices.", line)
        if kind in _PAIRS:
            self._link(kind, cells[:2], self._weight(cells[2:], line), line)
        for cell in cells[1:] if kind in _LISTS else ():
            self._link(kind, [cells[0], cell], 1, line)

    def _weight(self, cells: list[str], line: int) -> float:
        """Return a link's weight, or 1 if a comment, times or an option like `c Blue` follows."""
        if any(cell.startswith("[") for cell in cells):
            self._source.note("its times were ignored, so it has every edge.")
        is_option = len(cells) > 1 and cells[0].isalpha() and cells[0].lower() not in ("nan", "inf")
        if not cells or is_option or cells[0].startswith(("[", "#", "%")):
            return 1
        if not self._is_weighted:
            return self._reader.read(cells[0], line)
        return self._reader.weight(cells[0], line)

    def _read_matrix(self, section: _Section) -> None:
        """A two-mode matrix has the first kind in its rows, and the second in its columns."""
        first, count = self._second_kind_from or 1, self._count or 0
        height, width = first - 1 or count, count - first + 1
        cells = ((line, cell) for line, cells in section.rows for cell in cells)
        kind, place = "*edges" if self._second_kind_from else "*arcs", -1
        for place, (line, cell) in enumerate(cells):
            if (
                cell != "0"
                and place < height * width
                and (weight := self._reader.weight(cell, line))
            ):
                row, column = divmod(place, width)
                self._link(kind, [str(row + 1), str(column + first)], weight, line)
        if place + 1 != height * width:
            raise self._source.error(
                f"the matrix has {place + 1:,} values, but needs {height:,} rows of {width:,}.",
                section.heading.line,
            )

    def _link(self, kind: str, ends: list[str], weight: float, line: int) -> None:
        is_free = self._count is None or kind in _INFOMAP_PAIRS
        for cell in ends:
            number = int(cell) if _NUMBER.fullmatch(cell) else self._number_of.get(cell, -1)
            if not (number >= 0 if is_free else 1 <= number <= (self._count or 0)):
                known = "" if is_free else f" from 1 to {self._count}"
                raise self._source.error(f"{cell!r} is not a vertex number{known}.", line)
            self._ends.append(number)
        self._weights.append(weight)
        self._is_arc.append(kind.startswith("*arcs") or self._links_are_arcs)

    def _number(self, cells: list[str], what: str, line: int) -> int:
        if not (cells and _NUMBER.fullmatch(cells[0])):
            raise self._source.error(f"expected {what}, not {' '.join(cells)[:40]!r}.", line)
        return int(cells[0])
