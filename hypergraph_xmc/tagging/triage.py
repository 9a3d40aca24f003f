"""`triage` and `drift`: what is safe to accept, what needs a person, and what is odd."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.inputs import loaded
from hypergraph_xmc.classifiers.thresholds import Rule
from hypergraph_xmc.data.matrices import entries_where, entry_rows
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.features.content import content_of
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_integer, check_real
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.tagging.review_order import review_order
from hypergraph_xmc.tagging.track_record import FALSE_ALARMS, TrackRecord


@dataclass(frozen=True)
class Drift:
    """Whether a batch is like the training examples.

    Attributes:
        p_value: How often a batch like them would fit the labels as badly as this one.
        misfits: The rows that fit no label, the worst first.
    """

    p_value: float
    misfits: np.ndarray

    @classmethod
    def of(cls, record: TrackRecord, ranking: Ranking) -> Self:
        """Judge a batch by its ranking."""
        supports = cast(np.ndarray, ranking.supports)
        rows = np.flatnonzero(are_misfits(record, ranking))
        return cls(record.drift(supports), rows[np.argsort(supports[rows], kind="stable")])

    @property
    def found(self) -> bool:
        """Whether the batch has drifted. That is said of at most one ordinary batch in twenty."""
        return self.p_value <= FALSE_ALARMS


@dataclass(frozen=True)
class Triage:
    """The result of `triage`. Each example has accepted labels, or else it is under review.

    Attributes:
        threshold: The score from which labels are accepted, or None if nothing can be promised.
        accepted: The scores of the accepted labels, as an examples × labels matrix.
        review: The rows that need a person, the most instructive first.
        ranking: Every example's best labels.
        drift: A `Drift`. If it is found, the promise may not hold.
    """

    threshold: float | None
    accepted: csr_array
    review: np.ndarray
    ranking: Ranking
    drift: Drift


class Promise(NamedTuple):
    """A model, and the score from which its labels have some precision, if there is one."""

    model: MultiLabelClassifier
    threshold: float | None

    @classmethod
    def of(cls, model: MultiLabelClassifier, precision: float) -> Self:
        """Find the threshold, or warn of what it would take."""
        if not 0 < check_real("precision", precision) < 1:
            raise InputError(
                f"precision is a share between 0 and 1, such as 0.95; got {precision}."
            )
        if (threshold := _required_record(model).threshold(precision)) is None:
            highest = _required_record(model).highest_precision()
            warn(
                f"A precision of {100 * precision:g}% cannot be promised yet, so nothing is "
                f"accepted. That takes at least about {examples_needed(model, precision):,} more "
                "labelled examples."
                + (f" The most that can be promised now is {highest:.0%}." if highest else "")
            )
        return cls(model, threshold)

    def accepted(self, examples: Any) -> tuple[csr_array, Ranking]:
        """Return the scores of the accepted labels, and the ranking that they come from."""
        model, rule = self.model, Rule(self.threshold or math.inf)
        chosen, ranking = model._select(model._queries(examples), rule)
        # The record has no text that was read in passages, so it says nothing of those.
        is_safe = np.isfinite(cast(np.ndarray, ranking.supports))
        is_safe &= ~are_misfits(_required_record(model), ranking)
        rows = entry_rows(chosen)
        is_allowed = chosen.indices == ranking.labels[rows, 0] if model.one_label_ else True
        return entries_where(chosen, is_safe[rows] & is_allowed), ranking

    def in_review_order(self, examples: Any, ranking: Ranking, rows: np.ndarray) -> np.ndarray:
        """Put some rows in order, the most instructive first."""
        every = content_of(examples)
        content = tuple(every[row] for row in rows) if isinstance(every, tuple) else every[rows]
        with open_pool(self.model.n_jobs) as pool, progress.stage("ordering"):
            return rows[
                review_order(content, ranking.scores[rows], self.model.features_.text, pool)
            ]


def triage(
    model: MultiLabelClassifier, X: Any, precision: float, *, top_k: int = 5, vectors: Any = None
) -> Triage:
    """Accept as many suggestions as can be promised a precision, and leave the rest to a person.

    The promise holds with 90% confidence, for examples like those that the model was trained on.

    Args:
        model, X: A fitted `LabelTreeClassifier`, and the examples to label.
        precision: The share of the accepted labels that must be right.
        top_k: The depth of the result's `ranking`, up to 32.
        vectors: The examples' own vectors, if the model was trained with some.

    Example:
        >>> import hypergraph_xmc as hx
        >>> model = hx.LabelTreeClassifier(random_state=0).fit("wordnet-animals")
        >>> test = hx.load_corpus("wordnet-animals", split="test")
        >>> accepted = hx.triage(model, test, precision=0.9).accepted
        >>> right = accepted * model.truth(test)[:, : accepted.shape[1]]
        >>> right.nnz / accepted.nnz > 0.9
        True
    """
    promise, examples = Promise.of(model, precision), loaded(X, vectors)
    depth = check_integer("top_k", top_k, 1)
    accepted, ranking = promise.accepted(examples)
    review = promise.in_review_order(
        examples, ranking, np.flatnonzero(np.diff(accepted.indptr) == 0)
    )
    warn_of_drift((found := Drift.of(_required_record(model), ranking)).p_value)
    return Triage(promise.threshold, accepted, review, ranking.cut(depth), found)


def drift(model: MultiLabelClassifier, X: Any, *, vectors: Any = None) -> Drift:
    """Test whether a batch fits a `LabelTreeClassifier`'s labels as well as held-out examples did.

    Example:
        >>> import hypergraph_xmc as hx
        >>> model = hx.LabelTreeClassifier(random_state=0).fit("wordnet-animals")
        >>> hx.drift(model, hx.load_corpus("wordnet-animals", split="test")).found
        False
    """
    return Drift.of(_required_record(model), model.rank(X, 1, vectors=vectors))


def record_of(model: MultiLabelClassifier) -> TrackRecord | None:
    """Return the record that speaks for a model's present scores, if it has one."""
    return getattr(model, "track_record_", None) if getattr(model, "rerank", False) else None


def _required_record(model: MultiLabelClassifier) -> TrackRecord:
    model._check_fitted()
    if record := record_of(model):
        return record
    if getattr(model, "rerank", False) and model.n_examples_ < 2:
        return TrackRecord.empty()
    raise InputError(
        "This model has no record of how it fares on held-out examples, so it can promise nothing. "
        "Train the default model, label-tree, with this version."
    )


def examples_needed(model: MultiLabelClassifier, precision: float) -> int:
    """Estimate how many more labelled examples it takes to promise a precision."""
    record = _required_record(model)
    count = max(1, record.n_examples) * record.growth_for(precision) - record.n_examples
    # Of a large corpus, only a part is held out.
    count *= max(1, model.n_examples_ / max(1, record.n_examples))
    return math.ceil(float(f"{count:.2g}"))


def are_misfits(record: TrackRecord, ranking: Ranking) -> np.ndarray:
    """Mark the examples with no likely label, and less support than nearly all held-out ones."""
    supports = cast(np.ndarray, ranking.supports)
    return (record.typicality(supports) <= FALSE_ALARMS) & (ranking.scores[:, 0] < 0.5)


def warn_of_drift(p_value: float) -> None:
    """Warn if a batch has drifted."""
    if p_value <= FALSE_ALARMS:
        warn(
            "This batch has drifted: its examples fit the labels worse than those in training did "
            f"(p {'< 0.001' if p_value < 0.001 else f'= {p_value:.3f}'}). The scores may be too "
            "high, and a promised precision may not hold. Look for new subjects among the misfits."
        )
