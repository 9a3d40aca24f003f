"""`CommunityEmbedding`: embedding and clustering in one loop."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.communities.assignment import late_memberships, memberships
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.summary import CommunitySummary, summarise
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.embedding.base import linked_adjacency
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
from hypergraph_xmc.embedding.walks.training import WalkTraining
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import floats, integers, part, size, stored
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.points.mixture import HyperbolicGaussianMixture
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import checked, with_settings

_WARM_UP = 0.6
_JOINT_ROUNDS = 8


@stored(
    "community-embedding",
    n_communities=size("communities"),
    labels=integers("nodes", least=-1, below="communities"),
    membership=floats("nodes", "communities"),
    mixture=part(HyperbolicGaussianMixture, "dimensions", components="communities"),
)
@with_settings
class CommunityEmbedding(WalkEmbedding, CommunitySettings):
    """Finds communities by minimising α O1 + β O2 + γ O3 (Gerald 2020, algorithm 4.2).

    After a warm-up on O1 and O2, it fits a Gaussian mixture to the points, draws them towards
    their components by O3, and embeds further, in turn. Ground truth is never read.

    Beyond the departures of `WalkEmbedding`, the components share one σ and neighbours vote on
    the final assignment. Both can be turned off.

    Attributes:
        labels_: Each node's community, numbered from the largest; −1 for an isolated node.
        membership_: Nodes × communities shares. A row sums to 1, or to 0 if the node is isolated.
        n_communities_: The number of communities, none of which is empty.
        mixture_: The fitted `HyperbolicGaussianMixture`, with one component per community.
        embedding_: An `Embedding` of every node.
        graph_: The undirected `Graph` that was fitted.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> model = CommunityEmbedding(n_communities=2, random_state=0).fit("karate")
        >>> bool(model.labels_[0] != model.labels_[33])  # The instructor and the president.
        True
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the communities of the graph X, which may be anything that `load_graph` accepts."""
        graph = load_graph(X).undirected()
        random = generator(self.random_state)
        adjacency = linked_adjacency(graph)
        geometry = geometry_named(self.geometry)
        own = checked(CommunitySettings, self)
        count = self._checked_count(adjacency.shape[0])
        weight = own.community_weight
        with open_pool(self.n_jobs) as pool:
            clusterer = Clusterer(
                adjacency, geometry, own.method, self.shared_sigma, random.spawn(1)[0], pool
            )
            with progress.stage("embedding", 1) as report:
                settings = with_defaults(self, adjacency, random)
                training = WalkTraining(adjacency, settings, random, pool)
                training.advance_to(_WARM_UP, report)
                points = training.points()
                count = count or clusterer.choose_count(points)
                mixture = clusterer.search(points, count) if weight else None
                for share in np.linspace(_WARM_UP, 1, _JOINT_ROUNDS + 1)[1:]:
                    if mixture is not None:
                        mixture = clusterer.refine(training.points(), mixture, iterations=2)
                        training.pull_towards(mixture, weight)
                    training.advance_to(share, report)
            with progress.stage("assigning"):
                points = training.points()
                mixture = clusterer.search(points, count, mixture)
                shares = memberships(
                    points, mixture, geometry, adjacency if self.edge_aware else None
                )
        self._keep(graph, points, settings, training.losses.arrays())
        self._keep_communities(graph, shares, mixture)
        self.settings_ |= vars(own)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Find the communities of the graph X, and return each node's."""
        return self.fit(X).labels_

    def summary(self) -> list[CommunitySummary]:
        """Return each community's size, conductance and most central nodes."""
        check_is_fitted(self)
        return summarise(self.graph_, self.labels_)

    def _assign_placed(self, first: int) -> None:
        points, placed = self.embedding_.points, self.embedding_.placed
        mixture = self.mixture_._mixture
        labels = np.pad(self.labels_, (0, len(points) - first), constant_values=-1)
        shares = np.pad(self.membership_, ((0, len(points) - first), (0, 0)))
        new = placed & (np.arange(len(points)) >= first)
        if new.any():
            edges = (
                linked_adjacency(self.graph_.subgraph(placed))
                if self.settings_["edge_aware"]
                else None
            )
            shares[new] = late_memberships(
                points[placed], mixture, self.embedding_.space, edges, labels[placed]
            )
            labels[new] = shares[new].argmax(axis=1)
        self.labels_: np.ndarray = labels
        self.membership_: np.ndarray = shares

    def _checked_count(self, linked: int) -> int | None:
        if (count := self.n_communities) is None:
            return None
        if count > linked:
            raise InputError(
                f"{count:,} communities were asked for, but only {linked:,} nodes have an edge. "
                "Ask for fewer."
            )
        limits.check_size("nodes × communities", linked * count, limits.DENSE_CELLS)
        return count

    def _keep_communities(self, graph: Graph, shares: np.ndarray, mixture: Mixture) -> None:
        labels = shares.argmax(axis=1)
        by_size = np.argsort(-np.bincount(labels), kind="stable")
        self.n_communities_ = len(by_size)
        self.labels_ = np.full(graph.n_nodes, -1)
        self.labels_[graph.linked] = np.argsort(by_size)[labels]
        self.membership_ = np.zeros((graph.n_nodes, len(by_size)), np.float32)
        self.membership_[graph.linked] = shares[:, by_size]
        self.mixture_: HyperbolicGaussianMixture = HyperbolicGaussianMixture(
            len(by_size), geometry=self.geometry, shared_sigma=self.shared_sigma
        )._holding(Mixture(*(part[by_size] for part in mixture)))
