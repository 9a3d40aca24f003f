"""Features, labels and dense vectors as matrices: NumPy's and MATLAB's files, or text."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import checked_vectors
from hypergraph_xmc.data.names import composed
from hypergraph_xmc.io.corpora.columns import TEXT_HEADINGS, corpus_of_table, label_table
from hypergraph_xmc.io.corpora.json_records import read_json
from hypergraph_xmc.io.corpora.labelled import CorpusOptions, label_matrix, numbered_corpus
from hypergraph_xmc.io.corpora.sparse_text import looks_sparse, opening_lines, read_sparse_matrix
from hypergraph_xmc.io.corpora.text_corpora import read_label_lines
from hypergraph_xmc.io.tables.arrays import count_entries, holds_arrays, read_variables
from hypergraph_xmc.io.tables.cells import column_key
from hypergraph_xmc.io.tables.grids import Dialect
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import open_table
from hypergraph_xmc.runtime import limits

_OTHER_NAMES = {"x": "X", "y": "Y", "features": "X", "labels": "Y"}
_ARRAY_NAMES = "vectors", "embeddings"
_IDS = {"id", "example"}


def _only_matrix(source: Source) -> Any:
    """Return the one matrix in a file."""
    if not holds_arrays(source):
        return read_sparse_matrix(source)
    variables = read_variables(source)
    if len(variables) != 1:
        raise source.error(f"should hold one matrix, but holds {', '.join(variables) or 'none'}.")
    return _checked(source, *variables.values())


def read_features(source: Source, _: CorpusOptions) -> Corpus:
    """Read features without labels."""
    features = _only_matrix(source)
    return Corpus(features, csr_array((features.shape[0], 0)))


def read_labels(source: Source, options: CorpusOptions) -> Corpus:
    """Read labels alone: a matrix, an array with a label for each example, a table, or lines."""
    if holds_arrays(source) or (not source.is_packed and looks_sparse(opening_lines(source))):
        return _labelled(source, None, _only_matrix(source))
    if source.text_format == "json":
        return read_json(source, options, has_text=False)
    if table := label_table(source, options):
        return corpus_of_table(table, options, has_text=False)
    return read_label_lines(source, options)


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


def read_named_matrices(source: Source, options: CorpusOptions) -> Corpus:
    """Read the matrices `X` and `Y` or, as the test split, `Xt` and `Yt` if there are any."""
    variables = named_matrices(source)
    if not {"X", "Y"} <= variables.keys():
        raise source.error(f"should hold matrices X and Y, but holds {', '.join(variables)}.")
    names = ("Xt", "Yt") if options.split == "test" and {"Xt", "Yt"} <= variables.keys() else "XY"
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
    source.check_declared_size("rows", matrix.shape[0], count_entries(matrix))
    return matrix


def read_vectors(source: Source, corpus: Corpus) -> np.ndarray:
    """Return the vectors of a corpus's examples."""
    with source.parsing("vector data"):
        vectors = checked_vectors(
            _vectors_of_arrays(source)
            if holds_arrays(source)
            else _vectors_of_table(source, corpus)
        )
    if len(vectors) != corpus.n_examples:
        raise source.error(
            f"has {len(vectors):,} vectors of {vectors.shape[1]:,} numbers, but there are "
            f"{corpus.n_examples:,} examples. Give one row for each, in their order."
        )
    return vectors


def _vectors_of_arrays(source: Source) -> Any:
    arrays = read_variables(source)
    names = [name for name in _ARRAY_NAMES if name in arrays] or list(arrays)
    if len(names) != 1:
        raise source.error(f"should hold one array, or one named 'vectors', but holds {names}.")
    vectors = arrays[names[0]]
    source.check_declared_size(
        "rows or columns", max(vectors.shape, default=0), count_entries(vectors)
    )
    source.check_size("values", math.prod(vectors.shape), limits.DENSE_CELLS)
    return vectors


def _vectors_of_table(source: Source, corpus: Corpus) -> np.ndarray:
    """Read the numbers, and check any ids of the examples."""
    table = open_table(source, Dialect(lambda cells: not _IDS.isdisjoint(map(column_key, cells))))
    keys = table.headed(sorted(_IDS)) or [0] * table.has_row_names
    if not keys and table.kinds[0] == "word" and table.keys[0] not in TEXT_HEADINGS:
        keys = [0]
    places = [at for at in table.places if at not in keys]
    places = [at for at in places if table.kinds[at] != "word" or not table.headings[at]]
    table.tell({"id": keys, "numbers": places})
    names, vectors = table.matrix(keys[:1], places, np.float32)
    # Pandas heads the columns with their numbers.
    if len(vectors) == corpus.n_examples + 1 and (vectors[0] == range(len(places))).all():
        return vectors[1:]
    own = zip(names.cells, names.lines, corpus.example_ids or (), strict=False)
    for number, (key, line, example) in enumerate(own):
        if composed(key) not in (composed(example), str(number)):
            raise source.error(f"is for {key!r}, but that example is {example!r}.", line)
    return vectors
