"""Graphs of other libraries, in and out: networkx, pandas, torch-geometric, scipy and lists."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.io.graphs.edge_columns import named_columns
from hypergraph_xmc.io.graphs.edges import Edges, edges_of_codes, edges_of_matrix, first_mentions
from hypergraph_xmc.io.graphs.truth import truth_of_values
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_WEIGHT_ATTRIBUTES = "weight", "Weight", "value"


def is_instance(thing: Any, module: str, class_name: str) -> bool:
    """Test a type without importing its library: if the caller has one, it is imported."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], class_name))


def is_matrix(thing: Any) -> bool:
    """Tell whether something is an array, tensor or frame of two dimensions, unlike a list."""
    return not isinstance(thing, Sequence) and np.ndim(thing) == 2


def edges_of_object(thing: Any) -> Edges:
    """Return the edges of any supported object."""
    if isinstance(thing, Graph):
        edges = edges_of_matrix(thing.adjacency, thing.names)
        edges.directed = thing.directed
        edges.truth = thing.truth
        edges.attributes = {name: dict(enumerate(own)) for name, own in thing.attributes.items()}
        return edges
    if is_instance(thing, "networkx", "Graph"):
        return edges_of_networkx(thing)
    if is_instance(thing, "pandas", "DataFrame"):
        return _edges_of_frame(thing)
    if is_instance(thing, "torch_geometric.data", "Data"):
        return _edges_of_data(thing)
    if isinstance(thing, list | tuple) and thing and all(isinstance(row, tuple) for row in thing):
        return _edges_of_tuples(thing)
    if sparse.issparse(thing) or isinstance(thing, np.ndarray | list):
        return edges_of_matrix(thing)
    raise InputError(
        f"A {type(thing).__name__} is not a graph. Give a path, a data set's name, a networkx "
        "graph, a square matrix, a DataFrame, a list of edge tuples or a torch-geometric Data."
    )


def _weights(values: Any) -> np.ndarray:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"An edge weight is not a number: {error}.") from error


def edges_of_networkx(graph: Any) -> Edges:
    """Return a networkx graph's edges, weighted by `weight` or else by a numeric `value`."""
    positions = {node: position for position, node in enumerate(graph)}
    links = list(graph.edges(data=True))
    key = next((key for key in _WEIGHT_ATTRIBUTES if any(key in data for *_, data in links)), None)
    values = [data.get(key, 1) for *_, data in links]
    if key == "value" and any(isinstance(value, str) for value in values):
        key = None
    attributes: dict[str, dict[int, Any]] = defaultdict(dict)
    for node, data in graph.nodes(data=True):
        for name, value in data.items():
            attributes[str(name)][positions[node]] = value
    names = [str(node) for node in positions]
    sources = np.array([positions[link[0]] for link in links], np.int32)
    targets = np.array([positions[link[1]] for link in links], np.int32)
    weights = _weights(values) if key else None
    return Edges(names, sources, targets, weights, graph.is_directed(), attributes=dict(attributes))


def _edges_of_tuples(rows: Any) -> Edges:
    if {len(row) for row in rows} not in ({2}, {3}):
        raise InputError("Edges must all be (source, target) or all be (source, target, weight).")
    edges = edges_of_codes(*first_mentions(str(end) for row in rows for end in row[:2]))
    edges.weights = _weights([row[2] for row in rows]) if len(rows[0]) > 2 else None
    return edges


def _edges_of_frame(frame: Any) -> Edges:
    import pandas as pd

    headings = [str(heading) for heading in frame.columns]
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    square = headings == [str(name) for name in frame.index]
    if square and not (unnamed and len(headings) <= 3 and np.any(np.diag(frame))):
        return edges_of_matrix(_weights(frame), headings)
    if len(headings) < 2:
        raise InputError("A DataFrame of edges needs a source and a target column.")
    *_, source, target, weight = named_columns(headings)
    if unnamed and len(headings) > 2:
        weight = 2
    ends = frame.iloc[:, [source, target]]
    if ends.isna().any(axis=None):
        raise InputError(f"Row {ends.isna().any(axis=1).idxmax()!r} of the DataFrame lacks an end.")
    kind = None if ends.dtypes.nunique() == 1 else object
    positions, values = pd.factorize(ends.to_numpy(kind).ravel())
    codes, names = first_mentions(map(str, values))
    edges = edges_of_codes(codes[positions], names)
    edges.weights = None if weight is None else _weights(frame.iloc[:, weight])
    return edges


def _edges_of_data(data: Any) -> Edges:
    def array(name: str) -> Any:
        return data[name].detach().cpu().numpy() if name in data else None

    pairs = array("edge_index")
    weights = array("edge_weight")
    classes = array("y")
    count = data.num_nodes
    if pairs is None or (pairs.size and not 0 <= pairs.min() <= pairs.max() < count):
        raise InputError("The Data needs an edge_index whose entries are below num_nodes.")
    limits.check_size("nodes", count, limits.NODES)
    names = data["names"] if "names" in data else range(count)
    edges = Edges([str(name) for name in names], pairs[0], pairs[1], mirrored=True)
    edges.weights = None if weights is None else _weights(weights).ravel()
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


def to_networkx(graph: Graph) -> Any:
    """Return a networkx graph with `weight` on edges and, where known, `classes` on nodes."""
    import networkx as nx

    result = nx.DiGraph() if graph.directed else nx.Graph()
    names = np.array(graph.names, dtype=object)
    adjacency = graph.adjacency
    result.add_nodes_from(graph.names)
    ends = names[entry_rows(adjacency)], names[adjacency.indices]
    result.add_weighted_edges_from(zip(*ends, adjacency.data.tolist(), strict=True))
    if graph.truth:
        for node, known in zip(*graph.truth.membership.nonzero(), strict=True):
            result.nodes[names[node]].setdefault("classes", []).append(graph.truth.names[known])
    return result


def to_torch_geometric(graph: Graph) -> Any:
    """Return a `Data` with `edge_index`, `edge_weight`, `names` and, where known, `y`.

    `y` holds each node's class, or −1; for overlapping classes it is a 0/1 matrix.
    """
    import torch
    from torch_geometric.data import Data

    adjacency = graph.adjacency
    ends = torch.tensor(np.stack([entry_rows(adjacency), adjacency.indices]), dtype=torch.long)
    weights = torch.tensor(adjacency.data, dtype=torch.float32)
    names = list(graph.names)
    data = Data(edge_index=ends, edge_weight=weights, num_nodes=graph.n_nodes, names=names)
    if truth := graph.truth:
        single = np.where(truth.known, truth.membership.argmax(axis=1), -1)
        data.y = torch.tensor(truth.membership.toarray() if truth.overlapping else single)
    return data
