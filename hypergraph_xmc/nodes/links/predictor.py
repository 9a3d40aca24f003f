"""`LinkPredictor`: from a graph to the edges that it most likely lacks."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
from hypergraph_xmc.features.node_vectors import vectors_of
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.io.graphs.pairs import UNKNOWN, Pairs, load_pairs
from hypergraph_xmc.nodes.links import directions, holdouts
from hypergraph_xmc.nodes.links.candidates import BREADTH, find_candidates
from hypergraph_xmc.nodes.links.features import Columns, PairFeatures, Spectrum, spectrum_of
from hypergraph_xmc.nodes.links.pairs import OpenPairs, among, best_first, distinct, keys_of
from hypergraph_xmc.nodes.links.settings import LinkSettings
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, plain, stored
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import warn, warn_of_notes
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import checked, with_settings
from hypergraph_xmc.solvers.boosting import BoostedTrees, averaged

# A ranker needs this many edges to learn from, and as many open pairs.
_FEWEST_PAIRS = 50
_CANDIDATES_PER_SUGGESTION = 4
_UNTRAINED = "So a fixed rule scores this graph by its short paths, and nothing was measured."


class Link(NamedTuple):
    """A suggested edge between two named nodes."""

    source: str
    target: str
    score: float


@stored(
    "link-predictor",
    ranker=maybe(part(BoostedTrees)),
    spectrum=part(Spectrum, "nodes"),
    vectors=maybe(floats("nodes", "directions")),
    scores=plain(dict),
    pointer=optional(maybe(part(BoostedTrees))),
)
@with_settings
class LinkPredictor(LinkSettings, GraphEstimator):
    """Scores missing edges by hyperbolic distances, short paths and any node features.

    It hides a tenth of the edges, embeds the rest, and trains boosted trees to recover the hidden
    ones. The trees then score pairs in the whole graph. A score estimates the probability that a
    pair is an edge, assuming that a tenth of the edges are missing at random. In a directed graph,
    further trees tell which way it points, and which arcs lack their answer. In a hypergraph, whole
    hyperedges are hidden. Negative edges are not learned from, and their pairs are never suggested.

    Attributes:
        scores_: Held-out scores, averaged over the rounds. `auc` is measured against random
            non-edges, and `top_hits` counts how many of the best `top_pairs` pairs were among the
            `hidden_edges`. `adamic_adar_auc` and `adamic_adar_top_hits` score the baseline. It is
            empty if the graph is too small to hide edges.
        ranker_: The trees, or None if the graph is too small.
        pointer_: In a directed graph, the trees that tell the directions.
        spectrum_: The leading eigenpairs of the graph, which give some of the trees' inputs.
        vectors_: The nodes' features as dense rows, or None.
        embedding_, graph_, settings_: As for `WalkEmbedding`.

    Example:
        >>> model = LinkPredictor(rounds=3, random_state=0).fit("karate")
        >>> len(model.suggest(5)), model.score_pairs([(0, 1), (0, 0)]).tolist()
        (5, [1.0, 0.0])
    """

    # Older files lack this. An annotation would make it a setting.
    pointer_ = cast(BoostedTrees | None, None)

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Learn from the graph X. It and the nodes' `features` are as in `load_graph`."""
        settings = checked(LinkSettings, self)
        given, random = load_graph(X, features=features), generator(self.random_state)
        graph, self.pointer_ = given.undirected(), None
        whole = self._embed(graph.adjacency, random)
        self.__dict__.pop("_pair_features", None)
        self.graph_, self.embedding_ = given, replace(whole.embedding_, names=graph.names)
        self.ranker_: BoostedTrees | None = None
        self.scores_: dict[str, float] = {}
        rounds = settings.rounds or holdouts.default_rounds(graph.n_edges)
        self.settings_, self.losses_ = whole.settings_ | {"rounds": rounds}, whole.losses_
        non_edges = OpenPairs(graph.adjacency, graph.sides)
        with open_pool(self.n_jobs) as pool:
            self.spectrum_ = spectrum_of(graph.adjacency)
            self.vectors_ = None if graph.features is None else vectors_of(graph.features)
            if min(graph.n_edges, non_edges.count) >= _FEWEST_PAIRS:
                self._learn(rounds, non_edges, random, pool)
            elif non_edges.count:
                warn(
                    f"Learning needs {_FEWEST_PAIRS} edges and as many pairs without one. "
                    f"{_UNTRAINED}"
                )
            if given.directed:
                self.pointer_, scores = directions.fit_directions(given.adjacency, random, pool)
                self.scores_ |= scores
        return self

    def suggest(self, count: int = 100) -> list[Link]:
        """Return the `count` likeliest pairs that are not edges, best first, or all there are.

        In a two-mode network, each source is of the first kind and each target of the second.
        """
        check_is_fitted(self)
        open_pairs, names = self._pair_features.open_pairs, self.graph_.names
        wanted, graph = check_integer("count", count, 1), self.graph_
        # Some of the best pairs may be enemies.
        enemies = 0 if graph.repulsion is None else min(graph.repulsion.nnz, 10 * wanted)
        count = min(wanted + enemies, open_pairs.count)
        limits.check_size("suggestions", count, limits.EDGES)
        breadth = max(BREADTH, math.ceil(_CANDIDATES_PER_SUGGESTION * count / len(names)))
        with open_pool(self.n_jobs) as pool, progress.stage("suggesting"):
            keys = find_candidates(self._pair_features, pool, breadth)
            if len(keys) < count:
                keys = distinct(np.append(keys, open_pairs.sample(count, generator(0))))
            scores = self._chances(keys, pool)
        ends = np.array(open_pairs.ends_by_side(keys))
        if graph.directed:
            answers = directions.unanswered(graph.adjacency)
            ends = np.hstack([ends, ends[::-1], answers])
            scores = np.concatenate([scores, scores, np.ones(answers.shape[1])])
        scores = self._of_ordered_pairs(ends, scores)
        best = best_first(keys_of(*ends), scores, wanted)
        best = best[scores[best] > 0]
        found = zip(*ends[:, best], scores[best].tolist(), strict=True)
        return [Link(names[source], names[target], score) for source, target, score in found]

    def score_pairs(self, pairs: Any) -> np.ndarray:
        """Return a score for each pair of named nodes, in order.

        An edge scores 1, and a pair that cannot be one scores 0: a node with itself, two enemies,
        or two nodes on one side of a two-mode network. A pair with an unknown node gets NaN, and a
        warning. In a directed graph, a pair stands for the arc from its first node to its second.

        Args:
            pairs: Rows of two names, a DataFrame, or the path of a table.
        """
        check_is_fitted(self)
        if not isinstance(pairs, Pairs):
            pairs = load_pairs(pairs, self.graph_)
            warn_of_notes(filter(None, [*pairs.notes, pairs.unknown_note]))
        known = np.all(pairs.nodes != UNKNOWN, axis=1)
        keys, open_pairs = keys_of(*pairs.nodes[known].T), self._pair_features.open_pairs
        found, is_open = among(keys, open_pairs.edges).astype(float), open_pairs.holds(keys)
        with open_pool(self.n_jobs) as pool, progress.stage("scoring"):
            found[is_open] = self._chances(keys[is_open], pool)
        scores = np.full(len(known), np.nan)
        scores[known] = self._of_ordered_pairs(pairs.nodes[known].T, found)
        return scores

    def _of_ordered_pairs(self, ends: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Turn the chances that pairs are linked into those of a positive edge from row 0 to 1."""
        graph = self.graph_
        is_edge = directions.entries_at(graph.adjacency, *ends) > 0
        if graph.directed and len(chances):
            chances = chances * directions.chances_of_arcs(self.pointer_, graph.adjacency, *ends)
        if graph.repulsion is not None:
            chances = chances * (directions.entries_at(graph.repulsion, *ends) == 0)
        return np.where(is_edge, 1.0, chances)

    def _embed(self, adjacency: csr_array, random: Generator) -> WalkEmbedding:
        """Embed the edges alone. The trees get the node features apart, and may ignore them."""
        embedder = WalkEmbedding(**vars(checked(WalkSettings, self)))
        return embedder.set_params(random_state=random.spawn(1)[0]).fit(Graph(adjacency))

    def _learn(self, rounds: int, non_edges: OpenPairs, random: Generator, pool: Pool) -> None:
        held_out, adjacency = [], self.graph_.undirected().adjacency
        if (hyperedges := self.graph_.hyperedges) is None:
            splits = holdouts.hide_in_turn(adjacency, rounds, random)
        else:
            splits = holdouts.hide_hyperedges_in_turn(adjacency, hyperedges, rounds, random)
        for rest, hidden in splits:
            embedding = self._embed(rest, random).embedding_
            with progress.stage("searching"):
                spectrum = spectrum_of(rest)
                features = PairFeatures(
                    rest, self.graph_.sides, embedding, spectrum, self.vectors_, pool
                )
                held_out.append(holdouts.HoldOut(features, hidden, non_edges, random, pool))
        if not held_out:
            warn(f"Learning needs pairs that only a few hyperedges hold. {_UNTRAINED}")
            return
        with progress.stage("learning"):
            rankers = holdouts.fit_rankers(held_out, random, pool)
        with progress.stage("measuring"):
            self.ranker_, self.scores_ = averaged(rankers), holdouts.mean_scores(held_out, rankers)

    @cached_property
    def _pair_features(self) -> PairFeatures:
        graph, learnt = self.graph_.undirected(), (self.embedding_, self.spectrum_, self.vectors_)
        with open_pool(self.n_jobs) as pool:
            return PairFeatures(graph.adjacency, graph.sides, *learnt, pool)

    def _chances(self, keys: np.ndarray, pool: Pool) -> np.ndarray:
        features, ranker = self._pair_features, self.ranker_

        def score(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
            if ranker is None:
                return _fixed_rule(features.columns(sources, targets))
            return expit(ranker.log_odds(features.rows(sources, targets)).astype(float))

        return features.paths.per_pair(keys, score, pool)

    def _assign_placed(self, first: int) -> None:
        """Keep the trees, and work out their inputs for the larger graph."""
        self.__dict__.pop("_pair_features", None)
        self.spectrum_ = spectrum_of(self.graph_.undirected().adjacency)
        if self.vectors_ is None:
            return
        features = self.graph_.features
        if features is not None and features.known[first:].any():
            self.vectors_ = vectors_of(features)
        else:
            self.vectors_ = np.pad(self.vectors_, ((0, self.graph_.n_nodes - first), (0, 0)))


def _fixed_rule(columns: Columns) -> np.ndarray:
    """Score by paths of two and three steps. Distance and feature similarity only break ties."""
    closeness = np.nan_to_num(1 / (1 + columns["distance"])) + (1 + columns.get("cosine", 0)) / 2
    odds = columns["resource_allocation"] + columns["three_step_allocation"] / 2 + closeness / 100
    return odds / (1 + odds)
