"""`LEML`."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import linalg
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.low_rank.base import LowRankClassifier
from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.low_rank import products_at
from hypergraph_xmc.solvers.ridge import conjugate_gradients, with_constant

_STEPS = 8


@stored("leml")
@with_settings
class LEML(LowRankClassifier):
    """Low-rank empirical risk minimisation with the squared loss (Yu et al., 2014).

    It minimises |Y − XWHᵀ|² + alpha (|W|² + |H|²) by alternating between W and H. If some labels
    are missing, the loss covers only the entries of Y that are known.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> labels = [[1, 0], [0, 0], [0, 1], [0, 1]]
        >>> known = [[1, 1], [0, 1], [1, 1], [1, 1]]  # Label 0 of "white wine" is missing.
        >>> model = LEML(alpha=0.1).fit(texts, labels, observed=known)
        >>> model.rank("red wine", top_k=1).labels.tolist()
        [[0]]
    """

    alpha: Positive = 2.0
    max_iter: Count = setting(5, "The number of rounds of alternating minimisation.")

    def fit(self, X: Any, y: Any = None, *, observed: Any = None, vectors: Any = None) -> Self:
        """Train the model, optionally with missing labels.

        `observed` is a 0/1 matrix of examples × labels that marks the entries known to be absent.
        The labels that are present always count as known. Without it, every entry is known.
        """
        self._observed = None if observed is None else binary(observed, "observed matrix")
        try:
            return super().fit(X, y, vectors=vectors)
        finally:
            del self._observed

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        if (known := self._observed) is not None:
            if known.shape != labels.shape:
                raise InputError(
                    f"observed has shape {known.shape}, and the labels {labels.shape}."
                )
            known = known + labels
        examples = with_constant(features)
        weights, vectors = first_factors(examples, labels, self.n_components, random)
        alpha = np.float32(self.alpha)
        with progress.stage("training", self.max_iter) as report:
            for _ in range(self.max_iter):
                if known is None:
                    weights, vectors = full_turn(examples, labels, weights, vectors, alpha, pool)
                else:
                    weights, vectors = _partial_turn(
                        examples, labels, known, weights, vectors, alpha
                    )
                report(1)
        self._keep(weights, vectors, np.zeros(len(vectors)))


def first_factors(
    examples: csr_array, labels: csr_array, rank: int, random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a W of zeros, and an H that spans the main directions of the labels."""
    rank = min(rank, labels.shape[1])
    vectors = labels.T @ random.standard_normal((labels.shape[0], rank), np.float32)
    return np.zeros((examples.shape[1], rank), np.float32), linalg.qr(vectors, mode="economic")[0]


def full_turn(
    examples: csr_array,
    labels: csr_array,
    weights: np.ndarray,
    vectors: np.ndarray,
    alpha: np.float32,
    pool: Pool,
) -> tuple[np.ndarray, np.ndarray]:
    """Update W and then H once, for the case in which no label is missing."""
    # Once H's columns are orthogonal, each column of W is a problem of its own.
    squares, rotation = linalg.eigh(vectors.T @ vectors)
    start, goal = weights @ rotation, examples.T @ (labels @ (vectors @ rotation))

    def solve(part: slice) -> np.ndarray:
        def operator(columns: np.ndarray) -> np.ndarray:
            return examples.T @ (examples @ columns) * squares[part] + alpha * columns

        return conjugate_gradients(operator, goal[:, part], start[:, part], _STEPS)

    weights = np.hstack(pool.map(solve, batches(len(squares), 1, 32)))
    codes = examples @ weights
    gram = (codes.T @ codes).astype(np.float64) + alpha * np.eye(len(squares))
    return weights, (labels.T @ codes) @ linalg.inv(gram).astype(np.float32)


def _partial_turn(
    examples: csr_array,
    labels: csr_array,
    known: csr_array,
    weights: np.ndarray,
    vectors: np.ndarray,
    alpha: np.float32,
) -> tuple[np.ndarray, np.ndarray]:
    def on_weights(direction: np.ndarray) -> np.ndarray:
        predicted = products_at(known, examples @ direction, vectors)
        return examples.T @ (predicted @ vectors) + alpha * direction

    def on_vectors(direction: np.ndarray) -> np.ndarray:
        return (
            codes.T @ products_at(known, codes, np.ascontiguousarray(direction.T))
            + alpha * direction
        )

    goal = examples.T @ (labels @ vectors)
    weights = conjugate_gradients(on_weights, goal, weights, 2 * _STEPS, by_column=False)
    codes = examples @ weights
    goal = codes.T @ labels
    return weights, np.ascontiguousarray(conjugate_gradients(on_vectors, goal, vectors.T, _STEPS).T)
