"""Many sparse linear classifiers on one set of examples, by dual coordinate descent.

Each minimises ½|w|² + Σᵢ Cᵢ loss(w·xᵢ, targetᵢ), where w = Σᵢ αᵢ xᵢ and x ends in a constant 1.
Sixteen are fitted at once, one in each SIMD lane. As they share their examples, one vector
operation per feature serves them all.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import (
    LANES,
    Lanes,
    any_above,
    exp,
    load,
    maximum,
    minimum,
    spread,
    store,
)
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.kernels.tiles import aligned_zeros

# Each thread reuses one array of zeros with an entry per feature. Allocating it for every node of a
# label tree would cost labels × features.
_spare = threading.local()


class Weights(NamedTuple):
    """The entries of a features × classifiers matrix, and one bias per classifier."""

    features: np.ndarray
    classifiers: np.ndarray
    values: np.ndarray
    biases: np.ndarray

    def where(self, is_kept: np.ndarray) -> "Weights":
        """Return some of the entries."""
        features, classifiers, values, biases = self
        return Weights(features[is_kept], classifiers[is_kept], values[is_kept], biases)


def join_weights(parts: Sequence[tuple[np.ndarray, ...]]) -> Weights:
    """Concatenate several sets of classifiers into one."""
    parts = [Weights(*part) for part in parts]
    offsets = np.cumsum([0, *(len(part.biases) for part in parts)], dtype=np.int32)
    joined = Weights(*map(np.concatenate, zip(*parts, strict=True)))
    joined.classifiers[:] += offsets[:-1].repeat([len(part.values) for part in parts])
    return joined


def weight_matrix(weights: Weights, width: int) -> csr_array:
    """Return the features × classifiers matrix."""
    places = weights.features, weights.classifiers
    return csr_array((weights.values, places), (width, len(weights.biases)))


@dataclass(frozen=True)
class LinearSolver:
    """Fits L2-regularised classifiers with liblinear's objective.

    Weights whose magnitude is at most `prune` are dropped.
    """

    loss: str
    cost: float
    prune: float
    tolerance: float = 0.1
    passes: int = 100

    def solve(
        self,
        features: Rows,
        width: int,
        examples: np.ndarray,
        targets: csr_array,
        seed: np.uint64,
        importances: np.ndarray | float = 1.0,
        offsets: np.ndarray | None = None,
    ) -> Weights:
        """Fit one classifier per row of `targets`, on some rows of the features.

        Args:
            features: All examples, of `width` features.
            examples: The rows to learn from, in ascending order.
            targets: Classifiers × all examples: 1 for a positive. The logistic loss also accepts
                probabilities.
            seed: The seed of the order of examples.
            importances: Factors on the cost of each of `examples`.
            offsets: Margins to add to the classifiers' own, one row per classifier.
        """
        local, squares, used = _compact(features, width, examples)
        costs = np.full(len(examples), self.cost * importances, np.float32)
        order = np.arange(len(examples))
        stopping = Stopping(float(self.tolerance), int(self.passes))
        places = np.searchsorted(examples, targets.indices)
        parts = []
        for first in range(0, targets.shape[0], LANES):
            bounds = targets.indptr[first : first + LANES + 1]
            count = len(bounds) - 1
            entries = slice(bounds[0], bounds[-1])
            goals, duals = aligned_zeros(2, len(examples), LANES)
            goals[places[entries], np.arange(count).repeat(np.diff(bounds))] = targets.data[entries]
            starts = aligned_zeros(0 if offsets is None else len(examples), LANES)
            if offsets is not None:
                starts[:, :count] = offsets[first : first + count].T
            problem = Problem(local, squares, costs, goals, starts)
            table = aligned_zeros(len(used) + 1, LANES)
            _descend_duals(problem, self.loss == "logistic", stopping, seed, order, duals, table)
            parts.append(self._pruned(table, used, count))
        return join_weights(parts)

    def _pruned(self, table: np.ndarray, used: np.ndarray, count: int) -> Weights:
        table[:-1, count:] = 0
        kept = np.flatnonzero(np.abs(table[:-1]) > self.prune).astype(np.int32)
        biases = table[-1, :count].copy()
        return Weights(used[kept // LANES], kept % LANES, table.take(kept), biases)


def _compact(
    features: Rows, width: int, examples: np.ndarray
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Copy some rows, with only the columns they use. Also return their |x|² and those columns."""
    bounds = np.zeros(len(examples) + 1, np.uint64)
    np.cumsum(features.bounds[examples + 1] - features.bounds[examples], out=bounds[1:])
    size = int(bounds[-1])
    squares = np.empty(len(examples), np.float32)
    local = Rows(bounds, np.empty(size, np.uint32), np.empty(size, np.float32))
    used = np.empty(min(size, width) + 1, np.int32)
    places = vars(_spare).pop("zeros", ())
    places = places if len(places) >= width else np.zeros(width, np.uint32)
    count = _copy_rows(features, examples.astype(np.int64), places, local, squares, used)
    places[used[:count]] = 0
    _spare.zeros = places
    return local, squares, used[:count]


