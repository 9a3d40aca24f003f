"""What every multi-label classifier shares: input, batches, thresholds and saving."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from hypergraph_xmc.classifiers.copies import fingerprints_of
from hypergraph_xmc.classifiers.inputs import (
    aligned_labels,
    examples_in,
    feature_names,
    in_training_order,
    labelled,
    loaded,
    training_set,
    type_of_labels,
    warn_of_other_columns,
    without_labels,
)
from hypergraph_xmc.classifiers.matching import (
    Successors,
    matched,
    relabelled,
    successor_columns,
    without_retired,
)
from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Queries, count_of, some_of
from hypergraph_xmc.classifiers.settings import ClassifierSettings
from hypergraph_xmc.classifiers.thresholds import (
    FIRST_DEPTH,
    Rule,
    candidate_depth,
    macro_f1_thresholds,
    micro_f1_threshold,
)
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import canonical, with_values
from hypergraph_xmc.data.names import Names, is_plain_integer
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.data.rows import Rows, matrix_of
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.features.content import Content, Features, content_of
from hypergraph_xmc.features.settings import PhraseLength
from hypergraph_xmc.features.space import FeatureSpace
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.metrics.ranking import hits, precision_at_k
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    maybe,
    optional,
    part,
    plain,
    size,
    stored,
    texts,
)
from hypergraph_xmc.persistence.values import is_cached
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.checks import check_integer, check_real
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import AtLeastOne, Buckets, Seed, Threads
from hypergraph_xmc.runtime.settings import check_settings, shared, with_settings
from hypergraph_xmc.search.inner_products import largest_entries

_ROWS_PER_BATCH, _CELLS_PER_BATCH = 256, 1 << 22
_LABEL_TYPES: dict[str, Callable[[str], Any]] = {"b": "True".__eq__, "i": int, "f": float, "O": str}


@stored(
    "multi-label-classifier",
    features=part(FeatureSpace, "features"),
    label_names=texts("labels"),
    label_ids=texts("labels"),
    label_counts=integers("labels"),
    n_examples=size("examples"),
    vocabulary=optional(maybe(part(Vocabulary, "labels"))),
    threshold=optional(maybe(plain(float))),
    thresholds=maybe(floats("labels")),
    one_label=optional(plain(bool)),
    label_type=optional(maybe(plain(str))),
    fingerprints=optional(maybe(integers("fingerprints", least=None))),
    rule=lambda model: model.label_type_ in (None, *_LABEL_TYPES),
)
@with_settings
class MultiLabelClassifier(ClassifierMixin, Estimator):
    """The base of all multi-label classifiers.

    Examples are a `Corpus`, a dense or sparse matrix, or texts. Texts go through TF-IDF, and every
    row is scaled to length 1. Labels are a 0/1 matrix, or a name or a list of names per example.

    A new classifier implements `_fit`, and either `_scores`, which scores every label for a batch,
    or `_rank`, which returns only the best labels. These methods get sparse features. If the class
    sets `_takes_dense`, features that were given as a dense array stay dense.

    Attributes:
        label_names_, label_ids_: As in the training `Corpus`.
        label_counts_: The number of training examples of each label.
        n_examples_: The number of training examples.
        vocabulary_: The training corpus's `Vocabulary`, if it had one.
        threshold_: The global threshold with the best micro-F1 on validation examples, or None if
            there were none.
        thresholds_: One threshold per label after `tune_thresholds`, and None before.
        one_label_: Whether every training example had exactly one label. The model then picks one.
        label_type_: If `y` was one-dimensional too, NumPy's letter for the type of its labels.
        fingerprints_: A one-way hash of each training example, or None if the model is private.

    Example:
        >>> class Centroids(MultiLabelClassifier):
        ...     gives_probabilities = False
        ...
        ...     def _fit(self, features, labels, random, pool):
        ...         self.centroids_ = (labels.T @ features).toarray()
        ...
        ...     def _scores(self, queries):
        ...         return queries @ self.centroids_.T
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = Centroids().fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    analyzer: str | None = shared(ClassifierSettings)
    ngrams: PhraseLength = shared(ClassifierSettings)
    min_examples: AtLeastOne | None = shared(ClassifierSettings)
    random_state: Seed = shared(ClassifierSettings)
    n_jobs: Threads | None = shared(ClassifierSettings)
    hash_features: Buckets | None = shared(ClassifierSettings)
    keep_records: bool = shared(ClassifierSettings)

    gives_probabilities = True
    _multiplies_dense_matrices = True
    _takes_dense = False
    vocabulary_ = None
    one_label_ = False
    # Type annotations would turn these attributes into constructor settings.
    threshold_ = cast(float | None, None)
    label_type_ = cast(str | None, None)
    fingerprints_ = cast(np.ndarray | None, None)

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        raise NotImplementedError

    def _scores(self, queries: csr_array) -> np.ndarray:
        raise NotImplementedError

    def _rank(self, queries: Rows, count: int) -> tuple[np.ndarray, ...]:
        return largest_entries(self._scores(self._matrix(queries)), count)

    def _scores_per_example(self) -> int:
        """Return how many values `_rank` holds for one example, which bounds its batches."""
        return len(self.label_ids_)

    @property
    def n_features_in_(self) -> int:
        """The number of features, or of terms, in training."""
        return self.features_.width

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The headings of the features. Only a model that was trained on a DataFrame has this."""
        if not self.features_.names:
            raise AttributeError("The features had no headings in training.")
        return np.array(self.features_.names, object)

    @cached_property
    def classes_(self) -> np.ndarray:
        """The label of each column of a prediction, as an integer if all names are integers."""
        if kind := self.label_type_:
            labels = list(map(_LABEL_TYPES[kind], self.label_names_))
            return np.array(labels, object if kind == "O" else None)
        numbered = all(is_plain_integer(name) and len(name) < 19 for name in self.label_names_)
        return np.array(self.label_names_, dtype=np.int64 if numbered else object)

    def fit(self, X: Any, y: Any = None, *, vectors: Any = None) -> Self:
        """Train on the corpus X, or on the examples X with the labels y.

        Here and in prediction, `vectors` is an optional dense array with one row per example, such
        as your own embeddings. It is used in addition to the texts or features.
        """
        check_settings(self)
        content, corpus = training_set(X, y, vectors)
        self._warn_of_vectors(corpus)
        with self._fitting() as pool:
            privacy = Privacy.of(keep_records=self.keep_records)
            features = self._learn_inputs(content, corpus, privacy)
            self._learn_records(content, corpus.labels, y, privacy)
            self._fit(features, corpus.labels, generator(self.random_state), pool)
        return self

    def _warn_of_vectors(self, corpus: Corpus) -> None:
        if corpus.vectors is not None:
            warn(f"{type(self).__name__} ignores the vectors. The default model uses them.")

    @contextmanager
    def _fitting(self) -> Iterator[Pool]:
        """Forget any earlier fit, and open a pool. A fit that fails leaves the model unfitted."""
        self._forget(fitted=True)
        try:
            with open_pool(self.n_jobs) as pool:
                yield pool
        except BaseException:
            self._forget(fitted=True)
            raise

    def _learn_inputs(self, content: Content, corpus: Corpus, privacy: Privacy) -> csr_array:
        """Learn the terms or features and the labels, and return the examples' scaled features."""
        text = TextFeatures(
            analyzer=self.analyzer,
            ngrams=self.ngrams,
            min_examples=max(self.min_examples or 0, privacy.term)
            if privacy.term > 1
            else self.min_examples,
            min_readable=privacy.readable,
        )
        self.features_, features = FeatureSpace.learn(
            content, text, corpus.labels, self.hash_features
        )
        if isinstance(content, tuple):
            privacy.check_terms(features)
        else:
            self.features_ = replace(self.features_, names=corpus.feature_names)
        self.label_names_, self.label_ids_ = corpus.label_names, corpus.label_ids
        self.label_counts_ = np.bincount(corpus.labels.indices, minlength=corpus.n_labels)
        self.n_examples_, self.vocabulary_ = corpus.n_examples, corpus.vocabulary
        self.thresholds_: np.ndarray | None = None
        return self._matrix(self._scaled(features))

    def _learn_records(self, content: Content, labels: csr_array, y: Any, privacy: Privacy) -> None:
        """Note the form of the labels, and the examples' fingerprints, beside any earlier ones."""
        are_single = bool(labels.nnz and np.all(np.diff(labels.indptr) == 1))
        kind, known = type_of_labels(y), self.fingerprints_
        if self.n_examples_ > labels.shape[0]:
            are_single &= self.one_label_
            # A later batch may bring labels that are not of the earlier type.
            kind = self.label_type_ and (kind if kind == self.label_type_ else "O")
        self.one_label_, self.label_type_ = are_single, kind if are_single else None
        if privacy.link == 1:
            own = fingerprints_of(content)
            self.fingerprints_ = np.union1d(own, own[:0] if known is None else known)

    def rank(self, X: Any, top_k: int = 5, *, vectors: Any = None) -> Ranking:
        """Return the `top_k` best labels of each example. A lone string is one text."""
        return self._ranking(self._queries(loaded(X, vectors)), check_integer("top_k", top_k, 1))

    def decision_function(self, X: Any, *, vectors: Any = None) -> np.ndarray:
        """Return every label's score, as a dense examples × labels array.

        With many labels, `rank` is far quicker. A label tree uses a narrower beam in `rank`, so the
        scores of the two methods can differ a little.
        """
        self._check_columns(X)
        queries = self._queries(loaded(X, vectors))
        cells = count_of(queries) * len(self.label_ids_)
        limits.check_size("examples × labels", cells, limits.DENSE_CELLS)
        ranking = self._ranking(queries, len(self.label_ids_))
        scores = np.zeros_like(ranking.scores, shape=(count_of(queries), len(self.label_ids_)))
        np.put_along_axis(scores, ranking.labels, ranking.scores, axis=1)
        return scores

    @available_if(lambda model: model.gives_probabilities)
    def predict_proba(self, X: Any, *, vectors: Any = None) -> np.ndarray:
        """Return `decision_function`. Only a model whose scores are probabilities has this."""
        self._check_columns(X)
        return self.decision_function(without_labels(loaded(X, vectors)))

    def select(self, X: Any, threshold: float | None = None, *, vectors: Any = None) -> csr_array:
        """Return the scores of the labels that apply, as an examples × labels matrix.

        A label applies if its probability reaches `threshold`. If that is not given, the model uses
        `thresholds_`, or else `threshold_`, or else 0.5. Without tuned thresholds, a model picks
        one label if each training example had one. If it gives no probabilities, it picks as many
        as they had on average.
        """
        self._check_columns(X)
        return self._select(self._queries(loaded(X, vectors)), self._rule(threshold))[0]

    def predict(self, X: Any, threshold: float | None = None, *, vectors: Any = None) -> Any:
        """Return the labels that `select` picks, as a 0/1 matrix to compare with `truth`.

        If `y` was a plain list of one label per example, and no threshold applies, so is this.
        """
        self._check_columns(X)
        if self.label_type_ and threshold is None and self.thresholds_ is None:
            return self.classes_[self.rank(X, 1, vectors=vectors).labels[:, 0]]
        chosen = self.select(without_labels(loaded(X, vectors)), threshold)
        return with_values(chosen, np.ones(chosen.nnz, np.int32))

    def tune_thresholds(self, X: Any, y: Any = None) -> Self:
        """Set `thresholds_` for the best macro-F1 on examples that were not used in training.

        A model that gives probabilities also gets the `threshold_` with the best micro-F1.
        """
        corpus = labelled(X, y)[1]
        truth = self.truth(corpus)
        ranking = self.rank(examples_in(X, corpus), candidate_depth(self._labels_per_example))
        self.thresholds_ = macro_f1_thresholds(truth, ranking, self.label_counts_)
        if self.gives_probabilities:
            right = hits(truth, ranking, ranking.labels.shape[1])
            self.threshold_ = micro_f1_threshold(ranking.scores, right, truth.nnz)
        return self

    def score(self, X: Any, y: Any = None) -> float:
        """Return P@1."""
        corpus = labelled(X, y)[1]
        return precision_at_k(self.truth(corpus), self.rank(examples_in(X, corpus), 1), 1)

    def truth(self, corpus: Corpus) -> csr_array:
        """Return a corpus's labels in the model's columns, with extra columns for unknown ones."""
        self._check_fitted()
        model, corpus = matched(self, corpus)
        if not corpus.labels.nnz:
            raise InputError("No example has a label, so there is nothing to compare with.")
        truth, _ = aligned_labels(corpus, model.label_ids_, model.label_names_)
        if truth.indices.min() >= len(self.label_ids_):
            raise InputError(
                f"The model knows none of these labels, such as {corpus.label_ids[0]!r}; its own "
                f"look like {self.label_ids_[0]!r}. Name the labels as in training."
            )
        return truth

    def change_labels(
        self, *, retire: str | Iterable[str] = (), merge: Mapping[str, str] | None = None
    ) -> Self:
        """Stop suggesting some labels. Each is given by its id or its name.

        Args:
            retire: The labels to drop.
            merge: For each old label, the one that gets its scores and its later examples. If the
                model has no such label, the old one is renamed.

        Example:
            >>> from hypergraph_xmc.classifiers import Parabel
            >>> model = Parabel().fit(["red wine", "dark ale", "rye"], ["wine", "beer", "food"])
            >>> model.change_labels(merge={"wine": "drink", "beer": "drink"}).predict(["ale"])
            array(['drink'], dtype=object)
        """
        self._check_fitted()
        dropped = [retire] if isinstance(retire, str) else retire
        changed = relabelled(
            self, map(str, dropped), {str(a): str(b) for a, b in (merge or {}).items()}
        )
        if self.label_type_ and changed.label_ids_ != self.label_ids_:
            changed.label_type_ = "O"
        self._become(changed)
        return self

    def set_params(self, **params: Any) -> Self:
        """Change settings. Those that concern prediction take effect without a new fit."""
        self._forget(fitted=False)
        return super().set_params(**params)

    @cached_property
    def _checked_features(self) -> FeatureSpace:
        self._check_fitted()
        check_settings(self)
        return self.features_

    @property
    def _labels_per_example(self) -> float:
        return float(self.label_counts_.sum() / max(1, self.n_examples_))

    def _check_fitted(self) -> None:
        if "features_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_threshold(self, threshold: float) -> None:
        if check_real("threshold", threshold) > 1:
            raise InputError(f"threshold is a probability, from 0 to 1; got {threshold}.")
        if not self.gives_probabilities:
            raise InputError(
                f"The scores of {type(self).__name__} are not probabilities, so no threshold "
                "applies. Take the top k, or tune thresholds in training."
            )

    def _check_columns(self, examples: Any) -> None:
        self._check_fitted()
        if isinstance(examples, Corpus):
            warn_of_other_columns(examples, self.label_ids_, self.label_names_)

    def _queries(self, examples: Any) -> Queries:
        return self._scaled(self._read(content_of(examples), feature_names(examples))[0])

    def _read(self, content: Content, names: Names) -> tuple[Features, np.ndarray | None]:
        space = self._checked_features
        return space.read(in_training_order(content, names, space.names)[0])

    def _scaled(self, features: Features) -> Queries:
        if isinstance(features, np.ndarray) and not self._takes_dense:
            features = canonical(features, np.float32, "feature matrix")
        return self.features_.scaled(features)

    def _matrix(self, queries: Queries) -> Any:
        if isinstance(queries, Rows):
            return matrix_of(queries, len(self.features_.columns))
        return queries

    @cached_property
    def _successors(self) -> Successors:
        return successor_columns(self.vocabulary_)

    def _ranking(self, queries: Queries, top_k: int) -> Ranking:
        if not self._successors:
            return self._ranked_columns(queries, top_k)
        # Where labels exclude each other, a successor's probability is a sum, of low ones too.
        adds = self.one_label_ and self.gives_probabilities
        depth = max(top_k + len(self._successors), FIRST_DEPTH * adds)
        return without_retired(self._ranked_columns(queries, depth), self._successors, top_k, adds)

    def _ranked_columns(self, queries: Queries, top_k: int) -> Ranking:
        rows = count_of(queries)
        count = min(top_k, len(self.label_ids_))
        if not rows:
            return Ranking(np.empty((0, count)), np.empty((0, count), "f4"), self.label_names_)
        if rows == 1 and not self._multiplies_dense_matrices:
            labels, scores, *more = self._rank(queries, count)
            return Ranking(labels, scores, self.label_names_, *more)
        width = max(count, self._scores_per_example(), _CELLS_PER_BATCH // _ROWS_PER_BATCH)
        parts = batches(rows, width, _CELLS_PER_BATCH)
        threads = self.n_jobs if len(parts) > 1 else 1
        with open_pool(threads) as pool, progress.stage("predicting", len(parts)) as report:

            def rank(part: slice) -> tuple[np.ndarray, ...]:
                best = self._rank(some_of(queries, part), count)
                report(1)
                return best

            labels, scores, *more = map(np.concatenate, zip(*pool.map(rank, parts), strict=True))
        return Ranking(labels, scores, self.label_names_, *more)

    def _rule(self, threshold: float | None = None) -> Rule:
        """Return the rule that `select` describes."""
        if threshold is not None:
            self._check_threshold(threshold)
            return Rule(float(threshold))
        if self.thresholds_ is not None:
            return Rule(own=self.thresholds_)
        if self.one_label_ or not self.gives_probabilities:
            return Rule(best=max(1, round(self._labels_per_example)))
        return Rule(self.threshold_ or 0.5)

    def _select(self, queries: Queries, rule: Rule, depth: int = 0) -> tuple[csr_array, Ranking]:
        """Return the scores of the labels that apply, and the first ranking that it took.

        Only the top `depth` labels are ranked. If one in the last quarter of them still reaches its
        threshold, more may follow, so that example is ranked again to four times the depth.
        """
        depth = max(depth, rule.best) if rule.best else depth or FIRST_DEPTH
        ranking, width = self._ranking(queries, depth), len(self.label_ids_)
        chosen = rule.picks(ranking.labels, ranking.scores)
        found = _chosen(ranking, chosen, width)
        open_ended = chosen[:, -depth // 4 :].any(axis=1) & (depth < width and not rule.best)
        if not open_ended.any():
            return found, ranking
        deeper = self._select(some_of(queries, np.flatnonzero(open_ended)), rule, 4 * depth)[0]
        places = np.argsort(np.argsort(open_ended, kind="stable"))
        return sparse.vstack([found[~open_ended], deeper], format="csr")[places], ranking

    def _forget(self, *, fitted: bool) -> None:
        """Drop what is cached and, if asked, what was fitted."""
        for name in list(vars(self)):
            if is_cached(self, name) or (fitted and name.endswith("_")):
                delattr(self, name)

    def _become(self, other: "MultiLabelClassifier") -> None:
        """Take over what an updated copy has learnt."""
        self.__dict__.update(vars(other))
        self._forget(fitted=False)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not is_cached(self, name)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags


def _chosen(ranking: Ranking, chosen: np.ndarray, width: int) -> csr_array:
    bounds = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
    rows = Rows(bounds, ranking.labels[chosen], ranking.scores[chosen])
    return matrix_of(rows, width).sorted_indices()
