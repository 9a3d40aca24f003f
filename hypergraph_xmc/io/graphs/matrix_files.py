"""Adjacency and biadjacency matrices: tables of numbers, Matrix Market, MATLAB and NumPy."""

import re
from array import array
from codecs import BOM_UTF8
from io import BytesIO
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.io.graphs.edge_columns import names_both_ends, names_two_kinds
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_matrix
from hypergraph_xmc.io.graphs.two_mode import edges_of_biadjacency
from hypergraph_xmc.io.tables.arrays import count_entries, read_variables
from hypergraph_xmc.io.tables.numbers import WeightReader, is_number
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import HEAD_ROWS, TITLE_ROWS, Table, column_key
from hypergraph_xmc.runtime import limits

_TOTALS = "total", "totals", "grandtotal", "sum", "all"
# A square numeric table with at least this many columns is a matrix, not a short edge list.
_SURELY_A_MATRIX = 8
_ADJACENCY_NAMES = "network", "A", "adjacency", "adj", "W"
_TRUTH_NAMES = "group", "groups", "labels"
_ABOVE_ENTRIES = re.compile(rb"(?:\s*%.*\n)*\s*.*\s*")


def read_matrix(source: Source, options: GraphOptions) -> Edges:
    """Read a table of weights, between nodes of one kind or of two."""
    return (_read_biadjacency if options.two_mode else _read_square)(Table(source))


def _column_names(table: Table) -> list[str] | None:
    """Return the names above a matrix, if it has a row of them."""
    top, *below = (row.cells for row in table.head)
    if not below:
        return None
    side = [cells[0] for cells in below]
    for names in [top] if is_number(top[0]) else [top[1:], top]:
        heads_the_rows = len(below[0]) == len(names) + 1 and side == names[: len(side)]
        if heads_the_rows and len(set(names)) == len(names):
            return names
    return None if any(map(is_number, top)) else top


def looks_like_matrix(table: Table) -> bool:
    """Tell whether a table is square and numeric, and is not better read as a few edges."""
    names = _column_names(table)
    rows = [row.cells for row in table.head[names is not None :]]
    size = len(names or rows[0])
    if len(rows) != size and (len(table.head) < HEAD_ROWS or size < len(rows)):
        return False
    values = [cells[-size:] for cells in rows]
    if size < 2 or not all(len(row) == size and all(map(is_number, row)) for row in values):
        return False
    if size >= _SURELY_A_MATRIX or len(rows[0]) > size:
        return True
    hollow = all(not row[at].strip("0.,") for at, row in enumerate(values))
    return hollow or (size > 3 and values == [list(column) for column in zip(*values, strict=True)])


def _read_square(table: Table) -> Edges:
    """Read a square table of weights, with or without names above and beside it."""
    names = _column_names(table)
    source = table.source
    size = len(names or table.head[0].cells)
    reader = WeightReader(source, table.delimiter)
    sources, targets = array("i"), array("i")
    weights = array("d")
    count = 0
    for line, cells in table.rows(table.head[names is not None].line):
        if names and count < size and len(cells) == size + 1 and cells[0] == names[count]:
            del cells[0]
        if len(cells) != size or count == size:
            raise source.error(f"does not fit a matrix of {size} rows and {size} columns.", line)
        for column, cell in enumerate(cells):
            if cell not in ("0", ""):
                sources.append(count)
                targets.append(column)
                weights.append(reader.read(cell, line))
        count += 1
    reader.finish()
    if count != size:
        raise source.error(f"has {size} columns but {count} rows; an adjacency matrix is square.")
    return edges_of_matrix(sparse.coo_array((weights, (sources, targets)), (size, size)), names)


