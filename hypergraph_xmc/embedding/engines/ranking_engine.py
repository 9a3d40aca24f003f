"""The numba engine for the ranking loss."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines import dealing
from hypergraph_xmc.embedding.engines.dealing import (
    FIRST_NEGATIVE,
    NODE,
    PARTNER,
    Plan,
    Tables,
    Task,
    Tasks,
    run_buckets,
)
from hypergraph_xmc.embedding.engines.protocol import space_of
from hypergraph_xmc.embedding.sampling.alias import alias_table
from hypergraph_xmc.embedding.sampling.edges import EdgeSampler
from hypergraph_xmc.embedding.sampling.schedule import block_count, shuffled_blocks
from hypergraph_xmc.embedding.settings import RankingSettings
from hypergraph_xmc.geometry.batch import Batches, Space, add_gradient, descend, fetch, measure
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, Lanes, exp, first_lanes, load, spread, store
from hypergraph_xmc.kernels.tiles import as_table
from hypergraph_xmc.parallel.pool import Pool


class Links(NamedTuple):
    """Which nodes may serve as negative samples (rivals) for each node.

    Bit j of `bits[i]` is set if node j must not be a negative for node i. If `bits` is empty, every
    node but i may be one. Row r of the table holds node `nodes[r]`.
    """

    nodes: np.ndarray
    bits: np.ndarray


@inline
def _mark_rivals(batches: Batches, links: Links) -> None:
    """Set each negative's slope to 1, or to 0 where it is the node itself or a neighbour."""
    rows = batches.rows
    for other in range(np.uint64(FIRST_NEGATIVE), np.uint64(len(rows))):
        if len(links.bits):
            for lane in range(LANES):
                node = np.uint64(links.nodes[np.uint64(rows[NODE, lane])])
                drawn = np.uint64(links.nodes[np.uint64(rows[other, lane])])
                byte = links.bits[node, drawn >> np.uint64(3)]
                batches.slopes[other, lane] = not (byte >> (drawn & np.uint64(7))) & np.uint64(1)
        else:
            for lane in range(LANES):
                batches.slopes[other, lane] = rows[other, lane] != rows[NODE, lane]


@inline
def _add_gradients(batches: Batches, weight: Lanes, space: Space) -> None:
    """Differentiate log(1 + Σ exp(s d(partner) − s d(rival))), where s is the scale."""
    measure(batches, NODE, space)
    negatives = range(np.uint64(FIRST_NEGATIVE), np.uint64(len(batches.rows)))
    own = load(batches.distances, PARTNER)
    total = spread(0.0)
    for other in negatives:
        lead = space.scale * (own - load(batches.distances, other))
        odds = load(batches.slopes, other) * exp(lead)
        store(batches.slopes, other, odds)
        total += odds
    # The chain rule brings a factor s, and the scaled metric 1 / s².
    unit = weight / (space.scale * (1.0 + total))
    add_gradient(batches, NODE, PARTNER, unit * total / load(batches.sinhs, PARTNER), space)
    for other in negatives:
        slope = (0.0 - unit) * load(batches.slopes, other) / load(batches.sinhs, other)
        add_gradient(batches, NODE, other, slope, space)


@inline
def _rank_bucket(
    table: np.ndarray, task: Task, links: Links, rate: float, space: Space, batches: Batches
) -> None:
    """Take one step per edge."""
    turns = dealing.turn_count(task)
    sharing = dealing.shared_turns(task)
    uses = 0
    for turn in range(turns):
        filled = dealing.deal_pairs(task, turn, batches.rows)
        if uses == 0:
            dealing.deal_negatives(task, turn, batches.rows, LANES)
        for batch in range(len(batches.rows) if uses == 0 else FIRST_NEGATIVE):
            fetch(table, batches, batch, space)
        dealing.prefetch_pairs(task, turn + 1, table, table)
        _mark_rivals(batches, links)
        _add_gradients(batches, first_lanes(filled), space)
        uses = 0 if uses + 1 == sharing or turn + 1 == turns else uses + 1
        for batch in range(len(batches.rows) if uses == 0 else FIRST_NEGATIVE):
            descend(table, batches, batch, rate, space)


@kernel
def rank_buckets(
    table: np.ndarray, tasks: Tasks, links: Links, rate: float, space: Space, batches: Batches
) -> None:
    """Train on each bucket in turn."""
    for number in range(len(tasks.seeds)):
        _rank_bucket(table, dealing.task_at(tasks, number), links, rate, space, batches)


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
