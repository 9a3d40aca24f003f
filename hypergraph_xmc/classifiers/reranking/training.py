"""Training a re-ranker on examples that the trees and the witnesses have not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.classifiers.copies import distinct_rows, first_copies
from hypergraph_xmc.classifiers.reranking.evidence import Evidence
from hypergraph_xmc.classifiers.reranking.judge import Judge, calibration_of
from hypergraph_xmc.classifiers.reranking.material import Lesson, Material
from hypergraph_xmc.classifiers.reranking.panel import KEPT, Hearing
from hypergraph_xmc.classifiers.reranking.reranker import Reranker
from hypergraph_xmc.classifiers.reranking.testimony import are_right, best_first
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.inner_products import Best

_FEWEST_EXAMPLES, _FEWEST_OF_EITHER_OUTCOME = 500, 30
_MOST_HIDDEN, _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE = 8000, 0.05, 0.2
_ROWS_PER_HEARING = 256

# A function that takes queries, a count and the number of a tree, and returns that tree's best
# labels.
TreeSearch = Callable[[Rows, int, int], Best]


class Trial(NamedTuple):
    """The judge's training data: the hidden rows, their hearing, and which candidates are right."""

    rows: np.ndarray
    hearing: Hearing
    right: np.ndarray


def hide_examples(firsts: np.ndarray, n_trees: int, random: Generator) -> np.ndarray:
    """Return the tree that each example is hidden from, or −1. It follows its first copy."""
    hidden_from, distinct = np.full(len(firsts), -1), distinct_rows(firsts)
    if len(firsts) >= _FEWEST_EXAMPLES:
        share = min(n_trees * _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE)
        hidden = random.choice(
            distinct, min(int(share * len(distinct)), _MOST_HIDDEN), replace=False
        )
        hidden_from[hidden] = np.arange(len(hidden)) % n_trees
    return hidden_from[firsts]


def train_reranker(
    material: Material,
    hidden_from: np.ndarray,
    search: TreeSearch,
    boosts: np.ndarray,
    random: Generator,
    pool: Pool,
) -> tuple[Evidence, Reranker, Trial | None]:
    """Return the evidence, the re-ranker, and the judge's training data if there is a judge."""
    is_hidden = hidden_from >= 0
    mentions, trial = material.mentions(np.flatnonzero(~is_hidden), pool), None
    if is_hidden.any():
        lesson = material.lesson(is_hidden, mentions, random, pool)
        trial = _hear_hidden(material, lesson, hidden_from, search, pool)
        mentions = material.mentions(np.flatnonzero(is_hidden), pool, mentions)
    evidence, panel = material.witnesses(material.records, mentions, random, pool)
    if trial is None or min(trial.right.sum(), (~trial.right).sum()) < _FEWEST_OF_EITHER_OUTCOME:
        return evidence, Reranker(panel, None, np.array([1.0, 0.0])), None
    candidates, clues, chances = trial.hearing
    judge = Judge.fit(clues, chances, trial.right, random, pool)
    calibration = calibration_of(judge.log_odds(clues) + boosts[candidates], trial.right)
    return evidence, Reranker(panel, judge, calibration), trial


def _hear_hidden(
    material: Material, lesson: Lesson, hidden_from: np.ndarray, search: TreeSearch, pool: Pool
) -> Trial:
    def hear(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        examples = material.examples(rows)
        labels, scores = search(examples.rows, lesson.panel.width(KEPT), hidden_from[rows[0]])
        scores[lesson.forgotten[labels]] = 0
        leading = best_first(labels, scores, labels.shape[1])
        hearing = lesson.panel.hear(lesson.evidence, examples, leading, KEPT)
        return rows, are_right(material.truth[rows], hearing.candidates), *hearing

    distinct = distinct_rows(first_copies(material.texts, len(hidden_from)))
    by_tree = (distinct[hidden_from[distinct] == tree] for tree in range(hidden_from.max() + 1))
    tasks = [rows[part] for rows in by_tree for part in batches(len(rows), 1, _ROWS_PER_HEARING)]
    rows, right, *hearing = map(np.concatenate, zip(*pool.map(hear, tasks), strict=True))
    return Trial(rows, Hearing(*hearing), right)
