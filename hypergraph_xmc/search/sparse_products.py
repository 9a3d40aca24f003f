"""The largest entries of sparse rows, of their products, and of scores that few queries change."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.rows import Rows, matrix_of, row_range, rows_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.tiles import prefetch
from hypergraph_xmc.parallel.batches import shares
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.inner_products import Best

_LOOK_AHEAD, _BLOCK = 8, 64
# Tracking the columns that a query touches costs, per posting, as much as scanning this many
# columns.
_COLUMNS_PER_POSTING = 6
# Finding one column among the postings by bisection costs about as much as reading this many.
_POSTINGS_PER_SEARCH = 24


def largest_per_row(matrix: csr_array, count: int) -> csr_array:
    """Keep the `count` largest stored entries of each row, in no particular order."""
    bounds = np.cumsum([0, *np.minimum(np.diff(matrix.indptr), count).tolist()], dtype=np.uint64)
    columns, values = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32)
    _select(rows_of(matrix), bounds, values, columns)
    return matrix_of(Rows(bounds, columns, values), matrix.shape[1])


def heaviest_per_row(matrix: csr_array, count: int) -> csr_array:
    """Keep each row's `count` entries of largest magnitude. Hashed features have either sign."""
    if matrix.data.min(initial=0) >= 0:
        return largest_per_row(matrix, count)
    # Each sign travels in the lowest bit of its column.
    parts = np.abs(matrix.data), 2 * matrix.indices + (matrix.data < 0), matrix.indptr
    kept = largest_per_row(csr_array(parts, (matrix.shape[0], 2 * matrix.shape[1])), count)
    values = np.where(kept.indices & 1, -kept.data, kept.data)
    return csr_array((values, kept.indices >> 1, kept.indptr), matrix.shape)


def top_products(left: csr_array, right: csr_array, count: int, pool: Pool) -> csr_array:
    """Return the `count` largest positive entries of each row of left @ right, largest first."""
    queries, postings = rows_of(left), rows_of(right)

    def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
        return best_products(row_range(queries, part), postings, right.shape[1], count)

    parts = pool.map(search, shares(left.shape[0], 4 * pool.threads))
    columns, values = map(np.concatenate, zip(*parts, strict=True))
    found = values > 0
    bounds = np.concatenate([[0], np.cumsum(found.sum(axis=1))])
    return matrix_of(Rows(bounds, columns[found], values[found]), right.shape[1])


