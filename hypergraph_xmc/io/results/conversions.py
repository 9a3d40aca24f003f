"""A `Graph` as an object of another library."""

from typing import Any

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows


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
