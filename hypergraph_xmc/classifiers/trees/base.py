"""What the classifiers on label trees share."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import sparse

from hypergraph_xmc.classifiers.base import Best, MultiLabelClassifier
from hypergraph_xmc.classifiers.trees.beam_search import HINGE, LOGISTIC
from hypergraph_xmc.classifiers.trees.forest import Searcher
from hypergraph_xmc.classifiers.trees.growing import Grower, TreeSource
from hypergraph_xmc.classifiers.trees.training import Trainer
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.settings import Count, Positive, Weight, with_settings
from hypergraph_xmc.solvers.linear import LinearSolver, weight_matrix

# Each tree offers at least so many labels, so that the best few do not depend on top_k.
CANDIDATES = 32

Loss = Literal["squared-hinge", "logistic"]


@with_settings
class TreeClassifier(MultiLabelClassifier):
    """Probabilistic label trees (Jasinska et al., 2016): a label's score is a product along a path.

    Attributes:
        trees_: The `LabelTree`s. Their labels are numbered; `tree_` is the first, with names.
        weights_: Features × the nodes of all trees.
        biases_: One per node.
    """

    arity: Count = 16
    leaf_size: Count = 96
    C: Positive = 1.0
    prune: Weight = 0.1
    max_iter: Count = 10
    beam_width: Count = 10

    if TYPE_CHECKING:  # A subclass fixes these, or makes them settings.
        tree: TreeSource = "kmeans"
        n_trees: int = 1
        loss: str = "logistic"

    _multiplies_dense_matrices = False
    _picks_one_label = False

    @property
    def tree_(self) -> LabelTree:
        """The first tree."""
        return self.trees_[0].named(self.label_names_)

    def _fit(
        self,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        random: np.random.Generator,
        pool: Pool,
    ) -> None:
        solver, randoms = self._solver(), random.spawn(self.n_trees)
        grower = Grower(self.tree, self.arity, self.leaf_size)
        grown = grower.grow(features, labels, self.label_names_, randoms, pool)
        self.trees_: list[LabelTree] = [tree for tree, _ in grown]
        self._train(solver, features, labels, np.full(labels.shape[0], -1), random, pool)

    def _solver(self) -> LinearSolver:
        return LinearSolver(self.loss, self.C, self.prune, passes=self.max_iter)

    def _train(
        self,
        solver: LinearSolver,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        hidden_from: np.ndarray,
        random: np.random.Generator,
        pool: Pool,
    ) -> None:
        """Train every tree on the examples that are not `hidden_from` it."""
        trainer = Trainer(features, labels, hidden_from, solver, self._picks_one_label)
        weights = trainer.train(self.trees_, random, pool)
        self.weights_, self.biases_ = weight_matrix(weights, features.shape[1]), weights.biases
        self.link_ = self._link()

    def _link(self) -> int:
        return LOGISTIC if self.loss == "logistic" else HINGE

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.trees_, self.weights_, self.biases_, self.link_)

    def _scores_per_example(self) -> int:
        return 0

    def _candidates(self, queries: Rows, count: int, tree: int | None = None) -> Best:
        count = min(max(count, CANDIDATES), len(self.label_ids_))
        return self._searcher.search(queries, count, self.beam_width, tree)

    def _rank(self, queries: Rows, count: int) -> Best:
        if len(self.trees_) == 1:
            return self._searcher.search(queries, count, self.beam_width)
        labels, scores = self._candidates(queries, count)
        return labels[:, :count], scores[:, :count]
