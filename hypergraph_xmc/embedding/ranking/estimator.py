"""`RankingEmbedding`: points that put each node's neighbours nearest to it."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np

from hypergraph_xmc.embedding.base import GraphEstimator, linked_adjacency
from hypergraph_xmc.embedding.ranking import settings as defaults
from hypergraph_xmc.embedding.ranking.settings import RankingSettings
from hypergraph_xmc.embedding.ranking.training import train_ranking
from hypergraph_xmc.embedding.walks.settings import checked_engine
from hypergraph_xmc.geometry.protocol import GEOMETRIES
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError, check_choice, check_integer, check_real
from hypergraph_xmc.runtime.seeds import RandomState, generator

# The largest radius that other tools can still tell from 1 in float32.
_RIM = 1 - 1e-7


class RankingEmbedding(GraphEstimator):
    """Poincaré embeddings (Nickel and Kiela, 2017), for graphs and for directed hierarchies.

    For an edge (u, v), the loss is −log of v's share in a softmax of −d(u, ·) over v and some
    nodes that u has no edge to. In a hierarchy, arcs go from a node to its ancestors.

    It departs from the paper in its curvature, its falling rate, and in keeping the points near
    the origin at first. It reaches up to three dimensions through more, shares negatives among
    edges, and draws equally from each node of an undirected graph. Above 8,192 nodes, the rare
    negative that is a neighbour stays.

    Args:
        n_components: The dimension.
        geometry: "poincare" or "euclidean".
        curvature: c, for a ball of curvature −c. By default 1 / (0.7 × dimension)².
        directed: Whether to keep directions. By default, only if the input declares them.
        samples: Edges drawn, by weight, per node over the whole run. By default 1,500, and up to
            20,000 in a small graph.
        negatives: Negatives per edge.
        learning_rate: The first step size. By default it grows with the dimension.
        burn_in: The share of the run that starts it at a tenth of that rate.
        engine, optimizer, device, random_state, n_jobs: As in `WalkEmbedding`.

    Attributes:
        embedding_: An `Embedding` of every node. Isolated ones share a point far from the rest.
        graph_: The `Graph` that was fitted.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> arcs = [("cat", "feline"), ("feline", "mammal"), ("cat", "mammal"), ("dog", "mammal")]
        >>> model = RankingEmbedding(2, directed=True, random_state=0).fit(arcs)
        >>> model.embedding_.nearest("dog")[0][0]
        'mammal'
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        geometry: str = "poincare",
        curvature: float | None = None,
        directed: bool | None = None,
        samples: int | None = None,
        negatives: int = 10,
        learning_rate: float | None = None,
        burn_in: float = 0.05,
        engine: str = "numba",
        optimizer: str | None = None,
        device: str | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.geometry = geometry
        self.curvature = curvature
        self.directed = directed
        self.samples = samples
        self.negatives = negatives
        self.learning_rate = learning_rate
        self.burn_in = burn_in
        self.engine = engine
        self.optimizer = optimizer
        self.device = device
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the graph X, which may be anything that `load_graph` accepts."""
        graph, random = load_graph(X, directed=self.directed), generator(self.random_state)
        adjacency = linked_adjacency(graph)
        settings = self._settings(adjacency.shape[0])
        with open_pool(self.n_jobs) as pool:
            points, self.losses_ = train_ranking(
                adjacency, graph.directed, settings, random, pool, self.device
            )
        # At the origin, isolated nodes would be nearer to most nodes than their neighbours are.
        far = np.zeros(settings.dimension)
        far[0] = _RIM if self.geometry == "poincare" else 3 * np.linalg.norm(points, axis=1).max()
        self._keep(graph, points, settings.scale, isolated=far)
        self.settings_ = asdict(settings) | {"directed": graph.directed}
        return self

    def _settings(self, nodes: int) -> RankingSettings:
        engine, optimizer = checked_engine(self.engine, self.optimizer, self.device)
        dimension = check_integer("n_components", self.n_components, 1, limits.DIMENSIONS)
        geometry = check_choice("geometry", self.geometry, GEOMETRIES)
        samples, rate, curvature = self.samples, self.learning_rate, self.curvature
        samples = defaults.default_samples(nodes) if samples is None else samples
        curvature = defaults.default_curvature(dimension) if curvature is None else curvature
        if rate is None:
            rate = defaults.default_learning_rate(dimension, geometry, optimizer)
        if check_real("burn_in", self.burn_in) > 1:
            raise InputError(f"burn_in is a share of the run, from 0 to 1; got {self.burn_in}.")
        return RankingSettings(
            dimension=dimension,
            geometry=geometry,
            curvature=check_real("curvature", curvature, positive=True),
            samples=check_integer("samples", samples, 1, limits.SAMPLES_PER_NODE),
            negatives=check_integer("negatives", self.negatives, 1, limits.NEGATIVES),
            learning_rate=check_real("learning_rate", rate, positive=True),
            burn_in=float(self.burn_in),
            engine=engine,
            optimizer=optimizer,
        )