def looks_like_biadjacency(table: Table, *, two_mode: bool) -> bool:
    """Tell whether a table is a matrix between two kinds of node, and not a list of edges.

    Unless the user has said that there are two kinds, rows and columns must have different names.
    """
    top, *below = (row.cells for row in table.head[_titles(table) :])
    side = [cells[0] for cells in below]
    # Pandas writes its row numbers before a list of edges.
    is_indexed = not top[0] and all(map(str.isdigit, side)) and names_two_kinds(top[1:3])
    if is_indexed or names_both_ends(top) or not _holds_weights(top, below):
        return False
    if not two_mode:
        return (
            not top[0] and len(top) > 2 and not any(is_number(name) or name in top for name in side)
        )
    if all(map(is_number, top)):
        zeros = [not cell.strip("0.,") for cells in (top, *below) for cell in cells]
        return len(top) >= _SURELY_A_MATRIX or (len(top) > 2 and 4 * sum(zeros) >= len(zeros))
    is_wide = max(map(len, below)) > 3 and len(set(side)) == len(side)
    return not top[0] or is_wide


def _holds_weights(top: list[str], below: list[list[str]]) -> bool:
    """Tell whether the cells are mostly numbers.

    Some bad cells are allowed, so that they cause an error in a matrix and are not read as nodes.
    """
    columns = [
        [is_number(cell) for cell in column if cell]
        for column in zip_longest(*(cells[1:] for cells in below))
    ]
    if not top[0] and not any(is_number(cells[0]) for cells in below):
        columns = [list(chain.from_iterable(columns))]
    return any(columns) and all(2 * sum(column) > len(column) for column in columns if column)


def _titles(table: Table) -> int:
    """Count the rows above the table: titles, and a row that groups the names of the columns."""
    rows = [row.cells for row in table.head[:TITLE_ROWS]]
    first = next((at for at, cells in enumerate(rows) if len(cells) > 1), 0)
    upper, lower = rows[first], rows[min(first + 1, len(rows) - 1)]
    is_fuller = sum(map(bool, lower)) > sum(map(bool, upper))
    return first + (is_fuller and not lower[0] and not any(map(is_number, upper + lower)))


def _read_biadjacency(table: Table) -> Edges:
    """Read a table of weights of any shape, with or without names above and beside it."""
    source = table.source
    top, *below = table.rows(table.head[_titles(table)].line)
    is_headed = not all(map(is_number, top.cells))
    rows = below if is_headed else [top, *below]
    longest = max((len(row.cells) for row in rows), default=0)
    is_named = not top.cells[0] or not all(is_number(row.cells[0] or "0") for row in rows)
    # R omits the top-left cell, so its header is one cell short.
    has_corner = is_named and (not is_headed or longest <= len(top.cells))
    width = len(top.cells) - has_corner
    reader, places, weights = WeightReader(source, table.delimiter), array("i"), array("d")
    for number, (line, cells) in enumerate(rows):
        if len(cells) - is_named > width:
            raise source.error(f"does not fit a matrix of {width} columns.", line)
        if is_named and not cells[0]:
            raise source.error("has no name in its first cell.", line)
        for column, cell in enumerate(cells[is_named:]):
            if cell not in ("0", ""):
                places.extend((number, column))
                weights.append(reader.read(cell, line))
    reader.finish()
    matrix = sparse.coo_array((weights, (places[::2], places[1::2])), (len(rows), width))
    row_names = [row.cells[0] for row in rows] if is_named else None
    column_names = top.cells[has_corner:] if is_headed else None
    matrix, row_names = _without_total(source, matrix, row_names, "row")
    transposed, column_names = _without_total(source, matrix.T, column_names, "column")
    return edges_of_biadjacency(transposed.T, row_names, column_names)


def _without_total(
    source: Source, matrix: sparse.coo_array, names: list[str] | None, kind: str
) -> tuple[sparse.coo_array, list[str] | None]:
    """Drop the last row if it is named like the total of a pivot table, and is the others' sum."""
    if names and column_key(names[-1]) in _TOTALS:
        rows = matrix.tocsr()
        if np.allclose(rows[:-1].sum(axis=0), rows[-1:].sum(axis=0)):
            source.note(f"the {kind} {names[-1]!r} is the sum of the others, and was left out.")
            return rows[:-1].tocoo(), names[:-1]
    return matrix, names


