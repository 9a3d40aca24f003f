"""Unordered pairs of nodes encoded as integer keys, and the pairs that could become edges."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

# A key holds the higher node in this many low bits, and the lower node in the bits above.
_NODE_BITS = 32


def keys_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return one number per pair, whichever end comes first."""
    return np.minimum(first, second).astype(np.int64) << _NODE_BITS | np.maximum(first, second)


def ends_of(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and the higher node of each pair."""
    return keys >> _NODE_BITS, keys & (2**_NODE_BITS - 1)


def edge_keys(adjacency: csr_array) -> np.ndarray:
    """Return the ascending keys of the edges of a symmetric matrix."""
    return np.sort(keys_of(*sparse.triu(adjacency).coords))


def distinct(keys: np.ndarray) -> np.ndarray:
    """Return the distinct keys in ascending order, several times faster than `np.unique`."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def among(keys: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """Tell whether each key occurs in the sorted array `ascending`."""
    if not len(ascending):
        return np.zeros(len(keys), bool)
    return ascending.take(np.searchsorted(ascending, keys), mode="clip") == keys


def hashes_of(keys: np.ndarray) -> np.ndarray:
    """Return a pseudo-random hash of each pair, unrelated to the order of the nodes."""
    bits = keys.astype(np.uint64)
    for factor in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9:
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return (bits >> np.uint64(32)).astype(np.int64)


def best_first(keys: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` highest scores, breaking ties by a hash of the keys."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    close = np.flatnonzero(scores >= least)
    return close[np.lexsort((keys[close], hashes_of(keys[close]), -scores[close]))[:count]]


class OpenPairs:
    """The open pairs: those that are not edges but could be. With `sides`, they join both sides."""

    def __init__(self, adjacency: csr_array, sides: np.ndarray | None) -> None:
        self.edges = edge_keys(adjacency)
        self.sides = sides
        # All pairs are numbered row by row: each of `_rows` with `_columns` from `_firsts` on.
        self._rows = self._columns = np.arange(adjacency.shape[0])
        self._firsts = self._rows + 1
        if sides is not None:
            self._rows, self._columns = np.flatnonzero(~sides), np.flatnonzero(sides)
            self._firsts = np.zeros_like(self._rows)
        self._starts = np.concatenate([[0], np.cumsum(len(self._columns) - self._firsts)])
        self.count = int(self._starts[-1] - self.possible(self.edges).sum())

    def possible(self, keys: np.ndarray) -> np.ndarray:
        """Tell whether an edge could join each pair."""
        lower, higher = ends_of(keys)
        return lower != higher if self.sides is None else self.sides[lower] != self.sides[higher]

    def holds(self, keys: np.ndarray) -> np.ndarray:
        """Tell whether each pair is open."""
        return self.possible(keys) & ~among(keys, self.edges)

    def ends_by_side(self, keys: np.ndarray) -> np.ndarray:
        """Return the two rows of `ends_of`, but with the first side first if there are sides."""
        ends = np.array(ends_of(keys))
        return ends if self.sides is None else np.where(self.sides[ends[0]], ends[::-1], ends)

    def sample(self, count: int, random: Generator) -> np.ndarray:
        """Draw `count` distinct open pairs, or all of them, without rejection sampling."""
        ranks = np.sort(random.choice(self.count, min(count, self.count), replace=False))
        numbers = ranks + np.searchsorted(self._open_before_edges, ranks, side="right")
        rows = np.searchsorted(self._starts, numbers, side="right") - 1
        columns = self._firsts[rows] + numbers - self._starts[rows]
        return keys_of(self._rows[rows], self._columns[columns])

    @cached_property
    def _open_before_edges(self) -> np.ndarray:
        """How many open pairs have a lower number than each edge, in ascending order."""
        first, second = self.ends_by_side(self.edges[self.possible(self.edges)])
        rows, columns = np.searchsorted(self._rows, first), np.searchsorted(self._columns, second)
        return np.sort(self._starts[rows] + columns - self._firsts[rows]) - np.arange(len(first))
