"""Setting edges aside for link prediction."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hyperedges import without
from hypergraph_xmc.runtime.checks import check_real
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator


def split_edges(
    graph: Graph, share: float, random_state: RandomState = None
) -> tuple[Graph, Graph]:
    """Return a graph for training, and one with up to `share` of the edges for testing.

    Every node that has an edge keeps one for training. A hypergraph loses that share of its
    hyperedges, since the rest of a hyperedge would give a hidden pair away. The test edges are
    then the pairs that no other hyperedge holds.
    """
    if check_real("The share of held-out edges", share, positive=True) >= 1:
        raise InputError(f"The share of held-out edges must be below 1, not {share}.")
    random, adjacency, hyperedges = generator(random_state), graph.adjacency, graph.hyperedges
    if hyperedges is None:
        test = _some_edges(graph, share, random)
        rest = adjacency - test
    else:
        groups = np.flatnonzero(np.diff(hyperedges.indptr) > 1)
        order = random.permutation(groups)
        owners, members = hyperedges[order].nonzero()
        held = _spare(order, owners[np.unique(members, return_index=True)[1]], share)
        rest = without(adjacency, hyperedges[held])
        test = adjacency - adjacency * rest.astype(bool)
        hyperedges = hyperedges[np.setdiff1d(np.arange(hyperedges.shape[0]), held)]
    if not test.nnz:
        raise InputError(
            "No edge can be held out: the graph is too sparse, or the share too small."
        )
    return (
        replace(graph, adjacency=rest, hyperedges=hyperedges, edges=None),
        replace(graph, adjacency=test, hyperedges=None, edges=None),
    )


def _some_edges(graph: Graph, share: float, random: Generator) -> csr_array:
    edges = (graph.adjacency if graph.directed else sparse.triu(graph.adjacency)).tocoo()
    order = random.permutation(edges.nnz)
    ends = np.stack([edges.row[order], edges.col[order]], axis=1)
    held = _spare(order, np.unique(ends, return_index=True)[1] // 2, share)
    test = csr_array((edges.data[held], (edges.row[held], edges.col[held])), edges.shape)
    return test if graph.directed else test + test.T


def _spare(order: np.ndarray, needed: np.ndarray, share: float) -> np.ndarray:
    """Return a share of the edges from the end of `order`, but none at the `needed` places."""
    return np.delete(order, needed)[::-1][: round(share * len(order))]
