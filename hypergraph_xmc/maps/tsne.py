"""t-SNE in the plane, with a radial force that pulls central points inwards.

The repulsion is that of Barnes and Hut (1986). The points are sorted along a Hilbert curve, so that
each run of sixteen is a compact tile. Four tiles make a cell, four cells a larger one, and so on. A
distant cell is treated as a single point.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, Lanes, load, spread, store
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool

# A cell is distant when its radius is less than this share of the gap to it.
_OPENING = 0.6
_CURVE_BITS = 15
_TILES_PER_TASK = 256
_DEEPEST_STACK = 64
X, Y, MASS, RADIUS = range(4)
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
# The nearest neighbour pulls somewhat harder than the last.
_FIRST_WEIGHT, _LAST_WEIGHT = 1.3, 0.8
_CHAINS = 4
_MOST_EDGES_PER_POINT = 6


class Tiles(NamedTuple):
    """Two numbers for each point, as tiles × lanes."""

    x: np.ndarray
    y: np.ndarray


class Repulsion:
    """Sums the forces among a fixed number of moving points."""

    def __init__(self, count: int, pool: Pool) -> None:
        tiles = math.ceil(count / LANES)
        self._pool, self._count = pool, count
        # Cell c holds the cells 4c + 1 to 4c + 4, and the last level holds the tiles.
        self._first_tile = (4 ** math.ceil(math.log(tiles, 4) + 1e-9) - 1) // 3
        self._cells = np.zeros((4 * self._first_tile + 1, 4), np.float32)
        self._places, self._pushes = (Tiles(*part) for part in np.zeros((2, 2, tiles, LANES), "f4"))
        self._likeness = np.zeros((tiles, LANES), np.float32)
        self._order = np.arange(count)

    def sort(self, points: np.ndarray) -> None:
        """Sort the points into compact tiles. An outdated order costs time, but not accuracy."""
        side = (2**_CURVE_BITS - 1) / max(np.ptp(points), 1e-30)
        keys = np.empty(len(points), np.int32)
        _hilbert_keys(((points - points.min()) * side).astype(np.int32), keys)
        self._order = np.argsort(keys, kind="stable")

    def forces(self, points: np.ndarray, result: np.ndarray) -> float:
        """Write Σⱼ qᵢⱼ² (xᵢ − xⱼ) for each point, where q = 1 / (1 + d²). Return Σᵢ≠ⱼ qᵢⱼ."""
        _fill_cells(points, self._order, self._places, self._cells, self._first_tile)

        def repel(tiles: slice) -> None:
            stack = np.empty(_DEEPEST_STACK, np.int64)
            tree = self._places, self._cells, self._first_tile
            _repel(*tree, tiles.start, tiles.stop, stack, self._pushes, self._likeness)

        self._pool.map(repel, batches(len(self._likeness), 1, _TILES_PER_TASK))
        return _gather(self._pushes, self._likeness, self._order, result)


@kernel
def _hilbert_keys(places: np.ndarray, keys: np.ndarray) -> None:
    for point in range(len(places)):
        x, y, key = places[point, X], places[point, Y], 0
        for bit in range(_CURVE_BITS - 1, -1, -1):
            right, up = (x >> bit) & 1, (y >> bit) & 1
            key = 4 * key + ((3 * right) ^ up)
            if not up:  # The curve runs through the lower quarters mirrored.
                x, y = (~y, ~x) if right else (y, x)
        keys[point] = key


@inline
def _enclose(cell: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> None:
    cell[X], cell[Y], cell[MASS], square = xs.mean(), ys.mean(), len(xs), 0.0
    for lane in range(len(xs)):
        square = max(square, (xs[lane] - cell[X]) ** 2 + (ys[lane] - cell[Y]) ** 2)
    cell[RADIUS] = math.sqrt(square)


@inline
def _unite(cell: np.ndarray, parts: np.ndarray) -> None:
    x = y = mass = radius = 0.0
    for part in parts:
        x, y, mass = x + part[MASS] * part[X], y + part[MASS] * part[Y], mass + part[MASS]
    x, y = x / max(mass, 1), y / max(mass, 1)
    for part in parts:
        if part[MASS]:
            radius = max(radius, math.hypot(part[X] - x, part[Y] - y) + part[RADIUS])
    cell[X], cell[Y], cell[MASS], cell[RADIUS] = x, y, mass, radius


@kernel
def _fill_cells(
    points: np.ndarray, order: np.ndarray, places: Tiles, cells: np.ndarray, first_tile: int
) -> None:
    for tile in range(len(places.x)):
        members = order[tile * LANES : (tile + 1) * LANES]
        for lane, point in enumerate(members):
            places.x[tile, lane], places.y[tile, lane] = points[point, X], points[point, Y]
        used = len(members)
        _enclose(cells[first_tile + tile], places.x[tile, :used], places.y[tile, :used])
    for cell in range(first_tile - 1, -1, -1):
        _unite(cells[cell], cells[4 * cell + 1 : 4 * cell + 5])


@inline
def _pushed(sums: tuple[Lanes, ...], dx: Lanes, dy: Lanes, mass: float) -> tuple[Lanes, ...]:
    q = 1.0 / (1.0 + dx * dx + dy * dy)
    weight = mass * q
    return sums[0] + weight * q * dx, sums[1] + weight * q * dy, sums[2] + weight


@inline
def _is_distant(cell: np.ndarray, tile: np.ndarray) -> bool:
    square = (cell[X] - tile[X]) ** 2 + (cell[Y] - tile[Y]) ** 2
    # The kernel is nearly flat at distances below 1, so a tiny cell always counts as distant.
    reach = max(0.0, cell[RADIUS] / _OPENING - 0.5)
    return reach == 0 or square > (reach + tile[RADIUS]) ** 2


@kernel
def _repel(
    places: Tiles,
    cells: np.ndarray,
    first_tile: int,
    start: int,
    stop: int,
    stack: np.ndarray,
    pushes: Tiles,
    normaliser: np.ndarray,
) -> None:
    for tile in range(start, stop):
        x, y, own = load(places.x, tile), load(places.y, tile), cells[first_tile + tile]
        sums: tuple[Lanes, ...] = spread(0.0), spread(0.0), spread(0.0)
        stack[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            number = stack[waiting]
            cell = cells[number]
            if _is_distant(cell, own):
                sums = _pushed(sums, x - cell[X], y - cell[Y], cell[MASS])
            elif number >= first_tile:
                xs, ys = places.x[number - first_tile], places.y[number - first_tile]
                for lane in range(int(cell[MASS])):
                    sums = _pushed(sums, x - xs[lane], y - ys[lane], 1.0)
            else:
                for part in range(4):
                    stack[waiting + part] = 4 * number + 1 + part
                waiting += 4
        store(pushes.x, tile, sums[0])
        store(pushes.y, tile, sums[1])
        store(normaliser, tile, sums[2])


@kernel
def _gather(pushes: Tiles, normaliser: np.ndarray, order: np.ndarray, result: np.ndarray) -> float:
    total = 0.0
    for place, point in enumerate(order):
        tile, lane = divmod(place, LANES)
        result[point, X], result[point, Y] = pushes.x[tile, lane], pushes.y[tile, lane]
        total += normaliser[tile, lane] - 1  # Leave out each point's q = 1 with itself.
    return total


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
        normaliser = repulsion.forces(points, motion.pushes)
        push = len(points) / max(normaliser, 1e-9) / phase.exaggeration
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


def neighbour_affinities(near: np.ndarray) -> csr_array:
    """Return affinities to each point's nearest neighbours, which are listed nearest first."""
    size, count = near.shape
    weights = np.tile(np.linspace(_FIRST_WEIGHT, _LAST_WEIGHT, count, dtype=np.float32), size)
    return _balanced(csr_array((weights, near.ravel(), count * np.arange(size + 1)), (size, size)))


