"""Louvain and Leiden, which maximise modularity, to show beside a result.

Both number the communities by decreasing size, and give −1 to isolated nodes.
"""

import random
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import linked_adjacency
from hypergraph_xmc.data.partitions import by_size
from hypergraph_xmc.partitioning import moves
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.runtime.seeds import generator

# By default, igraph would iterate until nothing moves, which may never happen if moves are tied.
_MOST_ITERATIONS = 100
_LEAST_GAIN = 1e-12


def louvain(graph: Graph, seed: int | None) -> np.ndarray:
    """Return Louvain's communities (Blondel et al., 2008)."""
    network = Network.of(linked_adjacency(graph.undirected()))
    labels = moves.louvain(network, Objective.modularity(network), generator(seed))
    return _of_all_nodes(graph, labels)


def leiden(graph: Graph, seed: int | None, resolution: float = 1.0) -> np.ndarray | None:
    """Return igraph's Leiden communities (Traag et al., 2019), or None if it is not installed."""
    try:
        import igraph
    except ImportError:
        return None
    edges = sparse.triu(linked_adjacency(graph.undirected()), format="coo")
    network = igraph.Graph(edges.shape[0], np.column_stack(edges.coords).tolist())
    igraph.set_random_number_generator(random.Random(int(generator(seed).integers(2**63))))
    try:
        labels = _iterated(network, edges.data.tolist(), resolution)
    finally:
        # Restore igraph's default, since igraph cannot tell us which generator was in use before.
        igraph.set_random_number_generator(random)
    return _of_all_nodes(graph, np.array(labels))


def _iterated(network: Any, weights: list[float], resolution: float) -> list[int]:
    """Repeat Leiden from its own result until the modularity stops rising."""
    labels, quality = list(range(network.vcount())), -np.inf
    for _ in range(_MOST_ITERATIONS):
        found = network.community_leiden(
            "modularity", weights, resolution, initial_membership=labels, n_iterations=1
        )
        if found.quality <= quality + _LEAST_GAIN:
            break
        labels, quality = found.membership, found.quality
    return labels


def _of_all_nodes(graph: Graph, linked_labels: np.ndarray) -> np.ndarray:
    labels = np.full(graph.n_nodes, -1)
    labels[graph.linked] = by_size(linked_labels)
    return labels
