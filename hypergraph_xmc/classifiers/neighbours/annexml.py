"""`AnnexML`."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.neighbours.partitioned import PartitionedClassifier, kmeans_router
from hypergraph_xmc.classifiers.settings import DescentSettings
from hypergraph_xmc.classifiers.voting import drawn_neighbours, label_neighbours
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Positive, Share
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.linear import LinearSolver, weight_matrix
from hypergraph_xmc.solvers.ridge import affine, with_constant

_ROUTING_ROUNDS = 3
# Cosines ignore scale, so initial weights proportional to the learning rate would cancel its
# effect.
_FIRST_SPREAD = 0.03


@stored("annexml")
@with_settings
class AnnexML(DescentSettings, PartitionedClassifier):
    """Nearest neighbours in learned partitions and embeddings (Tagami, 2017).

    An example's label neighbours are the examples with the most similar labels. Linear classifiers
    partition the examples so that label neighbours tend to share a part. Each part then learns an
    embedding that ranks an example's label neighbours above other examples.

    Unlike the paper, this implementation fits the partition by rounds of logistic regression
    instead of FTRL, takes the neighbours of the other examples in a batch as negatives, uses
    dropout, and searches within a part exactly.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = AnnexML(n_estimators=1, n_neighbors=1)
        >>> model = model.fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("red wine").named()[0][0][0]
        'drink'
    """

    n_components: Dimension = 64
    label_neighbors: Count = 10
    sharpness: Positive = setting(10.0, "The factor γ that scales the cosines in the softmax.")
    learning_rate: Positive = 0.1
    dropout: Share = 0.3

    def _router(
        self, features: csr_array, labels: csr_array, count: int, random: Generator, pool: Pool
    ) -> np.ndarray:
        router = kmeans_router(features, count, random)
        (size, width) = features.shape
        if count == 1:
            return router
        near = label_neighbours(labels, self.label_neighbors, random, pool) + sparse.eye_array(size)
        solver = LinearSolver("logistic", 3.0, 0.0, passes=5)
        for seed in task_seeds(random, _ROUTING_ROUNDS):
            wanted = one_hot(affine(features, router).argmax(axis=1), count) @ near
            targets = (wanted / wanted.sum(axis=0)).tocsr()
            found = solver.solve(rows_of(features), width, np.arange(size), targets, seed)
            # Subtracting each part's log prior keeps large parts from absorbing small ones.
            priors = np.log((wanted.sum(axis=1) + 1) / wanted.sum())
            weights = weight_matrix(found, width).toarray()
            router = np.vstack([weights, found.biases - priors]).astype(np.float32)
        return router

    def _map(
        self, features: csr_array, labels: csr_array, random: Generator, pool: Pool
    ) -> np.ndarray:
        import torch
        from torch.nn.functional import cross_entropy, normalize

        from hypergraph_xmc.classifiers.descent import descent

        near = label_neighbours(labels, self.label_neighbors, random, pool)
        whole = with_constant(features)
        with descent(random, self.device) as run:
            rate = self.learning_rate
            weights = run.table(whole.shape[1], self.n_components, _FIRST_SPREAD, rate)

            def loss(rows: np.ndarray, batch: csr_array) -> torch.Tensor:
                pairs = sparse.vstack([batch, whole[drawn_neighbours(near, rows, random)]], "csr")
                own, partners = normalize(run.product(pairs, weights)).chunk(2)
                order = torch.arange(len(rows), device=run.device)
                return cross_entropy(self.sharpness * own @ partners.T, order)

            run.minimise(features, self.get_params(), loss)
        return weights.numpy()
