"""`HyperbolicMap`: the estimator that maps a graph onto the hyperbolic plane."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.newcomers import earlier_rows, with_what_was_known
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.maps.charting import Chart, chart_of, extended
from hypergraph_xmc.maps.temperature import clustering_beta
from hypergraph_xmc.metrics.routing import greedy_route
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.partitioning.significance import SIGNIFICANCE, p_value_of
from hypergraph_xmc.persistence.schema import floats, integers, plain, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import RunSettings, check_settings, with_settings

_NO_GEOMETRY = (
    "This graph has no geometry to find: it divides no better than a random graph with the same "
    "degrees. The radii show the degrees, but the angles would not predict further edges."
)
_TREE = (
    "This graph is nearly a tree. The map shows its branches, but it would suit a random tree as "
    "well, so the angles may not predict further edges."
)
# A graph with up to this many edges per node counts as a tree.
_EDGES_IN_TREES = 1.2


@stored(
    "hyperbolic-map",
    radius=floats("nodes"),
    angle=floats("nodes"),
    sectors=integers("nodes", least=-1, below="nodes"),
    beta=plain(float),
    threshold=plain(float),
    sharpness=plain(float),
    p_value=plain(float),
)
@with_settings
class HyperbolicMap(RunSettings, GraphEstimator):
    """Maps a graph onto the hyperbolic plane, with hubs near the origin and linked nodes close.

    The model is the hyperbolic random graph (Krioukov et al., 2010), in which the chance of a link
    falls with the distance. The fit orders nested communities round the circle, and then moves
    single nodes to raise the likelihood. It departs from plain likelihood in two ways. A node of
    low degree counts for more than its few edges would, and a heavier edge is made shorter.
    Directions are ignored.

    Attributes:
        radius_: Each node's distance from the origin, at curvature −1. Isolated nodes share one
            place beyond all others.
        angle_: Each node's direction, from 0 to 2π.
        embedding_: An `Embedding` of the same points in the unit disk. It is exact only up to a
            radius of about 25, so `coordinates_` is better for a large graph.
        sectors_: The large block in which each node started, or −1 for an isolated one.
        beta_: The β at which the model has the graph's clustering, from 1.1 to 10. The higher it
            is, the more strictly distance decides which nodes link.
        threshold_, sharpness_: Two nodes at the distance d link with the log odds
            sharpness × (threshold − d) / 2, as fitted to these coordinates.
        p_value_: The chance that a random graph with the same degrees divides as well.
        graph_: The undirected `Graph` that was fitted.
        likeness_: The edges added between nodes with similar features, or None if there are none.

    Example:
        >>> model = HyperbolicMap(random_state=0).fit("karate")
        >>> model.route("16", "5"), model.significant_
        (['16', '5'], True)
    """

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Map the graph X. It and the `features` are as in `load_graph`."""
        check_settings(self)
        return self._fit(load_graph(X, features=features), generator(self.random_state), None)

    def update(self, graph: Any, *, features: Any = None, random_state: Any = 0) -> Self:
        """Return the map of a later state of the graph, turned as this one is.

        Pass the whole graph. Nodes are matched by name. Both arguments are as in `load_graph`.
        """
        check_is_fitted(self)
        given = with_what_was_known(load_graph(graph, features=features), self.graph_)
        return copy.copy(self)._fit(given, generator(random_state), self)

    def route(self, source: object, target: object) -> list[str]:
        """Return the greedy route between two named nodes, with both its ends.

        Each step goes to the neighbour that is nearest to the target. If that leads in a circle,
        the route ends before the circle closes, and so its last node is not the target.
        """
        check_is_fitted(self)
        rows = greedy_route(self.graph_, self.coordinates_, *self.embedding_.rows([source, target]))
        return [self.graph_.names[row] for row in rows]

    def remarks(self) -> list[str]:
        """Return any caveats about the result, as sentences to show to the user."""
        if self.significant_:
            return []
        return [_NO_GEOMETRY if self._is_arbitrary else _TREE]

    @cached_property
    def coordinates_(self) -> Coordinates:
        """`radius_` and `angle_` with the nodes' names, as the functions in `metrics` take them."""
        check_is_fitted(self)
        return Coordinates(self.radius_, self.angle_, self.graph_.names)

    @property
    def significant_(self) -> bool:
        """Whether the graph has a geometry beyond chance."""
        return self.p_value_ < SIGNIFICANCE

    @property
    def _is_arbitrary(self) -> bool:
        """Whether the angles say nothing. Even a random tree's show its branches."""
        graph = self.graph_
        return not self.significant_ and graph.n_edges > _EDGES_IN_TREES * graph.linked.sum()

    def _fit(self, graph: Graph, random: Generator, earlier: Self | None) -> Self:
        with open_pool(self.n_jobs) as pool:
            trained = self._take(graph, random, pool)
            linked, bearings = Linked.of(trained), None
            if earlier is not None:
                rows = earlier_rows(earlier.graph_, was_mapped := earlier.sectors_ >= 0, trained)
                bearings = np.append(earlier.angle_[was_mapped], np.nan)[rows]
            chart = chart_of(linked.adjacency, random, pool, bearings=bearings)
            with progress.stage("testing"):
                self.beta_ = clustering_beta(linked.adjacency, random)
                self.p_value_ = p_value_of(linked, chart.sectors, random, pool)
        self.settings_, self.losses_ = {"method": "map", "dimension": 2}, {}
        self._keep_chart(chart.among(trained.linked))
        return self

    def _keep_chart(self, chart: Chart) -> None:
        self.radius_, self.angle_, self.threshold_, self.sharpness_, self.sectors_ = chart
        self.__dict__.pop("coordinates_", None)
        self.embedding_: Embedding = Coordinates(*chart[:2], self.graph_.names).embedding

    @property
    def _chart(self) -> Chart:
        return Chart(self.radius_, self.angle_, self.threshold_, self.sharpness_, self.sectors_)

    def _has_answer(self) -> np.ndarray:
        return self.sectors_ >= 0

    def _place_new(self, known: Self, pool: Pool) -> None:
        self._keep_chart(
            extended(known._chart, self._trained_graph().undirected().adjacency, generator(0), pool)
        )
