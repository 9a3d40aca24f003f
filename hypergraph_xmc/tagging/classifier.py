"""`LabelTreeClassifier`: the default classifier."""

import warnings
from dataclasses import replace
from functools import cached_property
from itertools import compress, cycle
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.copies import distinct_rows, fingerprints_of, first_copies
from hypergraph_xmc.classifiers.inputs import (
    aligned_labels,
    feature_names,
    in_training_order,
    training_set,
    type_of_labels,
    with_content,
)
from hypergraph_xmc.classifiers.matching import first_names, wordings_of
from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.classifiers.settings import EvidenceSettings, SpaceSettings
from hypergraph_xmc.classifiers.trees.base import ForestSettings, Loss, TreeClassifier
from hypergraph_xmc.classifiers.trees.forest import CANDIDATES, Forest
from hypergraph_xmc.classifiers.trees.training import Trainer
from hypergraph_xmc.classifiers.trees.updating import (
    Anchors,
    matched_batch,
    updated_trees,
    with_known_labels,
)
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.features.content import Content, content_of
from hypergraph_xmc.features.encoder import SentenceEncoder, encoded, remembering
from hypergraph_xmc.features.passages import boilerplate_of, without
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.labels.tree_builder import TreeBuilder, TreeSource
from hypergraph_xmc.metrics.ranking import hits, inverse_propensities
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import maybe, optional, part, plain, stored, texts
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, InputWarning, warn
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import Count, Dimension, GeometryName, Members, Weight
from hypergraph_xmc.runtime.settings import check_settings, setting, shared, with_settings
from hypergraph_xmc.tagging import documents
from hypergraph_xmc.tagging.candidates import Evidence
from hypergraph_xmc.tagging.evidence.votes import RecordVotes
from hypergraph_xmc.tagging.gathering import TrainingSet, extended, gathered, uncounted_naming
from hypergraph_xmc.tagging.ranking import Ranker
from hypergraph_xmc.tagging.reranker import FIRST_THRESHOLD, Reranker
from hypergraph_xmc.tagging.track_record import TrackRecord
from hypergraph_xmc.tagging.validation import (
    ENOUGH_EXAMPLES,
    Trial,
    Validation,
    evidence_and_validation,
    folds_of,
    hidden_from,
)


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
    boilerplate=optional(texts()),
    passage_length=optional(maybe(plain(int))),
    track_record=optional(maybe(part(TrackRecord))),
    rule=_reads_its_evidence,
)
@with_settings
class LabelTreeClassifier(TreeClassifier):
    """A small forest of label trees from hyperbolic label embeddings, with re-ranking.

    Each tree is built from its own embedding of a graph that links labels with similar examples or
    features. The trees propose candidate labels. More candidates come from label names found in the
    text, from labels related to the top candidates, and from dense vectors. A re-ranker then turns
    all this evidence into a probability. It starts from a prior, and learns from examples that
    are held out. So it works at any size, even with a vocabulary and no example.

    Attributes:
        embedding_: The first tree's `Embedding`, if it came from one.
        encoder_: The `SentenceEncoder` that the model needs, if any.
        boilerplate_: The sentences that many training texts shared, which are ignored.
        passage_length_: A text many times longer than this is tagged in passages of this length.
        track_record_: How it fared on held-out examples, which `triage` and `drift` rest on.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = LabelTreeClassifier().fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    tree: TreeSource = shared(ForestSettings, "embedding")
    n_trees: Members = shared(ForestSettings)
    beam_width: Count = 5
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

    # Older files lack these. An annotation would make them settings.
    boilerplate_ = cast(Names, ())
    passage_length_ = cast(int | None, None)
    track_record_ = cast(TrackRecord | None, None)

    def fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Train on the corpus X, on the examples X with the labels y, or on a `Vocabulary` alone.

        Here and in prediction, `vectors` is an optional dense array with one row per example, such
        as your own embeddings. It is used in addition to the texts or features.
        """
        check_settings(self)
        if isinstance(X, Vocabulary):
            return self._fit_names(X)
        given, corpus = training_set(X, y, vectors)
        if not self.rerank and (self.encoder or corpus.vectors is not None):
            raise InputError("An encoder and vectors serve the re-ranking, so it cannot be off.")
        random = generator(self.random_state)
        with self._fitting() as pool:
            # Features, of what may be kept: classifiers/privacy.py and features/.
            content, corpus, truth = self._privacy.admitted(given, corpus)
            if isinstance(content, tuple):
                self.boilerplate_ = boilerplate_of(content, corpus.labels)
                content = without(content, self.boilerplate_)
                self.passage_length_ = documents.passage_length(content)
            features = self._learn_inputs(content, corpus, self._privacy)
            self._learn_records(given, truth, y, self._privacy)
            self.encoder_ = SentenceEncoder.named(self.encoder) if self.encoder else None
            examples = self._examples(features, content, corpus.vectors)
            self.vector_names_ = corpus.vector_names

            # Label trees, from embeddings of the label graph: labels/tree_builder.py.
            builder = TreeBuilder(self.arity, self.leaf_size, self.n_components, self.geometry)
            trees, embedding = builder.grow(self.tree, self.n_trees, features, corpus, random, pool)
            if embedding is not None:
                self.embedding_ = embedding

            # A classifier at each node, which gives candidates: classifiers/trees/training.py.
            # Some examples are held out from a tree, for the re-ranker to learn from.
            firsts = self._first_copies(features)
            folds = folds_of(firsts, self.n_trees, random) if self.rerank else []
            self.forest_, trials = self._forest(
                trees, features, corpus, folds, firsts, random, pool
            )

            self.evidence_: Evidence | None = None
            self.reranker_: Reranker | None = None
            if not self.rerank:
                return self
            with progress.stage("re-ranking"):
                # Evidence on each candidate: gathering.py, candidates.py and evidence/.
                by_name = self.match_names and examples.texts is not None
                data = self._training_set(examples, corpus.labels, corpus.example_ids, by_name)
                self.evidence_, held = evidence_and_validation(
                    data, truth, trials, self._boosts, random, pool
                )
                # The re-ranker and its threshold, from the held-out examples: reranker.py.
                self._learn_reranker(held, random, pool)
        return self

    def _fit_names(self, vocabulary: Vocabulary) -> Self:
        """Make a model whose trees know nothing, so that only the labels' names find them."""
        corpus = load_corpus(Corpus(None, csr_array((0, 0)), texts=()), label_names=vocabulary)
        wordings = wordings_of(corpus.vocabulary, corpus.label_ids, corpus.label_names)
        if not (wordings and self.rerank and self.match_names):
            raise InputError("Without examples, labels need names, and rerank and match_names on.")
        random = generator(self.random_state)
        with self._fitting() as pool:
            listing = documents.listing_of(wordings.texts)
            features = self._learn_inputs(listing, corpus, Privacy.of(keep_records=True))[:0]
            self.encoder_ = SentenceEncoder.named(self.encoder) if self.encoder else None
            self.vector_names_, self.reranker_ = (), None
            builder = TreeBuilder(self.arity, self.leaf_size)
            trees = builder.grow("random", 1, features, corpus, random, pool)[0]
            self.forest_ = self._trainer.untrained(trees, features.shape[1])
            data = self._training_set(self._examples(features, (), None), corpus.labels, None, True)
            self.evidence_ = gathered(data, uncounted_naming(data), pool)
            self._learn_reranker(None, random, pool)
        return self

    def _forest(
        self,
        trees: list[LabelTree],
        features: csr_array,
        corpus: Corpus,
        folds: list[np.ndarray],
        firsts: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> tuple[Forest, list[Trial]]:
        """Train the forest. A single fold is hidden from its trees, and several get a tree each."""

        def trained(trees: list[LabelTree], fold: np.ndarray) -> tuple[Forest, Trial]:
            held_out = hidden_from(fold, firsts, len(trees))
            forest = self._trainer.train(trees, features, corpus.labels, held_out, random, pool)
            return forest, Trial(fold, held_out, forest, self.beam_width)

        if len(folds) == 1:
            forest, trial = trained(trees, folds[0])
            return forest, [trial]
        trials = [trained([tree], fold)[1] for tree, fold in zip(cycle(trees), folds, strict=False)]
        return trained(trees, firsts[:0])[0], trials

    def _first_copies(self, features: csr_array) -> np.ndarray:
        # Unrelated examples often have equal numeric features, so only texts are copies.
        return first_copies(features) if self.features_.text else np.arange(features.shape[0])

    def _learn_reranker(self, held: Validation | None, random: Generator, pool: Pool) -> None:
        """Move the re-ranker, or the prior if there is none, towards some held-out examples."""
        priors = cast(Evidence, self.evidence_).priors
        self.reranker_ = self.reranker_ or Reranker.of_priors(priors, is_exclusive=self.one_label_)
        if held is None:
            self.threshold_ = self.threshold_ or FIRST_THRESHOLD
            return
        self.reranker_, log_odds = self.reranker_.trained(held, priors, random, pool)
        chances, supports = held.judged(log_odds, is_exclusive=self.reranker_.is_exclusive)
        self.threshold_ = self.reranker_.threshold(held, chances, self.threshold_)
        self._record(chances, held.right, held.examples, supports)

    def _record(self, *outcomes: np.ndarray) -> None:
        own = TrackRecord.of(*outcomes, is_exclusive=self.one_label_)
        self.track_record_ = self.track_record_.extended(own) if self.track_record_ else own

    def partial_fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Learn from one more batch, which may bring new terms, features and labels.

        Each new label becomes a sibling of the known label that best fits its examples. Every node
        that the batch reaches is then corrected, and the evidence takes the batch in. The trees are
        not rebuilt. The re-ranker learns too, until it has seen enough held-out examples. If
        anything fails, the model stays as it was.
        """
        if "forest_" not in vars(self):
            return self.fit(X, y, vectors=vectors)
        check_settings(self)
        if self.evidence_ and not self.rerank:
            raise InputError("The re-ranker must learn too, so set rerank=True for the update.")
        old, given, corpus = matched_batch(self, X, y, vectors)
        corpus = with_content(corpus, given)
        if not old.n_examples_:
            old.fit(with_known_labels(corpus, old))
            old.label_type_ = type_of_labels(y) if old.one_label_ else None
            self._become(old)
            return self
        random = generator(self.random_state)
        with open_pool(self.n_jobs) as pool, remembering():
            model, features = old._updated(corpus, random, pool)
            model._learn_records(given, corpus.labels, y, self._privacy)
            if model.reranker_ and model.reranker_.is_exclusive and not model.one_label_:
                model.reranker_ = model.track_record_ = None
            if model.evidence_ and (not model.reranker_ or model.reranker_.learns_from(features)):
                folds = folds_of(firsts := self._first_copies(features), self.n_trees, random)
                held = [old._tried(corpus, fold, firsts, random, pool) for fold in folds]
                model._learn_reranker(Validation.joined([*filter(None, held)]), random, pool)
            elif model.evidence_ and (seen := old._foreseen(corpus, features, random)):
                model._record(*seen)
        self._become(model)
        return self

    def _updated(self, corpus: Corpus, random: Generator, pool: Pool) -> tuple[Self, csr_array]:
        """Return a copy whose trees and evidence have learned a batch, and the batch's features."""
        vectors, content = self._vectors(corpus), self._content(corpus)
        # With hashing, a rare feature can fall into a known bucket, so none counts as known.
        columns = None if self.features_.buckets else self.features_.columns
        seen = set(compress(self.label_ids_, self.label_counts_))
        content, corpus, _ = self._privacy.admitted(content, corpus, columns, seen)
        update = updated_trees(self, content, corpus, self._anchors(), self._trainer, random, pool)
        model = cast(Self, update.model)
        if embedding := vars(self).get("embedding_"):
            points = np.vstack([embedding.points, embedding.points[update.siblings]])
            model.embedding_ = replace(embedding, points=points, names=model.label_names_)
        if self.passage_length_ and isinstance(content, tuple):
            model.passage_length_ = max(self.passage_length_, documents.passage_length(content))
        if self.evidence_:
            examples = model._examples(update.features, content, vectors)
            # The re-ranker reads the sources that it was trained with, whatever the batch has.
            by_name, known = self.evidence_.mentions is not None, len(self.label_ids_)
            batch = model._training_set(examples, update.labels, corpus.example_ids, by_name, known)
            with progress.stage("re-ranking"):
                total = model.n_examples_
                model.evidence_ = extended(self.evidence_, batch, update.places, total, pool)
        return model, update.features

    def _tried(
        self, batch: Corpus, fold: np.ndarray, firsts: np.ndarray, random: Generator, pool: Pool
    ) -> Validation | None:
        """Update a copy with the rest of a batch, and return its candidates for one fold."""
        rest, held = batch.subset(~np.isin(firsts, fold)), batch.subset(fold)
        # The user has been told what there is to say of the whole batch.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            try:
                model = self._updated(rest, random, pool)[0]
            except InputError:  # The rest is too little for a private model.
                return None
            found = model._ranker.candidates(model._queries(held), CANDIDATES)
        truth = aligned_labels(held, model.label_ids_, model.label_names_)[0]
        return Validation.of(found, truth, model._boosts, np.ones(len(model.label_ids_), bool))

    def _foreseen(
        self, batch: Corpus, features: csr_array, random: Generator
    ) -> tuple[np.ndarray, ...] | None:
        """Try the model on some of a batch before it learns them, and return the outcomes.

        Examples of new labels are left out, as the updated model will know these.
        """
        truth = aligned_labels(batch, self.label_ids_, self.label_names_)[0]
        is_new = truth[:, len(self.label_ids_) :].sum(axis=1) > 0
        if self.fingerprints_ is not None:
            is_new |= np.isin(fingerprints_of(content_of(batch)), self.fingerprints_)
        rows = np.setdiff1d(distinct_rows(self._first_copies(features)), np.flatnonzero(is_new))
        if not len(rows := np.sort(random.permutation(rows)[:ENOUGH_EXAMPLES])):
            return None
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            ranking = self.set_params().rank(batch.subset(rows), CANDIDATES)
        right = hits(truth[rows], ranking, CANDIDATES)
        examples = np.indices(right.shape)[0]
        return ranking.scores.ravel(), right.ravel(), examples.ravel(), cast(Any, ranking.supports)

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
            language=self.features_.text.language if self.features_.text else None,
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

    def _content(self, examples: Any) -> Content:
        content = content_of(examples)
        return without(content, self.boilerplate_) if isinstance(content, tuple) else content

    def _queries(self, examples: Any) -> Examples:
        self._check_fitted()
        content, vectors = self._content(examples), self._vectors(examples)
        if not isinstance(content, tuple):
            features = self._read(content, feature_names(examples))[0]
            encodings = self._encoded(None) if self._evidence else None
            return Examples(self._scaled(features), None, encodings, vectors)
        # A long text is read passage by passage later, and a model of names needs no known word.
        is_long = np.array([documents.is_long(one, self.passage_length_) for one in content], bool)
        short = tuple("" if long else text for text, long in zip(content, is_long, strict=True))
        warns = ~is_long & (self.n_examples_ > 0)
        return self._of_texts(short, vectors, warns)._replace(texts=content)

    def _of_texts(self, texts: tuple[str, ...], vectors: Any, warns: Any = False) -> Examples:
        """Read some texts. `warns` marks those that get a warning if their words are unknown."""
        features, familiarity = self._checked_features.read(texts, warns)
        encodings = self._encoded(texts) if self._evidence else None
        # Vectors can describe a text whose words are unknown.
        is_described = encodings is not None or vectors is not None or not self.n_examples_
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

    @property
    def _ranker(self) -> Ranker:
        return Ranker(
            self.forest_,
            self.beam_width,
            self._evidence,
            self.reranker_,
            self._boosts,
            self.label_names_,
            self.n_examples_,
            self.features_.text,
            self.passage_length_,
            self._of_texts,
            super()._reasons,
        )

    def _rank(self, queries: Any, count: int) -> tuple[np.ndarray, ...]:
        return self._ranker.rank(queries, count)

    def _reasons(self, query: Any, text: str | None, labels: np.ndarray) -> list[list[Reason]]:
        return self._ranker.reasons(query, labels)
