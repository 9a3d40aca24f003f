"""Measures against a true hierarchy: of a taxonomy, and of labels that are nearly right."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.label_tree import Taxonomy
from hypergraph_xmc.data.matrices import binary, with_width
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.metrics.sets import tally
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError


def parent_accuracy(truth: Iterable[tuple[str, str]], taxonomy: Taxonomy) -> float:
    """Return the share of labels whose parent is one of their true ones.

    `truth` lists (child, parent) names. Only labels with a true parent in the taxonomy are scored.

    Example:
        >>> taxonomy = Taxonomy([-1, 0, 0], ("animal", "dog", "pug"))
        >>> parent_accuracy([("dog", "animal"), ("pug", "dog")], taxonomy)
        0.5
    """
    parent_of = dict(taxonomy.pairs())
    pairs = {(child, parent) for child, parent in truth if {child, parent} <= parent_of.keys()}
    if not pairs:
        raise InputError("No true (child, parent) pair names two labels of the taxonomy.")
    children = {child for child, _ in pairs}
    return sum((child, parent_of[child]) in pairs for child in children) / len(children)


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
    counts = tally(*(with_ancestors(one, parents) for one in (with_width(true, count), ranked)))
    wanted, given, both = np.sum(counts, axis=1).tolist()
    return HierarchicalScores(
        both / max(given, 1), both / max(wanted, 1), 2 * both / max(given + wanted, 1)
    )


def with_ancestors(labels: csr_array, parents: csr_array) -> csr_array:
    """Add to each row's labels all of their ancestors."""
    newest = labels
    while newest.nnz:
        newest = (binary(newest @ parents, "ancestors") > labels).astype(np.float32)
        labels = labels + newest
    return labels
