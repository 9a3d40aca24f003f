"""`LabelTreeClassifier`: the default classifier."""

from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, Self, cast

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import Best
from hypergraph_xmc.classifiers.inputs import (
    feature_names,
    first_copies,
    in_training_order,
    training_set,
)
from hypergraph_xmc.classifiers.matching import first_names, wordings_of
from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.classifiers.settings import EvidenceSettings, SpaceSettings
from hypergraph_xmc.classifiers.trees.base import ForestSettings, Loss, TreeClassifier
from hypergraph_xmc.classifiers.trees.training import Trainer
from hypergraph_xmc.classifiers.trees.updating import Anchors, matched_batch, updated_trees
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.features.content import Content, content_of
from hypergraph_xmc.features.encoder import SentenceEncoder, encoded
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.metrics.ranking import inverse_propensities
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import maybe, optional, part, stored, texts
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import Dimension, GeometryName, Members, Weight
from hypergraph_xmc.runtime.settings import check_settings, setting, shared, with_settings
from hypergraph_xmc.tagging import explaining
from hypergraph_xmc.tagging.candidates import Evidence
from hypergraph_xmc.tagging.evidence.source import best_first
from hypergraph_xmc.tagging.evidence.votes import RecordVotes
from hypergraph_xmc.tagging.gathering import TrainingSet, extended
from hypergraph_xmc.tagging.reranker import (
    Reranker,
    evidence_and_validation,
    hold_out,
    trained_reranker,
)

# It is above 0 so that the labels of a wholly unknown text keep their order.
_LEAST_FAMILIARITY = 0.01


def _reads_its_evidence(model: "LabelTreeClassifier") -> bool:
    evidence, reranker = model.evidence_, model.reranker_
    return not reranker or bool(evidence and evidence.n_features == reranker.trees.n_features)


