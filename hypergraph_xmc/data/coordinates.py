"""`Coordinates`: named points of the hyperbolic plane, as radius and angle."""

from dataclasses import dataclass

import numpy as np

from hypergraph_xmc.data.embedding import Embedding, NamedRows
from hypergraph_xmc.data.names import Names, checked_names
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.runtime.errors import InputError

# The product of two points' sinh must fit into a float.
_LARGEST_RADIUS = 300


@dataclass(frozen=True, eq=False, repr=False)
class Coordinates(NamedRows):
    """One named point of the hyperbolic plane per node or label, in polar coordinates.

    Beyond a radius of about 30, points in the unit disk run out of digits. These do not.

    Attributes:
        radius: The distance from the origin, at curvature −1.
        angle: The direction, in radians.
        names: One distinct name per point.

    Example:
        >>> import hypergraph_xmc as hx
        >>> points = hx.Coordinates([40, 40], [0, 1e-9], ("ann", "bob"))
        >>> points.distances(0, 1).round(2).item()
        37.17
    """

    radius: np.ndarray
    angle: np.ndarray
    names: Names = ()

    def __post_init__(self) -> None:
        radius, angle = np.asarray(self.radius, float), np.asarray(self.angle, float)
        if radius.ndim != 1 or radius.shape != angle.shape or not np.isfinite(angle).all():
            raise InputError("Each point needs one radius and one finite angle.")
        if not np.all((radius >= 0) & (radius <= _LARGEST_RADIUS)):
            raise InputError(f"A radius must lie between 0 and {_LARGEST_RADIUS}.")
        object.__setattr__(self, "radius", radius)
        object.__setattr__(self, "angle", angle)
        object.__setattr__(self, "names", checked_names(self.names, len(radius), "point"))

    @property
    def directions(self) -> np.ndarray:
        """The unit vector of each angle."""
        return np.stack([np.cos(self.angle), np.sin(self.angle)], axis=1)

    @property
    def embedding(self) -> Embedding:
        """The points in the unit disk. Those beyond a radius of 28 are drawn back to it."""
        points = np.tanh(self.radius / 2)[:, None] * self.directions
        return Embedding(ball.project(points), self.names)

    def of(self, names: Names) -> "Coordinates":
        """Return the named points, in that order."""
        return self if names == self.names else self.take(np.array(self.rows(names), int))

    def take(self, rows: np.ndarray) -> "Coordinates":
        """Return the points in some rows."""
        names = tuple(map(self.names.__getitem__, rows.tolist()))
        return Coordinates(self.radius[rows], self.angle[rows], names)

    def distances(self, first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        """Return the distances between the points in two sets of rows, which broadcast."""
        return _distance(
            self.radius[first], self.radius[second], self.angle[first] - self.angle[second]
        )

    def seen_from(self, row: int) -> "Coordinates":
        """Apply the translation that takes a point to the origin, along its own radius.

        The new angles are counted from the direction in which the old origin lies. Most are tiny,
        and so they keep their digits.
        """
        own, radius, turn = self.radius[row], self.radius, self.angle - self.angle[row]
        back = np.sinh(own - radius) + 2 * np.cosh(own) * np.sinh(radius) * np.sin(turn / 2) ** 2
        angle = np.arctan2(-np.sinh(radius) * np.sin(turn), back)
        return Coordinates(
            _distance(own, radius, turn).clip(max=_LARGEST_RADIUS), angle, self.names
        )

    def __repr__(self) -> str:
        return f"Coordinates({len(self.radius):,} points)"


def _distance(first: np.ndarray, second: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Apply the law of cosines to half the distance, so that nothing cancels."""
    across = np.sinh(first) * np.sinh(second) * np.sin(turn / 2) ** 2
    return 2 * np.arcsinh(np.sqrt(np.sinh((first - second) / 2) ** 2 + across))