@kernel
def _copy_rows(
    features: Rows,
    examples: np.ndarray,
    places: np.ndarray,
    local: Rows,
    squares: np.ndarray,
    used: np.ndarray,
) -> int:
    count, target = 0, 0
    for row, example in enumerate(examples):
        square = 1.0
        for entry in range(features.bounds[example], features.bounds[example + 1]):
            column, value = features.columns[entry], features.values[entry]
            # Places count from 1, so that 0 can mean a column not met yet.
            known = places[column]
            used[count] = column
            count += known == 0
            places[column] = count if known == 0 else known
            local.columns[target], local.values[target] = places[column] - 1, value
            square += value * value
            target += 1
        squares[row] = square
    return count


class Problem(NamedTuple):
    """The examples with their |x|² and costs C, and each lane's targets (0 to 1) and offsets."""

    examples: Rows
    squares: np.ndarray
    costs: np.ndarray
    targets: np.ndarray
    offsets: np.ndarray


class Stopping(NamedTuple):
    """A run ends after `passes`, or once no step of a pass moves a margin by over `tolerance`."""

    tolerance: float
    passes: int


@inline
def _margin(examples: Rows, row: int, weights: np.ndarray) -> Lanes:
    even = load(weights, len(weights) - 1)
    odd = spread(0.0)
    for entry in range(examples.bounds[row], examples.bounds[row + 1]):
        # Alternate between two accumulators, so that an addition need not wait for the last.
        even, odd = odd, even + examples.values[entry] * load(weights, examples.columns[entry])
    return even + odd


@inline
def _add_example(examples: Rows, row: int, step: Lanes, weights: np.ndarray) -> None:
    store(weights, len(weights) - 1, load(weights, len(weights) - 1) + step)
    for entry in range(examples.bounds[row], examples.bounds[row + 1]):
        column = examples.columns[entry]
        store(weights, column, load(weights, column) + examples.values[entry] * step)


@inline
def _hinge_step(margin: Lanes, target: Lanes, dual: Lanes, cost: float, square: float) -> Lanes:
    """Return the exact step for max(0, 1 − y w·x)² (Hsieh et al., 2008)."""
    sign, ridge = 2.0 * target - 1.0, 0.5 / cost
    free = dual + (sign - margin - ridge * dual) * (1.0 / (square + ridge))
    return sign * maximum(sign * free, 0.0) - dual


@inline
def _logistic_step(margin: Lanes, target: Lanes, dual: Lanes, cost: float, square: float) -> Lanes:
    """Step towards α = C (target − σ(w·x)), damped by σ's steepest slope on the way there."""
    chance, implied = 1.0 / (1.0 + exp(0.0 - margin)), target - dual * (1.0 / cost)
    steepest = maximum(minimum(chance, implied), minimum(maximum(chance, implied), 0.5))
    return cost * (implied - chance) / (1.0 + square * cost * steepest * (1.0 - steepest))


@kernel
def _descend_duals(
    problem: Problem,
    logistic: bool,
    stopping: Stopping,
    seed: np.uint64,
    order: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Solve from zero `duals` and `weights`, whose last row is the bias."""
    count = len(order)
    for turn in range(stopping.passes):
        largest = spread(0.0)
        for position in range(count):
            other = position + below(random_bits(seed, turn * count + position), count - position)
            order[position], order[other] = order[other], order[position]
        for row in order:
            margin = _margin(problem.examples, row, weights)
            if len(problem.offsets):
                margin += load(problem.offsets, row)
            target, dual = load(problem.targets, row), load(duals, row)
            cost, square = problem.costs[row], problem.squares[row]
            if logistic:
                step = _logistic_step(margin, target, dual, cost, square)
            else:
                step = _hinge_step(margin, target, dual, cost, square)
            shift = maximum(step, 0.0 - step) * square
            largest = maximum(largest, shift)
            if any_above(shift, 0.05 * stopping.tolerance):
                store(duals, row, dual + step)
                _add_example(problem.examples, row, step, weights)
        if not any_above(largest, stopping.tolerance):
            break
