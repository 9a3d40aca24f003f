"""The part of a graph that is trained on: the nodes that have an edge, with weights near 1."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entries_where, entry_rows, with_values
from hypergraph_xmc.runtime.errors import InputError


class Linked(NamedTuple):
    """The edges among the linked nodes.

    Attributes:
        adjacency: The symmetric weights of the edges that attract.
        hyperedges: In a hypergraph, the hyperedges that those come from.
        forward: In a directed graph, the share of each entry that goes from its row to its column.
        repulsion: In a signed graph, the symmetric weights of the edges that repel.
        repeats: In a graph with layers, the number of their edges that an entry stands for.
    """

    adjacency: csr_array
    hyperedges: csr_array | None = None
    forward: np.ndarray | None = None
    repulsion: csr_array | None = None
    repeats: float = 1.0

    @classmethod
    def of(cls, graph: Graph) -> "Linked":
        """Leave out the graph's isolated nodes."""
        if not graph.linked.any():
            kind = "edge" if graph.repulsion is None else "positive edge"
            raise InputError(
                f"The graph has no {kind} between two different nodes, so it has no structure."
            )

        def among(matrix: csr_array | None) -> csr_array | None:
            is_whole = matrix is None or graph.linked.all()
            return matrix if is_whole else csr_array(matrix)[graph.linked][:, graph.linked]

        edges = among(graph.adjacency), among(graph.repulsion)
        linked = cls.of_edges(*edges, directed=graph.directed)
        if graph.edges is not None and graph.edges.layer is not None:
            pairs, rows = graph.undirected().adjacency.data, graph.edges.weights.clip(0)
            repeats = _effective_count(rows) / (_effective_count(pairs) / 2)
            linked = linked._replace(repeats=max(1.0, repeats))
        if graph.hyperedges is None:
            return linked
        return linked._replace(hyperedges=near_one(graph.hyperedges[:, graph.linked]))

    @classmethod
    def of_edges(
        cls, attraction: csr_array, repulsion: csr_array | None, *, directed: bool
    ) -> "Linked":
        """Scale the weights to a mean of 1, and keep any directions apart from them."""
        if repulsion is not None:
            repulsion = near_one(repulsion, attraction) if repulsion.nnz else None
        adjacency = near_one(attraction)
        if not directed:
            return cls(adjacency, repulsion=repulsion)
        # Complex entries give both directions of a pair in one pass.
        both = csr_array(adjacency + 1j * adjacency.T)
        weights = both.data.real + both.data.imag
        repulsion = None if repulsion is None else csr_array(repulsion + repulsion.T)
        return cls(with_values(both, weights), None, both.data.real / weights, repulsion)

    @property
    def arcs(self) -> csr_array:
        """The weights that go from each row to each column."""
        if self.forward is None:
            return self.adjacency
        arcs = with_values(self.adjacency, self.adjacency.data * self.forward)
        return entries_where(arcs, self.forward > 0)

    def steps(self, backward: float) -> csr_array:
        """Return the weights of a walk that takes an arc `backward` at this share of its weight.

        Each node keeps its total, so a walk that meets a dead end turns back.
        """
        if self.forward is None:
            return self.adjacency
        rows, weights = entry_rows(self.adjacency), self.adjacency.data
        own = weights * (self.forward + backward * (1 - self.forward))
        factors = np.bincount(rows, weights) / np.bincount(rows, own)
        return with_values(self.adjacency, own * factors[rows])


def linked_adjacency(graph: Graph) -> csr_array:
    """Return the symmetric adjacency among the nodes that have an edge, with weights near 1."""
    return Linked.of(graph.undirected()).adjacency


def _effective_count(weights: np.ndarray) -> float:
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares @ shares))


def near_one(matrix: csr_array, unit: csr_array | None = None) -> csr_array:
    """Divide by the mean of the `unit`, or by its own, so that sums and squares stay in range."""
    own = (matrix if unit is None else unit).data
    if own.min() == (largest := own.max()) == 1:
        return matrix
    with np.errstate(over="ignore"):
        weights = (matrix.data / largest).clip(1e-30, 1e12)
    return with_values(matrix, weights / (own / largest).clip(1e-30).mean())
