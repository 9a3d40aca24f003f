"""Logistic regression that starts from a prior, for candidates that come in groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.data.partitions import one_hot

_MOST_STEPS, _LEAST_GAIN = 30, 1e-2
_LARGEST_EXPONENT = 60
# One Newton step underrates the cost of leaving an example out, so a wider prior must gain this.
_LEAST_SUPPORT = 20


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Which candidates of some examples were right.

    Attributes:
        right: A bool per candidate.
        examples: The number of each one's example.
        weights: How many candidates each stands for. Only wrong ones may stand for several.
        is_exclusive: Whether an example's candidates exclude each other, as in the conditional
            logit of McFadden (1974). The log-odds are then against none being right.
    """

    right: np.ndarray
    examples: np.ndarray
    weights: np.ndarray
    is_exclusive: bool

    @cached_property
    def members(self) -> csr_array:
        """Examples × candidates."""
        return one_hot(self.examples, self.examples.max() + 1)

    def loss_and_chances(self, log_odds: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log-likelihood, and each candidate's probability."""
        if self.is_exclusive:
            odds = np.exp(log_odds.clip(max=_LARGEST_EXPONENT))
            totals = 1 + self.members @ (self.weights * odds)
            normaliser, chances = np.log(totals).sum(), odds / totals[self.examples]
        else:
            normaliser, chances = self.weights @ np.logaddexp(0, log_odds), expit(log_odds)
        return float(normaliser - log_odds[self.right].clip(max=_LARGEST_EXPONENT).sum()), chances

    def curvature(self, features: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Return the Hessian of the loss in the coefficients."""
        bends = self.weights * chances * (1 if self.is_exclusive else 1 - chances)
        weighed = features * bends[:, None]
        if not self.is_exclusive:
            return weighed.T @ features
        means = self.members @ weighed
        return weighed.T @ features - means.T @ means


class Logit(NamedTuple):
    """The coefficients, and for each example how they would change if it were left out."""

    coefficients: np.ndarray
    steps: np.ndarray


def fit_logit(
    features: np.ndarray, offsets: np.ndarray, outcomes: Outcomes, priors: Sequence[np.ndarray]
) -> Logit:
    """Fit a correction to the log-odds `offsets`.

    The `priors` are covariances of Gaussians around 0, from narrow to wide. The one is used that
    predicts each example best when it is left out, which one Newton step approximates.
    """
    found, least = np.zeros(features.shape[1]), np.inf
    best = Logit(found, np.zeros((outcomes.members.shape[0], len(found))))
    for prior in priors:
        found, curvature = _minimum(features, offsets, outcomes, np.linalg.inv(prior), found)
        log_odds = offsets + features @ found
        errors = outcomes.weights * outcomes.loss_and_chances(log_odds)[1] - outcomes.right
        steps = (outcomes.members * errors) @ features @ np.linalg.inv(curvature)
        left_out = log_odds + np.einsum("ij,ij->i", features, steps[outcomes.examples])
        if (loss := outcomes.loss_and_chances(left_out)[0]) > least - _LEAST_SUPPORT:
            break
        best, least = Logit(found, steps), loss
    return best


def _minimum(
    features: np.ndarray,
    offsets: np.ndarray,
    outcomes: Outcomes,
    precision: np.ndarray,
    place: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Take Newton steps from a place. Return the likeliest coefficients and the Hessian there."""

    def measured(place: np.ndarray) -> tuple[float, np.ndarray]:
        loss, chances = outcomes.loss_and_chances(offsets + features @ place)
        return loss + place @ precision @ place / 2, chances

    loss, chances = measured(place)
    for _ in range(_MOST_STEPS):
        slope = (outcomes.weights * chances - outcomes.right) @ features + precision @ place
        curvature = outcomes.curvature(features, chances) + precision
        step = np.linalg.solve(curvature, slope)
        while slope @ step > _LEAST_GAIN and (trial := measured(place - step))[0] > loss:
            step /= 2
        if not slope @ step > _LEAST_GAIN:
            break
        place, (loss, chances) = place - step, trial
    return place, curvature
