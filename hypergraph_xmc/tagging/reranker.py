"""The re-ranker: from the features of a candidate to the probability that it is right.

It starts from the sources' priors, and moves as far as the held-out examples support.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit, logit, softmax

from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, plain, stored
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.solvers.boosting import (
    BoostedTrees,
    Boosting,
    averaged,
    boost,
    no_trees,
    summed,
)
from hypergraph_xmc.solvers.logit import Logit, Outcomes, fit_logit
from hypergraph_xmc.tagging.candidates import Candidates
from hypergraph_xmc.tagging.validation import ENOUGH_EXAMPLES, FOLDS, Validation

# Most candidates are clearly wrong, so those are subsampled and given larger weights.
_LEAST_RATE, _RATE_PER_CHANCE = 0.2, 20
_RIGHT_PER_TREE, _MOST_TREES = 60, 200
_DEPTH, _LEARNING_RATE, _PENALTY = 5, 0.2, 20.0
# A feature that hardly varies among the held-out examples may still differ once the model has
# learned from them too. Scaled up by its tiny spread, that would outweigh all other features.
_LEAST_SPREAD = 0.5
_PRIOR_INTERCEPT = -6.0
# The prior variances: of one scaled coefficient, among which cross-validation chooses; of a factor
# on all the coefficients of a source; and of the intercept.
_FREEDOMS, _FREEDOM_OF_A_SOURCE, _FREEDOM_OF_THE_INTERCEPT = (0.03, 0.2, 1.0), 0.1, 4.0
_FREEDOM_OF_CALIBRATION = 0.01
# Before any example, the threshold is that of this F1, which counts as much as this many labels.
_PRIOR_F1, _PRIOR_LABELS = 0.4, 20
FIRST_THRESHOLD = _PRIOR_F1 / 2


@stored(
    "reranker",
    coefficients=floats("features+1"),
    trees=part(BoostedTrees, "features"),
    calibration=floats(2),
    is_exclusive=optional(plain(bool)),
    n_examples=optional(maybe(plain(int))),
)
@dataclass(frozen=True, eq=False)
class Reranker:
    """A logistic regression, corrected by boosted trees whose number grows with the positives.

    Attributes:
        coefficients: One for each feature, and last the intercept.
        trees: The correction.
        calibration: The slope and the intercept of Platt (1999), which turn the log-odds into
            probabilities again after rare labels have been boosted.
        is_exclusive: Whether an example has only one label, so that the candidates compete.
        n_examples: How many held-out examples it has learned from, if that is known.
    """

    coefficients: np.ndarray
    trees: BoostedTrees
    calibration: np.ndarray
    is_exclusive: bool = False
    n_examples: int | None = None

    @classmethod
    def of_priors(cls, priors: np.ndarray, *, is_exclusive: bool) -> Self:
        """Return the re-ranker that has seen no example. `priors` is sources × features."""
        coefficients = np.append(priors.sum(axis=0), _PRIOR_INTERCEPT).astype(np.float32)
        trees = no_trees(priors.shape[1], _DEPTH)
        return cls(coefficients, trees, np.array([1.0, 0.0]), is_exclusive, 0)

    def learns_from(self, batch: csr_array) -> bool:
        """Tell whether a batch can teach it anything that is worth the time of holding some out."""
        if self.n_examples is None:
            return False
        return self.n_examples < max(ENOUGH_EXAMPLES, batch.shape[0] // FOLDS)

    def trained(
        self, held: Validation, priors: np.ndarray, random: Generator, pool: Pool
    ) -> tuple[Self, np.ndarray]:
        """Return a copy that has moved towards the held-out examples, and their log-odds.

        It moves by their share of all that it has seen, since a later batch may be one-sided. Each
        example's log-odds are those of a re-ranker that has not learned from it.
        """
        seen = (self.n_examples or 0) + len(held.positives)
        share = len(held.positives) / seen
        rates = np.clip(_RATE_PER_CHANCE * held.chances, _LEAST_RATE, 1)
        is_kept = held.right | (random.random(len(rates)) < rates)
        features, weights = held.features[is_kept], 1 / np.where(held.right, 1, rates)[is_kept]
        some = Outcomes(held.right[is_kept], held.examples[is_kept], weights, self.is_exclusive)

        change, steps = _regression(features, self._log_odds(features), some, priors)
        model = replace(self, coefficients=(self.coefficients + share * change).astype(np.float32))
        log_odds = model._log_odds(held.features)
        offsets = logit(some.loss_and_chances(log_odds[is_kept])[1]).clip(-30, 30)
        steps = np.pad(share * steps, ((0, len(held.positives) - len(steps)), (0, 0))).astype("f4")
        own = steps[held.examples]
        log_odds += np.einsum("ij,ij->i", held.features, own[:, :-1]) + own[:, -1]

        count = min(
            share * some.right.sum() / _RIGHT_PER_TREE, _MOST_TREES - len(self.trees.leaves)
        )
        if halves := _boosted_halves(features, offsets, some, int(count), random, pool):
            model = replace(model, trees=summed([self.trees, averaged(halves)]))
        for half, trees in enumerate(halves):
            is_other = held.examples % 2 != half
            log_odds[is_other] += trees.log_odds(held.features[is_other])

        log_odds = log_odds + held.boosts
        slope, intercept = share * _platt(log_odds[is_kept], some) + (1 - share) * self.calibration
        model = replace(model, calibration=np.array([slope, intercept]), n_examples=seen)
        return model, slope * log_odds + intercept

    def threshold(self, held: Validation, chances: np.ndarray, earlier: float | None) -> float:
        """Return the probability from which a label raises micro-F1.

        For calibrated scores, that is half of the best F1 (Lipton et al., 2014).
        """
        found = np.cumsum(held.right[np.argsort(-chances)]) + _PRIOR_F1 * _PRIOR_LABELS
        sizes = held.positives.sum() + np.arange(1, len(found) + 1) + 2 * _PRIOR_LABELS
        own, share = float(np.max(found / sizes)), len(held.positives) / (self.n_examples or 1)
        return share * own + (1 - share) * (earlier or own)

    def chances(self, candidates: Candidates, boosts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's probability, and each example's highest log-odds.

        `boosts` adds to each label's log-odds.
        """
        rows = candidates.features.reshape(-1, candidates.features.shape[-1])
        slope, intercept = self.calibration.tolist()
        log_odds = slope * (self._log_odds(rows) + boosts[candidates.labels.ravel()]) + intercept
        log_odds = log_odds.reshape(candidates.labels.shape)
        if self.is_exclusive:
            chances = softmax(np.pad(log_odds, ((0, 0), (1, 0))), axis=1)[:, 1:]
        else:
            chances = expit(log_odds)
        return chances.astype(np.float32), log_odds.max(axis=1)

    def _log_odds(self, features: np.ndarray) -> np.ndarray:
        # Unlike a matrix product, this gives a row exactly the same result in a batch of any size.
        linear = np.einsum("ij,j->i", features, self.coefficients[:-1]) + self.coefficients[-1]
        return linear + self.trees.log_odds(features)