def read_matrix_market(source: Source, options: GraphOptions) -> Edges:
    """Read a `.mtx` file, whose nodes are numbered from 1."""
    with source.parsing("Matrix Market"):
        # Scipy aborts the process if a stream that it has read from is closed under it.
        with source.binary() as stream:
            # Network Repository's files begin with a single percent sign.
            content = b"%%" + stream.read().removeprefix(BOM_UTF8).lstrip().lstrip(b"%") + b"\n"
        rows, columns, entries, _, field, _ = scipy.io.mminfo(BytesIO(content))
        limits.check_size("nodes", max(rows, columns), limits.NODES)
        limits.check_size("entries", entries, limits.EDGES)
        if entries > len(content) or b"\0" in content:
            raise source.error(f"is cut off or damaged: it does not hold its {entries:,} entries.")
        limits.check_declared_size("nodes", max(rows, columns), entries)
        _check_values(source, content, field)
        if field == "integer":  # Scipy would cut off any decimals.
            content = re.sub(rb"(?i)integer", b"real", content, count=1)
        matrix = scipy.io.mmread(BytesIO(content), spmatrix=False)
        if options.two_mode:
            return edges_of_biadjacency(matrix, range(1, rows + 1), range(1, columns + 1))
        return edges_of_matrix(matrix, [str(node + 1) for node in range(rows)])


def _check_values(source: Source, content: bytes, field: str) -> None:
    """Check for values that SciPy would silently drop, since it ignores the rest of a line."""
    entries = _ABOVE_ENTRIES.sub(b"", content, count=1)
    if field == "pattern" and re.match(rb"\d+[ \t]+\d+[ \t]+[-.\d]", entries):
        source.note("its values were ignored. To use them, change 'pattern' to 'real' in line 1.")
    if any(sign in entries for sign in (b",", b"d", b"D")) and (
        found := re.search(rb"(?m)^[-+.\d \t]+[,dD][-+]?\d", entries)
    ):
        line = content.count(b"\n", 0, len(content) - len(entries) + found.start()) + 1
        raise source.error("has a number that is not written like 1.5 or 1.5e3.", line)


def is_square(value: Any) -> bool:
    """Tell whether a stored variable could be an adjacency matrix."""
    return np.ndim(value) == 2 and value.shape[0] == value.shape[1] > 1


def read_stored_matrix(source: Source, options: GraphOptions) -> Edges:
    """Read the adjacency matrix of a MATLAB or NumPy file, and its `group` as the truth."""
    variables = read_variables(source)
    shapes = {name: np.shape(value) for name, value in variables.items()}
    squares = [
        name
        for name, value in variables.items()
        if is_square(value) or (options.two_mode and np.ndim(value) == 2)
    ]
    known = [name for name in _ADJACENCY_NAMES if name in squares]
    if not known and len(squares) != 1:
        raise source.error(
            f"should hold one square matrix, or one named 'network', but holds {shapes}. If a "
            "matrix's rows and columns are different kinds of node, pass --two-mode. Save a list "
            "of edges as text."
        )
    matrix = variables[chosen := (known or squares)[0]]
    if others := [name for name in variables if name not in (chosen, *_TRUTH_NAMES)]:
        source.note(f"the graph was read from {chosen}. These were ignored: {', '.join(others)}.")
    with source.parsing("adjacency data"):
        limits.check_size("nodes", max(matrix.shape), limits.NODES)
        limits.check_declared_size("nodes", max(matrix.shape), count_entries(matrix))
        edges = (edges_of_biadjacency if options.two_mode else edges_of_matrix)(matrix)
        for name in filter(shapes.__contains__, _TRUTH_NAMES):
            if np.prod(shapes[name]) == len(edges.names) and not sparse.issparse(variables[name]):
                edges.attributes[name] = dict(enumerate(variables[name].ravel().tolist()))
            elif shapes[name][0] == len(edges.names):
                limits.check_declared_size(
                    "classes", shapes[name][-1], count_entries(variables[name])
                )
                edges.truth = Truth(variables[name])
    return edges
