"""The CPU engine: compiled kernels, run on the block schedule."""

from functools import partial

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.buckets import Plan, Tables, run_buckets
from hypergraph_xmc.embedding.engines.dealing import Tasks
from hypergraph_xmc.embedding.engines.protocol import ALL, Engine, RowChoice, space_of
from hypergraph_xmc.embedding.engines.proximity_kernel import train_buckets, train_wide_buckets
from hypergraph_xmc.embedding.sampling.alias import AliasTable
from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.geometry.batch import Batches, Space
from hypergraph_xmc.geometry.protocol import geometry_named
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
        return points_of(self._nodes[rows, : self._dimension], self._settings)

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        return points_of(self._contexts[rows, : self._dimension], self._settings)

    def tables(self) -> Tables:
        return self._nodes[:, : self._dimension], self._contexts[:, : self._dimension]

    def first_order(self, edges: Chunk, rate: float) -> None:
        self._train(self._nodes, edges, rate)

    def second_order(self, pairs: Chunk, rate: float) -> None:
        self._train(self._contexts, pairs, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        points = self._nodes[rows, : self._dimension]
        points[:] = pulled(points, means, pulls, self._settings)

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