def _regression(
    features: np.ndarray, offsets: np.ndarray, outcomes: Outcomes, priors: np.ndarray
) -> Logit:
    """Return a change of the coefficients. It is easiest to weigh whole sources up or down."""
    means = features.mean(axis=0, dtype=float)
    spreads = features.std(axis=0, dtype=float).clip(_LEAST_SPREAD)
    sources = np.pad(priors, ((0, 0), (0, 1)))
    covariances = [
        np.diag([*freedom / spreads**2, _FREEDOM_OF_THE_INTERCEPT])
        + _FREEDOM_OF_A_SOURCE * sources.T @ sources
        for freedom in _FREEDOMS
    ]
    columns = np.column_stack([features - means, np.ones(len(features))])
    fit = fit_logit(columns, offsets.astype(float), outcomes, covariances)
    for change in fit:
        change[..., -1] -= change[..., :-1] @ means
    return fit


def _boosted_halves(
    features: np.ndarray,
    offsets: np.ndarray,
    outcomes: Outcomes,
    count: int,
    random: Generator,
    pool: Pool,
) -> list[BoostedTrees]:
    """Fit half of the trees to the even examples, and half to the odd ones.

    Their mean is as precise as one ensemble, and each half is honest about the other's examples.
    """
    halves = [np.flatnonzero(outcomes.examples % 2 == half) for half in range(2)]
    if count < 2 or not all(map(len, halves)):
        return []
    plan = Boosting(count // 2, _DEPTH, _LEARNING_RATE, _PENALTY)
    seeds = task_seeds(random, 2)

    def boosted(half: int) -> BoostedTrees:
        rows, own = halves[half], np.random.default_rng(seeds[half])
        given = {"weights": outcomes.weights[rows], "offsets": offsets[rows]}
        return boost(features[rows], outcomes.right[rows], own, ALONE, plan=plan, **given)

    return pool.map(boosted, range(2))


def _platt(log_odds: np.ndarray, outcomes: Outcomes) -> np.ndarray:
    """Return the slope and the intercept that calibrate some log-odds."""
    prior = np.diag([_FREEDOM_OF_CALIBRATION, _FREEDOM_OF_THE_INTERCEPT])
    columns = np.column_stack([log_odds, np.ones(len(log_odds))])
    return fit_logit(columns, log_odds, outcomes, [prior]).coefficients + np.array([1, 0])
