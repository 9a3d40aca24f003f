"""`RobustXML`."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.low_rank.leml import first_factors, full_turn
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.kernels.lanes import LANES
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, matrix, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Positive, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.ridge import conjugate_gradients, gram_product, with_constant

_STEPS = 6


@stored(
    "robustxml",
    weights=floats("features+1", "rank"),
    label_vectors=floats("labels", "rank"),
    tail_weights=matrix("features+1", "labels"),
)
@with_settings
class RobustXML(MultiLabelClassifier):
    """A low-rank model, plus a sparse one for the labels that it misses (Xu, Tao and Xu, 2016).

    It minimises |Y − XUVᵀ − XH|² + alpha (|U|² + |V|² + |H|²) + 2 l1 |XH|₁ by alternating between
    U, V and H. As in the paper, an auxiliary sparse matrix Z replaces XH.

    Unlike the paper, this implementation ties Z to XH by a squared penalty, prunes H, and solves
    the low-rank part in one piece, without divide and conquer.

    Attributes:
        weights_, label_vectors_: U and V.
        tail_weights_: H.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = RobustXML(n_components=1).fit(texts, ["drink", "drink", "food", "food"])
        >>> model.tail_weights_.nnz > 0  # Rank 1 cannot fit both labels, so the sparse part helps.
        True
    """

    n_components: Dimension = setting(128, "The rank, which is capped at the number of labels.")
    alpha: Positive = setting(2.0, "The weight of the L2 penalty.")
    l1: Weight = setting(
        0.1, "The weight of the L1 penalty. The sparse part corrects only errors larger than this."
    )
    prune: Weight = setting(0.01, "Weights of the sparse part up to this size are dropped.")
    max_iter: Count = setting(3, "The number of rounds of alternating minimisation.")

    gives_probabilities = False

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        examples, alpha = with_constant(features), np.float32(self.alpha)
        weights, vectors = first_factors(examples, labels, self.n_components, random)
        by_label, parts = labels.T.tocsr(), batches(labels.shape[1], 1, LANES)
        tail = csr_array((labels.shape[1], examples.shape[1]), dtype=np.float32)
        outliers = csr_array(labels.shape, dtype=np.float32)

        def improve_tail(part: slice) -> tuple[csr_array, csr_array]:
            errors = by_label[part].T.toarray("C") - codes @ vectors[part].T
            return self._tail_turn(examples, errors, tail[part].T.toarray("C"))

        with progress.stage("training", self.max_iter) as report:
            for _ in range(self.max_iter):
                rest = labels - outliers
                weights, vectors = full_turn(examples, rest, weights, vectors, alpha, pool)
                codes = examples @ weights
                tails, stand_ins = zip(*pool.map(improve_tail, parts), strict=True)
                tail, outliers = sparse.vstack(tails, "csr"), sparse.vstack(stand_ins).T.tocsr()
                report(1)
        self.weights_, self.label_vectors_, self.tail_weights_ = weights, vectors, tail.T.tocsr()

    def _tail_turn(
        self, examples: csr_array, errors: np.ndarray, tail: np.ndarray
    ) -> tuple[csr_array, csr_array]:
        """Update H and Z for a batch of labels, and return both with one row per label."""
        rows = rows_of(examples)

        def normal(direction: np.ndarray) -> np.ndarray:
            return gram_product(rows, direction) + np.float32(self.alpha) * direction

        both = errors + examples @ tail
        outliers = _larger_than(both, self.l1)
        outliers.data = (outliers.data - np.sign(outliers.data) * np.float32(self.l1)) / 2
        tail = conjugate_gradients(normal, (outliers @ examples).T.toarray("C"), tail, _STEPS)
        return _larger_than(tail, self.prune), outliers

    def _scores(self, queries: csr_array) -> np.ndarray:
        queries = with_constant(queries)
        low_rank = queries @ self.weights_ @ self.label_vectors_.T
        return low_rank + (queries @ self.tail_weights_).toarray()


def _larger_than(values: np.ndarray, bound: float) -> csr_array:
    """Return the entries whose size exceeds `bound`, with one row for each column of `values`."""
    rows, columns = np.divmod(np.flatnonzero(np.abs(values) > bound), values.shape[1])
    places = columns.astype(np.int32), rows.astype(np.int32)
    return csr_array((values[rows, columns], places), values.shape[::-1])
