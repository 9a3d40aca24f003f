"""Turning what users hand to a classifier into its own features and labels."""

import os
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary, canonical, entry_rows, with_width
from hypergraph_xmc.data.names import Names, composed, positions_of
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.io.corpora.labelled import label_matrix
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.runtime.errors import InputError, warn

Content: TypeAlias = sparse.csr_array | tuple[str, ...]

_LARGEST_FLOAT32 = np.finfo(np.float32).max


def content_of(examples: Any) -> Content:
    """Return the feature matrix or the texts. A lone string is one text."""
    if _is_ready(examples):
        return examples
    if isinstance(examples, os.PathLike | Corpus):
        corpus = load_corpus(examples)
        if corpus.features is None and corpus.texts is None:
            raise InputError(
                "A classifier needs features or text, and the corpus has labels alone."
            )
        return corpus.texts or () if corpus.features is None else corpus.features
    if isinstance(examples, str):
        return (examples,)
    if not sparse.issparse(examples) and getattr(examples, "ndim", 1) == 1:
        examples = list(examples) if np.iterable(examples) else examples
        if isinstance(examples, list) and (
            not examples or any(isinstance(row, str) for row in examples)
        ):
            # None and NaN stand for no text.
            return tuple("" if text is None or text != text else str(text) for text in examples)
    if np.ndim(examples[0] if isinstance(examples, list) else 0) == 0 and _is_one_row(examples):
        examples = examples.reshape(1, -1) if sparse.issparse(examples) else [examples]
    return canonical(examples, np.float32, "feature matrix")


def _is_ready(examples: Any) -> bool:
    """Tell whether a matrix needs no conversion, which would take as long as ranking one row."""
    return bool(
        sparse.issparse(examples)
        and (examples.format, examples.ndim, examples.dtype.kind) == ("csr", 2, "f")
        and examples.has_canonical_format
        and np.abs(examples.data).max(initial=0) < _LARGEST_FLOAT32
    )


def _is_one_row(examples: Any) -> bool:
    return isinstance(examples, list) or getattr(examples, "ndim", 2) == 1


def labelled_corpus(examples: Any, labels: Any) -> Corpus:
    """Return the corpus that `fit(corpus)` or `fit(X, y)` stands for."""
    if labels is None:
        if not isinstance(examples, str | os.PathLike | Corpus):
            raise InputError("The labels are missing: give a corpus, or both X and y.")
        return load_corpus(examples)
    content, (matrix, names) = content_of(examples), label_matrix(labels)
    if isinstance(content, tuple):
        return Corpus(None, matrix, names, texts=content)
    return Corpus(content, matrix, names)


def aligned_labels(corpus: Corpus, ids: Names, names: Names) -> tuple[sparse.csr_array, np.ndarray]:
    """Put a corpus's labels into the columns of a model that has these ids and names.

    Labels that the model lacks follow its own; their columns in the corpus are returned too.
    """
    numbered = corpus.label_ids == tuple(map(str, range(corpus.n_labels)))
    known = positions_of(map(composed, names)) | positions_of(map(composed, ids))
    columns = np.array([known.get(composed(label), -1) for label in corpus.label_ids], np.int32)
    if numbered and corpus.n_labels == len(ids) and np.all(columns < 0):
        columns = np.arange(len(ids), dtype=np.int32)
    unknown = np.flatnonzero((columns < 0) & (corpus.labels.sum(axis=0) > 0))
    columns[unknown] = len(ids) + np.arange(len(unknown))
    places = entry_rows(corpus.labels), columns[corpus.labels.indices]
    shape = corpus.n_examples, len(ids) + len(unknown)
    return binary(sparse.csr_array((corpus.labels.data, places), shape), "label matrix"), unknown


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The features that a model knows.

    Attributes:
        width: The number of columns in training.
        columns: Those that held a value. The model sees these alone, so unused ids cost nothing.
        text: What turns text into features, if the model was trained on text.
    """

    width: int
    columns: np.ndarray
    text: TextFeatures | None

    def matrix(self, content: Content) -> sparse.csr_array:
        """Return the features, with all their columns."""
        if not isinstance(content, tuple):
            if self.text is not None and content.shape[1] != self.width:
                raise InputError("This model was trained on text, so give it text, not features.")
            return content
        if not content:
            return sparse.csr_array((0, self.width), dtype=np.float32)
        if self.text is None:
            raise InputError("This model was trained on numeric features, so it cannot read text.")
        return self.text.transform(content)

    def rows(self, features: sparse.csr_array) -> Rows:
        """Scale each row to length 1, and keep the known columns."""
        if features.shape[1] > self.width and features.indices.max(initial=0) >= self.width:
            warn(f"The model knows {self.width:,} features. Those beyond them are ignored.")
            features = with_width(features, self.width)
        given = rows_of(features)
        known = Rows(*map(np.empty_like, given))
        _keep_known(given, np.asarray(self.columns, np.int32), self.width, known)
        return Rows(
            known.bounds, known.columns[: known.bounds[-1]], known.values[: known.bounds[-1]]
        )

    def including(self, features: sparse.csr_array) -> "FeatureSpace":
        """Return the space that also has the columns that `features` uses."""
        used = np.zeros(max(self.width, features.shape[1]), bool)
        used[self.columns] = used[features.indices] = True
        return replace(self, width=len(used), columns=np.flatnonzero(used).astype(np.int32))


def learn_features(content: Content, ngrams: int) -> tuple[FeatureSpace, sparse.csr_array]:
    """Return the space of some training examples, and their features."""
    text = TextFeatures(ngrams=ngrams) if isinstance(content, tuple) else None
    features: Any = content if text is None else text.fit_transform(content)
    if not features.nnz:
        raise InputError("Every feature of every example is 0, so there is nothing to learn from.")
    return FeatureSpace(0, np.empty(0, np.int32), text).including(features), features


@kernel
def _keep_known(given: Rows, columns: np.ndarray, width: int, known: Rows) -> None:
    known.bounds[0], count, unused = 0, 0, width - len(columns)
    for row in range(len(given.bounds) - 1):
        entries, square = range(given.bounds[row], given.bounds[row + 1]), 1e-300
        for entry in entries:
            square += np.float64(given.values[entry]) ** 2
        factor = 1 / np.sqrt(square)
        for entry in entries:
            # A column can have moved down by no more than the number of unused ones.
            column = np.int64(given.columns[entry])
            lowest = np.maximum(0, column - unused)
            place = lowest + np.int64(first_not_below(columns[lowest:column], column))
            if place < len(columns) and columns[place] == column:
                known.columns[count], known.values[count] = place, given.values[entry] * factor
                count += 1
        known.bounds[row + 1] = count
