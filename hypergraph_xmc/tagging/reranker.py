"""The re-ranker: from the features of a candidate to the probability that it is right.

It is trained on examples that are held out from a tree and from the evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.inputs import distinct_rows, first_copies
from hypergraph_xmc.classifiers.queries import some_of
from hypergraph_xmc.classifiers.thresholds import micro_f1_threshold
from hypergraph_xmc.classifiers.trees.forest import CANDIDATES
from hypergraph_xmc.data.matrices import entries_where
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, part, stored
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.solvers.boosting import BoostedTrees, Boosting, boost
from hypergraph_xmc.tagging.candidates import Candidates, Evidence
from hypergraph_xmc.tagging.evidence.names import Mentions
from hypergraph_xmc.tagging.evidence.source import are_right, best_first
from hypergraph_xmc.tagging.gathering import TrainingSet, counted, gathered, uncounted_mentions

# Most candidates are clearly wrong, so those are subsampled and given larger weights.
_LEAST_RATE, _RATE_PER_CHANCE = 0.2, 20
_RIGHT_PER_TREE, _FEWEST_TREES, _MOST_TREES = 60, 10, 200
_DEPTH, _LEARNING_RATE, _PENALTY = 5, 0.1, 20.0
# A feature that hardly varies among the held-out examples may still differ once the model has
# learned from them too. Scaled up by its tiny spread, that would outweigh all other features.
_LEAST_SPREAD = 0.5
_FEWEST_EXAMPLES, _FEWEST_OF_EITHER_OUTCOME = 500, 30
_MOST_HELD_OUT, _SHARE_PER_TREE, _LARGEST_SHARE = 8000, 0.05, 0.2
_ROWS_PER_TASK = 256
# This share of the held-out examples' labels should have no training example, so that the re-ranker
# learns to find such zero-shot labels.
_UNSEEN_SHARE = 0.04

# A function that takes queries, a count and the number of a tree, and returns that tree's best
# labels.
TreeSearch = Callable[[Rows, int, int], Best]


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


class Validation(NamedTuple):
    """The held-out examples' candidates, which of them are right, and how many labels are true."""

    candidates: Candidates
    right: np.ndarray
    positives: int


def hold_out(firsts: np.ndarray, n_trees: int, random: Generator) -> np.ndarray:
    """Return the tree that must not see each example, or −1. An example follows its first copy."""
    held_out, distinct = np.full(len(firsts), -1), distinct_rows(firsts)
    if len(firsts) >= _FEWEST_EXAMPLES:
        share = min(n_trees * _SHARE_PER_TREE, _LARGEST_SHARE)
        rows = random.choice(
            distinct, min(int(share * len(distinct)), _MOST_HELD_OUT), replace=False
        )
        held_out[rows] = np.arange(len(rows)) % n_trees
    return held_out[firsts]


def evidence_and_validation(
    data: TrainingSet,
    truth: csr_array,
    held_out: np.ndarray,
    search: TreeSearch,
    random: Generator,
    pool: Pool,
) -> tuple[Evidence, Validation | None]:
    """Return the evidence of all examples, and the held-out ones' candidates if there are enough.

    `truth` has the rare labels too, which a private model drops from `data`.
    """
    rest = data.take(np.flatnonzero(held_out < 0))
    mentions, validation = counted(uncounted_mentions(data), rest, pool), None
    if np.any(held_out >= 0):
        evidence, unseen = _without_some_labels(rest, mentions, truth[held_out >= 0], random, pool)
        validation = _validation(data, truth, held_out, evidence, unseen, search, pool)
        mentions = counted(mentions, data.take(np.flatnonzero(held_out >= 0)), pool)
    return gathered(data, mentions, pool), validation


def trained_reranker(
    validation: Validation, boosts: np.ndarray, random: Generator, pool: Pool
) -> tuple[Reranker, float]:
    """Return the re-ranker, and the threshold on its probabilities with the best micro-F1."""
    candidates, right, positives = validation
    reranker = Reranker.fit(candidates, right, boosts, random, pool)
    return reranker, micro_f1_threshold(reranker.chances(candidates, boosts), right, positives)


def _without_some_labels(
    data: TrainingSet, mentions: Mentions | None, wanted: csr_array, random: Generator, pool: Pool
) -> tuple[Evidence, np.ndarray]:
    """Gather evidence as if some rare labels of the held-out examples had none, and mark those."""
    known, uses = frequencies(data.labels), frequencies(wanted)
    unseen = np.zeros(len(known), bool)
    # Only a name can find a zero-shot label, and only if there is one does the model need to.
    if mentions and not np.all(known + uses > 0):
        order = np.argsort(known * random.uniform(0.5, 1.5, len(known)), kind="stable")
        unseen[order[np.cumsum(uses[order]) - uses[order] < _UNSEEN_SHARE * uses.sum()]] = True
        unseen &= known > 0
    labels = entries_where(data.labels, ~unseen[data.labels.indices])
    mentions = mentions and mentions.forgetting(unseen)
    return gathered(replace(data, labels=labels), mentions, pool), unseen


def _validation(
    data: TrainingSet,
    truth: csr_array,
    held_out: np.ndarray,
    evidence: Evidence,
    unseen: np.ndarray,
    search: TreeSearch,
    pool: Pool,
) -> Validation | None:
    def described(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        examples = some_of(data.examples, rows)
        labels, scores = search(examples.rows, evidence.width(CANDIDATES), held_out[rows[0]])
        scores[unseen[labels]] = 0
        found = evidence.candidates(
            examples, best_first(labels, scores, labels.shape[1]), CANDIDATES
        )
        return rows, are_right(truth[rows], found.labels), *found

    distinct = distinct_rows(first_copies(data.examples.texts, len(held_out)))
    by_tree = (distinct[held_out[distinct] == tree] for tree in range(held_out.max() + 1))
    tasks = [rows[part] for rows in by_tree for part in batches(len(rows), 1, _ROWS_PER_TASK)]
    rows, right, *found = map(np.concatenate, zip(*pool.map(described, tasks), strict=True))
    if min(right.sum(), (~right).sum()) < _FEWEST_OF_EITHER_OUTCOME:
        return None
    return Validation(Candidates(*found), right, truth[rows].nnz)
