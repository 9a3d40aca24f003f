"""Telling the format of a graph file, and handing it to its reader."""

from collections.abc import Callable

from hypergraph_xmc.io.graphs import matrix_files
from hypergraph_xmc.io.graphs.edge_list import read_adjacency_list, read_edge_list
from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.graphs.markup_files import read_gexf, read_gml, read_graphml
from hypergraph_xmc.io.graphs.pajek import read_pajek
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table
from hypergraph_xmc.runtime.checks import check_choice

_READERS: dict[str, Callable[[Source], Edges]] = {
    "adjlist": lambda source: read_adjacency_list(Table(source)),
    "matrix": lambda source: matrix_files.read_dense_matrix(Table(source)),
    "gml": read_gml,
    "graphml": read_graphml,
    "gexf": read_gexf,
    "pajek": read_pajek,
    "mtx": matrix_files.read_matrix_market,
    "mat": matrix_files.read_stored_matrix,
    "npz": matrix_files.read_stored_matrix,
}
GRAPH_FORMATS = "edgelist", *_READERS

SUFFIXES = {f".{name}": name for name in GRAPH_FORMATS} | {
    ".net": "pajek",
    ".paj": "pajek",
    ".adj": "adjlist",
}
_OPENINGS = {
    b"%%matrixmarket": "mtx",
    b"<graphml": "graphml",
    b"<gexf": "gexf",
    b"*vertices": "pajek",
}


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
    return "gml" if b"graph[" in b"".join(lines).replace(b" ", b"") else None


def read_graph_file(
    source: Source, name: str | None = None, *, header: bool | None = None, weighted: bool = True
) -> Edges:
    """Read a graph file in the format called `name`, or in the one that it seems to have."""
    name = check_choice("format", name, GRAPH_FORMATS) if name else declared_format(source)
    if name in _READERS:
        return _READERS[name](source)
    table = Table(source)
    if name is None and matrix_files.looks_like_matrix(table):
        source.note("it is square, so it was read as a matrix; else pass --format edgelist.")
        return matrix_files.read_dense_matrix(table)
    return read_edge_list(table, header=header, weighted=weighted)
