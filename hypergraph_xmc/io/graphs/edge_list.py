"""Edge lists: SNAP, KONECT, Gephi, networkx and spreadsheet exports.

Every file goes through the scanner, which takes only plain lines and reports no errors. Any other
file is first rewritten as plain lines, and the rules for rows are applied there.
"""

import re
from array import array

import numpy as np

from hypergraph_xmc.io.graphs.edge_columns import Columns, find_columns, weights_look_like_nodes
from hypergraph_xmc.io.graphs.edge_scanner import Layout, scan_edges
from hypergraph_xmc.io.graphs.edges import Edges, edges_of_codes
from hypergraph_xmc.io.graphs.lookalikes import note_lookalikes
from hypergraph_xmc.io.graphs.two_mode import with_ends_apart
from hypergraph_xmc.io.tables.numbers import WeightReader
from hypergraph_xmc.io.tables.table import SPACES, Row, Table
from hypergraph_xmc.runtime.errors import InputError

_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *(?:np\.\w+\()?([^,})]+)""")
# A quoted name may hold any character but these two.
_REWRITTEN = Layout(delimiter=ord("\0"), line_end=ord("\r"), width=2)
_BLOCK_BYTES = 1 << 22
_GROUPS = "If each row is a group of nodes, pass --format hyperedges."


def read_edge_list(table: Table, *, header: bool | None, weighted: bool, two_mode: bool) -> Edges:
    """Read one edge per row."""
    columns = find_columns(table, header)
    if not weighted:
        columns = columns._replace(weight=None)
    elif not columns.header:
        _check_third_column(table, columns)
    first = next(row for row in table.head if row.line == columns.first_line)
    width = len(columns.header or first.cells)
    edges = _scan_as_written(table, columns, width) or _scan_rewritten(table, columns, width)
    note_lookalikes(table.source, edges.names)
    if two_mode:
        return with_ends_apart(
            edges, *(columns.header[at] for at in columns[2:4] if columns.header)
        )
    if not columns.header and weights_look_like_nodes(edges):
        table.source.note(f"its third column was read as weights, but looks like nodes. {_GROUPS}")
    return edges


def _check_third_column(table: Table, columns: Columns) -> None:
    """Words in place of weights are no typing mistake, and `--unweighted` would lose them."""
    rows = [row for row in table.head if row.line >= columns.first_line]
    words = [row for row in rows if len(row.cells) > 2 and _is_word(row.cells[2])]
    if words and 2 * len(words) > sum(len(row.cells) > 2 for row in rows):
        raise table.source.error(
            f"the weight {words[0].cells[2]!r} is not a number, and looks like a node. {_GROUPS} "
            "If the first two columns alone are the edges, pass --unweighted.",
            words[0].line,
        )


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and cell.lower() not in ("nan", "inf", "na")


def _scan_as_written(table: Table, columns: Columns, width: int) -> Edges | None:
    first_line, header, source, target, weight = columns
    if width < 2 or not (blocks := table.bare_blocks(first_line)):
        return None
    roles = source, target, -1 if weight is None else weight
    edges = scan_edges(blocks, Layout(ord(table.delimiter), ord("\n"), width, *roles))
    # A heading among the names may come from a repeated header.
    return None if not edges or (header and header[source] in edges.names) else edges


def _scan_rewritten(table: Table, columns: Columns, width: int) -> Edges:
    first_line, header, source, target, weight = columns
    needed = max(source, target, weight or 0) + 1
    # Under a header the last, unused cells may be empty, but spaces cannot show an empty cell.
    fewest = needed if header and table.delimiter != SPACES else max(needed, width)
    blocks = [bytearray()]
    weights = array("d")
    reader = WeightReader(table.source)
    for row in table.rows(first_line):
        cells = row.cells
        if cells == header:  # Files that were joined repeat it.
            continue
        if not (fewest <= len(cells) <= width and cells[source] and cells[target]):
            raise _misshapen(table, row, max(width, 2))
        if len(blocks[-1]) > _BLOCK_BYTES:
            blocks.append(bytearray())
        blocks[-1] += f"{cells[source]}\0{cells[target]}\r".encode()
        if weight is not None:
            cell = cells[weight]
            if cell.startswith("{"):
                cell = found[1] if (found := _NETWORKX_WEIGHT.search(cell)) else "1"
            weights.append(reader.read(cell, row.line))
    reader.finish()
    edges = scan_edges(blocks, _REWRITTEN)
    assert edges is not None
    edges.weights = None if weight is None else np.asarray(weights)
    return edges


def _misshapen(table: Table, row: Row, width: int) -> InputError:
    filled = sum(map(bool, row.cells))
    return table.source.error(
        f"has {filled} filled {'cell' if filled == 1 else 'cells'} where an edge needs {width}: "
        f"{' | '.join(row.cells)[:80]!r}. Complete the row, start it with '# ' to skip it, or "
        "quote a cell that holds the delimiter. For other layouts, use --format hyperedges, "
        "--format adjlist, --format matrix or --two-mode.",
        row.line,
    )


def read_adjacency_list(table: Table) -> Edges:
    """Read rows of a node followed by its neighbours. A node alone on its row is isolated."""
    codes: dict[str, int] = {}
    ends = array("i")
    for _, (node, *neighbours) in table.rows(table.head[0].line):
        code = codes.setdefault(node.removesuffix(":"), len(codes))
        for neighbour in filter(None, neighbours):
            ends.extend((code, codes.setdefault(neighbour, len(codes))))
    edges = edges_of_codes(np.asarray(ends), list(codes))
    edges.mirrored = True
    return edges
