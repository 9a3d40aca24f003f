"""What the estimators that embed a graph share."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.embedding.engines.protocol import scale_of
from hypergraph_xmc.embedding.placing import place_points, with_new_nodes
from hypergraph_xmc.embedding.settings import EmbeddingSettings, as_used
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import floats, named, part, plain, stored
from hypergraph_xmc.runtime.errors import InputError, warn


@stored(
    graph=part(Graph, "nodes", "classes"),
    embedding=part(Embedding, "dimensions", points="nodes"),
    settings=plain(dict),
    losses=named(floats("records", 2)),
)
class GraphEstimator(Estimator):
    """An estimator whose `fit` takes whatever `load_graph` takes, and sets `embedding_`."""

    graph_: Graph
    embedding_: Embedding
    settings_: dict[str, Any]
    losses_: dict[str, np.ndarray]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the graph X."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Embed the graph X, and return one point per node."""
        return self.fit(X, y).embedding_.points

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the coordinates, as in `embedding.csv`."""
        check_is_fitted(self)
        return np.array([f"x{axis + 1}" for axis in range(self.embedding_.shape[1])], dtype=object)

    def place(self, edges: Any) -> Self:
        """Return a copy of the model that also holds the new nodes in `edges`.

        A new node goes to the barycenter of its neighbours, and is assigned like the others. Known
        nodes keep their rows, points and communities. `edges` is anything that `load_graph` takes.
        """
        check_is_fitted(self)
        grown = copy.copy(self)
        known = self.embedding_
        grown.graph_ = with_new_nodes(self.graph_, load_graph(edges, directed=self.graph_.directed))
        with open_pool(1):
            anchors = known.points * self.graph_.linked[:, None]
            points = place_points(grown.graph_.undirected().adjacency, anchors, known.space)
            points[: len(known)] = known.points
            grown.embedding_ = replace(known, points=points, names=grown.graph_.names)
            grown._assign_placed(len(known))
        if stranded := np.sum(~grown.embedding_.placed[len(known) :]):
            warn(f"New nodes with no path to a known one are treated as isolated: {stranded:,}.")
        return grown

    def _assign_placed(self, first: int) -> None:
        """Extend any other fitted attribute to the nodes from `first` on."""

    def _keep(
        self,
        graph: Graph,
        linked_points: np.ndarray,
        settings: EmbeddingSettings,
        losses: dict[str, np.ndarray],
        isolated: Any = 0.0,
    ) -> None:
        """Set the fitted attributes, with isolated nodes at the given point."""
        points = np.full((graph.n_nodes, linked_points.shape[1]), isolated)
        points[graph.linked] = linked_points
        self.graph_ = graph
        self.embedding_ = Embedding(points, graph.names, settings.geometry, scale_of(settings))
        self.settings_ = as_used(settings)
        self.losses_ = losses


def linked_adjacency(graph: Graph) -> csr_array:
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
    return csr_array(parts, shape=adjacency.shape)
