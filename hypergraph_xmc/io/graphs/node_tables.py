"""Tables and matrices with a row per node, read and brought into the order of a graph's nodes."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.names import composed, is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import NodeFeatures, NodeTable, is_missing, table_of
from hypergraph_xmc.io.graphs.objects import is_instance
from hypergraph_xmc.io.tables.arrays import count_entries, holds_arrays, read_variables
from hypergraph_xmc.io.tables.numbers import NO_NUMBER, NumberReader, is_number
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import NODE_HEADINGS, TITLE_ROWS, Row, Table, find_column
from hypergraph_xmc.runtime.errors import InputError

_MATRIX_NAMES = "x", "X", "features", "attributes"
# A column with at least this share of numbers is numeric, and its other cells count as missing.
_LEAST_NUMERIC_SHARE = 0.9
_CODE = re.compile(r"0\d+")


class NodeRows(NamedTuple):
    """Rows and the node of each. The rows of a bare matrix have no names."""

    names: Sequence[str] | None
    values: NodeFeatures

    def aligned(self, nodes: Sequence[str], what: str, notes: list[str]) -> NodeFeatures:
        """Return a row for each of a graph's nodes, and note the rows and nodes left over."""
        given = (
            _names_of_rows(len(self.values.known), nodes, notes)
            if self.names is None
            else self.names
        )
        row_of = positions_of(map(composed, given))
        rows = np.array([row_of.get(composed(name), -1) for name in nodes], int)
        if np.all(rows < 0):
            raise InputError(
                f"The {what} are for no node of the graph: they name {list(given[:3])} where the "
                f"graph has {list(nodes[:3])}. Put the graph's names in the first column."
            )
        if len(unknown := np.setdiff1d(np.arange(len(given)), rows)):
            notes.append(
                f"Rows of {what} for nodes that are not in the graph, such as "
                f"{given[unknown[0]]!r}, ignored: {len(unknown):,}."
            )
        if len(lacking := np.flatnonzero(rows < 0)):
            notes.append(f"Nodes without {what}, such as {nodes[lacking[0]]!r}: {len(lacking):,}.")
        return self.values.take(rows)


def node_rows(given: Any, nodes: Sequence[str], encoding: str, notes: list[str]) -> NodeRows:
    """Read a file, a DataFrame, a mapping from node to its row, or a matrix."""
    if isinstance(given, NodeRows):
        return given
    if isinstance(given, NodeFeatures):
        return NodeRows(nodes if len(nodes) == len(given.known) else None, given)
    if isinstance(given, str | os.PathLike):
        source = Source(Path(given), encoding, notes)
        if holds_arrays(source):
            with source.parsing("feature data"):
                return NodeRows(None, _of_matrix(_stored_matrix(source)))
        names, table = _read_columns(source, nodes)
        return NodeRows(names, _features_of_table(table, len(names)))
    if is_instance(given, "pandas", "DataFrame"):
        return _rows_of_frame(given, nodes)
    if isinstance(given, Mapping) or is_instance(given, "pandas", "Series"):
        return _rows_of_mapping(dict(given.items()))
    return NodeRows(None, _of_matrix(given))


def _features_of_table(table: NodeTable, count: int) -> NodeFeatures:
    """Return the features that are the columns of a table."""
    known = np.any([~is_missing(column) for column in table.values()], axis=0)
    return NodeFeatures(csr_array((count, 0)), table, np.broadcast_to(known, count).copy())


def features_of_attributes(attributes: dict[str, dict[int, Any]], count: int) -> NodeFeatures:
    """Return the features that nodes carry: single values, or one attribute that is a vector."""
    table = table_of(attributes, count)
    if len(table) == len(attributes):
        return _features_of_table(table, count)
    if len(attributes) > 1:
        raise InputError("An attribute that holds vectors must be the only feature.")
    (vectors,) = attributes.values()
    rows = np.full(count, -1)
    rows[list(vectors)] = np.arange(len(vectors))
    return _of_matrix(list(vectors.values())).take(rows)


def count_missing(features: NodeFeatures) -> int:
    """Count the missing values of the nodes that have features."""
    in_table = sum(is_missing(column[features.known]).sum() for column in features.table.values())
    return int(in_table + np.isnan(features.matrix.data).sum())


