"""Weighted barycenters: the points that minimise Σ wᵢ d²(μ, xᵢ)."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.protocol import Geometry


def group_barycenters(
    points: np.ndarray,
    weights: csr_array,
    geometry: Geometry,
    start: np.ndarray | None = None,
    steps: int = 500,
) -> np.ndarray:
    """Return one barycenter per row of `weights` (groups × points). An empty group gets the origin.

    This is a majorisation–minimisation method. d² is concave in cosh d, which is linear in μ on the
    hyperboloid. Minimising the tangent bound gives μ ← Σ wᵢ (dᵢ / sinh dᵢ) xᵢ, normalised onto the
    hyperboloid. Unlike the fixed step of the thesis's algorithm 4.1, this never raises the
    objective, however spread out the points are.
    """
    lifted = geometry.lift(points)
    groups = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    members = points[weights.indices]

    def centres_under(pulls: np.ndarray | float) -> np.ndarray:
        pulled = (weights.data * pulls, weights.indices, weights.indptr)
        totals = csr_array(pulled, shape=weights.shape) @ lifted
        totals[totals[:, 0] == 0, 0] = 1
        return geometry.lower(totals)

    centres = centres_under(1.0) if start is None else start
    for _ in range(steps):
        previous = centres
        centres = centres_under(geometry.pull(geometry.distance(members, centres[groups])))
        if geometry.distance(previous, centres).max() < 1e-10:
            break
    return centres


def barycenter(
    points: np.ndarray, weights: np.ndarray | None = None, geometry: Geometry = ball
) -> np.ndarray:
    """Return the weighted barycenter of the rows of `points` (Gerald 2020, equation 4.3)."""
    row = np.ones(len(points)) if weights is None else np.asarray(weights, dtype=float)
    return group_barycenters(points, csr_array(row[None]), geometry)[0]
