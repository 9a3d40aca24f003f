"""The Poincaré ball of curvature −1 (Gerald 2020, section 2.3.3).

Coordinates lie along the last axis, and the other axes broadcast.
"""

import numpy as np
from scipy.spatial.distance import cdist

from hypergraph_xmc.geometry import gaussian
from hypergraph_xmc.geometry.vectors import dot, norm

LARGEST_RADIUS = 1 - 1e-12

log_normaliser = gaussian.log_normaliser
sigma_for = gaussian.sigma_for
sample_radii = gaussian.sample_radii


def margin(x: np.ndarray) -> np.ndarray:
    """Return 1 − |x|², keeping the last axis."""
    return 1 - dot(x, x)


def conformal_factor(x: np.ndarray) -> np.ndarray:
    """Return λ = 2 / (1 − |x|²), the length of a unit of the coordinates at x."""
    return 2 / margin(x)


def project(x: np.ndarray, radius: float = LARGEST_RADIUS) -> np.ndarray:
    """Scale the points that lie beyond `radius` back to it."""
    return x * np.minimum(1, radius / norm(x))


def _distance_from(ratio: np.ndarray) -> np.ndarray:
    # Equal to arcosh(1 + 2 ratio), which would lose half its digits for nearby points.
    return 2 * np.arcsinh(np.sqrt(ratio))


def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return arcosh(1 + 2 |x − y|² / ((1 − |x|²)(1 − |y|²)))."""
    return _distance_from(dot(x - y, x - y) / (margin(x) * margin(y)))[..., 0]


def pairwise_distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the distance from each row of x to each row of y."""
    return _distance_from(cdist(x, y, "sqeuclidean") / margin(x) / margin(y).T)


def mobius_add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return x ⊕ y, the image of y under the translation that takes the origin to x.

    This is ((1 + 2⟨x, y⟩ + |y|²) x + (1 − |x|²) y) / (1 + 2⟨x, y⟩ + |x|²|y|²), regrouped around
    x + y so that nothing cancels when y is near −x.
    """
    square = dot(x + y, x + y)
    return project((margin(x) * (x + y) + square * x) / (square + margin(x) * margin(y)))


def exp_map(x: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return x ⊕ tanh(λ |v| / 2) v / |v|, the end of the geodesic from x with velocity v."""
    return mobius_add(x, project(np.tanh(norm(v) / margin(x)) * v / norm(v)))


def log_map(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the velocity at x of the geodesic that reaches y in unit time."""
    direction = mobius_add(-x, y)
    return distance(x, y)[..., None] / conformal_factor(x) * direction / norm(direction)


def transport(x: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Carry the tangent vector v from x to y along their geodesic: gyr[y, −x] v λ(x) / λ(y)."""
    along_y = dot(x, v) * (2 * dot(x, y) - 1) - dot(y, v) * dot(x, x)
    along_x = dot(y, v) - dot(x, v) * dot(y, y)
    denominator = dot(x - y, x - y) + margin(x) * margin(y)
    return (v + 2 * (along_y * y + along_x * x) / denominator) * margin(y) / margin(x)


def translate(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Move y by the isometry that takes the origin to x."""
    return mobius_add(x, y)


def to_tangent(x: np.ndarray) -> np.ndarray:
    """Return the vector in the direction of x whose length is its distance from the origin."""
    return 2 * np.arctanh(norm(x)) * x / norm(x)


def from_tangent(v: np.ndarray) -> np.ndarray:
    """Undo `to_tangent`."""
    return project(np.tanh(norm(v) / 2) * v / norm(v))


def lift(x: np.ndarray) -> np.ndarray:
    """Return the point (1 + |x|², 2x) / (1 − |x|²) of the hyperboloid."""
    return np.concatenate([1 + dot(x, x), 2 * x], axis=-1) / margin(x)


def lower(total: np.ndarray) -> np.ndarray:
    """Return the point of the ball on the ray of a positive sum of lifted points."""
    velocity = total[..., 1:] / total[..., :1]
    return project(velocity / (1 + np.sqrt(np.maximum(margin(velocity), 0))))


def dual(y: np.ndarray) -> np.ndarray:
    """Return the vector whose product with `lift(x)` is cosh d(x, y)."""
    lifted = lift(y)
    lifted[..., 1:] *= -1
    return lifted


def lifted_distance(lifted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return `pairwise_distance(x, y)` from `lift(x)`: fast, and coarse for close points."""
    return np.arccosh(np.maximum(lifted @ dual(y).T, 1))


def pull(d: np.ndarray) -> np.ndarray:
    """Return d / sinh d, the weight of a lifted point at distance d in a barycenter."""
    d = np.maximum(d, 1e-12)
    return d / np.sinh(d)


def weighted_log_map(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Σₖ weights[i, k] log_map(x[i], y[k]) for each row i, in memory of `weights`' size."""
    factors = weights * pull(pairwise_distance(x, y)) / margin(y).T
    inward = np.sum(factors * (margin(x) + cdist(x, y, "sqeuclidean")), axis=1, keepdims=True)
    return margin(x) * (factors @ y) - inward * x
