"""Training on streamed walks: O1 and O2 chunk by chunk, and O3 on request."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.embedding.engines.numba_engine import NumbaEngine
from hypergraph_xmc.embedding.engines.protocol import Engine, scale_of
from hypergraph_xmc.embedding.linked import Linked
from hypergraph_xmc.embedding.loss_curves import WalkLosses, is_due
from hypergraph_xmc.embedding.projection import dimension_at, principal_projection
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel import journal
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.sampling.schedule import deal_blocks
from hypergraph_xmc.sampling.walks import WalkSampler, pairs_per_walk

_PAIRS_PER_BUCKET = 40_000
_MOST_PAIRS_PER_CHUNK = 16_000_000
_FEWEST_CHUNKS = 20
# O1 runs on every few chunks, and sees this many edges for each pair that O2 sees.
_FIRST_ORDER_PERIOD = 4
_FIRST_ORDER_SHARE = 0.01
_LONGEST_COMMUNITY_STEP = 0.25
# Refining takes these shares of the walks and of the learning rate.
_WARM_WALKS, _WARM_RATE = 0.08, 0.5
_DRIFT_CHECKS, _DRIFT_ALLOWED = 10, 0.5


class WalkTraining:
    """One run of training on a graph that has no isolated node.

    It begins near the origin. Given points to `start` from, it only refines them, briefly.
    """

    def __init__(
        self,
        linked: Linked,
        settings: WalkSettings,
        random: Generator,
        pool: Pool,
        start: np.ndarray | None = None,
    ) -> None:
        adjacency = linked.adjacency
        self._settings, self._random, self._pool = settings, random, pool
        self._geometry = geometry_named(settings.geometry)
        self._blocks = deal_blocks(adjacency.sum(axis=1), random)
        self._sampler = WalkSampler(adjacency, self._blocks, linked.hyperedges)

        nodes = adjacency.shape[0]
        self._walk_pairs = pairs_per_walk(settings.walk_length, settings.window)
        walks = math.ceil(nodes * settings.num_walks * (1 if start is None else _WARM_WALKS))
        buckets = max(self._blocks.count, 4) ** 2
        chunk_pairs = min(_PAIRS_PER_BUCKET * buckets, _MOST_PAIRS_PER_CHUNK)
        size = max(1, min(int(chunk_pairs / self._walk_pairs), walks // _FEWEST_CHUNKS))
        self._starts = _Starts(nodes, settings.num_walks, size)
        self._chunk_count = math.ceil(walks / size)
        self._done, self._is_warm = 0, start is not None

        self._engine = self._new_engine(walks * self._walk_pairs)
        self._dimension = self._dimension_at(0)
        spread = 0.01 / math.sqrt(self._dimension)
        self.losses = WalkLosses(settings, self._sampler)
        if start is None:
            self._engine.load(*random.normal(0, spread, (2, nodes, self._dimension)))
        else:
            self._engine.load(start[self._blocks.nodes], start[self._blocks.nodes])

    def advance_to(self, share: float, report: Callable[[float], None]) -> None:
        """Train until `share` of all walks are used, and report each step of that share."""
        loop = journal.Loop()
        before = self._done
        if saved := loop.saved():
            self._restore(saved)
            report((self._done - before) / self._chunk_count)
        while self._done < min(share, 1) * self._chunk_count:
            self._train_on(self._starts.deal(self._random))
            self._done += 1
            self._narrow(self._dimension_at(self._done / self._chunk_count))
            if (self._chunk_count - self._done) % math.ceil(self._chunk_count / _DRIFT_CHECKS) == 0:
                self._recentre(_DRIFT_ALLOWED if self._done < self._chunk_count else 0)
            if is_due(self._done, self._chunk_count):
                self.losses.record(self._done / self._chunk_count, self._engine)
            if self._settings.engine == "numba":
                loop.reached(self._state)
            report(1 / self._chunk_count)

    def points(self) -> np.ndarray:
        """Return the node points, in the order of the adjacency matrix."""
        return self._engine.nodes()[np.argsort(self._blocks.nodes)]

    def pull_towards(self, mixture: Mixture, weight: float) -> None:
        """Take one step on `weight` × O3, which draws each node to its likely components."""
        points = self._engine.nodes()
        sample = points[:: 1 + len(points) // 500]
        log_densities = mixture.posterior(sample, self._geometry)[1]
        self.losses.add("O3", self._done / self._chunk_count, -log_densities)
        variances = (scale_of(self._settings) * mixture.sigmas) ** 2
        # Without the cap, a tight component would throw its points past its mean.
        steps = np.minimum(weight * self._rate() / variances, _LONGEST_COMMUNITY_STEP)

        def pull(rows: slice) -> None:
            responsibilities = mixture.posterior(points[rows], self._geometry)[0]
            self._engine.community(rows, mixture.means, responsibilities * steps)

        self._pool.map(pull, batches(len(points), len(steps)))

    def _state(self) -> dict[str, Any]:
        return {
            "done": self._done,
            "tables": cast(NumbaEngine, self._engine).tables,
            "starts": (self._starts.passes, self._starts.waiting),
            "random": self._random.bit_generator.state,
            "losses": self.losses.arrays(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._done, self._random.bit_generator.state = state["done"], state["random"]
        self._starts.passes, self._starts.waiting = state["starts"]
        self._dimension = self._dimension_at(self._done / self._chunk_count)
        self._engine.load(*(table[:, : self._dimension] for table in state["tables"]))
        self.losses.restore(state["losses"])

    def _new_engine(self, total_pairs: float) -> Engine:
        settings, random = self._settings, self._random
        if settings.engine == "numba":
            return NumbaEngine(settings, self._sampler.negatives, random, self._pool)
        from hypergraph_xmc.embedding.engines.torch_engine import TorchEngine

        weights = self._sampler.negative_weights
        dimension = self._dimension_at(0)
        return TorchEngine(settings, weights, total_pairs, dimension, random, self._pool.threads)

    def _rate(self) -> float:
        first = self._settings.learning_rate * (_WARM_RATE if self._is_warm else 1)
        return first * (1 - self._done / self._chunk_count)

    def _train_on(self, starts: np.ndarray) -> None:
        settings, sample = self._settings, self._sampler.pairs
        if settings.first_order_weight and self._done % _FIRST_ORDER_PERIOD == 0:
            # With a window of one, the pairs of a walk are edges, drawn by weight.
            steps = math.ceil(self._walk_pairs * _FIRST_ORDER_SHARE * _FIRST_ORDER_PERIOD / 2)
            edges = sample(starts, steps + 1, 1, self._random, self._pool)
            self._engine.first_order(edges, settings.first_order_weight * self._rate())
        if settings.second_order_weight:
            pairs = sample(starts, settings.walk_length, settings.window, self._random, self._pool)
            self._engine.second_order(pairs, settings.second_order_weight * self._rate())

    def _dimension_at(self, share: float) -> int:
        return dimension_at(1 if self._is_warm else share, self._settings.n_components)

    def _recentre(self, allowed: float) -> None:
        """Undo drift. The losses ignore where the cloud lies, but float32 is coarse at the rim."""
        geometry = self._geometry
        nodes = self._engine.nodes()
        centre = geometry.lower(geometry.lift(nodes[:: 1 + len(nodes) // 2000]).sum(axis=0))
        if geometry.distance(centre, np.zeros_like(centre)) > allowed:
            nodes = geometry.translate(-centre, nodes)
            self._engine.load(nodes, geometry.translate(-centre, self._engine.contexts()))

    def _narrow(self, dimension: int) -> None:
        if dimension < self._dimension:
            nodes = self._engine.nodes()
            project = principal_projection(nodes, dimension, self._geometry)
            self._engine.load(project(nodes), project(self._engine.contexts()))
            self._dimension = dimension


class _Starts:
    """Deals the starts of `size` walks at a time; each pass starts once from every node."""

    def __init__(self, nodes: int, passes: int, size: int) -> None:
        self._nodes, self._size = nodes, size
        self.passes = passes
        self.waiting = np.empty(0, np.int64)

    def deal(self, random: Generator) -> np.ndarray:
        missing = min(self.passes, math.ceil((self._size - len(self.waiting)) / self._nodes))
        if missing > 0:
            more = (random.permutation(self._nodes) for _ in range(missing))
            self.waiting = np.concatenate([self.waiting, *more])
            self.passes = self.passes - missing
        dealt, self.waiting = np.split(self.waiting, [self._size])
        return dealt
