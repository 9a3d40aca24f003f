"""What the re-ranker asks its witnesses about, and what they answer."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.search.inner_products import Best

# Each clue has a value for every example and candidate, or one for every example.
Clues = list[np.ndarray]


class Testimony(NamedTuple):
    """A witness's answer about some examples.

    Attributes:
        suggested: Labels for each example, with `heap.NOTHING` in the places that stay empty.
        clues: Returns the clues on any candidates. The first is a rough chance of being right.
    """

    suggested: np.ndarray
    clues: Callable[[np.ndarray], Clues]


class Witness(Protocol):
    """One kind of evidence."""

    @property
    def n_clues(self) -> int:
        """The number of clues that it gives on a candidate."""

    def hear(self, examples: Examples, leading: Best) -> Testimony:
        """Testify about some examples, given the forest's best labels for them."""


def as_rows(columns: np.ndarray, values: np.ndarray) -> Rows:
    """Return a table of columns and values as sparse rows. Empty places get the value 0."""
    is_empty = columns == heap.NOTHING
    bounds = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.uint64)
    columns, values = np.where(is_empty, 0, columns), np.where(is_empty, 0, values)
    return Rows(bounds, columns.astype(np.uint32).ravel(), values.astype(np.float32).ravel())


def are_right(labels: csr_array, candidates: np.ndarray) -> np.ndarray:
    """Tell whether each example has each of its candidates."""
    return labels[np.arange(len(candidates))[:, None], candidates].toarray() > 0


def best_first(labels: np.ndarray, scores: np.ndarray) -> Best:
    """Sort each row by score. Of equal ones, the lower label comes first."""
    order = np.lexsort((labels, -scores))
    return np.take_along_axis(labels, order, axis=1), np.take_along_axis(scores, order, axis=1)


def products_at(left: Rows, right: Rows, width: int, columns: np.ndarray) -> np.ndarray:
    """Return the entries of left @ right in some columns of each row."""
    found = np.empty(columns.shape, np.float32)
    _gather_products(left, right, columns, np.zeros(width, np.float32), found)
    return found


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
