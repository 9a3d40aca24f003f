"""`RankingEmbedding`: points that put each node's neighbours nearest to it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.engines.ranking_engine import descend_by_blocks
from hypergraph_xmc.embedding.loss_curves import RankingLosses, is_due
from hypergraph_xmc.embedding.projection import dimension_at, principal_projection
from hypergraph_xmc.embedding.sampling.edges import EdgeSampler
from hypergraph_xmc.embedding.sampling.schedule import Blocks, block_count
from hypergraph_xmc.embedding.settings import RankingSettings, engine_optimizer, is_adaptive
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel import journal
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import warn
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import checked, with_settings

_SAMPLES_PER_NODE, _FEWEST_SAMPLES, _MOST_SAMPLES_PER_NODE = 1500, 20_000_000, 20_000
_SAMPLES_PER_CHUNK, _FEWEST_CHUNKS, _MOST_PAIRS_PER_CHUNK = 64, 20, 16_000_000
_BURN_IN_RATE = 0.1
_FIRST_RADIUS, _LAST_RADIUS = 1.0, 6.0
# With more nodes, a negative is seldom a neighbour, and a bit per pair would not fit in the cache.
_MOST_NODES_WITH_BITS = 8192
_FEWEST_ROOMY_DIMENSIONS = 4


@stored("ranking-embedding")
@with_settings
class RankingEmbedding(RankingSettings, GraphEstimator):
    """Poincaré embeddings (Nickel and Kiela, 2017), for graphs and for directed hierarchies.

    For an edge (u, v), the loss is −log of v's share in a softmax of −d(u, ·) over v and some
    nodes that u has no edge to. In a hierarchy, arcs go from a node to its ancestors.

    It departs from the paper in several ways. It uses another curvature and a decaying learning
    rate, and it keeps the points near the origin at first. For up to three dimensions, it starts in
    more and projects down. It shares negatives among edges, and in an undirected graph it samples
    equally many edges from each node. Above 8,192 nodes, it does not reject the rare negative
    sample that is a neighbour.

    Attributes:
        embedding_: An `Embedding` of every node. Isolated ones share a point far from the rest.
        graph_: The `Graph` that was fitted.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> arcs = [("cat", "feline"), ("feline", "mammal"), ("cat", "mammal"), ("dog", "mammal")]
        >>> model = RankingEmbedding(2, directed=True, random_state=0).fit(arcs)
        >>> model.embedding_.nearest("dog")[0][0]
        'mammal'
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the graph X, which may be anything that `load_graph` accepts."""
        graph = load_graph(X, directed=self.directed)
        if graph.features:
            warn("The ranking loss ignores the nodes' features. An embedding by walks uses them.")
        adjacency = Linked.of(graph).arcs
        settings = self._with_defaults(adjacency.shape[0], graph.directed)
        with open_pool(self.n_jobs) as pool:
            points, losses = _train(adjacency, settings, generator(self.random_state), pool)
        # At the origin, isolated nodes would be nearer to most nodes than their neighbours are.
        self.graph_ = graph
        self._keep(graph, points, settings, losses, geometry_named(self.geometry).far_point(points))
        return self

    def _with_defaults(self, nodes: int, directed: bool) -> RankingSettings:
        settings = checked(RankingSettings, self)
        settings.directed = directed
        settings.optimizer = engine_optimizer(settings)
        # A small graph can afford more samples.
        samples = min(max(_SAMPLES_PER_NODE, _FEWEST_SAMPLES // nodes), _MOST_SAMPLES_PER_NODE)
        settings.samples = settings.samples or samples
        # A ball's volume grows like exp((dimension − 1) √c r). At a fixed c, many dimensions would
        # give so much room that points drift apart without being ordered.
        dimension = max(settings.n_components, 2)
        settings.curvature = settings.curvature or (0.7 * dimension) ** -2
        # Random steps cancel better in many dimensions, which allows a larger rate.
        rate = min(geometry_named(settings.geometry).RANKING_RATE * dimension, 2.0)
        rate = 0.3 if is_adaptive(settings.optimizer) else rate
        settings.learning_rate = settings.learning_rate or rate
        return settings


def _train(
    adjacency: csr_array, settings: RankingSettings, random: Generator, pool: Pool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return one point per node of a graph that has no isolated node, and the loss curve."""
    geometry = geometry_named(settings.geometry)
    sampler = _sampler(adjacency, settings)
    descend = _engine(settings, sampler, _link_bits(adjacency), random, pool)

    def dimension(share: float) -> int:
        roomy = settings.n_components >= _FEWEST_ROOMY_DIMENSIONS
        return settings.n_components if roomy else dimension_at(share, settings.n_components)

    chunks = math.ceil(settings.samples * sampler.node_count / sampler.chunk_size)
    points = random.uniform(-1e-3, 1e-3, (sampler.node_count, dimension(0))).astype(np.float32)
    losses = RankingLosses(settings, adjacency)
    losses.record(0, points)
    loop = journal.Loop()
    first = 0

    def state() -> tuple[Any, ...]:
        return chunk + 1, points, random.bit_generator.state, losses.arrays()

    if saved := loop.saved():
        first, points, random.bit_generator.state, curves = saved
        losses.restore(curves)
    with progress.stage("embedding", chunks - first) as report:
        for chunk in range(first, chunks):
            begun, done = chunk / chunks, (chunk + 1) / chunks
            pace = _BURN_IN_RATE if done <= settings.burn_in else 1 - begun
            descend(points, settings.learning_rate * pace)
            geometry.confine(points, _FIRST_RADIUS + done * (_LAST_RADIUS - _FIRST_RADIUS))
            if dimension(done) < points.shape[1]:
                wide = points.astype(np.float64)
                points = principal_projection(wide, dimension(done), geometry)(wide).astype("f4")
            if is_due(chunk + 1, chunks):
                losses.record(done, points)
            if settings.engine == "numba":
                loop.reached(state)
            report(1)
    return points.astype(np.float64), losses.arrays()


