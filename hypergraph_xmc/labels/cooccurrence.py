"""The plain label co-occurrence graph."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import without_diagonal
from hypergraph_xmc.runtime import limits


def frequencies(labels: csr_array) -> np.ndarray:
    """Return the number of examples of each label."""
    return np.bincount(labels.indices, minlength=labels.shape[1])


def cooccurrence_counts(labels: csr_array) -> csr_array:
    """Return, for each pair of different labels, the number of examples that have both."""
    sizes = np.diff(labels.indptr).astype(np.int64)
    at_most = np.minimum(labels.T @ sizes, labels.shape[1]).sum() // 2
    limits.check_size("pairs of labels that may occur together", int(at_most), limits.EDGES)
    counts = without_diagonal(labels.T.tocsr() @ labels)
    counts.sort_indices()
    return counts
