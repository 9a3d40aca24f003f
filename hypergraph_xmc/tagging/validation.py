"""Candidates of examples that the model has not seen, from which the re-ranker learns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.copies import distinct_rows
from hypergraph_xmc.classifiers.queries import some_of
from hypergraph_xmc.classifiers.trees.forest import CANDIDATES, Forest
from hypergraph_xmc.data.matrices import entries_where
from hypergraph_xmc.data.rows import matrix_of, rows_of, unit_rows
from hypergraph_xmc.features.counting import rows_with
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.solvers.logit import Outcomes
from hypergraph_xmc.tagging.candidates import Candidates, Evidence
from hypergraph_xmc.tagging.evidence.source import are_right, best_first
from hypergraph_xmc.tagging.gathering import (
    Naming,
    TrainingSet,
    counted,
    gathered,
    tallies_of,
    uncounted_naming,
)

# Further folds are held out until there are about this many examples in them.
ENOUGH_EXAMPLES = 1200
FOLDS, _LARGEST_FOLD, _SHARE_PER_TREE = 5, 8000, 0.05
_ROWS_PER_TASK = 256
# This share of the held-out examples' labels should have no training example, so that the re-ranker
# learns to find such zero-shot labels.
_UNSEEN_SHARE = 0.04


class Validation(NamedTuple):
    """The candidates of some held-out examples, in one list.

    Attributes:
        features, chances: As in `Candidates`.
        right, boosts: Whether each is right, and what is added to the log-odds of its label.
        examples: The number of its example.
        positives: The number of labels of each example, among the candidates or not.
        is_staged: Whether each example has only labels whose other examples were set aside.
    """

    features: np.ndarray
    chances: np.ndarray
    right: np.ndarray
    boosts: np.ndarray
    examples: np.ndarray
    positives: np.ndarray
    is_staged: np.ndarray

    @classmethod
    def of(
        cls, found: Candidates, truth: csr_array, boosts: np.ndarray, is_offered: np.ndarray
    ) -> Self:
        """List the candidates whose labels are offered."""
        places = np.nonzero(is_offered[found.labels])
        columns = found.features, found.chances, are_right(truth, found.labels)
        features, chances, right = (column[places] for column in columns)
        by_example = np.diff(truth.indptr), np.zeros(truth.shape[0], bool)
        return cls(features, chances, right, boosts[found.labels[places]], places[0], *by_example)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self | None:
        """Return all these examples, or None if no candidate is right, which teaches nothing."""
        starts = np.cumsum([0, *(len(part.positives) for part in parts)])
        moved = [
            part._replace(examples=part.examples + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        if not any(part.right.any() for part in parts):
            return None
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def judged(self, log_odds: np.ndarray, *, is_exclusive: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates' probabilities, and each example's highest log-odds."""
        outcomes = Outcomes(self.right, self.examples, np.ones(len(self.right)), is_exclusive)
        supports = np.full(len(self.positives), -np.inf)
        np.maximum.at(supports, self.examples, log_odds)
        supports[self.is_staged] = np.nan  # They would pass for new subjects, and so hide drift.
        return outcomes.loss_and_chances(log_odds)[1], supports


def folds_of(firsts: np.ndarray, n_trees: int, random: Generator) -> list[np.ndarray]:
    """Return the rows of each fold. `firsts` is the result of `first_copies`, which are left out.

    Few examples give a whole cross-validation. Many give a single fold, which is so small that each
    of the model's own trees can do without a part of it.
    """
    rows = random.permutation(distinct_rows(firsts))
    count = min(round(FOLDS * ENOUGH_EXAMPLES / max(len(rows), 1)), FOLDS)
    if count > 1:
        folds = [rows[fold::FOLDS] for fold in range(count)]
        return [fold for fold in folds if 0 < len(fold) < len(rows)]
    share = min(n_trees * _SHARE_PER_TREE, 1 / FOLDS)
    return [rows[: min(int(share * len(rows)), _LARGEST_FOLD)]]


def hidden_from(fold: np.ndarray, firsts: np.ndarray, n_trees: int) -> np.ndarray:
    """Return the tree that must not see each example, or −1. An example follows its first copy."""
    trees = np.full(len(firsts), -1)
    trees[fold] = np.arange(len(fold)) % n_trees
    return trees[firsts]


