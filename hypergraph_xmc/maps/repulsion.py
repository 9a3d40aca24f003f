"""The repulsion of t-SNE between all points of a plane, after Barnes and Hut (1986).

The points are sorted along a Hilbert curve, so that each run of sixteen is a compact tile. Four
tiles make a cell, four cells a larger one, and so on. A distant cell is treated as a single point.
"""

import math
from typing import NamedTuple

import numpy as np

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
    likeness: np.ndarray,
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
        store(likeness, tile, sums[2])


@kernel
def _gather(pushes: Tiles, likeness: np.ndarray, order: np.ndarray, result: np.ndarray) -> float:
    total = 0.0
    for place, point in enumerate(order):
        tile, lane = divmod(place, LANES)
        result[point, X], result[point, Y] = pushes.x[tile, lane], pushes.y[tile, lane]
        total += likeness[tile, lane] - 1  # Leave out each point's q = 1 with itself.
    return total
