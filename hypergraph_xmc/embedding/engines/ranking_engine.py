"""The numba engine for the ranking loss."""

from functools import partial

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.buckets import Plan, Tables, run_buckets
from hypergraph_xmc.embedding.engines.dealing import Tasks
from hypergraph_xmc.embedding.engines.protocol import space_of
from hypergraph_xmc.embedding.engines.ranking_kernel import Links, rank_buckets
from hypergraph_xmc.embedding.sampling.alias import alias_table
from hypergraph_xmc.embedding.sampling.edges import EdgeSampler
from hypergraph_xmc.embedding.sampling.schedule import block_count, shuffled_blocks
from hypergraph_xmc.embedding.settings import RankingSettings
from hypergraph_xmc.geometry.batch import Batches, Space
from hypergraph_xmc.kernels.tiles import as_table
from hypergraph_xmc.parallel.pool import Pool


def descend_by_blocks(
    settings: RankingSettings,
    sampler: EdgeSampler,
    link_bits: np.ndarray,
    random: Generator,
    pool: Pool,
    points: np.ndarray,
    rate: float,
) -> None:
    """Train the points in place on one chunk of edges.

    Negatives come only from the block of an edge's target, so each chunk draws new blocks.
    """
    (size, dimension) = points.shape
    count = block_count(len(points))
    blocks = shuffled_blocks(size, count, random)
    table = as_table(points.take(blocks.nodes, axis=0))
    pairs = sampler.pairs(blocks, random, pool)
    negatives = alias_table(blocks.bounds, np.ones(size))
    links = Links(blocks.nodes, link_bits)
    space = space_of(settings, dimension)
    step = partial(_descend, links, rate, space)
    plan = Plan(step, negatives, settings.negatives, True)
    run_buckets(plan, (table, table), pairs, random, pool)
    points[blocks.nodes] = table[:, :dimension]


def _descend(
    links: Links, rate: float, space: Space, tables: Tables, tasks: Tasks, memory: Batches
) -> None:
    rank_buckets(tables[0], tasks, links, rate, space, memory)