def best_products(left: Rows, right: Rows, width: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values of each row's `count` largest products, padded with −∞."""
    shape = len(left.bounds) - 1, count
    columns, values = np.empty(shape, np.int32), np.empty(shape, np.float32)
    _search(left, right, np.zeros(width, "f4"), np.empty(width + 1, np.uint32), values, columns)
    return columns, values


def chosen_products(left: Rows, right: Rows, chosen: csr_array) -> np.ndarray:
    """Return left @ right at the stored places of `chosen`. The rows of `right` must be sorted.

    The time grows with the number of chosen columns, and only by its logarithm with that of all.
    """
    found = rows_of(chosen)._replace(values=np.empty(chosen.nnz, np.float32))
    _fill(left, right, np.zeros(chosen.shape[1], "f4"), found)
    return found.values


@kernel
def _select(matrix: Rows, bounds: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    for row in range(len(bounds) - 1):
        best = values[bounds[row] : bounds[row + 1]], columns[bounds[row] : bounds[row + 1]]
        heap.clear(best[0], best[1])
        start = matrix.bounds[row]
        for entry in range(start, matrix.bounds[row + 1]):
            value = matrix.values[entry]
            column = np.int32(matrix.columns[entry])
            if matrix.bounds[row + 1] - start == len(best[0]):
                best[0][entry - start], best[1][entry - start] = value, column
            else:
                heap.offer(best[0], best[1], value, column)


@inline
def _prefetch_postings(queries: Rows, postings: Rows, entry: int) -> None:
    """Start loading the postings that are due soon, and the bounds of those due later."""
    if np.int64(entry) + 2 * _LOOK_AHEAD < len(queries.columns):
        prefetch(postings.bounds, queries.columns[np.int64(entry) + 2 * _LOOK_AHEAD])
        start = postings.bounds[queries.columns[np.int64(entry) + _LOOK_AHEAD]]
        prefetch(postings.columns, start)
        prefetch(postings.values, start)


@inline
def _count_postings(queries: Rows, postings: Rows, row: int) -> np.uint64:
    count = np.uint64(0)
    for inner in queries.columns[queries.bounds[row] : queries.bounds[row + 1]]:
        count += postings.bounds[inner + 1] - postings.bounds[inner]
    return count


@inline
def _add_up(queries: Rows, postings: Rows, row: int, totals: np.ndarray) -> None:
    for entry in range(queries.bounds[row], queries.bounds[row + 1]):
        _prefetch_postings(queries, postings, entry)
        inner, weight = queries.columns[entry], queries.values[entry]
        for posting in range(postings.bounds[inner], postings.bounds[inner + 1]):
            totals[postings.columns[posting]] += weight * postings.values[posting]


@inline
def _add_up_and_list(
    queries: Rows, postings: Rows, row: int, totals: np.ndarray, touched: np.ndarray
) -> np.uint64:
    count = np.uint64(0)
    for entry in range(queries.bounds[row], queries.bounds[row + 1]):
        _prefetch_postings(queries, postings, entry)
        inner, weight = queries.columns[entry], queries.values[entry]
        for posting in range(postings.bounds[inner], postings.bounds[inner + 1]):
            column = postings.columns[posting]
            touched[count] = column
            before = totals[column]
            count += np.uint64(before == 0)
            total = before + weight * postings.values[posting]
            # Zero marks a column as untouched, so a sum that cancels must not return to it.
            totals[column] = total if total != 0 else np.float32(-1e-30)
    return count


@inline
def _offer_all(totals: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    """Push the non-zero totals onto the heap and clear them, skipping blocks that cannot enter."""
    for start in range(0, len(totals), _BLOCK):
        block = totals[start : start + _BLOCK]
        if values[0] <= 0 or heap.count_above(block, values[0]):
            for place in range(len(block)):
                if (block[place] > values[0]) & (block[place] != 0):
                    heap.offer(values, columns, block[place], np.int32(start + place))
        for place in range(len(block)):
            block[place] = 0


@kernel
def _search(
    queries: Rows,
    postings: Rows,
    totals: np.ndarray,
    touched: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
) -> None:
    for row in range(len(values)):
        heap.clear(values[row], columns[row])
        if _COLUMNS_PER_POSTING * _count_postings(queries, postings, row) > len(totals):
            _add_up(queries, postings, row, totals)
            _offer_all(totals, values[row], columns[row])
        else:
            for column in touched[: _add_up_and_list(queries, postings, row, totals, touched)]:
                heap.offer(values[row], columns[row], totals[column], np.int32(column))
                totals[column] = 0
        heap.sort_best_first(values[row], columns[row])


@inline
def _add_to_wanted(
    postings: Rows, inner: int, weight: float, wanted: np.ndarray, totals: np.ndarray
) -> None:
    """Add one weighted row to the wanted totals, and to others too where that is quicker."""
    start, stop = postings.bounds[inner], postings.bounds[inner + 1]
    columns, values = postings.columns[start:stop], postings.values[start:stop]
    if len(columns) <= _POSTINGS_PER_SEARCH * len(wanted):
        for place in range(len(columns)):
            totals[columns[place]] += weight * values[place]
    else:
        for column in wanted:
            found = first_not_below(columns, column)
            if found < len(columns) and columns[found] == column:
                totals[column] += weight * values[found]


@kernel
def _fill(queries: Rows, postings: Rows, totals: np.ndarray, found: Rows) -> None:
    for row in range(len(found.bounds) - 1):
        start, stop = found.bounds[row], found.bounds[row + 1]
        wanted = found.columns[start:stop]
        for column in wanted:
            totals[column] = 0
        for entry in range(queries.bounds[row], queries.bounds[row + 1]):
            _add_to_wanted(postings, queries.columns[entry], queries.values[entry], wanted, totals)
        for place in range(start, stop):
            found.values[place] = totals[found.columns[place]]


class UsualScores:
    """Each label's default score, which applies unless a query gives the label another."""

    def __init__(self, scores: np.ndarray) -> None:
        self.scores = scores.astype(np.float32)
        self._order = np.argsort(-self.scores, kind="stable")

    def best(self, own: csr_array, count: int) -> Best:
        """Return each row's best labels. Its stored entries replace the usual scores."""
        shape = own.shape[0], count
        labels, scores = np.empty(shape, np.int32), np.empty(shape, np.float32)
        marks = np.zeros(len(self.scores), bool)
        _rank(rows_of(own), self.scores, self._order, marks, scores, labels)
        return labels, scores


@kernel
def _rank(
    own: Rows,
    usual: np.ndarray,
    order: np.ndarray,
    is_stored: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
) -> None:
    for row in range(len(scores)):
        start, stop = own.bounds[row], own.bounds[row + 1]
        heap.clear(scores[row], labels[row])
        for entry in range(start, stop):
            is_stored[own.columns[entry]] = True
            heap.offer(scores[row], labels[row], own.values[entry], np.int32(own.columns[entry]))
        for label in order[: scores.shape[1] + np.int64(stop - start)]:
            if not is_stored[label]:
                heap.offer(scores[row], labels[row], usual[label], np.int32(label))
        for entry in range(start, stop):
            is_stored[own.columns[entry]] = False
        heap.sort_best_first(scores[row], labels[row])
