"""Teaching trained label trees a new batch, without their earlier examples."""

from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.inputs import aligned_labels, in_training_order, training_set
from hypergraph_xmc.classifiers.matching import (
    matched,
    own_vocabulary,
    spellings_of,
    warn_of_misspellings,
)
from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.classifiers.trees.forest import Forest
from hypergraph_xmc.classifiers.trees.training import Earlier, Trainer
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.matrices import binary, with_columns_at, with_width
from hypergraph_xmc.data.names import checked_names
from hypergraph_xmc.data.rows import rows_of, unit_rows
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.search.sparse_products import largest_per_row

Model = TypeVar("Model", bound=TreeClassifier)

_FEATURES_PER_ANCHOR = 64
# Examples of a new label get extra weight, because they are few and must change nodes that were
# trained on many earlier examples.
_WEIGHT_OF_A_NEW_LABEL = 3


class Anchors(NamedTuple):
    """Stand-ins for earlier training examples, which keep an update from forgetting them.

    `counts` holds the number of examples that each anchor represents.
    """

    features: csr_array
    labels: csr_array
    counts: np.ndarray

    @staticmethod
    def of_labels(features: csr_array, counts: np.ndarray) -> "Anchors":
        """Make an anchor of each label that has examples, given a row of features for each."""
        seen = np.flatnonzero(counts)
        labels = sparse.eye_array(len(counts), dtype=np.float32, format="csr")[seen]
        return Anchors(unit_rows(features[seen]), labels, counts[seen])


class Update(NamedTuple):
    """A model whose trees have learnt a batch, and what its other parts need to follow them.

    Attributes:
        model: The updated copy.
        features, labels: The batch, in that copy's columns.
        places: The new column of each earlier feature.
        siblings: For each new label, the known one that it stands beside in the first tree.
    """

    model: TreeClassifier
    features: csr_array
    labels: csr_array
    places: np.ndarray
    siblings: np.ndarray


def matched_batch(model: Model, X: Any, y: Any, vectors: Any) -> tuple[Model, Content, Corpus]:
    """Return a copy of the model, and a batch whose subjects and columns are named as its own."""
    content, corpus = training_set(X, y, vectors, spellings_of(model))
    model, corpus = matched(model, corpus)
    unknown = aligned_labels(corpus, model.label_ids_, model.label_names_)[1]
    if corpus.vocabulary:  # A label that it names is meant.
        unknown = np.setdiff1d(unknown, corpus.vocabulary.wordings().labels)
    warn_of_misspellings(tuple(corpus.label_names[at] for at in unknown), model.label_names_)
    if not corpus.labels.nnz:
        raise InputError("All labels of these examples are retired, so there is nothing to learn.")
    content, names = in_training_order(content, corpus.feature_names, model.features_.names)
    return model, content, replace(corpus, feature_names=names)


def with_known_labels(corpus: Corpus, old: TreeClassifier) -> Corpus:
    """Return a batch that has the model's labels and vocabulary, followed by its own."""
    model = copy(old)
    labels = _add_labels(model, corpus)
    named: dict[str, Any] = {"label_names": model.label_names_, "label_ids": model.label_ids_}
    return replace(corpus, labels=labels, vocabulary=model.vocabulary_, **named)


def updated_trees(
    old: TreeClassifier,
    content: Content,
    corpus: Corpus,
    anchors: Anchors | None,
    trainer: Trainer,
    random: Generator,
    pool: Pool,
) -> Update:
    """Return a copy of the model that has the batch's terms and labels, and corrected trees.

    Without `anchors`, they are made from the weights of the leaves.
    """
    model, weights = copy(old), old.forest_.matrix()
    anchors = anchors or _leaf_anchors(old.forest_.trees[0], weights, old.label_counts_)
    labels = _add_labels(model, corpus)
    readable = Privacy.of(keep_records=old.keep_records).readable
    space, given = old.features_.extended(content, old.n_examples_, readable)
    model.features_ = replace(space, names=corpus.feature_names)
    features = model._matrix(model._scaled(given))
    places = np.searchsorted(model.features_.columns, old.features_.columns)
    width = features.shape[1]

    new = np.arange(len(old.label_ids_), labels.shape[1])
    centroids = unit_rows(csr_array(labels.T)[new] @ features)[:, places]
    siblings = _best_siblings(old.forest_, centroids, old.beam_width)
    trees, weights, biases = _grafted(old.forest_.trees, weights, old.forest_.biases, siblings)

    counts = np.pad(old.label_counts_, (0, len(new)))
    own = np.where(labels @ (counts == 0), _WEIGHT_OF_A_NEW_LABEL, 1)
    by_node = with_columns_at(csr_array(weights.T), places, width)
    earlier = Earlier(by_node, biases, len(own), np.concatenate([own, anchors.counts]))
    rows = sparse.vstack([features, with_columns_at(anchors.features, places, width)], "csr")
    targets = sparse.vstack([labels, with_width(anchors.labels, labels.shape[1])], "csr")
    model.forest_ = trainer.correct(trees, rows, targets, earlier, random, pool)

    model.label_counts_ = counts + frequencies(labels)
    model.n_examples_ += corpus.n_examples
    if old.thresholds_ is not None:
        model.thresholds_ = np.pad(old.thresholds_, (0, len(new)), "median")
    return Update(model, features, labels, places, siblings[0])


