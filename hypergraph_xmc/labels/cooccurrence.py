"""The plain label co-occurrence graph."""

import numpy as np
from scipy import sparse

from hypergraph_xmc.core.matrices import entry_rows
from hypergraph_xmc.runtime import limits


def cooccurrence_counts(labels: sparse.csr_array) -> sparse.csr_array:
    """Return, for each pair of different labels, the number of examples that have both."""
    sizes = np.diff(labels.indptr).astype(np.int64)
    at_most = np.minimum(labels.T @ sizes, labels.shape[1]).sum() // 2
    limits.check_size("pairs of labels that may occur together", int(at_most), limits.EDGES)
    counts = labels.T.tocsr() @ labels
    counts.data[counts.indices == entry_rows(counts)] = 0
    counts.eliminate_zeros()
    counts.sort_indices()
    return counts