def _engine(
    settings: RankingSettings, sampler: EdgeSampler, bits: np.ndarray, random: Generator, pool: Pool
) -> Callable[[np.ndarray, float], None]:
    """Return the function that trains points in place on one chunk of edges, at some rate."""
    if settings.engine == "numba":
        return partial(descend_by_blocks, settings, sampler, bits, random, pool)
    from hypergraph_xmc.embedding.engines.torch_engine import TorchEngine

    nodes = sampler.node_count
    total = nodes * settings.samples
    dimension = settings.n_components
    engine = TorchEngine(settings, np.ones(nodes), total, dimension, random, pool.threads)
    whole = Blocks(np.arange(nodes, dtype=np.int32), np.array([0, nodes]))
    return lambda points, rate: engine.rank(points, sampler.pairs(whole, random, pool), bits, rate)


def _sampler(adjacency: csr_array, settings: RankingSettings) -> EdgeSampler:
    """Sample as mean rank averages: uniformly over nodes, or over edges in a directed graph."""
    nodes = adjacency.shape[0]
    per_node = min(_SAMPLES_PER_CHUNK, settings.samples / _FEWEST_CHUNKS)
    pairs = min(per_node * nodes, _MOST_PAIRS_PER_CHUNK)
    # Several draws in a row from one node share their cache misses.
    burst = max(1, min(block_count(nodes) // 2, int(pairs / nodes)))
    quotas = np.diff(adjacency.indptr) if settings.directed else np.full(nodes, burst)
    return EdgeSampler(adjacency, quotas, max(1, round(pairs / quotas.sum())))


def _link_bits(adjacency: csr_array) -> np.ndarray:
    nodes = adjacency.shape[0]
    if nodes > _MOST_NODES_WITH_BITS:
        return np.zeros((0, 0), np.uint8)
    linked = np.eye(nodes, dtype=bool)
    linked[entry_rows(adjacency), adjacency.indices] = True
    return np.packbits(linked, axis=1, bitorder="little")
