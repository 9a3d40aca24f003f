"""Candidate generation: choosing the few non-edges that are worth scoring."""

import numpy as np

from hypergraph_xmc.geometry import flat
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.nodes.links.features import PairFeatures
from hypergraph_xmc.nodes.links.pairs import distinct, keys_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch

BREADTH = 10
_LARGEST_CELL = 4096


def find_candidates(features: PairFeatures, pool: Pool, breadth: int = BREADTH) -> np.ndarray:
    """Return ascending keys: for each node, about `breadth` pairs from each way of searching.

    The searches along paths give more candidates to nodes of higher degree, which lack more edges.
    """
    paths, sides, embedding = features.paths, features.open_pairs.sides, features.embedding
    counts = breadth + paths.degrees
    found = [_nearest(embedding.points, embedding.space, sides, breadth, pool)]
    if sides is None:
        found += [paths.reached(counts, 2, pool), paths.reached(counts // 2, 3, pool)]
    else:  # Two steps end on the side where they began.
        found.append(paths.reached(counts, 3, pool))
    if features.cosines:
        found.append(_nearest(features.cosines.smoothed, flat, sides, breadth, pool))
    keys = distinct(np.concatenate(found))
    return keys[features.open_pairs.holds(keys)]


def _nearest(
    points: np.ndarray, geometry: Geometry, sides: np.ndarray | None, count: int, pool: Pool
) -> np.ndarray:
    """Pair each point with the nearest in its cell, on the other side if there are two sides."""

    def search(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if not (len(queries) and len(targets)):
            return np.empty(0, np.int64)
        index = NeighbourSearch(points[targets], geometry, clustered=False)
        return keys_of(queries[:, None], targets[index.nearest(points[queries], count + 1)]).ravel()

    def search_cell(cell: np.ndarray) -> np.ndarray:
        if sides is None:
            return search(cell, cell)
        first, second = cell[~sides[cell]], cell[sides[cell]]
        return np.concatenate([search(first, second), search(second, first)])

    # A point at the origin belongs to a node that was not placed.
    placed = np.flatnonzero(points.any(axis=1))
    return np.concatenate(pool.map(search_cell, _cells(points, placed)))


def _cells(points: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Split the rows in halves along their principal axis, until each part (cell) is small.

    A cell's size is bounded, so that the search takes linear time, even among equal points.
    """
    if len(rows) <= _LARGEST_CELL:
        return [rows]
    centred = points[rows] - points[rows].mean(axis=0)
    widest = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    halves = np.array_split(rows[np.argsort(centred @ widest, kind="stable")], 2)
    return [cell for half in halves for cell in _cells(points, half)]
