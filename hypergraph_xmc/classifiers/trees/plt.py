"""`ProbabilisticLabelTree`, trained at once or batch by batch."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.inputs import aligned_labels, labelled
from hypergraph_xmc.classifiers.trees.base import ChosenTree, TreeClassifier
from hypergraph_xmc.classifiers.trees.training import Earlier, Trainer, node_counts
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.names import checked_names
from hypergraph_xmc.data.rows import rows_of, unit_rows
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import integers, stored
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import check_settings, with_settings
from hypergraph_xmc.solvers.linear import weight_matrix


@stored("plt", visits=integers("nodes"))
@with_settings
class ProbabilisticLabelTree(ChosenTree, TreeClassifier):
    """One label tree with a logistic regression at each node (Jasinska et al., 2016).

    Prediction is by beam search, where the paper has a priority queue.

    Attributes:
        visits_: The number of examples that each node's children have learnt from.
    """

    n_trees, loss = 1, "logistic"

    C: Positive = 10.0
    max_iter: Count = 20

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        super()._fit(features, labels, random, pool)
        self.visits_ = self._visits(labels)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from one more batch, by a proximal step that shrinks as a node sees more.

        The first batch builds the tree and fixes the vocabulary of text. Later ones may bring new
        numeric features, and new labels: each is put beside the label that suits its examples.
        """
        if "trees_" not in vars(self):
            return self.fit(X, y)
        check_settings(self)
        content, corpus = labelled(X, y)
        labels, new = aligned_labels(corpus, self.label_ids_, self.label_names_)
        given = self.features_.extract(content)
        self._add_features(given)
        features = self._matrix(self._scaled(given))
        if len(new):
            self._add_labels(corpus, new, unit_rows(labels.T.tocsr()[-len(new) :] @ features))
        earlier = Earlier(self.weights_.T.tocsr(), self.biases_, self.visits_)
        hidden_from = np.full(corpus.n_examples, -1)
        trainer = Trainer(features, labels, hidden_from, self._solver(), earlier=earlier)
        with open_pool(self.n_jobs) as pool:
            step = trainer.train(self.trees_, generator(self.random_state), pool)
        self.weights_ = self.weights_ + weight_matrix(step, features.shape[1])
        self.biases_, self.visits_ = self.biases_ + step.biases, self.visits_ + self._visits(labels)
        counts = np.bincount(labels.indices, minlength=labels.shape[1])
        self.label_counts_ = self.label_counts_ + counts
        self.n_examples_ = self.n_examples_ + corpus.n_examples
        self.thresholds_ = None
        self._forget(fitted=False)
        return self

    def _visits(self, labels: csr_array) -> np.ndarray:
        return np.append(labels.shape[0], np.diff(node_counts(self.trees_[0], labels).indptr)[1:])

    def _add_features(self, features: csr_array) -> None:
        known = self.features_
        self.features_ = self.features_.including(features)
        places = np.searchsorted(self.features_.columns, known.columns)
        width = len(self.features_.columns)
        self.weights_ = _moved(self.weights_.T.tocsr(), places, width).T.tocsr()
        self._forget(fitted=False)

    def _add_labels(self, corpus: Corpus, new: np.ndarray, centroids: csr_array) -> None:
        tree = self.trees_[0]
        names = self.label_names_ + tuple(corpus.label_names[at] for at in new)
        names = checked_names(names, len(names), "label")
        leaves = np.argsort(tree.labels)[-tree.n_labels :]
        parents = tree.parents[leaves[self._rank(rows_of(centroids), 1)[0][:, 0]]]
        all_parents = np.concatenate([tree.parents, parents])
        order = np.argsort(all_parents, kind="stable")
        number = np.append(np.argsort(order), -1)
        labels = np.concatenate([tree.labels, tree.n_labels + np.arange(len(new))])
        self.trees_ = [LabelTree(number[all_parents[order]], labels[order])]
        self.weights_ = _moved(self.weights_, number[: len(tree.parents)], len(order))
        # A new label was absent from all that its parent has seen.
        self.biases_ = np.append(self.biases_, -np.log1p(self.visits_[parents]))[order].astype("f4")
        self.visits_ = np.pad(self.visits_, (0, len(new)))[order]
        self.label_counts_, self.label_names_ = np.pad(self.label_counts_, (0, len(new))), names
        self.label_ids_ += tuple(corpus.label_ids[at] for at in new)


def _moved(matrix: csr_array, places: np.ndarray, width: int) -> csr_array:
    """Move the columns to ascending `places` in a wider matrix."""
    parts = matrix.data, places.astype(np.int32)[matrix.indices], matrix.indptr
    return csr_array(parts, (matrix.shape[0], width))