def _leaf_anchors(tree: LabelTree, weights: csr_array, counts: np.ndarray) -> Anchors:
    leaves = csr_array(weights.T)[tree.leaves].maximum(0)
    return Anchors.of_labels(largest_per_row(leaves, _FEATURES_PER_ANCHOR), counts)


def _add_labels(model: TreeClassifier, corpus: Corpus) -> csr_array:
    """Add the new labels that the batch uses or that its vocabulary lists.

    Return the batch's label matrix in the model's columns.
    """
    is_wanted = (frequencies(corpus.labels) > 0) | (corpus.vocabulary is not None)
    each_label = sparse.diags_array(is_wanted, dtype=np.float32)
    ids, names = model.label_ids_, model.label_names_
    moves, new = aligned_labels(Corpus(None, each_label, label_ids=corpus.label_ids), ids, names)
    model.label_ids_ += tuple(corpus.label_ids[at] for at in new)
    added = tuple(corpus.label_names[at] for at in new)
    model.label_names_ = checked_names(names + added, len(model.label_ids_), "label")
    if model.vocabulary_ or corpus.vocabulary:
        ours = model.vocabulary_ or own_vocabulary(ids, names)
        theirs = corpus.vocabulary or own_vocabulary(corpus.label_ids, corpus.label_names)
        rows = np.full(len(model.label_ids_), -1)
        rows[moves.indices] = np.flatnonzero(np.diff(moves.indptr))
        rows[: 0 if corpus.vocabulary else len(ids)] = -1
        model.vocabulary_ = ours.extended(theirs.take(rows, model.label_ids_))
    return binary(corpus.labels @ moves, "label matrix")


def _best_siblings(forest: Forest, centroids: csr_array, beam: int) -> np.ndarray:
    """Return, as trees × new labels, the known label that each tree gives a new one's centroid."""
    if not centroids.shape[0]:
        return np.empty((len(forest.trees), 0), np.int32)
    queries, trees = rows_of(centroids), range(len(forest.trees))
    return np.array([forest.search(queries, 1, beam, tree)[0][:, 0] for tree in trees])


def _grafted(
    trees: list[LabelTree], weights: csr_array, biases: np.ndarray, siblings: np.ndarray
) -> tuple[list[LabelTree], csr_array, np.ndarray]:
    """Add each new label as a sibling of a known one. `siblings` is trees × new labels.

    A new leaf has no weights and the lowest bias among its siblings, so it is not predicted until
    it has been trained.
    """
    grown, places, all_biases, old_start, new_start = [], [], [], 0, 0
    for tree, beside in zip(trees, siblings, strict=True):
        size = len(tree.parents)
        own = biases[old_start : old_start + size]
        lowest = np.zeros(size, np.float32)
        np.minimum.at(lowest, tree.parents[1:], own[1:])
        new_parents = tree.parents[tree.leaves[beside]]
        parents = np.concatenate([tree.parents, new_parents])
        labels = np.concatenate([tree.labels, tree.n_labels + np.arange(len(beside))])
        # Sorting by parent restores the breadth-first order. The extra −1 is the root's parent.
        order = np.argsort(parents, kind="stable")
        number = np.append(np.argsort(order), -1)
        grown.append(LabelTree(number[parents[order]], labels[order]))
        places.append(new_start + number[:size])
        all_biases.append(np.concatenate([own, lowest[new_parents]])[order])
        old_start, new_start = old_start + size, new_start + len(order)
    moved = with_columns_at(weights, np.concatenate(places), new_start)
    return grown, moved, np.concatenate(all_biases)
