"""`Ties`: what a graph's edges and weights tell a map."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.search.sparse_products import largest_per_row

# A node's say falls with this power of its degree. Otherwise the hubs' many edges would decide the
# map, although each node wants to lie near its own neighbours as much as any other does.
_SAY = 0.35
# An edge counts with this power of its relative weight.
_EMPHASIS = 0.2
# Relative weights count up to this factor from the usual one, in nats.
_WIDEST_SHIFT = 4
# Where nearly all pairs have an edge, only the weights tell anything. So each node keeps its
# heaviest edges, to this share of the nodes or to this many.
_DENSEST, _FEW_EDGES = 0.25, 12


class Ties(NamedTuple):
    """The edges, in the form that kernels take.

    Attributes:
        links: The edges, with how much each one counts.
        shifts: For each link, the logarithm of its weight relative to its ends' heaviest edges,
            less the mean of these. An edge should be shorter by that factor.
        spread: How much the weights vary, from 0 to 1.
        says: How much each node counts. A pair of nodes counts with the sum of theirs.
    """

    links: Rows
    shifts: np.ndarray
    spread: float
    says: np.ndarray

    @classmethod
    def of(cls, adjacency: csr_array) -> Self:
        """Prepare a symmetric adjacency matrix."""
        degrees, shifts = np.diff(adjacency.indptr).clip(1), np.zeros(adjacency.nnz, "f4")
        says = degrees**-_SAY
        says = (says / (2 * np.average(says, weights=degrees))).astype("f4")
        if np.ptp(adjacency.data):
            heaviest = np.log(adjacency.max(axis=1).toarray().clip(1e-300)) / 2
            shifts[:] = np.log(adjacency.data) - heaviest[entry_rows(adjacency)]
            shifts -= heaviest[adjacency.indices]
            shifts = (shifts - shifts.mean()).clip(-_WIDEST_SHIFT, _WIDEST_SHIFT)
        counts = (says[entry_rows(adjacency)] + says[adjacency.indices]) * np.exp(
            _EMPHASIS * shifts
        )
        links = rows_of(with_values(adjacency, counts))
        return cls(links, shifts, min(1.0, float(shifts.std())), says)


def prominences(adjacency: csr_array) -> np.ndarray:
    """Return what is added to each node's fitted reach for the mean weight of its edges.

    Most edges of a strong node are light for it, so the fit leaves its reach too short.
    """
    means = np.log(adjacency.sum(axis=1) / np.diff(adjacency.indptr))
    return _EMPHASIS * (means - np.median(means)).clip(-_WIDEST_SHIFT, _WIDEST_SHIFT)


def backbone(adjacency: csr_array) -> csr_array:
    """Drop the edges that are light for both of their ends, if the graph is nearly complete."""
    most = max(_FEW_EDGES, int(_DENSEST * adjacency.shape[0]))
    if np.median(np.diff(adjacency.indptr)) <= most or not np.ptp(adjacency.data):
        return adjacency
    kept = largest_per_row(adjacency, most)
    least = np.minimum.reduceat(kept.data, kept.indptr[:-1].clip(max=kept.nnz - 1))
    bounds = np.minimum(least[entry_rows(adjacency)], least[adjacency.indices])
    heavy = with_values(adjacency, adjacency.data * (adjacency.data.astype("f4") >= bounds)).copy()
    heavy.eliminate_zeros()
    return heavy
