"""What the classifiers on label trees share."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.inputs import loaded
from hypergraph_xmc.classifiers.queries import some_of
from hypergraph_xmc.classifiers.reasons import Explanation, Reason, term_reasons
from hypergraph_xmc.classifiers.trees.forest import Forest
from hypergraph_xmc.classifiers.trees.training import Trainer
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.features.content import content_of
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import part, stored
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import Range, check_integer
from hypergraph_xmc.runtime.setting_types import Count, Members, Positive, Weight
from hypergraph_xmc.runtime.settings import positional, setting, with_settings
from hypergraph_xmc.solvers.linear import LinearSolver

Loss = Literal["squared-hinge", "logistic"]


@with_settings
class ForestSettings:
    """The settings that some classifiers on label trees offer, and others fix."""

    tree: TreeSource = positional(
        default="kmeans", help="The tree, or what to build it from.", kw_only=False
    )
    n_trees: Members = setting(3, "The number of trees.")
    loss: Loss = setting("squared-hinge", "The loss of each node.")


@stored(forest=part(Forest, "features", "labels", "nodes"))
@with_settings
class TreeClassifier(MultiLabelClassifier):
    """Probabilistic label trees (Jasinska et al., 2016): a label's score is a product along a path.

    Attributes:
        forest_: The trees with their weights.
    """

    arity: Annotated[int, Range(int, 2, limits.COUNT)] = setting(
        16, "The largest number of children of a node, unless they are all labels."
    )
    leaf_size: Count = setting(96, "The largest number of labels under one parent.")
    C: Positive = setting(1.0, "The cost of errors, as in liblinear.")
    prune: Weight = setting(0.1, "Weights up to this size are dropped.")
    max_iter: Count = setting(10, "The largest number of passes over a node's examples.")
    beam_width: Count = setting(10, "The number of nodes that beam search keeps at each level.")

    if TYPE_CHECKING:  # A subclass fixes these, or makes them settings.
        tree: TreeSource = "kmeans"
        n_trees: int = 1
        loss: Loss = "logistic"

    _multiplies_dense_matrices = False
    _picks_one_label = False

    @property
    def trees_(self) -> list[LabelTree]:
        """The trees, whose labels are numbered."""
        return self.forest_.trees

    @property
    def tree_(self) -> LabelTree:
        """The first tree, with the labels' names."""
        return self.trees_[0].named(self.label_names_)

    @property
    def weights_(self) -> csr_array:
        """Features × the nodes of all trees."""
        return self.forest_.matrix()

    @property
    def biases_(self) -> np.ndarray:
        """One per node."""
        return self.forest_.biases

    def explain(self, X: Any, top_k: int = 5, *, vectors: Any = None) -> list[Explanation]:
        """Return for each example its best labels, by name and in order, with their reasons.

        Example:
            >>> from hypergraph_xmc.classifiers import Parabel
            >>> model = Parabel().fit(["red wine", "rye bread"], ["drink", "food"])
            >>> model.explain("wine and bread")[0]["food"][0].evidence
            'bread'
        """
        examples = loaded(X, vectors)
        content, queries = content_of(examples), self._queries(examples)
        ranking = self._ranking(queries, check_integer("top_k", top_k, 1))
        explanations = []
        for row, labels in enumerate(ranking.labels):
            text = content[row] if isinstance(content, tuple) else None
            reasons = self._reasons(some_of(queries, slice(row, row + 1)), text, labels)
            names = (self.label_names_[label] for label in labels)
            explanations.append(dict(zip(names, reasons, strict=True)))
        return explanations

    def _reasons(self, query: Rows, text: str | None, labels: np.ndarray) -> list[list[Reason]]:
        """Return the reasons for each of one example's labels."""
        weights = np.array([self.forest_.path_weights(label, query.columns) for label in labels])
        return term_reasons(weights * query.values, query.columns, text, self.features_)

    @property
    def _solver(self) -> LinearSolver:
        return LinearSolver(self.loss, self.C, self.prune, passes=self.max_iter)

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        corpus = Corpus(
            None, labels, self.label_names_, self.label_ids_, vocabulary=self.vocabulary_
        )
        builder = TreeBuilder(self.arity, self.leaf_size)
        none_held_out = np.full(labels.shape[0], -1)
        trees, _ = builder.grow(self.tree, self.n_trees, features, corpus, random, pool)
        trainer = Trainer(self._solver, self._picks_one_label)
        self.forest_: Forest = trainer.train(trees, features, labels, none_held_out, random, pool)

    def _scores_per_example(self) -> int:
        return 0

    def _rank(self, queries: Rows, count: int) -> tuple[np.ndarray, ...]:
        return self.forest_.rank(queries, count, self.beam_width)
