"""Tables that are matrices of weights, between nodes of one kind or of two."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.io.graphs.attributes import SIGN_HEADINGS, weight_candidates
from hypergraph_xmc.io.graphs.edge_columns import is_unnamed, names_both_ends, open_edge_table
from hypergraph_xmc.io.graphs.edge_list import checked_weights, edges_of_table
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_matrix
from hypergraph_xmc.io.graphs.two_mode import edges_of_biadjacency
from hypergraph_xmc.io.tables.cells import NUMBERS, column_key, is_number
from hypergraph_xmc.io.tables.grids import HEAD_ROWS, TITLE_ROWS
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table, numbers_of

_TOTALS = "total", "totals", "grandtotal", "sum", "all"
# A numeric table with this many columns is no list of edges.
_SURELY_A_MATRIX = 8


def graph_of_table(table: Table, options: GraphOptions) -> Edges:
    """Read a table as a matrix if it is one, and else as a list of edges."""
    is_told = options.source is not None or options.target is not None
    if is_told or not table.head or not is_matrix_table(table, two_mode=options.two_mode):
        return edges_of_table(table, options)
    return edges_of_matrix_table(table, options)


def read_matrix(source: Source, options: GraphOptions) -> Edges:
    """Read a table of weights."""
    return edges_of_matrix_table(open_edge_table(source, options.header), options)


def _has_side(table: Table) -> bool:
    """Tell whether the first column names the rows."""
    is_headed_so = table.is_headed and table.sample[0] == table.headings[1 : len(table.head) + 1]
    return table.has_row_names or table.kinds[0] not in (*NUMBERS, "empty") or is_headed_so


def _as_heading(name: str) -> str:
    """Undo what R does to a heading: it puts X before a digit, and dots for other signs."""
    return re.sub(r"^[XV](?=[\d.])", "", re.sub(r"\W", ".", name))


def is_matrix_table(table: Table, *, two_mode: bool) -> bool:
    """Tell whether a table is numeric, and is not better read as a list of edges."""
    first, side = int(_has_side(table)), table.sample[0]
    headings, values = table.headings[first:], table.sample[first:]
    width, height = len(values), len(side)
    if width < 2 or any(kind not in (*NUMBERS, "empty") for kind in table.kinds[first:]):
        return False
    if first and len({*side}) < height:
        return False
    is_named = first and table.kinds[0] not in NUMBERS
    if is_named and {*map(_as_heading, side)} <= {*map(_as_heading, headings)}:
        return True
    of_edges = weight_candidates(headings) + table.headed(SIGN_HEADINGS)
    if names_both_ends(headings) or of_edges[: width < _SURELY_A_MATRIX]:
        return False
    is_square = width == height or HEAD_ROWS - TITLE_ROWS < height <= width
    is_zero = np.array([[not cell.strip("0.,") for cell in column] for column in values])
    is_symmetric = width > 3 and values == [list(row) for row in zip(*values, strict=True)]
    if is_square and (width >= _SURELY_A_MATRIX or is_zero.diagonal().all() or is_symmetric):
        return True
    has_numbered_columns = all(map(is_number, headings)) and not is_unnamed(table)
    if table.has_row_names and (is_named or has_numbered_columns):
        return True
    is_sparse = width > 2 and 4 * is_zero.mean() >= 1
    return two_mode and (is_sparse or width >= (3 if is_named else _SURELY_A_MATRIX))


def edges_of_matrix_table(table: Table, options: GraphOptions) -> Edges:
    """Return the edges of a matrix, with or without names above and beside it."""
    first, source = int(_has_side(table)), table.source
    reader, blocks = table.reader("weight"), []
    side: Any = [] if first else None
    for batch in table.batches(range(len(table.headings))):
        weights = checked_weights(
            numbers_of(batch[first:], reader), batch[first:], reader, blanks=True
        )
        blocks.append(sparse.csr_array(weights.T))
        if first and "" in (names := batch[0].texts()):
            raise source.error("has no name in its first cell.", batch[0].lines[names.index("")])
        side = side + list(batch[0].cells) if first else None
    reader.finish()
    if not blocks:
        raise source.error("has a header but no rows below it.", 1)
    matrix, top = sparse.vstack(blocks), table.headings[first:] if table.is_headed else None
    matrix, side = _without_total(source, matrix, side, "row")
    transposed, top = _without_total(source, matrix.T, top, "column")
    matrix, named = transposed.T, {"names of the rows": 0 if first else None}
    table.tell(named | {"weights": list(range(first, len(table.headings)))})
    if options.two_mode:
        return edges_of_biadjacency(matrix, side, top)
    if side is None or top is None:
        ids = side or top or range(matrix.shape[0])
        return replace(edges_of_matrix(matrix, side or top), ids=ids)
    rows, heads = ([_as_heading(str(name)) for name in names] for names in (side, top))
    if {*map(str, side)} == {*top}:
        rows, heads = list(map(str, side)), top
    counts = [[str(at + start) for at in range(len(rows))] for start in (0, 1)]
    if sorted(rows) == sorted(heads) and rows != heads:
        place_of = {name: at for at, name in enumerate(heads)}
        matrix = matrix.tocsc()[:, [place_of[name] for name in rows]]
    elif len(rows) == len(heads) and rows in counts and rows != heads:
        side = top
    elif not (rows == heads or (heads in counts and is_unnamed(table))):
        if {*rows}.isdisjoint(heads):
            return edges_of_biadjacency(matrix, side, top)
        problem = "some names are both in its rows and in its columns, but not all."
        raise table.question(f"{problem} Are these two kinds of node?", [{"two_mode": True}])
    return replace(edges_of_matrix(matrix, list(map(str, side))), ids=side)


def _without_total(source: Source, matrix: Any, names: Any, kind: str) -> tuple[Any, Any]:
    """Drop the last row if it is named like the total of a pivot table, and is the others' sum."""
    if names and column_key(str(names[-1])) in _TOTALS:
        rows = matrix.tocsr()
        if np.allclose(rows[:-1].sum(axis=0), rows[-1:].sum(axis=0)):
            source.note(f"the {kind} {names[-1]!r} is the sum of the others, and was left out.")
            return rows[:-1], names[:-1]
    return matrix, names
