"""Matrices in the files of Matrix Market, MATLAB and NumPy."""

import re
from codecs import BOM_UTF8
from io import BytesIO
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_matrix
from hypergraph_xmc.io.graphs.two_mode import edges_of_biadjacency
from hypergraph_xmc.io.tables.arrays import count_entries, read_variables
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits

_ADJACENCY_NAMES = "network", "A", "adjacency", "adj", "W"
_TRUTH_NAMES = "group", "groups", "labels"
_ABOVE_ENTRIES = re.compile(rb"(?:\s*%.*\n)*\s*.*\s*")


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
            "matrix's rows and columns are different kinds of node, pass --two-mode. If its "
            "rows are points, pass --format points. Save a list of edges as text."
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
