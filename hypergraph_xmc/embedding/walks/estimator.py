"""`WalkEmbedding`: a graph's nodes as points, from random walks."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from scipy import sparse

from hypergraph_xmc.embedding.base import GraphEstimator, linked_adjacency
from hypergraph_xmc.embedding.walks import settings as defaults
from hypergraph_xmc.embedding.walks.settings import WalkSettings
from hypergraph_xmc.embedding.walks.training import WalkTraining
from hypergraph_xmc.geometry.protocol import GEOMETRIES
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.errors import InputError, check_choice, check_integer, check_real
from hypergraph_xmc.runtime.seeds import RandomState, generator


class WalkEmbedding(GraphEstimator):
    """Embeds a graph by minimising α O1 + β O2 (Gerald 2020, equations 4.5 and 4.6).

    O1 draws the ends of an edge together. O2 draws a node to the contexts that it meets on random
    walks, and pushes it from negatives drawn by degree^(3/4). Directions are ignored.

    It departs from the thesis in stepping by retraction at a linearly falling rate, in sampling
    O1's edges, in sharing negatives among pairs, and in reaching few dimensions through more.

    Args:
        n_components: The dimension.
        geometry: "poincare" or "euclidean".
        curvature: c, for a ball of curvature −c. By default 8 / dimension, and at least 1.
        num_walks: Walks per node over the whole run. By default it grows with the density.
        walk_length: Nodes per walk.
        window: The largest distance along a walk between a node and its context. By default,
            about the number of steps for which a walk remembers its start, from 2 to 30.
        negatives: Negatives per pair.
        learning_rate: The first step size. By default 0.2 / dimension, and at least 0.025;
            for Adam, 0.1.
        first_order_weight: α.
        second_order_weight: β.
        engine: "numba", the fastest on a CPU, or "torch".
        optimizer: For torch: "rsgd" (the default), "projected", "adam" or "amsgrad".
        device: For torch: a device such as "cuda". By default, a GPU if there is one.
        random_state: The seed.
        n_jobs: Threads, by default all. The numba engine's result does not depend on them.

    Attributes:
        embedding_: An `Embedding` of every node; isolated ones lie at the origin.
        graph_: The undirected `Graph` that was fitted.
        settings_: The settings that were used, with defaults filled in.
        losses_: For each loss, rows of the share of training done and its mean on a sample.

    Example:
        >>> WalkEmbedding(n_components=2, random_state=0).fit("karate").embedding_
        Embedding(34 points, 2 dimensions, poincare)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        geometry: str = "poincare",
        curvature: float | None = None,
        num_walks: int | None = None,
        walk_length: int = 80,
        window: int | None = None,
        negatives: int = 5,
        learning_rate: float | None = None,
        first_order_weight: float = 1.0,
        second_order_weight: float = 1.0,
        engine: str = "numba",
        optimizer: str | None = None,
        device: str | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.geometry = geometry
        self.curvature = curvature
        self.num_walks = num_walks
        self.walk_length = walk_length
        self.window = window
        self.negatives = negatives
        self.learning_rate = learning_rate
        self.first_order_weight = first_order_weight
        self.second_order_weight = second_order_weight
        self.engine = engine
        self.optimizer = optimizer
        self.device = device
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the graph X, which may be anything that `load_graph` accepts."""
        graph, random = load_graph(X).undirected(), generator(self.random_state)
        adjacency = linked_adjacency(graph)
        with open_pool(self.n_jobs) as pool, progress.stage("embedding", 1) as report:
            settings = self._settings(adjacency, random)
            training = WalkTraining(adjacency, settings, random, pool, self.device)
            training.advance_to(1, report)
        self._keep(graph, training.points(), settings.scale)
        self.settings_, self.losses_ = asdict(settings), training.losses.arrays()
        return self

    def _settings(self, adjacency: sparse.csr_array, random: np.random.Generator) -> WalkSettings:
        engine, optimizer = defaults.checked_engine(self.engine, self.optimizer, self.device)
        dimension = check_integer("n_components", self.n_components, 1, limits.DIMENSIONS)
        length = check_integer("walk_length", self.walk_length, 2, limits.WALK_LENGTH)
        # Its own stream, so that naming the default window gives the default result.
        (probes,) = random.spawn(1)
        window = defaults.default_window(adjacency, probes) if self.window is None else self.window
        window = check_integer("window", window, 1, limits.WINDOW)
        walks, rate, curvature = self.num_walks, self.learning_rate, self.curvature
        walks = defaults.default_num_walks(adjacency, length, window) if walks is None else walks
        rate = defaults.default_learning_rate(dimension, optimizer) if rate is None else rate
        curvature = defaults.default_curvature(dimension) if curvature is None else curvature
        if not (self.first_order_weight or self.second_order_weight):
            raise InputError("first_order_weight and second_order_weight cannot both be 0.")
        return WalkSettings(
            dimension=dimension,
            geometry=check_choice("geometry", self.geometry, GEOMETRIES),
            curvature=check_real("curvature", curvature, positive=True),
            num_walks=check_integer("num_walks", walks, 1, limits.WALKS_PER_NODE),
            walk_length=length,
            window=window,
            negatives=check_integer("negatives", self.negatives, 1, limits.NEGATIVES),
            learning_rate=check_real("learning_rate", rate, positive=True),
            first_order_weight=check_real("first_order_weight", self.first_order_weight),
            second_order_weight=check_real("second_order_weight", self.second_order_weight),
            engine=engine,
            optimizer=optimizer,
        )
