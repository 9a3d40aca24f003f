"""`LabelTreeClassifier`: the default classifier."""

from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import Best
from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.classifiers.reranking.evidence import CLUES, Evidence
from hypergraph_xmc.classifiers.reranking.explaining import (
    name_reasons,
    record_reasons,
    related_reasons,
)
from hypergraph_xmc.classifiers.reranking.material import Material, first_names, wordings_of
from hypergraph_xmc.classifiers.reranking.panel import Panel
from hypergraph_xmc.classifiers.reranking.reranker import Reranker
from hypergraph_xmc.classifiers.reranking.testimony import Examples, best_first
from hypergraph_xmc.classifiers.reranking.training import hide_examples, train_reranker
from hypergraph_xmc.classifiers.reranking.version_1 import regression_chances
from hypergraph_xmc.classifiers.settings import EncoderSettings, SpaceSettings
from hypergraph_xmc.classifiers.thresholds import micro_f1_threshold
from hypergraph_xmc.classifiers.trees.base import ChosenTree, ForestSettings, TreeClassifier
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.features.content import Content, content_of
from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.remembered import encoded
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.metrics.ranking import inverse_propensities
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.setting_types import Members, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings


@stored(
    "label-tree",
    embedding=optional(part(Embedding, points="labels")),
    evidence=maybe(part(Evidence, "features", "labels", "examples")),
    coefficients=maybe(floats(CLUES + 1)),
    encoder=optional(maybe(part(SentenceEncoder))),
    reranker=optional(maybe(part(Reranker, "labels"))),
)
@with_settings
class LabelTreeClassifier(
    ChosenTree, ForestSettings, SpaceSettings, EncoderSettings, TreeClassifier
):
    """A small forest of label trees from hyperbolic label embeddings, with re-ranking.

    Each tree has its own embedding of a graph that links labels with similar examples or features.
    The trees' candidates are joined by labels that the text names, that go with the likely ones, or
    that dense vectors point to. A few examples are hidden from each tree. On these, a re-ranker
    learns to turn all that evidence into a probability.

    Attributes:
        embedding_: The first tree's `Embedding`, if it came from one.
        encoder_: The `SentenceEncoder` that the model needs, if any.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = LabelTreeClassifier().fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    tree: TreeSource = "embedding"
    n_trees: Members = 4
    rerank: bool = setting(True, "Whether to re-rank the trees' candidates by further evidence.")
    match_names: bool = setting(True, "Whether the labels' names are looked for in the texts.")
    relate_labels: bool = setting(True, "Whether co-occurrence, parents and distances count.")
    tail_weight: Weight = setting(
        0.2, "The power of its inverse propensity that lifts a label's odds."
    )

    # Format version 1 has neither, and re-ranks by `coefficients_`.
    encoder_ = reranker_ = cast(Any, None)
    _rounds_weights = True

    def _fit_corpus(
        self, features: csr_array, content: Content, corpus: Corpus, random: Generator, pool: Pool
    ) -> None:
        labels, texts = corpus.labels, content if isinstance(content, tuple) else None
        self.encoder_ = self._new_encoder(texts, corpus)
        self.evidence_ = self.coefficients_ = self.reranker_ = cast(Any, None)
        builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
        if (embedding := self._grow(builder, features, labels, random, pool)) is not None:
            self.embedding_ = replace(embedding, names=self.label_names_)
        if not self.rerank:
            self._train(features, labels, np.full(corpus.n_examples, -1), random, pool)
            return
        hidden_from = hide_examples(corpus.n_examples, self.n_trees, random)
        self._train(features, labels, hidden_from, random, pool)
        material = self._material(features, texts, corpus, pool)
        with progress.stage("re-ranking"):
            self._fit_reranker(material, hidden_from, random, pool)

    def _new_encoder(self, texts: tuple[str, ...] | None, corpus: Corpus) -> SentenceEncoder | None:
        if not self.rerank and (self.encoder or corpus.vectors is not None):
            raise InputError(
                "An encoder and vectors serve the re-ranking, so they need rerank=True."
            )
        if self.encoder and texts is None:
            raise InputError("An encoder reads text, and these examples are numeric features.")
        return SentenceEncoder.named(self.encoder) if self.encoder else None

    def _encoded(self, texts: tuple[str, ...] | None, pool: Pool) -> np.ndarray | None:
        return None if self.encoder_ is None else encoded(self.encoder_, texts or (), pool)

    def _material(
        self, features: csr_array, texts: tuple[str, ...] | None, corpus: Corpus, pool: Pool
    ) -> Material:
        wordings = wordings_of(corpus) if texts and self.match_names else None
        names = None
        if wordings and self.encoder_:
            names = self._encoded(first_names(wordings, corpus.n_labels), pool)
        return Material(
            examples=Examples(rows_of(features), texts, self._encoded(texts, pool), corpus.vectors),
            features=features,
            labels=corpus.labels,
            ids=corpus.example_ids,
            wordings=wordings,
            names=names,
            parents=corpus.vocabulary.parents if corpus.vocabulary else None,
            embedding=vars(self).get("embedding_"),
            is_related=self.relate_labels,
        )

    def _fit_reranker(
        self, material: Material, hidden_from: np.ndarray, random: Generator, pool: Pool
    ) -> None:
        search, boosts = self._candidates, self._boosts
        reranker, trial = train_reranker(material, hidden_from, search, boosts, random, pool)
        if trial:
            chances = reranker.chances(trial.hearing, boosts)
            positives = material.labels[trial.rows].nnz
            self.threshold_ = micro_f1_threshold(chances, trial.right, positives)
        panel = reranker.panel
        # Without a judge, only names and vectors have chances of their own to add.
        if reranker.judge or panel.mentions or panel.encodings or panel.vectors:
            self.reranker_ = reranker
            self.evidence_ = Evidence.of(material.features, material.labels, pool, material.ids)

    @cached_property
    def _boosts(self) -> np.ndarray:
        return self.tail_weight * np.log(inverse_propensities(self.label_counts_, self.n_examples_))

    def _queries(self, examples: Any) -> Examples:
        content = content_of(examples)
        rows = super()._queries(content)
        texts = content if isinstance(content, tuple) else None
        vectors = examples.vectors if isinstance(examples, Corpus) else None
        panel = self.reranker_.panel if self.rerank and self.reranker_ else None
        if panel and panel.vectors:
            _check_vectors(vectors, len(panel.vectors.mean))
        elif vectors is not None:
            vectors = None
            warn("The model was trained without vectors, so it ignores these.")
        if not (panel and self.encoder_):
            return Examples(rows, texts, None, vectors)
        if texts is None:
            raise InputError(
                "This model was trained with an encoder, so give it text, not features."
            )
        with open_pool(self.n_jobs) as pool:
            return Examples(rows, texts, self._encoded(texts, pool), vectors)

    def _rank(self, queries: Any, count: int) -> Best:
        if self.evidence_ is None or not self.rerank:
            return super()._rank(queries.rows, count)
        if self.reranker_ is None:
            leading = self._candidates(queries.rows, count)
            weighed = self.evidence_, self.coefficients_, self._boosts
            candidates, chances = leading[0], regression_chances(*weighed, queries.rows, leading)
        else:
            panel = self.reranker_.panel
            leading = self._candidates(queries.rows, panel.width(count))
            hearing = panel.hear(self.evidence_, queries, leading, count)
            candidates, chances = hearing.candidates, self.reranker_.chances(hearing, self._boosts)
        labels, scores = best_first(candidates, chances)
        return labels[:, :count], scores[:, :count]

    def _reasons(self, query: Rows, text: str | None, labels: np.ndarray) -> list[list[Reason]]:
        kinds = [super()._reasons(query, text, labels)]
        reranker = self.reranker_ if self.rerank else None
        panel = reranker.panel if reranker else Panel(None)
        if panel.mentions and text:
            kinds.append(name_reasons(panel.mentions, text, labels))
        # Without a judge, related labels and records have no say.
        is_judged = reranker.judge if reranker else self.rerank and self.evidence_
        if panel.relations and is_judged:
            leading = self._candidates(query, panel.width(1))
            kinds.append(related_reasons(panel.relations, leading, labels, self.label_names_))
        if is_judged:
            kinds.append(record_reasons(self.evidence_, query, labels))
        return [list(chain(*reasons)) for reasons in zip(*kinds, strict=True)]


def _check_vectors(vectors: np.ndarray | None, dimension: int) -> None:
    if vectors is None or vectors.shape[1] != dimension:
        raise InputError(
            f"This model needs a vector of {dimension:,} numbers for each example, as in training, "
            f"and got {'none' if vectors is None else f'{vectors.shape[1]:,}'}. Give them with "
            "--vectors, or vectors= in Python."
        )
