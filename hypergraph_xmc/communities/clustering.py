"""Clustering an embedding's points, into a given number of communities."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.geometry.neighbours import closest
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.expectation_maximisation import Fitter, Mixture, mixture_of_groups
from hypergraph_xmc.points.kmeans import Clustering, best_clustering, lloyd, seed_centres

# A known mixture is a good initialisation, so fewer random restarts are needed with it.
_RESTARTS, _RESTARTS_BESIDE_KNOWN = 8, 3
_SMALLEST_SAMPLE, _SAMPLE_PER_COMMUNITY = 20_000, 200


@dataclass(frozen=True)
class Clusterer:
    """Fits mixtures to the points of one graph. Large graphs are fitted on a sample of nodes."""

    geometry: Geometry
    method: str
    shared_sigma: bool
    random: Generator
    pool: Pool

    def search(self, points: np.ndarray, count: int, known: Mixture | None = None) -> Mixture:
        """Fit a mixture, starting from the best of several K-means runs.

        If a `known` mixture is given, one of the runs starts from its means.
        """
        sample = self._sample(points, count)
        restarts = _RESTARTS if known is None else _RESTARTS_BESIDE_KNOWN
        starts: list[np.ndarray | Generator] = [*self.random.spawn(restarts)]
        if known is not None:
            starts.append(known.means)
        best = best_clustering(
            self.pool.distribute("", partial(_kmeans, sample, count, self.geometry), starts)
        )
        return self.refine(points, self.mixture_of(sample, best.labels), iterations=20)

    def cells(self, points: np.ndarray, count: int) -> np.ndarray:
        """Return each point's cluster after one run of K-means."""
        centres = _kmeans(self._sample(points, count), count, self.geometry, self.random).centres
        return closest(self.geometry.lift(points), centres, self.geometry)

    def refine(self, points: np.ndarray, mixture: Mixture, iterations: int) -> Mixture:
        """Refit a mixture after the points have moved, by iterations of EM or of K-means."""
        count = len(mixture.weights)
        sample = self._sample(points, count)
        if self.method == "em":
            fitter = Fitter(self.geometry, self.shared_sigma, self.pool)
            return fitter.converge(sample, mixture, iterations, 1e-5)[0]
        labels = lloyd(sample, mixture.means, self.geometry, iterations, 1e-6).labels
        # With equal weights and one σ, the likeliest component is the nearest.
        return self.mixture_of(sample, labels)._replace(weights=np.full(count, 1 / count))

    def _sample(self, points: np.ndarray, count: int) -> np.ndarray:
        size = max(_SMALLEST_SAMPLE, _SAMPLE_PER_COMMUNITY * count)
        return points if len(points) <= size else self.random.choice(points, size, replace=False)

    def mixture_of(self, points: np.ndarray, labels: np.ndarray) -> Mixture:
        """Return the mixture that has a component for each group, all with one σ."""
        groups = one_hot(labels, labels.max() + 1)
        return mixture_of_groups(points, groups, self.geometry, pooling=np.inf, steps=5)


def _kmeans(
    points: np.ndarray, count: int, geometry: Geometry, start: np.ndarray | Generator
) -> Clustering:
    if isinstance(start, Generator):
        start = seed_centres(points, count, geometry, start)
    return lloyd(points, start, geometry, 30, 1e-4)
