"""Short paths between nodes: the features that they give, and the nodes that they lead to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.nodes.links.pairs import ends_of, keys_of
from hypergraph_xmc.parallel.batches import batches, shares
from hypergraph_xmc.parallel.pool import Pool

# A path through a hub continues along an evenly spaced sample of this many of its edges. Otherwise
# the cost would be quadratic in the hub's degree.
_WIDEST = 256
# The beam width: a search takes its third step from this many of the best nodes at two steps.
_BEAM = 32
_PAIRS_PER_BATCH = 8192

_FEATURES = np.dtype(
    [
        ("common_neighbours", "f4"),
        # The common neighbours count 1 / log degree, 1 / degree, or by the weights of their edges.
        ("adamic_adar", "f4"),
        ("resource_allocation", "f4"),
        ("weighted_allocation", "f4"),
        # Paths of three steps, divided by the degree of their last inner node, or of both.
        ("three_steps", "f4"),
        ("three_step_allocation", "f4"),
        # How well two steps from the source reach the common neighbours, and what share of all the
        # target's neighbours they reach.
        ("cohesion", "f4"),
        ("coverage", "f4"),
        # The target's neighbours, each weighted by the similarity of its neighbourhood to the
        # source's; and that sum as a share of the same sum over all nodes.
        ("look_alikes", "f4"),
        ("look_alike_share", "f4"),
    ]
)


class _Accumulator(NamedTuple):
    """A sparse accumulator: a sum per node, and a list of the non-zero ones for quick clearing."""

    sums: np.ndarray
    nodes: np.ndarray
    size: np.ndarray


class _Totals(NamedTuple):
    """Each node's total edge weight, and its resource allocation score with itself."""

    strengths: np.ndarray
    returns: np.ndarray


class _Neighbourhood(NamedTuple):
    """For one source: its edge weights, and each node's two-step paths and resource allocation."""

    weights: _Accumulator
    paths: _Accumulator
    shares: _Accumulator


