"""The numba engine on a cluster. The graph and both tables stay on the workers.

Each worker holds the node points of one group of blocks, and samples those nodes' pairs itself. The
groups of context points pass from worker to worker, visiting each once per chunk. Every row is
updated by its buckets in the same order as on threads, so the result is bitwise identical.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.dealing import bucket_seeds
from hypergraph_xmc.embedding.engines.numba_engine import plan_of, points_of, pulled
from hypergraph_xmc.embedding.engines.protocol import ALL, Glimpse, RowChoice
from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.embedding.sampling.schedule import (
    CONTEXTS,
    NODES,
    BucketedPairs,
    Part,
    Turn,
    group_count,
    turns_of,
)
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.kernels.tiles import aligned_zeros, padded_width
from hypergraph_xmc.parallel.cluster import Cluster
from hypergraph_xmc.parallel.pool import ALONE


class _Setup(NamedTuple):
    """What every worker is sent once."""

    settings: WalkSettings
    sampler: WalkSampler
    blocks_per_group: int

    def rows(self, group: int) -> slice:
        return slice(*self.sampler.blocks.bounds[:: self.blocks_per_group][group : group + 2])


class ClusterEngine:
    """An `Engine` that submits tasks to workers, and blocks only when points are requested."""

    def __init__(
        self, settings: WalkSettings, sampler: WalkSampler, random: Generator, cluster: Cluster
    ) -> None:
        self._count, self._random, self._cluster = sampler.blocks.count, random, cluster
        self._groups = group_count(self._count, cluster.slots)
        self._setup = _Setup(settings, sampler, self._count // self._groups)
        self._submit = cluster.submitter(self._setup)
        self._parts: dict[Part, Any] = {}

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._dimension = nodes.shape[1]
        for table, points in enumerate((nodes, contexts)):
            for group in range(self._groups):
                rows = points[self._setup.rows(group)].astype(np.float32)
                self._parts[table, group] = self._submit(group, _keep, rows)

    def nodes(self, rows: RowChoice = ALL) -> np.ndarray:
        return points_of(self._fetch(NODES, rows)(), self._setup.settings)

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        return points_of(self._fetch(CONTEXTS, rows)(), self._setup.settings)

    def glimpse(self, nodes: np.ndarray, contexts: np.ndarray) -> Glimpse:
        first, second = self._fetch(NODES, nodes), self._fetch(CONTEXTS, contexts)
        settings = self._setup.settings
        return lambda: (points_of(first(), settings), points_of(second(), settings))

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        return self._fetch(NODES, ALL)(), self._fetch(CONTEXTS, ALL)()

    def first_order(self, edges: Chunk, rate: float) -> None:
        self._train(edges, True, rate)

    def second_order(self, pairs: Chunk, rate: float) -> None:
        self._train(pairs, False, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        for group in range(self._groups):
            own = self._setup.rows(group)
            if (start := max(rows.start, own.start)) < (stop := min(rows.stop, own.stop)):
                step = start - own.start, means, pulls[start - rows.start : stop - rows.start]
                part = self._parts[NODES, group]
                self._parts[NODES, group] = self._submit(group, _pull, part, *step)

    def _train(self, chunk: Chunk, one_table: bool, rate: float) -> None:
        seeds = bucket_seeds(self._count, self._random)
        # A worker samples only once its points are ready, so that pairs do not pile up.
        pairs = [
            self._submit(group, _sample, chunk, group, self._parts[NODES, group])
            for group in range(self._groups)
        ]
        for turn in turns_of(self._count, self._groups, one_table):
            home, points = turn.parts[0][1], [self._parts[part] for part in turn.parts]
            own = [pairs[group] for table, group in turn.parts if table == NODES]
            trained = self._submit(home, _train_turn, turn, seeds, rate, points, own)
            for place, part in enumerate(turn.parts):
                self._parts[part] = self._submit(home, _pick, trained, place)

    def _fetch(self, table: int, rows: RowChoice) -> Callable[[], np.ndarray]:
        """Request some rows, and return a function that waits for them."""
        wanted = np.arange(len(self._setup.sampler.blocks.nodes))[rows]
        spans = map(self._setup.rows, range(self._groups))
        places = [((span.start <= wanted) & (wanted < span.stop), span.start) for span in spans]
        futures = [
            self._submit(group, _pick, self._parts[table, group], wanted[is_there] - start)
            for group, (is_there, start) in enumerate(places)
        ]
        points = np.empty((*wanted.shape, self._dimension), np.float32)

        def gathered() -> np.ndarray:
            for (is_there, _), found in zip(places, self._cluster.gathered(futures), strict=True):
                points[is_there] = found
            return points

        return gathered


def _keep(_: _Setup, points: np.ndarray) -> np.ndarray:
    return points


def _pick(_: _Setup, values: Any, index: Any) -> Any:
    return values[index]


def _sample(setup: _Setup, chunk: Chunk, group: int, _: np.ndarray) -> BucketedPairs:
    size = setup.blocks_per_group
    return chunk.pairs(setup.sampler, ALONE, range(group * size, (group + 1) * size))


def _pull(
    setup: _Setup, points: np.ndarray, start: int, means: np.ndarray, pulls: np.ndarray
) -> np.ndarray:
    points, rows = points.copy(), slice(start, start + len(pulls))
    points[rows] = pulled(points[rows], means, pulls, setup.settings)
    return points


def _train_turn(
    setup: _Setup,
    turn: Turn,
    seeds: np.ndarray,
    rate: float,
    points: list[np.ndarray],
    pairs: list[BucketedPairs],
) -> list[np.ndarray]:
    """Train the parts of a turn inside full-size tables, whose untouched rows take no memory."""
    dimension, last_table = points[0].shape[1], turn.parts[-1][0]
    shape = len(setup.sampler.blocks.nodes), padded_width(dimension)
    tables = [aligned_zeros(*shape) for _ in range(1 + last_table)]
    views = [tables[table][setup.rows(group), :dimension] for table, group in turn.parts]
    for view, values in zip(views, points, strict=True):
        view[:] = values
    plan = plan_of(setup.settings, setup.sampler.negatives, dimension, last_table == NODES, rate)
    # Each group's pairs lie in its own buckets, so the groups' arrays can be concatenated.
    joined = pairs[0].pairs if len(pairs) == 1 else np.concatenate([own.pairs for own in pairs])
    spans = np.sum([own.spans(turn.buckets) for own in pairs], axis=0)
    plan.step(
        (tables[0], tables[-1]), plan.tasks(joined, spans, turn, seeds), plan.memory(tables[0])
    )
    return [view.copy() for view in views]
