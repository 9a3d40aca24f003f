"""The forms in which scaled examples are passed to a classifier for prediction."""

from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows, matrix_of, row_range, rows_of

# Queries are sparse `Rows`, a dense array if the classifier takes one, or `Examples`.
Queries = Any


class Examples(NamedTuple):
    """Examples as scaled features and, where available, as texts and as dense vectors.

    `encodings` come from a sentence encoder, and `vectors` are supplied by the user. `familiarity`
    says how well the model knows each text's words, from 0 to 1.
    """

    rows: Rows
    texts: tuple[str, ...] | None = None
    encodings: np.ndarray | None = None
    vectors: np.ndarray | None = None
    familiarity: np.ndarray | None = None


def some_of(queries: Queries, chosen: slice | np.ndarray) -> Queries:
    """Return the queries of a slice, or those at some positions."""
    if isinstance(queries, Examples):
        return Examples._make(None if form is None else some_of(form, chosen) for form in queries)
    if isinstance(queries, Rows) and isinstance(chosen, slice):
        return row_range(queries, chosen)
    if isinstance(queries, Rows):
        return rows_of(matrix_of(queries, int(queries.columns.max(initial=0)) + 1)[chosen])
    if isinstance(queries, tuple) and not isinstance(chosen, slice):
        return tuple(queries[row] for row in chosen)
    return queries[chosen]


def count_of(queries: Queries) -> int:
    """Return the number of queries."""
    queries = queries.rows if isinstance(queries, Examples) else queries
    return len(queries.bounds) - 1 if isinstance(queries, Rows) else len(queries)
