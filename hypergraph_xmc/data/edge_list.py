"""`EdgeList`: a graph's edges as they came, with what a matrix cannot hold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import canonical
from hypergraph_xmc.data.node_table import NodeTable
from hypergraph_xmc.data.partitions import intersection, of_groups

_NO_ATTRIBUTES = NodeTable()


@dataclass(frozen=True, eq=False, repr=False)
class EdgeList:
    """One row for each edge of the input, with its repeats.

    Attributes:
        ends: The source and the target of each edge, as rows of the graph.
        weights: The weight of each edge, which is negative if the edge repels.
        attributes: The edges' other columns.
        time: The attribute that holds the times, if there is one.
        layer: The attribute that holds the layers, if they are to be told apart.
        adds_up: Whether repeats add up. Otherwise the largest counts.
    """

    ends: np.ndarray
    weights: np.ndarray
    attributes: NodeTable = _NO_ATTRIBUTES
    time: str | None = None
    layer: str | None = None
    adds_up: bool = True

    @classmethod
    def of(cls, signed: csr_array, *, directed: bool) -> "EdgeList":
        """List the entries of a matrix. An undirected edge is listed once."""
        entries = (signed if directed else sparse.triu(signed)).tocoo()
        return cls(np.stack(entries.coords, axis=1), entries.data)

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"EdgeList({len(self):,} edges, attributes {list(self.attributes)})"

    def take(self, rows: np.ndarray) -> "EdgeList":
        """Return the edges that a mask picks."""
        attributes = self.attributes.take(np.flatnonzero(rows))
        return replace(
            self, ends=self.ends[rows], weights=self.weights[rows], attributes=attributes
        )

    def moved(self, positions: np.ndarray) -> "EdgeList":
        """Give each node a new position, and drop the edges of those that get −1."""
        ends = positions[self.ends].astype(np.int32)
        return replace(self, ends=ends).take(ends.min(axis=1) >= 0)

    def followed_by(self, other: "EdgeList") -> "EdgeList":
        """Return these edges and then those of `other`."""
        return replace(
            self,
            ends=np.concatenate([self.ends, other.ends]),
            weights=np.append(self.weights, other.weights),
            attributes=self.attributes.followed_by(len(self), other.attributes, len(other)),
        )

    def merged(self, groups: np.ndarray, *, directed: bool) -> tuple["EdgeList", np.ndarray]:
        """Merge the repeats within each group of edges. Also return the group of each result."""
        ends = self.ends if directed else np.sort(self.ends, axis=1)
        kinds = intersection(intersection(*ends.T), 2 * groups + (self.weights < 0))
        firsts = of_groups(np.arange(len(self)), kinds)
        sizes = np.zeros(len(firsts))
        (np.add if self.adds_up else np.maximum).at(sizes, kinds, np.abs(self.weights))
        return EdgeList(ends[firsts], np.copysign(sizes, self.weights[firsts])), groups[firsts]

    def matrices(self, size: int, *, directed: bool) -> tuple[csr_array, csr_array | None]:
        """Return the sums of the attracting edges, and those of the repelling ones or None."""

        def summed(rows: np.ndarray) -> csr_array:
            arcs = csr_array((np.abs(self.weights[rows]), self.ends[rows].T), (size, size))
            return canonical(arcs if directed else arcs + arcs.T, np.float64, "edges' matrix")

        repels = self.weights < 0
        return summed(~repels), summed(repels) if repels.any() else None
