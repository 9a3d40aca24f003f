"""The graph that links each of some points to its nearest."""

import numpy as np

from hypergraph_xmc.geometry import flat
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

# Local scaling chooses among this many times the wanted neighbours.
_CANDIDATES = 4
# Wider points are reduced to this many principal components, if they have over twice as many.
COMPONENTS = 50


def principal_components(points: np.ndarray) -> np.ndarray:
    """Reduce wide points, which may be sparse, to their leading principal components."""
    from sklearn.decomposition import PCA

    count = min(COMPONENTS, min(points.shape) - 1)
    return PCA(count, svd_solver="auto", random_state=0).fit_transform(points)


def nearest_others(points: np.ndarray, count: int, pool: Pool) -> np.ndarray:
    """Return each point's `count` nearest, by locally scaled distance.

    As in Zelnik-Manor and Perona (2004), a squared distance is divided by the scales of both ends.
    Here a scale is the mean distance to the `count` nearest. Otherwise, in many dimensions, the
    points near the middle would be everyone's neighbours.
    """
    points = points / max(np.abs(points).max(), 1e-300)
    points = points - points.mean(axis=0)
    points /= max(np.sqrt(np.mean(points**2) * points.shape[1]), 1e-300)
    wanted = min(_CANDIDATES * count, len(points) - 1)
    rows = np.arange(len(points))
    found = neighbours_within(points, rows, wanted, NeighbourSearch(points, flat), pool)
    narrow = points.astype(np.float32)

    def squares_of(part: slice) -> np.ndarray:
        gaps = narrow[found[part]] - narrow[part, None]
        return np.einsum("ijk,ijk->ij", gaps, gaps)

    squares = np.concatenate(pool.map(squares_of, batches(len(points), 1, 512)))
    scales = np.sqrt(squares[:, :count]).mean(axis=1).clip(1e-15)
    order = np.argsort(squares / scales[found], axis=1, kind="stable")
    return np.take_along_axis(found, order[:, :count], axis=1)
