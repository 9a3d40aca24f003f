"""`Reranker`: from the features of a candidate to the probability that it is right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, part, stored
from hypergraph_xmc.solvers.boosted_trees import BoostedTrees
from hypergraph_xmc.solvers.boosting import Boosting, boost
from hypergraph_xmc.tagging.candidates import Candidates

# Most candidates are clearly wrong, so those are subsampled and given larger weights.
_LEAST_RATE, _RATE_PER_CHANCE = 0.2, 20
_RIGHT_PER_TREE, _FEWEST_TREES, _MOST_TREES = 60, 10, 200
_DEPTH, _LEARNING_RATE, _PENALTY = 5, 0.1, 20.0
# A feature that hardly varies among the held-out examples may still differ once the model has
# learned from them too. Scaled up by its tiny spread, that would outweigh all other features.
_LEAST_SPREAD = 0.5


@stored(
    "reranker",
    coefficients=floats("features+1"),
    trees=part(BoostedTrees, "features"),
    calibration=floats(2),
)
@dataclass(frozen=True, eq=False)
class Reranker:
    """A logistic regression, corrected by boosted trees whose number grows with the positives.

    `calibration` holds the slope and the intercept of Platt (1999), which turn the log-odds into
    probabilities again after rare labels have been boosted.
    """

    coefficients: np.ndarray
    trees: BoostedTrees
    calibration: np.ndarray

    @classmethod
    def fit(
        cls,
        candidates: Candidates,
        right: np.ndarray,
        boosts: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> Self:
        """Train on candidates, whose rough probabilities guide the sampling."""
        rates = np.where(right, 1, np.clip(_RATE_PER_CHANCE * candidates.chances, _LEAST_RATE, 1))
        is_kept = random.random(rates.shape) < rates
        features, targets, weights = (
            candidates.features[is_kept],
            right[is_kept],
            1 / rates[is_kept],
        )
        coefficients = _regression(features, targets, weights)
        count = int(np.clip(targets.sum() // _RIGHT_PER_TREE, _FEWEST_TREES, _MOST_TREES))
        plan = Boosting(count, _DEPTH, _LEARNING_RATE, _PENALTY)
        offsets = _linear(coefficients, features)
        trees = boost(features, targets, random, pool, weights=weights, offsets=offsets, plan=plan)
        uncalibrated = cls(coefficients, trees, np.array([1.0, 0.0]))
        log_odds = uncalibrated.log_odds(candidates, boosts).reshape(-1, 1)
        calibration = _regression(log_odds, right.ravel(), np.ones(right.size))
        return replace(uncalibrated, calibration=calibration)

    def log_odds(self, candidates: Candidates, boosts: np.ndarray) -> np.ndarray:
        """Return the uncalibrated log-odds of each candidate. `boosts` adds to each label's."""
        rows = candidates.features.reshape(-1, candidates.features.shape[-1])
        totals = _linear(self.coefficients, rows) + self.trees.log_odds(rows)
        return totals.reshape(candidates.labels.shape) + boosts[candidates.labels]

    def chances(self, candidates: Candidates, boosts: np.ndarray) -> np.ndarray:
        """Return the probability of each candidate."""
        slope, intercept = self.calibration.tolist()
        return expit(slope * self.log_odds(candidates, boosts) + intercept).astype(np.float32)


def _linear(coefficients: np.ndarray, features: np.ndarray) -> np.ndarray:
    # Unlike a matrix product, this gives a row exactly the same result in a batch of any size.
    return np.einsum("ij,j->i", features, coefficients[:-1]) + coefficients[-1]


def _regression(features: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the coefficient of each feature, and last the intercept."""
    from sklearn.linear_model import LogisticRegression

    means = features.mean(axis=0, dtype=float)
    spreads = features.std(axis=0, dtype=float).clip(_LEAST_SPREAD)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-5)
    model.fit((features - means) / spreads, right, weights)
    slopes = model.coef_[0] / spreads
    return np.append(slopes, model.intercept_[0] - slopes @ means).astype(np.float32)
