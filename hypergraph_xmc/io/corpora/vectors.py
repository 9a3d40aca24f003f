"""A user's dense vectors, one row per example: NumPy's files, or a text table of numbers."""

from array import array
from typing import Any

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import checked_vectors
from hypergraph_xmc.io.graphs.matrix_files import read_variables
from hypergraph_xmc.io.tables.numbers import NumberReader, is_number
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Table, find_column

_ARRAY_NAMES = "vectors", "embeddings"
_ID_HEADINGS = "", "id", "example"


def read_vectors(source: Source, corpus: Corpus) -> np.ndarray:
    """Return the vectors of a corpus's examples."""
    source.refuse_spreadsheet()
    with source.parsing("vector data"):
        is_binary = source.suffix in (".npy", ".npz")
        vectors = checked_vectors(_stored(source) if is_binary else _typed(source, corpus))
    if len(vectors) != corpus.n_examples:
        raise source.error(
            f"has {len(vectors):,} vectors of {vectors.shape[1]:,} numbers, but there are "
            f"{corpus.n_examples:,} examples. Give one row for each, in their order."
        )
    return vectors


def _stored(source: Source) -> Any:
    arrays = read_variables(source)
    names = [name for name in _ARRAY_NAMES if name in arrays] or list(arrays)
    if len(names) != 1:
        raise source.error(f"should hold one array, or one named 'vectors', but holds {names}.")
    return arrays[names[0]]


def _typed(source: Source, corpus: Corpus) -> np.ndarray:
    """Read the numbers. A header, and a first column that names the examples, are skipped."""
    table = Table(source)
    first, has_ids = _layout(table, corpus)
    width = len(table.head[first].cells)
    reader, values = NumberReader(source), array("f")
    ids = (corpus.example_ids or ()) if has_ids else ()
    for number, (line, cells) in enumerate(table.rows(table.head[first].line)):
        if len(cells) != width:
            raise source.error(f"has {len(cells)} cells, but the first row has {width}.", line)
        if number < len(ids) and cells[0] not in (ids[number], str(number)):
            raise source.error(f"is for {cells[0]!r}, but that example is {ids[number]!r}.", line)
        row = [reader.read(cell, line) for cell in cells[has_ids:]]
        if not (finite := np.isfinite(row)).all():
            raise source.error(f"{cells[has_ids + finite.argmin()]!r} is no finite number.", line)
        values.extend(row)
    reader.finish()
    return np.frombuffer(values, np.float32).reshape(-1, width - has_ids)


def _layout(table: Table, corpus: Corpus) -> tuple[int, bool]:
    """Return which of the opening rows is the first vector, and whether ids come first."""
    rows = [row.cells for row in table.head]
    ends = ((cells[0], cells[-1]) for cells in rows[:TITLE_ROWS])
    first = next((at for at, cells in enumerate(ends) if any(map(is_number, cells))), 0)
    # Pandas heads the columns with their numbers.
    numbers = [cell for cell in rows[first] if is_number(cell)]
    counts_columns = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    if counts_columns and len(rows) > first + 1:
        first += sum(1 for _ in table.rows(table.head[first].line)) != corpus.n_examples
    is_headed = first > 0 and find_column(rows[first - 1][:1], _ID_HEADINGS) is not None
    is_named = not any(is_number(cells[0]) for cells in rows[first:])
    return first, len(rows[first]) > 1 and (is_headed or is_named)
