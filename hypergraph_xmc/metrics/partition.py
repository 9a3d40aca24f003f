"""Measures of a partition: against known classes, and against the graph's own edges.

A community of −1 means none. Such nodes, and nodes of no known class, are left out.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.special import xlogy

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.matrices import binary, canonical, with_values
from hypergraph_xmc.geometry.barycenters import indicator
from hypergraph_xmc.runtime.errors import InputError


def _numbered(labels: Any) -> tuple[np.ndarray, int]:
    """Number any labels in sorted order, and count the groups. The number −1, no group, stays."""
    values, codes = np.unique(np.asarray(labels), return_inverse=True)
    real = values != -1 if values.dtype.kind in "if" else np.ones(len(values), bool)
    return np.where(real, np.cumsum(real) - 1, -1)[codes], int(real.sum())


def _one_hot(labels: Any) -> csr_array:
    return csr_array(indicator(*_numbered(labels)).T)


def _membership(truth: Any) -> csr_array:
    if isinstance(truth, Truth):
        return truth.membership
    return binary(truth, "ground truth") if np.ndim(truth) == 2 else _one_hot(truth)


def _contingency(truth: Any, communities: Any) -> tuple[sparse.coo_array, np.ndarray]:
    """Return the classes × communities counts and the communities' sizes, over scored nodes."""
    classes = _membership(truth).astype(float)
    groups = _one_hot(communities)
    if classes.shape[0] != groups.shape[0]:
        raise InputError(f"The truth has {classes.shape[0]:,} nodes, not {groups.shape[0]:,}.")
    sizes = groups[np.diff(classes.indptr) > 0].sum(axis=0)
    if not sizes.any():
        raise InputError("No node has both a class and a community, so none can be scored.")
    return (classes.T @ groups).tocoo(), sizes


def matched_precision(truth: Any, communities: Any) -> float:
    """Return the share of nodes whose community, matched one to one, names one of their classes.

    The matching is optimal (Hungarian), where Gerald (2020, section 4.3) matches greedily.
    `truth` is a `Truth`, a nodes × classes matrix, or one label per node.

    Example:
        >>> matched_precision(["a", "a", "b", "b"], [1, 1, 1, 0])
        0.75
    """
    counts, sizes = _contingency(truth, communities)
    table = counts.toarray()
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / sizes.sum())


def nmi(truth: Any, communities: Any) -> float:
    """Return the mutual information over the arithmetic mean of the two entropies.

    For overlapping classes, use `overlapping_nmi`.
    """
    if np.any(np.diff(_membership(truth).indptr) > 1):
        raise InputError("NMI needs at most one class per node. Use overlapping_nmi.")
    return min(1.0, overlapping_nmi(truth, communities))


def overlapping_nmi(truth: Any, communities: Any) -> float:
    """Return the thesis's NMI (Gerald 2020, equation 4.10), which allows overlapping classes.

    A node counts once in each of its classes, while N stays the number of nodes. It equals `nmi`
    when classes do not overlap, and is not the measure of Lancichinetti et al. or McDaid et al.
    """
    counts, sizes = _contingency(truth, communities)
    total, class_sizes = sizes.sum(), counts.sum(axis=1)
    expected = class_sizes[counts.row] * sizes[counts.col] / total
    information = xlogy(counts.data, counts.data / expected).sum()
    entropies = -sum(xlogy(part, part / total).sum() for part in (sizes, class_sizes))
    return float(max(0, 2 * information / entropies)) if entropies > 0 else 1.0


def _inner_and_volumes(graph: Any, communities: Any) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each community's inner weight (counted from both ends) and volume, and the total."""
    if isinstance(graph, Graph):
        adjacency = graph.undirected().adjacency
    else:
        adjacency = canonical(graph, np.float64, "adjacency matrix")
    codes, count = _numbered(communities)
    if len(codes) != adjacency.shape[0]:
        raise InputError(f"The graph has {adjacency.shape[0]:,} nodes, not {len(codes):,}.")
    # Each edge looks up its far end, which is fast while the codes are narrow enough for the cache.
    narrow = (codes + 1).astype(np.min_scalar_type(count))
    inside = narrow[adjacency.indices] == np.repeat(narrow, np.diff(adjacency.indptr))
    inner = with_values(adjacency, adjacency.data * inside).sum(axis=1)
    degrees = adjacency.sum(axis=1)
    groups = indicator(codes, count)
    return groups @ inner, groups @ degrees, degrees.sum()


def conductances(graph: Any, communities: Any) -> np.ndarray:
    """Return cut / min(volume, volume of the rest) for each community, in sorted order."""
    inner, volumes, total = _inner_and_volumes(graph, communities)
    smaller = np.minimum(volumes, total - volumes)
    cuts = np.maximum(volumes - inner, 0)
    return np.divide(cuts, smaller, out=np.zeros_like(cuts), where=smaller > 1e-12 * total)


def conductance(graph: Any, communities: Any) -> float:
    """Return the mean conductance of the communities (Gerald 2020, equation 4.9)."""
    return float(conductances(graph, communities).mean())


def modularity(graph: Any, communities: Any) -> float:
    """Return the weighted modularity (Newman and Girvan, 2004)."""
    inner, volumes, total = _inner_and_volumes(graph, communities)
    return float(np.sum(inner / total - (volumes / total) ** 2))
