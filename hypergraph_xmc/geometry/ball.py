"""The Poincaré ball of curvature −1 (Gerald 2020, section 2.3.3).

Coordinates lie along the last axis, and the other axes broadcast.
"""

import numpy as np
import scipy

from hypergraph_xmc.geometry import gaussian
from hypergraph_xmc.geometry.vectors import Backward, dot, norm
from hypergraph_xmc.runtime.errors import InputError

TITLE = "Poincaré"
CURVED = True
RIM_OPACITY = 1.0
# No point that float64 can hold lies much farther than this from the origin.
REACH = 30.0
# A factor on distances, chosen so that points with norms up to 0.9 span about the same range of
# distances in both geometries.
STRETCH = 1
# The best learning rate for the ranking loss is this number times the dimension.
RANKING_RATE = 0.14

# Points are kept within these radii. At the float32 radius, distances still have a resolution of
# about 0.01.
FLOAT64_RADIUS = 1 - 1e-12
FLOAT32_RADIUS = 1 - 1e-5
# This radius is still below 1 when another tool rounds it to float32.
_FAR_RADIUS = 1 - 1e-7

log_normaliser = gaussian.log_normaliser
sigma_for = gaussian.sigma_for
sample_radii = gaussian.sample_radii


def margin(x: np.ndarray) -> np.ndarray:
    """Return 1 − |x|², keeping the last axis."""
    return 1 - dot(x, x)


def conformal_factor(x: np.ndarray) -> np.ndarray:
    """Return λ = 2 / (1 − |x|²), the ratio of hyperbolic to Euclidean length at x."""
    return 2 / margin(x)


def project(x: np.ndarray, radius: float = FLOAT64_RADIUS) -> np.ndarray:
    """Scale the points that lie beyond `radius` back to it."""
    return x * np.minimum(1, radius / norm(x))


def check_inside(points: np.ndarray) -> None:
    """Refuse rows that are not points of this geometry."""
    squares = dot(points, points)
    if np.any(squares >= 1):
        raise InputError(
            f"Point {np.argmax(squares)} has norm {np.sqrt(squares.max()):.6g}, but the Poincaré "
            'ball holds only norms below 1. For flat coordinates, use geometry="euclidean".'
        )


def scale_of(curvature: float) -> float:
    """Return the factor on distances that gives the ball the curvature −`curvature`."""
    return curvature**-0.5


def far_point(points: np.ndarray) -> np.ndarray:
    """Return a point that is far from all the given ones."""
    return np.eye(points.shape[1])[0] * _FAR_RADIUS


def confine(points: np.ndarray, radius: float) -> None:
    """Shrink the points in place until their median distance from the origin is at most `radius`.

    In the ball, noise drives points outwards, where they can no longer pass each other.
    """
    norms = np.sqrt(np.einsum("ij,ij->i", points, points), dtype=np.float64).clip(1e-30)
    depths = 2 * np.arctanh(np.minimum(norms, FLOAT32_RADIUS))
    shrinking = min(1.0, radius / float(np.median(depths)))
    if shrinking < 1 or norms.max() > FLOAT32_RADIUS:
        points *= (np.tanh(shrinking * depths / 2) / norms)[:, None]


def _distance_from(ratio: np.ndarray) -> np.ndarray:
    # Equal to arcosh(1 + 2 ratio), which would lose half its digits for nearby points.
    return 2 * np.arcsinh(np.sqrt(ratio))


def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the hyperbolic distance, arcosh(1 + 2 |x − y|² / ((1 − |x|²)(1 − |y|²)))."""
    return _distance_from(dot(x - y, x - y) / (margin(x) * margin(y)))[..., 0]


def pairwise_distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the distance from each row of x to each row of y."""
    return _distance_from(
        scipy.spatial.distance.cdist(x, y, "sqeuclidean") / margin(x) / margin(y).T
    )


def mobius_add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return x ⊕ y, the image of y under the translation that takes the origin to x.

    This is ((1 + 2⟨x, y⟩ + |y|²) x + (1 − |x|²) y) / (1 + 2⟨x, y⟩ + |x|²|y|²), regrouped around
    x + y so that nothing cancels when y is near −x.
    """
    square = dot(x + y, x + y)
    return project((margin(x) * (x + y) + square * x) / (square + margin(x) * margin(y)))


def exp_map(x: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return the end of the geodesic from x with velocity v: x ⊕ tanh(λ(x) |v| / 2) v / |v|."""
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


def from_spatial(v: np.ndarray) -> np.ndarray:
    """Return the point whose `lift` has the spatial part v, at distance arsinh |v| from 0."""
    return v / (1 + np.sqrt(1 + dot(v, v)))


