"""`Judge`: the model that turns a candidate's clues into the log-odds that it is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, part, stored
from hypergraph_xmc.solvers.boosted_trees import BoostedTrees
from hypergraph_xmc.solvers.boosting import Boosting, boost

# Most candidates are clearly wrong, so those are subsampled and given larger weights.
_LEAST_RATE, _RATE_PER_CHANCE = 0.2, 20
_RIGHT_PER_TREE, _FEWEST_TREES, _MOST_TREES = 60, 10, 200
_DEPTH, _LEARNING_RATE, _PENALTY = 5, 0.1, 20.0
# A clue that hardly varies among the hidden examples may still differ once the model has learned
# from them too. Scaled up by its tiny spread, that difference would outweigh all other clues.
_LEAST_SPREAD = 0.5


@stored("judge", coefficients=floats("clues+1"), trees=part(BoostedTrees, "clues"))
@dataclass(frozen=True, eq=False)
class Judge:
    """A logistic regression, corrected by boosted trees whose number grows with the positives."""

    coefficients: np.ndarray
    trees: BoostedTrees

    @classmethod
    def fit(
        cls,
        clues: np.ndarray,
        chances: np.ndarray,
        right: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> Self:
        """Train on candidates' clues. Their rough probabilities, `chances`, guide the sampling."""
        rates = np.where(right, 1, np.clip(_RATE_PER_CHANCE * chances, _LEAST_RATE, 1))
        is_kept = random.random(rates.shape) < rates
        clues, right, weights = clues[is_kept], right[is_kept], 1 / rates[is_kept]
        coefficients = _regression(clues, right, weights)
        count = int(np.clip(right.sum() // _RIGHT_PER_TREE, _FEWEST_TREES, _MOST_TREES))
        plan = Boosting(count, _DEPTH, _LEARNING_RATE, _PENALTY)
        offsets = _linear(coefficients, clues)
        trees = boost(clues, right, random, pool, weights=weights, offsets=offsets, plan=plan)
        return cls(coefficients, trees)

    def log_odds(self, clues: np.ndarray) -> np.ndarray:
        """Return the log-odds of each candidate, given examples × candidates × clues."""
        rows = clues.reshape(-1, clues.shape[-1])
        totals = _linear(self.coefficients, rows) + self.trees.log_odds(rows)
        return totals.reshape(clues.shape[:-1])


def calibration_of(log_odds: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the slope and the intercept that turn some scores into true log-odds (Platt, 1999)."""
    return _regression(log_odds.reshape(-1, 1), right.ravel(), np.ones(right.size))


def _linear(coefficients: np.ndarray, clues: np.ndarray) -> np.ndarray:
    # Unlike a matrix product, this gives a row exactly the same result in a batch of any size.
    return np.einsum("ij,j->i", clues, coefficients[:-1]) + coefficients[-1]


def _regression(clues: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the coefficient of each clue, and last the intercept."""
    from sklearn.linear_model import LogisticRegression

    means = clues.mean(axis=0, dtype=float)
    spreads = clues.std(axis=0, dtype=float).clip(_LEAST_SPREAD)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-5)
    model.fit((clues - means) / spreads, right, weights)
    slopes = model.coef_[0] / spreads
    return np.append(slopes, model.intercept_[0] - slopes @ means).astype(np.float32)
