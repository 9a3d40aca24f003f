"""Ground truth: a node-to-class table, one community per line, one class per line, or values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.names import composed, positions_of, sorted_names
from hypergraph_xmc.io.tables.numbers import is_number
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import (
    NODE_HEADINGS,
    SPACES,
    TITLE_ROWS,
    Row,
    Table,
    column_key,
    find_column,
)
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

TRUTH_FORMATS = "table", "communities", "column"

_CLASS_WORDS = tuple(
    "class classes community communities group groups cluster category truth groundtruth "
    "department club".split()
)
# These headings have lower priority, because in Gephi `Label` is a node's name.
_CLASS_HEADINGS = *_CLASS_WORDS, "label", "labels", "value", "target"
_ITEM = r"""'[^']*'|"[^"]*"|\d+\b"""
_LIST_OF_PYTHON = re.compile(rf"[\[{{]((?:(?:{_ITEM})(?:, ?)?)*)[\]}}]")


def truth_of_pairs(pairs: Iterable[tuple[int, str]], count: int) -> Truth:
    """Build the truth of `count` nodes from (node, class name) pairs. Classes are sorted."""
    listed = list(pairs)
    names = sorted_names(name for _, name in listed)
    column = positions_of(names)
    places = [node for node, _ in listed], [column[name] for _, name in listed]
    return Truth(sparse.coo_array((np.ones(len(listed)), places), (count, len(names))), names)


def _is_missing(value: Any) -> bool:
    return value == "" if isinstance(value, str) else str(value) in ("None", "nan", "<NA>")


def _classes(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple | set | frozenset | np.ndarray) else [value]
    return [str(item) for item in items if not _is_missing(item)]


def truth_of_values(values: Mapping[int, Any], count: int) -> Truth:
    """Build the truth from each node's value: a class, a collection of classes, None or NaN."""
    pairs = ((node, name) for node in values for name in _classes(values[node]))
    return truth_of_pairs(pairs, count)


def are_communities(values: list[Any], names: Sequence[str]) -> bool:
    """Tell whether `values` are sets of nodes, as networkx returns, and not each node's classes."""
    if not values or not all(isinstance(one, set | frozenset | list | tuple) for one in values):
        return False
    members = [str(node) for one in values for node in one]
    return len(values) != len(names) and 2 * sum(map(set(names).__contains__, members)) > len(
        members
    )


def truth_of_communities(groups: list[Any], names: Sequence[str], notes: list[str]) -> Truth:
    """Build the truth from the members of each class."""
    position_of = positions_of(names)
    pairs = [(str(node), str(number)) for number, group in enumerate(groups) for node in group]
    if unknown := {node for node, _ in pairs} - position_of.keys():
        notes.append(f"Nodes with a class but not in the graph, ignored: {len(unknown):,}.")
    known = ((position_of[node], name) for node, name in pairs if node in position_of)
    return truth_of_pairs(known, len(names))


def holds_memberships(matrix: Any) -> bool:
    """Tell whether a matrix has only numbers from 0 to 1, rather than the names of classes."""
    if sparse.issparse(matrix):
        return True
    try:
        numbers = np.asarray(matrix, float)
    except (TypeError, ValueError):
        return False
    return not np.any((numbers < 0) | (numbers > 1))


def classes_of_frame(
    frame: Any, names: Sequence[str], notes: list[str]
) -> dict[str, list[Any]] | None:
    """Return each node's classes, or None if the DataFrame is no table of nodes and classes."""
    if holds_memberships(frame):
        return None
    frame = frame if frame.index.name is None else frame.reset_index(allow_duplicates=True)
    header, known = list(map(str, frame.columns)), set(names)
    headed = (at for at, cell in enumerate(header) if column_key(cell) in NODE_HEADINGS)
    node = next((at for at in headed if not known.isdisjoint(map(str, frame.iloc[:, at]))), None)
    if node is None or len(header) < 2:
        return None
    rows = [Row(0, list(map(str, row))) for row in frame.itertuples(index=False)]
    others = [at for at in range(len(header)) if at != node]
    if (named := _class_column(header, rows, others)) is None:
        raise InputError(f"It is unclear which of {', '.join(header)} holds the class.")
    if len(others) > 1:
        notes.append(f"The classes were read from the column {header[named]!r}.")
    classes: dict[str, list[Any]] = {}
    for row, value in zip(rows, frame.iloc[:, named], strict=True):
        classes.setdefault(row.cells[node], []).extend(_classes(value))
    return classes


