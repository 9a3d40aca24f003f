"""The CPU engine: compiled kernels, run on the block schedule."""

from functools import partial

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
from hypergraph_xmc.embedding.engines.protocol import ALL, Engine, RowChoice, space_of
from hypergraph_xmc.embedding.sampling.alias import AliasTable
from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.geometry.batch import Batches, Space, add_gradient, descend, fetch, measure
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.wide_batch import descend_rows, fetch_rows, measure_rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, Lanes, exp, first_lanes, load, store
from hypergraph_xmc.kernels.tiles import as_table
from hypergraph_xmc.parallel.pool import Pool

_WIDE, _ROWS_TO_SHARE = 24, 1000


class NumbaEngine(Engine):
    """An `Engine` whose result is the same, to the bit, on any number of threads."""

    def __init__(
        self, settings: WalkSettings, sampler: WalkSampler, random: Generator, pool: Pool
    ) -> None:
        self._settings, self._sampler, self._random, self._pool = settings, sampler, random, pool

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._dimension = nodes.shape[1]
        self._nodes, self._contexts = as_table(nodes), as_table(contexts)

    def nodes(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._points(self._nodes[rows, : self._dimension])

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._points(self._contexts[rows, : self._dimension])

    def tables(self) -> Tables:
        return self._nodes[:, : self._dimension], self._contexts[:, : self._dimension]

    def first_order(self, edges: Chunk, rate: float) -> None:
        self._train(self._nodes, edges, rate)

    def second_order(self, pairs: Chunk, rate: float) -> None:
        self._train(self._contexts, pairs, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        points = self._nodes[rows, : self._dimension]
        points[:] = pulled(points, means, pulls, self._settings)

    def _points(self, rows: np.ndarray) -> np.ndarray:
        return self._pool.by_rows(partial(points_of, settings=self._settings), rows)

    def _train(self, targets: np.ndarray, chunk: Chunk, rate: float) -> None:
        plan, pairs = (
            self._plan(targets is self._nodes, rate),
            chunk.pairs(self._sampler, self._pool),
        )
        run_buckets(plan, (self._nodes, targets), pairs, self._random, self._pool)

    def _plan(self, one_table: bool, rate: float) -> Plan:
        return plan_of(self._settings, self._sampler.negatives, self._dimension, one_table, rate)


def points_of(rows: np.ndarray, settings: WalkSettings) -> np.ndarray:
    """Return rows of a table as points, projected to lie inside the space."""
    return geometry_named(settings.geometry).project(rows.astype(np.float64), FLOAT32_RADIUS)


def pulled(
    rows: np.ndarray, means: np.ndarray, pulls: np.ndarray, settings: WalkSettings
) -> np.ndarray:
    """Return rows of a table after one step on O3."""
    geometry, points = geometry_named(settings.geometry), points_of(rows, settings)
    return geometry.exp_map(points, geometry.weighted_log_map(points, means, pulls))


def plan_of(
    settings: WalkSettings, negatives: AliasTable, dimension: int, one_table: bool, rate: float
) -> Plan:
    """Return the plan for O1, which has one table and no negatives, or else for O2."""
    step = partial(_descend, rate, space_of(settings, dimension))
    return Plan(step, negatives, 0 if one_table else settings.negatives, one_table)


def _descend(rate: float, space: Space, tables: Tables, tasks: Tasks, memory: Batches) -> None:
    # In a small table, the sixteen steps that a shared negative takes at once would overshoot.
    is_wide = space.dimension >= _WIDE and len(tables[0]) >= _ROWS_TO_SHARE
    (train_wide_buckets if is_wide else train_buckets)(*tables, tasks, rate, space, memory)


@inline
def _store_slopes(batches: Batches, weight: Lanes, space: Space) -> None:
    """Differentiate −log σ(−d²) for the partner and −log σ(d²) for each negative."""
    for other in range(np.uint64(PARTNER), np.uint64(len(batches.rows))):
        d, sinh = load(batches.distances, other), load(batches.sinhs, other)
        sign = 1.0 if other == PARTNER else -1.0
        # This is ±2 σ(±d²) d / sinh d, with a single division. The scale appears only inside σ,
        # because the step is also measured in the scaled metric.
        odds = exp(-sign * space.scale**2 * d * d)
        store(batches.slopes, other, 2.0 * sign * weight * d / (sinh * (1.0 + odds)))


@inline
def _train_bucket(
    nodes: np.ndarray, contexts: np.ndarray, task: Task, rate: float, space: Space, batches: Batches
) -> None:
    """Take one step per pair. With no negatives and one table for both ends, this is O1."""
    turns = dealing.turn_count(task)
    sharing = dealing.shared_turns(task)
    uses = 0
    for turn in range(turns):
        filled = dealing.deal_pairs(task, turn, batches.rows)
        if uses == 0:
            dealing.deal_negatives(task, turn, batches.rows, LANES)
        for batch in range(len(batches.rows) if uses == 0 else FIRST_NEGATIVE):
            fetch(nodes if batch == NODE else contexts, batches, batch, space)
        dealing.prefetch_pairs(task, turn + 1, nodes, contexts)
        measure(batches, NODE, space)
        _store_slopes(batches, first_lanes(filled), space)
        for other in range(np.uint64(PARTNER), np.uint64(len(batches.rows))):
            add_gradient(batches, NODE, other, load(batches.slopes, other), space)
        uses = 0 if uses + 1 == sharing or turn + 1 == turns else uses + 1
        for batch in range(len(batches.rows) if uses == 0 else FIRST_NEGATIVE):
            descend(nodes if batch == NODE else contexts, batches, batch, rate, space)


@kernel
def train_buckets(
    nodes: np.ndarray,
    contexts: np.ndarray,
    tasks: Tasks,
    rate: float,
    space: Space,
    batches: Batches,
) -> None:
    """Train on each bucket in turn."""
    for number in range(len(tasks.seeds)):
        _train_bucket(nodes, contexts, dealing.task_at(tasks, number), rate, space, batches)


@kernel
def train_wide_buckets(
    nodes: np.ndarray,
    contexts: np.ndarray,
    tasks: Tasks,
    rate: float,
    space: Space,
    batches: Batches,
) -> None:
    """Train on each bucket in turn, in many dimensions. Sixteen pairs share their negatives."""
    for number in range(len(tasks.seeds)):
        task = dealing.task_at(tasks, number)
        for turn in range(dealing.turn_count(task)):
            filled = dealing.deal_pairs(task, turn, batches.rows)
            dealing.deal_negatives(task, turn, batches.rows, 1)
            for batch in range(len(batches.rows)):
                fetch_rows(nodes if batch == NODE else contexts, batches, batch, space)
            dealing.prefetch_pairs(task, turn + 1, nodes, contexts)
            measure_rows(batches, space)
            _store_slopes(batches, first_lanes(filled), space)
            descend_rows(nodes, contexts, batches, rate, space)
