"""Adjacency matrices: dense text, Matrix Market, MATLAB and NumPy files."""

from array import array
from io import BytesIO
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.io.graphs.edges import Edges, edges_of_matrix
from hypergraph_xmc.io.tables.numbers import WeightReader, is_number
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import HEAD_ROWS, Table
from hypergraph_xmc.runtime import limits

_ADJACENCY_NAMES = "network", "A", "adjacency", "adj", "W"
_TRUTH_NAMES = "group", "groups", "labels"
# No edge list has this many columns of numbers and as few rows.
_SURELY_A_MATRIX = 8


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


def read_dense_matrix(table: Table) -> Edges:
    """Read a square table of weights, with or without names above and beside it."""
    names = _column_names(table)
    source = table.source
    size = len(names or table.head[0].cells)
    reader = WeightReader(source)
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


def read_matrix_market(source: Source) -> Edges:
    """Read a `.mtx` file, whose nodes are numbered from 1."""
    with source.parsing("Matrix Market"):
        # Scipy aborts the process if a stream that it has read from is closed under it.
        with source.binary() as stream:
            content = stream.read()
        rows, columns, entries, *_ = scipy.io.mminfo(BytesIO(content))
        limits.check_size("nodes", max(rows, columns), limits.NODES)
        limits.check_size("entries", entries, limits.EDGES)
        matrix = scipy.io.mmread(BytesIO(content), spmatrix=False)
        return edges_of_matrix(matrix, [str(node + 1) for node in range(rows)])


def read_variables(source: Source) -> dict[str, Any]:
    """Return the arrays of a `.mat` or `.npz` file. A lone sparse matrix is named `A`."""
    with source.parsing("MATLAB or NumPy data"), source.binary() as stream:
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        if not is_zip:
            variables = scipy.io.loadmat(stream)
            return {name: value for name, value in variables.items() if name[0] != "_"}
        archive = np.load(stream, allow_pickle=False)
        if "format" not in archive:
            return dict(archive)
        limits.check_size("rows or columns", int(archive["shape"].max()), limits.FEATURES)
        stream.seek(0)
        matrix = sparse.load_npz(stream)
        if matrix.format in ("csr", "csc", "bsr"):
            matrix.check_format()
        return {"A": matrix}


def is_square(value: Any) -> bool:
    """Tell whether a stored variable could be an adjacency matrix."""
    return np.ndim(value) == 2 and value.shape[0] == value.shape[1] > 1


def read_stored_matrix(source: Source) -> Edges:
    """Read the adjacency matrix of a `.mat` or `.npz` file, and its `group` as the truth."""
    variables = read_variables(source)
    shapes = {name: np.shape(value) for name, value in variables.items()}
    squares = [name for name, value in variables.items() if is_square(value)]
    known = [name for name in _ADJACENCY_NAMES if name in squares]
    if not known and len(squares) != 1:
        raise source.error(
            f"should hold one square matrix, or one named 'network', but holds {shapes}."
        )
    with source.parsing("adjacency data"):
        edges = edges_of_matrix(variables[(known or squares)[0]])
        for name in filter(shapes.__contains__, _TRUTH_NAMES):
            if np.prod(shapes[name]) == len(edges.names) and not sparse.issparse(variables[name]):
                edges.attributes[name] = dict(enumerate(variables[name].ravel().tolist()))
            elif shapes[name][0] == len(edges.names):
                edges.truth = Truth(variables[name])
    return edges
