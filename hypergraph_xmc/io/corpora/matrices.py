"""Features, labels and dense vectors as matrices: NumPy's and MATLAB's files, or text."""

import math
from array import array
from statistics import mode
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import checked_vectors
from hypergraph_xmc.data.names import composed
from hypergraph_xmc.io.corpora import text_corpora
from hypergraph_xmc.io.corpora.json_records import read_json_labels
from hypergraph_xmc.io.corpora.labelled import CorpusOptions, label_matrix, numbered_corpus
from hypergraph_xmc.io.corpora.records import TEXT_HEADINGS
from hypergraph_xmc.io.corpora.sparse_text import looks_sparse, opening_lines, read_sparse_matrix
from hypergraph_xmc.io.tables.arrays import count_entries, holds_arrays, read_variables
from hypergraph_xmc.io.tables.numbers import NumberReader, is_number
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Table, column_key, find_column
from hypergraph_xmc.runtime import limits

_OTHER_NAMES = {"x": "X", "y": "Y", "features": "X", "labels": "Y"}
_ARRAY_NAMES = "vectors", "embeddings"
_ID_HEADINGS = "id", "example", "unnamed0"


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
    if holds_arrays(source) or looks_sparse(opening_lines(source)):
        return _labelled(source, None, _only_matrix(source))
    if source.text_format == "json":
        return read_json_labels(source, options)
    if table := text_corpora.label_table(source, opening_lines(source)):
        return text_corpora.read_text_table(table, options, table.head[0])
    return text_corpora.read_label_lines(source, options)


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
    """Read the numbers. A header is skipped, and so are columns of ids or of other words."""
    table = Table(source)
    first = _first_vector(table, corpus)
    keys, columns = _keys_and_numbers(table, first)
    width = max(len(table.head[first].cells), columns[-1] + 1)
    widest = max(width, len(table.head[first - 1].cells) if first else 0)
    reader, values = NumberReader(source, table.delimiter), array("f")
    ids = corpus.example_ids or ()
    for number, (line, cells) in enumerate(table.rows(table.head[first].line)):
        if not max([columns[-1], *keys]) < len(cells) <= widest:
            raise source.error(f"has {len(cells)} cells, but the table has {width} columns.", line)
        for key in (cells[at] for at in keys if number < len(ids)):
            if composed(key) not in (composed(ids[number]), str(number)):
                raise source.error(f"is for {key!r}, but that example is {ids[number]!r}.", line)
        row = [reader.read(cells[at], line) for at in columns]
        if not (finite := np.isfinite(row)).all():
            raise source.error(f"{cells[columns[finite.argmin()]]!r} is no finite number.", line)
        values.extend(row)
    reader.finish()
    return np.frombuffer(values, np.float32).reshape(-1, len(columns))


def _first_vector(table: Table, corpus: Corpus) -> int:
    """Return which of the opening rows is the first vector."""
    rows = [row.cells for row in table.head]
    # A title may hold a number too, but it is shorter than the rows below it.
    width = mode(map(len, rows[::-1]))
    opening = (at for at, cells in enumerate(rows[:TITLE_ROWS]) if 2 * len(cells) >= width)
    if (first := next((at for at in opening if any(map(is_number, rows[at]))), None)) is None:
        raise table.source.error("has no row of numbers.")
    # Pandas heads the columns with their numbers.
    numbers = [cell for cell in rows[first] if is_number(cell)]
    counts_columns = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    if counts_columns and len(rows) > first + 1:
        first += sum(1 for _ in table.rows(table.head[first].line)) != corpus.n_examples
    return first


def _keys_and_numbers(table: Table, first: int) -> tuple[list[int], list[int]]:
    """Return the columns that name the examples, and those that make up the vectors."""
    rows = [row.cells for row in table.head[first:]]
    header = table.head[first - 1].cells if first else []
    width = min(max(map(len, rows)), max(len(rows[0]), len(header)))
    cells = [[row[at] for row in rows if at < len(row)] for at in range(width)]
    words = [at for at in range(width) if not any(map(is_number, cells[at]))]
    # Pandas writes its row numbers under an empty heading.
    keys = [
        at
        for at, cell in enumerate(header[:width] if width > 1 else ())
        if column_key(cell) in _ID_HEADINGS or not (cell or at)
    ]
    if not keys and words[:1] == [0] and find_column(header[:1], TEXT_HEADINGS) is None:
        keys = [0]
    others = [
        at for at in words if at not in keys and at < len(header) and any(map(_is_word, cells[at]))
    ]
    if others:
        headings = ", ".join(header[at] for at in others)
        table.source.note(f"columns without numbers were ignored: {headings}.")
    if not (columns := [at for at in range(width) if at not in keys + others]):
        raise table.source.error("has no column of numbers beside its ids.")
    return keys, columns


def _is_word(cell: str) -> bool:
    return cell.lower().lstrip("-") not in ("", "nan", "inf")
