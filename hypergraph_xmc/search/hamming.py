"""The nearest binary codes, found exactly by multi-index hashing (Norouzi et al., 2012).

A code is cut into m pieces, and each piece has a table. Two codes that differ in fewer than
m (r + 1) bits differ in at most r bits of some piece. So the tables are probed at a growing radius,
until no code that is still unseen could be among the nearest.

With codes from random hyperplanes, it also finds the largest inner products (Charikar, 2002).
"""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.search.inner_products import Best, largest_entries, largest_products

_WIDEST_PIECE = 20
# Probing one bucket costs about as much as comparing this many codes in a linear scan.
_CODES_PER_PROBE = 4
_BITS = 256


class _Tables(NamedTuple):
    """The hash tables: for each piece, the rows sorted by its value, and each value's bounds.

    `flips` lists every XOR mask of a piece, and those with r bits set start at `flip_bounds[r]`.
    """

    words: np.ndarray
    rows: np.ndarray
    bounds: np.ndarray
    flips: np.ndarray
    flip_bounds: np.ndarray


class HammingIndex:
    """Finds the rows of a bit matrix that are nearest to a query in Hamming distance."""

    def __init__(self, bits: np.ndarray) -> None:
        size, length = bits.shape
        self._pieces = math.ceil(length / np.clip(size.bit_length(), 1, _WIDEST_PIECE))
        values = np.arange(2 ** math.ceil(length / self._pieces))
        keys, weights = self._keys(bits).T, np.bitwise_count(values)
        counts = np.stack([np.bincount(piece, minlength=len(values)) for piece in keys])
        self._tables = _Tables(
            _words(bits),
            np.ascontiguousarray(np.argsort(keys, axis=1, kind="stable"), np.int32),
            np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))).astype(np.int32),
            np.argsort(weights, kind="stable"),
            np.append(0, np.bincount(weights).cumsum()),
        )

    def nearest(self, bits: np.ndarray, count: int) -> np.ndarray:
        """Return each query's `count` nearest rows, nearest first. Ties go to the lower row."""
        size = len(self._tables.words)
        shape = len(bits), min(count, size)
        scores, rows = np.empty(shape, np.float32), np.empty(shape, np.int32)
        _search(self._tables, _words(bits), self._keys(bits), np.zeros(size, "i4"), scores, rows)
        return rows

    def _keys(self, bits: np.ndarray) -> np.ndarray:
        pieces = np.array_split(bits, self._pieces, axis=1)
        return np.column_stack([piece @ (1 << np.arange(piece.shape[1])) for piece in pieces])


def _words(bits: np.ndarray) -> np.ndarray:
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)


@inline
def _distance(first: np.ndarray, second: np.ndarray) -> int:
    """Return the Hamming distance. The compiler turns the inner loop into a popcount."""
    count = 0
    for place in range(len(first)):
        differences = first[place] ^ second[place]
        while differences:
            differences &= differences - np.uint64(1)
            count += 1
    return count


class _Query(NamedTuple):
    """A query's code and its heap of nearest rows. Rows already compared have `mark` in `seen`."""

    words: np.ndarray
    scores: np.ndarray
    rows: np.ndarray
    seen: np.ndarray
    mark: int


@inline
def _compare(tables: _Tables, query: _Query, row: int) -> None:
    if query.seen[row] != query.mark:
        query.seen[row] = query.mark
        distance = _distance(query.words, tables.words[row])
        heap.offer(query.scores, query.rows, np.float32(-distance), np.int32(row))


@inline
def _probe(tables: _Tables, query: _Query, keys: np.ndarray) -> bool:
    """Probe buckets at a growing radius. Return False once a linear scan would be quicker."""
    work = 0
    for radius in range(len(tables.flip_bounds) - 1):
        flips = tables.flips[tables.flip_bounds[radius] : tables.flip_bounds[radius + 1]]
        for piece, key in enumerate(keys):
            work += len(flips)
            if _CODES_PER_PROBE * work > len(tables.words):
                return False
            for flip in flips:
                start, stop = (
                    tables.bounds[piece, key ^ flip],
                    tables.bounds[piece, (key ^ flip) + 1],
                )
                work += stop - start
                for row in tables.rows[piece, start:stop]:
                    _compare(tables, query, row)
            if -query.scores[0] <= len(keys) * radius + piece:
                return True
    return True


@kernel
def _search(
    tables: _Tables,
    words: np.ndarray,
    keys: np.ndarray,
    seen: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
) -> None:
    for number in range(len(words)):
        query = _Query(words[number], scores[number], rows[number], seen, number + 1)
        heap.clear(query.scores, query.rows)
        if not _probe(tables, query, keys[number]):
            for row in range(len(tables.words)):
                _compare(tables, query, row)
        heap.sort_best_first(query.scores, query.rows)


class SignIndex:
    """Finds candidates by the Hamming distance of random-hyperplane hashes, and scores them.

    Args:
        targets: The vectors to search. Each ends in a bias, which takes no part in the hash.
        always: The targets that every query scores.
        candidates: How many others a query scores.
    """

    def __init__(self, targets: np.ndarray, always: np.ndarray, candidates: int) -> None:
        self._targets, self._always, self._candidates = targets, always, candidates
        self._hashed = np.setdiff1d(np.arange(len(targets)), always)
        shape = targets.shape[1] - 1, _BITS
        self._planes = np.random.default_rng(0).standard_normal(shape, np.float32)
        self._index = HammingIndex(self._signs(targets[self._hashed]))

    def largest_products(self, queries: np.ndarray, count: int) -> Best:
        """Return each query's best targets and products, exactly if `count` > `candidates`."""
        if count > self._candidates:
            return largest_products(queries, self._targets, count)
        near = self._hashed[self._index.nearest(self._signs(queries), self._candidates)]
        rows = np.sort(np.hstack([near, np.tile(self._always, (len(queries), 1))]), axis=1)
        products = [self._targets[own] @ query for own, query in zip(rows, queries, strict=True)]
        places, scores = largest_entries(np.array(products), count)
        return np.take_along_axis(rows, places, axis=1).astype(np.int32), scores

    def _signs(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, :-1] @ self._planes > 0
