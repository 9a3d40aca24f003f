"""Training on the ranking loss: a burn-in, then a falling rate in a ball that widens."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.embedding.engines.ranking_engine import descend_by_blocks
from hypergraph_xmc.embedding.loss_curves import RankingLosses, is_due
from hypergraph_xmc.embedding.projection import dimension_at, principal_projection
from hypergraph_xmc.embedding.ranking.settings import RankingSettings
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.batch import LARGEST_RADIUS
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel import journal
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.sampling.edges import EdgeSampler
from hypergraph_xmc.sampling.schedule import block_count

_SAMPLES_PER_CHUNK, _FEWEST_CHUNKS, _MOST_PAIRS_PER_CHUNK = 64, 20, 16_000_000
_BURN_IN_RATE = 0.1
_FIRST_RADIUS, _LAST_RADIUS = 1.0, 6.0
# Among more nodes a draw seldom hits a neighbour, and a bit for each pair would leave the cache.
_MOST_NODES_WITH_BITS = 8192
_FEWEST_ROOMY_DIMENSIONS = 4


def train_ranking(
    adjacency: sparse.csr_array,
    directed: bool,
    settings: RankingSettings,
    random: np.random.Generator,
    pool: Pool,
    device: str | None = None,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return one point per node of a graph that has no isolated node, and the loss curve."""
    sampler, geometry = _sampler(adjacency, directed, settings), geometry_named(settings.geometry)
    shared = settings, sampler, _link_bits(adjacency), random, pool
    descend: Callable[[np.ndarray, float], None] = partial(descend_by_blocks, *shared)
    if settings.engine == "torch":
        from hypergraph_xmc.embedding.engines.torch_ranking_engine import TorchRankingEngine

        descend = TorchRankingEngine(*shared, device)

    def dimension(share: float) -> int:
        roomy = settings.dimension >= _FEWEST_ROOMY_DIMENSIONS
        return settings.dimension if roomy else dimension_at(share, settings.dimension)

    chunks = math.ceil(settings.samples * sampler.node_count / sampler.chunk_size)
    points = random.uniform(-1e-3, 1e-3, (sampler.node_count, dimension(0))).astype(np.float32)
    losses = RankingLosses(settings, adjacency)
    losses.record(0, points)
    loop, first = journal.Loop(), 0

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
            if geometry is ball:
                _confine(points, _FIRST_RADIUS + done * (_LAST_RADIUS - _FIRST_RADIUS))
            if dimension(done) < points.shape[1]:
                wide = points.astype(np.float64)
                points = principal_projection(wide, dimension(done), geometry)(wide).astype("f4")
            if is_due(chunk + 1, chunks):
                losses.record(done, points)
            if settings.engine == "numba":
                loop.reached(state)
            report(1)
    return points.astype(np.float64), losses.arrays()


def _sampler(adjacency: sparse.csr_array, directed: bool, settings: RankingSettings) -> EdgeSampler:
    """Draw as mean rank averages: alike from each node or, in a directed graph, from each edge."""
    nodes = adjacency.shape[0]
    per_node = min(_SAMPLES_PER_CHUNK, settings.samples / _FEWEST_CHUNKS)
    pairs = min(per_node * nodes, _MOST_PAIRS_PER_CHUNK)
    # Several draws in a row from one node share their cache misses.
    burst = max(1, min(block_count(nodes) // 2, int(pairs / nodes)))
    quotas = np.diff(adjacency.indptr) if directed else np.full(nodes, burst)
    return EdgeSampler(adjacency, quotas, max(1, round(pairs / quotas.sum())))


def _link_bits(adjacency: sparse.csr_array) -> np.ndarray:
    nodes = adjacency.shape[0]
    if nodes > _MOST_NODES_WITH_BITS:
        return np.zeros((0, 0), np.uint8)
    linked = np.eye(nodes, dtype=bool)
    linked[entry_rows(adjacency), adjacency.indices] = True
    return np.packbits(linked, axis=1, bitorder="little")


def _confine(points: np.ndarray, radius: float) -> None:
    """Shrink the cloud in place until half of it is within `radius` of the origin.

    In the ball, noise drives points outwards, where they can no longer pass each other.
    """
    norms = np.sqrt(np.einsum("ij,ij->i", points, points), dtype=np.float64).clip(1e-30)
    depths = 2 * np.arctanh(np.minimum(norms, LARGEST_RADIUS))
    shrinking = min(1.0, radius / float(np.median(depths)))
    if shrinking < 1 or norms.max() > LARGEST_RADIUS:
        points *= (np.tanh(shrinking * depths / 2) / norms)[:, None]
