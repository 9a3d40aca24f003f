"""Features and labels as matrices: in NumPy's and MATLAB's files, or as rows of `column:value`."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import text_corpora, text_tables
from hypergraph_xmc.io.corpora.json_records import read_json_labels
from hypergraph_xmc.io.corpora.labelled import label_matrix, numbered_corpus
from hypergraph_xmc.io.corpora.sparse_text import looks_sparse, opening_lines, read_sparse_matrix
from hypergraph_xmc.io.corpora.wishes import Wishes
from hypergraph_xmc.io.tables.arrays import count_entries, holds_arrays, read_variables
from hypergraph_xmc.io.tables.source import Source

_OTHER_NAMES = {"x": "X", "y": "Y", "features": "X", "labels": "Y"}


def lone_matrix(source: Source) -> Any:
    """Return the one matrix in a file."""
    if not holds_arrays(source):
        return read_sparse_matrix(source)
    variables = read_variables(source)
    if len(variables) != 1:
        raise source.error(f"should hold one matrix, but holds {', '.join(variables) or 'none'}.")
    return _checked(source, *variables.values())


def read_features(source: Source, _: Wishes) -> Corpus:
    """Read features without labels."""
    features = lone_matrix(source)
    return Corpus(features, csr_array((features.shape[0], 0)))


def read_labels(source: Source, wishes: Wishes) -> Corpus:
    """Read labels alone: a matrix, an array with a label for each example, a table, or lines."""
    if holds_arrays(source) or looks_sparse(opening_lines(source)):
        return _labelled(source, None, lone_matrix(source))
    if source.text_format == "json":
        return read_json_labels(source, wishes)
    if table := text_tables.label_table(source, opening_lines(source)):
        return text_tables.read_text_table(table, wishes, table.head[0])
    return text_corpora.read_label_lines(source, wishes)


def named_matrices(source: Source) -> dict[str, Any]:
    """Return a file's variables, with MATLAB structs unpacked and aliases renamed to X and Y."""
    variables = read_variables(source)
    for name, value in list(variables.items()):
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            del variables[name]
            variables |= dict(zip(value.dtype.names, value.item(), strict=True))
    for name, usual in _OTHER_NAMES.items():
        if name in variables and usual not in variables:
            variables[usual] = variables.pop(name)
    return variables


def read_named_matrices(source: Source, wishes: Wishes) -> Corpus:
    """Read the matrices `X` and `Y` or, as the test split, `Xt` and `Yt` if there are any."""
    variables = named_matrices(source)
    if not {"X", "Y"} <= variables.keys():
        raise source.error(f"should hold matrices X and Y, but holds {', '.join(variables)}.")
    names = ("Xt", "Yt") if wishes.split == "test" and {"Xt", "Yt"} <= variables.keys() else "XY"
    if ignored := variables.keys() - {*names}:
        source.note(f"{' and '.join(names)} were read, and not {', '.join(sorted(ignored))}.")
    return _labelled(source, *(_checked(source, variables[name]) for name in names))


def _labelled(source: Source, features: Any, labels: Any) -> Corpus:
    if sparse.issparse(labels):
        return numbered_corpus(source, features, csr_array(labels))
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, source.codec)
    is_matrix = labels.dtype.kind in "iuf" and labels.ndim == 2 and labels.shape[1] > 1
    if is_matrix and not np.isin(labels, (-1, 0, 1)).all():
        source.note("its label matrix holds values other than 0 and 1. All above 0 count as 1.")
    return Corpus(features, *label_matrix(labels))


def _checked(source: Source, matrix: Any) -> Any:
    source.check_claim("rows", matrix.shape[0], count_entries(matrix))
    return matrix
