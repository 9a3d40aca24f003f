"""The base class of the estimators that embed a graph."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.embedding.engines.protocol import scale_of
from hypergraph_xmc.embedding.likeness import likeness_of, likeness_with_new_nodes, with_likeness
from hypergraph_xmc.embedding.newcomers import place_points, with_new_nodes
from hypergraph_xmc.embedding.projection import principal_projection
from hypergraph_xmc.embedding.settings import EmbeddingSettings, as_used
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import (
    floats,
    matrix,
    maybe,
    named,
    optional,
    part,
    plain,
    stored,
)
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import warn


@stored(
    graph=part(Graph, "nodes", "classes"),
    embedding=part(Embedding, "dimensions", points="nodes"),
    settings=plain(dict),
    losses=named(floats("records", 2)),
    map_axes=optional(maybe(floats("dimensions", 2))),
    n_fitted=optional(maybe(plain(int))),
    bearings=optional(maybe(floats("fitted_nodes"))),
    likeness=optional(maybe(matrix("nodes", "nodes"))),
    rule=lambda model: (
        model.bearings_ is None or len(model.bearings_) == (model.n_fitted_ or model.graph_.n_nodes)
    ),
)
class GraphEstimator(Estimator):
    """An estimator whose `fit` takes whatever `load_graph` takes, and sets `embedding_`."""

    _WEIGHS_LAYERS = False

    graph_: Graph
    embedding_: Embedding
    settings_: dict[str, Any]
    losses_: dict[str, np.ndarray]
    likeness_: csr_array | None = None
    # These keep the pictures of a changed model like the earlier ones: the plane from which the
    # neighbour layout starts, the number of nodes before any were placed, and the angles of these
    # on the map before an update.
    map_axes_: np.ndarray | None = None
    n_fitted_: int | None = None
    bearings_: np.ndarray | None = None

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

    def place(self, edges: Any = None, features: Any = None) -> Self:
        """Return a copy of the model that also holds the new nodes in `edges` and `features`.

        A new node goes to the barycenter of its neighbours, or on a map to its likeliest place, and
        is assigned like the others. Known nodes keep their rows, points and communities. Both
        arguments are as in `load_graph`. If the model was fitted with features, a new node's
        features place it even without an edge.
        """
        check_is_fitted(self)
        grown = copy.copy(self)
        grown.graph_ = with_new_nodes(self.graph_, edges, features)
        with open_pool(1) as pool:
            if self.likeness_ is not None:
                grown.likeness_ = likeness_with_new_nodes(self.likeness_, grown.graph_, pool)
            grown._place_new(self, pool)
        if stranded := np.sum(~grown._has_answer()[self.graph_.n_nodes :]):
            warn(f"New nodes with no path to a known one are treated as isolated: {stranded:,}.")
        return grown

    def _place_new(self, known: Self, pool: Pool) -> None:
        """Give points to the nodes that the `known` model lacks."""
        old = known.embedding_
        self.map_axes_, self.n_fitted_ = known._map_axes(), known.n_fitted_ or len(old)
        anchors = old.points * known._trained_graph().linked[:, None]
        points = place_points(self._trained_graph().undirected().adjacency, anchors, old.space)
        points[: len(old)] = old.points
        self.embedding_ = replace(old, points=points, names=self.graph_.names)
        self._assign_placed(len(old))

    def _has_answer(self) -> np.ndarray:
        return self.embedding_.placed

    def _weighed_graph(self) -> Graph:
        """Return the user's graph, with its weights as training counts them."""
        return self.graph_

    def _trained_graph(self) -> Graph:
        """Return the graph with the edges that its features add."""
        return with_likeness(self._weighed_graph(), self.likeness_)

    def _map_levels(self) -> list[np.ndarray]:
        """Return the nested communities that a picture keeps together, coarsest first."""
        return []

    def _map_axes(self) -> np.ndarray:
        """Return the axes of the plane that a map starts from. Updated models keep the original."""
        if self.map_axes_ is not None:
            return self.map_axes_
        points = self.embedding_.points[self._trained_graph().linked]
        return principal_projection(points, 2, self.embedding_.space).axes

    def _take(self, graph: Graph, random: Generator, pool: Pool) -> Graph:
        """Store the user's graph, and return the one to train on."""
        self.graph_, self.likeness_ = graph, None
        if graph.edges is not None and graph.edges.layer is not None and not self._WEIGHS_LAYERS:
            warn("The layers were summed. Only the search for communities weighs them.")
        if graph.features:
            with progress.stage("comparing features"):
                self.likeness_ = likeness_of(self._weighed_graph(), random.spawn(1)[0], pool)
        return self._trained_graph()

    def _assign_placed(self, first: int) -> None:
        """Extend any other fitted attribute to the nodes from `first` on."""

    def _keep(
        self,
        trained: Graph,
        linked_points: np.ndarray,
        settings: EmbeddingSettings,
        losses: dict[str, np.ndarray],
        isolated: Any = 0.0,
    ) -> None:
        """Set the fitted attributes, with isolated nodes at the given point."""
        points = np.full((trained.n_nodes, linked_points.shape[1]), isolated)
        points[trained.linked] = linked_points
        self.embedding_ = Embedding(points, trained.names, settings.geometry, scale_of(settings))
        self.settings_ = as_used(settings)
        self.losses_ = losses
        self.map_axes_ = self.n_fitted_ = self.bearings_ = None
