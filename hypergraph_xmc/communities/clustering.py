"""Clustering an embedding's points, with or without a given number of communities."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.assignment import log_responsibilities
from hypergraph_xmc.communities.planted_partition import merge_path
from hypergraph_xmc.communities.voting import vote
from hypergraph_xmc.geometry.barycenters import group_barycenters, indicator
from hypergraph_xmc.geometry.neighbours import closest
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.expectation_maximisation import Fitter, Mixture, mixture_of_groups
from hypergraph_xmc.points.kmeans import Clustering, best_clustering, lloyd, seed_centres

MOST_CHOSEN = 100

_RESTARTS = 8
_SMALLEST_SAMPLE, _SAMPLE_PER_COMMUNITY = 20_000, 200
# Merging holds a dense groups × groups matrix, and takes cubic time.
_MOST_MERGED = 400
# Small pieces have a tiny σ, and would let no edge overrule them.
_PIECE_EVIDENCE_WEIGHT = 0.1


@dataclass(frozen=True)
class Clusterer:
    """Fits mixtures to the points of one graph. Large graphs are fitted on a sample of nodes."""

    adjacency: csr_array
    geometry: Geometry
    method: str
    shared_sigma: bool
    random: Generator
    pool: Pool

    def choose_count(self, points: np.ndarray) -> int:
        """Cut the points too finely, merge the pieces by their edges, and keep the best level.

        The best level has the shortest description. In a large real graph that keeps shrinking
        past `MOST_CHOSEN` communities; then the level of highest modularity is taken.
        """
        labels = self._pieces(points, min(max(len(points) // 2, 2), 2 * MOST_CHOSEN))
        for _ in range(3):
            labels = self._voted(points, labels)
            levels = list(merge_path(self.adjacency, labels))
            # One community is the answer only where no split beats chance.
            splits = [level for level in levels if level.modularity > 1e-9] or levels[-1:]
            best = min(splits, key=lambda level: level.description_length)
            if best.communities > MOST_CHOSEN:
                return max(levels[-MOST_CHOSEN:], key=lambda level: level.modularity).communities
            labels = best.merged[labels]
        return best.communities

    def search(self, points: np.ndarray, count: int, known: Mixture | None = None) -> Mixture:
        """Start from the best of several K-means runs, one of them from the `known` means."""
        sample = self._sample(points, count)
        starts: list[np.ndarray | Generator] = [*self.random.spawn(_RESTARTS)]
        if known is not None:
            starts.append(known.means)
        if 2 * count <= min(len(points) // 2, _MOST_MERGED):
            starts.append(self._merged_centres(points, count))
        best = best_clustering(
            self.pool.distribute("", partial(_kmeans, sample, count, self.geometry), starts)
        )
        return self.refine(points, self._mixture(sample, best.labels), iterations=20)

    def refine(self, points: np.ndarray, mixture: Mixture, iterations: int) -> Mixture:
        """Follow the points, which have moved, by iterations of EM or of K-means."""
        count = len(mixture.weights)
        sample = self._sample(points, count)
        if self.method == "em":
            fitter = Fitter(self.geometry, self.shared_sigma, self.pool)
            return fitter.converge(sample, mixture, iterations, 1e-5)[0]
        labels = lloyd(sample, mixture.means, self.geometry, iterations, 1e-6).labels
        # With equal weights and one σ, the likeliest component is the nearest.
        return self._mixture(sample, labels)._replace(weights=np.full(count, 1 / count))

    def _sample(self, points: np.ndarray, count: int) -> np.ndarray:
        size = max(_SMALLEST_SAMPLE, _SAMPLE_PER_COMMUNITY * count)
        return points if len(points) <= size else self.random.choice(points, size, replace=False)

    def _mixture(self, points: np.ndarray, labels: np.ndarray) -> Mixture:
        groups = indicator(labels, labels.max() + 1)
        return mixture_of_groups(points, groups, self.geometry, pooling=np.inf, steps=5)

    def _pieces(self, points: np.ndarray, count: int) -> np.ndarray:
        centres = _kmeans(self._sample(points, count), count, self.geometry, self.random).centres
        return _renumbered(closest(self.geometry.lift(points), centres, self.geometry))

    def _voted(self, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
        evidence = log_responsibilities(points, self._mixture(points, labels), self.geometry)
        evidence *= _PIECE_EVIDENCE_WEIGHT
        beliefs = vote(self.adjacency, evidence, labels, np.arange(len(points)))
        return _renumbered(beliefs.argmax(axis=1))

    def _merged_centres(self, points: np.ndarray, count: int) -> np.ndarray:
        """Start from merged pieces: with many communities, every random start misses a few."""
        pieces = self._pieces(points, 2 * count)
        path = merge_path(self.adjacency, pieces)
        level = next(level for level in path if level.communities <= count)
        return group_barycenters(
            points, indicator(level.merged[pieces], count), self.geometry, steps=1
        )


def _kmeans(
    points: np.ndarray, count: int, geometry: Geometry, start: np.ndarray | Generator
) -> Clustering:
    if isinstance(start, Generator):
        start = seed_centres(points, count, geometry, start)
    return lloyd(points, start, geometry, 30, 1e-4)


def _renumbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]