def _names_of_rows(count: int, nodes: Sequence[str], notes: list[str]) -> Sequence[str]:
    """Return the node of each row of a matrix.

    Row i belongs to the node named `i`. If the nodes have other names, rows are matched in order,
    and there must be exactly one row per node.
    """
    are_numbers = all(map(is_plain_integer, nodes))
    if are_numbers and not (count == len(nodes) and max(map(int, nodes)) >= count):
        return list(map(str, range(count)))
    if count != len(nodes):
        raise InputError(
            f"The matrix has {count:,} rows for {len(nodes):,} nodes, which are not named by row "
            "numbers. Give a table whose first column is the node."
        )
    ordered = sorted(nodes, key=int) if are_numbers else nodes
    notes.append(
        f"The matrix's rows were matched to the nodes in order: {', '.join(ordered[:3])}, …"
    )
    return ordered


def _stored_matrix(source: Source) -> Any:
    variables = read_variables(source)
    named = [name for name in _MATRIX_NAMES if name in variables]
    if not named and len(variables) != 1:
        raise source.error(f"should hold one matrix, or one named 'x', but holds {[*variables]}.")
    matrix = variables[(named or [*variables])[0]]
    source.check_declared_size("rows", np.shape(matrix)[0], count_entries(matrix))
    return matrix


def _of_matrix(given: Any) -> NodeFeatures:
    if is_instance(given, "torch", "Tensor"):
        given = given.detach().cpu().to_dense().double().numpy()
    try:
        rows = given if sparse.issparse(given) else np.asarray(given, float)
        matrix = csr_array(rows.reshape(-1, 1) if rows.ndim == 1 else rows, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The features must be a table, or a matrix of numbers: {error}"
        ) from error
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.data[np.isinf(matrix.data)] = np.nan
    return NodeFeatures(matrix, NodeTable(), np.ones(matrix.shape[0], bool))


def _rows_of_frame(frame: Any, nodes: Sequence[str]) -> NodeRows:
    """Read a DataFrame indexed by node. With a default index, the first column may hold nodes."""
    if type(frame.index).__name__ == "RangeIndex" and frame.shape[1] > 1:
        first = frame.iloc[:, 0]
        if first.is_unique and first.astype(str).isin(nodes).mean() > 0.5:
            frame = frame.set_index(frame.columns[0])
    if not frame.index.is_unique:
        raise InputError(f"The node {frame.index[frame.index.duplicated()][0]!r} has two rows.")
    cells = frame.astype(object).where(frame.notna(), None)
    table = NodeTable({name: cells[name].tolist() for name in frame.columns})
    is_unnamed = type(frame.index).__name__ == "RangeIndex" and not frame.index.start
    names = None if is_unnamed and frame.index.name is None else list(map(str, frame.index))
    return NodeRows(names, _features_of_table(table, len(frame)))


def _rows_of_mapping(rows: dict[Any, Any]) -> NodeRows:
    """Read a mapping from each node to a dictionary of columns, a vector, or a single value."""
    names, values = list(map(str, rows)), list(rows.values())
    if all(np.ndim(value) == 1 for value in values):
        return NodeRows(names, _of_matrix(values))
    columns: dict[str, dict[int, Any]] = {}
    for row, value in enumerate(values):
        for name, cell in (value if isinstance(value, Mapping) else {"value": value}).items():
            columns.setdefault(name, {})[row] = cell
    return NodeRows(names, _features_of_table(table_of(columns, len(names)), len(names)))


def _read_columns(source: Source, nodes: Collection[str]) -> tuple[list[str], NodeTable]:
    """Return the node of each row, and the other columns. `nodes` are the names to expect."""
    table = Table(source, headings=NODE_HEADINGS)
    known = set(map(composed, nodes))
    header, rows = _header_and_rows(table, known)
    width = len(header)
    for line, cells in rows:
        if len(cells) > width:
            raise source.error(
                f"has {len(cells)} cells, but the table has {width} columns. Quote a cell that "
                "holds the delimiter.",
                line,
            )
        cells += [""] * (width - len(cells))
    columns = list(zip(*(row.cells for row in rows), strict=True))
    node = _node_column(header, columns, known)
    lines = [row.line for row in rows]
    _check_nodes(source, columns[node], lines)
    # Pandas writes its row numbers under an empty heading.
    others = [at for at in range(width) if at != node and (header[at] or at > node)]
    if not others:
        raise source.error("has only one column. It needs the node, and what is known of it.")
    headings = [header[at] or f"column {at + 1}" for at in others]
    if len(set(headings)) < len(headings):
        raise source.error(f"has two columns headed {max(headings, key=headings.count)!r}.")
    typed = (_typed(table, columns[at], lines) for at in others)
    return list(columns[node]), NodeTable(dict(zip(headings, typed, strict=True)))


