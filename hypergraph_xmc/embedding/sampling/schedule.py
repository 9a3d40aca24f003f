"""The block schedule, which lets threads train in parallel with bitwise reproducible results.

Nodes are divided into blocks. A bucket holds the pairs whose two ends lie in a given two blocks. A
round is a set of buckets that share no row of the embedding tables, so they can be trained in any
order. The idea is that of PyTorch-BigGraph (Lerer et al., 2019).
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

Bucket = tuple[int, int]
Part = tuple[int, int]
NODES, CONTEXTS = range(2)

_NODES_PER_BLOCK = 1000
_MOST_BLOCKS = 32


@dataclass(frozen=True)
class Blocks:
    """A division of the nodes into blocks, each a contiguous range of rows in a table.

    Row r is node `nodes[r]`, and block b has the rows `bounds[b]:bounds[b + 1]`.
    """

    nodes: np.ndarray
    bounds: np.ndarray

    @property
    def count(self) -> int:
        """The number of blocks."""
        return len(self.bounds) - 1

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each node."""
        rows = np.zeros(self.nodes.max() + 1, np.int32)
        rows[self.nodes] = np.arange(len(self.nodes))
        return rows

    def of_rows(self) -> np.ndarray:
        """Return the block of each row."""
        return np.repeat(np.arange(self.count, dtype=np.uint8), np.diff(self.bounds))


def block_count(rows: int) -> int:
    """Return the number of blocks: a power of two that depends on the rows, not on the threads."""
    return 1 << int(np.log2(np.clip(rows / _NODES_PER_BLOCK, 1, _MOST_BLOCKS)))


def shuffled_blocks(rows: int, count: int, random: Generator) -> Blocks:
    """Cut all nodes, in a random order, into equal blocks."""
    return Blocks(random.permutation(rows).astype(np.int32), np.arange(count + 1) * rows // count)


def deal_blocks(strengths: np.ndarray, random: Generator) -> Blocks:
    """Assign the linked nodes to blocks round-robin, heaviest first, to balance the work."""
    shuffled = random.permutation(np.flatnonzero(strengths))
    deck = shuffled[np.argsort(-strengths[shuffled], kind="stable")]
    count = block_count(len(deck))
    hands = [deck[block::count] for block in range(count)]
    return Blocks(np.concatenate(hands), np.cumsum([0, *map(len, hands)]))


def two_table_rounds(count: int) -> list[list[Bucket]]:
    """Schedule every bucket, for a loss whose two ends lie in different tables.

    An aligned group of blocks finishes its buckets with one other group before it starts on the
    next, which training on a cluster relies on.
    """
    return [[(block, block ^ shift) for block in range(count)] for shift in range(count)]


def one_table_rounds(count: int) -> list[list[Bucket]]:
    """Schedule every bucket so that no round names a block twice; `count` is a power of two."""
    rounds = [[(block, block) for block in range(count)]]
    for difference in range(1, count):
        pairs = ((block, block ^ difference) for block in range(count))
        upward = [(first, second) for first, second in pairs if first < second]
        rounds += [upward, [(second, first) for first, second in upward]]
    return rounds


class Turn(NamedTuple):
    """A sequence of buckets that need the same parts, where a part is a table's group of blocks."""

    parts: tuple[Part, ...]
    buckets: np.ndarray


@cache
def turns_of(count: int, groups: int, one_table: bool) -> list[Turn]:
    """Divide the schedule into turns for `groups` groups of blocks, which must be a power of two.

    Each block's buckets come in the same order, whatever the number of groups.
    """
    size, turns = count // groups, []
    rounds = one_table_rounds(count) if one_table else two_table_rounds(count)
    for _, phase in groupby(chain(*rounds), lambda bucket: (bucket[0] ^ bucket[1]) // size):
        buckets: dict[tuple[Part, ...], list[Bucket]] = {}
        for first, second in phase:
            parts = {(NODES, first // size), (NODES if one_table else CONTEXTS, second // size)}
            buckets.setdefault(tuple(sorted(parts)), []).append((first, second))
        turns += [Turn(parts, np.array(own)) for parts, own in buckets.items()]
    return turns


def group_count(count: int, wanted: int) -> int:
    """Return the largest power of two that is at most `wanted`, capped at the `count` of blocks."""
    return min(count, 1 << (wanted.bit_length() - 1))


@dataclass(frozen=True)
class BucketedPairs:
    """Pairs of rows, sorted by bucket. Bucket (i, j) starts at `starts[i * block_count + j]`."""

    pairs: np.ndarray
    starts: np.ndarray
    block_count: int

    def spans(self, buckets: np.ndarray) -> np.ndarray:
        """Return where each of some buckets starts and stops."""
        positions = buckets[:, 0] * self.block_count + buckets[:, 1]
        return np.column_stack([self.starts[positions], self.starts[positions + 1]])

    def __sizeof__(self) -> int:
        """Tell Dask the real size, by which it places tasks and limits memory."""
        return self.pairs.nbytes + self.starts.nbytes

    def of_blocks(self, first: int, last: int) -> "BucketedPairs":
        """Return the pairs whose node lies in one of some adjacent blocks."""
        start, stop = self.starts[[first * self.block_count, last * self.block_count]]
        starts = self.starts.clip(start, stop) - start
        return BucketedPairs(self.pairs[start:stop], starts, self.block_count)

    def __getitem__(self, bucket: Bucket) -> np.ndarray:
        position = bucket[0] * self.block_count + bucket[1]
        return self.pairs[self.starts[position] : self.starts[position + 1]]
