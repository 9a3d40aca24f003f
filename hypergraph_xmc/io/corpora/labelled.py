"""Label matrices from each example's list of labels, and the names of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.names import Names, first_spellings, positions_of, sorted_names
from hypergraph_xmc.io.graphs.objects import is_instance, is_matrix
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError


def matrix_of_lists(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    """Return the 0/1 matrix that has ones in the listed columns of each row."""
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(rows), width))


def matrix_of_names(rows: Sequence[Sequence[str]]) -> tuple[csr_array, Names]:
    """Return the label matrix of named labels, and the names of its columns."""
    distinct = dict.fromkeys(chain.from_iterable(rows))
    respelled = first_spellings(distinct)
    names = sorted_names(distinct.keys() - respelled.keys())
    column = positions_of(names)
    column |= {name: column[spelling] for name, spelling in respelled.items()}
    return matrix_of_lists([[column[name] for name in row] for row in rows], len(names)), names


def label_matrix(labels: Any) -> tuple[csr_array, Names]:
    """Return the matrix and the names of labels in any form that Python users hold them.

    That is a 0/1 matrix, or for each example one label or a collection of labels. Lists of equal
    length that hold only 0 and 1 are taken for a matrix.
    """
    if sparse.issparse(labels):
        return binary(labels, "label matrix"), ()
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"The labels must be a matrix or a list per example, not {labels!r}.")
    if is_matrix(labels):
        matrix = np.asarray(labels)
        if matrix.dtype.kind not in "OUS" or _is_indicator(matrix.tolist()):
            # Iterating over a DataFrame yields its headings.
            names = labels if is_instance(labels, "pandas", "DataFrame") else ()
            return binary(matrix, "label matrix"), tuple(map(str, names))
        labels = matrix
    rows = [
        list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        for row in labels
    ]
    if _is_indicator(rows):
        return binary(rows, "label matrix"), ()
    # None and NaN stand for no label.
    given = ((label for label in row if label is not None and label == label) for row in rows)
    return matrix_of_names([list(map(str, row)) for row in given])


def _is_indicator(rows: list[list[Any]]) -> bool:
    widths = set(map(len, rows))
    return len(widths) == 1 < max(widths) and set(chain.from_iterable(rows)) <= {0, 1}


def text_corpus(
    texts: Sequence[str], labels: Sequence[Sequence[str]], ids: Sequence[str] | None = None
) -> Corpus:
    """Return the corpus of raw texts with named labels."""
    matrix, names = matrix_of_names(labels)
    example_ids = None if ids is None else tuple(ids)
    return Corpus(None, matrix, names, texts=tuple(texts), example_ids=example_ids)


def with_label_names(corpus: Corpus, source: Source) -> Corpus:
    """Give a data set the names that come with it. They are for showing, and are no vocabulary."""
    # The readers of vocabularies build on this file.
    from hypergraph_xmc.io.corpora.vocabularies.entries import vocabulary_of
    from hypergraph_xmc.io.corpora.vocabularies.joining import with_vocabulary
    from hypergraph_xmc.io.corpora.vocabularies.name_lists import read_name_list

    vocabulary = vocabulary_of(read_name_list(source, corpus.label_ids), source)
    return replace(with_vocabulary(corpus, vocabulary), vocabulary=None)
