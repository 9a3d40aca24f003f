"""The canonical CSR form of the data types' sparse matrices, and helpers that work on it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.runtime.errors import InputError


def canonical(matrix: Any, dtype: type, what: str) -> csr_array:
    """Return a CSR array with sorted indices and no repeated or zero entry.

    The caller's matrix is never changed, and is shared if it has this form already.
    """
    try:
        with np.errstate(over="ignore"):
            result = csr_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, dtype))
        result.check_format()
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be a matrix of numbers: {error}") from error
    if result.ndim != 2 or result.dtype.kind == "c":
        raise InputError(f"The {what} must be a matrix of real numbers, with rows and columns.")
    with np.errstate(over="ignore"):
        result = result.astype(dtype, copy=False)
    if not np.isfinite(result.data).all():
        raise InputError(f"The {what} holds a value that is NaN, infinite or too large.")
    if not (result.has_canonical_format and result.data.all()):
        result = result.copy()
        result.sum_duplicates()
        result.eliminate_zeros()
    # One index type means one compiled version of each kernel.
    index = np.int32 if max(result.nnz, *result.shape) < 2**31 else np.int64
    result.indices, result.indptr = sparse.safely_cast_index_arrays(result, index)
    return result


def checked_vectors(given: Any) -> np.ndarray:
    """Return dense rows of finite numbers in float32."""
    try:
        with np.errstate(over="ignore"):
            vectors = np.asarray(given.toarray() if sparse.issparse(given) else given, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"The vectors must be a matrix of numbers: {error}") from error
    if vectors.ndim != 2 or not vectors.shape[1]:
        raise InputError(
            f"The vectors need a row for each example, but have shape {vectors.shape}."
        )
    if len(wrong := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"Vector {wrong[0]:,}, counted from 0, holds NaN or too large a number.")
    return vectors


def is_symmetric(matrix: Any, tolerance: float = 1e-12) -> bool:
    """Compare A x with Aᵀ x for a random x, which costs far less than transposing. A is ≥ 0."""
    probe = np.random.default_rng(0).uniform(1e-12, 2e-12, matrix.shape[0])
    return np.allclose(matrix @ probe, matrix.T @ probe, rtol=tolerance, atol=0)


def entry_rows(matrix: csr_array) -> np.ndarray:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=matrix.indices.dtype), np.diff(matrix.indptr))


def binary(matrix: Any, what: str) -> csr_array:
    """Return the canonical matrix that has a 1 wherever `matrix` is positive."""
    return canonical(canonical(matrix, np.float32, what) > 0, np.float32, what)


def with_width(matrix: csr_array, width: int) -> csr_array:
    """Cut the last columns off, or add empty ones."""
    if width < matrix.shape[1]:
        return matrix[:, :width]
    return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix that has other values in the same places."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def with_columns_at(matrix: csr_array, places: np.ndarray, width: int) -> csr_array:
    """Move the columns to ascending `places` in a wider matrix."""
    parts = matrix.data, places.astype(np.int32)[matrix.indices], matrix.indptr
    return csr_array(parts, (matrix.shape[0], width))


def with_rows_at(matrix: csr_array, places: np.ndarray, height: int) -> csr_array:
    """Move the rows to ascending `places` in a higher matrix."""
    return csr_array(with_columns_at(csr_array(matrix.T), places, height).T)


def entries_where(matrix: csr_array, is_kept: np.ndarray) -> csr_array:
    """Return the matrix that has only some of the stored entries."""
    kept = with_values(matrix, matrix.data * is_kept).copy()
    kept.eliminate_zeros()
    return kept


def without_diagonal(matrix: csr_array) -> csr_array:
    """Drop the diagonal of a matrix in place, and return the matrix."""
    matrix.data[matrix.indices == entry_rows(matrix)] = 0
    matrix.eliminate_zeros()
    return matrix
