"""`Corpus`: examples with their features or text, and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import binary, canonical, checked_vectors
from hypergraph_xmc.data.names import Names, checked_names, column_names, positions_of
from hypergraph_xmc.data.vocabulary import Vocabulary, told_apart
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Examples for multi-label learning. `load_corpus` makes one from files.

    Attributes:
        features: Examples × features, or None if there is only text, or only labels.
        labels: A 0/1 matrix of examples × labels. In an unlabelled corpus it has no columns.
        label_names: One distinct name per label, for people to read.
        label_ids: What the file calls each label; by default its name. Two corpora, or a corpus
            and a model, match their labels by these.
        texts: The raw text of each example, if any.
        example_ids: The input's own id of each example, if any.
        notes: What was assumed or changed while reading.
        vocabulary: The labels' names, synonyms and parents, in the order of `label_ids`, if known.
        vectors: The user's own dense vector for each example, beside its text or features.
        feature_names, vector_names: The headings of those columns, if they came as a DataFrame.
        lists_labels: Whether the input listed each example's labels by name. An example without
            any is then unlabelled, whereas a row of flags that are all 0 says that none applies.

    Example:
        >>> import hypergraph_xmc as hx
        >>> texts, labels = ["red wine", "rye bread"], [[1, 0], [0, 1]]
        >>> corpus = hx.Corpus(None, labels, label_names=("drink", "food"), texts=texts)
        >>> corpus
        Corpus(2 examples, text, 2 labels)
        >>> corpus.subset([1]).texts
        ('rye bread',)
    """

    features: csr_array | None
    labels: csr_array
    label_names: Names = ()
    label_ids: Names = ()
    texts: tuple[str, ...] | None = None
    example_ids: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    vocabulary: Vocabulary | None = None
    vectors: np.ndarray | None = None
    feature_names: Names = ()
    vector_names: Names = ()
    lists_labels: bool = False

    def __post_init__(self) -> None:
        labels = binary(self.labels, "label matrix")
        examples, count = labels.shape
        limits.check_size("labels", count, limits.LABELS)
        names = checked_names(self.label_names or self.label_ids, count, "label")
        ids = checked_names(self.label_ids, count, "label") if self.label_ids else names
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "label_names", names)
        object.__setattr__(self, "label_ids", ids)
        rows = {}
        for field, table in ("feature_names", self.features), ("vector_names", self.vectors):
            object.__setattr__(self, field, column_names(table) or getattr(self, field))
        if self.features is not None:
            features = canonical(self.features, np.float32, "feature matrix")
            limits.check_size("features", features.shape[1], limits.FEATURES)
            object.__setattr__(self, "features", features)
            rows["features"] = features.shape[0]
        if self.vectors is not None:
            object.__setattr__(self, "vectors", vectors := checked_vectors(self.vectors))
            rows["vectors"] = len(vectors)
        if self.vocabulary is not None and self.vocabulary.ids != ids:
            raise InputError("The vocabulary must list the corpus's labels, in their order.")
        for field in ("texts", "example_ids"):
            if (values := getattr(self, field)) is not None:
                object.__setattr__(self, field, tuple(map(str, values)))
                rows[field] = len(values)
        for field, size in rows.items():
            if size != examples:
                raise InputError(
                    f"There are {size:,} rows of {field} but {examples:,} rows of labels."
                )

    @property
    def n_examples(self) -> int:
        """The number of examples."""
        return int(self.labels.shape[0])

    @property
    def n_features(self) -> int:
        """The number of features; 0 for raw text and for labels alone."""
        return 0 if self.features is None else int(self.features.shape[1])

    @property
    def n_labels(self) -> int:
        """The number of labels."""
        return len(self.label_names)

    @property
    def unlabelled(self) -> np.ndarray:
        """Which examples have yet to get their labels. With only one label, its absence is a no."""
        is_empty = np.diff(self.labels.indptr) == 0
        are_several = len(np.unique(self.labels.indices)) > 1 if is_empty.any() else False
        return is_empty & (self.lists_labels and are_several)

    def subset(self, examples: Any) -> "Corpus":
        """Return the examples that an index array, a mask or a slice picks."""
        rows = np.arange(self.n_examples)[examples]

        def picked(values: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return None if values is None else tuple(values[row] for row in rows)

        features = None if self.features is None else self.features[rows]
        labels = self.labels[rows]
        texts, ids = picked(self.texts), picked(self.example_ids)
        vectors = None if self.vectors is None else self.vectors[rows]
        return replace(
            self, features=features, labels=labels, texts=texts, example_ids=ids, vectors=vectors
        )

    def with_labels(self, columns: np.ndarray) -> "Corpus":
        """Return the same examples with only these labels, in this order."""
        ids = tuple(self.label_ids[column] for column in columns)
        names = tuple(self.label_names[column] for column in columns)
        labels, vocabulary = self.labels[:, columns], self.vocabulary
        vocabulary = vocabulary and vocabulary.take(columns, ids)
        return replace(self, labels=labels, label_names=names, label_ids=ids, vocabulary=vocabulary)

    def relabelled(self, successors: Sequence[Names | None]) -> "Corpus":
        """Give each label's examples to the labels with these ids. None leaves a label as it is."""
        own = self.label_ids
        given = [(own[at],) if ids is None else ids for at, ids in enumerate(successors)]
        if given == list(zip(own)):
            return self
        pairs = [(at, label) for at, ids in enumerate(given) for label in ids]
        # A label is described by the one that had its id before, or else by the first to get it.
        column_of = positions_of(ids := tuple(dict.fromkeys(label for _, label in pairs)))
        first = {label: at for at, label in reversed(pairs)}
        first |= {label: at for at, label in pairs if label == own[at]}
        places = [at for at, _ in pairs], [column_of[label] for _, label in pairs]
        moves = csr_array((np.ones(len(pairs), np.float32), places), (len(own), len(ids)))
        rows = np.array([first[label] for label in ids], int)
        names = [
            label if (name := self.label_names[at]) == own[at] else name
            for label, at in zip(ids, rows, strict=True)
        ]
        return replace(
            self,
            labels=self.labels @ moves,
            label_names=told_apart(ids, names),
            label_ids=ids,
            vocabulary=self.vocabulary and self.vocabulary.take(rows, ids),
        )

    def __repr__(self) -> str:
        content = "text" if self.texts is not None else f"{self.n_features:,} features"
        return f"Corpus({self.n_examples:,} examples, {content}, {self.n_labels:,} labels)"
