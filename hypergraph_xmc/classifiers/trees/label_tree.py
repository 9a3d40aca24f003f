"""`LabelTreeClassifier`: the default classifier."""

from dataclasses import replace
from itertools import compress
from typing import cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers import privacy
from hypergraph_xmc.classifiers.copies import first_copies
from hypergraph_xmc.classifiers.naming import first_names, wordings_of
from hypergraph_xmc.classifiers.reranking.material import Material
from hypergraph_xmc.classifiers.reranking.memory import Records
from hypergraph_xmc.classifiers.reranking.training import hide_examples, train_reranker
from hypergraph_xmc.classifiers.reranking.updating import updated_witnesses
from hypergraph_xmc.classifiers.settings import EvidenceSettings, SpaceSettings
from hypergraph_xmc.classifiers.thresholds import micro_f1_threshold
from hypergraph_xmc.classifiers.trees.base import ChosenTree, ForestSettings
from hypergraph_xmc.classifiers.trees.node_weights import NodeWeights, thinned
from hypergraph_xmc.classifiers.trees.reranked import RerankedTrees, checked_vectors
from hypergraph_xmc.classifiers.trees.training import Earlier, Trainer
from hypergraph_xmc.classifiers.trees.updating import Anchors, UpdatableTrees
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import optional, part, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import Members
from hypergraph_xmc.runtime.settings import setting, with_settings

_MANY_LABELS = 200_000