def lower(total: np.ndarray) -> np.ndarray:
    """Project a positively weighted sum of lifted points onto the hyperboloid, then to the ball."""
    velocity = total[..., 1:] / total[..., :1]
    return project(velocity / (1 + np.sqrt(np.maximum(margin(velocity), 0))))


def dual(y: np.ndarray) -> np.ndarray:
    """Return the vector whose product with `lift(x)` is cosh d(x, y)."""
    lifted = lift(y)
    lifted[..., 1:] *= -1
    return lifted


def lifted_distance(lifted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return `pairwise_distance(x, y)` from `lift(x)`. It is fast but inexact for close points."""
    return np.arccosh(np.maximum(lifted @ dual(y).T, 1))


def remoteness(lifted: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """Return cosh d − 1, which is half the squared Lorentzian distance (Law et al., 2019)."""
    return lifted @ duals.T - 1


def pull(d: np.ndarray) -> np.ndarray:
    """Return d / sinh d, the weight of a lifted point at distance d in a barycenter."""
    d = np.maximum(d, 1e-12)
    return d / np.sinh(d)


def weighted_log_map(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Σₖ weights[i, k] log_map(x[i], y[k]) for each row i.

    Its memory use grows with the size of `weights`, and not with that times the dimension.
    """
    factors = weights * pull(pairwise_distance(x, y)) / margin(y).T
    inward = np.sum(
        factors * (margin(x) + scipy.spatial.distance.cdist(x, y, "sqeuclidean")),
        axis=1,
        keepdims=True,
    )
    return margin(x) * (factors @ y) - inward * x


def logits(
    points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """Return |z| times the signed distance from each point to each hyperplane.

    A hyperplane crosses the ray along its normal z at distance r from the origin. For the point
    (t, s) of the hyperboloid, the signed distance is arsinh(⟨z / |z|, s⟩ cosh r − t sinh r).
    """
    lifted = lift(points)
    lengths = norm(normals)
    units = normals / lengths
    cosh, sinh = np.cosh(offsets)[:, None], np.sinh(offsets)[:, None]
    heights = lifted @ np.hstack([-sinh, cosh * units]).T
    distances = np.arcsinh(heights)

    def backward(gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at_planes = (gradient / np.sqrt(1 + heights**2)).T @ lifted
        at_time, at_space = at_planes[:, :1], at_planes[:, 1:]
        along = np.sum(at_space * units, axis=1, keepdims=True)
        at_lengths = np.einsum("ik,ik->k", gradient, distances)[:, None]
        at_normals = at_lengths * units + cosh * (at_space - along * units)
        return at_normals, (lengths * (sinh * along - cosh * at_time))[:, 0]

    return lengths.T * distances, backward


def margins(
    points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """Return arsinh(|z| sinh d) / arsinh 1, for the signed distances d of `logits`.

    That is 1 at the edge of a support vector machine's margin, whose width is arsinh(1 / |z|).
    """
    lifted, lengths = lift(points), norm(normals)
    cosh, sinh = np.cosh(offsets)[:, None], np.sinh(offsets)[:, None]
    heights = lifted @ np.hstack([-sinh * lengths, cosh * normals]).T

    def backward(gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at_planes = (gradient / np.sqrt(1 + heights**2)).T @ lifted / np.arcsinh(1)
        at_time, at_space = at_planes[:, :1], at_planes[:, 1:]
        at_offsets = sinh * dot(at_space, normals) - cosh * lengths * at_time
        return cosh * at_space - sinh * at_time * normals / lengths, at_offsets[:, 0]

    return np.arcsinh(heights) / np.arcsinh(1), backward


def geodesics(ends: np.ndarray, steps: int) -> np.ndarray:
    """Return points along the geodesic of each (start, end) pair of points in the plane.

    In the disk that is a circle's arc, which leaves its chord at the angle −arg(1 − x̄y).
    """
    x, y = (ends @ np.array([1, 1j])).T[:, :, None]
    t = np.linspace(0, 1, steps + 1)
    angle = -np.angle(1 - x.conj() * y)
    share = t * np.sinc(angle * t / np.pi) / np.sinc(angle / np.pi)
    path = x + (y - x) * share * np.exp(1j * angle * (1 - t))
    return np.stack([path.real, path.imag], axis=-1)


def straightened(x: np.ndarray) -> np.ndarray:
    """Return the points in Klein's model, where geodesics are straight lines: 2x / (1 + |x|²)."""
    return 2 * x / (1 + np.sum(x * x, axis=-1, keepdims=True))


def frame(points: np.ndarray, centre: np.ndarray | None, room: float) -> tuple[np.ndarray, float]:
    """Return the centre and the radius of a picture that shows all points.

    The ball's picture is always the unit disk. In Euclidean space, the radius is `room` times the
    largest distance of a point from the centre.
    """
    return np.zeros(2) if centre is None else centre, 1.0
