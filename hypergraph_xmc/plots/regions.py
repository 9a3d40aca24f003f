"""Communities in a layout without sectors: each has the region that is nearest to its points."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

_FEWEST_PIXELS, _MOST_PIXELS = 160, 512
# An area extends beyond its outermost points by this many typical gaps between points.
_REACH = 0.9
# The contour level. It is above ½, so that adjacent areas have a thin gap between them.
_EDGE = 0.53
_MOST_AREAS = 2000
_LEAST_FILLING = 0.02


class Raster:
    """A grid over the unit disk, in which each pixel belongs to the point that is nearest to it."""

    def __init__(self, points: np.ndarray) -> None:
        self._side = int(np.clip(3 * math.sqrt(len(points)), _FEWEST_PIXELS, _MOST_PIXELS))
        self._ticks = np.linspace(-1.02, 1.02, self._side)
        self._points = points
        self._pixels = np.rint((points + 1.02) / 2.04 * (self._side - 1)).astype(int)
        self._gap = float(np.clip(self._side * 0.85 / math.sqrt(len(points)), 1.5, self._side / 9))

    @cached_property
    def _owners(self) -> np.ndarray:
        """The point that owns each pixel, as x × y, or −1 where none is near."""
        owners = np.full((self._side, self._side), -1)
        owners[tuple(self._pixels[::-1].T)] = np.arange(len(self._pixels))[::-1]
        distances, nearest = ndimage.distance_transform_edt(owners < 0, return_indices=True)
        is_inside = np.hypot(self._ticks[:, None], self._ticks) < 0.99
        return np.where(is_inside & (distances < 1 + _REACH * self._gap), owners[*nearest], -1)

    def contacts(self, groups: np.ndarray) -> csr_array:
        """Return a symmetric matrix with an entry for each two groups that lie side by side."""
        image, count = np.append(groups, -1)[self._owners], groups.max() + 1
        # The longer step reaches across the empty gaps between groups.
        steps = 1, math.ceil(3 * self._gap)
        shifted = [(side[step:], side[:-step]) for side in (image, image.T) for step in steps]
        first, second = np.concatenate([np.reshape(pair, (2, -1)) for pair in shifted], axis=1)
        differ = (first != second) & (first >= 0) & (second >= 0)
        found = csr_array((np.ones(differ.sum()), (first[differ], second[differ])), (count, count))
        return found + found.T

    def areas(self, groups: np.ndarray) -> tuple[list[list[np.ndarray]], np.ndarray]:
        """Return each group's closed outlines, and a place deep inside them for its name.

        A group that is tiny, or scattered among others, has no outline.
        """
        image, sizes = np.append(groups, -1)[self._owners], np.bincount(groups + 1)[1:]
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups + 1)))
        anchors = self._points[[rows[0] for rows in members[1:-1]]]
        outlines: list[list[np.ndarray]] = [[] for _ in sizes]
        for group in np.argsort(-sizes, kind="stable")[:_MOST_AREAS]:
            blur = self._gap * np.clip(0.12 * math.sqrt(sizes[group]), 0.35, 1.6)
            xs, ys = self._window(members[1 + group], 2 * blur + self._gap + 2)
            is_own = image[xs, ys] == group
            if is_own.mean() >= _LEAST_FILLING:
                shares = ndimage.gaussian_filter(is_own.astype("f4"), blur, mode="constant")
                shares[[0, -1]] = shares[:, [0, -1]] = 0
                outlines[group] = _contours(self._ticks[xs], self._ticks[ys], shares)
                depths = ndimage.distance_transform_cdt(shares > _EDGE) + shares
                x, y = np.unravel_index(depths.argmax(), depths.shape)
                anchors[group] = self._ticks[xs][x], self._ticks[ys][y]
        return outlines, anchors

    def _window(self, members: np.ndarray, margin: float) -> tuple[slice, ...]:
        """Return the pixels around some points, leaving out the few that stray farthest."""
        ordered, strays = np.sort(self._pixels[members], axis=0), len(members) // 200
        bounds = zip(ordered[strays] - margin, ordered[-1 - strays] + margin + 1, strict=True)
        return tuple(slice(max(0, int(low)), int(high)) for low, high in bounds)


def _contours(xs: np.ndarray, ys: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    from contourpy import contour_generator

    return list(map(np.asarray, contour_generator(xs, ys, shares.T).lines(_EDGE)))


class Regions(NamedTuple):
    """The regions of one level, which answer as the `Arcs` of a hyperbolic map do."""

    raster: Raster
    groups: np.ndarray

    def contacts(self) -> csr_array:
        """Return which groups lie side by side."""
        return self.raster.contacts(self.groups)

    def areas(self) -> tuple[list[list[np.ndarray]], np.ndarray]:
        """Return each group's outlines and its anchor."""
        return self.raster.areas(self.groups)
