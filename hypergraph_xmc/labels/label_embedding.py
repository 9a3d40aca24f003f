"""`LabelEmbedding`: from a corpus to its labels' points, their scores and a taxonomy."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import Taxonomy
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.hold_out import split_edges
from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
from hypergraph_xmc.io.corpus_loading import as_corpus
from hypergraph_xmc.labels.cones import check_cone_size
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.labels.graphs import label_graph
from hypergraph_xmc.labels.settings import LabelSettings
from hypergraph_xmc.labels.taxonomies import build_taxonomy
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.metrics.reconstruction import score_links
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    mask,
    maybe,
    named,
    optional,
    part,
    plain,
    stored,
)
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.settings import check_settings, positional, with_settings

_GRAPH_SETTINGS = "weighting", "min_count", "max_neighbors", "feature_neighbors"
# With the usual ten negatives, few lie near a label, and the order of its nearest stays poor.
_NEGATIVES = 60
_FEWEST_SAMPLES, _MOST_SAMPLES, _SAMPLES_IN_ALL = 1500, 6000, 130_000_000
_CONFIDENT = 0.9
_EXAMPLES_TO_TELL, _FEW_LABELS_PER_EXAMPLE = 5, 3


@stored(
    "label-embedding",
    embedding=part(Embedding, points="labels"),
    taxonomy=part(Taxonomy, "labels"),
    frequencies=integers("labels"),
    linked=mask("labels"),
    scores=plain(dict),
    settings=plain(dict),
    losses=named(floats("records", 2)),
    radius=optional(maybe(floats("labels"))),
    angle=optional(maybe(floats("labels"))),
    sectors=optional(maybe(integers("labels", least=-1, below="labels"))),
)
@with_settings
class LabelEmbedding(LabelSettings, Estimator):
    """Embeds a corpus's label graph, and derives a taxonomy from it (Gerald 2020, section 5.4).

    It also scores how well the embedding reconstructs the graph.

    Attributes:
        embedding_: An `Embedding` of every label.
        taxonomy_: A `Taxonomy`.
        radius_, angle_, sectors_: The labels' hyperbolic map, as in `HyperbolicMap`. They are None
            in a model that was saved without one.
        frequencies_: The number of examples of each label.
        linked_: Whether each label had an edge to learn its point from.
        scores_: Counts, mean rank and MAP on the plain co-occurrence graph, and the taxonomy's
            `parent_accuracy` if the corpus's vocabulary has parents.
        settings_: The settings that were used.

    Example:
        >>> tags = [["pet", "dog"], ["pet", "cat"], ["pet", "dog", "pug"], ["pet"]]
        >>> LabelEmbedding(random_state=0).fit(tags).taxonomy_.pairs()
        [('cat', 'pet'), ('dog', 'pet'), ('pet', None), ('pug', 'dog')]
    """

    embedder: GraphEstimator | None = positional(
        default=None,
        help="The graph estimator to fit. By default, a `RankingEmbedding` with more samples and "
        "negatives than usual. For two dimensions, a `HyperbolicMap` is far better.",
        kw_only=False,
    )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X: what `load_corpus` takes, a label matrix, or each example's labels."""
        check_settings(self)
        corpus = as_corpus(X)
        if self.taxonomy == "cones":
            check_cone_size(corpus.labels)
        options = {name: getattr(self, name) for name in _GRAPH_SETTINGS}
        rules: dict[str, Any] = {"method": self.taxonomy, "arity": self.arity, "root": self.root}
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
        running: dict[str, Any] = {"random_state": self.random_state, "n_jobs": self.n_jobs}
        usual = usual_embedder(corpus.n_labels).set_params(**running)
        embedder = usual if self.embedder is None else clone(self.embedder)
        mapper = embedder if isinstance(embedder, HyperbolicMap) else HyperbolicMap(**running)
        mapper.fit(graph)
        if embedder is not mapper:
            embedder.fit(graph)
        self.radius_, self.angle_, self.sectors_ = mapper.radius_, mapper.angle_, mapper.sectors_
        self.embedding_, self.linked_ = embedder.embedding_, graph.linked
        self.losses_ = embedder.losses_
        if scores["edges"]:
            points = mapper.coordinates_ if embedder is mapper else self.embedding_
            scores |= score_links(plain, points, held, self.n_jobs)
        with progress.stage("taxonomy"):
            seed = self.random_state
            self.taxonomy_ = build_taxonomy(self.embedding_, corpus, **rules, random_state=seed)
        self.frequencies_ = frequencies(corpus.labels)
        self.scores_ = scores | _score_taxonomy(self.taxonomy_, corpus)
        _warn_if_unfounded(self.taxonomy_, corpus)
        self.settings_ = embedder.settings_ | options | {"taxonomy": self.taxonomy}
        return self

    @property
    def coordinates_(self) -> Coordinates | None:
        """The labels' hyperbolic map with their names, or None if the model has none."""
        if getattr(self, "radius_", None) is None:
            return None
        return Coordinates(self.radius_, self.angle_, self.embedding_.names)


def usual_embedder(labels: int) -> RankingEmbedding:
    """Return the default embedder for this many labels."""
    samples = min(max(_SAMPLES_IN_ALL // max(labels, 1), _FEWEST_SAMPLES), _MOST_SAMPLES)
    return RankingEmbedding(negatives=_NEGATIVES, samples=samples)


def _score_taxonomy(taxonomy: Taxonomy, corpus: Corpus) -> dict[str, float]:
    """Count the labels that have a parent, and score the parents if the true ones are known."""
    children = np.flatnonzero(taxonomy.parents >= 0)
    scores: dict[str, float] = {"labels_with_parent": len(children)}
    if taxonomy.confidences is not None:
        scores["confident_parents"] = int(np.sum(taxonomy.confidences >= _CONFIDENT))
    if corpus.vocabulary:
        truth, is_used = corpus.vocabulary.parents, frequencies(corpus.labels) > 0
        if scored := np.sum(is_used & (truth @ is_used > 0)):
            right = truth[children, taxonomy.parents[children]].sum() if len(children) else 0
            scores["parent_accuracy"] = float(right / scored)
    return scores


def _warn_if_unfounded(taxonomy: Taxonomy, corpus: Corpus) -> None:
    """Warn where the corpus shows little of a hierarchy, and say why."""
    usual = corpus.labels.nnz / corpus.n_examples
    is_sparse = usual < _FEW_LABELS_PER_EXAMPLE
    cause = (
        f"An example has only {usual:.1f} labels on average, which is too few to show a hierarchy."
        if is_sparse
        else "These labels come together as associates do, and seldom with a more general one."
    )
    parents = taxonomy.parents[frequencies(corpus.labels) >= _EXAMPLES_TO_TELL]
    if taxonomy.confidences is None:
        # Such a method finds parents in any corpus, so their number says nothing.
        if is_sparse:
            warn(f"{cause} A parent may be a mere association.")
    elif 2 * np.sum(parents < 0) > len(parents) + 1:
        warn(f"{cause} Most labels stay at the top, and a parent may be a mere association.")