def edge_affinities(ends: np.ndarray, size: int) -> csr_array:
    """Return affinities along edges, which come in random order. Of many, a sample will do."""
    return _of_pairs(ends[: _MOST_EDGES_PER_POINT * size], size)


def community_affinities(levels: Sequence[np.ndarray], size: int, random: Generator) -> csr_array:
    """Return affinities to a few random members of each point's community at each level."""
    pairs = [np.empty((0, 2), int)]
    for labels in [*levels] * max(1, _CHAINS // max(1, len(levels))):
        chain = random.permutation(size)
        chain = chain[np.argsort(labels[chain], kind="stable")]
        steps = np.column_stack([chain[:-1], chain[1:]])
        pairs.append(steps[np.diff(labels[chain]) == 0])
    return _of_pairs(np.concatenate(pairs), size)


def _of_pairs(pairs: np.ndarray, size: int) -> csr_array:
    affinities = csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), (size, size))
    return _balanced(affinities + affinities.T)


def _balanced(affinities: csr_array) -> csr_array:
    """Normalise each point's affinities to sum to 1, and then symmetrise them, as t-SNE does."""
    shares = with_values(
        affinities, affinities.data / affinities.sum(axis=1).repeat(np.diff(affinities.indptr))
    )
    return (shares + shares.T) / 2
