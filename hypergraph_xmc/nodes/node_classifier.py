"""`NodeClassifier`: from a partly labelled graph to a class for every node."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
from hypergraph_xmc.features.node_vectors import vectors_of
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.nodes import cross_validation as validation
from hypergraph_xmc.nodes.cross_validation import BASELINE, METHODS, WITH_FEATURES, CrossValidation
from hypergraph_xmc.nodes.settings import NodeSettings
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, plain, stored
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.prototypes import MostCommonClassifier
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import check_settings, positional, with_settings


@stored(
    "node-classifier",
    classifier=part(PointClassifier, "classes", "dimensions"),
    baseline=part(MostCommonClassifier, "classes", "dimensions"),
    method=plain(str),
    n_scored=plain(int),
    scores=plain(dict),
    method_scores=plain(dict),
    probabilities=optional(maybe(floats("nodes", "classes"))),
)
@with_settings
class NodeClassifier(ClassifierMixin, NodeSettings, GraphEstimator):
    """Embeds a graph without its classes, then classifies the points (Gerald 2020, section 4.4).

    It departs from the thesis in embedding without O3, unless `embedder` is a
    `CommunityEmbedding`. Isolated nodes take no part in training or scoring.

    Node features, if given, influence the embedding. They also add the candidate method "features":
    a logistic regression on a node's features, the mean of its neighbours' features, and its point.

    Attributes:
        method_: The method that was used.
        scores_: Cross-validated P@1, P@3 and P@5. If the method was chosen automatically, the
            cross-validation is nested, so each fold is scored by a method chosen without it.
        n_scored_: The number of nodes that were scored.
        method_scores_: P@1, P@3 and P@5 for each method that was tried, and for "most_common".
        classifier_: The classifier of points, fitted to all labelled nodes.
        probabilities_: Each node's class probabilities if the method is "features", or else None.
        baseline_: The `MostCommonClassifier`, which answers for isolated nodes.
        embedding_, graph_, settings_: Those of the embedder.

    Example:
        >>> model = NodeClassifier(random_state=0).fit("karate", {0: "a", 1: "a", 32: "b", 33: "b"})
        >>> model.predict([4, 29]).tolist()
        ['a', 'b']
    """

    embedder: GraphEstimator | None = positional(
        default=None,
        help="The graph estimator to fit. By default, a `WalkEmbedding`.",
        kw_only=False,
    )

    probabilities_ = None

    @property
    def classes_(self) -> np.ndarray:
        """The names of the classes, in the order of the columns of `predict_proba`."""
        return self.classifier_.classes_

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Learn from the graph X, and the truth y or X's own. All are as in `load_graph`."""
        check_settings(self)
        graph = load_graph(X, features=features, truth=y)
        if self.method == WITH_FEATURES and not graph.features:
            raise InputError("The method 'features' needs them. Give them with --features.")
        if graph.truth is None:
            raise InputError("No node has a class. Give the known classes with --truth.")
        labelled = graph.truth.known & _described(graph)
        if labelled.sum() < 2:
            raise InputError("Cross-validation needs two nodes that have both a class and an edge.")
        methods = (
            [self.method] if self.method else [*METHODS, *[WITH_FEATURES] * bool(graph.features)]
        )
        default = WalkEmbedding(random_state=self.random_state, n_jobs=self.n_jobs)
        embedder = (default if self.embedder is None else clone(self.embedder)).fit(graph)
        self.embedding_, self.graph_ = embedder.embedding_, embedder.graph_
        self.settings_, self.losses_ = embedder.settings_, embedder.losses_
        self.likeness_ = embedder.likeness_
        self.map_axes_, self.n_fitted_, self.bearings_ = None, None, None

        self.n_scored_ = int(labelled.sum())
        points, membership = self.embedding_[labelled], graph.truth.membership[labelled]
        random = generator(self.random_state)
        geometry = self.embedding_.geometry
        folds = validation.deal_folds(membership, self.folds, random)
        vectors = (
            _feature_points(self.graph_, self.embedding_) if WITH_FEATURES in methods else None
        )
        split = CrossValidation(
            points, membership, geometry, folds, None if vectors is None else vectors[labelled]
        )
        with open_pool(self.n_jobs) as pool, progress.stage("classifying"):
            found = {method: split.hits(method, pool) for method in (*methods, BASELINE)}
            self.method_ = self.method or validation.best_method(found)
            scored = found[self.method] if self.method else split.nested_hits(found, random, pool)
            self.scores_ = validation.precisions(scored)
            self.method_scores_ = {method: validation.precisions(found[method]) for method in found}
            truth = Truth(membership, graph.truth.names)
            on_points = "logistic" if self.method_ == WITH_FEATURES else self.method_
            self.classifier_ = validation.new_classifier(on_points, geometry).fit(points, truth)
            self.baseline_ = validation.new_classifier(BASELINE, geometry).fit(points, truth)
            self.probabilities_ = (
                self._by_features(vectors) if self.method_ == WITH_FEATURES else None
            )
        return self

    def predict_proba(self, nodes: Any = None) -> np.ndarray:
        """Return the probability of each class of `classifier_` for the named nodes, or for all."""
        check_is_fitted(self)
        rows = slice(None) if nodes is None else self.embedding_.rows(nodes)
        points = self.embedding_.points[rows]
        if self.probabilities_ is not None:
            return self.probabilities_[rows].copy()
        placed = points.any(axis=1, keepdims=True)
        probabilities = self.classifier_.predict_proba(points)
        return np.where(placed, probabilities, self.baseline_.predict_proba(points))

    def decision_function(self, nodes: Any = None) -> np.ndarray:
        """Return each class's log probability, or for two classes the second minus the first."""
        scores = np.log(self.predict_proba(nodes).clip(1e-300))
        two_sided = scores.shape[1] == 2 and not self.classifier_.overlapping_
        return np.diff(scores)[:, 0] if two_sided else scores

    def rank(self, nodes: Any = None, top_k: int = 5) -> Ranking:
        """Return the most probable classes of the named nodes, or of all."""
        probabilities = self.predict_proba(nodes)
        top_k = check_integer("top_k", top_k, 1)
        return Ranking.of_scores(probabilities, top_k, tuple(self.classes_))

    def predict(self, nodes: Any = None) -> np.ndarray:
        """Return the name of the most probable class of the named nodes, or of all."""
        best = self.predict_proba(nodes).argmax(axis=1)
        return self.classes_[best]

    def _by_features(self, vectors: Any) -> np.ndarray:
        truth = self.graph_.truth
        assert truth
        labelled = truth.known & _described(self.graph_)
        classifier = validation.new_classifier(WITH_FEATURES, "euclidean")
        classifier.fit(vectors[labelled], Truth(truth.membership[labelled], truth.names))
        usual = self.baseline_.predict_proba(self.embedding_.points[:1])
        return np.where(_described(self.graph_)[:, None], classifier.predict_proba(vectors), usual)

    def _has_answer(self) -> np.ndarray:
        features = self.graph_.features if self.probabilities_ is not None else None
        return self.embedding_.placed | (features.known if features else False)

    def _assign_placed(self, first: int) -> None:
        if self.probabilities_ is not None:
            # The new nodes change the vectors a little, so the regression is fitted to them again.
            found = self._by_features(_feature_points(self.graph_, self.embedding_))
            self.probabilities_ = np.vstack([self.probabilities_, found[first:]])


def _described(graph: Graph) -> np.ndarray:
    """Tell which nodes have an edge or features."""
    return graph.linked | graph.features.known if graph.features else graph.linked


def _feature_points(graph: Graph, embedding: Embedding) -> np.ndarray:
    """Return each node's features, their mean over its neighbours, and its point, side by side."""
    assert graph.features
    own, adjacency = vectors_of(graph.features), graph.undirected().adjacency
    degrees = adjacency.sum(axis=1)[:, None]
    # A node without edges uses its own features in place of its neighbours' mean.
    around = np.divide(adjacency @ own, degrees, out=own.astype(float), where=degrees > 0)
    tangents = embedding.space.to_tangent(embedding.points) * embedding.placed[:, None]
    return np.hstack([own, around, tangents / tangents.std().clip(1e-9)])