class Trial(NamedTuple):
    """A fold, with the tree that has not seen each example, and the forest of those trees."""

    fold: np.ndarray
    held_out: np.ndarray
    forest: Forest
    beam_width: int


def evidence_and_validation(
    data: TrainingSet,
    truth: csr_array,
    trials: list[Trial],
    boosts: np.ndarray,
    random: Generator,
    pool: Pool,
) -> tuple[Evidence, Validation | None]:
    """Return the evidence of all examples, and the candidates of the held-out ones.

    `truth` has the rare labels too, which a private model drops from `data`.
    """
    naming, parts = uncounted_naming(data), list[Validation]()
    folds = [trial.held_out >= 0 for trial in trials]
    others = ~np.any([np.zeros(data.labels.shape[0], bool), *folds], axis=0)
    tallies = [tallies_of(naming, data.take(np.flatnonzero(one)), pool) for one in (*folds, others)]
    for at, trial in enumerate(trials):
        own = counted(naming, tallies[:at] + tallies[at + 1 :], data.privacy)
        parts += _validated(trial, data, own, truth, boosts, random, pool)
    return gathered(data, counted(naming, tallies, data.privacy), pool), Validation.joined(parts)


def _validated(
    trial: Trial,
    data: TrainingSet,
    naming: Naming,
    truth: csr_array,
    boosts: np.ndarray,
    random: Generator,
    pool: Pool,
) -> list[Validation]:
    """Describe a fold's candidates by the evidence of the rest, which `naming` has counted."""
    rest = data.take(np.flatnonzero(trial.held_out < 0))
    known, uses = frequencies(rest.labels), frequencies(truth[trial.fold])
    # Only a name can find a zero-shot label, and only if there is one does the model need to.
    has_unseen = not frequencies(data.labels).all()
    unseen = _rarest(known, uses, random) & bool(naming and has_unseen)
    labels = entries_where(rest.labels, ~unseen[rest.labels.indices])
    naming = tuple(one.forgetting(unseen) for one in naming)
    evidence = gathered(replace(rest, labels=labels), naming, pool)
    # The final model counts the fold too, which would shift all its scores.
    growth = data.labels.shape[0] / rest.labels.shape[0]
    evidence = replace(evidence, counts=growth * evidence.counts)
    is_known = rows_with(rest.features) > 0
    # The trees were built with the fold, so where they put a label without examples gives it away.
    shuffled = np.arange(len(known), dtype=np.int32)
    shuffled[evidence.counts == 0] = random.permutation(shuffled[evidence.counts == 0])
    is_offered = (known > 0) | has_unseen

    def described(rows: np.ndarray) -> Validation:
        examples = some_of(data.examples, rows)
        if examples.texts:
            # A new text loses the terms that training lacks before it is scaled.
            terms = matrix_of(examples.rows, data.width)
            terms = unit_rows(entries_where(terms, is_known[terms.indices]))
            examples = examples._replace(rows=rows_of(terms))
        width, tree = evidence.width(CANDIDATES), trial.held_out[rows[0]]
        labels, scores = trial.forest.candidates(examples.rows, width, trial.beam_width, tree)
        scores[evidence.counts[labels] == 0] = 0
        leading = best_first(shuffled[labels], scores, labels.shape[1])
        found = evidence.candidates(examples, leading, CANDIDATES)
        own = Validation.of(found, truth[rows], boosts, is_offered)
        return own._replace(is_staged=truth[rows] @ unseen >= own.positives.clip(1))

    trees = trial.held_out[trial.fold]
    by_tree = (np.sort(trial.fold[trees == tree]) for tree in range(trees.max() + 1))
    tasks = [rows[part] for rows in by_tree for part in batches(len(rows), 1, _ROWS_PER_TASK)]
    return pool.map(described, tasks)


def _rarest(known: np.ndarray, uses: np.ndarray, random: Generator) -> np.ndarray:
    """Mark the rare labels whose examples are set aside, given each label's uses in the fold."""
    unseen = np.zeros(len(known), bool)
    order = np.argsort(known * random.uniform(0.5, 1.5, len(known)), kind="stable")
    unseen[order[np.cumsum(uses[order]) - uses[order] < _UNSEEN_SHARE * uses.sum()]] = True
    return unseen & (known > 0)
