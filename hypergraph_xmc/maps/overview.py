"""Where the points of a hyperbolic map are drawn.

Drawn to scale, all would lie on the rim. So the picture keeps the order of the radii, but has a
radial scale of its own.
"""

import numpy as np

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.maps.radii import ranks

_RIM = 0.96
# Radii that differ by less than this are not stretched over the whole disk.
_TELLING_RANGE = 8.0
# The drawn radius blends three scales: the radius itself, the root of its rank, which fills the
# disk evenly, and the logarithm of its rank, which leaves the hubs room for their names.
_SCALES = 0.15, 0.45, 0.4
# In a small graph a clique falls onto one point. So its angles move this far towards even spacing.
_EVENING, _FEW_POINTS = 0.8, 150
# Round a chosen point, the k-th nearest gets a share of the circle in proportion to 1 / (k + this).
_NEAR = 8


def overview(coordinates: Coordinates) -> np.ndarray:
    """Return places in the unit disk."""
    radius, angle = coordinates.radius, coordinates.angle % (2 * np.pi)
    low, high, rank = radius.min(), np.quantile(radius, 0.98), ranks(radius)
    by_radius = ((radius - low) / max(high - low, 1e-9)).clip(max=1)
    by_order = np.log1p(rank * len(rank)) / np.log1p(len(rank))
    depths = 1 - np.dot(_SCALES, [by_radius, np.sqrt(rank), by_order])
    drawn = _RIM * (1 - depths * np.clip((high - low) / _TELLING_RANGE, 0.3, 1))
    shifts = 2 * np.pi * ranks(angle) - angle
    angle = angle + _EVENING / (1 + (len(angle) / _FEW_POINTS) ** 4) * (shifts - shifts.mean())
    return drawn[:, None] * Coordinates(drawn, angle).directions


def overview_from(coordinates: Coordinates, row: int) -> np.ndarray:
    """Return the places after the isometry that takes one point to the origin.

    From a point near the rim, nearly all others lie in one direction. So the directions get a scale
    too, which keeps their order and gives near points more room.
    """
    seen, count = coordinates.seen_from(row), len(coordinates.radius)
    # The point itself comes first, even if others share its place.
    nearness = np.argsort(np.lexsort((np.arange(count) != row, seen.radius)))
    drawn = _RIM * (np.log1p(nearness / _NEAR) / np.log1p(max(count - 1, 1) / _NEAR)) ** 0.5
    # The direction away from the old origin comes first and last, and keeps its place.
    order = np.argsort(seen.angle, kind="stable")
    shares = (nearness[order] > 0) / (nearness[order] + _NEAR)
    angle = np.empty(count)
    angle[order] = 2 * np.pi * (np.cumsum(shares) - shares / 2) / max(shares.sum(), 1e-9)
    return drawn[:, None] * Coordinates(drawn, angle + coordinates.angle[row]).directions
