"""Edge lists: SNAP, KONECT, Gephi, networkx and spreadsheet exports.

Every file goes through the compiled scanner, which accepts only plain lines and reports no errors.
Any other file is first parsed row by row in Python, which applies the rules and reports errors, and
is then rewritten as plain lines for the scanner.
"""

import re
from array import array

import numpy as np

from hypergraph_xmc.io.graphs import edge_columns
from hypergraph_xmc.io.graphs.edge_columns import (
    Columns,
    identifies_ends,
    names_two_kinds,
    weights_look_like_nodes,
)
from hypergraph_xmc.io.graphs.edge_scanner import Layout, scan_edges
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_codes, with_directions
from hypergraph_xmc.io.graphs.lookalikes import note_lookalikes, without_float_endings
from hypergraph_xmc.io.graphs.two_mode import with_ends_apart
from hypergraph_xmc.io.tables.numbers import WeightReader, could_be_thousands
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import SPACES, Row, Table, column_key
from hypergraph_xmc.runtime.errors import InputError

_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *(?:np\.\w+\()?([^,})]+)""")
# Rewritten lines use NUL and CR as separators, because a quoted name may hold any other character.
_REWRITTEN = Layout(delimiter=ord("\0"), line_end=ord("\r"), width=2)
_BLOCK_BYTES = 1 << 22
_KONECT = re.compile(r'(?m)^\s*"?% *(a?sym|bip)(?:[ \t]+([a-z]+))?[" \t,;]*$')
_GROUPS = "If each row is a group of nodes, pass --format hyperedges."
_TRIPLES = "If the middle column is a relation, add the header 'head relation tail'."
_NETWORKX_NUMBER = re.compile(r"'([^']+)': *(?:np\.\w+\()?[-\d]")
# The seconds from 1970 to about 1980.
_EARLIEST_TIME = 3e8


def read_edge_list(source: Source, options: GraphOptions) -> Edges:
    """Read one edge per row."""
    table = Table(source)
    columns = edge_columns.find_columns(table, options)
    rows = [row for row in table.head if row.line >= columns.first_line]
    _check_opening(source, columns, rows, options)
    columns = columns if options.weighted else columns._replace(weight=None)
    width = len(columns.header or rows[0].cells)
    direction = edge_columns.direction_column(columns.header, (row.cells for row in rows))
    is_plain = direction is None and not _may_hold_thousands(table, columns, rows)
    edges = _scan_as_written(table, columns, width) if is_plain else None
    edges = edges or _scan_rewritten(table, columns, width, direction)
    if options.two_mode:
        note_lookalikes(source, edges.names)
        return with_ends_apart(
            edges, *(columns.header[at] for at in columns[2:4] if columns.header)
        )
    edges = without_float_endings(edges, source.note)
    note_lookalikes(source, edges.names)
    _check_edges(source, columns, edges)
    return edges


def konect_words(source: Source) -> tuple[str, ...]:
    """Return the kind and the weights that the opening of a KONECT file names, if it is one."""
    found = _KONECT.search(source.opening_text[:200].replace("\r", "\n"))
    return found.groups("") if found else ()


def read_konect(source: Source, options: GraphOptions) -> Edges:
    """Read an edge list whose first line gives its kind and its weights, as in `% bip positive`."""
    words = konect_words(source)
    if "dynamic" in words:
        raise source.error(
            "is a dynamic KONECT network, whose rows add and remove edges. List the edges that "
            "exist at one time.",
            1,
        )
    if not options.weighted and {"signed", "multisigned"} & {*words}:
        source.note("it is a signed network, and its negative edges now count as positive ones.")
    two_mode = options.two_mode or "bip" in words
    edges = read_edge_list(source, options._replace(header=bool(options.header), two_mode=two_mode))
    edges.directed = "asym" in words
    return edges


def _may_hold_thousands(table: Table, columns: Columns, rows: list[Row]) -> bool:
    """Tell whether points in the weights may mark thousands, which the scanner would misread.

    In a file delimited by `;`, only a cell such as `0.5` proves that the point is decimal.
    """
    if table.delimiter != ";" or columns.weight is None:
        return False
    cells = ("".join(row.cells[columns.weight :][:1]) for row in rows)
    return all(could_be_thousands(cell) for cell in cells if "." in cell)


def _scan_as_written(table: Table, columns: Columns, width: int) -> Edges | None:
    first_line, header, source, target, weight = columns
    if width < 2 or not (blocks := table.bare_blocks(first_line)):
        return None
    roles = source, target, -1 if weight is None else weight
    edges = scan_edges(blocks, Layout(ord(table.delimiter), ord("\n"), width, *roles))
    # A heading among the names may come from a repeated header.
    return None if not edges or (header and header[source] in edges.names) else edges


def _scan_rewritten(table: Table, columns: Columns, width: int, direction: int | None) -> Edges:
    first_line, header, source, target, weight = columns
    needed = max(source, target, weight or 0) + 1
    # Under a header the last, unused cells may be empty, but spaces cannot show an empty cell.
    fewest = needed if header and table.delimiter != SPACES else max(needed, width)
    blocks = [bytearray()]
    weights, is_arc = array("d"), array("b")
    reader = WeightReader(table.source, table.delimiter)
    for row in table.rows(first_line):
        cells = row.cells
        if cells == header:  # Files that were joined repeat it.
            continue
        if not (fewest <= len(cells) <= width and cells[source] and cells[target]):
            raise _row_error(table, row, max(width, 2))
        if len(blocks[-1]) > _BLOCK_BYTES:
            blocks.append(bytearray())
        blocks[-1] += f"{cells[source]}\0{cells[target]}\r".encode()
        if direction is not None:
            is_arc.append(edge_columns.is_arc("".join(cells[direction:][:1])))
        if weight is not None:
            cell = cells[weight]
            if cell.startswith("{"):
                cell = found[1] if (found := _NETWORKX_WEIGHT.search(cell)) else "1"
            weights.append(reader.read(cell, row.line))
    reader.finish()
    edges = scan_edges(blocks, _REWRITTEN)
    assert edges is not None
    edges.weights = None if weight is None else np.asarray(weights)
    return with_directions(edges, np.asarray(is_arc, bool))


def _row_error(table: Table, row: Row, width: int) -> InputError:
    filled = sum(map(bool, row.cells))
    return table.source.error(
        f"has {filled} filled {'cell' if filled == 1 else 'cells'} where an edge needs {width}: "
        f"{' | '.join(row.cells)[:80]!r}. Complete the row, start it with '# ' to skip it, or "
        "quote a cell that holds the delimiter. For other layouts, use --format hyperedges, "
        "--format adjlist, --format matrix or --two-mode.",
        row.line,
    )


def read_adjacency_list(source: Source, options: GraphOptions) -> Edges:
    """Read rows of a node followed by its neighbours. A node alone on its row is isolated."""
    table = Table(source)
    codes: dict[str, int] = {}
    ends = array("i")
    for line, (node, *neighbours) in table.rows(table.head[0].line):
        if neighbours and re.fullmatch(r"\{('.*)?\}", neighbours[-1]):
            raise source.error(
                "is networkx's multiline adjacency list, which is not read. Export it as GraphML "
                "or an edge list.",
                line,
            )
        code = codes.setdefault(node.removesuffix(":"), len(codes))
        for neighbour in filter(None, neighbours):
            ends.extend((code, codes.setdefault(neighbour, len(codes))))
    edges = edges_of_codes(np.asarray(ends), list(codes))
    edges.mirrored = True
    return with_ends_apart(edges) if options.two_mode else edges


def _check_opening(
    source: Source, columns: Columns, rows: list[Row], options: GraphOptions
) -> None:
    """Refuse a third column that is mostly words, which are more likely nodes than typos."""
    thirds = [row for row in rows if len(row.cells) > 2 and not columns.header]
    words = [row for row in thirds if _is_word(row.cells[2])]
    if 2 * len(words) <= len(thirds):
        if thirds and options.weighted:
            _check_weights(source, [row.cells for row in thirds])
        return
    if not options.weighted:
        source.note(f"the words in its third column were ignored. {_TRIPLES} {_GROUPS}")
        return
    raise source.error(
        f"the weight {words[0].cells[2]!r} is not a number, and looks like a node. {_TRIPLES} If "
        f"the last one is, add the header 'source target relation'. {_GROUPS}",
        words[0].line,
    )


def _check_weights(source: Source, rows: list[list[str]]) -> None:
    """Point out a third column that may hold times, nodes, or more than a weight."""
    firsts, seconds, thirds = ({cells[at] for cells in rows} for at in range(3))
    if all(cell.isdecimal() and float(cell) > _EARLIEST_TIME for cell in thirds):
        source.note(
            "its third column was read as weights, but looks like times. If it is, add the header "
            "'source target time'."
        )
    is_numbered = all(map(str.isdecimal, firsts | thirds))
    if is_numbered and all(map(_is_word, seconds)) and len(thirds) > len(seconds):
        source.note(f"its third column was read as weights, but looks like nodes. {_TRIPLES}")
    attributes = " ".join(cell for cells in rows for cell in cells[2:])
    if others := sorted({*_NETWORKX_NUMBER.findall(attributes)} - {"weight"}):
        source.note(f"only 'weight' is read of the edges' values, and not: {', '.join(others)}.")


def _check_edges(source: Source, columns: Columns, edges: Edges) -> None:
    """Point out numbers that may be nodes, and refuse Gephi's table of nodes."""
    if not columns.header and weights_look_like_nodes(edges):
        source.note(f"its third column was read as weights, but looks like nodes. {_GROUPS}")
    ends = [column_key(columns.header[at]) for at in columns[2:4] if columns.header]
    are_kinds = names_two_kinds(ends) and not identifies_ends(ends)
    if (
        are_kinds
        and all(map(str.isdecimal, edges.names))
        and np.isin(edges.sources, edges.targets).any()
    ):
        source.note(
            "a number is the same node in both columns. To keep them apart, pass --two-mode."
        )
    is_matching = (edges.sources == edges.targets).all() or len(edges.names) >= 2 * len(
        edges.sources
    )
    if ends in (["id", "label"], ["id", "name"]) and is_matching:
        raise source.error(
            "is a table of nodes, and has no edges. Give the table of edges, and this one with "
            "--nodes or --truth."
        )


def _is_word(cell: str) -> bool:
    is_wordy = cell[:1].isalpha() or cell[:1] in ("<", "/", "_")
    return is_wordy and cell.lower() not in ("nan", "inf", "na")
