"""Measures of each example's ranked labels against its true ones."""

from typing import Any

import numpy as np

from hypergraph_xmc.core.graph import Truth
from hypergraph_xmc.core.matrices import binary, with_width
from hypergraph_xmc.core.ranking import Ranking
from hypergraph_xmc.runtime.errors import InputError, check_integer


def hits(truth: Any, ranking: Ranking, k: int) -> np.ndarray:
    """Return whether each of the first k ranked labels of each example is true."""
    true = truth.membership if isinstance(truth, Truth) else binary(truth, "truth")
    if true.shape[0] != len(ranking) or not len(ranking):
        raise InputError(f"The truth has {true.shape[0]:,} rows, and the ranking {len(ranking):,}.")
    labels = ranking.labels[:, : check_integer("k", k, 1)]
    true = with_width(true, max(true.shape[1], labels.max() + 1))
    return true[np.arange(len(labels))[:, None], labels].toarray() > 0


def precision_at_k(truth: Any, ranking: Ranking, k: int) -> float:
    """Return the mean share of true labels among the first k; a shorter ranking still counts k.

    `truth` is an examples × labels 0/1 matrix, or a `Truth`.

    Example:
        >>> precision_at_k([[1, 0, 1]], Ranking([[2, 1]], [[0.9, 0.4]]), 2)
        0.5
    """
    return float(hits(truth, ranking, k).sum(axis=1).mean() / k)
