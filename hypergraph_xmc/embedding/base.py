"""What the estimators that embed a graph share."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from hypergraph_xmc.core.embedding import Embedding
from hypergraph_xmc.core.estimator import Estimator
from hypergraph_xmc.core.graph import Graph
from hypergraph_xmc.runtime.errors import InputError


class GraphEstimator(Estimator):
    """An estimator whose `fit` takes whatever `load_graph` takes, and sets `embedding_`."""

    geometry: str
    graph_: Graph
    embedding_: Embedding

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the graph X."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Embed the graph X, and return one point per node."""
        return self.fit(X, y).embedding_.points

    def _keep(self, graph: Graph, linked_points: np.ndarray, scale: float) -> None:
        """Set the fitted graph and its embedding. Isolated nodes lie at the origin."""
        points = np.zeros((graph.n_nodes, linked_points.shape[1]))
        points[graph.linked] = linked_points
        self.graph_ = graph
        self.embedding_ = Embedding(points, graph.names, self.geometry, scale)


def linked_adjacency(graph: Graph) -> sparse.csr_array:
    """Return the adjacency among the nodes that have an edge, with a mean weight of 1."""
    if not graph.linked.any():
        raise InputError(
            "The graph has no edge between two different nodes, so it has no structure."
        )
    adjacency = graph.adjacency
    if not graph.linked.all():
        adjacency = adjacency[graph.linked][:, graph.linked]
    # Weights of any magnitude must survive sums and squares.
    weights = np.maximum(adjacency.data / adjacency.data.max(), 1e-30)
    parts = weights / weights.mean(), adjacency.indices, adjacency.indptr
    return sparse.csr_array(parts, shape=adjacency.shape)
