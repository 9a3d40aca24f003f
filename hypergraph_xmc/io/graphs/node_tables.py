"""Tables and matrices with a row per node, read and brought into the order of a graph's nodes."""

import os
import re
from collections.abc import Collection, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.names import composed, is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import NodeFeatures, NodeTable, is_missing, table_of
from hypergraph_xmc.io.tables.arrays import count_entries, holds_arrays, read_variables
from hypergraph_xmc.io.tables.cells import (
    NO_NUMBER,
    NUMBERS,
    column_key,
    gaps_among,
    kind_of,
    plain,
)
from hypergraph_xmc.io.tables.grids import Dialect
from hypergraph_xmc.io.tables.source import InMemory, Source
from hypergraph_xmc.io.tables.table import (
    Column,
    Opening,
    Table,
    is_frame,
    is_instance,
    open_table,
    table_of_frame,
)
from hypergraph_xmc.runtime.errors import InputError

NODE_HEADINGS = "node", "nodeid", "id", "name", "vertex", "nodename", "user", "userid", "member"

_MATRIX_NAMES = "x", "X", "features", "attributes"
# A column with at least this share of numbers is numeric, and its other cells count as missing.
_LEAST_NUMERIC_SHARE = 0.9
_CODE = re.compile(r"0\d+")
# Longer numbers are ids, whose last digits a float would lose.
_MOST_DIGITS = 15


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


def node_rows(given: Any, nodes: Sequence[str], beside: Source) -> NodeRows:
    """Read a file `beside` the graph's, a DataFrame, a mapping from node to row, or a matrix."""
    if isinstance(given, NodeRows):
        return given
    if isinstance(given, NodeFeatures):
        return NodeRows(nodes if len(nodes) == len(given.known) else None, given)
    if isinstance(given, str | os.PathLike):
        source = beside.sibling(given)
        if holds_arrays(source):
            with source.parsing("feature data"):
                return NodeRows(None, _of_matrix(_stored_matrix(source)))
        return _rows_of_table(open_node_table(source, {*map(composed, nodes)}), nodes)
    if is_frame(given):
        return _rows_of_table(table_of_frame(given, beside.notes), nodes)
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


def open_node_table(
    source: Source, nodes: Set[str], headings: Collection[str] = (), *, ragged: bool = False
) -> Table:
    """Open a table about some `nodes`, which may have further usual `headings`."""
    usual = {*NODE_HEADINGS, *headings}

    def is_standard(cells: list[str]) -> bool:
        return (
            not usual.isdisjoint(map(column_key, cells)) and composed(cells[0]) not in nodes - usual
        )

    def is_header(opening: Opening) -> bool:
        top, below, shown = opening
        if is_standard(top) or (not nodes.isdisjoint(map(composed, top)) and top[0]):
            return is_standard(top)
        is_even = len(top) > 1 and all(len(row) <= len(top) for row in below)
        return is_even if shown is None else shown

    return open_table(source, Dialect(is_standard, ragged=ragged), None, is_header)


def node_column(table: Table, nodes: Set[str], others: Sequence[str] = ()) -> int | None:
    """Return the column that names the nodes, which has none of the `others` as its heading."""
    free = [at for at in range(len(table.headings)) if table.keys[at] not in others]
    values = {at: {*map(composed, table.sample[at])} for at in free}
    matches = {at: len(values[at] & nodes) for at in free}
    headed = [at for at in table.headed((*NODE_HEADINGS, "label"), free) if matches[at]]
    # Row numbers and measurements may equal the names of nodes by chance.
    first = [
        at for at in [*table.places[:1], 0] if at in free and len(values[at]) == len(table.head)
    ]
    worded = [at for at in free if table.kinds[at] not in NUMBERS]
    is_sure = [at for at in headed if table.keys[at] != "label"]
    likely = [at for at in first + worded if 2 * matches[at] > len(values[at])]
    found = [*is_sure, *(at for at in headed + likely if not is_sure or at in worded)]
    return max(found, key=matches.__getitem__, default=None)


def _rows_of_table(table: Table, nodes: Collection[str]) -> NodeRows:
    """Read a table's rows. Those of a DataFrame may have no names, and then count in order."""
    source, node = table.source, node_column(table, {*map(composed, nodes)})
    if not table.head:
        raise source.error("has a header but no rows below it.", 1)
    if node is None and (table.has_row_names or not isinstance(source, InMemory)):
        node = 0
    others = [at for at in table.places if at != node]
    if not others:
        raise source.error("has only one column. It needs the node, and what is known of it.")
    headings = [table.headings[at] or f"column {at + 1}" for at in others]
    if len(set(headings)) < len(headings):
        raise source.error(f"has two columns headed {max(headings, key=headings.count)!r}.")
    table.tell({"node": node, "attributes": others})
    first, *columns = table.read([node or 0, *others])
    typed = NodeTable(
        {name: typed_column(table, own) for name, own in zip(headings, columns, strict=True)}
    )
    names = None if node is None else checked_nodes(source, first)
    return NodeRows(names, _features_of_table(typed, len(first.cells)))


def checked_nodes(source: Source, column: Column) -> list[str]:
    """Return the names in a column, of which none may be empty or repeated."""
    first_line: dict[str, int] = {}
    for name, line in zip(names := column.texts(), column.lines, strict=True):
        if not name:
            raise source.error("names no node.", line)
        if (earlier := first_line.setdefault(composed(name), line)) != line:
            raise source.error(f"the node {name!r} has a row already, on line {earlier}.", line)
    return names


def typed_column(table: Table, column: Column) -> Any:
    """Return a column as numbers if it is numeric, and else as text. Codes like `007` are text."""
    if not table.grid:
        return [cell if plain(cell) else None for cell in np.asarray(column.cells, object)]
    source, cells = table.source, column.cells
    line_of = dict(zip(cells[::-1], column.lines[::-1], strict=True))
    filled = [cell for cell in line_of if cell.lower() not in NO_NUMBER]
    words = {cell for cell in filled if kind_of(cell) not in NUMBERS}
    share = sum(cell in words for cell in cells) / len(cells) if words else 0
    word = min(words, key=line_of.__getitem__, default="")
    has_codes = any(map(_CODE.fullmatch, filled))
    is_long = any(len(cell) > _MOST_DIGITS for cell in filled) and all(map(str.isdigit, filled))
    if share > 1 - _LEAST_NUMERIC_SHARE or words == set(filled) != set() or has_codes or is_long:
        if 0 < 2 * len(words) < len(filled) and not has_codes:
            source.note(
                f"a column of numbers was read as text, because of cells such as {word!r} on line "
                f"{line_of[word]}."
            )
        gaps = gaps_among(line_of) - {"NA"}
        return np.array([None if cell in gaps else cell for cell in cells], object)
    if words:
        source.note(
            f"words among numbers, such as {word!r} on line {line_of[word]}, count as missing."
        )
    numbers = column.numbers(reader := table.reader())
    reader.finish()
    is_whole = np.isfinite(numbers).all() and all(cell.lstrip("-").isdigit() for cell in filled)
    return numbers.astype(np.int64) if is_whole else np.where(np.isinf(numbers), np.nan, numbers)
