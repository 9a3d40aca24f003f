"""`BoostedTrees`: oblivious decision trees, fitted to the logistic loss on binned features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.parallel.batches import shares
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, integers, size, stored

# The index of a row's leaf is held in one byte, which limits the depth.
DEEPEST = 8
_BLOCK_ROWS = 256
_BINS = 64
_ROWS_FOR_BORDERS = 100_000
# Where the loss is nearly flat, a Newton step overshoots by far.
_LONGEST_STEP = 4.0
_FEWEST_ROWS_FOR_THREADS = 20_000


@stored(
    "boosted-trees",
    n_features=size("features"),
    columns=integers("trees", "depth", below="features"),
    thresholds=floats("trees", "depth"),
    leaves=floats("trees", "leaves"),
    rule=lambda trees: trees.depth <= DEEPEST and trees.leaves.shape[1] == 2**trees.depth,
)
@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """An ensemble of oblivious trees, in which all nodes of a level make the same test.

    The results of a row's tests, read as a binary number, are the index of its leaf.

    Attributes:
        n_features: The number of columns in a row.
        columns: Trees × levels: the feature that is tested.
        thresholds: Trees × levels: a test gives 1 if the feature is above this, and 0 for NaN.
        leaves: Trees × 2^levels: what a leaf adds to the log-odds. The first test is the top bit.
    """

    n_features: int
    columns: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray

    @property
    def depth(self) -> int:
        """The number of tests that each tree makes."""
        return self.columns.shape[1]

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """Return the log-odds that each row is positive. The GIL is released meanwhile."""
        if features.ndim != 2 or features.shape[1] != self.n_features:
            raise ValueError(
                f"The trees take rows of {self.n_features} features, not {features.shape}."
            )
        totals = np.zeros(len(features), np.float32)
        _add_trees(
            np.require(features, np.float32, ["C", "W"]),
            np.array(self.columns, np.uint32),
            np.array(self.thresholds, np.float32),
            np.array(self.leaves, np.float32),
            np.zeros((self.n_features, _BLOCK_ROWS), np.float32),
            np.empty(_BLOCK_ROWS, np.uint8),
            totals,
        )
        return totals


def no_trees(n_features: int, depth: int) -> BoostedTrees:
    """Return an ensemble whose log-odds are always 0."""
    tests, leaves = np.empty((0, depth), np.float32), np.empty((0, 2**depth), np.float32)
    return BoostedTrees(n_features, tests.astype(np.int32), tests, leaves)


def summed(members: Sequence[BoostedTrees], divisor: int = 1) -> BoostedTrees:
    """Return an ensemble that adds up the log-odds of the members, which must share a depth."""
    return BoostedTrees(
        members[0].n_features,
        np.concatenate([member.columns for member in members]),
        np.concatenate([member.thresholds for member in members]),
        np.concatenate([member.leaves for member in members]) / divisor,
    )


def averaged(members: Sequence[BoostedTrees]) -> BoostedTrees:
    """Return an ensemble that averages the log-odds of the members."""
    return summed(members, len(members))


@inline
def _transpose(rows: np.ndarray, block: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(len(block)):
            block[column, row] = rows[row, column]


@inline
def _find_leaves(
    block: np.ndarray, columns: np.ndarray, thresholds: np.ndarray, places: np.ndarray
) -> None:
    """Apply each test to a whole block of rows at once, which compiles to vector comparisons."""
    for row in range(len(places)):
        places[row] = 0
    for level in range(len(columns)):
        values, threshold = block[columns[level]], thresholds[level]
        for row in range(len(places)):
            places[row] = 2 * places[row] + (values[row] > threshold)


@kernel
def _add_trees(
    features: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    block: np.ndarray,
    places: np.ndarray,
    totals: np.ndarray,
) -> None:
    for start in range(0, len(features), len(places)):
        _transpose(features[start : start + len(places)], block)
        sums = totals[start : start + len(places)]
        for tree in range(len(leaves)):
            _find_leaves(block, columns[tree], thresholds[tree], places)
            values = leaves[tree]
            for row in range(len(sums)):
                sums[row] += values[places[row]]


@dataclass(frozen=True)
class Boosting:
    """How trees are grown.

    Attributes:
        n_trees: The number of trees.
        depth: The number of levels in a tree, up to 8.
        learning_rate: The share of its Newton step that a leaf takes.
        penalty: The L2 penalty on the values of the leaves, in units of the rows' weights.
        feature_share: The share of the non-constant features that each split may choose from.
    """

    n_trees: int = 200
    depth: int = 6
    learning_rate: float = 0.1
    penalty: float = 10.0
    feature_share: float = 0.3

    def __post_init__(self) -> None:
        if not (self.n_trees >= 1 and 1 <= self.depth <= DEEPEST and self.penalty > 0):
            raise ValueError(f"Boosting needs a tree, 1 to {DEEPEST} levels and a penalty.")


class _Rows(NamedTuple):
    """The training rows: each feature's bins, the loss's two derivatives, and the leaf so far."""

    bins: np.ndarray
    derivatives: np.ndarray
    places: np.ndarray


def boost(
    features: np.ndarray,
    positive: np.ndarray,
    random: Generator,
    pool: Pool,
    *,
    weights: np.ndarray | float = 1.0,
    offsets: np.ndarray | float = 0.0,
    plan: Boosting = Boosting(),
) -> BoostedTrees:
    """Fit trees that tell the positive rows from the others. Threads do not change the result.

    Args:
        features: Rows × features, with at least one row. NaN counts as lower than any number.
        positive: A bool per row.
        weights: The weight of each row's loss.
        offsets: Log-odds that are added to the trees' output during training only. If some
            negatives were subsampled at the rate r, an offset of −log r makes the trees predict the
            odds of the full data.
    """
    features = np.asarray(features, np.float32)
    sample = features[random.permutation(len(features))[:_ROWS_FOR_BORDERS]]
    borders = np.array([_borders_of(column) for column in sample.T])
    bins = np.array([_binned(*feature) for feature in zip(features.T, borders, strict=True)])
    rows = _Rows(bins, np.empty((len(features), 2), np.float32), np.empty(len(features), np.uint8))
    weights = np.broadcast_to(weights, len(features)).astype(np.float32)
    offsets = np.broadcast_to(offsets, len(features)).astype(np.float32)
    positive = np.array(positive, bool)
    start = _best_constant(positive, weights, offsets)
    log_odds = offsets + np.float32(start)

    varying = np.flatnonzero(bins.any(axis=1)) if bins.any() else np.array([0])
    questions = np.empty((plan.n_trees, plan.depth, 2), np.int32)
    leaves = np.empty((plan.n_trees, 2**plan.depth), np.float32)
    for tree in range(plan.n_trees):
        _differentiate(expit(log_odds), positive, weights, rows.derivatives)
        questions[tree] = _grow(rows, varying, plan, random, pool)
        leaves[tree] = _leaf_values(rows, plan)
        log_odds += leaves[tree].take(rows.places)
    leaves[0] += start
    columns, cuts = questions[..., 0].copy(), questions[..., 1]
    return BoostedTrees(len(bins), columns, borders[columns, cuts], leaves)


def _borders_of(values: np.ndarray) -> np.ndarray:
    """Return the ascending borders between bins, padded with infinity.

    Half are quantiles of all values and half are quantiles of the distinct values, so that a column
    which is mostly 0 still gets fine bins for its other values.
    """
    ordered = np.sort(np.where(np.isnan(values), -np.inf, values))
    steps = np.arange(_BINS // 2) / (_BINS // 2)
    picked = [among[(steps * len(among)).astype(int)] for among in (ordered, np.unique(ordered))]
    borders = np.unique(picked)
    return np.pad(borders, (0, _BINS - 1 - len(borders)), constant_values=np.inf)


def _binned(values: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Count the borders that each value is above."""
    return np.where(np.isnan(values), 0, np.searchsorted(borders, values)).astype(np.uint8)


