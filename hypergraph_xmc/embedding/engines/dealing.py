"""Distributing a bucket's pairs, and their negative samples, over the SIMD lanes.

A batch holds one row per lane. In this module, a turn is one step on `LANES` pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.sampling.alias import AliasTable, draw
from hypergraph_xmc.embedding.sampling.schedule import BucketedPairs, Turn, group_count, turns_of
from hypergraph_xmc.geometry.batch import Batches, allocate_batches
from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import LANES
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.kernels.tiles import prefetch
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds

# The batches: nodes, their partners, then one batch per negative.
NODE = 0
PARTNER = 1
FIRST_NEGATIVE = 2

_ROWS_PER_SHARED_TURN = 64
_CACHED_FLOATS = 32_000
# The rows of the pairs' first ends, and of their second ends.
Tables = tuple[np.ndarray, np.ndarray]

_GROUPS_PER_THREAD = 4


class Task(NamedTuple):
    """One bucket of pairs, the block that its negatives come from, and its seed."""

    pairs: np.ndarray
    negatives: AliasTable
    block: int
    seed: np.uint64


class Tasks(NamedTuple):
    """Several buckets, which one call trains in order. Each has a span of the pairs."""

    pairs: np.ndarray
    negatives: AliasTable
    spans: np.ndarray
    blocks: np.ndarray
    seeds: np.ndarray


@inline
def task_at(tasks: Tasks, number: int) -> Task:
    """Return one of the buckets."""
    pairs = tasks.pairs[tasks.spans[number, 0] : tasks.spans[number, 1]]
    return Task(pairs, tasks.negatives, tasks.blocks[number], tasks.seeds[number])


@inline
def turn_count(task: Task) -> int:
    """Return the number of batches that the pairs fill."""
    return (len(task.pairs) + LANES - 1) // LANES


@inline
def shared_turns(task: Task) -> int:
    """Return the number of turns that one draw of negatives serves.

    In a small block each row is drawn many times, and its accumulated steps would overshoot.
    """
    rows = task.negatives.bounds[task.block + 1] - task.negatives.bounds[task.block]
    return min(max(rows // _ROWS_PER_SHARED_TURN, 1), LANES)


@inline
def deal_pairs(task: Task, turn: int, rows: np.ndarray) -> int:
    """Give each lane a pair from a separate stretch of the bucket, and so from a separate walk.

    The stretches rotate through the lanes, so that a node meets different negatives at each turn.
    The last turn takes the remaining pairs. Returns the number of lanes that were filled.
    """
    pairs = task.pairs
    stretch = len(pairs) // LANES
    start, stride = (turn, stretch) if turn < stretch else (stretch * LANES, 1)
    shift = turn if turn < stretch else 0
    for lane in range(LANES):
        pair = np.uint64(min(start + lane * stride, len(pairs) - 1))
        place = np.uint64((lane + shift) & (LANES - 1))
        rows[NODE, place], rows[PARTNER, place] = pairs[pair, 0], pairs[pair, 1]
    return min(LANES, len(pairs) - turn * LANES)


@inline
def prefetch_pairs(task: Task, turn: int, nodes: np.ndarray, partners: np.ndarray) -> None:
    """Start loading the rows of a later turn, if blocks are too large to stay in the cache."""
    stretch = len(task.pairs) // LANES
    bounds = task.negatives.bounds
    rows = bounds[task.block + 1] - bounds[task.block]
    if turn < stretch and rows * nodes.shape[1] > _CACHED_FLOATS:
        for lane in range(LANES):
            pair = np.uint64(turn + lane * stretch)
            prefetch(nodes, task.pairs[pair, 0])
            prefetch(partners, task.pairs[pair, 1])


@inline
def deal_negatives(task: Task, turn: int, rows: np.ndarray, lanes: int) -> None:
    """Draw a row for the first `lanes` lanes of each batch of negatives."""
    for batch in range(FIRST_NEGATIVE, len(rows)):
        for lane in range(lanes):
            bits = random_bits(task.seed, (turn * len(rows) + batch) * LANES + lane)
            rows[batch, lane] = draw(task.negatives, task.block, bits)


class Plan(NamedTuple):
    """What all buckets of a chunk share. With `one_table`, both ends lie in the same table."""

    step: Callable[[Tables, Tasks, Batches], None]
    negatives: AliasTable
    negative_count: int
    one_table: bool

    def tasks(self, pairs: np.ndarray, spans: np.ndarray, turn: Turn, seeds: np.ndarray) -> Tasks:
        """Return the buckets of a turn as a kernel takes them."""
        first, second = turn.buckets.T.copy()
        return Tasks(pairs, self.negatives, spans, second, seeds[first, second])

    def memory(self, table: np.ndarray) -> Batches:
        """Return working memory for one task at a time."""
        return allocate_batches(FIRST_NEGATIVE + self.negative_count, table)


def bucket_seeds(count: int, random: Generator) -> np.ndarray:
    """Draw a seed for each pair of blocks."""
    return task_seeds(random, count * count).reshape(count, count)


def run_buckets(
    plan: Plan, tables: Tables, pairs: BucketedPairs, random: Generator, pool: Pool
) -> None:
    """Train the tables in place."""
    count = pairs.block_count
    seeds, groups = (
        bucket_seeds(count, random),
        group_count(count, _GROUPS_PER_THREAD * pool.threads),
    )
    memory = [plan.memory(tables[0]) for _ in range(groups)]

    def train(turn: Turn) -> None:
        spans = pairs.spans(turn.buckets)
        plan.step(tables, plan.tasks(pairs.pairs, spans, turn, seeds), memory[turn.parts[0][1]])

    # A turn waits only for the two before it that share its rows, not for a whole round.
    pool.map(train, turns_of(count, groups, plan.one_table), touches=lambda turn: turn.parts)
