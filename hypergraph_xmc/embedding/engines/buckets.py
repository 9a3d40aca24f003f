"""Running one chunk's buckets: on threads, or round by round on a cluster."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.dealing import FIRST_NEGATIVE, Task
from hypergraph_xmc.geometry.batch import Batches, allocate_batches
from hypergraph_xmc.kernels.tiles import aligned_zeros
from hypergraph_xmc.parallel import cluster
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.sampling.alias import AliasTable
from hypergraph_xmc.sampling.schedule import (
    Bucket,
    BucketedPairs,
    one_table_rounds,
    two_table_rounds,
)

# The rows of the pairs' first ends, and of their second ends.
Tables = tuple[np.ndarray, np.ndarray]


class Plan(NamedTuple):
    """What all buckets of a chunk share. With `one_table`, both ends lie in the same table."""

    step: Callable[[Tables, Task, Batches], None]
    negatives: AliasTable
    negative_count: int
    shape: tuple[int, ...]
    one_table: bool

    def rows(self, block: int) -> slice:
        """Return the rows of a block."""
        return slice(*self.negatives.bounds[block : block + 2])

    def memory(self, table: np.ndarray) -> Batches:
        """Return working memory for one task at a time."""
        return allocate_batches(FIRST_NEGATIVE + self.negative_count, table)


class _Parcel(NamedTuple):
    bucket: Bucket
    pairs: np.ndarray
    seed: np.uint64
    blocks: list[np.ndarray]


def run_buckets(
    plan: Plan, tables: Tables, pairs: BucketedPairs, random: Generator, pool: Pool
) -> None:
    """Train the tables in place."""
    count = pairs.block_count
    rounds = one_table_rounds(count) if plan.one_table else two_table_rounds(count)
    seeds = task_seeds(random, count * count).reshape(count, count)
    if count > 1 and (workers := cluster.current.get()):
        run = workers.runner(partial(_train_parcel, plan), equal_work=True)
        for buckets in rounds:
            parcels = [
                _Parcel(bucket, pairs[bucket], seeds[bucket], _blocks(plan, tables, bucket))
                for bucket in buckets
            ]
            for number, trained in run(parcels):
                _fill(parcels[number].blocks, trained)
        return
    memory = [plan.memory(tables[0]) for _ in range(count)]

    def train(bucket: Bucket) -> None:
        task = Task(pairs[bucket], plan.negatives, bucket[1], seeds[bucket])
        plan.step(tables, task, memory[bucket[0]])

    # A bucket waits only for the two before it that share its rows, not for a whole round.
    offset = 0 if plan.one_table else count
    pool.map(train, chain(*rounds), touches=lambda bucket: (bucket[0], bucket[1] + offset))


def _blocks(plan: Plan, tables: Tables, bucket: Bucket) -> list[np.ndarray]:
    return [table[plan.rows(block)] for table, block in zip(tables, bucket, strict=True)]


def _fill(blocks: list[np.ndarray], values: list[np.ndarray]) -> None:
    for block, rows in zip(blocks, values, strict=True):
        block[:] = rows


def _train_parcel(plan: Plan, parcel: _Parcel) -> list[np.ndarray]:
    """Train two blocks within whole tables, whose untouched rows take no memory."""
    first = aligned_zeros(*plan.shape)
    tables = first, first if plan.one_table else aligned_zeros(*plan.shape)
    _fill(blocks := _blocks(plan, tables, parcel.bucket), parcel.blocks)
    task = Task(parcel.pairs, plan.negatives, parcel.bucket[1], parcel.seed)
    plan.step(tables, task, plan.memory(first))
    return blocks
