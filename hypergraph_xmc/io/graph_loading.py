"""`load_graph`: the entry point for files, named data sets and other libraries' graphs."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.names import is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import NodeFeatures
from hypergraph_xmc.io.datasets.downloads import has_checksum
from hypergraph_xmc.io.datasets.graphs import GRAPHS, check_counts, unknown_name
from hypergraph_xmc.io.graphs.edges import DUPLICATES, Edges, GraphOptions, Merging, build_graph
from hypergraph_xmc.io.graphs.formats import read_graph_file
from hypergraph_xmc.io.graphs.hypergraphs import hypergraph_of_incidence
from hypergraph_xmc.io.graphs.node_tables import count_missing, features_of_attributes, node_rows
from hypergraph_xmc.io.graphs.objects import edges_of_object, hypergraph_of_object, is_matrix
from hypergraph_xmc.io.graphs.points import edges_of_anndata, edges_of_points
from hypergraph_xmc.io.graphs.truth import (
    are_communities,
    holds_memberships,
    notes_on_truth,
    read_truth,
    truth_of_communities,
    truth_of_table,
    truth_of_values,
)
from hypergraph_xmc.io.graphs.two_mode import check_two_mode, note_on_sides
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import is_frame, is_instance, table_of_frame, texts_of
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError, warn_of_notes
from hypergraph_xmc.runtime.pipes import is_readable

UNUSED_FEATURES = (
    'The nodes have features, which were not used. To train on them, pass features="x" in Python, '
    "or --features x."
)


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
    two_mode: bool = False,
    features: Any = None,
    nodes: Any = None,
    weight: str | None = None,
    duplicates: str | None = None,
    source_column: str | int | None = None,
    target_column: str | int | None = None,
    time: str | int | None = None,
    layer: str | int | None = None,
    node_separator: str | None = None,
    sheet: str | int | Sequence[str | int] = (),
    neighbors: int | None = None,
) -> Graph:
    """Load a graph. Self-loops are dropped, repeated edges add up, and negative ones repel.

    Whatever is merged, dropped or assumed gives a warning, and stays in `Graph.notes`.

    Args:
        source: A path; a data set's name; a networkx or igraph graph; a matrix; a table of pandas,
            Polars or Arrow; a list of edge tuples; a torch-geometric `Data`; an `AnnData`; or a
            `Graph`. A list of sets gives a hypergraph, and so do the labels of a `Corpus`.
        truth: A path; the name of a node attribute; a mapping from node to class or classes; one
            class per node; a list of sets of nodes; or a nodes × classes matrix.
        directed: Whether to keep directions. By default, only if the input declares them.
        weighted: Whether to keep weights. Signs are always kept.
        format: The file's format. By default, it is detected from the name and the content. With
            "hyperedges", each line, item or row is a group of nodes. With "incidence", each column
            of a matrix is a group of nodes. With "points", each row is a point, which is linked to
            its nearest.
        truth_format: "table", "communities" or "column". By default, it is detected.
        header: Whether an edge list has a header. By default, it is detected.
        encoding: The encoding of text files.
        two_mode: Whether the two columns, or a matrix's rows and columns, are different kinds of
            node.
        features: Node features to train on: a path; a DataFrame; a mapping from node to its row; a
            matrix with row i for node `i`; the names of node attributes; or "x" for the features of
            a `Data`. False uses no features, and omits the note about unused ones.
        nodes: Names and attributes that only describe the nodes: a path, a DataFrame or a mapping.
        weight: The column or attribute that holds the weights. By default, it is found by name.
        duplicates: Whether a repeated edge gets the "sum" or the "max" of its weights. By default
            it is the sum, unless weights are not kept.
        source_column, target_column, time: The columns that hold these parts of an edge, by heading
            or by number from 1. By default, they are found by their headings or content.
        layer: The column or attribute that gives each edge's kind. By default, all are of one kind.
        node_separator: The sign between several nodes in one cell, or "none".
        sheet: The sheet of a workbook, by name or by number from 1. Further ones are for the
            workbooks of `nodes`, `features` and `truth`.
        neighbors: The number of nearest points that each is linked to. By default it is 15, and an
            `AnnData` keeps its own graph.

    Example:
        >>> load_graph([("ann", "bob"), ("bob", "ann"), ("bob", "eve")])
        Graph(3 nodes, 2 edges)
    """
    check_choice("duplicates", duplicates or "sum", DUPLICATES)
    notes: list[str] = []
    more: dict[str, Any] = {}
    if isinstance(source, Graph):
        is_plain = not two_mode and all(
            option is None for option in (truth, features, nodes, time, layer)
        )
        if is_plain and weighted and directed in (None, source.directed):
            return source
        notes = [note for note in source.notes if features is None or note != UNUSED_FEATURES]
        more = {"features": source.features, "described_by": source.described_by}
    is_incidence = format == "incidence"
    format, two_mode = (None, True) if is_incidence else (format, two_mode)
    checking: Callable[[], AbstractContextManager[None]] = nullcontext
    columns = source_column, target_column, time, layer
    name, options = None, GraphOptions(header, weighted, weight, two_mode, *columns, node_separator)
    options = options._replace(neighbors=neighbors, truth=truth if isinstance(truth, str) else None)
    is_path = isinstance(source, str | os.PathLike)
    file = Source(Path(source if is_path else ""), encoding, notes, sheets=texts_of(sheet))
    has_points = format in ("points", "h5ad") or file.suffix == ".h5ad" or _is_anndata(source)
    if neighbors is not None and not has_points:
        raise InputError("--neighbors is for points. Pass --format points too.")
    if not is_path:
        edges = _edges_of_object(source, format, options, notes)
    elif is_readable(source):
        edges = read_graph_file(file, format, options)
        checking = partial(file.parsing, "graph data")
    elif (name := str(source).lower()) in GRAPHS:
        # These graphs are published, and studied, without repeats.
        edges, duplicates = GRAPHS[name].read(), duplicates or "max"
    else:
        raise unknown_name(str(source), GRAPHS)
    with checking():
        if two_mode:
            check_two_mode(edges)
        if is_incidence:
            edges = hypergraph_of_incidence(edges, notes)
    if edges.sides is not None and not isinstance(source, Graph):
        notes.append(note_on_sides(edges))
    if nodes is not None:
        more["described_by"] = _describe(edges, nodes, file)
    if features is not None:
        more["features"] = None if features is False else _features(edges, features, file)
    elif edges.unused_features is not None:
        notes.append(UNUSED_FEATURES)
    if isinstance(truth, str | os.PathLike) and is_readable(truth):
        edges.truth = read_truth(
            file.sibling(truth), edges.names, truth_format, numbered=edges.numbered
        )
    elif truth is not None:
        edges.truth = _truth_of_object(truth, edges, notes)
    if truth is not None and edges.truth:
        notes += notes_on_truth(edges.truth)
    _check_roles(edges, directed, options)
    merging = Merging(
        edges.directed if directed is None else directed,
        weighted,
        duplicates or ("sum" if weighted else "max"),
    )
    with checking():
        graph = build_graph(edges, merging, notes, **more)
    if name is not None and not all(map(has_checksum, GRAPHS[name].files)):
        published = {"nodes": GRAPHS[name].nodes, "edges": GRAPHS[name].edges}
        check_counts(name, published, {"nodes": graph.n_nodes, "edges": graph.n_edges})
    warn_of_notes(graph.notes, source.notes if isinstance(source, Graph) else ())
    return graph


def _is_anndata(thing: Any) -> bool:
    return is_instance(thing, "anndata", "AnnData")


def _edges_of_object(
    thing: Any, format: str | None, options: GraphOptions, notes: list[str]
) -> Edges:
    if _is_anndata(thing):
        return edges_of_anndata(thing, options, notes)
    if format == "points":
        return edges_of_points(thing, options, notes)
    if format == "hyperedges":
        return hypergraph_of_object(thing, notes)
    return edges_of_object(thing, notes, options)


def _check_roles(edges: Edges, directed: bool | None, options: GraphOptions) -> None:
    """Refuse an option that this kind of input cannot follow."""
    kind = "This input" if edges.hyperedges is None else "A hypergraph"
    for role in ("time", "layer"):
        if (name := getattr(options, role)) is not None and getattr(edges, role) is None:
            raise InputError(f"{kind} has no {role}s. Its edges need the attribute {name!r}.")
    if directed and edges.hyperedges is not None:
        raise InputError("A hypergraph has no directions. Drop --directed.")


def _describe(edges: Edges, nodes: Any, file: Source) -> tuple[str, ...]:
    """Add a table's columns to the attributes of the nodes, and return their headings."""
    rows = node_rows(nodes, edges.names, file)
    if not rows.values.table:
        raise InputError("The descriptions of the nodes must be a table with named columns.")
    table = rows.aligned(edges.names, "descriptions", file.notes).table
    edges.attributes |= {name: dict(enumerate(table[name].tolist())) for name in table}
    return tuple(table)


