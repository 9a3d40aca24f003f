"""A `Graph` as an object of another library."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.data.partitions import intersection


def networkx_of(graph: Graph, ids: Sequence[Any], clean: Callable[[Any], Any] | None = None) -> Any:
    """Return the nodes and every edge as it came. Parallel edges make it a multigraph.

    `clean` is applied to the names and the values of the edges' attributes.
    """
    import networkx as nx

    edges = graph.edge_list()
    pairs = edges.ends if graph.directed else np.sort(edges.ends, axis=1)
    is_parallel = len(edges) > 0 and intersection(*pairs.T).max() + 1 < len(edges)
    kinds = (nx.Graph, nx.MultiGraph), (nx.DiGraph, nx.MultiDiGraph)
    result = kinds[bool(graph.directed)][bool(is_parallel)]()
    result.add_nodes_from(ids)
    values = [{"weight": weight} for weight in edges.weights.tolist()]
    for name, column in edges.attributes.items():
        name = "input_weight" if name == "weight" else clean(name) if clean else name
        for own, cell, lacks in zip(values, column.tolist(), is_missing(column), strict=True):
            own |= {} if lacks else {name: clean(cell) if clean else cell}
    ends = edges.ends.tolist()
    result.add_edges_from((ids[a], ids[b], own) for (a, b), own in zip(ends, values, strict=True))
    return result


def to_networkx(graph: Graph) -> Any:
    """Return a networkx graph with its edges' attributes and, where known, `classes` on nodes."""
    result, names = networkx_of(graph, graph.names), graph.names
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

    adjacency = graph.signed
    ends = torch.tensor(np.stack([entry_rows(adjacency), adjacency.indices]), dtype=torch.long)
    weights = torch.tensor(adjacency.data, dtype=torch.float32)
    names = list(graph.names)
    data = Data(edge_index=ends, edge_weight=weights, num_nodes=graph.n_nodes, names=names)
    if truth := graph.truth:
        single = np.where(truth.known, truth.membership.argmax(axis=1), -1)
        data.y = torch.tensor(truth.membership.toarray() if truth.overlapping else single)
    return data
