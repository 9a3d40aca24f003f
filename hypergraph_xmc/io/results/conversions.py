"""A `Graph` as an object of another library."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.data.partitions import intersection


def cells_of(column: np.ndarray) -> list[Any]:
    """Return a column of attributes as plain values, with None where one is missing."""
    return np.where(is_missing(column), np.array(None), column).tolist()


def edge_columns(edges: EdgeList, taken: Container[str] = ()) -> dict[str, list[Any]]:
    """Return the weights and the attributes. A name that is `taken` gets the prefix `input_`."""
    return {"weight": edges.weights.tolist()} | {
        f"input_{name}" if name == "weight" or name in taken else name: cells_of(column)
        for name, column in edges.attributes.items()
    }


def networkx_of(graph: Graph, ids: Sequence[Any]) -> Any:
    """Return the nodes and every edge as it came. Parallel edges make it a multigraph."""
    import networkx as nx

    edges = graph.edge_list()
    pairs = edges.ends if graph.directed else np.sort(edges.ends, axis=1)
    is_parallel = len(edges) > 0 and intersection(*pairs.T).max() + 1 < len(edges)
    kinds = (nx.Graph, nx.MultiGraph), (nx.DiGraph, nx.MultiDiGraph)
    result = kinds[bool(graph.directed)][bool(is_parallel)]()
    result.add_nodes_from(ids)
    columns = edge_columns(edges)
    result.add_edges_from(
        (
            ids[a],
            ids[b],
            {name: cell for name, cell in zip(columns, row, strict=True) if cell is not None},
        )
        for (a, b), *row in zip(edges.ends.tolist(), *columns.values(), strict=True)
    )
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
