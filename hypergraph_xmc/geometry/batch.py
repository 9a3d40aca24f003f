"""Sixteen points at a time: distances, Riemannian gradients and descent steps on `Lanes`.

With a = 1 − |u|², b = 1 − |v|² and s = |u − v|², the ball has cosh d = 1 + 2s / ab, and the
Riemannian gradient of d at u is (a (u − v) + s u) / (b sinh d). In flat space a = b = 1, the
term s u drops out, and d takes the place of sinh d.
"""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import (
    LANES,
    Lanes,
    any_above,
    load,
    log,
    maximum,
    minimum,
    spread,
    sqrt,
    store,
)
from hypergraph_xmc.kernels.tiles import aligned_zeros, gather, scatter_add

# One step of at most this length cannot leave the ball.
LONGEST_STEP = 0.5
_TINY = 1e-7

# The rows of `Batches.scalars`: a, 1 / a, and the multiple of u that belongs to the gradient.
MARGIN, INVERSE_MARGIN, RADIAL = range(3)


class Space(NamedTuple):
    """What compiled code needs to know of a geometry."""

    dimension: int
    curved: bool
    scale: float


class Batches(NamedTuple):
    """Working memory for several batches, each of one table row per lane.

    `at_nodes` and `at_others` hold coefficients of gradients, and only `wide_batch` uses them.
    """

    rows: np.ndarray
    points: np.ndarray
    gradients: np.ndarray
    scalars: np.ndarray
    gaps: np.ndarray
    sinhs: np.ndarray
    distances: np.ndarray
    slopes: np.ndarray
    at_nodes: np.ndarray
    at_others: np.ndarray


def allocate_batches(count: int, table: np.ndarray) -> Batches:
    """Allocate `count` batches for the rows of `table`."""
    return Batches(
        rows=aligned_zeros(count, LANES).view(np.int32),
        points=aligned_zeros(count, table.shape[1], LANES),
        gradients=aligned_zeros(count, table.shape[1], LANES),
        scalars=aligned_zeros(count, 3, LANES),
        gaps=aligned_zeros(count, LANES),
        sinhs=aligned_zeros(count, LANES),
        distances=aligned_zeros(count, LANES),
        slopes=aligned_zeros(count, LANES),
        at_nodes=aligned_zeros(count, LANES),
        at_others=aligned_zeros(count, LANES),
    )


@inline
def _squared_norm(tile: np.ndarray, dimension: int) -> Lanes:
    total = spread(0.0)
    for axis in range(dimension):
        total += load(tile, axis) * load(tile, axis)
    return total


@inline
def _pull_inside(table: np.ndarray, rows: np.ndarray, tile: np.ndarray) -> None:
    """Project rows back into the ball. A row can leave it when several lanes update it at once."""
    for lane in range(LANES):
        row = table[rows[lane]]
        square = 0.0
        for axis in range(len(row)):
            square += row[axis] * row[axis]
        factor = FLOAT32_RADIUS / math.sqrt(square) if square > FLOAT32_RADIUS**2 else 1.0
        for axis in range(len(row)):
            row[axis] *= factor
            tile[axis, lane] = row[axis]


@inline
def fetch(table: np.ndarray, batches: Batches, batch: int, space: Space) -> None:
    """Read the batch's rows from the table, and clear its gradient."""
    points, scalars = batches.points[batch], batches.scalars[batch]
    gather(table, batches.rows[batch], points, space.dimension)
    margin = spread(1.0)
    if space.curved:
        square = _squared_norm(points, space.dimension)
        if any_above(square, FLOAT32_RADIUS**2):
            _pull_inside(table, batches.rows[batch], points)
            square = _squared_norm(points, space.dimension)
        margin = 1.0 - square
    store(scalars, MARGIN, margin)
    store(scalars, INVERSE_MARGIN, 1.0 / margin)
    store(scalars, RADIAL, spread(0.0))
    for axis in range(space.dimension):
        store(batches.gradients[batch], axis, spread(0.0))


@inline
def measure(batches: Batches, u: int, space: Space) -> None:
    """Store s, sinh d and d from batch u to each later batch."""
    for v in range(np.uint64(u + 1), np.uint64(len(batches.rows))):
        s = spread(0.0)
        for axis in range(space.dimension):
            gap = load(batches.points[u], axis) - load(batches.points[v], axis)
            s += gap * gap
        store(batches.gaps, v, s)
    distances_from_gaps(batches, u, space)


@inline
def distances_from_gaps(batches: Batches, u: int, space: Space) -> None:
    """Compute sinh d and d from the stored s. Both are kept just above zero.

    Two short loops are used because the processor overlaps their iterations better than one long
    loop's.
    """
    others = range(np.uint64(u + 1), np.uint64(len(batches.rows)))
    for v in others:
        s = load(batches.gaps, v)
        if space.curved:
            over_a = load(batches.scalars[u], INVERSE_MARGIN)
            over_ab = over_a * load(batches.scalars[v], INVERSE_MARGIN)
            excess = maximum(2.0 * s * over_ab, _TINY)
            sinh = sqrt(excess * (excess + 2.0))
            store(batches.sinhs, v, sinh)
            store(batches.distances, v, 1.0 + excess + sinh)
        else:
            store(batches.sinhs, v, sqrt(maximum(s, _TINY)))
    for v in others:
        d = log(load(batches.distances, v)) if space.curved else load(batches.sinhs, v)
        store(batches.distances, v, d)


@inline
def add_gradient(batches: Batches, u: int, v: int, slope: Lanes, space: Space) -> None:
    """Add to both batches the gradient of a loss L(d), given `slope` = L′(d) / sinh d."""
    of_u = batches.scalars[u]
    of_v = batches.scalars[v]
    s = load(batches.gaps, v)
    over_a, over_b = slope * load(of_u, INVERSE_MARGIN), slope * load(of_v, INVERSE_MARGIN)
    if space.curved:
        store(of_u, RADIAL, load(of_u, RADIAL) + over_b * s)
        store(of_v, RADIAL, load(of_v, RADIAL) + over_a * s)
    at_u, at_v = over_b * load(of_u, MARGIN), over_a * load(of_v, MARGIN)
    for axis in range(space.dimension):
        gap = load(batches.points[u], axis) - load(batches.points[v], axis)
        store(batches.gradients[u], axis, load(batches.gradients[u], axis) + at_u * gap)
        store(batches.gradients[v], axis, load(batches.gradients[v], axis) - at_v * gap)


@inline
def descend(table: np.ndarray, batches: Batches, batch: int, rate: float, space: Space) -> None:
    """Move the batch's rows against their gradient, by a retraction of bounded length."""
    gradient, scalars = batches.gradients[batch], batches.scalars[batch]
    radial = load(scalars, RADIAL)
    square = spread(1e-30)
    for axis in range(space.dimension):
        whole = load(gradient, axis) + radial * load(batches.points[batch], axis)
        store(gradient, axis, whole)
        square += whole * whole
    unit_length = load(scalars, MARGIN) * (0.5 if space.curved else 1.0)
    factor = 0.0 - minimum(LONGEST_STEP * unit_length / sqrt(square), rate)
    for axis in range(space.dimension):
        store(gradient, axis, load(gradient, axis) * factor)
    scatter_add(table, batches.rows[batch], gradient, space.dimension)
