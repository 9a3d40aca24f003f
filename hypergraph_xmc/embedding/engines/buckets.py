"""Running one chunk's buckets on threads."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.dealing import FIRST_NEGATIVE, Task
from hypergraph_xmc.geometry.batch import Batches, allocate_batches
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
    one_table: bool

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
    rounds = one_table_rounds(count) if plan.one_table else two_table_rounds(count)
    seeds = bucket_seeds(count, random)
    memory = [plan.memory(tables[0]) for _ in range(count)]

    def train(bucket: Bucket) -> None:
        task = Task(pairs[bucket], plan.negatives, bucket[1], seeds[bucket])
        plan.step(tables, task, memory[bucket[0]])

    # A bucket waits only for the two before it that share its rows, not for a whole round.
    offset = 0 if plan.one_table else count
    pool.map(train, chain(*rounds), touches=lambda bucket: (bucket[0], bucket[1] + offset))
