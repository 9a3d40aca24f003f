"""`UpdatableTrees`: label trees that learn from new batches without their earlier examples."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.inputs import aligned_labels, labelled, loaded
from hypergraph_xmc.classifiers.matching import matched
from hypergraph_xmc.classifiers.naming import own_vocabulary
from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.classifiers.trees.grafting import grafted
from hypergraph_xmc.classifiers.trees.training import Earlier
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary, entries_where, with_columns_at, with_width
from hypergraph_xmc.data.names import checked_names
from hypergraph_xmc.data.rows import rows_of, unit_rows
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import check_settings
from hypergraph_xmc.search.sparse_products import largest_per_row
from hypergraph_xmc.solvers.linear import weight_matrix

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


class UpdatableTrees(TreeClassifier):
    """Label trees with `partial_fit`."""

    def partial_fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Learn from one more batch, which may bring new terms, features and labels.

        Each new label becomes a sibling of the known label that best fits its examples. Every node
        that the batch reaches is then corrected, while stand-ins for the earlier examples keep its
        old predictions in place. The trees are not rebuilt. If anything fails, the model stays as
        it was.
        """
        if "trees_" not in vars(self):
            return self.fit(X, y, vectors=vectors)
        check_settings(self)
        content, corpus = labelled(X, y)
        model, corpus = matched(self, corpus)
        if not corpus.labels.nnz:
            raise InputError("No example has a label, so there is nothing to learn.")
        with open_pool(self.n_jobs) as pool:
            batch = model._admitted(content, loaded(corpus, vectors))
            model._update(*batch, generator(self.random_state), pool)
        self.__dict__.update(vars(model))
        self._forget(fitted=False)
        return self

    def _anchors(self, weights: csr_array) -> Anchors:
        """Build one anchor per label from its leaf's positive weights, since no example is kept."""
        seen = np.flatnonzero(self.label_counts_)
        leaves = csr_array(weights.T)[self.trees_[0].leaves[seen]].maximum(0)
        features = unit_rows(largest_per_row(leaves, _FEATURES_PER_ANCHOR))
        labels = sparse.eye_array(len(self.label_counts_), dtype=np.float32, format="csr")[seen]
        return Anchors(features, labels, self.label_counts_[seen])

    def _moved_features(self, places: np.ndarray, width: int) -> None:
        """Let a subclass renumber its features to the columns `places`, out of `width` columns."""

    def _placed_labels(self, neighbours: np.ndarray) -> None:
        """Tell a subclass which label each new one became a sibling of in the first tree."""

    def _learn_beyond_trees(
        self, features: csr_array, content: Content, batch: Corpus, random: Generator, pool: Pool
    ) -> None:
        """Update whatever else the model has learnt. The batch has the model's labels."""

    def _update(self, content: Content, corpus: Corpus, random: Generator, pool: Pool) -> None:
        weights, known = self.weights_, self.features_
        anchors = self._anchors(weights)
        labels = self._add_label_names(corpus)
        self.features_, given = known.extended(content, self.n_examples_)
        features = self._matrix(self._scaled(given))
        places, width = np.searchsorted(self.features_.columns, known.columns), features.shape[1]
        if len(new := np.arange(len(self.label_counts_), labels.shape[1])):
            centroids = unit_rows(csr_array(labels.T)[new] @ features)
            weights = self._graft(weights, centroids[:, places])
        self._moved_features(places, width)
        weights = with_columns_at(csr_array(weights.T), places, width)
        anchors = anchors._replace(features=with_columns_at(anchors.features, places, width))
        self._correct(weights, anchors, features, labels, random, pool)
        self.label_counts_ = self.label_counts_ + frequencies(labels)
        self.n_examples_ += corpus.n_examples
        batch = Corpus(None, labels, example_ids=corpus.example_ids, vectors=corpus.vectors)
        self._learn_beyond_trees(features, content, batch, random, pool)

    def _add_label_names(self, corpus: Corpus) -> csr_array:
        """Add the new labels that the batch uses or that its vocabulary lists.

        Return the batch's label matrix in the model's columns.
        """
        is_wanted = (frequencies(corpus.labels) > 0) | (corpus.vocabulary is not None)
        each_label = sparse.diags_array(is_wanted, dtype=np.float32)
        ids, names = self.label_ids_, self.label_names_
        moves, new = aligned_labels(
            Corpus(None, each_label, label_ids=corpus.label_ids), ids, names
        )
        self.label_ids_ += tuple(corpus.label_ids[at] for at in new)
        added = tuple(corpus.label_names[at] for at in new)
        self.label_names_ = checked_names(names + added, len(self.label_ids_), "label")
        if self.vocabulary_ or corpus.vocabulary:
            ours = self.vocabulary_ or own_vocabulary(ids, names)
            theirs = corpus.vocabulary or own_vocabulary(corpus.label_ids, corpus.label_names)
            rows = np.full(len(self.label_ids_), -1)
            rows[moves.indices] = np.flatnonzero(np.diff(moves.indptr))
            rows[: 0 if corpus.vocabulary else len(ids)] = -1
            self.vocabulary_ = ours.extended(theirs.take(rows, self.label_ids_))
        return binary(corpus.labels @ moves, "label matrix")

    def _graft(self, weights: csr_array, centroids: csr_array) -> csr_array:
        queries, trees = rows_of(centroids), range(len(self.trees_))
        searches = (self._searcher.search(queries, 1, self.beam_width, tree) for tree in trees)
        neighbours = np.array([labels[:, 0] for labels, _ in searches])
        self._placed_labels(neighbours[0])
        self.trees_, weights, self.biases_ = grafted(self.trees_, weights, self.biases_, neighbours)
        added = 0, centroids.shape[0]
        self.label_counts_ = np.pad(self.label_counts_, added)
        if self.thresholds_ is not None:
            self.thresholds_ = np.pad(self.thresholds_, added, "median")
        return weights

    def _correct(
        self,
        by_node: csr_array,
        anchors: Anchors,
        features: csr_array,
        labels: csr_array,
        random: Generator,
        pool: Pool,
    ) -> None:
        own = np.where(labels @ (self.label_counts_ == 0), _WEIGHT_OF_A_NEW_LABEL, 1)
        earlier = Earlier(by_node, self.biases_, len(own), np.concatenate([own, anchors.counts]))
        features = sparse.vstack([features, anchors.features], "csr")
        labels = sparse.vstack([labels, with_width(anchors.labels, labels.shape[1])], "csr")
        trainer = self._trainer(features, labels, np.full(labels.shape[0], -1), earlier)
        step = trainer.train(self.trees_, random, pool)
        weights = csr_array(by_node.T) + weight_matrix(step, features.shape[1])
        self.weights_ = entries_where(weights, np.abs(weights.data) > self.prune / 2)
        self.biases_ = self.biases_ + step.biases
