"""Label matrices from each example's list of labels, and the names of labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary, with_width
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
    """Name the labels from a file of one name per line, or of `id<TAB>name` lines.

    The file is the vocabulary: a label that it lists is kept even if no example has it.
    """
    lines = source.stripped_lines()
    keyed = [line.split("\t") for line in lines if line]
    if keyed and all(len(cells) > 1 for cells in keyed):
        name_of = {cells[0].strip("<> "): cells[1].strip() for cells in keyed}
    else:
        name_of = {str(number): line for number, line in enumerate(lines)}
        if len(lines) < corpus.n_labels or not name_of.keys() >= set(corpus.label_ids):
            raise source.error(
                f"has {len(lines):,} names, one for each label number from 0, which does not cover "
                f"the corpus's {corpus.n_labels:,} labels. Labels with ids need id<TAB>name lines."
            )
    if corpus.n_labels and name_of.keys().isdisjoint(corpus.label_ids):
        raise source.error(
            f"names none of the labels, whose ids look like {corpus.label_ids[0]!r}."
        )
    known = set(corpus.label_ids)
    ids = *corpus.label_ids, *(label for label in name_of if label not in known)
    names = [name_of.get(label) or label for label in ids]
    uses = Counter(names)
    named = zip(names, ids, strict=True)
    distinct = tuple(name if uses[name] == 1 else f"{name} ({label})" for name, label in named)
    labels = with_width(corpus.labels, len(ids))
    return replace(corpus, labels=labels, label_names=distinct, label_ids=ids)