def _header_and_rows(table: Table, nodes: set[str]) -> tuple[list[str], list[Row]]:
    """Find the first full row. It is the header, unless it starts with a node or with a number."""
    rows = list(table.rows(table.head[0].line))
    start = next((at for at, row in enumerate(rows[:TITLE_ROWS]) if len(row.cells) > 1), 0)
    start += _lies_above_header(rows[start : start + 2], nodes)
    first = rows[start].cells
    if composed(first[0]) in nodes or is_number(first[0]) or not _could_head(rows[start:], nodes):
        return [""] * max(len(row.cells) for row in rows), rows[start:]
    body = [row for row in rows[start + 1 :] if row.cells != first]
    if not body:
        raise table.source.error("has a header but no rows below it.", rows[start].line)
    return first, body


def _lies_above_header(rows: list[Row], nodes: set[str]) -> bool:
    """Tell whether the first of two rows only groups the headings of the second."""
    upper, lower = ([cell for cell in row.cells if cell] for row in (rows[0], rows[-1]))
    is_data = any(is_number(cell) or composed(cell) in nodes for cell in (*upper, *lower))
    is_headed = [find_column(cells, NODE_HEADINGS) is not None for cells in (upper, lower)]
    return len(upper) < len(lower) and is_headed == [False, True] and not is_data


def _could_head(rows: list[Row], nodes: set[str]) -> bool:
    """Tell whether the first row could be a header.

    An unknown name followed by numbers is the data of a new node, unless the numbers just count the
    columns.
    """
    first, *others = rows[0].cells
    counting = others in ([*map(str, range(len(others)))], [*map(str, range(1, len(others) + 1))])
    is_headed = not first or find_column([first], NODE_HEADINGS) is not None
    return is_headed or not any(map(is_number, others)) or (counting and len(others) > 2)


def _node_column(header: list[str], columns: list[tuple[str, ...]], nodes: set[str]) -> int:
    """Return the first column, unless one with a heading such as `id` matches more nodes."""
    headed = [
        at for at, cell in enumerate(header) if find_column([cell], (*NODE_HEADINGS, "label")) == 0
    ]
    candidates = [0, *headed] if header[0] else [*headed[:1], 0, *headed[1:]]
    return max(candidates, key=lambda at: len(nodes.intersection(map(composed, columns[at]))))


def _check_nodes(source: Source, names: tuple[str, ...], lines: list[int]) -> None:
    first_line: dict[str, int] = {}
    for name, line in zip(names, lines, strict=True):
        if not name:
            raise source.error("names no node.", line)
        if (earlier := first_line.setdefault(composed(name), line)) != line:
            raise source.error(f"the node {name!r} has a row already, on line {earlier}.", line)


def _typed(table: Table, cells: tuple[str, ...], lines: list[int]) -> np.ndarray:
    """Return a column as numbers if it is numeric, and else as text. Codes like `007` are text."""
    source = table.source
    line_of = dict(zip(cells[::-1], lines[::-1], strict=True))
    filled = [cell for cell in line_of if cell.lower() not in NO_NUMBER]
    words = {cell for cell in filled if not NumberReader.can_read(cell)}
    share = sum(cell in words for cell in cells) / len(cells) if words else 0
    word = min(words, key=line_of.__getitem__, default="")
    has_codes = any(map(_CODE.fullmatch, filled))
    if share > 1 - _LEAST_NUMERIC_SHARE or words == set(filled) != set() or has_codes:
        if 2 * len(words) < len(filled) and not has_codes:
            source.note(
                f"a column of numbers was read as text, because of cells such as {word!r} on line "
                f"{line_of[word]}."
            )
        return np.array([cell or None for cell in cells], object)
    if words:
        source.note(
            f"words among numbers, such as {word!r} on line {line_of[word]}, count as missing."
        )
    reader = NumberReader(source, table.delimiter)
    values = {cell: reader.read(cell, line_of[cell]) for cell in filled if cell not in words}
    reader.finish()
    column = np.array([values.get(cell, np.nan) for cell in cells])
    if np.abs(np.nan_to_num(column)).max() >= 2**53 and all(map(str.isdigit, values)):
        return np.array([cell or None for cell in cells], object)
    is_whole = np.isfinite(column).all() and all(cell.lstrip("-").isdigit() for cell in values)
    return column.astype(np.int64) if is_whole else column
