"""`load_graph`: one way in for files, named data sets and other libraries' graphs."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.io.datasets.downloads import has_checksum
from hypergraph_xmc.io.datasets.graphs import GRAPHS, check_counts, unknown_name
from hypergraph_xmc.io.graphs.edges import Edges, build_graph
from hypergraph_xmc.io.graphs.formats import read_graph_file
from hypergraph_xmc.io.graphs.objects import edges_of_object, is_instance, is_matrix
from hypergraph_xmc.io.graphs.truth import read_truth, truth_of_values
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table
from hypergraph_xmc.runtime.errors import InputError


def load_graph(
    source: Any,
    *,
    truth: Any = None,
    directed: bool | None = None,
    weighted: bool = True,
    format: str | None = None,
    truth_format: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Load a graph. Self-loops are dropped, and a repeated edge keeps its largest weight.

    `Graph.notes` says what was merged, dropped or assumed.

    Args:
        source: A path; a data set's name; a networkx graph; a square matrix; a DataFrame of edges;
            a list of edge tuples; a torch-geometric `Data`; or a `Graph`.
        truth: A path; the name of a node attribute; a mapping from node to class or classes; one
            class per node; or a nodes × classes matrix.
        directed: Whether to keep directions. By default, only if the input declares them.
        weighted: Whether to keep weights.
        format: The file's format, if its name and content do not tell.
        truth_format: "table", "communities" or "column", if the content does not tell.
        header: Whether an edge list has a header, if the content does not tell.
        encoding: The encoding of text files.

    Example:
        >>> load_graph([("ann", "bob"), ("bob", "ann"), ("bob", "eve")])
        Graph(3 nodes, 2 edges)
    """
    notes: list[str] = []
    if isinstance(source, Graph):
        if truth is None and weighted and directed in (None, source.directed):
            return source
        notes = list(source.notes)
    checking: AbstractContextManager[None] = nullcontext()
    name = None
    if not isinstance(source, str | os.PathLike):
        edges = edges_of_object(source)
    elif os.path.isfile(source):
        file = Source(Path(source), encoding, notes)
        edges = read_graph_file(file, format, header=header, weighted=weighted)
        checking = file.parsing("graph data")
    elif (name := str(source).lower()) in GRAPHS:
        edges = GRAPHS[name].read()
    else:
        raise unknown_name(str(source), GRAPHS)
    if isinstance(truth, str | os.PathLike) and os.path.isfile(truth):
        table = Table(Source(Path(truth), encoding, notes))
        edges.truth = read_truth(table, edges.names, truth_format, numbered=edges.numbered)
    elif truth is not None:
        edges.truth = _truth_of_object(truth, edges, notes)
    directed = edges.directed if directed is None else directed
    with checking:
        graph = build_graph(edges, directed=directed, weighted=weighted, notes=notes)
    if name is not None and not all(map(has_checksum, GRAPHS[name].files)):
        published = {"nodes": GRAPHS[name].nodes, "edges": GRAPHS[name].edges}
        check_counts(name, published, {"nodes": graph.n_nodes, "edges": graph.n_edges})
    return graph


def _truth_of_object(truth: Any, edges: Edges, notes: list[str]) -> Truth:
    count = len(edges.names)
    if isinstance(truth, Truth):
        return truth
    if isinstance(truth, str | os.PathLike):
        if truth not in edges.attributes:
            known = f" The nodes have: {', '.join(edges.attributes)}." if edges.attributes else ""
            raise InputError(f"{truth}: no such file, and no node attribute of that name.{known}")
        return truth_of_values(edges.attributes[str(truth)], count)
    if isinstance(truth, Mapping) or is_instance(truth, "pandas", "Series"):
        position_of = positions_of(edges.names)
        named = {str(key): value for key, value in truth.items()}
        if unknown := len(named.keys() - position_of.keys()):
            notes.append(f"Nodes with a class but not in the graph, ignored: {unknown:,}.")
        classes = {position_of[key]: named[key] for key in named if key in position_of}
        return truth_of_values(classes, count)
    if is_matrix(truth):
        return Truth(truth)
    values = truth.tolist() if isinstance(truth, np.ndarray) else list(truth)
    if len(values) != count:
        raise InputError(f"The truth has {len(values):,} entries for {count:,} nodes.")
    return truth_of_values(dict(enumerate(values)), count)
