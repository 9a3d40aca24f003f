"""Weighted random walks and the (node, context) pairs along them (Perozzi et al., 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.sampling.alias import AliasTable, alias_table, draw
from hypergraph_xmc.sampling.schedule import Blocks, BucketedPairs

_NEGATIVE_POWER = 0.75
_INTERLEAVED_WALKS = 16


class _Choices(NamedTuple):
    """Where a walk can go from each row of a matrix, and how likely each way is."""

    chances: AliasTable
    ends: np.ndarray

    @classmethod
    def of(cls, matrix: csr_array) -> "_Choices":
        return cls(alias_table(matrix.indptr, matrix.data), matrix.indices.astype("i4", copy=False))


class WalkSampler:
    """Samples from a symmetric adjacency matrix, in terms of the rows of `blocks`.

    With `hyperedges`, each step goes to one of the node's hyperedges and on to another member.
    """

    def __init__(
        self, adjacency: csr_array, blocks: Blocks, hyperedges: csr_array | None = None
    ) -> None:
        self.blocks = blocks
        if hyperedges is None:
            ordered, self._members = adjacency[blocks.nodes][:, blocks.nodes], None
        else:
            ordered = csr_array(hyperedges.T)[blocks.nodes]
            self._members = _Choices.of(csr_array(ordered.T))
        self._steps = _Choices.of(ordered)
        self.negative_weights = ordered.sum(axis=1) ** _NEGATIVE_POWER
        self.negatives = alias_table(blocks.bounds, self.negative_weights)
        self._block_of = blocks.of_rows()

    def walks(self, starts: np.ndarray, length: int, seed: np.uint64) -> np.ndarray:
        """Return one walk of `length` rows from each start."""
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        _continue_walks(walks, self._steps, self._members, seed)
        return walks

    def pairs(
        self, starts: np.ndarray, length: int, window: int, random: Generator, pool: Pool
    ) -> BucketedPairs:
        """Walk from each start, and pair every position with those within a drawn window."""
        count = self.blocks.count
        shards = np.array_split(starts, count)
        walk_seeds, window_seeds = task_seeds(random, count), task_seeds(random, count)

        def walk_and_count(shard: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            walks = self.walks(shards[shard], length, walk_seeds[shard])
            blocks = self._block_of.take(walks)
            sizes = np.zeros((count, count), np.int64)
            _count_pairs(blocks, window, window_seeds[shard], sizes)
            return walks, blocks, sizes

        walks, blocks, sizes = zip(*pool.map(walk_and_count, range(count)), strict=True)
        # Within a bucket the shards follow each other, so each shard writes to its own places.
        offsets = np.concatenate([[0], np.cumsum(np.stack(sizes, axis=-1))])
        pairs = np.empty((offsets[-1], 2), np.int32)

        def place(shard: int) -> None:
            cursors = offsets[shard:-1:count].reshape(count, count).copy()
            _place_pairs(walks[shard], blocks[shard], window, window_seeds[shard], cursors, pairs)

        pool.map(place, range(count))
        return BucketedPairs(pairs, offsets[::count], count)


def pairs_per_walk(length: int, window: int) -> float:
    """Return the expected number of pairs that one walk gives."""
    gaps = np.arange(1, min(window, length - 1) + 1)
    return float(np.sum(2 * (length - gaps) * (window - gaps + 1) / window))


@inline
def _other_member(members: _Choices, hyperedge: int, node: int, bits: np.uint64) -> int:
    """Draw among all members but the last, which stands in for the node itself."""
    first, last = members.chances.bounds[hyperedge], members.chances.bounds[hyperedge + 1] - 1
    drawn = members.ends[first + below(bits, last - first)]
    return members.ends[last] if drawn == node else drawn


@kernel
def _continue_walks(
    walks: np.ndarray, steps: _Choices, members: _Choices | None, seed: np.uint64
) -> None:
    count, length = walks.shape
    # Several walks advance together, so that their cache misses overlap.
    for first in range(0, count, _INTERLEAVED_WALKS):
        for position in range(1, length):
            for walk in range(first, min(first + _INTERLEAVED_WALKS, count)):
                bits = random_bits(seed, walk * length + position)
                node = walks[walk, position - 1]
                reached = steps.ends[draw(steps.chances, node, bits)]
                if members is not None:
                    reached = _other_member(members, reached, node, random_bits(bits, 0))
                walks[walk, position] = reached


@inline
def _positions(walk: int, reach: int, length: int, window: int, seed: np.uint64) -> range:
    """Return the positions of a walk whose window is `reach`.

    Windows cycle along the walk from a random phase. Each is still uniform on 1, …, window, and
    visiting equal ones together keeps the loops predictable, which halves their cost.
    """
    phase = np.int64(below(random_bits(seed, walk), window))
    return range((reach + phase) % window, length, window)


@kernel
def _count_pairs(blocks: np.ndarray, window: int, seed: np.uint64, sizes: np.ndarray) -> None:
    count, length = blocks.shape
    for walk in range(count):
        for reach in range(1, window + 1):
            for position in _positions(walk, reach, length, window, seed):
                block = blocks[walk, position]
                for other in range(max(0, position - reach), min(length, position + reach + 1)):
                    sizes[block, blocks[walk, np.uint64(other)]] += 1
                sizes[block, block] -= 1  # A position is not its own context.


@kernel
def _place_pairs(
    walks: np.ndarray,
    blocks: np.ndarray,
    window: int,
    seed: np.uint64,
    cursors: np.ndarray,
    pairs: np.ndarray,
) -> None:
    count, length = walks.shape
    for walk in range(count):
        for reach in range(1, window + 1):
            for position in _positions(walk, reach, length, window, seed):
                node, places = walks[walk, position], cursors[blocks[walk, position]]
                for index in range(max(0, position - reach), min(length - 1, position + reach)):
                    # Unsigned indices spare numba's test for negative ones.
                    other = np.uint64(index + (index >= position))
                    block, context = blocks[walk, other], walks[walk, other]
                    place = np.uint64(places[block])
                    places[block] += 1
                    pairs[place, 0], pairs[place, 1] = node, context
