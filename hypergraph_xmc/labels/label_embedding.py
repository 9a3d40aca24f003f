"""`LabelEmbedding`: from a corpus to its labels' points, their scores and a taxonomy."""

from dataclasses import replace
from typing import Any, Self

from sklearn.base import clone

from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.ranking.estimator import RankingEmbedding
from hypergraph_xmc.io.corpus_loading import as_corpus
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.labels.graphs import label_graph
from hypergraph_xmc.labels.taxonomies import METHODS, ROOTS, build_taxonomy
from hypergraph_xmc.metrics.link_scores import score_links
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, check_choice, check_integer
from hypergraph_xmc.runtime.seeds import RandomState
from hypergraph_xmc.sampling.hold_out import split_edges

_GRAPH_SETTINGS = "weighting", "min_count", "max_neighbors", "feature_neighbors"


class LabelEmbedding(Estimator):
    """Embeds a corpus's label graph, scores that, and reads a taxonomy (Gerald 2020, section 5.4).

    Args:
        embedder: The graph estimator to fit. By default, a `RankingEmbedding`.
        weighting, min_count, max_neighbors, feature_neighbors: As in `label_graph`.
        taxonomy, arity, root: The method and its settings, as in `build_taxonomy`.
        hold_out: The share of co-occurring pairs to keep from the embedding, for link prediction.
        random_state: The seed of that split, and of the default embedder.
        n_jobs: Threads, by default all.

    Attributes:
        embedding_: An `Embedding` of every label.
        taxonomy_: A `Taxonomy`.
        frequencies_: The number of examples of each label.
        linked_: Whether each label had an edge to learn its point from.
        scores_: Counts, and mean rank and MAP on the plain co-occurrence graph.
        settings_: The settings that were used.

    Example:
        >>> tags = [["pet", "dog"], ["pet", "cat"], ["pet", "dog", "pug"], ["pet"]]
        >>> LabelEmbedding(random_state=0).fit(tags).taxonomy_.pairs()
        [('cat', 'pet'), ('dog', 'pet'), ('pet', None), ('pug', 'dog')]
    """

    def __init__(
        self,
        embedder: GraphEstimator | None = None,
        *,
        weighting: str | None = None,
        min_count: int = 1,
        max_neighbors: int | None = None,
        feature_neighbors: int = 0,
        taxonomy: str = "blend",
        arity: int = 5,
        root: str = "origin",
        hold_out: float | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.embedder = embedder
        self.weighting = weighting
        self.min_count = min_count
        self.max_neighbors = max_neighbors
        self.feature_neighbors = feature_neighbors
        self.taxonomy = taxonomy
        self.arity = arity
        self.root = root
        self.hold_out = hold_out
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X: what `load_corpus` takes, a label matrix, or each example's labels."""
        corpus, options = as_corpus(X), {name: getattr(self, name) for name in _GRAPH_SETTINGS}
        rules: dict[str, Any] = {
            "method": check_choice("taxonomy", self.taxonomy, METHODS),
            "arity": check_integer("arity", self.arity, 1),
            "root": check_choice("root", self.root, ROOTS),
        }
        with progress.stage("linking labels"):
            plain, graph = label_graph(corpus), label_graph(corpus, **options, n_jobs=self.n_jobs)
        if not graph.linked.any():
            raise InputError(
                "No two labels are linked. Labels need shared examples that pruning leaves in, "
                "or --feature-neighbors to link them by their features."
            )
        scores: dict[str, Any] = {
            "examples": corpus.n_examples,
            "labels": corpus.n_labels,
            "edges": plain.n_edges,
            "isolated_labels": int((~plain.linked).sum()),
        }
        held = None
        if self.hold_out:
            plain, held = split_edges(plain, self.hold_out, self.random_state)
            hidden = graph.adjacency * held.adjacency.astype(bool)
            graph = replace(graph, adjacency=graph.adjacency - hidden)
        default = RankingEmbedding(random_state=self.random_state, n_jobs=self.n_jobs)
        embedder = (default if self.embedder is None else clone(self.embedder)).fit(graph)
        self.embedding_, self.linked_ = embedder.embedding_, graph.linked
        self.losses_ = embedder.losses_
        if scores["edges"]:
            scores |= score_links(plain, self.embedding_, held, self.n_jobs)
        with progress.stage("taxonomy"):
            self.taxonomy_ = build_taxonomy(self.embedding_, corpus, **rules)
        self.frequencies_, self.scores_ = frequencies(corpus.labels), scores
        self.settings_ = embedder.settings_ | options | {"taxonomy": self.taxonomy}
        return self
