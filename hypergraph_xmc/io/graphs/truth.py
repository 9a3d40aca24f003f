"""Ground truth: a node-to-class table, one community per line, one class per line, or values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.names import composed, positions_of, sorted_names
from hypergraph_xmc.io.graphs.node_tables import NODE_HEADINGS, node_column, open_node_table
from hypergraph_xmc.io.tables.cells import gaps_among, is_number
from hypergraph_xmc.io.tables.grids import Row
from hypergraph_xmc.io.tables.lists import names_in, split_cells
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Table
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.checks import check_choice

TRUTH_FORMATS = "table", "communities", "column"

CLASS_HEADINGS = tuple(
    "class classes community communities group groups cluster module category truth".split()
)
# In Gephi, `Label` is a node's name.
LESSER_HEADINGS = "label", "labels", "value", "target"
Pairs = list[tuple[str, str]]


def truth_of_pairs(pairs: Iterable[tuple[int, str]], count: int) -> Truth:
    """Build the truth of `count` nodes from (node, class name) pairs. Classes are sorted."""
    listed = list(pairs)
    names = sorted_names(name for _, name in listed)
    column = positions_of(names)
    places = [node for node, _ in listed], [column[name] for _, name in listed]
    return Truth(sparse.coo_array((np.ones(len(listed)), places), (count, len(names))), names)


def truth_of_values(values: Mapping[int, Any], count: int) -> Truth:
    """Build the truth from each node's value: a class, a collection of classes, None or NaN."""
    pairs = ((node, name) for node in values for name in names_in(values[node]))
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


def notes_on_truth(truth: Truth) -> list[str]:
    """Return notes on classes that are likely not meant as they were read."""
    notes, first = [], dict[str, str]()
    if len(truth.names) == truth.known.sum() > 2 and not truth.overlapping:
        notes.append("Every node has a class of its own, so the truth may hold names instead.")
    for name in truth.names:
        if (earlier := first.setdefault("".join(name.casefold().split()), name)) != name:
            return [*notes, f"Similar classes, such as {earlier!r} and {name!r}, are kept apart."]
    return notes


def read_truth(
    source: Source, names: Sequence[str], layout: str | None, *, numbered: bool
) -> Truth:
    """Read the truth of the nodes called `names`; `numbered` says that those are row numbers."""
    if layout is not None:
        check_choice("truth_format", layout, TRUTH_FORMATS)
    nodes = {*map(composed, names)}
    table = open_node_table(source, nodes, CLASS_HEADINGS + LESSER_HEADINGS, ragged=True)
    if not table.head:
        raise source.error("has a header but no rows below it.", 1)
    if (
        table.is_headed
        and layout in (None, "table")
        and len(table.places + [0] * table.has_row_names) > 1
    ):
        return truth_of_table(table, names, numbered=numbered)
    if table.grid:
        rows = list(table.grid.rows(table.head[0].line))
    else:
        rows = [Row(line, [cell]) for line, cell in enumerate(table.read([0])[0].texts(), 1)]
    if rows[0].cells[0].lower() == "*vertices" and len(rows) > 1:  # This is a Pajek partition file.
        rows = rows[1:]
    if _ends_in_shares(rows, nodes):
        source.note("its third column holds fractions, and so was not read as classes.")
        rows = [Row(line, cells[:2]) for line, cells in rows]
    layout = layout or _layout(table, rows, nodes)
    if layout == "column":
        pairs = _column_pairs(source, rows, names)
    elif layout == "communities":
        rows = [row for row in rows if not nodes.isdisjoint(map(composed, row.cells))] or rows
        pairs = [(cell, str(at)) for at, row in enumerate(rows) for cell in row.cells if cell]
    else:
        table.tell({"node": 0, "class": table.places[1 : max(len(row.cells) for row in rows)]})
        pairs = _split([(cells[0], cell) for _, cells in rows for cell in cells[1:]])
    return _matched(source, pairs, names, numbered)


