"""Training on streamed walks: O1 and O2 chunk by chunk, and O3 on request."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.engines.cluster_engine import ClusterEngine
from hypergraph_xmc.embedding.engines.numba_engine import NumbaEngine
from hypergraph_xmc.embedding.engines.protocol import Engine, Glimpse, scale_of
from hypergraph_xmc.embedding.loss_curves import LossCurves, Probes, is_due
from hypergraph_xmc.embedding.projection import dimension_at, principal_projection
from hypergraph_xmc.embedding.sampling.pairs import Chunk, Pairing
from hypergraph_xmc.embedding.sampling.schedule import deal_blocks
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel import cluster, journal
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.points.expectation_maximisation import Mixture

# The points of the nodes, and those of their contexts.
Tables = tuple[np.ndarray, np.ndarray]

_PAIRS_PER_BUCKET = 40_000
_MOST_PAIRS_PER_CHUNK = 16_000_000
# The learning rate decays from chunk to chunk. A short round on many blocks uses fewer chunks.
_USUAL_CHUNKS, _FEWEST_CHUNKS, _FEWEST_PAIRS_PER_BUCKET = 20, 3, 2000
# Every chunk brings each row into the cache, or to each worker, which must be worth it.
_FEWEST_PAIRS_PER_ROW = 32
# O1 runs on every few chunks, and sees this many edges for each pair that O2 sees.
_FIRST_ORDER_PERIOD = 4
_FIRST_ORDER_SHARE = 0.01
# Walks follow the arcs, and go against one at this share of its weight.
_BACKWARD = 0.1
LONGEST_COMMUNITY_STEP = 0.25
_DRIFT_CHECKS, _DRIFT_ALLOWED = 10, 0.5


def sampler_of(linked: Linked, random: Generator) -> WalkSampler:
    """Deal a graph's nodes into blocks, and prepare its walks."""
    strengths = linked.adjacency @ np.ones(linked.adjacency.shape[0])
    return WalkSampler(linked.steps(_BACKWARD), deal_blocks(strengths, random), linked.hyperedges)


