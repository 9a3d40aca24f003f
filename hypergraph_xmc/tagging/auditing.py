"""`audit`: the examples that are probably mislabelled, and the labels that are probably one."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.base import clone

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.copies import distinct_rows, first_copies_in
from hypergraph_xmc.classifiers.inputs import training_set, with_content
from hypergraph_xmc.classifiers.spelling import spelt_alike
from hypergraph_xmc.data.confusions import Confusions
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.features.encoder import remembering
from hypergraph_xmc.features.passages import opening
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.metrics.hierarchy import with_ancestors
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, InputWarning
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.search.sparse_products import chosen_products, largest_per_row
from hypergraph_xmc.tagging.classifier import LabelTreeClassifier

_FOLDS, _DEPTH, _LIKELIEST, _LEAST_CHANCE = 5, 100, 10, 1e-6
_PRIOR_ODDS, _LEAST_ODDS = 0.05, 0.002
_LEAST_LISTED, _LEAST_DRAWN = 0.3, 0.01


@dataclass(frozen=True)
class Audit:
    """The result of `audit`.

    Attributes:
        suspects: The columns of `suspects.csv`, with the likeliest mistake first.
        similar_labels: The columns of `similar_labels.csv`, with the most alike first.
        confusions: How much each two labels overlap. `plot_disk` takes it as an overlay.
    """

    suspects: dict[str, list[Any]]
    similar_labels: dict[str, list[Any]]
    confusions: Confusions


def audit(
    X: Any, y: Any = None, *, model: MultiLabelClassifier | None = None, vectors: Any = None
) -> Audit:
    """Check the labels of the corpus X, or of X and y, by five-fold cross-validation.

    Args:
        X, y, vectors: As in `fit`.
        model: An unfitted classifier that gives probabilities, by default a `LabelTreeClassifier`.

    Example:
        >>> import hypergraph_xmc as hx
        >>> kinds = "red", "white", "dry", "old", "cheap", "good", "sweet", "fine"
        >>> texts = [f"{kind} {thing}" for thing in ("wine", "bread") for kind in kinds]
        >>> labels = ["drink"] * 7 + ["food"] * 9
        >>> {name: cells[0] for name, cells in hx.audit(texts, labels).suspects.items()}["text"]
        'fine wine'
    """
    model = LabelTreeClassifier(random_state=0) if model is None else model
    if not model.gives_probabilities:
        raise InputError(f"An audit needs probabilities, and {type(model).__name__} gives none.")
    content, corpus = training_set(X, y, vectors)
    corpus = with_content(corpus, content)
    chances = _out_of_fold(model, corpus)
    # For each label, the probabilities of all labels, summed over its examples.
    sums, counts = csr_array(corpus.labels.T @ chances), frequencies(corpus.labels)
    overlaps = _overlaps(sums)
    if corpus.vocabulary:  # A label is meant to overlap with its ancestors.
        above = with_ancestors(corpus.vocabulary.parents, corpus.vocabulary.parents)
        overlaps -= overlaps * (above + above.T > 0)
    strong = sparse.triu(overlaps * (overlaps >= _LEAST_DRAWN), 1, "coo")
    return Audit(
        _suspects(corpus, chances, sums, counts),
        _similar_labels(corpus, overlaps, counts),
        Confusions(corpus.label_names, np.stack(strong.coords, axis=1), strong.data),
    )


def _out_of_fold(model: MultiLabelClassifier, corpus: Corpus) -> csr_array:
    """Score each example by a model that has seen neither it nor its near copies."""
    firsts = first_copies_in(corpus)
    if len(distinct := distinct_rows(firsts)) < 2 * _FOLDS:
        raise InputError(f"An audit needs at least {2 * _FOLDS} distinct labelled examples.")
    folds = np.zeros(len(firsts), int)
    folds[generator(model.random_state).permutation(distinct)] = np.arange(len(distinct)) % _FOLDS
    column_of, parts = positions_of(corpus.label_ids), []
    # What is unusual in one fold says nothing of the corpus.
    quietly = warnings.catch_warnings(action="ignore", category=InputWarning)
    with quietly, remembering(), progress.stage("cross-validating", _FOLDS) as report:
        for fold in range(_FOLDS):
            is_held = folds[firsts] == fold
            fitted = clone(model).fit(corpus.subset(~is_held))
            ranking = fitted.rank(corpus.subset(is_held), _DEPTH)
            columns = np.array([column_of[label] for label in fitted.label_ids_])[ranking.labels]
            rows = np.repeat(np.flatnonzero(is_held), columns.shape[1])
            parts.append((ranking.scores.ravel(), rows, columns.ravel()))
            report(1)
    scores, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((scores.astype(float), (rows, columns)), corpus.labels.shape)


def _by_confusion(
    truth: csr_array, chances: csr_array, sums: csr_array, counts: np.ndarray
) -> np.ndarray:
    """Return how often each given label is exchanged with its example's likeliest ones."""
    likeliest = largest_per_row(chances, _LIKELIEST)
    shares = sparse.diags_array(1 / likeliest.sum(axis=1).clip(_LEAST_CHANCE)) @ likeliest
    exchanges = sparse.diags_array(1 / (counts + chances.sum(axis=0) + 1)) @ (sums + sums.T)
    return chosen_products(rows_of(shares), rows_of(exchanges.sorted_indices()), truth)


