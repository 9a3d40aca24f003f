"""Gradient descent on the t-SNE loss, with a radial force that pulls central points inwards."""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.maps.repulsion import Repulsion
from hypergraph_xmc.parallel.pool import Pool

_SORTING_PERIOD = 8
_MOMENTUM = 0.8
# The steps shrink over the last 1 / _SETTLING of a phase, so that the points stop oscillating.
_SETTLING = 3
_LONGEST_STEP = 5.0
# An evenly filled disk ends at √2 times its RMS radius. A soft wall there keeps the map round.
_WALL, _STIFFNESS = 1.4, 20.0
# Gravity weakens as the map grows. This floor on the size keeps it from tearing a small map apart.
_LEAST_SIZE = 5.5
# The target correlation of radius with centrality, and the range of the factor on gravity that is
# adjusted to reach it.
_CORRELATION = -0.56
_STRENGTHS = 0.15, 1.25


class Phase(NamedTuple):
    """One phase of the descent, with its own settings.

    Attributes:
        steps: The number of gradient steps.
        exaggeration: The factor on attraction. A large one lets whole groups find their places.
        gravity: How hard central points are drawn inwards, and the others outwards.
    """

    steps: int
    exaggeration: float
    gravity: float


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
    points = start.astype(np.float32, order="C")
    motion = _Motion(points, 0 * points, 1 + 0 * points, 0 * points, 0 * points)
    repulsion = Repulsion(len(points), pool)
    strength = 1.0
    for step in range(phase.steps):
        if step % _SORTING_PERIOD == 0:
            points -= points.mean(axis=0)
            repulsion.sort(points)
            strength = _steered(strength, points, centralities)
            inward = np.float32(strength) * centralities
        likeness = repulsion.forces(points, motion.pushes)
        push = len(points) / max(likeness, 1e-9) / phase.exaggeration
        rate = min(1, _SETTLING * (1 - step / phase.steps))
        _advance(motion, affinities, inward, push, phase.gravity, rate)
    return points


def _steered(strength: float, points: np.ndarray, centralities: np.ndarray) -> float:
    """Adjust gravity to the least that orders the radii, since it also separates neighbours."""
    radii = np.hypot(*points.T)
    is_ordered = np.mean(radii * centralities) < _CORRELATION * radii.std() * centralities.std()
    return float(np.clip(strength * (0.7 if is_ordered else 1.2), *_STRENGTHS))


@inline
def _attraction(points: np.ndarray, affinities: Rows, point: int) -> tuple[np.float32, ...]:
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
    motion: _Motion,
    affinities: Rows,
    centralities: np.ndarray,
    push: float,
    gravity: float,
    rate: float,
) -> None:
    points, square = motion.points, 1e-12
    for point in range(len(points)):
        motion.pulls[point, 0], motion.pulls[point, 1] = _attraction(points, affinities, point)
        square += (points[point, 0] ** 2 + points[point, 1] ** 2) / len(points)
    size = math.sqrt(square)
    for point in range(len(points)):
        radius = math.sqrt(points[point, 0] ** 2 + points[point, 1] ** 2) / size
        inward = centralities[point] + _STIFFNESS * max(0.0, radius - _WALL)
        inward *= gravity / (_LEAST_SIZE**2 + square)
        for axis in range(2):
            force = motion.pulls[point, axis] + push * motion.pushes[point, axis]
            force -= inward * points[point, axis]
            # A coordinate's gain grows while it keeps its direction (Jacobs, 1988).
            gain, speed = motion.gains[point, axis], motion.speeds[point, axis]
            gain = gain + 0.2 if force * speed > 0 else 0.8 * gain + 0.01
            speed = min(max(_MOMENTUM * speed + rate * gain * force, -_LONGEST_STEP), _LONGEST_STEP)
            motion.gains[point, axis], motion.speeds[point, axis] = gain, speed
            points[point, axis] += speed
