"""Rows that list a node and then its neighbours: networkx's adjacency lists, and SIF."""

import re
from array import array
from collections.abc import Iterable

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_codes
from hypergraph_xmc.io.graphs.two_mode import with_ends_apart
from hypergraph_xmc.io.tables.grids import Dialect, grid_of
from hypergraph_xmc.io.tables.source import Source


def read_adjacency_list(source: Source, options: GraphOptions) -> Edges:
    """Read rows of a node followed by its neighbours. A node alone on its row is isolated."""
    grid = grid_of(source, Dialect(ragged=True))
    for line, cells in grid.head:
        if re.fullmatch(r"\{('.*)?\}", cells[-1]):
            raise source.error(
                "is networkx's multiline adjacency list, which is not read. Export it as GraphML "
                "or an edge list.",
                line,
            )
    return _edges(
        ([node.removesuffix(":"), *others] for _, (node, *others) in grid.rows()), options
    )


def read_sif(source: Source, options: GraphOptions) -> Edges:
    """Read Cytoscape's rows of a node, a relation and the neighbours."""
    lines = source.stripped_lines()
    sign = "\t" if any("\t" in text for text in lines) else None
    rows = [[cell.strip() for cell in text.split(sign)] for text in lines]
    if line := next((line for line, cells in enumerate(rows, 1) if len(cells) == 2), None):
        raise source.error("needs a node, a relation and at least one neighbour.", line)
    if len(relations := {cells[1] for cells in rows if cells[1:]}) > 1:
        source.note(f"its {len(relations):,} relations were merged.")
    return _edges(([cells[0], *cells[2:]] for cells in rows if any(cells)), options)


def _edges(rows: Iterable[list[str]], options: GraphOptions) -> Edges:
    codes: dict[str, int] = {}
    ends = array("i")
    for node, *neighbours in rows:
        code = codes.setdefault(node, len(codes))
        for neighbour in filter(None, neighbours):
            ends.extend((code, codes.setdefault(neighbour, len(codes))))
    edges = edges_of_codes(np.asarray(ends), list(codes))
    return with_ends_apart(edges) if options.two_mode else edges
