"""Telling the format of a graph file, and handing it to its reader."""

import re
from collections.abc import Callable

from hypergraph_xmc.io.graphs import matrix_files
from hypergraph_xmc.io.graphs.edge_list import read_adjacency_list, read_edge_list
from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.graphs.groups import read_groups
from hypergraph_xmc.io.graphs.hif import read_hif
from hypergraph_xmc.io.graphs.markup_files import read_gexf, read_gml, read_graphml
from hypergraph_xmc.io.graphs.pajek import read_pajek
from hypergraph_xmc.io.graphs.two_mode import with_ends_apart
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table
from hypergraph_xmc.runtime.checks import check_choice

# These formats say for themselves whether the graph has two kinds of node.
_READERS: dict[str, Callable[[Source], Edges]] = {
    "gml": read_gml,
    "graphml": read_graphml,
    "gexf": read_gexf,
    "pajek": read_pajek,
    "hif": read_hif,
}
_MATRIX_READERS: dict[str, Callable[[Source, bool], Edges]] = {
    "mtx": matrix_files.read_matrix_market,
    "mat": matrix_files.read_stored_matrix,
    "npz": matrix_files.read_stored_matrix,
}
GRAPH_FORMATS = (
    "edgelist",
    "adjlist",
    "matrix",
    *_READERS,
    *_MATRIX_READERS,
    "hyperedges",
    "incidence",
)

SUFFIXES = {f".{name}": name for name in GRAPH_FORMATS[:-1]} | {
    ".npy": "npz",
    ".net": "pajek",
    ".paj": "pajek",
    ".adj": "adjlist",
}
_OPENINGS = {
    b"%%matrixmarket": "mtx",
    b"<graphml": "graphml",
    b"<gexf": "gexf",
    b"*vertices": "pajek",
    b"*bipartite": "pajek",
}
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\{ *"[^"]*" *:')
_KONECT_TWO_MODE = re.compile(r"%\s*bip\b")


def declared_format(source: Source) -> str | None:
    """Return the format that a file's ending or opening words declare."""
    if source.suffix in SUFFIXES:
        return SUFFIXES[source.suffix]
    source.refuse_spreadsheet()
    with source.binary() as stream:
        lines = [line.strip() for line in stream.read(2000).lower().splitlines()]
    for mark, name in _OPENINGS.items():
        if any(line.startswith(mark) for line in lines):
            return name
    if _JSON_OBJECT.match(b"".join(lines)) and source.suffix != ".jsonl":
        return "hif"
    return "gml" if b"graph[" in b"".join(lines).replace(b" ", b"") else None


def read_graph_file(
    source: Source,
    name: str | None = None,
    *,
    header: bool | None = None,
    weighted: bool = True,
    two_mode: bool = False,
) -> Edges:
    """Read a graph file in the format called `name`, or in the one that it seems to have."""
    name = check_choice("format", name, GRAPH_FORMATS) if name else declared_format(source)
    if name in _READERS:
        return _READERS[name](source)
    if name in _MATRIX_READERS:
        return _MATRIX_READERS[name](source, two_mode)
    if name == "hyperedges":
        return read_groups(Table(source, ragged=True), header=header)
    table = Table(source)
    if name == "adjlist":
        edges = read_adjacency_list(table)
        return with_ends_apart(edges) if two_mode else edges
    if _opens_as_konect_two_mode(source):
        name, two_mode = "edgelist", True
    if name is None and matrix_files.looks_like_biadjacency(table, two_mode=two_mode):
        source.note("it was read as a matrix of rows and columns; else pass --format edgelist.")
        name, two_mode = "matrix", True
    elif name is None and not two_mode and matrix_files.looks_like_matrix(table):
        source.note("it is square, so it was read as a matrix; else pass --format edgelist.")
        name = "matrix"
    if name == "matrix":
        return (matrix_files.read_biadjacency if two_mode else matrix_files.read_dense_matrix)(
            table
        )
    return read_edge_list(table, header=header, weighted=weighted, two_mode=two_mode)


def _opens_as_konect_two_mode(source: Source) -> bool:
    with source.text() as stream:
        return _KONECT_TWO_MODE.match(stream.read(100).lstrip()) is not None