def truth_of_table(table: Table, names: Sequence[str], *, numbered: bool = False) -> Truth:
    """Return the truth in a table with a column of nodes and one of classes, or ask which it is."""
    node = node_column(table, {*map(composed, names)}, CLASS_HEADINGS) or 0
    classes = _class_columns(table, [at for at in table.places if at != node])
    table.tell({"node": node, "class": classes})
    owners, *columns = table.read([node, *classes])
    # In our own output, names may have a spreadsheet's apostrophe.
    nodes = list(map(as_typed if table.keys[:2] == ["node", "community"] else str, owners.texts()))
    pairs = [pair for column in columns for pair in zip(nodes, column.cells, strict=True)]
    return _matched(table.source, _split(pairs), names, numbered)


def _class_columns(table: Table, free: list[int]) -> list[int]:
    """Return the column of classes, and any without a heading that follow it."""
    named = [
        at for at in free if table.headings[at] and table.keys[at] not in NODE_HEADINGS
    ] or free
    filled = {at: list(filter(None, table.sample[at])) for at in named}
    # A class repeats, unlike a name or a measurement.
    fitting = [
        at for at in named if len({*filled[at]}) < len(filled[at]) and table.kinds[at] != "decimal"
    ]
    ending = [at for at in fitting or named if table.keys[at].endswith(CLASS_HEADINGS)]
    readings = (
        table.headed(CLASS_HEADINGS, free),
        ending,
        table.headed(LESSER_HEADINGS, fitting),
        fitting,
        named,
    )
    found = next(filter(None, readings), [])
    if len(found) != 1:
        path = str(pipes.shown(table.source.path))
        choices = [{"nodes": path, "truth": table.headings[at]} for at in found]
        raise table.question(
            "it is unclear which column holds the class. Head it 'class'.", choices
        )
    return found + [
        at for at in free if at > found[0] and not any(table.headings[found[0] + 1 : at + 1])
    ]


def _split(cells: Sequence[tuple[str, Any]]) -> Pairs:
    split = split_cells([cell for _, cell in cells])
    return [(node, name) for (node, _), names in zip(cells, split, strict=True) for name in names]


def _matched(source: Source, pairs: Pairs, names: Sequence[str], numbered: bool) -> Truth:
    pairs = [(composed(node), composed(name)) for node, name in pairs]
    position_of, mentioned = positions_of(map(composed, names)), {node for node, _ in pairs}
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


def _ends_in_shares(rows: list[Row], nodes: set[str]) -> bool:
    """Tell whether each node and class is followed by a share, such as Infomap's flow."""
    if not all(len(cells) == 3 and is_number(cells[2]) for _, cells in rows):
        return False
    return any(re.match(r"0\.\d*[1-9]", cells[2]) and cells[2] not in nodes for _, cells in rows)


def _layout(table: Table, rows: list[Row], nodes: set[str]) -> str:
    width = max(len(row.cells) for row in rows)
    if ".cmty" in table.source.name.lower():
        return "communities"
    if width < 3:
        return "column" if width == 1 else "table"
    later = [composed(cell) for row in rows for cell in row.cells[1:]]
    if sum(cell in nodes for cell in later) < len(later) / 2:
        return "table"
    # Numeric classes look like nodes, but they have few distinct values.
    if len(set(later)) >= len(rows):
        return "communities"
    if len({row.cells[0] for row in rows}) == len(rows):
        return "table"
    problem = "could list a node and its classes on each line, or one community on each line."
    raise table.question(problem, [{"truth_format": "table"}, {"truth_format": "communities"}])


def _column_pairs(source: Source, rows: list[Row], names: Sequence[str]) -> Pairs:
    if len(rows) != len(names):
        raise source.error(
            f"has one class per line, but {len(rows):,} lines for {len(names):,} nodes. "
            "Write a node and its class on each line."
        )
    source.note(f"its lines were matched to the nodes in order: {', '.join(names[:3])}, …")
    classes = [" ".join(row.cells) for row in rows]
    gaps = gaps_among(classes)
    return [pair for pair in zip(names, classes, strict=True) if pair[1] not in gaps]
