"""ComE (Cavallari et al., 2017), the Euclidean method that the thesis adapts to the ball.

It alternates between three steps: embedding edges and walks by inner products, fitting a Gaussian
mixture with full covariances, and a gradient step that makes the points likelier under that
mixture. It departs from the paper in using our defaults for the walks, and in bounding that step.
Above two dimensions, it also adds a ridge to the covariances.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from hypergraph_xmc.data.partitions import renumbered
from hypergraph_xmc.embedding.engines.product_engine import ProductEngine
from hypergraph_xmc.embedding.engines.protocol import Engine
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.training import LONGEST_COMMUNITY_STEP, WalkTraining
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_WARM_UP, _ROUNDS, _RESTARTS = 0.6, 4, 5
_LEARNING_RATE, _MOST_FITTED = 0.025, 20_000
# This share of the points' variance is added to each covariance. Without it, components settle on
# small, flat groups of points and miss the communities.
_RIDGE = 0.05


def flat_settings(given: WalkSettings, defaults: WalkSettings) -> WalkSettings:
    """Return the settings of ComE, which has one geometry and one engine."""
    if given.engine != "numba":
        raise InputError("ComE runs only on the numba engine.")
    rate = given.learning_rate or _LEARNING_RATE
    return replace(defaults, geometry="euclidean", learning_rate=rate)


class ComE(WalkTraining):
    """One run of the method. Make it with `of_all_pairs`."""

    def communities(self, count: int, weight: float, report: Callable[[float], None]) -> np.ndarray:
        """Train, and return each node's likeliest one of `count` components."""
        self.advance_to(_WARM_UP, report)
        mixture = _new_mixture(self.points(), count, self._random)
        for share in np.linspace(_WARM_UP, 1, _ROUNDS + 1)[1:]:
            points = self._engine.nodes()
            _fit(mixture, points)
            step = community_step(points, mixture, weight * self._rate() / mixture.n_components)
            self._engine.load(points + step, self._engine.contexts())
            self.advance_to(share, report)
        _fit(mixture, self._engine.nodes())
        return renumbered(mixture.predict(self.points()))

    def _new_engine(self) -> Engine:
        return ProductEngine(self._settings, self._sampler, self._random, self._pool)

    def _dimension_at(self, share: float) -> int:
        return self._settings.n_components

    def _recentre(self, allowed: float) -> None:
        """Do nothing, since shifting the points would change their inner products."""


def community_step(points: np.ndarray, mixture: GaussianMixture, rate: float) -> np.ndarray:
    """Return a step against the gradient of −Σₖ γₖ log N(point | meanₖ, covarianceₖ)."""
    shares, step = mixture.predict_proba(points), np.zeros_like(points)
    for mean, precision, share in zip(mixture.means_, mixture.precisions_, shares.T, strict=True):
        # Without the bound, a tight component would throw its points past its mean.
        bounded = min(rate, LONGEST_COMMUNITY_STEP / np.linalg.norm(precision, 2))
        step += bounded * share[:, None] * (mean - points) @ precision
    return step


def _new_mixture(points: np.ndarray, count: int, random: Generator) -> GaussianMixture:
    limits.check_size("nodes × communities", len(points) * count, limits.DENSE_CELLS)
    seed = int(random.integers(2**32))
    # In two dimensions, inner products lay communities out as thin rays, which a ridge would blur.
    ridge = 1e-6 + (_RIDGE * points.var(axis=0).mean() if points.shape[1] > 2 else 0)
    return GaussianMixture(
        count, reg_covar=ridge, n_init=_RESTARTS, warm_start=True, random_state=seed
    )


def _fit(mixture: GaussianMixture, points: np.ndarray) -> None:
    """Fit to a sample of the points. Each round continues the last, so it need not converge."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(points[:: 1 + len(points) // max(_MOST_FITTED, 20 * mixture.n_components)])
