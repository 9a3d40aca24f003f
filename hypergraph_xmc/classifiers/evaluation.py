"""`evaluate`: every measure of a multi-label classifier, and where it fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.copies import fingerprints_of
from hypergraph_xmc.classifiers.differences import Paired, differences, paired_f1, paired_means
from hypergraph_xmc.classifiers.inputs import (
    aligned_labels,
    examples_in,
    labelled,
    loaded,
    without_labels,
)
from hypergraph_xmc.classifiers.matching import following, matched
from hypergraph_xmc.classifiers.thresholds import (
    FIRST_DEPTH,
    Outcomes,
    Rule,
    candidate_depth,
    macro_f1_of,
)
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import with_values, with_width
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.features.passages import opening
from hypergraph_xmc.io.corpora.labelled import matrix_of_lists
from hypergraph_xmc.metrics import ranking as measures
from hypergraph_xmc.metrics import sets
from hypergraph_xmc.metrics.hierarchy import HierarchicalScores, hierarchical_scores_at_k
from hypergraph_xmc.metrics.sets import Tally, tally
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_integer, check_real
from hypergraph_xmc.runtime.errors import warn

_USUAL_DEPTHS = 1, 3, 5
_THRESHOLDS = np.arange(2, 100, 2) / 100
_WORST_EXAMPLES = 100
# A few equal examples in both sets are usual.
_FLATTERING_SHARE = 0.05


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        scores: The measures, under the keys of `metrics.json`.
        per_label: The columns of `per_label.csv`, with the most often missed label first.
        by_threshold: The columns of `by_threshold.csv`. It is empty if the model gives no
            probabilities.
        worst_examples: The columns of `worst_examples.csv`, with the lowest F1 first.
        confusions: The columns of `confusions.csv`, with the most frequent mistake first.
        differences: The columns of `differences.csv`, if there was a model to compare against.
    """

    scores: dict[str, Any]
    per_label: dict[str, list[Any]]
    by_threshold: dict[str, list[Any]] = field(default_factory=dict)
    worst_examples: dict[str, list[Any]] = field(default_factory=dict)
    confusions: dict[str, list[Any]] = field(default_factory=dict)
    differences: dict[str, list[Any]] = field(default_factory=dict)


def evaluate(
    model: MultiLabelClassifier,
    X: Any,
    y: Any = None,
    *,
    top_k: int = 5,
    threshold: float | None = None,
    propensity: tuple[float, float] = (0.55, 1.5),
    against: MultiLabelClassifier | None = None,
) -> Evaluation:
    """Score a classifier on the corpus X, or on X and y. Labels that it lacks count as misses.

    If the corpus's vocabulary has parents, or else the model's, hierarchical measures are added.
    They give partial credit for a related label.

    Args:
        model, X, y: A fitted classifier, and what to test it on.
        top_k: Rankings are scored at 1, 3, 5 and this depth, which `per_label` uses.
        threshold: The threshold passed to the model's `predict`, for F1 and Hamming loss.
        propensity: The parameters A and B of the propensity model of Jain et al. (2016).
        against: An older model. The result then says whether `model` is better, and where worse.
    """
    model._check_fitted()
    content, corpus = labelled(X, y)
    examples = without_labels(examples_in(X, corpus))
    model, corpus = matched(model, corpus)
    truth = model.truth(corpus)
    depths = sorted({*_USUAL_DEPTHS, check_integer("top_k", top_k, 1)})
    a, b = (check_real("propensity", value, positive=True) for value in propensity)
    rule, by_threshold = model._rule(threshold), {}
    chosen, ranked = _selected(model, examples, rule)
    ranking, used, sizes = ranked(depths[-1]), rule.common, np.diff(chosen.indptr)
    if model.gives_probabilities:
        depth = max(candidate_depth(truth.nnz / corpus.n_examples), int(sizes.max()))
        by_threshold = _by_threshold(truth, ranked(depth), used)
    with progress.stage("scoring"):
        counts = np.pad(model.label_counts_, (0, truth.shape[1] - len(model.label_ids_)))
        weights = measures.inverse_propensities(counts, model.n_examples_, a, b)
        scores: dict[str, Any] = {"examples": corpus.n_examples, "labels": len(model.label_ids_)}
        if np.all(np.diff(truth.indptr) == 1):
            scores["accuracy"] = measures.precision_at_k(truth, ranking, 1)
        scores |= ranking_scores(truth, ranking, depths, weights) | {
            "micro_f1": sets.micro_f1(truth, chosen),
            "macro_f1": sets.macro_f1(truth, chosen),
            "hamming_loss": sets.hamming_loss(truth, chosen),
            "threshold": used,
            "empty_share": float(np.mean(sizes == 0)),
            "unseen_share": float(np.mean(counts[truth.indices] == 0)),
        }
        scores |= _unseen_scores(truth, ranking, depths, counts == 0)
        if hierarchy := _hierarchy(model, corpus, truth):
            scores |= _hierarchical_scores(*hierarchy, ranking, depths)
        _, unknown = aligned_labels(corpus, model.label_ids_, model.label_names_)
        names = np.array([*model.label_names_, *(corpus.label_names[at] for at in unknown)], object)
        ids = examples.example_ids if isinstance(examples, Corpus) else None
        texts = content if isinstance(content, tuple) else corpus.texts
        confusions = _confusions(truth, ranking)
        compared: dict[str, list[Any]] = {}
        if against is not None:
            ours = _Answers(truth, chosen, ranking)
            ids_of_all = (*model.label_ids_, *(corpus.label_ids[at] for at in unknown))
            old = _alike(against, model)
            theirs = _answers_of(old, examples, corpus, depths[-1], threshold)
            compared = _compared(ours, theirs, old, ids_of_all, tuple(names), depths)
            scores["verdict"] = compared["verdict"][0]
            _familiar(old, content, "The old model")
        return Evaluation(
            scores | _familiar(model, content),
            _per_label(truth, ranking, top_k, chosen, names, counts, confusions),
            by_threshold,
            _worst_examples(truth, chosen, names, ids, texts),
            _listed(confusions, names, truth.sum(axis=0)),
            compared,
        )


