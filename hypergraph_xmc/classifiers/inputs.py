"""Turning what users hand to a classifier into its own features and labels."""

import os
from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary, entry_rows
from hypergraph_xmc.data.names import Names, column_names, composed, positions_of
from hypergraph_xmc.features.content import Content, content_of
from hypergraph_xmc.io.corpora.labelled import NO_LABELS, label_matrix
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.runtime.errors import InputError, warn


def loaded(examples: Any, vectors: Any = None) -> Any:
    """Load the examples if they are a path. If `vectors` are given, return a corpus with both."""
    examples = (
        load_corpus(examples, label_column=NO_LABELS)
        if isinstance(examples, os.PathLike)
        else examples
    )
    if vectors is None:
        return examples
    if isinstance(examples, Corpus):
        return replace(examples, vectors=vectors, vector_names=())
    if isinstance(content := content_of(examples), tuple):
        return Corpus(None, csr_array((len(content), 0)), texts=content, vectors=vectors)
    unlabelled = csr_array((content.shape[0], 0))
    return Corpus(content, unlabelled, vectors=vectors, feature_names=column_names(examples))


def labelled(examples: Any, labels: Any, known: Set[str] = frozenset()) -> tuple[Content, Corpus]:
    """Return the examples that `fit(corpus)` or `fit(X, y)` stands for, and their labels.

    Unlabelled examples are left out, with a note. `known` has the labels of a fitted model.
    """
    content, corpus = _with_labels(examples, labels, known)
    is_empty = (np.diff(corpus.labels.indptr) == 0) & corpus.lists_labels
    is_unlabelled = is_empty if len(known) > 1 and corpus.labels.nnz else corpus.unlabelled
    if not is_unlabelled.any():
        return content, corpus
    advice = "" if known else " If no label applies to them, give them one such as 'other'."
    warn(f"Examples without a label were left out: {is_unlabelled.sum():,}.{advice}")
    corpus = with_content(corpus, content).subset(~is_unlabelled)
    return content_of(corpus), corpus


def with_content(corpus: Corpus, content: Content) -> Corpus:
    """Return a corpus that holds these texts or features, so that subsets of it can be taken."""
    if isinstance(content, tuple):
        return replace(corpus, features=None, texts=content)
    return replace(corpus, features=content)


def _with_labels(examples: Any, labels: Any, known: Set[str]) -> tuple[Content, Corpus]:
    if labels is None:
        first = examples[0] if isinstance(examples, list | tuple) and examples else None
        are_files = isinstance(first, str | os.PathLike) and os.path.exists(first)
        if not (are_files or isinstance(examples, str | os.PathLike | Corpus)):
            raise InputError(
                "The labels are missing: give a corpus, or both X and y. A classifier requires y "
                "to be passed, but the target y is None."
            )
        return content_of(corpus := load_corpus(examples, known_labels=known)), corpus
    examples = loaded(examples)
    content, (matrix, names) = content_of(examples), label_matrix(labels)
    are_flags = not names or names == column_names(labels)
    corpus = Corpus(None, matrix, names, lists_labels=not are_flags)
    kind = "texts" if isinstance(content, tuple) else "features"
    count = len(content) if isinstance(content, tuple) else content.shape[0]
    if count != corpus.n_examples:
        raise InputError(
            f"There are {count:,} rows of {kind} but {corpus.n_examples:,} rows of labels."
        )
    if isinstance(examples, Corpus):
        corpus = replace(corpus, vectors=examples.vectors, vector_names=examples.vector_names)
    return content, replace(corpus, feature_names=feature_names(examples))


def training_set(
    examples: Any, labels: Any, vectors: Any, known: Set[str] = frozenset()
) -> tuple[Content, Corpus]:
    """Return what `labelled` does, with the vectors, if there is something to learn from."""
    content, corpus = labelled(examples, labels, known)
    if (
        isinstance(examples, Corpus)
        and examples.features is not None
        and examples.texts is not None
    ):
        warn(
            "The corpus has both features and texts, and the texts are ignored. To learn from "
            "both, give dense features as its vectors."
        )
    if not corpus.labels.nnz:
        raise InputError("No example has a label, so there is nothing to learn.")
    return content, loaded(corpus, vectors)


def type_of_labels(labels: Any) -> str | None:
    """Return NumPy's letter for the type of a `y` that has one plain label for each example."""
    if labels is None or issparse(labels) or getattr(labels, "ndim", 1) != 1:
        return None
    given = [label for label in labels if label is not None]
    if not given or not all(map(np.isscalar, given)):
        return None
    kind = np.array([label for label in given if label == label]).dtype.kind
    return kind if kind in "bif" else "i" if kind == "u" else "O"


def feature_names(examples: Any) -> Names:
    """Return the headings of the examples' features, if they have any."""
    return examples.feature_names if isinstance(examples, Corpus) else column_names(examples)


def in_training_order(table: Any, given: Names, known: Names) -> tuple[Any, Names]:
    """Return a table's columns and their headings in the order of training, with new ones last.

    Columns go by position if either side has no headings, or only numbers that the other lacks.
    """
    if not (given and known) or given == known:
        return table, known
    is_numbered = any(names == tuple(map(str, range(len(names)))) for names in (given, known))
    column_of = positions_of(given)
    if is_numbered and column_of.keys().isdisjoint(known):
        return table, known
    if missing := [name for name in known if name not in column_of]:
        raise InputError(
            f"Columns that the model was trained with are missing, such as {missing[0]!r}: "
            f"{len(missing):,}. Give them under the same headings."
        )
    if len(names := tuple(dict.fromkeys(known + given))) != len(given):
        raise InputError("Some columns share a heading, so they need the order of training.")
    return table[:, [column_of[name] for name in names]], names


def examples_in(examples: Any, corpus: Corpus) -> Any:
    """Return the examples to predict for, given those of `labelled` and its corpus."""
    return examples if corpus.texts is None and corpus.features is None else corpus


def without_labels(examples: Any) -> Any:
    """Return a corpus without its labels, for a caller that never compares columns with them."""
    if not isinstance(examples, Corpus):
        return examples
    nothing = csr_array((examples.n_examples, 0))
    return replace(examples, labels=nothing, label_names=(), label_ids=(), vocabulary=None)


def warn_of_other_columns(corpus: Corpus, ids: Names, names: Names) -> None:
    """Warn if a corpus's labels have the shape of a model's prediction, but another order."""
    if corpus.n_labels != len(ids) or corpus.label_ids == ids:
        return
    truth, unknown = aligned_labels(corpus, ids, names)
    if len(unknown) or (truth != corpus.labels).nnz:
        message = (
            "This corpus has its labels in other columns than the model. Compare the result with "
            "model.truth(test), and not with test.labels."
        )
        warn(message)


def aligned_labels(corpus: Corpus, ids: Names, names: Names) -> tuple[csr_array, np.ndarray]:
    """Put a corpus's labels into the columns of a model that has these ids and names.

    Labels that the model lacks get extra columns after its own. The second result lists the columns
    that those labels had in the corpus.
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
    return binary(csr_array((corpus.labels.data, places), shape), "label matrix"), unknown
