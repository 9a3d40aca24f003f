"""Detecting the format of a graph file, and handing the file to its reader."""

import re
from collections.abc import Callable

from hypergraph_xmc.io.graphs import matrix_files
from hypergraph_xmc.io.graphs.adjacency_lists import read_adjacency_list, read_sif
from hypergraph_xmc.io.graphs.edge_columns import open_edge_table
from hypergraph_xmc.io.graphs.edge_list import konect_words, read_edge_list, read_konect
from hypergraph_xmc.io.graphs.edges import DEFAULT_OPTIONS, Edges, GraphOptions
from hypergraph_xmc.io.graphs.gml import read_gml
from hypergraph_xmc.io.graphs.hypergraphs import read_hif, read_hyperedges
from hypergraph_xmc.io.graphs.matrix_tables import graph_of_table, is_matrix_table, read_matrix
from hypergraph_xmc.io.graphs.pajek import read_pajek
from hypergraph_xmc.io.graphs.points import read_anndata, read_points
from hypergraph_xmc.io.graphs.xml_files import read_gexf, read_graphml
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.checks import check_choice

_READERS: dict[str, Callable[[Source, GraphOptions], Edges]] = {
    "edgelist": read_edge_list,
    "adjlist": read_adjacency_list,
    "matrix": read_matrix,
    "sif": read_sif,
    "gml": read_gml,
    "graphml": read_graphml,
    "gexf": read_gexf,
    "pajek": read_pajek,
    "konect": read_konect,
    "hif": read_hif,
    "mtx": matrix_files.read_matrix_market,
    "mat": matrix_files.read_stored_matrix,
    "npz": matrix_files.read_stored_matrix,
    "hyperedges": read_hyperedges,
    "points": read_points,
    "h5ad": read_anndata,
}
GRAPH_FORMATS = (*_READERS, "incidence")

_BY_SIGNATURE = {"npy": "npz", "json": "hif"} | {name: name for name in _READERS}
_SUFFIXES = {f".{name}": name for name in _READERS} | {".adj": "adjlist", ".npy": "npz"}


def declared_format(source: Source) -> str | None:
    """Return the format that a file's opening declares, or else its ending."""
    if source.is_packed:
        return None
    if found := source.format_by_signature():
        return _BY_SIGNATURE.get(found)
    if konect_words(source):
        return "konect"
    if source.suffix in (".net", ".paj", ".pajek") and re.search(r"(?m)^ *\*", source.opening_text):
        return "pajek"
    if source.suffix == ".adj" and _is_matrix_of_igraph(source):
        return None
    return _SUFFIXES.get(source.suffix)


def _is_matrix_of_igraph(source: Source) -> bool:
    """Tell whether an `.adj` file is igraph's matrix. In an adjacency list, first cells differ."""
    table = open_edge_table(source, None)
    return len({*table.sample[0]}) < len(table.head) and is_matrix_table(table, two_mode=False)


def read_graph_file(
    source: Source, name: str | None = None, options: GraphOptions = DEFAULT_OPTIONS
) -> Edges:
    """Read a graph file in the format called `name`, or in the one that it seems to have."""
    name = check_choice("format", name, GRAPH_FORMATS) if name else declared_format(source)
    if name == "edgelist" and konect_words(source):
        name = "konect"
    with source.parsing(f"{name or 'graph'} data"):
        if name is not None:
            return _READERS[name](source, options)
        if source.format_by_signature() == "arff":
            raise source.error("is an ARFF corpus, and not a graph.")
        return graph_of_table(open_edge_table(source, options.header), options)
