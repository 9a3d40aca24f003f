"""Counting strings into sparse matrices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np
from scipy.sparse import csr_array


def count_all(rows: Iterable[Iterable[str]]) -> tuple[csr_array, list[str]]:
    """Return how often each row holds each string, and the string of each column."""
    column_of: dict[str, int] = defaultdict(count().__next__)
    columns, bounds = joined_rows(map(column_of.__getitem__, row) for row in rows)
    return _counts(columns, bounds, len(column_of)), list(column_of)


def count_known(rows: Iterable[Iterable[str]], column_of: Mapping[str, int]) -> csr_array:
    """Return how often each row holds each of the strings that have a column."""
    known = ([column_of[string] for string in row if string in column_of] for row in rows)
    return _counts(*joined_rows(known), len(column_of))


def rows_with(counts: csr_array) -> np.ndarray:
    """Return the number of rows in which each column is used."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def joined_rows(rows: Iterable[Iterable[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers of all rows in one array, and where each row starts and the last ends."""
    columns, bounds = list[int](), [0]
    for row in rows:
        columns += row
        bounds.append(len(columns))
    return np.fromiter(columns, np.int32, len(columns)), np.array(bounds, np.int32)


def _counts(columns: np.ndarray, bounds: np.ndarray, width: int) -> csr_array:
    ones = np.ones(len(columns), np.float32)
    counts = csr_array((ones, columns, bounds), (len(bounds) - 1, width))
    counts.sum_duplicates()
    return counts
