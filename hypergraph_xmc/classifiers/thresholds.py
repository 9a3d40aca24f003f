"""Thresholds for macro-F1, by the tutorial's fixed-threshold and sorting-based searches."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.metrics.ranking import hits
from hypergraph_xmc.metrics.sets import Tally

# A threshold fitted to fewer positives than this does worse than the common one.
_FEWEST_POSITIVES = 10


def micro_f1_threshold(scores: np.ndarray, right: np.ndarray, positives: int) -> float:
    """Return the best single threshold for some candidates, among which some positives lack."""
    order = np.argsort(-scores, axis=None, kind="stable")
    return _best_cut(scores.ravel()[order], right.ravel()[order], positives)


def macro_f1_thresholds(truth: csr_array, ranking: Ranking, label_count: int) -> np.ndarray:
    """Return each label's best threshold. Rare labels share the one that is best for them all."""
    labels = ranking.labels.ravel()
    scores = ranking.scores.ravel().astype(np.float64)
    right = hits(truth, ranking, ranking.labels.shape[1]).ravel()
    positives = np.bincount(truth.indices, minlength=label_count)[:label_count]
    rare = positives < _FEWEST_POSITIVES

    def macro_f1(threshold: float) -> float:
        chosen = scores >= threshold
        predicted = np.bincount(labels[chosen], minlength=label_count)
        both = np.bincount(labels[chosen & right], minlength=label_count)
        f1 = Tally(positives, predicted, both).f1
        return float(f1[rare if right[rare[labels]].any() else ...].sum())

    candidates = np.quantile(scores[right] if right.any() else scores, np.linspace(1, 0, 41))
    thresholds = np.full(label_count, max(candidates, key=macro_f1))
    order = np.lexsort((-scores, labels))
    bounds = np.searchsorted(labels[order], np.arange(label_count + 1))
    for label in np.flatnonzero(~rare):
        if right[entries := order[bounds[label] : bounds[label + 1]]].any():
            thresholds[label] = _best_cut(scores[entries], right[entries], positives[label])
    return thresholds


def _best_cut(descending: np.ndarray, right: np.ndarray, positives: int) -> float:
    f1 = 2 * np.cumsum(right) / (positives + np.arange(1, len(right) + 1))
    f1[:-1][descending[:-1] == descending[1:]] = 0
    last = f1.argmax()
    return float(descending[last : last + 2].mean())
