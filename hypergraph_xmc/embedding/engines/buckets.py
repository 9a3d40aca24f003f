"""Running one chunk's buckets on threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.dealing import FIRST_NEGATIVE, Tasks
from hypergraph_xmc.embedding.sampling.alias import AliasTable
from hypergraph_xmc.embedding.sampling.schedule import BucketedPairs, Turn, group_count, turns_of
from hypergraph_xmc.geometry.batch import Batches, allocate_batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds

# The rows of the pairs' first ends, and of their second ends.
Tables = tuple[np.ndarray, np.ndarray]

_GROUPS_PER_THREAD = 4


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
