"""Mean rank, MAP and AUC: how well distances separate a graph's edges from its other pairs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator

# Takes a node and an array, and fills the array with keys that sort all nodes by distance from it.
Keys = Callable[[int, np.ndarray], None]

_STRIP = 1024
_MOST_EXACT_NODES = 50_000
_SAMPLE = 4000


class RankScores(NamedTuple):
    """The result of `rank_edges`: mean rank and mean average precision, with standard errors.

    An edge (i, j) has rank 1 + the number of nodes, other than i and its neighbours, that are no
    farther from i than j is.

    Attributes:
        mean_rank: Averaged per node and then over nodes (Gerald 2020, section 5.4). In a directed
            graph, averaged over edges (Nickel and Kiela, 2017).
        map: The mean over nodes of the average precision of their neighbours.
        mean_rank_error, map_error: Standard errors if the nodes were sampled, and else 0.
        n_scored: The number of nodes whose edges were ranked.

    Example:
        >>> import hypergraph_xmc as hx
        >>> path = hx.Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> scores = hx.metrics.rank_edges(path, [[-0.5], [0.0], [0.5]])
        >>> scores.mean_rank, scores.map, scores.n_scored
        (1.0, 1.0, 3)
    """

    mean_rank: float
    map: float
    mean_rank_error: float
    map_error: float
    n_scored: int


def rank_edges(
    graph: Graph,
    embedding: Any,
    *,
    known: Graph | None = None,
    sample: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> RankScores:
    """Score reconstruction, or link prediction if `known` is given. Memory is linear in the nodes.

    Args:
        graph: The edges to rank. Weights are ignored.
        embedding: An `Embedding` or `Coordinates`, matched to the nodes by name; one point of the
            ball per node; or "degree", the baseline that puts nodes of higher degree nearer to
            every node.
        known: The training edges on the same nodes, if `graph` was held out. They are left out of
            the ranking.
        sample: Estimate the scores from the edges of this many random nodes.
        random_state: The seed of that sample.
        n_jobs: Threads, by default all.

    Example:
        >>> path = Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> rank_edges(path, [[-0.5], [0.0], [0.5]]).mean_rank
        1.0
    """
    graph = graph if isinstance(graph, Graph) else Graph(graph)
    if known is not None and known.names != graph.names:
        raise InputError("The known and the held-out edges must be on the same nodes, in order.")
    nodes = np.flatnonzero(np.diff(graph.adjacency.indptr))
    population = len(nodes)
    if not population:
        raise InputError("The graph has no edge to rank.")
    if sample is not None and check_integer("sample", sample, 2) < population:
        nodes = generator(random_state).choice(nodes, sample, replace=False)
    others = csr_array(graph.adjacency.shape) if known is None else known.adjacency
    keys = _keys(known or graph, embedding)

    with open_pool(n_jobs) as pool, progress.stage("scoring", len(nodes)) as report:

        def score(part: slice) -> np.ndarray:
            counts = _nearer_counts(graph.adjacency, others, nodes[part], keys)
            report(len(counts))
            return _node_scores(counts)

        parts = pool.map(score, batches(len(nodes), graph.n_nodes, 1 << 22))
    ranks, precisions, degrees = np.concatenate(parts, axis=1)
    alike = np.ones(len(nodes))
    rank, rank_error = _estimate(ranks, degrees if graph.directed else alike, population)
    precision, precision_error = _estimate(precisions, alike, population)
    return RankScores(rank, precision, rank_error, precision_error, len(nodes))


def mean_rank(graph: Graph, embedding: Any, **options: Any) -> float:
    """Return the `mean_rank` of `rank_edges`. The best is 1."""
    return rank_edges(graph, embedding, **options).mean_rank


def mean_average_precision(graph: Graph, embedding: Any, **options: Any) -> float:
    """Return the `map` of `rank_edges`. The best is 1."""
    return rank_edges(graph, embedding, **options).map


def _keys(graph: Graph, embedding: Any) -> Keys:
    if isinstance(embedding, str) and embedding == "degree":
        order = -np.bincount(graph.adjacency.indices, minlength=graph.n_nodes).astype(float)
        return lambda _, keys: np.copyto(keys, order)
    points = points_of(embedding, graph.names)
    return lambda node, keys: _scaled_gaps(*points, node, keys)


def _node_scores(counts: list[np.ndarray]) -> np.ndarray:
    """Return each node's mean rank, average precision and degree."""
    degrees = np.array(list(map(len, counts)))
    nearer = np.concatenate(counts)
    starts = np.cumsum(degrees) - degrees
    found = 1 + np.arange(len(nearer)) - np.repeat(starts, degrees)
    sums = np.add.reduceat([1 + nearer, found / (found + nearer)], starts, axis=1)
    return np.vstack([sums / degrees, degrees])


