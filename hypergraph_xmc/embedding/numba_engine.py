"""The CPU engine: compiled kernels, run on the block schedule."""

from itertools import chain

import numpy as np

from hypergraph_xmc.embedding.batch import LARGEST_RADIUS, Batches, Space, allocate_batches
from hypergraph_xmc.embedding.dealing import FIRST_NEGATIVE, Task
from hypergraph_xmc.embedding.engine import ALL, Selection
from hypergraph_xmc.embedding.proximity_kernel import train_bucket
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.runtime.tasks import Pool
from hypergraph_xmc.runtime.tiles import as_table
from hypergraph_xmc.sampling.alias import AliasTable
from hypergraph_xmc.sampling.schedule import (
    Bucket,
    BucketedPairs,
    one_table_rounds,
    two_table_rounds,
)


class NumbaEngine:
    """An `Engine` whose result is the same, to the bit, on any number of threads."""

    def __init__(
        self, settings: WalkSettings, negatives: AliasTable, random: np.random.Generator, pool: Pool
    ) -> None:
        self._settings, self._negatives, self._random, self._pool = (
            settings,
            negatives,
            random,
            pool,
        )

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._space = Space(
            nodes.shape[1], self._settings.geometry == "poincare", self._settings.scale
        )
        self._memory: dict[int, list[Batches]] = {}
        self._nodes, self._contexts = as_table(nodes), as_table(contexts)

    def nodes(self, rows: Selection = ALL) -> np.ndarray:
        return self._points(self._nodes[rows])

    def contexts(self, rows: Selection = ALL) -> np.ndarray:
        return self._points(self._contexts[rows])

    def first_order(self, edges: BucketedPairs, rate: float) -> None:
        self._train(self._nodes, edges, one_table_rounds(edges.block_count), 0, rate)

    def second_order(self, pairs: BucketedPairs, rate: float) -> None:
        rounds = two_table_rounds(pairs.block_count)
        self._train(self._contexts, pairs, rounds, self._settings.negatives, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        geometry = geometry_named(self._settings.geometry)
        points = self._points(self._nodes[rows])
        moved = geometry.exp_map(points, geometry.weighted_log_map(points, means, pulls))
        self._nodes[rows, : self._space.dimension] = moved

    def _points(self, table: np.ndarray) -> np.ndarray:
        points = table[..., : self._space.dimension].astype(np.float64)
        return ball.project(points, LARGEST_RADIUS) if self._space.hyperbolic else points

    def _train(
        self,
        targets: np.ndarray,
        pairs: BucketedPairs,
        rounds: list[list[Bucket]],
        negatives: int,
        rate: float,
    ) -> None:
        count = pairs.block_count
        seeds = task_seeds(self._random, count * count).reshape(count, count)
        batches = self._batches(count, negatives)

        def train(bucket: Bucket) -> None:
            task = Task(pairs[bucket], self._negatives, bucket[1], seeds[bucket])
            train_bucket(self._nodes, targets, task, rate, self._space, batches[bucket[0]])

        # A bucket waits only for the two before it that share its rows, not for a whole round.
        offset = 0 if targets is self._nodes else count
        self._pool.map(
            train, chain(*rounds), touches=lambda bucket: (bucket[0], bucket[1] + offset)
        )

    def _batches(self, count: int, negatives: int) -> list[Batches]:
        """Return working memory for each block, which only one task touches at a time."""
        if negatives not in self._memory:
            size = FIRST_NEGATIVE + negatives
            self._memory[negatives] = [allocate_batches(size, self._nodes) for _ in range(count)]
        return self._memory[negatives]
