"""Graphs of other libraries: networkx, igraph, pandas, torch-geometric, scipy and lists."""

from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.io.graphs.attributes import (
    EdgeCollector,
    note_on_weights,
    weight_candidates,
    with_edge_values,
)
from hypergraph_xmc.io.graphs.edges import (
    DEFAULT_OPTIONS,
    Edges,
    GraphOptions,
    as_weights,
    edges_of_ids,
    edges_of_matrix,
)
from hypergraph_xmc.io.graphs.hypergraphs import hypergraph_of_rows, hypergraph_of_sets
from hypergraph_xmc.io.graphs.matrix_tables import edges_of_matrix_table, graph_of_table
from hypergraph_xmc.io.graphs.truth import truth_of_values
from hypergraph_xmc.io.graphs.two_mode import (
    edges_of_biadjacency,
    with_ends_apart,
    with_marked_sides,
)
from hypergraph_xmc.io.tables.table import is_frame, is_instance, table_of_frame
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

Note = Callable[[str], None]


def is_matrix(thing: Any) -> bool:
    """Tell whether something is an array, tensor or frame of two dimensions, unlike a list."""
    return not isinstance(thing, Sequence) and np.ndim(thing) == 2


def edges_of_object(thing: Any, notes: list[str], options: GraphOptions = DEFAULT_OPTIONS) -> Edges:
    """Return the edges of any supported object."""

    def note(remark: str) -> None:
        notes.append(remark[0].upper() + remark[1:])

    two_mode = options.two_mode
    if isinstance(thing, Graph):
        return _edges_of_graph(thing, options)
    if isinstance(thing, Corpus):
        return _edges_of_corpus(thing, notes)
    if is_instance(thing, "networkx", "Graph"):
        return _edges_of_networkx(thing, options, note)
    if is_instance(thing, "igraph", "Graph"):
        return _edges_of_igraph(thing, options, note)
    if is_frame(thing):
        is_pivot = getattr(thing.columns, "name", None) is not None
        read = edges_of_matrix_table if is_pivot else graph_of_table
        return read(table_of_frame(thing, notes), options)
    if is_instance(thing, "torch_geometric.data", "Data"):
        return _edges_of_data(thing, options, note)
    if _holds_only(thing, tuple) and not isinstance(thing, Mapping):
        edges = _edges_of_tuples(thing, options, note)
        return with_ends_apart(edges) if two_mode else edges
    if _holds_only(thing, set | frozenset):
        if isinstance(thing, Mapping) and any(thing.keys() & one for one in thing.values()):
            note(
                "each set was read as a group, without its key. If the sets hold their keys' "
                "neighbours, give networkx.Graph(the mapping)."
            )
        return hypergraph_of_sets(thing, notes)
    if sparse.issparse(thing) or isinstance(thing, np.ndarray | list):
        return _edges_of_array(thing, two_mode=two_mode)
    raise InputError(
        f"A {type(thing).__name__} is not a graph. Give a path, a data set's name, a networkx or "
        "igraph graph, a matrix, a DataFrame, a list of edge tuples or of sets of nodes, or a "
        "torch-geometric Data."
    )


def hypergraph_of_object(thing: Any, notes: list[str]) -> Edges:
    """Return the hypergraph of some collections of nodes, or of the rows of a matrix."""
    if isinstance(thing, Graph | Corpus):
        return edges_of_object(thing, notes)
    if is_instance(thing, "pandas", "DataFrame"):
        return hypergraph_of_rows(as_weights(thing), list(map(str, thing.columns)), notes)
    if sparse.issparse(thing) or (is_matrix(thing) and np.isin(thing, (0, 1)).all()):
        return hypergraph_of_rows(thing, None, notes)
    return hypergraph_of_sets(thing, notes)


def _holds_only(thing: Any, kind: Any) -> bool:
    items = thing.values() if isinstance(thing, Mapping) else thing
    is_filled = isinstance(thing, list | tuple | Mapping) and len(thing) > 0
    return is_filled and all(isinstance(item, kind) for item in items)


def _edges_of_graph(graph: Graph, options: GraphOptions) -> Edges:
    rows = graph.edge_list()
    edges = Edges(graph.names, rows.ends[:, 0], rows.ends[:, 1], rows.weights, distinct=True)
    edges.values, edges.two_way = rows.attributes, None if graph.directed else rows.weights != 0
    edges.time, edges.layer = (
        own if given is None else [*edges.values][weight_candidates([*edges.values], str(given))[0]]
        for own, given in ((rows.time, options.time), (rows.layer, options.layer))
    )
    edges.directed, edges.truth = graph.directed, graph.truth
    edges.hyperedges, edges.sides, edges.ids = graph.hyperedges, graph.sides, graph.ids
    edges.attributes = {name: dict(enumerate(own)) for name, own in graph.attributes.items()}
    return edges


def _edges_of_corpus(corpus: Corpus, notes: list[str]) -> Edges:
    notes += [*corpus.notes, "The nodes are the labels, and each example's labels are a hyperedge."]
    edges = hypergraph_of_rows(corpus.labels, corpus.label_names, notes)
    edges.ids = corpus.label_ids
    return edges


