"""Pajek `.net` files. Networkx's reader fails on comments, unlisted vertices and list sections."""

import re
from array import array

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.tables.numbers import WeightReader
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_SECTIONS = "*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"


def read_pajek(source: Source) -> Edges:
    """Read the vertices, edges and arcs of a Pajek network."""
    names: list[str] = []
    ends = array("i")
    weights = array("d")
    undirected = array("b")
    section = ""
    matrix_row = 0
    reader = WeightReader(source)

    def vertex(cell: str, line: int) -> int:
        if not (re.fullmatch(r"[0-9]{1,18}", cell) and 1 <= int(cell) <= len(names)):
            raise source.error(f"{cell!r} is not a vertex number from 1 to {len(names)}.", line)
        return int(cell) - 1

    def link(start: int, end: int, weight: float) -> None:
        ends.extend((start, end))
        weights.append(weight)
        undirected.append(section.startswith("*edges"))

    for line, text in source.lines():
        cells = [quoted or bare for quoted, bare in _TOKEN.findall(text)]
        if not cells or cells[0].startswith("%"):
            continue
        if cells[0].startswith("*"):
            section = cells[0].lower()
            if section not in _SECTIONS:
                source.note(f"everything from {cells[0]} on line {line} was ignored.")
                break
            if section == "*vertices":
                names = [str(number + 1) for number in range(_vertex_count(cells, source, line))]
        elif section == "*vertices":
            position = vertex(cells[0], line)
            names[position] = cells[1] if len(cells) > 1 and cells[1] else cells[0]
        elif section.endswith("list"):
            for cell in cells[1:]:
                link(vertex(cells[0], line), vertex(cell, line), 1)
        elif section == "*matrix":
            matrix_row += 1
            for column, cell in enumerate(cells, 1):
                if weight := reader.read(cell, line):
                    link(vertex(str(matrix_row), line), vertex(str(column), line), weight)
        elif section in ("*edges", "*arcs") and len(cells) > 1:
            # Drawing options, such as `c Blue`, may follow in place of a weight.
            weighted = len(cells) > 2 and not (len(cells) > 3 and cells[2].isalpha())
            weight = reader.read(cells[2], line) if weighted else 1
            link(vertex(cells[0], line), vertex(cells[1], line), weight)
        else:
            raise source.error("expected *Vertices, or a pair of vertices under *Edges.", line)
    reader.finish()
    if len(set(names)) < len(names):
        source.note("some labels are repeated, so vertices are named by their numbers.")
        names = [str(number + 1) for number in range(len(names))]
    pairs = np.reshape(ends, (-1, 2))
    return _edges(names, pairs, np.asarray(weights), np.asarray(undirected, bool))


def _vertex_count(cells: list[str], source: Source, line: int) -> int:
    if len(cells) < 2 or not re.fullmatch(r"[0-9]{1,30}", cells[1]):
        raise source.error("*Vertices must be followed by their number.", line)
    source.check_size("nodes", int(cells[1]), limits.NODES)
    return int(cells[1])


def _edges(
    names: list[str], pairs: np.ndarray, weights: np.ndarray, undirected: np.ndarray
) -> Edges:
    directed = not undirected.all()
    if directed:  # Among arcs, an edge is a pair of them.
        pairs = np.concatenate([pairs, pairs[undirected, ::-1]])
        weights = np.concatenate([weights, weights[undirected]])
    return Edges(names, pairs[:, 0], pairs[:, 1], weights, directed)
