"""Measures that give a wrong label credit for the ancestors that it shares with a true one."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import binary, with_width
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.metrics.sets import tally
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError


class HierarchicalScores(NamedTuple):
    """Precision, recall and F1 of labels together with their ancestors."""

    precision: float
    recall: float
    f1: float


def hierarchical_scores_at_k(
    truth: Any, ranking: Ranking, k: int, parents: Any
) -> HierarchicalScores:
    """Compare the first k labels and the true ones, each with all their ancestors.

    Counts are summed over the examples before they are divided (Kiritchenko et al., 2005).
    `parents` is as in `Vocabulary`: it may have cycles, and several parents for a label.

    Example:
        >>> parents = [[0, 0, 0], [1, 0, 0], [1, 0, 0]]
        >>> hierarchical_scores_at_k([[0, 1, 0]], Ranking([[2]], [[0.9]]), 1, parents)
        HierarchicalScores(precision=0.5, recall=0.5, f1=0.5)
    """
    true, parents = binary(truth, "truth"), binary(parents, "matrix of parents")
    labels = ranking.labels[:, : check_integer("k", k, 1)]
    count = parents.shape[0]
    if parents.shape[1] != count or max(true.shape[1], labels.max(initial=0) + 1) > count:
        raise InputError("The matrix of parents needs a row and a column for every label.")
    places = np.arange(len(labels)).repeat(labels.shape[1]), labels.ravel()
    ranked = csr_array((np.ones(labels.size, np.float32), places), (len(labels), count))
    counts = tally(*(_with_ancestors(one, parents) for one in (with_width(true, count), ranked)))
    wanted, given, both = np.sum(counts, axis=1).tolist()
    return HierarchicalScores(
        both / max(given, 1), both / max(wanted, 1), 2 * both / max(given + wanted, 1)
    )


def _with_ancestors(labels: csr_array, parents: csr_array) -> csr_array:
    newest = labels
    while newest.nnz:
        newest = (binary(newest @ parents, "ancestors") > labels).astype(np.float32)
        labels = labels + newest
    return labels
