"""`BoostedTrees`: an ensemble of oblivious decision trees, which `boosting.boost` fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.persistence.schema import floats, integers, size, stored

# The index of a row's leaf is held in one byte, which limits the depth.
DEEPEST = 8
_BLOCK_ROWS = 256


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


def averaged(members: Sequence[BoostedTrees]) -> BoostedTrees:
    """Return an ensemble that averages the log-odds of the members, which must share a depth."""
    return BoostedTrees(
        members[0].n_features,
        np.concatenate([member.columns for member in members]),
        np.concatenate([member.thresholds for member in members]),
        np.concatenate([member.leaves for member in members]) / len(members),
    )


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
