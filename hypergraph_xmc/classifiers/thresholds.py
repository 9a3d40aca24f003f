"""Thresholds from validation rows: one for micro-F1, or one per label for macro-F1."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.metrics.ranking import hits
from hypergraph_xmc.metrics.sets import Tally

FIRST_DEPTH = 32

# The thresholds to try are called cuts. They are quantiles of the scores of the true labels, so
# that they suit scores of any scale.
_CUTS = 41
# The standard deviation of the prior on a label's cut, measured in cuts, and the weight of each
# positive example against that prior.
_SPREAD, _WEIGHT_OF_A_POSITIVE = 6, 2
_ROUNDS = 3


class Rule(NamedTuple):
    """Which labels apply: those that reach a threshold, common or their own, or the best few."""

    common: float | None = None
    own: np.ndarray | None = None
    best: int | None = None

    def picks(self, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Mark the ranked labels that apply."""
        if self.best is not None:
            return np.broadcast_to(np.arange(labels.shape[-1]) < self.best, labels.shape)
        return scores >= (np.float64(self.common) if self.own is None else self.own[labels])


class Outcomes(NamedTuple):
    """Each label's positive examples and, at each cut, its predictions and true positives."""

    true: np.ndarray
    predicted: np.ndarray
    both: np.ndarray

    @classmethod
    def of(cls, truth: csr_array, ranking: Ranking, cuts: np.ndarray) -> Self:
        """Count the ranked labels whose scores reach each of some ascending cuts."""
        width = max(truth.shape[1], len(ranking.label_names))
        right = hits(truth, ranking, ranking.labels.shape[1])
        reached = np.searchsorted(cuts, ranking.scores, "right")

        def counts(among: np.ndarray) -> np.ndarray:
            table = np.zeros((width, len(cuts)), np.int32)
            np.add.at(table, (ranking.labels[among], reached[among] - 1), 1)
            return table[:, ::-1].cumsum(axis=1, dtype=np.int32)[:, ::-1]

        true = np.bincount(truth.indices, minlength=width)
        return cls(true, counts(reached > 0), counts((reached > 0) & right))

    def at(self, places: np.ndarray | int) -> Tally:
        """Return the counts at one cut, or at one for each label."""
        labels = np.arange(len(self.true))
        return Tally(self.true, self.predicted[labels, places], self.both[labels, places])


def candidate_depth(labels_per_example: float) -> int:
    """Return how many labels to rank per example when tuning thresholds."""
    return max(FIRST_DEPTH, math.ceil(4 * labels_per_example))


def macro_f1_of(counts: Tally) -> float:
    """Return the mean F1 of the labels that are true or predicted."""
    return float(counts.f1.sum() / max(1, np.count_nonzero(counts.true + counts.predicted)))


def micro_f1_threshold(scores: np.ndarray, right: np.ndarray, positives: int) -> float:
    """Return the threshold on the candidates' scores that gives the best micro-F1.

    `positives` counts all true labels, including those that are not among the candidates.
    """
    order = np.argsort(-scores, axis=None, kind="stable")
    descending, found = scores.ravel()[order], np.cumsum(right.ravel()[order])
    f1 = 2 * found / (positives + np.arange(1, len(found) + 1))
    f1[:-1][descending[:-1] == descending[1:]] = 0
    last = f1.argmax()
    return float(descending[last : last + 2].mean())


def macro_f1_thresholds(truth: csr_array, ranking: Ranking, label_counts: np.ndarray) -> np.ndarray:
    """Return a threshold for each label, tuned for macro-F1.

    With only a few positive examples, a label's best cut is mostly noise. It is therefore shrunk
    towards a prior centre that depends on the label's training frequency. The result is a mean of
    all cuts, each weighted by its nearness to the centre and by its F1 on those examples.
    """
    cuts = _cuts(ranking.scores, hits(truth, ranking, ranking.labels.shape[1]))
    outcomes, places = Outcomes.of(truth, ranking, cuts), np.arange(_CUTS)
    centres = _centres(outcomes, label_counts)
    labels = np.flatnonzero(outcomes.both[:, 0])
    true = outcomes.true[labels, None]
    f1 = Tally(true, outcomes.predicted[labels], outcomes.both[labels]).f1
    nearness = -0.5 * ((places - centres[labels, None]) / _SPREAD) ** 2
    weights = softmax(nearness + _WEIGHT_OF_A_POSITIVE * true * f1, axis=1)
    # Near either end of the range, most cuts lie on one side of the centre and bias the mean. This
    # term removes that bias.
    pull = (softmax(nearness, axis=1) @ places - centres[labels]) / (1 + np.ptp(true * f1, axis=1))
    centres[labels] = weights @ places - pull
    return np.interp(centres[: len(label_counts)], places, cuts)


def _cuts(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the cuts, which are quantiles of the scores of the true labels.

    Each is moved halfway to the next lower score, so that a slightly different fit passes it too.
    """
    is_scored = ~_fillers(scores)
    among = scores[right & is_scored] if np.any(right & is_scored) else scores[is_scored]
    quantiles = np.quantile(among, np.linspace(0, 1, _CUTS), method="lower").astype(np.float64)
    distinct = np.unique(scores)
    return (quantiles + distinct[(np.searchsorted(distinct, quantiles) - 1).clip(0)]) / 2


def _fillers(scores: np.ndarray) -> np.ndarray:
    """Mark the lowest score if labels tie at it, as those do that a model never considered.

    A threshold that low would give a label to every example. Scores that are the same for all
    examples are the labels' frequencies, which may tie as well.
    """
    is_lowest = scores == scores.min()
    are_constant = is_lowest.all() or (len(scores) > 1 and np.all(scores == scores[0]))
    return is_lowest & (is_lowest.sum(axis=1).max() > 1 and not are_constant)


def _centres(outcomes: Outcomes, label_counts: np.ndarray) -> np.ndarray:
    """Return each label's prior centre, as a position among the cuts.

    The centres are linear in log frequency. Coordinate search finds the line with the best
    macro-F1, by moving its ends at the rarest and at the most frequent label.
    """
    sizes = np.log1p(label_counts) - np.log1p(label_counts.min())
    shares = np.pad(sizes / (sizes.max() or 1), (0, len(outcomes.true) - len(sizes)))

    def line(ends: tuple[int, int]) -> np.ndarray:
        return ends[0] + shares * (ends[1] - ends[0])

    def worth(ends: tuple[int, int]) -> float:
        return macro_f1_of(outcomes.at(np.rint(line(ends)).astype(int)))

    # Of cuts that do equally well, the highest picks the fewest labels.
    places = range(_CUTS - 1, -1, -1)
    ends = max(((place, place) for place in places), key=worth)
    for _ in range(_ROUNDS):
        ends = max([ends, *((place, ends[1]) for place in places)], key=worth)
        ends = max([ends, *((ends[0], place) for place in places)], key=worth)
    return line(ends)