def _suspects(
    corpus: Corpus, chances: csr_array, sums: csr_array, counts: np.ndarray
) -> dict[str, list[Any]]:
    """List the examples in which another label is likelier than one of their own.

    The odds of a mistake are the ratio of the two probabilities, times the usual probability of
    the given label in its own examples. So a label that is hard to learn is not blamed for it.
    Their prior is that a mistake is rare, and falls on any label alike.
    """
    truth, usual = corpus.labels, sums.diagonal() / (counts + 1)
    rows, others = entry_rows(truth), chances - chances * truth
    rivals, suggested = others.max(axis=1).toarray().ravel()[rows], others.argmax(axis=1)
    own = np.maximum(chances[rows, truth.indices], _LEAST_CHANCE)
    # A model is often too sure between labels that are alike, so it gets a second opinion.
    tempered = np.sqrt(own * _by_confusion(truth, chances, sums, counts).clip(_LEAST_CHANCE))
    odds = rivals / tempered * usual[truth.indices] * _PRIOR_ODDS / max(1, corpus.n_labels - 1)
    order = np.argsort(-odds, kind="stable")
    order = order[((rivals > own) & (odds >= _LEAST_ODDS))[order]]
    order = order[np.sort(np.unique(rows[order], return_index=True)[1])]
    found, names = rows[order].tolist(), np.array(corpus.label_names, object)
    return {
        "example": [corpus.example_ids[row] for row in found] if corpus.example_ids else found,
        "label": names[truth.indices[order]].tolist(),
        "suggested": names[suggested[found]].tolist(),
        "score": list(map(rounded, (odds / (1 + odds))[order])),
        "text": [opening(corpus.texts[row]) if corpus.texts else "" for row in found],
    }


def _overlaps(sums: csr_array) -> csr_array:
    """Return how likely two labels are in each other's examples, against in their own.

    It is about 1 for two names of one thing, however unequally they are used. One example's worth
    of doubt keeps rare labels from overlapping by chance.
    """
    scale = sparse.diags_array((sums.diagonal() + 1) ** -0.5)
    return csr_array(scale @ (sums * sums.T).sqrt() @ scale).minimum(1)


def _similar_labels(
    corpus: Corpus, overlaps: csr_array, counts: np.ndarray
) -> dict[str, list[Any]]:
    used = np.flatnonzero(counts).tolist()
    names = tuple(corpus.label_names[label] for label in used)
    alike = {(used[one], used[other]) for one, other in spelt_alike(names, names) if one < other}
    close = sparse.triu(overlaps >= _LEAST_LISTED, 1, "coo").coords
    pairs = alike | {*zip(*(side.tolist() for side in close), strict=True)}
    order = sorted(pairs, key=lambda pair: (-overlaps[pair], pair))
    # The rarer label comes first, as in `--merge OLD=NEW`.
    rows = [sorted(pair, key=counts.__getitem__) for pair in order]
    return {
        "label": [corpus.label_names[rare] for rare, _ in rows],
        "other": [corpus.label_names[other] for _, other in rows],
        "score": [round(float(overlaps[pair]), 4) for pair in order],
        "examples": [int(counts[rare]) for rare, _ in rows],
        "other_examples": [int(counts[other]) for _, other in rows],
        "spelt_alike": [pair in alike for pair in order],
    }
