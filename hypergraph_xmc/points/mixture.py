"""The Gaussian mixture as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import ALONE, open_pool
from hypergraph_xmc.persistence.schema import floats, optional, plain, size, stored
from hypergraph_xmc.points.base import PointEstimator, check_enough_points
from hypergraph_xmc.points.expectation_maximisation import Fitter, Mixture, mixture_of_groups
from hypergraph_xmc.points.kmeans import lloyd, seed_centres
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import AtLeastOne, Weight
from hypergraph_xmc.runtime.settings import RunSettings, positional, setting, with_settings


@stored(
    "gaussian-mixture",
    weights=floats("components"),
    means=floats("components", "dimensions"),
    sigmas=floats("components"),
    # The mixture inside a `CommunityEmbedding` was not fitted on its own, and lacks these.
    n_iter=optional(size("iterations")),
    log_likelihoods=optional(floats("iterations")),
    converged=optional(plain(bool)),
)
@with_settings
class HyperbolicGaussianMixture(DensityMixin, RunSettings, PointEstimator):
    """A mixture of Riemannian Gaussians in the Poincaré ball, fitted by EM.

    It follows Said et al. (2018) and Gerald (2020, section 4.1), and starts from K-means. It
    departs from the thesis in finding σ by Newton's method, not on a grid, and in moving each
    mean by one monotone step per iteration.

    Attributes:
        weights_: The share π of each component.
        means_: The mean μ of each component.
        sigmas_: The deviation σ of each component.
        log_likelihoods_: The mean log-likelihood before each iteration of the kept restart.
        converged_: Whether that restart met `tol`.
        n_iter_: The iterations that it took.

    Example:
        >>> points = [[0.8, 0.0], [0.9, 0.0], [-0.8, 0.0], [-0.9, 0.0]]
        >>> mixture = HyperbolicGaussianMixture(2, random_state=0).fit(points)
        >>> sorted(mixture.means_[:, 0].round(2).tolist())
        [-0.86, 0.86]
    """

    n_components: AtLeastOne = positional(default=1, help="The number of Gaussians.", kw_only=False)
    shared_sigma: bool = setting(False, "Whether all components have one σ.")
    n_init: AtLeastOne = setting(4, "The restarts, of which the most likely one is kept.")
    max_iter: AtLeastOne = setting(200, "The most iterations of one restart.")
    tol: Weight = setting(1e-4, "A restart ends when the mean log-likelihood gains less than this.")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the mixture to the points X."""
        points = self._points(X, fitting=True)
        space = self._space
        count = self.n_components
        check_enough_points(points, "n_components", count)
        stopping = self.max_iter, self.tol
        restarts = generator(self.random_state).spawn(self.n_init)

        def restart(random: Generator) -> tuple[Mixture, list[float]]:
            centres = seed_centres(points, count, space, random)
            groups = one_hot(lloyd(points, centres, space, 30, 1e-4).labels, count)
            start = mixture_of_groups(points, groups, space, pooling=np.inf, steps=5)
            return Fitter(space, self.shared_sigma, ALONE).converge(points, start, *stopping)

        with open_pool(self.n_jobs) as pool:
            runs = pool.distribute("", restart, restarts)
            mixture, course = max(runs, key=lambda run: run[1][-1])
        self.log_likelihoods_ = np.array(course)
        self.n_iter_ = len(course)
        self.converged_ = bool(len(course) > 1 and course[-1] - course[-2] < self.tol)
        return self._holding(mixture)

    def _holding(self, mixture: Mixture) -> Self:
        self.weights_, self.means_, self.sigmas_ = mixture
        self.n_features_in_ = mixture.means.shape[1]
        return self

    @property
    def _mixture(self) -> Mixture:
        return Mixture(self.weights_, self.means_, self.sigmas_)

    def _posterior(self, X: Any, part: int) -> np.ndarray:
        points = self._points(X)
        slices = batches(len(points), len(self.weights_))
        posteriors = [self._mixture.posterior(points[rows], self._space)[part] for rows in slices]
        return np.concatenate(posteriors)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability that each point comes from each component."""
        return self._posterior(X, 0)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable component of each point."""
        return self.predict_proba(X).argmax(axis=1)

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit the mixture, and return the most probable component of each point."""
        return self.fit(X).predict(X)

    def score_samples(self, X: Any) -> np.ndarray:
        """Return the log density at each point, with respect to the Riemannian volume."""
        return self._posterior(X, 1)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log density."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """Return the Bayesian information criterion on X; lower is better."""
        log_densities = self.score_samples(X)
        sigmas = 1 if self.shared_sigma else len(self.sigmas_)
        parameters = self.means_.size + sigmas + len(self.weights_) - 1
        return float(parameters * np.log(len(log_densities)) - 2 * log_densities.sum())

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Draw points from the mixture. Returns them and their components."""
        check_is_fitted(self)
        random = generator(self.random_state)
        space = self._space
        dimension = self.means_.shape[1]
        sizes = random.multinomial(check_integer("n_samples", n_samples, 1), self.weights_)
        draws = zip(self.sigmas_, sizes, strict=True)
        parts = [space.sample_radii(sigma, dimension, size, random) for sigma, size in draws]
        radii = np.concatenate(parts)
        directions = random.standard_normal((n_samples, dimension))
        components = np.repeat(np.arange(len(sizes)), sizes)
        offsets = space.from_tangent(radii[:, None] * directions / norm(directions))
        return space.translate(self.means_[components], offsets), components
