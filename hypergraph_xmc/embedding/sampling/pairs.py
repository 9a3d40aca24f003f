"""The (node, context) pairs along some walks, sorted into the buckets of the block schedule."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.embedding.sampling.schedule import BucketedPairs
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds

_GAP_CHOICES = 4096


class Pairing(NamedTuple):
    """How (node, context) pairs are taken from a random walk.

    Each position is paired with all others within a window, whose size is drawn from 1 to `window`.
    The pairs of one walk are largely redundant, so a `thinned` walk gives only one per step, drawn
    from the same distribution. Pair for pair, these train about ten times as effectively.
    """

    length: int
    window: int
    thinned: bool = False

    @property
    def pairs_per_walk(self) -> float:
        """The expected number of pairs that one walk gives."""
        return self.length // 2 * 2 if self.thinned else float(self._pairs_by_gap().sum())

    def gaps(self) -> np.ndarray:
        """Return a table from which to draw how far apart a pair lies along its walk."""
        totals = np.cumsum(self._pairs_by_gap())
        lots = (np.arange(_GAP_CHOICES) + 0.5) / _GAP_CHOICES * totals[-1]
        return 1 + np.searchsorted(totals, lots).astype(np.int32)

    def _pairs_by_gap(self) -> np.ndarray:
        gaps = np.arange(1, min(self.window, self.length - 1) + 1)
        return 2 * (self.length - gaps) * (self.window - gaps + 1) / self.window


class Chunk(NamedTuple):
    """A recipe for drawing some pairs, which gives the same pairs on any machine."""

    starts: np.ndarray
    pairing: Pairing
    seed: int

    def pairs(self, sampler: WalkSampler, pool: Pool, own: range | None = None) -> BucketedPairs:
        """Walk from each start, and return the pairs, or those whose node is in `own` blocks."""
        count, random = sampler.blocks.count, np.random.default_rng(self.seed)
        shards = np.array_split(self.starts, count)
        walk_seeds, seeds = task_seeds(random, count), task_seeds(random, count)
        is_own = np.isin(np.arange(count), own or range(count))
        length, window, thinned = self.pairing
        gaps = self.pairing.gaps()

        def walk_and_count(shard: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            rows = sampler.walks(shards[shard], length, walk_seeds[shard])
            if thinned:
                # Each drawn pair becomes a walk of one step, which gives it in both directions.
                walks, rows = rows, np.empty((len(rows) * (length // 2), 2), np.int32)
                _draw_pairs(walks, gaps, seeds[shard], rows)
            blocks, sizes = sampler.block_of.take(rows), np.zeros((count, count), np.int64)
            if thinned:
                _count_steps(blocks, sizes)
            else:
                _count_pairs(blocks, window, seeds[shard], is_own, sizes)
            return rows, blocks, sizes * is_own[:, None]

        rows, blocks, sizes = zip(*pool.map(walk_and_count, range(count)), strict=True)
        # Within a bucket the shards follow each other, so each shard writes to its own places.
        offsets = np.concatenate([[0], np.cumsum(np.stack(sizes, axis=-1))])
        pairs = np.empty((offsets[-1], 2), np.int32)

        def place(shard: int) -> None:
            places = _Places(offsets[shard:-1:count].reshape(count, count).copy(), is_own, pairs)
            if thinned:
                _place_steps(rows[shard], blocks[shard], places)
            else:
                _place_pairs(rows[shard], blocks[shard], window, seeds[shard], places)

        pool.map(place, range(count))
        return BucketedPairs(pairs, offsets[::count], count)


class _Places(NamedTuple):
    """Where the next pair of each bucket goes, and which blocks' pairs are wanted."""

    cursors: np.ndarray
    is_own: np.ndarray
    pairs: np.ndarray


@inline
def _put(places: _Places, cursors: np.ndarray, block: int, node: int, context: int) -> None:
    # An unsigned index avoids numba's check for negative indices.
    place = np.uint64(cursors[block])
    cursors[block] += 1
    places.pairs[place, 0], places.pairs[place, 1] = node, context


@kernel
def _draw_pairs(walks: np.ndarray, gaps: np.ndarray, seed: np.uint64, steps: np.ndarray) -> None:
    length = walks.shape[1]
    for walk in range(len(walks)):
        for step in range(walk * (length // 2), (walk + 1) * (length // 2)):
            bits = random_bits(seed, step)
            gap = gaps[bits & np.uint64(_GAP_CHOICES - 1)]
            position = below(bits, length - gap)
            steps[step, 0], steps[step, 1] = walks[walk, position], walks[walk, position + gap]


@kernel
def _count_steps(blocks: np.ndarray, sizes: np.ndarray) -> None:
    for step in range(len(blocks)):
        sizes[blocks[step, 0], blocks[step, 1]] += 1
        sizes[blocks[step, 1], blocks[step, 0]] += 1


@kernel
def _place_steps(steps: np.ndarray, blocks: np.ndarray, places: _Places) -> None:
    for step in range(len(steps)):
        for end in range(2):
            if places.is_own[blocks[step, end]]:
                cursors = places.cursors[blocks[step, end]]
                _put(places, cursors, blocks[step, 1 - end], steps[step, end], steps[step, 1 - end])


@inline
def _positions(walk: int, reach: int, length: int, window: int, seed: np.uint64) -> range:
    """Return the positions of a walk whose window is `reach`.

    Window sizes cycle along the walk from a random phase. Each is still uniform on 1, …, window.
    Visiting positions of equal window together keeps the loops predictable, which halves their
    cost.
    """
    phase = np.int64(below(random_bits(seed, walk), window))
    return range((reach + phase) % window, length, window)


@kernel
def _count_pairs(
    blocks: np.ndarray, window: int, seed: np.uint64, is_own: np.ndarray, sizes: np.ndarray
) -> None:
    count, length = blocks.shape
    for walk in range(count):
        for reach in range(1, window + 1):
            for position in _positions(walk, reach, length, window, seed):
                block = blocks[walk, position]
                if not is_own[block]:
                    continue
                for other in range(max(0, position - reach), min(length, position + reach + 1)):
                    sizes[block, blocks[walk, np.uint64(other)]] += 1
                sizes[block, block] -= 1  # A position is not its own context.


@kernel
def _place_pairs(
    walks: np.ndarray, blocks: np.ndarray, window: int, seed: np.uint64, places: _Places
) -> None:
    count, length = walks.shape
    for walk in range(count):
        for reach in range(1, window + 1):
            for position in _positions(walk, reach, length, window, seed):
                if not places.is_own[blocks[walk, position]]:
                    continue
                node, cursors = walks[walk, position], places.cursors[blocks[walk, position]]
                for index in range(max(0, position - reach), min(length - 1, position + reach)):
                    other = np.uint64(index + (index >= position))
                    _put(places, cursors, blocks[walk, other], node, walks[walk, other])
