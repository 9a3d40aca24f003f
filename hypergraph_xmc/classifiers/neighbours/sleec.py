"""`SLEEC`."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.neighbours.partitioned import PartitionedClassifier
from hypergraph_xmc.classifiers.voting import label_neighbours
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.setting_types import Positive, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.low_rank import leading_eigenpairs, products_at
from hypergraph_xmc.solvers.ridge import Ridge

_PROJECTIONS = 8
_SHRINKAGE_STEPS = 10


@stored("sleec")
@with_settings
class SLEEC(PartitionedClassifier):
    """Sparse local embeddings (Bhatia et al., 2015).

    K-means divides the examples into clusters. In each cluster, singular value projection finds
    points whose inner products match those of the label vectors, for pairs of near neighbours.
    Sparse linear regressors then map the features to these points.

    Unlike the paper, this implementation scales the label vectors to length 1. It also puts the L1
    penalty on the regressors and fits them by proximal gradient steps, whereas the paper puts it on
    their output and uses ADMM.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = SLEEC(n_components=2, n_estimators=1, n_neighbors=1)
        >>> model = model.fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    alpha: Positive = setting(1.0, "The weight of the L2 penalty.")
    l1: Weight = setting(0.005, "The weight of the L1 penalty.")

    def _map(
        self, features: csr_array, labels: csr_array, random: Generator, pool: Pool
    ) -> np.ndarray:
        near = label_neighbours(labels, self.label_neighbors, random, pool)
        diagonal = sparse.diags_array(np.diff(labels.indptr) > 0, dtype=np.float32)
        goal = (near.maximum(near.T) + diagonal).tocsr()
        points = completed(goal, min(self.n_components, goal.shape[0]), random)
        return elastic_net(Ridge(features, self.alpha, pool), points, self.l1)


def completed(goal: csr_array, rank: int, random: Generator) -> np.ndarray:
    """Return Z such that ZZᵀ approximates the stored entries of a symmetric matrix.

    This is matrix completion by singular value projection (Jain et al., 2010).
    """
    basis = random.standard_normal((goal.shape[0], rank), np.float32)
    points = np.zeros_like(basis)

    def after_step(vectors: np.ndarray) -> np.ndarray:
        return points @ (points.T @ vectors) + errors @ vectors

    for _ in range(_PROJECTIONS):
        errors = goal - products_at(goal, points, points)
        values, basis = leading_eigenpairs(after_step, basis, 1)
        points = basis * np.sqrt(values.clip(0))
    return points


def elastic_net(ridge: Ridge, targets: np.ndarray, l1: float) -> np.ndarray:
    """Fit an elastic net by proximal steps from the ridge solution, sized for each feature."""
    weights = ridge.solve(targets)
    goal = ridge.transposed @ targets
    # Row sums of |XᵀX| bound the curvature, so that no step overshoots.
    steps = 1 / (abs(ridge.transposed) @ abs(ridge.features).sum(axis=1) + ridge.penalty)[:, None]
    for _ in range(_SHRINKAGE_STEPS):
        weights -= steps * (ridge.normal(weights) - goal)
        weights -= weights.clip(-l1 * steps, l1 * steps)
    return weights
