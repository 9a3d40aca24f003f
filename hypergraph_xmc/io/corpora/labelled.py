"""Examples' labels: from names and Python objects to label matrices."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.names import Names, first_spellings, positions_of, sorted_names
from hypergraph_xmc.io.graphs.objects import is_matrix
from hypergraph_xmc.io.tables.cells import flag_of
from hypergraph_xmc.io.tables.lists import NAMED_SEPARATORS, names_in
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import is_instance
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_UNUSED_LABELS, _UNUSED_PER_ENTRY = 50_000, 100
NO_LABELS = "none"


class CorpusOptions(NamedTuple):
    """The options of `load_corpus` that reach the readers."""

    labels: Source | None = None
    separator: str | None = None
    split: str = "train"
    text: Names = ()
    label_column: Names = ()
    id_column: str | None = None
    header: bool | None = None
    known: frozenset[str] = frozenset()


DEFAULT_OPTIONS = CorpusOptions()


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

    The labels may be a 0/1 matrix, or for each example one label or a collection of labels. Lists
    of equal length that hold only 0 and 1, or −1 and 1, are read as a matrix, even if the values
    are strings.
    """
    if sparse.issparse(labels):
        return binary(labels, "label matrix"), ()
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"The labels must be a matrix or a list per example, not {labels!r}.")
    if is_matrix(labels):
        matrix = np.asarray(labels)
        is_numeric = matrix.dtype.kind not in "OUS"
        if is_numeric and matrix.shape[1] == 1 and not np.isin(matrix, (0, 1)).all():
            return label_matrix(matrix.ravel().tolist())
        if (flags := matrix if is_numeric else indicator_matrix(matrix.tolist())) is not None:
            # Iterating over a DataFrame yields its headings.
            names = labels if is_instance(labels, "pandas", "DataFrame") else ()
            return binary(flags, "label matrix"), tuple(map(str, names))
        labels = matrix
    rows = list(map(_listed, labels))
    if (flags := indicator_matrix(rows)) is not None:
        return flags, ()
    # None, NaN and the empty text that pads an array stand for no label.
    given = ((label for label in row if label is not None and label == label) for row in rows)
    return matrix_of_names([list(filter(None, map(str, row))) for row in given])


def _listed(row: Any) -> list[Any]:
    """Return an example's labels or flags, without the labels that a flag or a score rejects."""
    if isinstance(row, str) or not isinstance(row, Iterable):
        return [row]
    items = [row] if isinstance(row, Mapping) else list(row)
    return names_in(items) if any(map(_is_scored, items)) else items


def _is_scored(item: Any) -> bool:
    is_pair = isinstance(item, list | tuple) and len(item) == 2
    return isinstance(item, Mapping) or (is_pair and isinstance(item[1], bool | float))


def indicator_matrix(rows: Sequence[Sequence[Any]]) -> csr_array | None:
    """Return the matrix of rows that have a flag for each label, or None if they list labels."""
    widths = set(map(len, rows))
    if len(widths) != 1 or widths <= {0, 1} or flag_of(rows[0][0]) is None:
        return None
    flags = [list(map(flag_of, row)) for row in rows]
    is_text = isinstance(rows[0][0], str)
    # If every row is the same list of distinct strings, such as "0" and "1", those are label names.
    is_list = is_text and all(len(set(row)) == len(row) and row == rows[0] for row in rows)
    if is_list or any(None in row for row in flags):
        return None
    return binary(np.array(flags), "label matrix")


def numbered_corpus(source: Source, features: Any, labels: csr_array) -> Corpus:
    """Return a corpus of numbered labels. If nearly all numbers are unused, those are dropped."""
    source.check_size("labels", labels.shape[1], limits.LABELS)
    if labels.shape[1] <= _UNUSED_LABELS + _UNUSED_PER_ENTRY * labels.nnz:
        return Corpus(features, labels)
    used, columns = np.unique(labels.indices, return_inverse=True)
    source.note(
        f"of its {labels.shape[1]:,} label numbers, only the {len(used):,} in use have a column. "
        "They keep their numbers as ids."
    )
    kept = csr_array((labels.data, columns, labels.indptr), (labels.shape[0], len(used)))
    return Corpus(features, kept, tuple(map(str, used.tolist())))


def text_corpus(
    texts: Sequence[str], labels: Sequence[Sequence[str]], ids: Sequence[str] | None = None
) -> Corpus:
    """Return the corpus of raw texts with named labels."""
    matrix, names = matrix_of_names(labels)
    example_ids = None if ids is None else tuple(ids)
    return Corpus(
        None, matrix, names, texts=tuple(texts), example_ids=example_ids, lists_labels=True
    )


def checked_separator(given: str | None) -> str | None:
    """Return the separator that the user's `label_separator` stands for."""
    if given is not None and not (isinstance(given, str) and given):
        raise InputError("label_separator must be a sign such as ';', or space, tab or none.")
    return given and NAMED_SEPARATORS.get(given, given)
