"""`ProbabilisticLabelTree`, trained at once or batch by batch."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.trees.base import ForestSettings, TreeClassifier
from hypergraph_xmc.classifiers.trees.training import Trainer, node_counts
from hypergraph_xmc.classifiers.trees.updating import matched_batch, updated_trees
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.labels.tree_builder import TreeSource
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import integers, stored
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import check_settings, shared, with_settings


@stored("plt", visits=integers("nodes"))
@with_settings
class ProbabilisticLabelTree(TreeClassifier):
    """One label tree with a logistic regression at each node (Jasinska et al., 2016).

    Prediction is by beam search, where the paper has a priority queue.

    Attributes:
        visits_: The number of examples that each node's children have learnt from.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = ProbabilisticLabelTree().fit(texts, ["drink", "drink", "food", "food"])
        >>> model = model.partial_fit(["steel pan", "iron pan"], ["tool", "tool"])
        >>> model.rank("iron pan").named()[0][0][0]
        'tool'
    """

    n_trees, loss = 1, "logistic"

    tree: TreeSource = shared(ForestSettings)
    C: Positive = 10.0
    max_iter: Count = 20

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        super()._fit(features, labels, random, pool)
        self.visits_ = _visits(self.trees_[0], labels)

    def partial_fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Learn from one more batch, which may bring new terms, features and labels.

        Each new label becomes a sibling of the known label that best fits its examples. Every node
        that the batch reaches is then corrected. If anything fails, the model stays as it was.
        """
        if "forest_" not in vars(self):
            return self.fit(X, y, vectors=vectors)
        check_settings(self)
        old, content, corpus = matched_batch(self, X, y, vectors)
        self._warn_of_vectors(corpus)
        random = generator(self.random_state)
        with open_pool(self.n_jobs) as pool:
            update = updated_trees(old, content, corpus, None, Trainer(self._solver), random, pool)
        tree = self.trees_[0]
        new_leaves = tree.child_bounds[tree.parents[tree.leaves[update.siblings]] + 1]
        privacy = Privacy.of(keep_records=self.keep_records)
        update.model._learn_records(content, corpus.labels, y, privacy)
        self._become(update.model)
        self.visits_ = np.insert(self.visits_, new_leaves, 0) + _visits(
            self.trees_[0], update.labels
        )
        return self


def _visits(tree: LabelTree, labels: csr_array) -> np.ndarray:
    return np.append(labels.shape[0], np.diff(node_counts(tree, labels).indptr)[1:])
