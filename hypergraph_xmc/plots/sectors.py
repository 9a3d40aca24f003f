"""Communities on a hyperbolic map: each has one arc of the circle, within that of its parent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.maps.circle import mean_turns
from hypergraph_xmc.maps.radii import ranks

# This share of a community's nodes on each side may have strayed from its arc.
_STRAYS = 0.1
# A sector's polygon runs between these radii, with so many corners to a turn.
_INNER, _OUTER, _CORNERS_PER_TURN = 0.12, 0.99, 180
_ANCHOR = 0.8
_MOST_AREAS = 2000
# Thin sectors mingle with this many others on each side.
_CLOSE = 4


class Arcs(NamedTuple):
    """Where each community of a level starts and ends, in turns. Together they fill the circle."""

    starts: np.ndarray
    ends: np.ndarray

    def contacts(self) -> csr_array:
        """Return a symmetric matrix with an entry for each two groups that lie close."""
        order = np.argsort((self.starts + self.ends) / 2 % 1)
        steps = np.arange(1, min(_CLOSE + 1, len(order)))
        others = order[(np.arange(len(order))[:, None] + steps) % len(order)].ravel()
        found = csr_array(
            (np.ones(len(others)), (order.repeat(len(steps)), others)), (len(order),) * 2
        )
        return found + found.T

    def band(self, group: int, inner: float, outer: float) -> np.ndarray:
        """Return the closed polygon of a group's arc between two radii."""
        start, end = self.starts[group], self.ends[group]
        arc = directions(np.linspace(start, end, 2 + int(_CORNERS_PER_TURN * (end - start))))
        return np.vstack([outer * arc, inner * arc[::-1], outer * arc[:1]])

    def areas(self) -> tuple[list[list[np.ndarray]], np.ndarray]:
        """Return each group's sector as a polygon, if it is among the widest, and its anchor."""
        outlines: list[list[np.ndarray]] = [[] for _ in self.starts]
        for group in np.argsort(self.starts - self.ends, kind="stable")[:_MOST_AREAS]:
            outlines[group] = [self.band(group, _INNER, _OUTER)]
        return outlines, _ANCHOR * directions((self.starts + self.ends) / 2)


def nested_arcs(
    places: np.ndarray, levels: Sequence[np.ndarray], parents: Sequence[np.ndarray]
) -> list[Arcs]:
    """Return the arcs of nested levels, given each point's group and each group's parent."""
    turns = np.arctan2(places[:, 1], places[:, 0]) / (2 * np.pi) % 1
    # Borders are found among the points' ranks, so that it does not matter where these crowd.
    ordered, even, found = np.sort(turns), ranks(turns), list[Arcs]()
    for groups, above in zip(levels, parents, strict=True):
        known = groups >= 0
        found.append(_divided(even[known], groups[known], above, found[-1] if found else None))
    ticks = (np.arange(len(turns)) + 0.5) / len(turns)

    def unranked(borders: np.ndarray) -> np.ndarray:
        return borders + np.interp(borders, ticks, ordered - ticks, period=1)

    return [Arcs(*map(unranked, arcs)) for arcs in found]


def _divided(
    turns: np.ndarray, groups: np.ndarray, parents: np.ndarray, above: Arcs | None
) -> Arcs:
    """Divide the arcs of the level `above`, or the circle, among the groups."""
    centres = mean_turns(2 * np.pi * turns, groups)
    offsets = _wrapped(turns - centres[groups])
    low, middle, high = _quantiles(offsets, groups, [_STRAYS, 0.5, 1 - _STRAYS])
    centres += middle
    low, high = (centres + (end - middle) / (1 - 2 * _STRAYS) for end in (low, high))
    if above is None:
        seam = (low[centres.argmin()] + high[centres.argmax()] - 1) / 2
        above, parents = Arcs(np.array([seam]), np.array([seam + 1])), np.zeros_like(parents)
    else:
        laps = np.round((above.starts + above.ends)[parents] / 2 - centres)
        low, centres, high = low + laps, centres + laps, high + laps
    order = np.lexsort((centres, parents))
    left, right, families = order[:-1], order[1:], parents[order]
    borders = ((high[left] + low[right]) / 2).clip(centres[left], centres[right])
    is_shared = families[:-1] == families[1:]
    first, last = above.starts[families], above.ends[families]
    starts = np.where(np.append(False, is_shared), np.append(0, borders), first)
    ends = np.where(np.append(is_shared, False), np.append(borders, 0), last)
    back = np.argsort(order)
    return Arcs(starts.clip(first, last)[back], ends.clip(first, last)[back])


def directions(turns: np.ndarray) -> np.ndarray:
    """Return the unit vector of each direction."""
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=-1)


def _wrapped(turns: np.ndarray) -> np.ndarray:
    return (turns + 0.5) % 1 - 0.5


def _quantiles(values: np.ndarray, groups: np.ndarray, shares: list[float]) -> np.ndarray:
    """Return a row for each share, with that quantile of each group's values."""
    sizes = np.bincount(groups)
    places = np.cumsum(sizes) - sizes + np.outer(shares, sizes - 1).round().astype(int)
    return values[np.lexsort((values, groups))][places]