def _features(edges: Edges, given: Any, file: Source) -> NodeFeatures:
    count, notes = len(edges.names), file.notes
    if isinstance(given, str) and not is_readable(given):
        given = (
            [given] if given in edges.attributes else [name.strip() for name in given.split(",")]
        )
    if edges.unused_features is not None and (given is True or _are_names(given, ["x"])):
        features = node_rows(edges.unused_features, edges.names, file).values
    elif _are_names(given, edges.attributes):
        features = features_of_attributes({name: edges.attributes[name] for name in given}, count)
    elif given is True or (isinstance(given, list) and _are_names(given, given)):
        known = f" The nodes have: {', '.join(edges.attributes)}." if edges.attributes else ""
        named = "x" if given is True else ",".join(given)
        raise InputError(f"{named}: no such file, and no node attribute of that name.{known}")
    else:
        features = node_rows(given, edges.names, file).aligned(edges.names, "features", notes)
    if len(features.known) != count:
        raise InputError(f"There are {len(features.known):,} rows of features for {count:,} nodes.")
    if missing := count_missing(features):
        notes.append(f"Missing values among the features, each taken as typical: {missing:,}.")
    return features


def _are_names(given: Any, known: Container[str]) -> bool:
    is_listed = isinstance(given, list | tuple) and len(given) > 0
    return is_listed and all(isinstance(name, str) and name in known for name in given)


