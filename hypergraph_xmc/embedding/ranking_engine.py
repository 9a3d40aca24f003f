"""The numba engine for the ranking loss."""

from itertools import chain

import numpy as np

from hypergraph_xmc.embedding.batch import Space, allocate_batches
from hypergraph_xmc.embedding.dealing import FIRST_NEGATIVE, Task
from hypergraph_xmc.embedding.ranking_kernel import Links, rank_bucket
from hypergraph_xmc.embedding.ranking_settings import RankingSettings
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.runtime.tasks import Pool
from hypergraph_xmc.runtime.tiles import as_table
from hypergraph_xmc.sampling.alias import alias_table
from hypergraph_xmc.sampling.edges import EdgeSampler
from hypergraph_xmc.sampling.schedule import (
    Bucket,
    block_count,
    one_table_rounds,
    shuffled_blocks,
)


def descend_by_blocks(
    settings: RankingSettings,
    sampler: EdgeSampler,
    link_bits: np.ndarray,
    random: np.random.Generator,
    pool: Pool,
    points: np.ndarray,
    rate: float,
) -> None:
    """Train the points in place on one chunk of edges.

    A node meets only the negatives in its neighbours' blocks, so each chunk deals new blocks.
    """
    (size, dimension), count = points.shape, block_count(len(points))
    blocks = shuffled_blocks(size, count, random)
    table, pairs = as_table(points.take(blocks.nodes, axis=0)), sampler.pairs(blocks, random, pool)
    negatives, links = alias_table(blocks.bounds, np.ones(size)), Links(blocks.nodes, link_bits)
    space = Space(dimension, settings.geometry == "poincare", settings.scale)
    memory = [allocate_batches(FIRST_NEGATIVE + settings.negatives, table) for _ in range(count)]
    seeds = task_seeds(random, count * count).reshape(count, count)

    def train(bucket: Bucket) -> None:
        task = Task(pairs[bucket], negatives, bucket[1], seeds[bucket])
        rank_bucket(table, task, links, rate, space, memory[bucket[0]])

    pool.map(train, chain(*one_table_rounds(count)), touches=lambda bucket: bucket)
    points[blocks.nodes] = table[:, :dimension]
