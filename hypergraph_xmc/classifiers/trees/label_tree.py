"""`LabelTreeClassifier`: the default classifier."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import Best
from hypergraph_xmc.classifiers.settings import SpaceSettings
from hypergraph_xmc.classifiers.trees.base import (
    CANDIDATES,
    ChosenTree,
    ForestSettings,
    TreeClassifier,
)
from hypergraph_xmc.classifiers.trees.reranking import CLUES, Evidence, fit_regression, rerank
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.metrics.ranking import hits, inverse_propensities
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.setting_types import Members, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings

_FEWEST_EXAMPLES_TO_RERANK, _FEWEST_OF_EITHER_OUTCOME = 500, 30
_MOST_HIDDEN, _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE = 4000, 0.05, 0.2


@stored(
    "label-tree",
    embedding=optional(part(Embedding, points="labels")),
    evidence=maybe(part(Evidence, "features", "labels", "examples")),
    coefficients=maybe(floats(CLUES + 1)),
)
@with_settings
class LabelTreeClassifier(ChosenTree, ForestSettings, SpaceSettings, TreeClassifier):
    """A small forest of label trees from hyperbolic label embeddings, with re-ranking.

    Each tree has its own embedding of a graph that links labels with similar examples or features.
    A few examples are hidden from each tree. On these, a regression learns to turn the trees'
    score, the label's centroid, the nearest examples and its frequency into a probability.

    Attributes:
        embedding_: The first tree's `Embedding`, if it came from one.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = LabelTreeClassifier().fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    tree: TreeSource = "embedding"
    n_trees: Members = 4
    rerank: bool = setting(True, "Whether to re-rank. Fewer than 500 examples are too few for it.")
    tail_weight: Weight = setting(
        0.2, "The power of its inverse propensity that lifts a label's odds."
    )

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
        if (embedding := self._grow(builder, features, labels, random, pool)) is not None:
            self.embedding_ = replace(embedding, names=self.label_names_)
        hidden_from = self._hide(labels.shape[0], random)
        self._train(features, labels, hidden_from, random, pool)
        self.evidence_: Evidence | None = None
        with progress.stage("re-ranking"):
            self.coefficients_ = self._regression(features, labels, hidden_from, pool)
            if self.coefficients_ is not None:
                self.evidence_ = Evidence.of(features, labels, pool)

    def _hide(self, count: int, random: Generator) -> np.ndarray:
        """Return the tree that each example is hidden from, or −1."""
        hidden_from = np.full(count, -1)
        if self.rerank and count >= _FEWEST_EXAMPLES_TO_RERANK:
            share = min(self.n_trees * _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE)
            hidden = random.choice(count, min(int(share * count), _MOST_HIDDEN), replace=False)
            hidden_from[hidden] = np.arange(len(hidden)) % self.n_trees
        return hidden_from

    def _regression(
        self, features: csr_array, labels: csr_array, hidden_from: np.ndarray, pool: Pool
    ) -> np.ndarray | None:
        if hidden_from.max() < 0:
            return None
        evidence = Evidence.of(features[hidden_from < 0], labels[hidden_from < 0], pool)

        def judge(tree: int) -> tuple[np.ndarray, np.ndarray]:
            queries = rows_of(features[hidden_from == tree])
            best = self._candidates(queries, CANDIDATES, tree)
            found = hits(labels[hidden_from == tree], Ranking(*best), CANDIDATES)
            return evidence.clues(queries, *best), found

        judged = pool.map(judge, range(hidden_from.max() + 1))
        clues, right = map(np.concatenate, zip(*judged, strict=True))
        enough = min(right.sum(), (~right).sum()) >= _FEWEST_OF_EITHER_OUTCOME
        return fit_regression(clues, right) if enough else None

    @cached_property
    def _boosts(self) -> np.ndarray:
        return self.tail_weight * np.log(inverse_propensities(self.label_counts_, self.n_examples_))

    def _rank(self, queries: Rows, count: int) -> Best:
        if self.evidence_ is None or self.coefficients_ is None or not self.rerank:
            return super()._rank(queries, count)
        candidates, scores = self._candidates(queries, count)
        clues = self.evidence_.clues(queries, candidates, scores)
        return rerank(clues, candidates, self.coefficients_, self._boosts, count)
