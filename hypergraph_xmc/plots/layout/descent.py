"""Gradient descent on the loss of t-SNE, with a pull on the radii."""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.plots.layout.repulsion import Repulsion

_SORTING_PERIOD = 8
_MOMENTUM = 0.8
_LONGEST_STEP = 5.0
# An evenly filled disk ends at √2 times its typical radius. There a wall keeps the map round.
_WALL, _STIFFNESS = 1.4, 20.0
# Gravity weakens as the map grows. While it is still smaller than this, gravity would tear it.
_LEAST_SIZE = 5.5


class Phase(NamedTuple):
    """A stretch of the descent.

    Attributes:
        steps: Its length.
        exaggeration: The factor on attraction. A large one lets whole groups find their places.
        gravity: How hard central points are drawn inwards, and the others outwards.
        growth: The factor by which the map is enlarged first, which saves it many steps.
    """

    steps: int
    exaggeration: float
    gravity: float
    growth: float = 1.0


class _Motion(NamedTuple):
    points: np.ndarray
    speeds: np.ndarray
    gains: np.ndarray
    pulls: np.ndarray
    pushes: np.ndarray


def descended(
    start: np.ndarray, affinities: Rows, centralities: np.ndarray, phase: Phase, pool: Pool
) -> np.ndarray:
    """Return the points after a phase. A point's affinities sum to about 1."""
    points = (phase.growth * start).astype(np.float32, order="C")
    motion = _Motion(points, 0 * points, 1 + 0 * points, 0 * points, 0 * points)
    repulsion = Repulsion(len(points), pool)
    for step in range(phase.steps):
        if step % _SORTING_PERIOD == 0:
            points -= points.mean(axis=0)
            repulsion.sort(points)
        likeness = repulsion.forces(points, motion.pushes)
        push = len(points) / max(likeness, 1e-9) / phase.exaggeration
        _advance(motion, affinities, centralities, push, phase.gravity)
    return points


@inline
def _attraction(points: np.ndarray, affinities: Rows, point: int) -> tuple[float, float]:
    """Return Σⱼ pᵢⱼ qᵢⱼ (xⱼ − xᵢ)."""
    x = y = np.float32(0)
    for entry in range(affinities.bounds[point], affinities.bounds[point + 1]):
        other = affinities.columns[entry]
        dx, dy = points[other, 0] - points[point, 0], points[other, 1] - points[point, 1]
        weight = affinities.values[entry] / (np.float32(1) + dx * dx + dy * dy)
        x, y = x + weight * dx, y + weight * dy
    return x, y


@kernel
def _advance(
    motion: _Motion, affinities: Rows, centralities: np.ndarray, push: float, gravity: float
) -> None:
    points, square = motion.points, 1e-12
    for point in range(len(points)):
        motion.pulls[point] = _attraction(points, affinities, point)
        square += (points[point, 0] ** 2 + points[point, 1] ** 2) / len(points)
    size = math.sqrt(square)
    for point in range(len(points)):
        radius = math.sqrt(points[point, 0] ** 2 + points[point, 1] ** 2) / size
        inward = centralities[point] + _STIFFNESS * max(0.0, radius - _WALL)
        inward *= gravity / (_LEAST_SIZE**2 + square)
        for axis in range(2):
            force = motion.pulls[point, axis] + push * motion.pushes[point, axis]
            force -= inward * points[point, axis]
            # A coordinate that keeps its direction speeds up (Jacobs, 1988).
            gain, speed = motion.gains[point, axis], motion.speeds[point, axis]
            gain = gain + 0.2 if force * speed > 0 else 0.8 * gain + 0.01
            speed = min(max(_MOMENTUM * speed + gain * force, -_LONGEST_STEP), _LONGEST_STEP)
            motion.gains[point, axis], motion.speeds[point, axis] = gain, speed
            points[point, axis] += speed
