"""Greedy routing: each step goes to the neighbour that is nearest to the target."""

from typing import Any

import numpy as np

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.partitions import joined
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.metrics.reconstruction import Points, points_of
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator


def greedy_routing(
    graph: Graph,
    embedding: Any,
    *,
    sample: int = 50_000,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> float:
    """Return the share of greedy routes that arrive, among the ordered pairs in one component.

    A message goes to the neighbour that is nearest to its target, until it arrives or loops
    (Boguñá et al., 2010). Directions and weights are ignored.

    Args:
        graph: The edges to route along.
        embedding: `Coordinates` or an `Embedding`, matched to the nodes by name, or one point of
            the ball per node.
        sample: If there are more pairs than this, so many are drawn at random.
        random_state: The seed of that sample.
        n_jobs: Threads, by default all.

    Example:
        >>> path = Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> greedy_routing(path, [[-0.5], [0.0], [0.5]])
        1.0
    """
    graph = (graph if isinstance(graph, Graph) else Graph(graph)).undirected()
    points, links = points_of(embedding, graph.names), rows_of(graph.adjacency)
    pairs = _pairs(graph, check_integer("sample", sample, 1), generator(random_state))

    def arrivals(part: slice) -> int:
        return _count_arrivals(links, points, pairs[part])

    with open_pool(n_jobs) as pool:
        return sum(pool.map(arrivals, batches(len(pairs), 1, 2000))) / len(pairs)


def greedy_route(graph: Graph, coordinates: Coordinates, source: int, target: int) -> list[int]:
    """Return the rows along one route. It ends at the target, or before it would loop."""
    route, bounds = {source: None}, graph.adjacency.indptr
    while source != target and bounds[source] < bounds[source + 1]:
        neighbours = graph.adjacency.indices[bounds[source] : bounds[source + 1]]
        source = int(neighbours[coordinates.distances(neighbours, target).argmin()])
        source = target if target in neighbours else source
        if source in route:
            break
        route[source] = None
    return list(route)


def _pairs(graph: Graph, most: int, random: np.random.Generator) -> np.ndarray:
    """Return all ordered pairs of different nodes that share a component, or a sample of them."""
    edges = graph.adjacency
    components = joined(graph.n_nodes, np.stack([entry_rows(edges), edges.indices], axis=1))
    members, sizes = np.argsort(components, kind="stable"), np.bincount(components)
    bounds = np.append(0, np.cumsum(sizes * (sizes - 1)))
    if not bounds[-1]:
        raise InputError("The graph has no edge to route along.")
    numbers = (
        np.arange(bounds[-1]) if bounds[-1] <= most else random.integers(bounds[-1], size=most)
    )
    owners = np.searchsorted(bounds, numbers, side="right") - 1
    first, step = np.divmod(numbers - bounds[owners], sizes[owners] - 1)
    places = np.stack([first, (first + 1 + step) % sizes[owners]], axis=1)
    return members[(np.cumsum(sizes) - sizes)[owners, None] + places]


@inline
def _next_hop(links: Rows, points: Points, node: int, target: int) -> int:
    best, least = node, np.inf
    for link in range(links.bounds[node], links.bounds[node + 1]):
        other, key = int(np.int64(links.columns[link])), 0.0
        if other == target:
            return other
        for axis in points.axes:
            key += (axis[other] - axis[target]) ** 2
        key *= points.factors[other]
        if key < least or (key == least and other < best):
            best, least = other, key
    return best


@kernel
def _count_arrivals(links: Rows, points: Points, pairs: np.ndarray) -> int:
    """Two hops never lead farther from the target, so every loop has only two nodes."""
    count = 0
    for pair in range(len(pairs)):
        before, node, target = -1, pairs[pair, 0], pairs[pair, 1]
        while node != target:
            following = _next_hop(links, points, node, target)
            if following == before:
                break
            before, node = node, following
        count += node == target
    return count
