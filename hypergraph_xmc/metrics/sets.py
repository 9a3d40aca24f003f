"""Measures of predicted sets of labels. Both arguments are examples × labels 0/1 matrices."""

from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.matrices import binary, with_width
from hypergraph_xmc.runtime.errors import InputError


class Tally(NamedTuple):
    """For each label, the examples where it is true, where it is predicted, and where both."""

    true: np.ndarray
    predicted: np.ndarray
    both: np.ndarray

    @property
    def f1(self) -> np.ndarray:
        """The harmonic mean of precision and recall."""
        return 2 * self.both / np.maximum(self.true + self.predicted, 1)


def tally(truth: Any, predicted: Any) -> Tally:
    """Count by label. The narrower matrix is padded."""
    true, chosen = binary(truth, "truth"), binary(predicted, "prediction")
    if true.shape[0] != chosen.shape[0]:
        raise InputError(
            f"The truth has {true.shape[0]:,} rows, and the prediction {chosen.shape[0]:,}."
        )
    width = max(true.shape[1], chosen.shape[1])
    true, chosen = with_width(true, width), with_width(chosen, width)
    counts = (np.bincount(part.indices, minlength=width) for part in (true, chosen, true * chosen))
    return Tally(*counts)


def hamming_loss(truth: Any, predicted: Any) -> float:
    """Return the share of (example, label) pairs that are wrong."""
    true, chosen, both = tally(truth, predicted)
    return float((true + chosen - 2 * both).sum() / max(1, np.shape(truth)[0] * len(true)))


def micro_f1(truth: Any, predicted: Any) -> float:
    """Return F1 over all (example, label) pairs."""
    return float(Tally(*np.sum(tally(truth, predicted), axis=1)).f1)


def macro_f1(truth: Any, predicted: Any) -> float:
    """Return the mean F1 of the labels that are true or predicted at least once."""
    counts = tally(truth, predicted)
    return float(counts.f1.sum() / max(1, np.count_nonzero(counts.true + counts.predicted)))
