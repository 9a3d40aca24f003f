"""Measures of each example's ranked labels against its true ones."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.matrices import binary, entry_rows, with_width
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError


def _true_labels(truth: Any) -> csr_array:
    return truth.membership if isinstance(truth, Truth) else binary(truth, "truth")


def hits(truth: Any, ranking: Ranking, k: int) -> np.ndarray:
    """Return whether each of the first k ranked labels of each example is true."""
    true = _true_labels(truth)
    if true.shape[0] != len(ranking) or not len(ranking):
        raise InputError(f"The truth has {true.shape[0]:,} rows, and the ranking {len(ranking):,}.")
    labels = ranking.labels[:, : check_integer("k", k, 1)]
    true = with_width(true, max(true.shape[1], labels.max() + 1))
    return true[np.arange(len(labels))[:, None], labels].toarray() > 0


def precision_at_k(truth: Any, ranking: Ranking, k: int) -> float:
    """Return the mean share of true labels among the first k, dividing by k even if fewer exist.

    `truth` is an examples × labels 0/1 matrix, or a `Truth`.

    Example:
        >>> precision_at_k([[1, 0, 1]], Ranking([[2, 1]], [[0.9, 0.4]]), 2)
        0.5
    """
    return float(hits(truth, ranking, k).sum(axis=1).mean() / k)


def recall_at_k(truth: Any, ranking: Ranking, k: int) -> float:
    """Return the mean share of an example's labels among the first k; 0 where it has none."""
    counts = np.diff(_true_labels(truth).indptr)
    return float(np.mean(hits(truth, ranking, k).sum(axis=1) / counts.clip(1)))


def _discounts(count: int) -> np.ndarray:
    return 1 / np.log2(np.arange(count) + 2)


def _ideal_gains(true: csr_array, k: int) -> np.ndarray:
    """Return each example's best possible DCG, or 1 where it has no label."""
    counts = np.diff(true.indptr).clip(1, k)
    return np.cumsum(_discounts(counts.max()))[counts - 1]


def ndcg_at_k(truth: Any, ranking: Ranking, k: int) -> float:
    """Return the normalised discounted cumulative gain of the first k labels.

    A true label at rank r gains 1 / log₂(r + 1). Each example's sum is divided by its best possible
    one, and an example without labels scores 0. The result is the mean over the examples.
    """
    found = hits(truth, ranking, k)
    return float(np.mean(found @ _discounts(found.shape[1]) / _ideal_gains(_true_labels(truth), k)))


def coverage_at_k(truth: Any, ranking: Ranking, k: int) -> float:
    """Return the share of the labels in the truth that are ever found among the first k."""
    found = ranking.labels[:, :k][hits(truth, ranking, k)]
    return len(np.unique(found)) / max(1, len(np.unique(_true_labels(truth).indices)))


def inverse_propensities(
    counts: Any, n_examples: int, a: float = 0.55, b: float = 1.5
) -> np.ndarray:
    """Return each label's inverse propensity, from its count in training (Jain et al., 2016).

    Example:
        >>> inverse_propensities([1, 1000], 10_000).round(2)
        array([9.21, 1.3 ])
    """
    factor = max(0, np.log(max(1, n_examples)) - 1) * (b + 1) ** a
    return 1 + factor * (np.asarray(counts, np.float64) + b) ** -a


def _share_of_best_gain(
    truth: Any, ranking: Ranking, k: int, weights: Any, *, discounted: bool
) -> float:
    true = _true_labels(truth)
    found = hits(truth, ranking, k)
    weights = np.asarray(weights)
    if weights.ndim != 1 or len(weights) < true.shape[1]:
        raise InputError(f"There must be a weight for each of the {true.shape[1]:,} labels.")
    rows, places = np.nonzero(found)
    true_rows, true_weights = entry_rows(true), weights[true.indices]
    heaviest_first = true_weights[np.lexsort((-true_weights, true_rows))]
    true_places = np.arange(true.nnz) - true.indptr[true_rows]

    def total(gains: np.ndarray, rows: np.ndarray, places: np.ndarray) -> float:
        if discounted:
            gains = gains / np.log2(places + 2) / _ideal_gains(true, k)[rows]
        return float(gains[places < k].sum())

    best = total(heaviest_first, true_rows, true_places)
    return total(weights[ranking.labels[rows, places]], rows, places) / best if best else 0.0


def psp_at_k(truth: Any, ranking: Ranking, k: int, weights: Any) -> float:
    """Return precision weighted by `inverse_propensities`, as a share of the best possible."""
    return _share_of_best_gain(truth, ranking, k, weights, discounted=False)


def psndcg_at_k(truth: Any, ranking: Ranking, k: int, weights: Any) -> float:
    """Return nDCG weighted by `inverse_propensities`, as a share of the best possible."""
    return _share_of_best_gain(truth, ranking, k, weights, discounted=True)