def notes_on_truth(truth: Truth) -> list[str]:
    """Return notes on classes that are likely not meant as they were read."""
    notes, first = [], dict[str, str]()
    if len(truth.names) == truth.known.sum() > 2 and not truth.overlapping:
        notes.append("Every node has a class of its own, so the truth may hold names instead.")
    for name in truth.names:
        if (earlier := first.setdefault("".join(name.casefold().split()), name)) != name:
            return [*notes, f"Similar classes, such as {earlier!r} and {name!r}, are kept apart."]
    return notes


def read_truth(table: Table, names: Sequence[str], layout: str | None, *, numbered: bool) -> Truth:
    """Read the truth of the nodes called `names`; `numbered` says that those are row numbers."""
    source = table.source
    names = [composed(name) for name in names]
    position_of = positions_of(names)
    rows = [Row(line, list(map(composed, cells))) for line, cells in table.rows(table.head[0].line)]
    # This is our own output, in which names may have a spreadsheet apostrophe.
    if rows[0].cells[:2] == ["node", "community"]:
        rows = [Row(line, [as_typed(cells[0]), *cells[1:]]) for line, cells in rows]
    if rows[0].cells[0].lower() == "*vertices" and len(rows) > 1:  # This is a Pajek partition file.
        rows = rows[1:]
    if _ends_in_shares(rows, position_of):
        source.note("its third column holds fractions, and so was not read as classes.")
        rows = [Row(line, cells[:2]) for line, cells in rows]
    if layout is not None:
        check_choice("truth_format", layout, TRUTH_FORMATS)
    layout = layout or _layout(table, rows, position_of)
    if layout == "column":
        pairs = _column_pairs(table, rows, names)
    elif layout == "communities":
        rows = [row for row in rows if any(cell in position_of for cell in row.cells)] or rows
        numbered_rows = enumerate(rows)
        pairs = [(cell, str(number)) for number, row in numbered_rows for cell in row.cells if cell]
    else:
        pairs = _table_pairs(table, rows, position_of)
    mentioned = {node for node, _ in pairs}
    if numbered and "0" not in mentioned and str(len(names)) in mentioned:
        source.note("it counts nodes from 1, so its node 1 is the matrix's row 0.")
        position_of = {str(position + 1): position for position in range(len(names))}
    unknown = sorted(mentioned - position_of.keys())
    if len(unknown) == len(mentioned):
        raise source.error(
            f"gives a class to no node of the graph: it has {unknown[:3]} where the graph has "
            f"{list(names[:3])}. Use the graph's names, or give --truth-format."
        )
    if unknown:
        source.note(f"nodes not in the graph, such as {unknown[0]!r}, ignored: {len(unknown):,}.")
    known = ((position_of[node], name) for node, name in pairs if node in position_of)
    return truth_of_pairs(known, len(names))


def _ends_in_shares(rows: list[Row], nodes: dict[str, int]) -> bool:
    """Tell whether each node and class is followed by a share, such as Infomap's flow."""
    if not all(len(cells) == 3 and is_number(cells[2]) for _, cells in rows):
        return False
    return any(re.match(r"0\.\d*[1-9]", cells[2]) and cells[2] not in nodes for _, cells in rows)


def _layout(table: Table, rows: list[Row], nodes: dict[str, int]) -> str:
    widths = {len(row.cells) for row in rows}
    is_headed = _header_position(rows, nodes) is not None
    if ".cmty" in table.source.name.lower() and not is_headed:
        return "communities"
    if widths == {1}:
        return "column"
    if max(widths) == 2 or is_headed:
        return "table"
    later = [cell for row in rows for cell in row.cells[1:]]
    firsts = {row.cells[0] for row in rows}
    if sum(cell in nodes for cell in later) < len(later) / 2:
        return "table"
    # Numeric classes look like nodes, but they have few distinct values.
    if len(set(later)) >= len(rows):
        return "communities"
    if len(firsts) == len(rows):
        return "table"
    raise table.source.error(
        "could list a node and its classes on each line, or one community on each line. "
        "Say which, with --truth-format table or --truth-format communities."
    )


