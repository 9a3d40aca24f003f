"""`Embedding`: named points in a geometry."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from hypergraph_xmc.data.names import Names, checked_names, positions_of
from hypergraph_xmc.geometry.protocol import Geometry, geometry_named
from hypergraph_xmc.runtime.checks import check_integer, check_real
from hypergraph_xmc.runtime.errors import InputError


def check_inside(points: np.ndarray, geometry: str) -> None:
    """Refuse points that do not belong to the geometry."""
    if not np.isfinite(points).all():
        raise InputError("The points hold a coordinate that is NaN or infinite.")
    geometry_named(geometry).check_inside(points)


class NamedRows:
    """Something with one row per name."""

    names: Names

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return positions_of(self.names)

    def rows(self, names: Iterable[object]) -> list[int]:
        """Return the row of each named point."""
        try:
            return [self._row_of[str(name)] for name in names]
        except KeyError as error:
            similar = difflib.get_close_matches(error.args[0], self.names[:100_000])
            hint = f" Similar names: {', '.join(map(repr, similar))}." if similar else ""
            raise InputError(f"Nothing is named {error.args[0]!r}.{hint}") from None


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(NamedRows):
    """One named point per node or label. `numpy.asarray` gives the points.

    A string index selects a point by name, as in `embedding["ann"]`. A numeric index selects by
    row, as in an array.

    Attributes:
        points: Coordinates: in the unit ball at any curvature, or unbounded if Euclidean.
        names: One distinct name per point.
        geometry: "poincare" or "euclidean".
        scale: The factor on all distances. The ball then has curvature −1 / scale².

    Example:
        >>> import hypergraph_xmc as hx
        >>> embedding = hx.Embedding([[0.1, 0.0], [0.2, 0.0], [-0.5, 0.0]], ("ann", "bob", "eve"))
        >>> embedding["bob"].tolist()
        [0.2, 0.0]
        >>> [name for name, distance in embedding.nearest("ann")]
        ['bob', 'eve']
    """

    points: np.ndarray
    names: Names = ()
    geometry: str = "poincare"
    scale: float = 1.0

    def __post_init__(self) -> None:
        points = np.asarray(self.points, dtype=np.float64)
        if points.ndim != 2:
            raise InputError("The points must be a matrix with one row per point.")
        check_inside(points, self.geometry)
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "names", checked_names(self.names, len(points), "point"))
        object.__setattr__(self, "scale", check_real("scale", self.scale, positive=True))

    @property
    def space(self) -> Geometry:
        """The module with this geometry's formulas."""
        return geometry_named(self.geometry)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of points and of dimensions."""
        return self.points.shape

    @property
    def placed(self) -> np.ndarray:
        """Whether each point is away from the origin, which is where isolated nodes are put."""
        return np.count_nonzero(self.points, axis=1) > 0

    def of(self, names: Names) -> "Embedding":
        """Return the named points, in that order."""
        if names == self.names:
            return self
        return replace(self, points=self.points[self.rows(names)], names=names)

    def nearest(self, name: object, count: int = 10) -> list[tuple[str, float]]:
        """Return the names and distances of the points closest to `name`, closest first.

        Points at the origin, such as isolated nodes, are left out.
        """
        (row,) = self.rows([name])
        candidates = self.placed
        candidates[row] = False
        distances = self.scale * self.space.distance(self.points, self.points[row])
        order = np.argsort(distances, kind="stable")
        others = order[candidates[order]][: check_integer("count", count, 1)]
        return [(self.names[other], float(distances[other])) for other in others]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __getitem__(self, key: Any) -> np.ndarray:
        if isinstance(key, str):
            return self.points[self.rows([key])[0]]
        listed = isinstance(key, list | tuple | np.ndarray) and np.iterable(key) and len(key) > 0
        return self.points[self.rows(key) if listed and isinstance(key[0], str) else key]

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Embedding({len(self):,} points, {self.shape[1]} dimensions, {self.geometry})"


@runtime_checkable
class Embedded(Protocol):
    """A fitted model that has an embedding."""

    embedding_: Embedding