def _selected(
    model: MultiLabelClassifier, examples: Any, rule: Rule
) -> tuple[csr_array, Callable[[int], Ranking]]:
    """Return the picked labels, and a source of rankings that seldom has to ask the model again."""
    queries = model._queries(loaded(examples))
    chosen, first = model._select(queries, rule, FIRST_DEPTH)

    def ranked(depth: int) -> Ranking:
        return first.cut(depth) if depth <= FIRST_DEPTH else model._ranking(queries, depth)

    return with_values(chosen, np.ones(chosen.nnz, np.int32)), ranked


class _Answers(NamedTuple):
    """The true, the picked and the ranked labels of some examples, in one model's columns."""

    truth: csr_array
    chosen: csr_array
    ranking: Ranking

    def shares(self, depths: list[int]) -> np.ndarray:
        """Return each example's P@k and then its recall@k, at each depth."""
        right = measures.hits(self.truth, self.ranking, depths[-1])
        found = np.column_stack([right[:, :k].sum(axis=1) for k in depths])
        return np.hstack([found / depths, found / np.diff(self.truth.indptr).clip(1)[:, None]])


def _alike(old: MultiLabelClassifier, new: MultiLabelClassifier) -> MultiLabelClassifier:
    """Retire and merge the old model's labels as the new one's are, so that this is no gain."""
    old._check_fitted()
    labels = csr_array((0, len(new.label_ids_)))
    named = Corpus(None, labels, new.label_names_, new.label_ids_, vocabulary=new.vocabulary_)
    return following(old, named).set_params()


def _answers_of(
    model: MultiLabelClassifier, examples: Any, corpus: Corpus, depth: int, threshold: float | None
) -> _Answers:
    chosen, ranked = _selected(model, examples, model._rule(threshold))
    return _Answers(model.truth(corpus), chosen, ranked(depth))