@stored("label-tree", embedding=optional(part(Embedding, points="labels")))
@with_settings
class LabelTreeClassifier(
    ChosenTree, ForestSettings, SpaceSettings, EvidenceSettings, RerankedTrees, UpdatableTrees
):
    """A small forest of label trees from hyperbolic label embeddings, with re-ranking.

    Each tree is built from its own embedding of a graph that links labels with similar examples or
    features. The trees propose candidate labels. More candidates come from label names found in the
    text, from labels related to the top candidates, and from dense vectors. A re-ranker then turns
    all this evidence into a probability. It is trained on a small share of the examples, each of
    which is held out from one tree.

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
    match_names: bool = setting(True, "Whether the labels' names are looked for in the texts.")
    relate_labels: bool = setting(
        True, "Whether re-ranking uses label co-occurrence, parents and embedding distances."
    )

    def _admitted(self, content: Content, corpus: Corpus) -> tuple[Content, Corpus]:
        if not self.private:
            return content, corpus
        if "features_" not in vars(self):
            return privacy.without_rare(content, corpus, np.empty(0, int), set())
        seen = set(compress(self.label_ids_, self.label_counts_))
        # With hashing, a rare feature can fall into a known bucket, so none counts as known.
        known = np.empty(0, int) if self.features_.buckets else self.features_.columns
        return privacy.without_rare(content, corpus, known, seen)

    def _text_features(self) -> TextFeatures:
        text = super()._text_features()
        if self.private:
            text.min_examples = max(text.min_examples or 0, privacy.FEWEST_EXAMPLES)
        return text

    def _trainer(
        self,
        features: csr_array,
        labels: csr_array,
        hidden_from: np.ndarray,
        earlier: Earlier | None = None,
    ) -> Trainer:
        trainer = super()._trainer(features, labels, hidden_from, earlier)
        if labels.shape[1] >= _MANY_LABELS and not earlier:
            # A forest this large will be pruned harder later anyway, so that is done at once.
            trainer = replace(trainer, solver=replace(trainer.solver, prune=2 * self.prune))
        return replace(trainer, is_private=self.private)

    def _packed(self, weights: csr_array, trees: list[LabelTree]) -> NodeWeights:
        return NodeWeights.of(thinned(weights, 2 * self.prune), trees, in_bytes=True)

    def _fit_corpus(
        self, features: csr_array, content: Content, corpus: Corpus, random: Generator, pool: Pool
    ) -> None:
        if not self.rerank and (self.encoder or corpus.vectors is not None):
            raise InputError("An encoder and vectors serve the re-ranking, so it cannot be off.")
        if self.private:
            # Rare terms can share a bucket, so with hashing the terms themselves are counted.
            text = self.features_.text if self.features_.buckets else None
            privacy.check_shared(text.transform(cast(Names, content)) if text else features)
        self.evidence_ = self.coefficients_ = self.reranker_ = None
        self.encoder_ = SentenceEncoder.named(self.encoder) if self.encoder else None
        records = self._records(features, content, corpus)
        builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
        if (embedding := self._grow(builder, features, corpus.labels, random, pool)) is not None:
            self.embedding_ = replace(embedding, names=self.label_names_)
        hidden_from = np.full(corpus.n_examples, -1)
        if self.rerank:
            hidden_from = hide_examples(
                first_copies(content, corpus.n_examples), self.n_trees, random
            )
        self._train(features, corpus.labels, hidden_from, random, pool)
        if self.rerank:
            material = self._material(records, content, first_new=0)
            if isinstance(corpus, privacy.Censored):
                material = replace(material, whole_labels=corpus.truth)
            with progress.stage("re-ranking"):
                self._fit_reranker(material, hidden_from, random, pool)

    def _records(self, features: csr_array, content: Content, corpus: Corpus) -> Records:
        encodings = self._encoded(content if isinstance(content, tuple) else None)
        return Records(features, corpus.labels, corpus.example_ids, encodings, corpus.vectors)

    def _material(self, records: Records, content: Content, first_new: int) -> Material:
        """Gather the re-ranker's training data. Names are encoded from label `first_new` on."""
        texts, wordings, names = content if isinstance(content, tuple) else None, None, None
        if texts and self.match_names:
            wordings = wordings_of(self.vocabulary_, self.label_ids_, self.label_names_)
        if wordings and self.encoder_:
            names = self._encoded(first_names(wordings, len(self.label_ids_))[first_new:])
        parents = self.vocabulary_.parents if self.vocabulary_ else None
        known = wordings, names, parents, vars(self).get("embedding_")
        return Material(records, texts, *known, self.relate_labels, self.private)

    def _fit_reranker(
        self, material: Material, hidden_from: np.ndarray, random: Generator, pool: Pool
    ) -> None:
        boosts = self._boosts
        evidence, reranker, trial = train_reranker(
            material, hidden_from, self._candidates, boosts, random, pool
        )
        if trial:
            chances = reranker.chances(trial.hearing, boosts)
            positives = material.truth[trial.rows].nnz
            self.threshold_ = micro_f1_threshold(chances, trial.right, positives)
        panel = reranker.panel
        # Without a judge, only names and vectors can change the forest's probabilities.
        if reranker.judge or panel.mentions or panel.encodings or panel.vectors:
            self.evidence_, self.reranker_ = evidence, reranker

    def _anchors(self, weights: csr_array) -> Anchors:
        if self.evidence_ is None:
            return super()._anchors(weights)
        labels = self.evidence_.labels
        counts = np.full(labels.shape[0], self.n_examples_ / labels.shape[0])
        return Anchors(csr_array(self.evidence_.postings.T), labels, counts)

    def _moved_features(self, places: np.ndarray, width: int) -> None:
        self.evidence_ = self.evidence_ and self.evidence_.with_features_at(places, width)

    def _placed_labels(self, neighbours: np.ndarray) -> None:
        if embedding := vars(self).get("embedding_"):
            points = np.vstack([embedding.points, embedding.points[neighbours]])
            self.embedding_ = replace(embedding, points=points, names=self.label_names_)

    def _learn_beyond_trees(
        self, features: csr_array, content: Content, batch: Corpus, random: Generator, pool: Pool
    ) -> None:
        if self.evidence_ is None:
            return
        if not self.rerank:
            raise InputError("The re-ranker must learn too, so set rerank=True for the update.")
        vectors = checked_vectors(batch.vectors, self._panel)
        records = self._records(features, content, replace(batch, vectors=vectors))
        material = self._material(records, content, first_new=self.evidence_.labels.shape[1])
        with progress.stage("re-ranking"):
            self.evidence_, self.reranker_ = updated_witnesses(
                self.evidence_, self.reranker_, material, random, pool
            )