def _truth_of_object(truth: Any, edges: Edges, notes: list[str]) -> Truth:
    count = len(edges.names)
    if isinstance(truth, Truth):
        return truth
    if isinstance(truth, str | os.PathLike):
        if truth not in edges.attributes:
            known = f" The nodes have: {', '.join(edges.attributes)}." if edges.attributes else ""
            raise InputError(f"{truth}: no such file, and no node attribute of that name.{known}")
        return truth_of_values(edges.attributes[str(truth)], count)
    if is_instance(truth, "igraph", "Clustering") or is_instance(truth, "igraph", "Cover"):
        return truth_of_values(dict(enumerate(truth.membership[:count])), count)
    if is_frame(truth) and not holds_memberships(truth):
        table = table_of_frame(truth, notes)
        if len(table.headings) > 1:
            return truth_of_table(table, edges.names)
        is_numbered = all(map(is_plain_integer, edges.names))
        truth = table.read([0])[0].cells
        truth = dict(enumerate(truth)) if is_numbered else truth
    elif is_matrix(truth) and np.shape(truth)[1] == 1 and not holds_memberships(truth):
        truth = np.asarray(truth).ravel()
    if isinstance(truth, Mapping) or is_instance(truth, "pandas", "Series"):
        position_of = positions_of(edges.names)
        named = {str(key): value for key, value in truth.items()}
        if named.keys().isdisjoint(position_of) and are_communities([*named.values()], edges.names):
            return truth_of_communities([*named.values()], edges.names, notes)
        if unknown := len(named.keys() - position_of.keys()):
            notes.append(f"Nodes with a class but not in the graph, ignored: {unknown:,}.")
        classes = {position_of[key]: named[key] for key in named if key in position_of}
        return truth_of_values(classes, count)
    if is_matrix(truth):
        return Truth(truth)
    values = truth.tolist() if isinstance(truth, np.ndarray) else list(truth)
    if are_communities(values, edges.names):
        return truth_of_communities(values, edges.names, notes)
    if len(values) != count:
        raise InputError(f"The truth has {len(values):,} entries for {count:,} nodes.")
    return truth_of_values(dict(enumerate(values)), count)
