"""`LabelTreeClassifier`: the default classifier."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.base import Best
from hypergraph_xmc.classifiers.reranking.judge import Judge, calibration_of
from hypergraph_xmc.classifiers.reranking.material import Lesson, Material, wordings_of
from hypergraph_xmc.classifiers.reranking.panel import KEPT, Hearing, Panel
from hypergraph_xmc.classifiers.reranking.testimony import Examples, are_right, best_first
from hypergraph_xmc.classifiers.settings import EncoderSettings, SpaceSettings
from hypergraph_xmc.classifiers.trees.base import ChosenTree, ForestSettings, TreeClassifier
from hypergraph_xmc.classifiers.trees.reranking import CLUES, Evidence, rerank
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.features.content import Content, content_of
from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.remembered import encoded
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.metrics.ranking import inverse_propensities
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.setting_types import Members, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings

_FEWEST_EXAMPLES_TO_RERANK, _FEWEST_OF_EITHER_OUTCOME = 500, 30
_MOST_HIDDEN, _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE = 8000, 0.05, 0.2
_ROWS_PER_HEARING = 256


@stored(
    "label-tree",
    embedding=optional(part(Embedding, points="labels")),
    evidence=maybe(part(Evidence, "features", "labels", "examples")),
    coefficients=maybe(floats(CLUES + 1)),
    encoder=optional(maybe(part(SentenceEncoder))),
    panel=optional(maybe(part(Panel, "labels"))),
    judge=optional(maybe(part(Judge))),
    calibration=optional(maybe(floats(2))),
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

    # Format version 1 has none of these, and re-ranks by `coefficients_`.
    encoder_ = panel_ = judge_ = calibration_ = coefficients_ = cast(Any, None)

    def _fit_corpus(
        self, features: csr_array, content: Content, corpus: Corpus, random: Generator, pool: Pool
    ) -> None:
        labels, texts = corpus.labels, content if isinstance(content, tuple) else None
        self.encoder_ = self._new_encoder(texts, corpus)
        builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
        if (embedding := self._grow(builder, features, labels, random, pool)) is not None:
            self.embedding_ = replace(embedding, names=self.label_names_)
        hidden_from = self._hide(labels.shape[0], random)
        self._train(features, labels, hidden_from, random, pool)
        self.evidence_: Evidence | None = None
        self.coefficients_ = self.panel_ = self.judge_ = self.calibration_ = None
        if self.rerank:
            examples = Examples(
                rows_of(features), texts, self._encoded(texts, pool), corpus.vectors
            )
            material = self._material(examples, features, corpus, embedding, pool)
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
        self,
        examples: Examples,
        features: csr_array,
        corpus: Corpus,
        embedding: Embedding | None,
        pool: Pool,
    ) -> Material:
        wordings, names = wordings_of(corpus) if examples.texts and self.match_names else None, None
        wordings = wordings if wordings and wordings.texts else None
        if wordings and self.encoder_:
            first = dict(zip(wordings.labels[::-1].tolist(), wordings.texts[::-1], strict=True))
            spelled = (
                re.sub(r"[-_]+", " ", first.get(label, "")) for label in range(corpus.n_labels)
            )
            names = self._encoded(tuple(spelled), pool)
        parents = corpus.vocabulary.parents if corpus.vocabulary else None
        return Material(
            examples,
            features,
            corpus.labels,
            wordings,
            names,
            parents,
            embedding,
            self.relate_labels,
        )

    def _hide(self, count: int, random: Generator) -> np.ndarray:
        """Return the tree that each example is hidden from, or −1."""
        hidden_from = np.full(count, -1)
        if self.rerank and count >= _FEWEST_EXAMPLES_TO_RERANK:
            share = min(self.n_trees * _HIDDEN_SHARE_PER_TREE, _MOST_HIDDEN_SHARE)
            hidden = random.choice(count, min(int(share * count), _MOST_HIDDEN), replace=False)
            hidden_from[hidden] = np.arange(len(hidden)) % self.n_trees
        return hidden_from

    def _fit_reranker(
        self, material: Material, hidden_from: np.ndarray, random: Generator, pool: Pool
    ) -> None:
        is_hidden = hidden_from >= 0
        mentions = material.mentions(np.flatnonzero(~is_hidden), pool)
        if is_hidden.any():
            self._fit_judge(
                material,
                material.lesson(is_hidden, mentions, random, pool),
                hidden_from,
                random,
                pool,
            )
            mentions = material.mentions(np.flatnonzero(is_hidden), pool, mentions)
        panel = material.panel(slice(None), material.labels, mentions, pool)
        # Without a judge, only names and vectors have chances of their own to add.
        if self.judge_ or panel.mentions or panel.encodings or panel.vectors:
            self.panel_, self.evidence_ = (
                panel,
                Evidence.of(material.features, material.labels, pool),
            )

    def _fit_judge(
        self,
        material: Material,
        lesson: Lesson,
        hidden_from: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> None:
        def hear(task: tuple[int, np.ndarray]) -> tuple[np.ndarray, ...]:
            tree, rows = task
            examples = material.examples.take(rows)
            labels, scores = self._candidates(examples.rows, lesson.panel.width(KEPT), tree)
            scores[lesson.forgotten[labels]] = 0
            hearing = lesson.panel.hear(lesson.evidence, examples, best_first(labels, scores), KEPT)
            return *hearing, are_right(material.labels[rows], hearing.candidates)

        hidden = (np.flatnonzero(hidden_from == tree) for tree in range(self.n_trees))
        tasks = [
            (tree, rows[part])
            for tree, rows in enumerate(hidden)
            for part in batches(len(rows), 1, _ROWS_PER_HEARING)
        ]
        candidates, clues, chances, right = map(
            np.concatenate, zip(*pool.map(hear, tasks), strict=True)
        )
        if min(right.sum(), (~right).sum()) < _FEWEST_OF_EITHER_OUTCOME:
            return
        self.judge_ = Judge.fit(
            clues.reshape(-1, clues.shape[2]), chances.ravel(), right.ravel(), random, pool
        )
        # Lifting rare labels would make all chances too high, unless they are scaled back.
        self.calibration_ = calibration_of(
            self._log_odds(Hearing(candidates, clues, chances)).ravel(), right.ravel()
        )

    @cached_property
    def _boosts(self) -> np.ndarray:
        return self.tail_weight * np.log(inverse_propensities(self.label_counts_, self.n_examples_))

    def _queries(self, examples: Any) -> Examples:
        content = content_of(examples)
        rows = super()._queries(content)
        texts = content if isinstance(content, tuple) else None
        vectors = examples.vectors if isinstance(examples, Corpus) else None
        panel = self.panel_ if self.rerank else None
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
        if self.panel_ is None:
            leading, neighbours = (
                self._candidates(queries.rows, count),
                self.evidence_.neighbours(queries.rows),
            )
            clues = self.evidence_.clues(queries.rows, *leading, neighbours)
            return rerank(clues, leading[0], self.coefficients_, self._boosts, count)
        leading = self._candidates(queries.rows, self.panel_.width(count))
        hearing = self.panel_.hear(self.evidence_, queries, leading, count)
        chances = hearing.chances
        if self.judge_:
            slope, intercept = self.calibration_
            chances = expit(slope * self._log_odds(hearing) + intercept)
        labels, scores = best_first(hearing.candidates, chances.astype(np.float32))
        return labels[:, :count], scores[:, :count]

    def _log_odds(self, hearing: Hearing) -> np.ndarray:
        judged = self.judge_.log_odds(hearing.clues.reshape(-1, hearing.clues.shape[2]))
        return judged.reshape(hearing.candidates.shape) + self._boosts[hearing.candidates]


def _check_vectors(vectors: np.ndarray | None, dimension: int) -> None:
    if vectors is None or vectors.shape[1] != dimension:
        raise InputError(
            f"This model needs a vector of {dimension:,} numbers for each example, as in training, "
            f"and got {'none' if vectors is None else f'{vectors.shape[1]:,}'}. Give them with "
            "--vectors, or vectors= in Python."
        )
