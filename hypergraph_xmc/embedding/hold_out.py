"""Setting edges aside for link prediction."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.runtime.checks import check_real
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator


def split_edges(
    graph: Graph, share: float, random_state: RandomState = None
) -> tuple[Graph, Graph]:
    """Return a graph for training, and one with up to `share` of the edges for testing.

    Every node that has an edge keeps one for training. A hypergraph is split as the ordinary graph
    of its pairs.
    """
    if check_real("The share of held-out edges", share, positive=True) >= 1:
        raise InputError(f"The share of held-out edges must be below 1, not {share}.")
    edges = (graph.adjacency if graph.directed else sparse.triu(graph.adjacency)).tocoo()
    order = generator(random_state).permutation(edges.nnz)
    ends = np.stack([edges.row[order], edges.col[order]], axis=1)
    needed = np.unique(ends, return_index=True)[1] // 2
    held = np.delete(order, needed)[::-1][: round(share * edges.nnz)]
    if not len(held):
        raise InputError(
            "No edge can be held out: the graph is too sparse, or the share too small."
        )
    test = csr_array((edges.data[held], (edges.row[held], edges.col[held])), edges.shape)
    test = test if graph.directed else test + test.T
    pairs = replace(graph, hyperedges=None)
    return replace(pairs, adjacency=graph.adjacency - test), replace(pairs, adjacency=test)
