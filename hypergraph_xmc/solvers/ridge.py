"""Least squares on sparse features, for many targets at once."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.lanes import LANES, load, spread, store
from hypergraph_xmc.kernels.tiles import aligned_zeros
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool

_MOST_FEATURES_TO_FACTOR = 3000
_TARGETS_PER_TASK = 32
_STEPS = 30


def with_constant(features: csr_array) -> csr_array:
    """Append a column of ones, whose weight is the intercept."""
    return sparse.hstack([features, csr_array(np.ones((features.shape[0], 1), "f4"))], "csr")


def affine(features: csr_array, weights: np.ndarray) -> np.ndarray:
    """Return `with_constant(features) @ weights`."""
    return features @ weights[:-1] + weights[-1]


def conjugate_gradients(
    operator: Callable[[np.ndarray], np.ndarray],
    goal: np.ndarray,
    start: np.ndarray,
    steps: int,
    *,
    by_column: bool = True,
) -> np.ndarray:
    """Solve `operator(x) = goal` for a positive definite operator.

    With `by_column`, each column is a separate system. Otherwise the whole matrix is one unknown.
    """

    def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->j" if by_column else "ij,ij->", left, right) + np.float32(1e-30)

    solution = start.copy()
    residual = goal - operator(start)
    direction = residual.copy()
    square = dot(residual, residual)
    enough = 1e-7 * dot(goal, goal)
    for _ in range(steps):
        if np.all(square <= enough):
            break
        image = operator(direction)
        step = square / dot(direction, image)
        solution += step * direction
        residual -= step * image
        previous = square
        square = dot(residual, residual)
        direction = residual + square / previous * direction
    return solution


class Ridge:
    """Minimises |XW − T|² + penalty |W|², where X is `with_constant(features)`."""

    def __init__(self, features: csr_array, penalty: float, pool: Pool) -> None:
        self.features = with_constant(features)
        self.penalty = np.float32(penalty)
        self._pool = pool
        self.transposed = self.features.T.tocsr()
        self._factor = None
        if self.features.shape[1] <= _MOST_FEATURES_TO_FACTOR:
            gram = (self.transposed.astype(np.float64) @ self.features).toarray()
            self._factor = linalg.cho_factor(gram + penalty * np.eye(len(gram)))

    def normal(self, weights: np.ndarray) -> np.ndarray:
        """Return (XᵀX + penalty) W."""
        return self.transposed @ (self.features @ weights) + self.penalty * weights

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """Return W."""

        def solve(part: slice) -> np.ndarray:
            goal = self.transposed @ targets[:, part].astype(np.float32)
            if self._factor is not None:
                return linalg.cho_solve(self._factor, goal, check_finite=False).astype(np.float32)
            return conjugate_gradients(self.normal, goal, np.zeros_like(goal), _STEPS)

        parts = batches(targets.shape[1], 1, _TARGETS_PER_TASK)
        return np.ascontiguousarray(np.hstack(self._pool.map(solve, parts)))


def gram_product(features: Rows, weights: np.ndarray) -> np.ndarray:
    """Return Xᵀ(XW) for a W of up to `LANES` columns, in a single pass over X."""
    size, count = weights.shape
    tile, sums = aligned_zeros(size, LANES), aligned_zeros(size, LANES)
    tile[:, :count] = weights
    _add_rows(features, tile, sums)
    return sums[:, :count]


@kernel
def _add_rows(features: Rows, tile: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(features.bounds) - 1):
        entries = range(features.bounds[row], features.bounds[row + 1])
        product = spread(0.0)
        for entry in entries:
            product += features.values[entry] * load(tile, features.columns[entry])
        for entry in entries:
            column = features.columns[entry]
            store(sums, column, load(sums, column) + features.values[entry] * product)