def _compared(
    ours: _Answers,
    theirs: _Answers,
    old: MultiLabelClassifier,
    ids: Names,
    names: Names,
    depths: list[int],
) -> dict[str, list[Any]]:
    """Compare two models' answers. `ids` and `names` are those of the columns of our truth."""
    before, extra = aligned_labels(
        Corpus(None, theirs.chosen, old.label_names_, old.label_ids_), ids, names
    )
    truth, after = (with_width(one, before.shape[1]) for one in (ours.truth, ours.chosen))
    f1, by_label = paired_f1(truth, before, after)
    ranked = paired_means(theirs.shares(depths), ours.shares(depths))
    overall = Paired(*map(np.concatenate, zip(f1, ranked, strict=True)))
    headings = [
        "micro_f1",
        "macro_f1",
        *(f"{name}@{k}" for name in ("p", "recall") for k in depths),
    ]
    every_name = np.array([*names, *(old.label_names_[at] for at in extra)], object)
    return differences(headings, overall, every_name, by_label)


def _familiar(
    model: MultiLabelClassifier, content: Content, who: str = "The model"
) -> dict[str, int]:
    """Count the examples that the model was trained on, and warn if they flatter it."""
    if model.fingerprints_ is None:
        return {}
    is_known = np.isin(fingerprints_of(content), model.fingerprints_)
    if is_known.mean() >= _FLATTERING_SHARE:
        warn(
            f"{who} was trained on {is_known.sum():,} of these {len(is_known):,} examples, so "
            "it scores better here than it will on new ones."
        )
    return {"trained_on": int(is_known.sum())}


def ranking_scores(
    truth: csr_array, ranking: Ranking, depths: list[int], weights: np.ndarray
) -> dict[str, float]:
    """Return each measure of rankings at each depth."""
    plain = {
        "p": measures.precision_at_k,
        "recall": measures.recall_at_k,
        "ndcg": measures.ndcg_at_k,
        "coverage": measures.coverage_at_k,
    }
    weighted = {"psp": measures.psp_at_k, "psndcg": measures.psndcg_at_k}
    scores = {f"{name}@{k}": plain[name](truth, ranking, k) for name in plain for k in depths}
    for name, measure in weighted.items():
        scores |= {f"{name}@{k}": measure(truth, ranking, k, weights) for k in depths}
    return scores


def _unseen_scores(
    truth: csr_array, ranking: Ranking, depths: list[int], is_unseen: np.ndarray
) -> dict[str, float]:
    """Return recall@k on the labels that had no training example, if the test set has any."""
    if not (uses := is_unseen[truth.indices].sum()):
        return {}
    found = measures.hits(truth, ranking, depths[-1]) & is_unseen[ranking.labels]
    return {f"unseen_recall@{k}": float(found[:, :k].sum() / uses) for k in depths}


def _hierarchy(
    model: MultiLabelClassifier, corpus: Corpus, truth: csr_array
) -> tuple[csr_array, csr_array] | None:
    """Return the true labels and all labels' parents, in columns that start with the model's."""
    if corpus.vocabulary and corpus.vocabulary.parents.nnz:
        # Ancestors need columns too, even if the model lacks them and no example has them.
        every_label = Corpus(None, eye_array(corpus.n_labels), label_ids=corpus.label_ids)
        moves, _ = aligned_labels(every_label, model.label_ids_, model.label_names_)
        return corpus.labels @ moves, moves.T @ corpus.vocabulary.parents @ moves
    if (vocabulary := getattr(model, "vocabulary_", None)) and vocabulary.parents.nnz:
        parents = vocabulary.parents.copy()
        parents.resize(truth.shape[1], truth.shape[1])
        return truth, parents
    return None


def _hierarchical_scores(
    truth: csr_array, parents: csr_array, ranking: Ranking, depths: list[int]
) -> dict[str, float]:
    found = {k: hierarchical_scores_at_k(truth, ranking, k, parents) for k in depths}
    return {
        f"hierarchical_{name}@{k}": getattr(found[k], name)
        for name in HierarchicalScores._fields
        for k in depths
    }