def _best_constant(positive: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> float:
    """Bisect for the log-odds at which as many positives are expected as there are."""
    wanted, low, high = weights[positive].sum(), -30.0, 30.0
    for _ in range(20):
        middle = (low + high) / 2
        too_low = np.sum(weights * expit(offsets + middle)) < wanted
        low, high = (middle, high) if too_low else (low, middle)
    return low


def _grow(
    rows: _Rows, varying: np.ndarray, plan: Boosting, random: Generator, pool: Pool
) -> list[tuple[int, int]]:
    """Grow one tree, and return each level's feature and cut. `rows.places` gets the leaves."""
    rows.places[:] = 0
    questions = []
    for level in range(plan.depth):
        drawn = random.permutation(varying)[: math.ceil(plan.feature_share * len(varying))]
        gains = _gains(rows, drawn, 2**level, plan.penalty, pool)
        choice, cut = divmod(int(gains.argmax()), _BINS - 1)
        rows.places[:] = 2 * rows.places + (rows.bins[drawn[choice]] > cut)
        questions.append((drawn[choice], cut))
    return questions


def _gains(rows: _Rows, drawn: np.ndarray, leaves: int, penalty: float, pool: Pool) -> np.ndarray:
    """Score each cut of each drawn column: twice the loss that Newton steps would save after it."""
    gains = np.zeros((len(drawn), _BINS - 1))

    def measure(part: slice) -> None:
        _measure_cuts(rows, drawn[part], penalty, np.empty((leaves, _BINS, 2)), gains[part])

    if pool.threads > 1 and len(rows.places) >= _FEWEST_ROWS_FOR_THREADS:
        pool.map(measure, shares(len(drawn), pool.threads))
    else:
        measure(slice(None))
    return gains


def _leaf_values(rows: _Rows, plan: Boosting) -> np.ndarray:
    slopes, bends = (np.bincount(rows.places, one, 2**plan.depth) for one in rows.derivatives.T)
    steps = np.clip(-slopes / (bends + plan.penalty), -_LONGEST_STEP, _LONGEST_STEP)
    return plan.learning_rate * steps


@kernel
def _differentiate(
    chances: np.ndarray, positive: np.ndarray, weights: np.ndarray, derivatives: np.ndarray
) -> None:
    for row in range(len(chances)):
        derivatives[row, 0] = weights[row] * (chances[row] - positive[row])
        derivatives[row, 1] = weights[row] * chances[row] * (1 - chances[row])


@inline
def _fill_histogram(rows: _Rows, feature: int, histogram: np.ndarray) -> None:
    """Sum the derivatives by leaf and bin."""
    histogram[:] = 0
    bins = rows.bins[feature]
    for row in range(len(bins)):
        histogram[rows.places[row], bins[row], 0] += rows.derivatives[row, 0]
        histogram[rows.places[row], bins[row], 1] += rows.derivatives[row, 1]


@inline
def _add_gains(sums: np.ndarray, penalty: float, gains: np.ndarray) -> None:
    """Add what each cut gains in the one leaf whose bins hold `sums`."""
    slope = bend = low_slope = low_bend = 0.0
    for place in range(len(sums)):
        slope += sums[place, 0]
        bend += sums[place, 1]
    for cut in range(len(gains)):
        low_slope += sums[cut, 0]
        low_bend += sums[cut, 1]
        gains[cut] += low_slope**2 / (low_bend + penalty)
        gains[cut] += (slope - low_slope) ** 2 / (bend - low_bend + penalty)


@kernel
def _measure_cuts(
    rows: _Rows, drawn: np.ndarray, penalty: float, histogram: np.ndarray, gains: np.ndarray
) -> None:
    for choice in range(len(drawn)):
        _fill_histogram(rows, drawn[choice], histogram)
        for leaf in range(len(histogram)):
            _add_gains(histogram[leaf], penalty, gains[choice])