class WalkTraining:
    """Trains an embedding on a sampler's walks. Call `plan` for a round, and then `advance_to`.

    Without a `start`, the points begin near the origin, possibly in more dimensions than they end
    in.
    """

    def __init__(
        self,
        sampler: WalkSampler,
        settings: WalkSettings,
        pairing: Pairing,
        random: Generator,
        pool: Pool,
        start: Tables | None = None,
    ) -> None:
        self._sampler, self._settings, self._pairing = sampler, settings, pairing
        self._random, self._pool = random, pool
        self._geometry = geometry_named(settings.geometry)
        self._blocks, self._is_warm = sampler.blocks, start is not None
        self._probes, self._losses = Probes(settings, sampler), LossCurves()
        self._dimension, self.walks = self._dimension_at(0), 0
        self._glimpses: list[tuple[int, Glimpse]] = []
        self._engine = self._new_engine()
        if start is None:
            shape = 2, len(self._blocks.nodes), self._dimension
            self._engine.load(*random.normal(0, 0.01 / math.sqrt(self._dimension), shape))
        else:
            self._engine.load(*(table.take(self._blocks.nodes, axis=0) for table in start))

    @classmethod
    def of_all_pairs(
        cls, linked: Linked, settings: WalkSettings, random: Generator, pool: Pool
    ) -> Self:
        """Plan one round on all pairs of exactly the walks that the settings ask for."""
        pairing = Pairing(settings.walk_length, settings.window)
        training = cls(sampler_of(linked, random), settings, pairing, random, pool)
        training.plan(linked.adjacency.shape[0] * settings.num_walks)
        return training

    def plan(self, walks: int) -> None:
        """Begin a round of this many walks, over which the learning rate decays to zero."""
        pairs, buckets = walks * self._pairing.pairs_per_walk, self._blocks.count**2
        rows = len(self._blocks.nodes)
        smallest = max(_FEWEST_PAIRS_PER_BUCKET * buckets, _FEWEST_PAIRS_PER_ROW * rows)
        largest = max(min(_PAIRS_PER_BUCKET * max(buckets, 16), _MOST_PAIRS_PER_CHUNK), smallest)
        chunks = np.clip(pairs / smallest, _FEWEST_CHUNKS, _USUAL_CHUNKS)
        self._chunk_walks = math.ceil(walks / max(int(chunks), pairs / largest))
        self._starts = _Starts(rows, walks)
        self._done, self._chunk_count = 0, math.ceil(walks / self._chunk_walks)

    def advance_to(self, share: float, report: Callable[[float], None]) -> None:
        """Train until `share` of the round is done, calling `report` with each chunk's share."""
        loop = journal.Loop()
        before = self._done
        if saved := loop.saved():
            self._restore(saved)
            report((self._done - before) / self._chunk_count)
        while self._done < min(share, 1) * self._chunk_count:
            self._train_on(self._starts.deal(self._chunk_walks, self._random))
            self._done += 1
            self._narrow(self._dimension_at(self._done / self._chunk_count))
            checks = 1 if self._is_warm else _DRIFT_CHECKS
            if (self._chunk_count - self._done) % math.ceil(self._chunk_count / checks) == 0:
                is_last = self._done == self._chunk_count and not self._is_warm
                self._recentre(0 if is_last else _DRIFT_ALLOWED)
            if is_due(self._done, self._chunk_count):
                self._glimpses.append((self.walks, self._probes.glimpse(self._engine)))
            if self._settings.engine == "numba":
                loop.reached(self._state)
            report(1 / self._chunk_count)

    def points(self) -> np.ndarray:
        """Return the node points, in the order of the adjacency matrix."""
        return self._engine.nodes(self._blocks.rows)

    def contexts(self) -> np.ndarray:
        """Return the context points, in the same order."""
        return self._engine.contexts(self._blocks.rows)

    def loss_on(self, probes: Probes) -> float:
        """Return the mean of O2 on some pairs."""
        return float(probes.losses(probes.glimpse(self._engine))["O2"].mean())

    def loss_curves(self) -> dict[str, np.ndarray]:
        """Return for each loss the share of all walks that was done, and its mean at that time."""
        return {name: course / [self.walks, 1] for name, course in self._curves().items()}

    def used_settings(self) -> WalkSettings:
        """Return the settings, with the number of walks per node that were trained on."""
        return replace(self._settings, num_walks=math.ceil(self.walks / len(self._blocks.nodes)))

    def pull_towards(self, mixture: Mixture, weight: float) -> None:
        """Take one step on `weight` × O3, which draws each node to its likely components."""
        points = self._engine.nodes()
        sample = points[:: 1 + len(points) // 500]
        log_densities = mixture.posterior(sample, self._geometry)[1]
        self._losses.add("O3", self.walks, -log_densities)
        variances = (scale_of(self._settings) * mixture.sigmas) ** 2
        # Without the cap, a tight component would throw its points past its mean.
        steps = np.minimum(weight * self._rate() / variances, LONGEST_COMMUNITY_STEP)

        def pull(rows: slice) -> None:
            responsibilities = mixture.posterior(points[rows], self._geometry)[0]
            self._engine.community(rows, mixture.means, responsibilities * steps)

        # Tasks for a cluster are sent in order, from one thread.
        pool = ALONE if isinstance(self._engine, ClusterEngine) else self._pool
        pool.map(pull, batches(len(points), len(steps)))

    def _curves(self) -> dict[str, np.ndarray]:
        """Return the loss curves. They are computed lazily, so that a cluster need not pause."""
        for walks, glimpse in self._glimpses:
            for name, losses in self._probes.losses(glimpse).items():
                self._losses.add(name, walks, losses)
        self._glimpses.clear()
        return self._losses.arrays()

    def _state(self) -> dict[str, Any]:
        return {
            "done": (self._done, self.walks),
            "tables": self._engine.tables(),
            "starts": (self._starts.left, self._starts.waiting),
            "random": self._random.bit_generator.state,
            "losses": self._curves(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        (self._done, self.walks), self._random.bit_generator.state = state["done"], state["random"]
        self._starts.left, self._starts.waiting = state["starts"]
        self._dimension = self._dimension_at(self._done / self._chunk_count)
        self._engine.load(*state["tables"])
        self._glimpses.clear()
        self._losses.restore(state["losses"])

    def _new_engine(self) -> Engine:
        settings, sampler, random = self._settings, self._sampler, self._random
        if settings.engine == "torch":
            from hypergraph_xmc.embedding.engines.torch_engine import TorchWalkEngine

            pairs = len(self._blocks.nodes) * settings.num_walks * self._pairing.pairs_per_walk
            return TorchWalkEngine(settings, sampler, pairs, self._dimension, random, self._pool)
        if self._blocks.count > 1 and not sampler.is_tied and (workers := cluster.current.get()):
            return ClusterEngine(settings, sampler, random, workers)
        return NumbaEngine(settings, sampler, random, self._pool)

    def _rate(self) -> float:
        return self._settings.learning_rate * (1 - self._done / self._chunk_count)

    def _train_on(self, starts: np.ndarray) -> None:
        settings, seeds = self._settings, self._random.integers(2**63, size=2).tolist()
        if settings.first_order_weight and self._done % _FIRST_ORDER_PERIOD == 0:
            # With a window of one, the pairs of a walk are edges, drawn by weight.
            pairs = self._pairing.pairs_per_walk * _FIRST_ORDER_SHARE * _FIRST_ORDER_PERIOD
            edges = Chunk(starts, Pairing(math.ceil(pairs / 2) + 1, 1), seeds[0])
            self._engine.first_order(edges, settings.first_order_weight * self._rate())
        if settings.second_order_weight:
            chunk = Chunk(starts, self._pairing, seeds[1])
            self._engine.second_order(chunk, settings.second_order_weight * self._rate())
        self.walks += len(starts)

    def _dimension_at(self, share: float) -> int:
        return dimension_at(1 if self._is_warm else share, self._settings.n_components)

    def _recentre(self, allowed: float) -> None:
        """Move the points back to the origin if their centre has drifted beyond `allowed`.

        The losses are invariant to translation, but float32 loses precision near the boundary.
        """
        geometry = self._geometry
        sample = self._engine.nodes(slice(None, None, 1 + len(self._blocks.nodes) // 2000))
        centre = geometry.lower(geometry.lift(sample).sum(axis=0))
        if geometry.distance(centre, np.zeros_like(centre)) > allowed:
            nodes = geometry.translate(-centre, self._engine.nodes())
            self._engine.load(nodes, geometry.translate(-centre, self._engine.contexts()))

    def _narrow(self, dimension: int) -> None:
        if dimension < self._dimension:
            nodes = self._engine.nodes()
            project = principal_projection(nodes, dimension, self._geometry)
            self._engine.load(project(nodes), project(self._engine.contexts()))
            self._dimension = dimension


class _Starts:
    """Hands out the starting rows of the walks, in passes that each start once from every row."""

    def __init__(self, rows: int, walks: int) -> None:
        self._rows, self.left, self.waiting = rows, walks, np.empty(0, np.int32)

    def deal(self, count: int, random: Generator) -> np.ndarray:
        count = min(count, self.left)
        passes = range(math.ceil((count - len(self.waiting)) / self._rows))
        more = (random.permutation(self._rows).astype(np.int32) for _ in passes)
        dealt, self.waiting = np.split(np.concatenate([self.waiting, *more]), [count])
        self.left -= count
        return dealt
