"""Hyperedges as a matrix: a row for each, which holds its weight at each of its nodes.

A random walk picks one of a node's hyperedges in proportion to its weight, and moves to another
member at random. This equals a walk on the clique expansion, in which each pair within a hyperedge
has the weight `weight / (size − 1)`.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import canonical, entry_rows, with_values, without_diagonal

# Hyperedges are expanded to all their pairs, smallest first, within a budget of this many pairs per
# membership or this many in total, whichever is larger.
_PAIRS_PER_MEMBER, _LEAST_PAIR_BUDGET = 32, 1_000_000
# A hyperedge beyond that budget is replaced by this many random cycles through its members.
_CYCLES = 12


def pairs_of(hyperedges: csr_array) -> csr_array:
    """Return the clique expansion's adjacency matrix. The largest hyperedges' pairs are sampled.

    Either way, a hyperedge adds its weight to the degree of each member.
    """
    is_sampled = too_large_to_list(hyperedges)
    pairs = _all_pairs(hyperedges[~is_sampled])
    if is_sampled.any():
        pairs = pairs + _pairs_on_cycles(hyperedges[is_sampled])
    return canonical(pairs, np.float64, "hypergraph")


def too_large_to_list(hyperedges: csr_array) -> np.ndarray:
    """Tell which hyperedges would make the pairs grow faster than the input."""
    sizes = np.diff(hyperedges.indptr)
    distinct, counts = np.unique(sizes, return_counts=True)
    pairs = np.cumsum(counts * distinct.astype(float) * (distinct - 1))
    budget = max(_PAIRS_PER_MEMBER * hyperedges.nnz, _LEAST_PAIR_BUDGET)
    return sizes > distinct[pairs <= budget].max(initial=0)


def among(hyperedges: csr_array, nodes: np.ndarray) -> csr_array:
    """Restrict the hyperedges to `nodes`, rescaled so that each remaining pair keeps its weight."""
    kept = hyperedges[:, nodes]
    before, after = np.diff(hyperedges.indptr), np.diff(kept.indptr)
    shares = (after - 1) / (before - 1)
    return with_values(kept, kept.data * np.repeat(shares, after))[after > 1]


def as_hyperedges(adjacency: csr_array) -> csr_array:
    """Return each edge of a symmetric matrix as a hyperedge of two nodes."""
    edges = sparse.triu(adjacency, format="coo")
    members, bounds = np.column_stack(edges.coords).ravel(), 2 * np.arange(edges.nnz + 1)
    return csr_array((edges.data.repeat(2), members, bounds), (edges.nnz, adjacency.shape[0]))


def _all_pairs(hyperedges: csr_array) -> csr_array:
    sizes = np.diff(hyperedges.indptr)
    shared_out = with_values(hyperedges, hyperedges.data / np.repeat(sizes - 1, sizes))
    members = with_values(hyperedges, np.ones(hyperedges.nnz))
    return without_diagonal(csr_array(members.T) @ shared_out)


def _pairs_on_cycles(hyperedges: csr_array) -> csr_array:
    """Link each hyperedge's members by random cycles, which add no communities of their own."""
    owners, bounds = entry_rows(hyperedges), hyperedges.indptr
    following = np.arange(1, hyperedges.nnz + 1)
    following[bounds[1:] - 1] = bounds[:-1]
    # The seed is fixed, so that a file always gives the same graph.
    random = np.random.default_rng(0)
    orders = (np.argsort(owners + random.random(len(owners))) for _ in range(_CYCLES))
    cycles = hyperedges.indices[np.stack(list(orders))]
    weights = np.tile(hyperedges.data / (2 * _CYCLES), _CYCLES)
    shape = (hyperedges.shape[1],) * 2
    half = csr_array((weights, (cycles.ravel(), cycles[:, following].ravel())), shape)
    return half + half.T


def without(adjacency: csr_array, hyperedges: csr_array) -> csr_array:
    """Return a hypergraph's pairs less the weights that some of its hyperedges gave them."""
    left = adjacency - pairs_of(hyperedges)
    # A pair that keeps less of its weight keeps only a rounding error.
    return csr_array(left.multiply(left > 1e-9 * adjacency))
