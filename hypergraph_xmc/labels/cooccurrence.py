"""The plain label co-occurrence graph."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import without_diagonal
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

# Pairs grow with the square of an example's labels, so one odd row could fill the memory.
_HARMLESS_PAIRS, _PAIRS_PER_USE = 13_000_000, 250


def frequencies(labels: csr_array) -> np.ndarray:
    """Return the number of examples of each label."""
    return np.bincount(labels.indices, minlength=labels.shape[1])


def accompanied(labels: csr_array) -> np.ndarray:
    """Return the labels that share an example with another label."""
    return np.flatnonzero(labels.T @ (np.diff(labels.indptr) > 1))


def cooccurrence_counts(labels: csr_array) -> csr_array:
    """Return, for each pair of different labels, the number of examples that have both."""
    sizes = np.diff(labels.indptr).astype(np.int64)
    at_most = int(np.minimum(labels.T @ sizes, labels.shape[1]).sum() // 2)
    limits.check_size("pairs of labels that may occur together", at_most, limits.EDGES)
    if at_most > (limit := _HARMLESS_PAIRS + _PAIRS_PER_USE * labels.nnz):
        raise InputError(
            f"{at_most:,} pairs of labels is above the limit of {limit:,} for a corpus of this "
            f"size. Example {sizes.argmax():,}, counted from 0, has {sizes.max():,} labels. Drop "
            "the examples that have so many."
        )
    counts = without_diagonal(labels.T.tocsr() @ labels)
    counts.sort_indices()
    return counts