def _estimate(values: np.ndarray, weights: np.ndarray, population: int) -> tuple[float, float]:
    """Return a weighted mean, and its standard error under sampling without replacement."""
    mean = np.average(values, weights=weights)
    count = len(values)
    if count == population:
        return float(mean), 0.0
    variance = np.var((values - mean) * weights / weights.mean(), ddof=1)
    return float(mean), float(np.sqrt(variance / count * (1 - count / population)))


class Points(NamedTuple):
    """Points for kernels. The distance of y from x grows with |x − y|² times the factor of y."""

    axes: np.ndarray
    factors: np.ndarray


def points_of(embedding: Any, names: Names) -> Points:
    """Return the named points of an `Embedding`, of `Coordinates`, or of an array in the ball."""
    if not isinstance(embedding, Embedding | Coordinates):
        embedding = Embedding(embedding, names)
    embedding = embedding.of(names)
    if isinstance(embedding, Coordinates):
        # Near the rim, only the radius still has the digits of 1 / (1 − |y|²).
        halves = embedding.radius / 2
        points, factors = np.tanh(halves)[:, None] * embedding.directions, np.cosh(halves) ** 2
    else:
        points, factors = embedding.points, embedding.space.conformal_factor(embedding.points)
    return Points(np.ascontiguousarray(points.T), factors.ravel().astype(np.float64))


def _nearer_counts(
    edges: csr_array, known: csr_array, nodes: np.ndarray, keys_from: Keys
) -> list[np.ndarray]:
    """Count for each edge (i, j) the non-neighbours of i that are no farther from it than j.

    A node's edges come nearest first. `known` links count as neighbours.
    """
    keys = np.empty(edges.shape[0])
    results = []
    for node in nodes.tolist():
        keys_from(node, keys)
        neighbours = edges.indices[edges.indptr[node] : edges.indptr[node + 1]]
        others = known.indices[known.indptr[node] : known.indptr[node + 1]]
        bounds = np.sort(keys[neighbours])
        counts = np.zeros(len(neighbours), np.int64)
        keys[node] = keys[neighbours] = keys[others] = np.inf
        _count_below(keys, bounds, counts)
        results.append(counts)
    return results


@kernel
def _scaled_gaps(axes: np.ndarray, factors: np.ndarray, node: int, keys: np.ndarray) -> None:
    # Working in strips keeps the keys in the L1 cache during the loop over the axes.
    for start in range(0, len(keys), _STRIP):
        strip = keys[start : start + _STRIP]
        strip[:] = 0.0
        for axis in range(len(axes)):
            own, others = axes[axis, node], axes[axis, start : start + _STRIP]
            for other in range(len(strip)):
                strip[other] += (others[other] - own) * (others[other] - own)
        scales = factors[start : start + _STRIP]
        for other in range(len(strip)):
            strip[other] *= scales[other]


@kernel
def _count_below(keys: np.ndarray, bounds: np.ndarray, counts: np.ndarray) -> None:
    """Count the keys at or below each of the sorted bounds. Overwrites `keys`."""
    kept = np.uint64(0)
    farthest = bounds[-1]
    for key in keys:
        keys[kept] = key
        kept += np.uint64(key <= farthest)
    for position in range(kept):
        counts[first_not_below(bounds, keys[position])] += 1
    for position in range(1, len(counts)):
        counts[position] += counts[position - 1]


def score_links(
    training: Graph, embedding: Embedding | Coordinates, held_out: Graph | None, n_jobs: int | None
) -> dict[str, float]:
    """Score the embedding, and a baseline that ranks by degree, on the edges.

    Scores on the training edges have plain keys. Those on any held-out edges have `link_` in
    theirs, and the baseline's start with `degree_`.
    """
    sample = _SAMPLE if training.n_nodes > _MOST_EXACT_NODES else None
    scores: dict[str, float] = {}
    for task, graph, known in (("", training, None), ("link_", held_out, training)):
        if graph is None:
            continue
        for method, points in (("", embedding), ("degree_", "degree")):
            found = rank_edges(graph, points, known=known, sample=sample, n_jobs=n_jobs)._asdict()
            keys = "mean_rank", "map", *(("mean_rank_error", "map_error") if sample else ())
            scores |= {f"{method}{task}{key}": found[key] for key in keys}
    return scores