def _per_label(
    truth: csr_array,
    ranking: Ranking,
    top_k: int,
    chosen: csr_array,
    names: np.ndarray,
    counts: np.ndarray,
    confusions: csr_array,
) -> dict[str, list[Any]]:
    ranked = matrix_of_lists(ranking.labels[:, :top_k].tolist(), len(names))
    in_top, in_set = sets.tally(truth, ranked), sets.tally(truth, chosen)
    misses = in_top.true - in_top.both
    rivals = np.where(np.diff(confusions.indptr) > 0, confusions.argmax(axis=1), -1)
    columns = {
        "label": names,
        "train_examples": counts,
        "test_examples": in_top.true,
        f"missed@{top_k}": misses,
        f"recall@{top_k}": (in_top.both / in_top.true.clip(1)).round(4),
        "predicted": in_set.predicted,
        "precision": (in_set.both / in_set.predicted.clip(1)).round(4),
        "recall": (in_set.both / in_set.true.clip(1)).round(4),
        "f1": in_set.f1.round(4),
        "mistaken_for": np.append(names, "")[rivals],
    }
    order = np.lexsort((-in_top.true, -misses))
    return {name: values[order].tolist() for name, values in columns.items()}


def _confusions(truth: csr_array, ranking: Ranking) -> csr_array:
    """Count, as true labels × others, how often a label was missed and which stood in its place.

    An example with r labels is judged by its top r, and the best wrong one of these is to blame.
    """
    depth = ranking.labels.shape[1]
    right = measures.hits(truth, ranking, depth)
    is_top = np.arange(depth) < np.diff(truth.indptr)[:, None]
    wrong, (found_rows, found_places) = is_top & ~right, np.nonzero(is_top & right)
    rows = np.flatnonzero(wrong.any(axis=1))

    def marked(rows: np.ndarray, places: np.ndarray) -> csr_array:
        return csr_array((np.ones(len(rows)), (rows, ranking.labels[rows, places])), truth.shape)

    missed = truth - marked(found_rows, found_places)
    return csr_array(missed.T @ marked(rows, wrong[rows].argmax(axis=1)))


def _listed(confusions: csr_array, names: np.ndarray, uses: np.ndarray) -> dict[str, list[Any]]:
    pairs = confusions.tocoo()
    columns = {
        "label": names[pairs.row],
        "mistaken_for": names[pairs.col],
        "examples": pairs.data.astype(int),
        "share": (pairs.data / uses[pairs.row]).round(4),
    }
    order = np.lexsort((pairs.col, pairs.row, -pairs.data))
    return {name: values[order].tolist() for name, values in columns.items()}


def _by_threshold(truth: csr_array, ranking: Ranking, used: float | None) -> dict[str, list[Any]]:
    """Return precision, recall and F1 on a grid of thresholds that includes the one `used`."""
    thresholds = _THRESHOLDS if used is None else np.union1d(_THRESHOLDS, [used])
    outcomes = Outcomes.of(truth, ranking, thresholds)
    total = Tally(outcomes.true.sum(), outcomes.predicted.sum(axis=0), outcomes.both.sum(axis=0))
    measures = {
        "precision": total.both / total.predicted.clip(1),
        "recall": total.both / total.true,
        "micro_f1": total.f1,
        "macro_f1": [macro_f1_of(outcomes.at(place)) for place in range(len(thresholds))],
        "labels_per_example": total.predicted / len(ranking),
        "empty_share": np.searchsorted(np.sort(ranking.scores[:, 0]), thresholds) / len(ranking),
    }
    rounded = {name: np.round(values, 4).tolist() for name, values in measures.items()}
    return {"threshold": thresholds.tolist()} | rounded


def _worst_examples(
    truth: csr_array,
    chosen: csr_array,
    names: np.ndarray,
    ids: Sequence[str] | None,
    texts: Sequence[str] | None,
) -> dict[str, list[Any]]:
    """Return the examples with the lowest F1. Ties go to the one with the most mistakes."""
    chosen = with_width(chosen, truth.shape[1])
    counts = tally(truth.T, chosen.T)
    mistakes = counts.true + counts.predicted - 2 * counts.both
    order = np.lexsort((-mistakes, counts.f1))
    rows = order[mistakes[order] > 0][:_WORST_EXAMPLES].tolist()

    def only_in(first: csr_array, second: csr_array) -> list[str]:
        labels = (np.setdiff1d(first[[row]].indices, second[[row]].indices) for row in rows)
        return [" | ".join(names[some]) for some in labels]

    return {
        "example": [ids[row] for row in rows] if ids else rows,
        "f1": counts.f1[rows].round(4).tolist(),
        "text": [opening(texts[row]) if texts else "" for row in rows],
        "missed": only_in(truth, chosen),
        "wrong": only_in(chosen, truth),
    }