@stored(
    "label-tree",
    embedding=optional(part(Embedding, points="labels")),
    encoder=maybe(part(SentenceEncoder)),
    vector_names=texts(),
    evidence=maybe(part(Evidence, "features", "labels")),
    reranker=maybe(part(Reranker)),
    rule=_reads_its_evidence,
)
@with_settings
class LabelTreeClassifier(TreeClassifier):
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

    tree: TreeSource = shared(ForestSettings, "embedding")
    n_trees: Members = shared(ForestSettings, 4)
    loss: Loss = shared(ForestSettings)
    n_components: Dimension = shared(SpaceSettings)
    geometry: GeometryName = shared(SpaceSettings)
    encoder: str | None = shared(EvidenceSettings)
    private: bool = shared(EvidenceSettings)
    rerank: bool = setting(True, "Whether to re-rank the trees' candidates by further evidence.")
    tail_weight: Weight = setting(
        0.2,
        "Boosts rare labels by multiplying their odds by this power of their inverse propensity.",
    )
    match_names: bool = setting(True, "Whether the labels' names are looked for in the texts.")
    relate_labels: bool = setting(
        True, "Whether re-ranking uses label co-occurrence, parents and embedding distances."
    )

    def fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Train on the corpus X, or on the examples X with the labels y.

        Here and in prediction, `vectors` is an optional dense array with one row per example, such
        as your own embeddings. It is used in addition to the texts or features.
        """
        check_settings(self)
        content, corpus = training_set(X, y, vectors)
        if not self.rerank and (self.encoder or corpus.vectors is not None):
            raise InputError("An encoder and vectors serve the re-ranking, so it cannot be off.")
        random = generator(self.random_state)
        with self._fitting() as pool:
            # Features, of what may be kept: classifiers/privacy.py and features/.
            content, corpus, truth = self._privacy.admitted(content, corpus)
            features = self._learn_inputs(content, corpus, self._privacy)
            self.encoder_ = SentenceEncoder.named(self.encoder) if self.encoder else None
            examples = self._examples(features, content, corpus.vectors)
            self.vector_names_ = corpus.vector_names

            # Label trees, from embeddings of the label graph: labels/tree_builder.py.
            builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
            trees, embedding = builder.grow(self.tree, self.n_trees, features, corpus, random, pool)
            if embedding is not None:
                self.embedding_ = embedding

            # A classifier at each node, which gives candidates: classifiers/trees/training.py.
            # Some examples are held out from one tree each, for the re-ranker to learn from.
            held_out = np.full(corpus.n_examples, -1)
            if self.rerank:
                held_out = hold_out(first_copies(content, corpus.n_examples), self.n_trees, random)
            self.forest_ = self._trainer.train(
                trees, features, corpus.labels, held_out, random, pool
            )

            self.evidence_: Evidence | None = None
            self.reranker_: Reranker | None = None
            if not self.rerank:
                return self
            with progress.stage("re-ranking"):
                # Evidence on each candidate: gathering.py, candidates.py and evidence/.
                by_name = self.match_names and examples.texts is not None
                data = self._training_set(examples, corpus.labels, corpus.example_ids, by_name)
                evidence, validation = evidence_and_validation(
                    data, truth, held_out, self._candidates, random, pool
                )
                # The re-ranker and its threshold, from the held-out examples: reranker.py.
                if validation:
                    trained = trained_reranker(validation, self._boosts, random, pool)
                    self.reranker_, self.threshold_ = trained
            # Without a re-ranker, only names and vectors can change the forest's probabilities.
            if validation or evidence.mentions or evidence.encodings or evidence.vectors:
                self.evidence_ = evidence
        return self

    def partial_fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Learn from one more batch, which may bring new terms, features and labels.

        Each new label becomes a sibling of the known label that best fits its examples. Every node
        that the batch reaches is then corrected, and the evidence takes the batch in. The trees are
        not rebuilt, and the re-ranker stays. If anything fails, the model stays as it was.
        """
        if "forest_" not in vars(self):
            return self.fit(X, y, vectors=vectors)
        check_settings(self)
        if self.evidence_ and not self.rerank:
            raise InputError("The re-ranker must learn too, so set rerank=True for the update.")
        old, content, corpus = matched_batch(self, X, y, vectors)
        vectors = old._vectors(corpus)
        # With hashing, a rare feature can fall into a known bucket, so none counts as known.
        columns = None if old.features_.buckets else old.features_.columns
        seen = set(compress(old.label_ids_, old.label_counts_))
        content, corpus, _ = self._privacy.admitted(content, corpus, columns, seen)
        random = generator(self.random_state)
        with open_pool(self.n_jobs) as pool:
            update = updated_trees(old, content, corpus, old._anchors(), old._trainer, random, pool)
            model = cast(Self, update.model)
            if embedding := vars(old).get("embedding_"):
                points = np.vstack([embedding.points, embedding.points[update.siblings]])
                model.embedding_ = replace(embedding, points=points, names=model.label_names_)
            if old.evidence_:
                examples = model._examples(update.features, content, vectors)
                # The re-ranker reads the sources that it was trained with, whatever the batch has.
                by_name, known = old.evidence_.mentions is not None, len(old.label_ids_)
                batch = model._training_set(
                    examples, update.labels, corpus.example_ids, by_name, known
                )
                with progress.stage("re-ranking"):
                    total = model.n_examples_
                    model.evidence_ = extended(old.evidence_, batch, update.places, total, pool)
        self._become(model)
        return self

    @property
    def _privacy(self) -> Privacy:
        return Privacy.of(keep_records=self.keep_records, private=self.private)

    @property
    def _trainer(self) -> Trainer:
        return Trainer(self._solver, is_compact=True, fewest=self._privacy.link)

    @cached_property
    def _boosts(self) -> np.ndarray:
        return self.tail_weight * np.log(inverse_propensities(self.label_counts_, self.n_examples_))

    def _examples(self, features: csr_array, content: Content, vectors: Any) -> Examples:
        texts = content if isinstance(content, tuple) else None
        return Examples(rows_of(features), texts, self._encoded(texts), vectors)

    def _training_set(
        self, examples: Examples, labels: csr_array, ids: Any, by_name: bool, first_new: int = 0
    ) -> TrainingSet:
        """Add what is known of the labels: if `by_name`, their names, encoded from `first_new`."""
        wordings = names = None
        if by_name:
            wordings = wordings_of(self.vocabulary_, self.label_ids_, self.label_names_)
        if wordings and self.encoder_:
            names = self._encoded(first_names(wordings, len(self.label_ids_))[first_new:])
        return TrainingSet(
            examples,
            len(self.features_.columns),
            labels,
            ids,
            self._privacy,
            wordings,
            names,
            parents=self.vocabulary_.parents if self.vocabulary_ else None,
            embedding=vars(self).get("embedding_"),
            relates_labels=self.relate_labels,
        )

    def _anchors(self) -> Anchors | None:
        """Return stand-ins for the earlier examples: the kept records, or else the centroids."""
        if self.evidence_ is None:
            return None
        if isinstance(votes := self.evidence_.votes, RecordVotes):
            count = votes.labels.shape[0]
            counts = np.full(count, self.n_examples_ / count)
            return Anchors(csr_array(votes.postings.T), votes.labels, counts)
        return Anchors.of_labels(self.evidence_.centroids, self.label_counts_)

    def _queries(self, examples: Any) -> Examples:
        content = content_of(examples)
        features, familiarity = self._read(content, feature_names(examples))
        texts = content if isinstance(content, tuple) else None
        encodings = self._encoded(texts) if self._evidence else None
        vectors = self._vectors(examples)
        # Vectors can describe a text whose words are unknown.
        is_described = encodings is not None or vectors is not None
        if is_described or not (self.features_.text and self.features_.text.known_share_):
            familiarity = None
        return Examples(self._scaled(features), texts, encodings, vectors, familiarity)

    def _encoded(self, texts: tuple[str, ...] | None) -> np.ndarray | None:
        if self.encoder_ is None:
            return None
        if texts is None:
            raise InputError("An encoder reads text, and these examples are numeric features.")
        with open_pool(self.n_jobs) as pool:
            return encoded(self.encoder_, texts, pool)

    def _vectors(self, examples: Any) -> np.ndarray | None:
        """Return the user's vectors if the model was trained with some, and refuse wrong ones."""
        vectors = examples.vectors if isinstance(examples, Corpus) else None
        if not (known := self._evidence and self._evidence.vectors):
            if vectors is not None:
                warn("The model was trained without vectors, so it ignores these.")
            return None
        if vectors is None or vectors.shape[1] != len(known.mean):
            given = "none" if vectors is None else f"{vectors.shape[1]:,}"
            raise InputError(
                f"This model needs a vector of {len(known.mean):,} numbers for each example, as in "
                f"training, and got {given}. Give them with --vectors, or vectors= in Python."
            )
        return in_training_order(vectors, examples.vector_names, self.vector_names_)[0]

    @property
    def _evidence(self) -> Evidence | None:
        return self.evidence_ if self.rerank else None

    def _candidates(self, queries: Rows, count: int, tree: int | None = None) -> Best:
        return self.forest_.candidates(queries, count, self.beam_width, tree)

    def _rank(self, queries: Any, count: int) -> Best:
        if not (evidence := self._evidence):
            labels, chances = super()._rank(queries.rows, count)
            return best_first(labels, _discounted(chances, queries.familiarity), count)
        leading = self._candidates(queries.rows, evidence.width(count))
        found = evidence.candidates(queries, leading, count)
        chances = self.reranker_.chances(found, self._boosts) if self.reranker_ else found.chances
        # A label's name can be evidence though no training text holds it.
        by_name = np.minimum(chances, evidence.chances_by_name(found))
        chances = np.maximum(_discounted(chances, queries.familiarity), by_name)
        return best_first(found.labels, chances, count)

    def _reasons(self, query: Rows, text: str | None, labels: np.ndarray) -> list[list[Reason]]:
        kinds, evidence = [super()._reasons(query, text, labels)], self._evidence
        if evidence and evidence.mentions and text:
            kinds.append(explaining.name_reasons(evidence.mentions, text, labels))
        # Related labels and records affect the scores only through a re-ranker.
        if evidence and self.reranker_:
            if evidence.relations:
                leading, names = self._candidates(query, evidence.width(1)), self.label_names_
                kinds.append(explaining.related_reasons(evidence.relations, leading, labels, names))
            votes = evidence.votes
            # Rows that stand in for several examples are no records.
            if isinstance(votes, RecordVotes) and votes.labels.shape[0] == self.n_examples_:
                kinds.append(explaining.record_reasons(votes, query, labels))
        return [list(chain(*reasons)) for reasons in zip(*kinds, strict=True)]


def _discounted(chances: np.ndarray, familiarity: np.ndarray | None) -> np.ndarray:
    """Lower the probabilities of unfamiliar texts.

    Their few known terms are scaled up to a full row, so a chance match looks like strong evidence.
    """
    if familiarity is None:
        return chances
    return chances * np.maximum(familiarity, _LEAST_FAMILIARITY)[:, None]
