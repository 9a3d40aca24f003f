"""Low-rank matrices that are never made dense."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.parallel.batches import batches


def leading_eigenpairs(
    operator: Callable[[np.ndarray], np.ndarray], start: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a symmetric operator's leading values and vectors, by subspace iteration."""
    for _ in range(steps):
        start = operator(linalg.qr(start, mode="economic")[0])
    basis = linalg.qr(start, mode="economic")[0]
    values, rotation = linalg.eigh(basis.T @ operator(basis))
    return values[::-1], basis @ rotation[:, ::-1]


def products_at(places: csr_array, left: np.ndarray, right: np.ndarray) -> csr_array:
    """Return the entries of left @ right.T at the stored places of a matrix."""
    rows = entry_rows(places)
    values = np.empty(places.nnz, np.float32)
    for part in batches(places.nnz, left.shape[1], 1 << 16):
        values[part] = np.vecdot(left.take(rows[part], 0), right.take(places.indices[part], 0))
    return with_values(places, values)
