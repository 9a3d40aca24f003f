"""`DiSMEC`."""

import numpy as np
from scipy import sparse

from hypergraph_xmc.classifiers.one_vs_all.base import OneVsAll
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.runtime.settings import Count, Positive, Weight, with_settings
from hypergraph_xmc.solvers.linear import LinearSolver, weight_matrix

_LABELS_PER_BATCH = 64


@with_settings
class DiSMEC(OneVsAll):
    """A squared-hinge classifier per label, in parallel batches (Babbar and Schölkopf, 2017).

    It departs from the paper in solving the dual problem, for sixteen labels at a time.

    Args:
        C: The cost of errors.
        prune: Δ: weights up to this size are dropped.
        max_iter: The most passes over the examples.
    """

    C: Positive = 1.0
    prune: Weight = 0.01
    max_iter: Count = 30

    def _fit(
        self,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        random: np.random.Generator,
        pool: Pool,
    ) -> None:
        solver = LinearSolver("squared-hinge", self.C, self.prune, passes=self.max_iter)
        rows, (size, width), targets = rows_of(features), features.shape, labels.T.tocsr()
        parts = batches(labels.shape[1], 1, _LABELS_PER_BATCH)

        def train(task: tuple[slice, np.uint64]) -> tuple[sparse.csr_array, np.ndarray]:
            found = solver.solve(rows, width, np.arange(size), targets[task[0]], task[1])
            return weight_matrix(found, width).T.tocsr(), found.biases

        tasks = zip(parts, task_seeds(random, len(parts)), strict=True)
        weights, biases = zip(*pool.distribute("training", train, tasks), strict=True)
        weights = sparse.vstack(weights, "csr")
        self.weights_, self.biases_ = weights.T.tocsr(), np.concatenate(biases)
