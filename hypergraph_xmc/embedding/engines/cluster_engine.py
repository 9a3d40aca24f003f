"""The numba engine on a cluster. The graph and both tables stay on the workers.

Each worker holds the node points of one group of blocks. It draws its share of the walks, and hands
each pair to the worker that holds the pair's node. The groups of context points pass from worker to
worker, visiting each once per chunk. Every row is updated by its buckets in the same order as on
threads, so the result is bitwise identical.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.dealing import bucket_seeds
from hypergraph_xmc.embedding.engines.numba_engine import plan_of, points_of, pulled
from hypergraph_xmc.embedding.engines.protocol import ALL, Glimpse, RowChoice
from hypergraph_xmc.embedding.sampling.alias import AliasTable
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
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.tiles import as_table
from hypergraph_xmc.parallel.cluster import Cluster
from hypergraph_xmc.parallel.pool import ALONE


class _Setup(NamedTuple):
    """What every worker is sent once."""

    settings: WalkSettings
    sampler: WalkSampler
    blocks_per_group: int

    def rows(self, group: int) -> slice:
        return slice(*self.sampler.blocks.bounds[:: self.blocks_per_group][group : group + 2])


class _Held(NamedTuple):
    """One item of the list that a task has returned, or will, on the worker of the slot `home`."""

    future: Any
    place: int
    home: int


class ClusterEngine:
    """An `Engine` that submits tasks to workers, and blocks only when points are requested."""

    def __init__(
        self, settings: WalkSettings, sampler: WalkSampler, random: Generator, cluster: Cluster
    ) -> None:
        self._count, self._random, self._cluster = sampler.blocks.count, random, cluster
        self._groups = group_count(self._count, cluster.slots)
        self._setup = _Setup(settings, sampler, self._count // self._groups)
        self._submit = cluster.submitter(self._setup)
        self._parts: dict[Part, _Held] = {}
        self._earlier: dict[int, Any] = {}

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._dimension = nodes.shape[1]
        for group in range(self._groups):
            rows = [one[self._setup.rows(group)].astype(np.float32) for one in (nodes, contexts)]
            both = self._submit(group, _keep, *rows)
            self._parts |= {(at, group): _Held(both, at, group) for at in (NODES, CONTEXTS)}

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
                future, place, home = self._parts[NODES, group]
                future = self._submit(home, _pull, future, place, *step)
                self._parts[NODES, group] = _Held(future, 0, home)

    def _train(self, chunk: Chunk, one_table: bool, rate: float) -> None:
        seeds, groups = bucket_seeds(self._count, self._random), range(self._groups)
        # A worker samples one chunk ahead. That fills its waits, and yet pairs do not pile up.
        earlier, held_now = self._earlier, (self._parts[NODES, group] for group in groups)
        self._earlier = self._earlier | {one.home: one.future for one in held_now}
        drawn = [
            self._submit(group, _sample, part, earlier.get(group))
            for group, part in enumerate(chunk.divided(self._count, self._groups))
        ]
        pairs = [
            [self._for(group, _Held(future, group, home)) for home, future in enumerate(drawn)]
            for group in groups
        ]
        for turn in turns_of(self._count, self._groups, one_table):
            home = turn.parts[0][1]
            held = [self._for(home, self._parts[part]) for part in turn.parts]
            held += [one for table, group in turn.parts if table == NODES for one in pairs[group]]
            futures, places, _ = zip(*held, strict=True)
            trained = self._submit(home, _train_turn, turn, seeds, rate, places, *futures)
            self._parts |= {part: _Held(trained, at, home) for at, part in enumerate(turn.parts)}

    def _for(self, home: int, held: _Held) -> _Held:
        """Take an item out of its list if another worker needs it, so that it travels alone."""
        if held.home == home:
            return held
        return _Held(self._submit(held.home, _pick, held.future, held.place, ALL), 0, held.home)

    def _fetch(self, table: int, rows: RowChoice) -> Callable[[], np.ndarray]:
        """Request some rows, and return a function that waits for them."""
        size = len(self._setup.sampler.blocks.nodes)
        wanted = np.arange(*rows.indices(size)) if isinstance(rows, slice) else rows
        masks, futures = [], []
        for group in range(self._groups):
            span, (future, place, home) = self._setup.rows(group), self._parts[table, group]
            masks.append(is_there := (span.start <= wanted) & (wanted < span.stop))
            own = ALL if rows is ALL else wanted[is_there] - span.start
            futures.append(self._submit(home, _pick, future, place, own))
        points = np.empty((*wanted.shape, self._dimension), np.float32)

        def gathered() -> np.ndarray:
            for is_there, (found,) in zip(masks, self._cluster.gathered(futures), strict=True):
                points[is_there] = found
            return points

        return gathered


def _keep(_: _Setup, *points: np.ndarray) -> list[np.ndarray]:
    return list(points)


def _pick(_: _Setup, items: list[Any], place: int, rows: RowChoice) -> list[Any]:
    is_whole = isinstance(rows, slice)
    return [items[place] if is_whole else items[place][rows]]


def _sample(setup: _Setup, part: Chunk, _: Any) -> list[BucketedPairs]:
    """Return the pairs that a part of a chunk has for each group."""
    pairs, size = part.pairs(setup.sampler, ALONE), setup.blocks_per_group
    return [pairs.of_blocks(first, first + size) for first in range(0, pairs.block_count, size)]


def _pull(
    setup: _Setup, items: list[Any], place: int, start: int, means: np.ndarray, pulls: np.ndarray
) -> list[np.ndarray]:
    points, rows = items[place].copy(), slice(start, start + len(pulls))
    points[rows] = pulled(points[rows], means, pulls, setup.settings)
    return [points]


def _train_turn(
    setup: _Setup, turn: Turn, seeds: np.ndarray, rate: float, places: list[int], *lists: list[Any]
) -> list[np.ndarray]:
    """Train a turn's parts, which come first among the items, on the pairs that follow them.

    The parts make one small table, so all rows are renumbered.
    """
    items = [own[place] for own, place in zip(lists, places, strict=True)]
    points, sources = items[: len(turn.parts)], items[len(turn.parts) :]
    dimension, starts = points[0].shape[1], np.cumsum([0, *map(len, points)])
    table = as_table(*points)
    last, group = turn.parts[-1]
    shifts = np.zeros((2, setup.sampler.blocks.count), np.int32)
    for (kind, own), start in zip(turn.parts, starts, strict=False):
        shifts[kind, own] = start - setup.rows(own).start
    pairs, spans = _joined(
        sources, turn, shifts[[NODES, last], turn.buckets // setup.blocks_per_group]
    )
    negatives = _shifted(setup.sampler.negatives, setup.rows(group), starts[-2])
    plan = plan_of(setup.settings, negatives, dimension, last == NODES, rate)
    plan.step((table, table), plan.tasks(pairs, spans, turn, seeds), plan.memory(table))
    return [part[:, :dimension].copy() for part in np.split(table, starts[1:-1])]


def _joined(
    sources: list[BucketedPairs], turn: Turn, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of a turn's buckets, each moved by its `shifts`, and the buckets' spans."""
    spans = [source.spans(turn.buckets) for source in sources]
    sizes = sum(own[:, 1] - own[:, 0] for own in spans)
    stops = np.cumsum(sizes)
    pairs, cursors = np.empty((stops[-1], 2), np.int32), stops - sizes
    for source, own in zip(sources, spans, strict=True):
        _copy_shifted(source.pairs, own, shifts, cursors, pairs)
    return pairs, np.column_stack([stops - sizes, stops])


@kernel
def _copy_shifted(
    source: np.ndarray,
    spans: np.ndarray,
    shifts: np.ndarray,
    cursors: np.ndarray,
    pairs: np.ndarray,
) -> None:
    for bucket in range(len(spans)):
        given, moved = source[spans[bucket, 0] : spans[bucket, 1]], pairs[cursors[bucket] :]
        first, second = shifts[bucket, 0], shifts[bucket, 1]
        for pair in range(len(given)):
            moved[pair, 0], moved[pair, 1] = given[pair, 0] + first, given[pair, 1] + second
        cursors[bucket] += len(given)


def _shifted(table: AliasTable, rows: slice, start: int) -> AliasTable:
    """Return a table that draws as before from some rows, which now begin at `start`."""
    shift, room = start - rows.start, (start * bool(len(table.keep)), 0)
    alias = table.alias[rows] + np.int32(shift)
    return AliasTable(table.bounds + shift, np.pad(table.keep[rows], room), np.pad(alias, room))
