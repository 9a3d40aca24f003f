"""`LPSR`."""

import math
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.example_trees.tree import ExampleTree
from hypergraph_xmc.classifiers.one_vs_all.dismec import one_vs_all
from hypergraph_xmc.data.matrices import entries_where, with_values
from hypergraph_xmc.data.rows import Rows, rows_of, unit_rows
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, matrix, part, stored
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import Best, largest_entries
from hypergraph_xmc.search.sparse_products import UsualScores, chosen_products
from hypergraph_xmc.solvers.linear import LinearSolver

# The assignment maximises precision at `_K`, among each example's top `_RANKED` labels.
_K, _RANKED = 5, 20
_ROUNDS, _ASCENT_STEPS, _ASCENT_RATE = 10, 20, 0.02
_LEAST_WEIGHT, _NOT_ASSIGNED = 0.05, -1000.0
_CELLS_PER_BATCH = 1 << 21


@stored(
    "lpsr",
    tree=part(ExampleTree, "features", "labels"),
    weights=matrix("features", "labels"),
    biases=floats("labels"),
)
@with_settings
class LPSR(MultiLabelClassifier):
    """Label partitioning for sublinear ranking (Weston, Makadia and Yee, 2013).

    A base classifier, the scorer, is trained first. Hierarchical K-means then partitions the
    examples, with more weight on those whose labels the scorer ranks well. Each part is assigned
    the labels that maximise a relaxation of precision at 5, and a query scores only the labels of
    its part. All other labels get the score −1000.

    The paper allows any scorer, and this implementation uses that of `DiSMEC`. Unlike the paper, it
    clusters by cosine, and it optimises the assignment by full-batch gradient ascent, starting from
    the labels' counts.

    Attributes:
        tree_: The partition. Its leaves hold their assigned labels.
        weights_, biases_: The scorer. Only a label that some part was assigned keeps its weights.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = LPSR(part_size=2).fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    part_size: Count = setting(1000, "Parts with more examples are split.")
    n_candidates: Count | None = setting(
        None, "The number of labels assigned to each part. By default, 8 √labels."
    )
    C: Positive = setting(1.0, "The cost of errors in the scorer.")

    gives_probabilities = False

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        solver = LinearSolver("squared-hinge", self.C, 0.01, passes=30)
        weights, self.biases_ = one_vs_all(solver, features, labels, random, pool)
        weights = weights.T.tocsr()

        def rank(rows: slice) -> np.ndarray:
            scores = (features[rows] @ weights).toarray() + self.biases_
            return largest_entries(scores, min(_RANKED, labels.shape[1]))[0]

        spans = batches(labels.shape[0], labels.shape[1], _CELLS_PER_BATCH)
        ranked = np.concatenate(pool.map(rank, spans))
        hits = labels[np.arange(len(ranked))[:, None], ranked].toarray()
        gains = hits / np.diff(labels.indptr).clip(1)[:, None]
        importances = gains[:, :_K].sum(axis=1) + _LEAST_WEIGHT
        children, separators, parts = _partition(features, importances, self.part_size, random)
        count = self.n_candidates or 8 * math.isqrt(labels.shape[1])
        leaves = [_assigned(labels[rows], ranked[rows], gains[rows], count) for rows in parts]
        self.tree_ = ExampleTree(children, separators, sparse.vstack(leaves, "csr"))
        self.weights_ = entries_where(weights, (self.tree_.leaves.sum(axis=0) > 0)[weights.indices])

    def _rank(self, queries: Rows, count: int) -> Best:
        # The separators have no bias, so the queries need no constant.
        assigned = self.tree_.scores(queries)
        margins = (
            chosen_products(queries, self._postings, assigned) + self.biases_[assigned.indices]
        )
        return self._unassigned.best(with_values(assigned, margins), count)

    def _scores_per_example(self) -> int:
        return int(np.diff(self.tree_.leaves.indptr).max())

    @cached_property
    def _postings(self) -> Rows:
        return rows_of(self.weights_)

    @cached_property
    def _unassigned(self) -> UsualScores:
        return UsualScores(np.full(len(self.label_ids_), _NOT_ASSIGNED))


def _partition(
    features: csr_array, importances: np.ndarray, largest: int, random: Generator
) -> tuple[np.ndarray, csr_array, list[np.ndarray]]:
    """Return the children and separators of an `ExampleTree`, and the examples of each leaf."""
    nodes, numbers = [np.arange(features.shape[0])], []
    separators, parts = [csr_array((0, features.shape[1]), dtype=np.float32)], list[np.ndarray]()
    for rows in nodes:
        right = np.zeros(len(rows), bool)
        if len(rows) > largest:
            separator, right = _two_means(features[rows], importances[rows], random)
        if 0 < right.sum() < len(rows):
            numbers.append(len(separators) - 1)
            separators.append(separator)
            nodes += [rows[~right], rows[right]]
        else:
            parts.append(rows)
            numbers.append(-len(parts))
    stacked = sparse.vstack(separators, "csr")
    stacked.resize(stacked.shape[0], features.shape[1] + 1)
    return np.array(numbers[1:], np.int32).reshape(-1, 2), stacked, parts


def _two_means(
    features: csr_array, importances: np.ndarray, random: Generator
) -> tuple[csr_array, np.ndarray]:
    """Return the difference of two weighted centres, and whether each row is nearer the second."""
    right = random.random(len(importances)) < 0.5
    for _ in range(_ROUNDS):
        centres = unit_rows(csr_array(np.stack([~right, right]) * importances) @ features)
        separator = centres[[1]] - centres[[0]]
        right = features @ separator.toarray()[0] > 0
    return separator, right


def relaxed_gradient(shares: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Return the gradient of the relaxed precision with respect to the soft assignments α.

    Each row of `shares` holds the α of one example's labels, in the scorer's order. The relaxed
    precision is Σ gain · α · σ(k − Σ α of the labels ranked before).
    """
    within = expit(_K - (shares.cumsum(axis=1) - shares))
    crowding = gains * shares * within * (1 - within)
    return gains * within - (crowding.sum(axis=1, keepdims=True) - crowding.cumsum(axis=1))


def _assigned(labels: csr_array, ranked: np.ndarray, gains: np.ndarray, count: int) -> csr_array:
    """Return one row with a 1 for each label that a part keeps."""
    counts = labels.sum(axis=0)
    shares = counts / (counts + 1)
    for _ in range(_ASCENT_STEPS):
        gradient = relaxed_gradient(shares[ranked], gains)
        shares += _ASCENT_RATE * np.bincount(ranked.ravel(), gradient.ravel(), len(shares))
        shares = shares.clip(0, 1)
    kept = np.sort(np.lexsort((-counts, -shares))[:count])
    return csr_array((np.ones(len(kept), np.float32), kept, [0, len(kept)]), (1, len(shares)))
