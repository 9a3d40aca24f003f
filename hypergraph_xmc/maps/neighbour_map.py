"""A map of an embedding in the disk, in which near points stay near and hubs lie in the middle.

This is t-SNE (van der Maaten and Hinton, 2008) on the nearest neighbours in the embedding's own
geometry, with three departures. It weights neighbours by rank, it adds weaker affinities along
edges and within communities, and it pulls important points towards the centre.

Unlike hyperbolic t-SNE, it uses Euclidean distances in the map, because hyperbolic ones would crowd
nearly all points against the rim. The Poincaré disk is conformal, so points that look close are
also close in its own distance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array

from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.embedding.projection import principal_projection
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.maps.radii import centralities, even_radii
from hypergraph_xmc.maps.tsne import (
    Phase,
    community_affinities,
    descended,
    edge_affinities,
    neighbour_affinities,
)
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

NEIGHBOURS = 10
MOST_LAID_OUT = 100_000
# The first phases arrange whole groups. The last weights neighbours most, and spreads the points.
_PHASES = Phase(40, 2.0, 2.0), Phase(40, 1.0, 2.0), Phase(140, 0.7, 1.4)
# These are the weights of neighbours, edges and communities in each phase.
_WEIGHTS = (0.3, 0.5, 0.2), (0.5, 0.38, 0.12), (0.95, 0.03, 0.02)
_EVENING = 0.7
_NEAREST_IN_SAMPLE = 4
_CHECKED_POINTS = 1000


class Cloud(NamedTuple):
    """The points to lay out, with the information that guides the layout.

    Attributes:
        points: The points, in any number of dimensions.
        geometry: The space that they lie in.
        importances: Their degrees or frequencies.
        edges: Pairs of points that should lie close, in random order.
        levels: Each point's community at some levels, coarsest first.
    """

    points: np.ndarray
    geometry: Geometry
    importances: np.ndarray
    edges: np.ndarray
    levels: Sequence[np.ndarray] = ()

    def among(self, rows: np.ndarray) -> "Cloud":
        """Return the cloud of some of the points."""
        places = np.full(len(self.points), -1)
        places[rows] = np.arange(len(rows))
        edges, levels = places[self.edges], [labels[rows] for labels in self.levels]
        kept = edges[edges.min(axis=1) >= 0]
        return Cloud(self.points[rows], self.geometry, self.importances[rows], kept, levels)


def neighbour_map(cloud: Cloud, pool: Pool, axes: np.ndarray | None = None) -> np.ndarray:
    """Return a place in the unit disk for each point.

    The map starts from a projection onto the two `axes`, by default the principal ones, and is
    finally rotated to match that projection. In a very large cloud only a sample is laid out, and
    each other point is put beside a near one of the sample.
    """
    random, size = np.random.default_rng(0), len(cloud.points)
    if size > MOST_LAID_OUT:
        # Any sample loses the exact neighbours, and a small one is enough to place the regions.
        sample = np.sort(random.permutation(size)[: MOST_LAID_OUT // 3])
        return _joined(cloud, sample, neighbour_map(cloud.among(sample), pool, axes), random, pool)
    projection = principal_projection(cloud.points, 2, cloud.geometry)
    start = (projection if axes is None else projection._replace(axes=axes))(cloud.points)
    if size <= 3:
        return start
    start = cloud.geometry.to_tangent(start)
    places = start / max(start.std(), 1e-30) + random.normal(0, 1e-3, start.shape)
    near = neighbour_graph(cloud.points, cloud.geometry, pool)
    edges = edge_affinities(cloud.edges, size)
    communities = community_affinities(cloud.levels, size, random)
    inward = centralities(cloud.importances, near)
    for phase, weights in zip(_PHASES, _WEIGHTS, strict=True):
        places = descended(
            places, rows_of(_blend([near, edges, communities], weights)), inward, phase, pool
        )
    places = _filling_the_disk(places.astype(np.float64))
    return places @ orthogonal_procrustes(places, start)[0]


def neighbour_graph(points: np.ndarray, geometry: Geometry, pool: Pool) -> csr_array:
    """Return the affinities of each point to its nearest neighbours."""
    search, rows = NeighbourSearch(points, geometry), np.arange(len(points))
    return neighbour_affinities(neighbours_within(points, rows, _count(points), search, pool))


def share_kept(points: np.ndarray, places: np.ndarray, geometry: Geometry, pool: Pool) -> float:
    """Return the share of a point's nearest neighbours that are its nearest in the map as well."""
    rows = np.random.default_rng(0).permutation(len(points))[:_CHECKED_POINTS]
    before, after = (
        neighbours_within(each, rows, _count(each), NeighbourSearch(each, geometry, False), pool)
        for each in (points, places)
    )
    return float((after[:, :, None] == before[:, None]).any(axis=2).mean()) if before.size else 1.0


def _count(points: np.ndarray) -> int:
    return min(NEIGHBOURS, len(points) // 4)


def _blend(kinds: list[csr_array], weights: Sequence[float]) -> csr_array:
    present = [(kind, weight) for kind, weight in zip(kinds, weights, strict=True) if kind.nnz]
    total = sum(weight for _, weight in present)
    return sum(kind * (weight / total) for kind, weight in present)


def _filling_the_disk(places: np.ndarray) -> np.ndarray:
    """Move the radii most of the way to those of an evenly filled disk, keeping their order."""
    radii = np.linalg.norm(places, axis=1).clip(1e-12)
    even = even_radii(radii)
    own = radii * (even.max() / radii.max())
    return places * ((own + _EVENING * (even - own)) / radii)[:, None]


def _joined(
    cloud: Cloud, sample: np.ndarray, laid_out: np.ndarray, random: Generator, pool: Pool
) -> np.ndarray:
    """Put each point outside the sample beside a near one in it, preferably of its community."""
    search = NeighbourSearch(cloud.points[sample], cloud.geometry)
    parts = batches(len(cloud.points), 1, 4096)
    nearest = np.concatenate(
        pool.map(lambda rows: search.nearest(cloud.points[rows], _NEAREST_IN_SAMPLE), parts)
    )
    shared_levels = sum(
        (labels[sample[nearest]] == labels[:, None] for labels in cloud.levels), start=0 * nearest
    )
    places = laid_out[nearest[np.arange(len(nearest)), shared_levels.argmax(axis=1)]]
    places += random.triangular(-1, 0, 1, places.shape) * min(0.03, 1.7 / math.sqrt(len(sample)))
    places[sample] = laid_out
    return places
