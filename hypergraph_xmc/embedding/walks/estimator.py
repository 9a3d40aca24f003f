"""`WalkEmbedding`: a graph's nodes as points, from random walks."""

from typing import Any, Self

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.embedding.walks.multilevel import PATIENT, Multilevel, is_multilevel
from hypergraph_xmc.embedding.walks.training import WalkTraining
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import with_settings


@stored("walk-embedding")
@with_settings
class WalkEmbedding(WalkSettings, GraphEstimator):
    """Embeds a graph by minimising α O1 + β O2 (Gerald 2020, equations 4.5 and 4.6).

    O1, the first-order loss, pulls the ends of an edge together. O2, the second-order loss, pulls a
    node towards the contexts that it meets on random walks, and pushes it away from negative
    samples drawn in proportion to degree^(3/4). Walks prefer to follow an arc's direction.

    It departs from the thesis in several ways. It steps by retraction, with a linearly decaying
    learning rate. It samples the edges for O1, and shares negatives among pairs. For few
    dimensions, it starts in more and projects down. Unless `num_walks` is given, a large graph is
    embedded from coarse to fine, on a subsample of each walk's pairs, until the loss stops falling.

    Attributes:
        embedding_: An `Embedding` of every node; isolated ones lie at the origin.
        graph_: The `Graph` that was fitted.
        likeness_: The edges added between nodes with similar features, or None if there are none.
        settings_: The settings that were used, with defaults filled in.
        losses_: For each loss, rows of (share of training done, mean loss on a fixed sample).

    Example:
        >>> WalkEmbedding(n_components=2, random_state=0).fit("karate").embedding_
        Embedding(34 points, 2 dimensions, poincare)
    """

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Embed the graph X. It and the nodes' `features` are as in `load_graph`."""
        graph = load_graph(X, features=features)
        random = generator(self.random_state)
        with open_pool(self.n_jobs) as pool:
            trained = self._take(graph, random, pool)
            linked = Linked.of(trained)
            with progress.stage("embedding", 1) as report:
                settings = with_defaults(self, linked.adjacency, random)
                if is_multilevel(self, linked, settings.window):
                    levels = Multilevel(linked, settings, random, pool)
                    training = levels.trained(levels.coarse_start(), PATIENT, report)
                else:
                    training = WalkTraining.of_all_pairs(linked, settings, random, pool)
                    training.advance_to(1, report)
        self._keep(trained, training.points(), training.used_settings(), training.loss_curves())
        return self
