"""K-means with geodesic distances and Riemannian barycenters."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.geometry.barycenters import group_barycenters
from hypergraph_xmc.geometry.neighbours import closest
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import floats, integers, plain, stored
from hypergraph_xmc.points.base import PointEstimator, check_enough_points
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import AtLeastOne, Weight
from hypergraph_xmc.runtime.settings import RunSettings, positional, setting, with_settings


class Clustering(NamedTuple):
    """The outcome of one run of K-means."""

    centres: np.ndarray
    labels: np.ndarray
    inertia: float
    iterations: int


def seed_centres(
    points: np.ndarray, count: int, geometry: Geometry, random: Generator
) -> np.ndarray:
    """Pick centres by greedy k-means++: each is the best of a few draws in proportion to d²."""
    chosen = [random.integers(len(points))]
    squares = geometry.distance(points, points[chosen[0]]) ** 2
    for _ in range(1, count):
        cumulative = np.cumsum(squares)
        draws = np.searchsorted(cumulative, random.random(2 + int(np.log(count))) * cumulative[-1])
        trials = np.minimum(squares, geometry.pairwise_distance(points[draws], points) ** 2)
        best = trials.sum(axis=1).argmin()
        chosen.append(draws[best])
        squares = trials[best]
    return points[chosen]


def fill_empty(labels: np.ndarray, count: int, misfit: np.ndarray) -> None:
    """Give each empty cluster the worst-fitting point that is not alone in its own."""
    sizes = np.bincount(labels, minlength=count)
    if sizes.all():
        return
    candidates = iter(np.argsort(-misfit, kind="stable"))
    for empty in np.flatnonzero(sizes == 0):
        point = next(point for point in candidates if sizes[labels[point]] > 1)
        sizes[labels[point]] -= 1
        labels[point] = empty


def lloyd(
    points: np.ndarray, centres: np.ndarray, geometry: Geometry, iterations: int, tolerance: float
) -> Clustering:
    """Assign points and move centres in turn, until the inertia gains less than `tolerance`."""
    lifted = geometry.lift(points)
    count = len(centres)
    inertia = np.inf
    for iteration in range(1, iterations + 1):
        labels = closest(lifted, centres, geometry)
        distances = geometry.distance(points, centres[labels])
        fill_empty(labels, count, distances)
        previous = inertia
        inertia = float(np.sum(distances**2))
        if previous - inertia <= tolerance * inertia or iteration == iterations:
            break
        # One step towards the barycenters is enough, since the next round goes on from it.
        pulled = one_hot(labels, count) @ (geometry.pull(distances)[:, None] * lifted)
        centres = geometry.lower(pulled)
    return Clustering(centres, labels, inertia, iteration)


def best_clustering(runs: Iterable[tuple[Any, ...]]) -> Clustering:
    """Return the run of least inertia."""
    return min((Clustering(*run) for run in runs), key=lambda run: run.inertia)


@stored(
    "k-means",
    cluster_centers=floats("clusters", "dimensions"),
    labels=integers("points", below="clusters"),
    inertia=plain(float),
    n_iter=plain(int),
)
@with_settings
class HyperbolicKMeans(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, RunSettings, PointEstimator
):
    """K-means in the Poincaré ball (Gerald 2020, algorithm 4.3).

    It departs from the thesis in starting from k-means++ (Arthur and Vassilvitskii, 2007) and in
    keeping the best of several restarts. No cluster is left empty.

    Attributes:
        cluster_centers_: The barycenter of each cluster.
        labels_: The cluster of each training point.
        inertia_: The sum of squared distances from the points to their centres.
        n_iter_: The iterations that the kept restart took.

    Example:
        >>> points = [[0.8, 0.0], [0.9, 0.0], [-0.8, 0.0], [-0.9, 0.0]]
        >>> centres = HyperbolicKMeans(2, random_state=0).fit(points).cluster_centers_
        >>> sorted(centres[:, 0].round(3).tolist())
        [-0.858, 0.858]
    """

    n_clusters: AtLeastOne = positional(default=8, help="The number of clusters.", kw_only=False)
    n_init: AtLeastOne = setting(10, "The restarts, of which the one of least inertia is kept.")
    max_iter: AtLeastOne = setting(300, "The most iterations of one restart.")
    tol: Weight = setting(1e-6, "A restart ends when the inertia falls by less than this share.")

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the points X."""
        points = self._points(X, fitting=True)
        space = self._space
        count = self.n_clusters
        check_enough_points(points, "n_clusters", count)
        stopping = self.max_iter, self.tol
        restarts = generator(self.random_state).spawn(self.n_init)

        def restart(random: Generator) -> Clustering:
            return lloyd(points, seed_centres(points, count, space, random), space, *stopping)

        with open_pool(self.n_jobs) as pool:
            best = best_clustering(pool.distribute("", restart, restarts))
            centres = group_barycenters(points, one_hot(best.labels, count), space, best.centres)
            final = lloyd(points, centres, space, 1, 0)
        self.cluster_centers_, self.labels_ = final.centres, final.labels
        self.inertia_, self.n_iter_ = final.inertia, best.iterations
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the nearest centre of each point."""
        return closest(self._space.lift(self._points(X)), self.cluster_centers_, self._space)

    def transform(self, X: Any) -> np.ndarray:
        """Return the distance from each point to each centre."""
        return self._space.pairwise_distance(self._points(X), self.cluster_centers_)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the inertia of X."""
        points = self._points(X)
        centres = self.cluster_centers_[self.predict(X)]
        return -float(np.sum(self._space.distance(points, centres) ** 2))