class Paths:
    """Follows the paths of two and three steps in an undirected graph that has an edge."""

    def __init__(self, adjacency: csr_array) -> None:
        self.degrees = np.diff(adjacency.indptr)
        # Rescale the weights, so that products in float32 neither overflow nor underflow.
        weights = np.maximum(adjacency.data / adjacency.data.max(), 1e-12)
        scaled = with_values(adjacency, weights / weights.mean())
        returns = (scaled > 0) @ (1 / np.maximum(self.degrees, 1))
        self._totals = _Totals(scaled.sum(axis=1), returns)
        self._edges = rows_of(scaled)

    def per_pair(
        self, keys: np.ndarray, task: Callable[[np.ndarray, np.ndarray], np.ndarray], pool: Pool
    ) -> np.ndarray:
        """Return `task(sources, targets)` for the pairs, worked out in batches.

        A pair's source is its node of higher degree, and a batch is sorted by source. So the order
        of two nodes never matters, and a hub's edges are read once for many pairs.
        """
        lower, higher = ends_of(keys)
        sources = np.where(self.degrees[lower] >= self.degrees[higher], lower, higher)
        targets = lower + higher - sources
        order = np.argsort(sources, kind="stable")
        parts = [order[part] for part in batches(len(keys), 1, _PAIRS_PER_BATCH)] or [order]
        found = np.concatenate(pool.map(lambda part: task(sources[part], targets[part]), parts))
        found[order] = found.copy()
        return found

    def features(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return a record of named features for each pair."""
        found = np.zeros(len(sources), _FEATURES)
        around = _Neighbourhood(
            self._new_accumulator(), self._new_accumulator(), self._new_accumulator()
        )
        _describe_pairs(self._edges, self._totals, sources, targets, around, found)
        return found

    def reached(self, counts: np.ndarray, steps: int, pool: Pool) -> np.ndarray:
        """Pair each node with its `counts` best non-neighbours at 2 or 3 steps. Keys may repeat."""

        def search(part: slice) -> np.ndarray:
            sources = np.arange(part.start, part.stop)
            bounds = np.concatenate([[0], np.cumsum(counts[part])])
            best, beam = _new_heap(bounds[-1]), _new_heap(_BEAM)
            _search(self._edges, sources, steps, bounds, self._new_accumulator(), beam, best)
            return keys_of(np.repeat(sources, counts[part]), best[1])[best[1] != heap.NOTHING]

        return np.concatenate(pool.map(search, shares(len(counts), 8 * pool.threads)))

    def _new_accumulator(self) -> _Accumulator:
        count = len(self.degrees)
        return _Accumulator(
            np.zeros(count, "f4"), np.empty(count, np.uint32), np.zeros(1, np.int64)
        )


def _new_heap(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(size, np.float32), np.empty(size, np.int32)


@inline
def _add(accumulator: _Accumulator, node: int, amount: float) -> None:
    if accumulator.sums[node] == 0:
        accumulator.nodes[accumulator.size[0]] = node
        accumulator.size[0] += 1
    accumulator.sums[node] += amount


@inline
def _clear(accumulator: _Accumulator) -> None:
    for node in accumulator.nodes[: accumulator.size[0]]:
        accumulator.sums[node] = 0
    accumulator.size[0] = 0


@inline
def _entries(edges: Rows, node: int) -> range:
    return range(edges.bounds[node], edges.bounds[node + 1])


@inline
def _degree(edges: Rows, node: int) -> np.int64:
    return np.int64(edges.bounds[node + 1] - edges.bounds[node])


@inline
def _spread(
    edges: Rows, source: int, through: int, amount: float, accumulator: _Accumulator
) -> None:
    """Add `amount` to each neighbour of `through`, or a scaled-up amount to a sample of a hub's."""
    onward = edges.columns[edges.bounds[through] : edges.bounds[through + 1]]
    stride = (len(onward) + _WIDEST - 1) // _WIDEST
    for place in range(source % stride, len(onward), stride):
        _add(accumulator, onward[place], amount * stride)


@inline
def _allocate(edges: Rows, source: int, accumulator: _Accumulator) -> None:
    """Let each neighbour of the source share one unit among its own neighbours."""
    for entry in _entries(edges, source):
        through = edges.columns[entry]
        _spread(edges, source, through, 1 / _degree(edges, through), accumulator)


@inline
def _look_around(edges: Rows, source: int, around: _Neighbourhood) -> None:
    for accumulator in around:
        _clear(accumulator)
    for entry in _entries(edges, source):
        _add(around.weights, edges.columns[entry], edges.values[entry])
        _spread(edges, source, edges.columns[entry], 1.0, around.paths)
    _allocate(edges, source, around.shares)


@inline
def _resemblance(totals: _Totals, around: _Neighbourhood, source: int, node: int) -> float:
    """Return the cosine of two neighbourhoods to the fourth power, so only near twins count."""
    square = around.shares.sums[node] ** 2 / (totals.returns[source] * totals.returns[node] + 1e-30)
    return min(square, 1.0) ** 2 * (node != source)


@inline
def _total_resemblance(totals: _Totals, around: _Neighbourhood, source: int) -> float:
    total = 1e-30
    for node in around.shares.nodes[: around.shares.size[0]]:
        total += _resemblance(totals, around, source, node)
    return total


@inline
def _describe_pair(
    edges: Rows, totals: _Totals, around: _Neighbourhood, source: int, target: int, features: Any
) -> None:
    """Take the last step of every path backwards, from the target."""
    for entry in _entries(edges, target):
        last = edges.columns[entry]
        degree = _degree(edges, last)
        weight, share = around.weights.sums[last], around.shares.sums[last]
        if weight > 0:
            features.common_neighbours += 1
            features.adamic_adar += 1 / np.log(degree)
            features.resource_allocation += 1 / degree
            features.weighted_allocation += weight * edges.values[entry] / totals.strengths[last]
            features.cohesion += share
        features.three_steps += around.paths.sums[last] / degree
        features.three_step_allocation += share / degree
        features.coverage += (share > 0) / _degree(edges, target)
        features.look_alikes += _resemblance(totals, around, source, last)


@kernel
def _describe_pairs(
    edges: Rows,
    totals: _Totals,
    sources: np.ndarray,
    targets: np.ndarray,
    around: _Neighbourhood,
    features: np.ndarray,
) -> None:
    for pair, source in enumerate(sources):
        if pair == 0 or source != sources[pair - 1]:
            _look_around(edges, source, around)
            all_look_alikes = _total_resemblance(totals, around, source)
        _describe_pair(edges, totals, around, source, targets[pair], features[pair])
        features[pair].look_alike_share = features[pair].look_alikes / all_look_alikes


@inline
def _keep_best(
    edges: Rows, source: int, accumulator: _Accumulator, sums: np.ndarray, nodes: np.ndarray
) -> None:
    """Move the largest sums to a heap, leaving out the source and its neighbours."""
    accumulator.sums[source] = 0
    for entry in _entries(edges, source):
        accumulator.sums[edges.columns[entry]] = 0
    heap.clear(sums, nodes)
    for node in accumulator.nodes[: accumulator.size[0]]:
        if accumulator.sums[node]:
            heap.offer(sums, nodes, accumulator.sums[node], np.int32(node))
    _clear(accumulator)


@kernel
def _search(
    edges: Rows,
    sources: np.ndarray,
    steps: int,
    bounds: np.ndarray,
    accumulator: _Accumulator,
    beam: tuple[np.ndarray, np.ndarray],
    best: tuple[np.ndarray, np.ndarray],
) -> None:
    for row, source in enumerate(sources):
        _allocate(edges, source, accumulator)
        if steps == 3:
            _keep_best(edges, source, accumulator, beam[0], beam[1])
            for place, through in enumerate(beam[1]):
                if through != heap.NOTHING:
                    share = beam[0][place] / _degree(edges, through)
                    _spread(edges, source, through, share, accumulator)
        start, stop = bounds[row], bounds[row + 1]
        _keep_best(edges, source, accumulator, best[0][start:stop], best[1][start:stop])
