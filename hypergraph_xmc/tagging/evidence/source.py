"""What a source of evidence must do, and the array helpers that the sources share."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.search.inner_products import Best

# Each feature has a value for every example and candidate, or one for every example.
Features = list[np.ndarray]


class Proposal(NamedTuple):
    """A source's answer about some examples.

    Attributes:
        labels: Labels for each example, with `heap.NOTHING` in the places that stay empty.
        features: A function that describes any candidates to the re-ranker. The first feature is a
            rough probability that the candidate is right.
    """

    labels: np.ndarray
    features: Callable[[np.ndarray], Features]


class Source(Protocol):
    """A source of candidate labels, and of features that describe them."""

    @property
    def prior(self) -> tuple[float, ...]:
        """The weight of each of its features in the log-odds, before any example has been seen."""

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Answer for some examples, given the forest's best labels."""


def as_rows(columns: np.ndarray, values: np.ndarray) -> Rows:
    """Return a table of columns and values as sparse rows. Empty places get the value 0."""
    bounds = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.uint64)
    rows = Rows(bounds, np.empty(columns.size, np.uint32), np.empty(columns.size, np.float32))
    _fill_rows(columns.ravel(), values.ravel(), rows)
    return rows


def are_right(labels: csr_array, candidates: np.ndarray) -> np.ndarray:
    """Tell whether each example has each of its candidates."""
    return labels[np.arange(len(candidates))[:, None], candidates].toarray() > 0


def best_first(labels: np.ndarray, scores: np.ndarray, count: int) -> Best:
    """Return the `count` best labels of each row. Of equal ones, the lower label comes first."""
    best = np.empty((len(labels), count), np.int32), np.empty((len(labels), count), np.float32)
    _keep_best(labels, scores, *best)
    return best


def products_at(left: Rows, right: Rows, width: int, columns: np.ndarray) -> np.ndarray:
    """Return the entries of left @ right in some columns of each row."""
    found = np.empty(columns.shape, np.float32)
    _gather_products(left, right, columns, np.zeros(width, np.float32), found)
    return found


@kernel
def _fill_rows(columns: np.ndarray, values: np.ndarray, rows: Rows) -> None:
    for entry, column in enumerate(columns):
        is_filled = column != heap.NOTHING
        rows.columns[entry] = column if is_filled else 0
        rows.values[entry] = values[entry] if is_filled else 0


@kernel
def _keep_best(
    labels: np.ndarray, scores: np.ndarray, best: np.ndarray, best_scores: np.ndarray
) -> None:
    for row in range(len(labels)):
        heap.clear(best_scores[row], best[row])
        for place, label in enumerate(labels[row]):
            heap.offer(best_scores[row], best[row], scores[row, place], label)
        heap.sort_best_first(best_scores[row], best[row])


@kernel
def _gather_products(
    left: Rows, right: Rows, columns: np.ndarray, totals: np.ndarray, found: np.ndarray
) -> None:
    for row in range(len(found)):
        entries = range(left.bounds[row], left.bounds[row + 1])
        for entry in entries:
            inner = left.columns[entry]
            for other in range(right.bounds[inner], right.bounds[inner + 1]):
                totals[right.columns[other]] += left.values[entry] * right.values[other]
        for place, column in enumerate(columns[row]):
            found[row, place] = totals[column]
        for entry in entries:
            inner = left.columns[entry]
            for column in right.columns[right.bounds[inner] : right.bounds[inner + 1]]:
                totals[column] = 0