def _header_position(rows: list[Row], nodes: dict[str, int]) -> int | None:
    """Find the header: a row with no node, which has a known heading or lies above numbers."""
    found = None
    for position, (_, cells) in enumerate(rows[:TITLE_ROWS]):
        if any(cell in nodes or is_number(cell) for cell in cells):
            break
        below = rows[position + 1 :]
        headed = find_column(cells, NODE_HEADINGS + _CLASS_HEADINGS) is not None
        on_numbers = any(all(is_number(row.cells[at]) for row in below) for at in (0, -1))
        if len(cells) > 1 and (headed or on_numbers):
            found = position
    return found


def _column_pairs(table: Table, rows: list[Row], names: Sequence[str]) -> list[tuple[str, str]]:
    if len(rows) == len(names) + 1 and find_column(rows[0].cells, _CLASS_HEADINGS) is not None:
        rows = rows[1:]
    if len(rows) != len(names):
        raise table.source.error(
            f"has one class per line, but {len(rows):,} lines for {len(names):,} nodes. "
            "Write a node and its class on each line."
        )
    table.source.note(f"its lines were matched to the nodes in order: {', '.join(names[:3])}, …")
    return [(name, " ".join(row.cells)) for name, row in zip(names, rows, strict=True)]


def _table_pairs(table: Table, rows: list[Row], nodes: dict[str, int]) -> list[tuple[str, str]]:
    position = _header_position(rows, nodes)
    node = 0
    classes = slice(1, None)
    if position is not None:
        header, rows = rows[position], rows[position + 1 :]
        node, classes = _headed_columns(table, header, rows, nodes)
        rows = [row for row in rows if row.cells != header.cells]
    # Several classes in one cell are separated by a character other than the table's delimiter.
    parting = re.compile(r"\s*[;|]\s*" if table.delimiter != SPACES else r"[;|,]")
    cells = ((row[node], cell) for _, row in rows if len(row) > node for cell in row[classes])

    def names(cell: str) -> list[str]:
        if listed := _LIST_OF_PYTHON.fullmatch(cell):  # As pandas writes a column of lists.
            return [item.strip("'\"") for item in re.findall(_ITEM, listed[1])]
        return parting.split(cell)

    return [(owner, name) for owner, cell in cells for name in names(cell) if name]


def _headed_columns(
    table: Table, header: Row, rows: list[Row], nodes: dict[str, int]
) -> tuple[int, slice]:
    cells = header.cells
    named = find_column(cells, _CLASS_WORDS)

    def matches(column: int) -> tuple[int, bool]:
        found = {row.cells[column] for row in rows if len(row.cells) > column} & nodes.keys()
        return len(found), column == find_column(cells, NODE_HEADINGS)

    columns = [at for at, cell in enumerate(cells) if cell]
    lesser = find_column(cells, _CLASS_HEADINGS)
    node = max(
        columns, key=lambda at: (matches(at)[0] > 0 and at != named, *matches(at), at != lesser)
    )
    others = [at for at in columns if at != node]
    named = _class_column(cells, rows, others)
    if named is None:
        raise table.source.error(
            f"it is unclear which of {', '.join(cells)} holds the class. Head it 'class'.",
            header.line,
        )
    if len(others) > 1:
        table.source.note(f"the classes were read from its column {cells[named]!r}.")
    return node, slice(named, None if named == len(cells) - 1 else named + 1)


def _class_column(header: list[str], rows: list[Row], columns: list[int]) -> int | None:
    """Find the class column by its heading, preferring columns whose values repeat."""

    def repeats(column: int) -> bool:
        cells = [row.cells[column] for row in rows if any(row.cells[column:][:1])]
        return len(set(cells)) < len(cells)

    keys = {at: column_key(header[at]) for at in columns}
    unnamed = [at for at in columns if keys[at] not in (*NODE_HEADINGS, "timeset")]
    among = list(filter(repeats, unnamed)) or unnamed or columns
    exact = (at for word in _CLASS_WORDS for at in columns if keys[at] == word)
    ending = (at for word in _CLASS_WORDS for at in among if keys[at].endswith(word))
    lesser = (at for word in _CLASS_HEADINGS for at in among if keys[at] == word)
    return next(chain(exact, ending, lesser), among[0] if len(among) == 1 else None)
