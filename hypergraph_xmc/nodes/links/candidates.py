"""The few open pairs that are worth scoring, out of all that a graph has."""

import numpy as np

from hypergraph_xmc.geometry import flat
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.nodes.links.clues import Clues
from hypergraph_xmc.nodes.links.pairs import distinct, keys_of
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch

BREADTH = 10
_MOST_FOR_EXACT_SEARCH = 4096
_QUERIES_PER_BATCH = 1024
_JITTER = 1e-3


def find_candidates(clues: Clues, pool: Pool, breadth: int = BREADTH) -> np.ndarray:
    """Return ascending keys: for each node, about `breadth` pairs from each way of searching.

    The searches along paths give a node more for each edge that it has, since hubs miss more.
    """
    paths, sides, embedding = clues.paths, clues.open_pairs.sides, clues.embedding
    counts = breadth + paths.degrees
    found = [_nearest(embedding.points, embedding.space, sides, breadth, pool)]
    if sides is None:
        found += [paths.reached(counts, 2, pool), paths.reached(counts // 2, 3, pool)]
    else:  # Two steps end on the side where they began.
        found.append(paths.reached(counts, 3, pool))
    if clues.likeness:
        found.append(_nearest(_jittered(clues.likeness.smoothed), flat, sides, breadth, pool))
    keys = distinct(np.concatenate(found))
    return keys[clues.open_pairs.holds(keys)]


def _jittered(vectors: np.ndarray) -> np.ndarray:
    """Part equal vectors, which would crowd one cell of the search and all find the same nodes."""
    noise = np.random.default_rng(0).standard_normal(vectors.shape, np.float32)
    return vectors + _JITTER * noise * vectors.any(axis=1, keepdims=True)


def _nearest(
    points: np.ndarray, geometry: Geometry, sides: np.ndarray | None, count: int, pool: Pool
) -> np.ndarray:
    """Pair each point with its nearest, on the other side if there are two. The origin is none."""

    def search(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if not (len(queries) and len(targets)):
            return np.empty(0, np.int64)
        index = NeighbourSearch(points[targets], geometry, len(targets) > _MOST_FOR_EXACT_SEARCH)
        parts = batches(len(queries), 1, _QUERIES_PER_BATCH)
        found = pool.map(lambda part: index.nearest(points[queries[part]], count + 1), parts)
        return keys_of(queries[:, None], targets[np.concatenate(found)]).ravel()

    placed = np.flatnonzero(points.any(axis=1))
    if sides is None:
        return search(placed, placed)
    first, second = placed[~sides[placed]], placed[sides[placed]]
    return np.concatenate([search(first, second), search(second, first)])
