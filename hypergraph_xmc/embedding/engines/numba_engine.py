"""The CPU engine: compiled kernels, run on the block schedule."""

from functools import partial

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.buckets import Plan, Tables, run_buckets
from hypergraph_xmc.embedding.engines.dealing import Task
from hypergraph_xmc.embedding.engines.protocol import ALL, RowChoice, space_of
from hypergraph_xmc.embedding.engines.proximity_kernel import train_bucket
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.geometry.batch import Batches, Space
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.kernels.tiles import as_table
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.sampling.alias import AliasTable
from hypergraph_xmc.sampling.schedule import BucketedPairs


class NumbaEngine:
    """An `Engine` whose result is the same, to the bit, on any number of threads."""

    def __init__(
        self, settings: WalkSettings, negatives: AliasTable, random: Generator, pool: Pool
    ) -> None:
        self._settings, self._negatives = settings, negatives
        self._random, self._pool = random, pool
        self._geometry = geometry_named(settings.geometry)

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._space = space_of(self._settings, nodes.shape[1])
        self._nodes, self._contexts = as_table(nodes), as_table(contexts)

    def nodes(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._points(self._nodes[rows])

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._points(self._contexts[rows])

    @property
    def tables(self) -> Tables:
        """Both tables as they are, for a checkpoint to read and to fill."""
        return self._nodes, self._contexts

    def first_order(self, edges: BucketedPairs, rate: float) -> None:
        self._train(self._nodes, edges, 0, rate)

    def second_order(self, pairs: BucketedPairs, rate: float) -> None:
        self._train(self._contexts, pairs, self._settings.negatives, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        points = self._points(self._nodes[rows])
        steps = self._geometry.weighted_log_map(points, means, pulls)
        moved = self._geometry.exp_map(points, steps)
        self._nodes[rows, : self._space.dimension] = moved

    def _points(self, table: np.ndarray) -> np.ndarray:
        points = table[..., : self._space.dimension].astype(np.float64)
        return self._geometry.project(points, FLOAT32_RADIUS)

    def _train(
        self, targets: np.ndarray, pairs: BucketedPairs, negatives: int, rate: float
    ) -> None:
        step = partial(_descend, rate, self._space)
        plan = Plan(step, self._negatives, negatives, self._nodes.shape, targets is self._nodes)
        run_buckets(plan, (self._nodes, targets), pairs, self._random, self._pool)


def _descend(rate: float, space: Space, tables: Tables, task: Task, memory: Batches) -> None:
    train_bucket(*tables, task, rate, space, memory)
