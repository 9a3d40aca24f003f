"""A map in two dimensions: a projection, refined so that near points stay near.

The refinement is neighbour embedding with a Cauchy kernel and negative sampling, as in LargeVis
(Tang et al., 2016), in the points' own geometry. Points are complex numbers.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg import orthogonal_procrustes

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.embedding.projection import principal_projection
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.plane import moved, towards
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

NEIGHBOURS = 10
# A few of the nearest among sparse landmarks tie small groups into regions.
_LANDMARKS, _NEAREST_LANDMARKS = 500, 8
_ROUNDS = 20
_SWEEPS_PER_ROUND = 6
_PULLS = 3
_PUSHES = 8
_DRAWS_BY_RANK = (4, 3, 2, 2, 1, 1, 1, 1, 1, 1)
_LINKS_PER_POINT = 8
_PUSH = 4.0
# Most points stay within this distance of the centre.
_REACH = 2.9
_INSIDE = 0.95
_FILLED = 0.96
_EVENING = 0.5
_CHECKED_POINTS = 1000


class DiskMap(NamedTuple):
    """Points in two dimensions, and the share of their nearest neighbours that stayed so."""

    points: np.ndarray
    neighbours_kept: float


def map_to_disk(
    points: np.ndarray,
    geometry: Geometry,
    links: np.ndarray,
    pool: Pool,
    axes: np.ndarray | None = None,
) -> DiskMap:
    """Map points of any dimension. `links` are pairs of rows that should also lie close.

    The map starts from the plane of the two `axes`, by default the main ones, and is turned to it.
    """
    projection = principal_projection(points, 2, geometry)
    start = flat = (projection if axes is None else projection._replace(axes=axes))(points)
    if len(points) <= 3:
        return DiskMap(flat, 1.0)
    random = np.random.default_rng(0)
    rows = np.arange(len(points))
    count = min(NEIGHBOURS, len(points) // 4)
    near = neighbours_within(points, rows, count, NeighbourSearch(points, geometry), pool)
    partners = _partners(points, near, links, geometry, random)
    jitter = random.normal(0, 1e-6, flat.shape) * ball.margin(flat).clip(0, 1)
    flat = _refined(flat + jitter, partners, geometry, random)
    flat = flat @ orthogonal_procrustes(flat, start)[0]
    checked = random.permutation(rows)[:_CHECKED_POINTS]
    mapped = neighbours_within(flat, checked, count, NeighbourSearch(flat, geometry, False), pool)
    return DiskMap(flat, float((mapped[:, :, None] == near[checked, None]).any(axis=2).mean()))


def _partners(
    points: np.ndarray, near: np.ndarray, links: np.ndarray, geometry: Geometry, random: Generator
) -> Rows:
    """List what pulls each point, as often as it should be drawn."""
    size = len(points)

    def pairs_with(others: np.ndarray) -> np.ndarray:
        return np.stack([np.arange(size).repeat(others.shape[1]), others.ravel()], axis=1)

    if len(links):
        links = links[random.integers(len(links), size=_LINKS_PER_POINT * size)]
    by_rank = near.repeat(_DRAWS_BY_RANK[: near.shape[1]], axis=1)
    mutual = np.concatenate([pairs_with(by_rank), links])
    pairs = [mutual, mutual[:, ::-1]]
    if size > 4 * _LANDMARKS:
        landmarks = random.permutation(size)[:_LANDMARKS]
        nearest = NeighbourSearch(points[landmarks], geometry).nearest(points, _NEAREST_LANDMARKS)
        pairs.append(pairs_with(landmarks[nearest]))
    rows, columns = np.concatenate(pairs).T
    bounds = np.cumsum([0, *np.bincount(rows)], dtype=np.uint64)
    by_row = columns[np.argsort(rows, kind="stable")].astype(np.uint32)
    return Rows(bounds, by_row, np.empty(0, "f4"))


def _refined(flat: np.ndarray, partners: Rows, geometry: Geometry, random: Generator) -> np.ndarray:
    """Let the map find its size in the kernel's unit, and keep it in view by changing that unit."""
    flat, unit = _framed(flat, geometry)[0], _REACH / math.log(len(flat))
    for done, seed in enumerate(task_seeds(random, _ROUNDS)):
        moving = np.ascontiguousarray(flat).view(np.complex128)[:, 0]
        sweeps = _SWEEPS_PER_ROUND * (1 + 4000 // (len(flat) + 400))
        _sweep(moving, partners, geometry.CURVED, unit, 1 - done / _ROUNDS, sweeps, seed)
        flat, factor = _framed(moving[:, None].view(np.float64), geometry)
        unit *= factor
    return _evened(flat, geometry)


def _evened(flat: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Move the radii part of the way to those of an evenly filled disk, keeping their order."""
    radii = np.linalg.norm(flat, axis=1).clip(1e-12)
    even = _FILLED * np.sqrt((np.argsort(np.argsort(radii)) + 0.5) / len(radii))
    own = radii / geometry.frame(flat, np.zeros(2), 1 / _FILLED)[1]
    return flat * ((own + _EVENING * (even - own)) / radii)[:, None]


def _framed(flat: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, float]:
    centre = geometry.lower(geometry.lift(flat).sum(axis=0))
    tangents = geometry.to_tangent(geometry.translate(-centre, flat))
    factor = _REACH / max(np.quantile(np.linalg.norm(tangents, axis=1), _INSIDE), 1e-12)
    return geometry.from_tangent(factor * tangents), factor


@kernel
def _sweep(
    points: np.ndarray,
    partners: Rows,
    curved: bool,
    unit: float,
    rate: float,
    sweeps: int,
    seed: np.uint64,
) -> None:
    for visit in range(sweeps * len(points)):
        row = visit % len(points)
        force = 0j
        x, own = points[row], partners.columns[partners.bounds[row] : partners.bounds[row + 1]]
        for draw in range(_PULLS + _PUSHES):
            bits = random_bits(seed, visit * (_PULLS + _PUSHES) + draw)
            pulling = draw < _PULLS
            other = np.int64(own[below(bits, len(own))]) if pulling else below(bits, len(points))
            direction, distance = towards(x, points[other], curved)
            u = distance / unit
            force += direction * (u / (1 + u * u) * (1.0 if pulling else -_PUSH / (0.05 + u * u)))
        points[row] = moved(x, force * (rate * unit * 2 / _PULLS), curved)
