"""Whether one model is better than another on the same examples, overall and for each label."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from hypergraph_xmc.classifiers.thresholds import macro_f1_of
from hypergraph_xmc.metrics.sets import Tally, tally

_RISK = 0.05


class Paired(NamedTuple):
    """Some measures of two models, and the standard error of each difference.

    The error is that of a paired permutation test, in which the two models' answers for an example
    may be swapped. For accuracy, that is McNemar's test.
    """

    old: np.ndarray
    new: np.ndarray
    errors: np.ndarray


def paired_means(old: np.ndarray, new: np.ndarray) -> Paired:
    """Compare the means of measures, given as examples × measures."""
    return Paired(old.mean(axis=0), new.mean(axis=0), np.linalg.norm(new - old, axis=0) / len(old))


def paired_f1(truth: csr_array, old: csr_array, new: csr_array) -> tuple[Paired, Paired]:
    """Compare micro-F1 and macro-F1, and each label's F1. The matrices have the same shape."""
    counts = np.array([tally(truth, old), tally(truth, new)])
    changes = csr_array(new - old, dtype=float)
    gains = changes * truth

    def effects(gains: csr_array, changes: csr_array, counts: np.ndarray) -> csr_array:
        """Return what each example adds to the differences, to first order."""
        mean = Tally(*counts.sum(axis=0))
        sizes = np.maximum(mean.true + mean.predicted, 1) / 2
        return gains @ sparse.diags_array(2 / sizes) - changes @ sparse.diags_array(mean.f1 / sizes)

    def errors(effects: csr_array) -> np.ndarray:
        return np.sqrt((effects * effects).sum(axis=0))

    together, totals = csr_array(np.ones((truth.shape[1], 1))), counts.sum(axis=2, keepdims=True)
    by_label = effects(gains, changes, counts)
    micro = effects(gains @ together, changes @ together, totals)
    used = np.count_nonzero(counts[:, 0] + counts[:, 1], axis=1).clip(1)
    f1 = [Tally(*own).f1 for own in counts]
    overall = [np.append(Tally(*totals[at]).f1, macro_f1_of(Tally(*counts[at]))) for at in range(2)]
    spreads = np.append(errors(micro), errors(by_label @ together) / used.mean())
    return Paired(overall[0], overall[1], spreads), Paired(f1[0], f1[1], errors(by_label))


def differences(
    measures: list[str], overall: Paired, names: np.ndarray, by_label: Paired
) -> dict[str, list[Any]]:
    """Return the columns of `differences.csv`: the overall measures, then the labels that differ.

    With many labels, some differ by chance. So their verdicts keep the share of false ones at 5%
    (Benjamini and Hochberg, 1995), which asks more than their intervals do.
    """
    rows = np.flatnonzero(by_label.errors)
    rows = rows[
        np.argsort(((by_label.new - by_label.old)[rows] / by_label.errors[rows]), stable=True)
    ]
    old, new, errors = (
        np.append(one, own[rows]) for one, own in zip(overall, by_label, strict=True)
    )
    gaps, count = new - old, len(measures)
    p_values = 2 * ndtr(-np.abs(gaps) / errors.clip(1e-12))
    ascending = np.sort(p_values[count:])
    limit = ascending[ascending <= _RISK * np.arange(1, len(rows) + 1) / len(rows)].max(initial=-1)
    is_clear = p_values <= np.repeat([_RISK, limit], [count, len(rows)])
    margins = ndtri(1 - _RISK / 2) * errors
    numbers = {"old": old, "new": new, "difference": gaps}
    numbers |= {"low": (gaps - margins).clip(-1), "high": (gaps + margins).clip(None, 1)}
    return {
        "measure": measures + ["f1"] * len(rows),
        "label": [""] * count + names[rows].tolist(),
        **{name: (values.round(6) + 0).tolist() for name, values in numbers.items()},
        "verdict": np.where(is_clear, np.where(gaps > 0, "better", "worse"), "undecided").tolist(),
    }