def _edges_of_array(matrix: Any, *, two_mode: bool) -> Edges:
    if isinstance(matrix, list) and len({len(row) for row in matrix if isinstance(row, Sized)}) > 1:
        raise InputError('These rows differ in length. For groups, pass format="hyperedges".')
    if two_mode:
        return edges_of_biadjacency(matrix)
    edges = edges_of_matrix(matrix)
    edges.ids = range(len(edges.names))
    return edges


def _edges_of_networkx(graph: Any, options: GraphOptions, note: Note) -> Edges:
    collector = EdgeCollector(options, note, directed=graph.is_directed())
    for node, values in graph.nodes(data=True):
        collector.add_node(node, values)
    for source, target, values in graph.edges(data=True):
        collector.add_edge(source, target, values, is_arc=graph.is_directed())
    return collector.edges()


def _edges_of_igraph(graph: Any, options: GraphOptions, note: Note) -> Edges:
    """Read an igraph graph. Nodes are named by `name` if it is unique, and else by number."""
    attributes = {name: dict(enumerate(graph.vs[name])) for name in graph.vs.attributes()}
    named = graph.vs["name"] if "name" in attributes else []
    is_named = None not in named and len(set(map(str, named))) == graph.vcount()
    ids = named if is_named else range(graph.vcount())
    sources, targets = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    edges = Edges(list(map(str, ids)), sources, targets, directed=graph.is_directed(), ids=ids)
    edges.attributes, edges.numbered = attributes, not is_named
    columns = {
        name: {edge: value for edge, value in enumerate(graph.es[name]) if value is not None}
        for name in graph.es.attributes()
    }
    return with_marked_sides(with_edge_values(edges, columns, options, note))


def _edges_of_tuples(rows: Any, options: GraphOptions, note: Note) -> Edges:
    advice = 'For groups of nodes, pass format="hyperedges".'
    if {len(row) for row in rows} not in ({2}, {3}):
        raise InputError(
            f"Edges must all be (source, target) or all be (source, target, weight). {advice}"
        )
    edges = edges_of_ids([end for row in rows for end in row[:2]])[0]
    if all(isinstance(row[-1], Mapping) for row in rows):  # As from `edges(data=True)`.
        columns = {
            str(name): {at: row[-1][name] for at, row in enumerate(rows) if name in row[-1]}
            for name in dict.fromkeys(name for row in rows for name in row[-1])
        }
        edges = with_edge_values(edges, columns, options, note)
    elif len(rows[0]) > 2:
        try:
            edges.weights = as_weights([row[2] for row in rows])
        except InputError as error:
            raise InputError(f"{error} Of triples, give only the two ends. {advice}") from error
    return edges


def _edges_of_data(data: Any, options: GraphOptions, note: Note) -> Edges:
    """Return the edges of a torch-geometric `Data`, with `y` as the truth."""

    def array(name: str) -> Any:
        return data[name].detach().cpu().numpy() if name in data else None

    pairs = array("edge_index")
    weights = array(name) if (name := _weight_of_data(data, options, note)) else None
    classes = array("y")
    count = data.num_nodes
    if pairs is None or (pairs.size and not 0 <= pairs.min() <= pairs.max() < count):
        raise InputError("The Data needs an edge_index whose entries are below num_nodes.")
    limits.check_size("nodes", count, limits.NODES)
    names = data["names"] if "names" in data else range(count)
    edges = Edges([str(name) for name in names], pairs[0], pairs[1], ids=names)
    edges.unused_features = getattr(data, "x", None)
    edges.weights = None if weights is None else as_weights(weights).ravel()
    if len(edges.names) != count or (weights is not None and weights.size != pairs.shape[1]):
        raise InputError("The Data needs one name per node and one edge_weight per edge, or none.")
    if classes is not None and classes.shape[:1] == (count,):
        if classes.size > count:
            edges.truth = Truth(classes)
        elif classes.dtype.kind in "iub":
            numbered = enumerate(classes.ravel().tolist())
            known = {node: value for node, value in numbered if value >= 0}
            edges.truth = truth_of_values(known, count)
    return edges


def _weight_of_data(data: Any, options: GraphOptions, note: Note) -> str | None:
    """Choose among the tensors with a row per edge. `edge_attr` may hold anything."""
    count = data.num_edges
    keys = [key for key in data.to_dict() if key != "edge_index" and hasattr(data[key], "numel")]
    keys = [key for key in keys if key.startswith("edge_") or key in ("weight", options.weight)]
    if options.weight is not None:
        return str(keys[weight_candidates(keys, options.weight)[0]])
    usable = ["edge_weight"] * ("edge_weight" in keys) + [
        key
        for key in ("weight", "edge_attr")
        if key in keys and data[key].numel() == count and (key == "weight" or data[key].gt(0).all())
    ]
    chosen = next(iter(usable), None)
    if options.weighted:
        ignored = [key for key in keys if key != chosen]
        note_on_weights(chosen if chosen == "edge_attr" else None, ignored, note)
    return chosen
