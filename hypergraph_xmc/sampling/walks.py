"""Weighted random walks and the (node, context) pairs along them (Perozzi et al., 2014)."""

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


class WalkSampler:
    """Samples from a symmetric adjacency matrix, in terms of the rows of `blocks`."""

    def __init__(self, adjacency: csr_array, blocks: Blocks) -> None:
        ordered = adjacency[blocks.nodes][:, blocks.nodes]
        self.blocks = blocks
        self.negative_weights = ordered.sum(axis=1) ** _NEGATIVE_POWER
        self.negatives = alias_table(blocks.bounds, self.negative_weights)
        self._steps = alias_table(ordered.indptr, ordered.data)
        self._neighbours = ordered.indices.astype(np.int32, copy=False)
        self._block_of = blocks.of_rows()

    def walks(self, starts: np.ndarray, length: int, seed: np.uint64) -> np.ndarray:
        """Return one walk of `length` rows from each start."""
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        _continue_walks(walks, self._steps, self._neighbours, seed)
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


@kernel
def _continue_walks(
    walks: np.ndarray, steps: AliasTable, neighbours: np.ndarray, seed: np.uint64
) -> None:
    count, length = walks.shape
    # Several walks advance together, so that their cache misses overlap.
    for first in range(0, count, _INTERLEAVED_WALKS):
        for position in range(1, length):
            for walk in range(first, min(first + _INTERLEAVED_WALKS, count)):
                bits = random_bits(seed, walk * length + position)
                walks[walk, position] = neighbours[draw(steps, walks[walk, position - 1], bits)]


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
