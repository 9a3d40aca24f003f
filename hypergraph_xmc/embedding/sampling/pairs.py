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
    """A recipe for drawing some pairs, which gives the same pairs on any machine.

    The walks come in one shard for each block, and each shard has its own seeds. A part of a chunk
    has only the shards of one of its `parts`, and their starts.
    """

    starts: np.ndarray
    pairing: Pairing
    seed: int
    part: int = 0
    parts: int = 1

    def divided(self, blocks: int, parts: int) -> list["Chunk"]:
        """Return parts whose pairs, joined in order within each bucket, are those of the whole."""
        shards, size = np.array_split(self.starts, blocks), blocks // parts
        starts = (np.concatenate(shards[at : at + size]) for at in range(0, blocks, size))
        return [self._replace(starts=own, part=at, parts=parts) for at, own in enumerate(starts)]

    def pairs(self, sampler: WalkSampler, pool: Pool) -> BucketedPairs:
        """Walk from each start, and return the pairs."""
        count, random = sampler.blocks.count, np.random.default_rng(self.seed)
        step = count // self.parts
        walk_seeds, seeds = (
            task_seeds(random, count).reshape(self.parts, -1)[self.part] for _ in range(2)
        )
        length, window, thinned = self.pairing
        gaps, walks = self.pairing.gaps(), np.empty((len(self.starts), length), np.int32)
        # Arrays for all shards at once get large pages, which cost far less to set up.
        starts, rows, blocks = (
            np.array_split(one, step) for one in (self.starts, walks, np.empty_like(walks, "u1"))
        )

        def walk_and_count(shard: int) -> np.ndarray:
            sampler.fill(rows[shard], starts[shard], walk_seeds[shard])
            if thinned:
                _draw_pairs(rows[shard], gaps, seeds[shard], np.empty(length, np.int32))
            _look_up(sampler.block_of, rows[shard].ravel(), blocks[shard].ravel())
            sizes = np.zeros((count, count), np.int64)
            if thinned:
                _count_steps(blocks[shard], sizes)
            else:
                _count_pairs(blocks[shard], window, seeds[shard], sizes)
            return sizes

        sizes = pool.map(walk_and_count, range(step))
        # Within a bucket the shards follow each other, so each shard writes to its own places.
        offsets = np.concatenate([[0], np.cumsum(np.stack(sizes, axis=-1))])
        pairs = np.empty((offsets[-1], 2), np.int32)

        def place(shard: int) -> None:
            places = _Places(offsets[shard:-1:step].reshape(count, count).copy(), pairs)
            if thinned:
                _place_steps(rows[shard], blocks[shard], places)
            else:
                _place_pairs(rows[shard], blocks[shard], window, seeds[shard], places)

        pool.map(place, range(step))
        return BucketedPairs(pairs, offsets[::step], count)


class _Places(NamedTuple):
    """Where the next pair of each bucket goes."""

    cursors: np.ndarray
    pairs: np.ndarray


@inline
def _put(places: _Places, cursors: np.ndarray, block: int, node: int, context: int) -> None:
    # An unsigned index avoids numba's check for negative indices.
    place = np.uint64(cursors[block])
    cursors[block] += 1
    places.pairs[place, 0], places.pairs[place, 1] = node, context


@kernel
def _look_up(block_of: np.ndarray, rows: np.ndarray, blocks: np.ndarray) -> None:
    for place in range(len(rows)):
        blocks[place] = block_of[np.uint32(rows[place])]


@kernel
def _draw_pairs(walks: np.ndarray, gaps: np.ndarray, seed: np.uint64, whole: np.ndarray) -> None:
    """Replace each walk by some of its pairs, side by side. `whole` holds it meanwhile."""
    count, length = walks.shape
    for walk in range(count):
        for position in range(length):
            whole[position] = walks[walk, position]
        for pair in range(length // 2):
            bits = random_bits(seed, walk * (length // 2) + pair)
            gap = gaps[bits & np.uint64(_GAP_CHOICES - 1)]
            first = below(bits, length - gap)
            walks[walk, 2 * pair], walks[walk, 2 * pair + 1] = whole[first], whole[first + gap]


@kernel
def _count_steps(blocks: np.ndarray, sizes: np.ndarray) -> None:
    for own in blocks:
        for end in range(len(own) // 2 * 2):
            sizes[own[end], own[end ^ 1]] += 1


@kernel
def _place_steps(steps: np.ndarray, blocks: np.ndarray, places: _Places) -> None:
    """Place each drawn pair in both directions."""
    for walk, own in enumerate(blocks):
        for end in range(len(own) // 2 * 2):
            cursors = places.cursors[own[end]]
            _put(places, cursors, own[end ^ 1], steps[walk, end], steps[walk, end ^ 1])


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
    walks: np.ndarray, blocks: np.ndarray, window: int, seed: np.uint64, places: _Places
) -> None:
    count, length = walks.shape
    for walk in range(count):
        for reach in range(1, window + 1):
            for position in _positions(walk, reach, length, window, seed):
                node, cursors = walks[walk, position], places.cursors[blocks[walk, position]]
                for index in range(max(0, position - reach), min(length - 1, position + reach)):
                    other = np.uint64(index + (index >= position))
                    _put(places, cursors, blocks[walk, other], node, walks[walk, other])
