"""Edge lists: SNAP, KONECT, Gephi, networkx and spreadsheet exports."""

import re
from array import array
from collections.abc import Iterable
from unicodedata import normalize

from hypergraph_xmc.data.names import composed
from hypergraph_xmc.io.graphs.edge_columns import Columns, find_columns
from hypergraph_xmc.io.graphs.edges import Edges, edges_of_codes
from hypergraph_xmc.io.graphs.large_edge_list import read_large_edge_list
from hypergraph_xmc.io.tables.numbers import WeightReader
from hypergraph_xmc.io.tables.table import SPACES, Row, Table
from hypergraph_xmc.runtime.errors import InputError

# Below this size, loading the fast reader would take longer than reading the file.
_LARGE_FILE = 1 << 20
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *(?:np\.\w+\()?([^,})]+)""")


def read_edge_list(table: Table, *, header: bool | None, weighted: bool) -> Edges:
    """Read one edge per row."""
    columns = find_columns(table, header)
    if not weighted:
        columns = columns._replace(weight=None)
    first = next(row for row in table.head if row.line == columns.first_line)
    width = len(columns.header or first.cells)
    large = table.source.path.stat().st_size > _LARGE_FILE
    return (large and read_large_edge_list(table, columns, width)) or _read_rows(
        table, columns, width
    )


def _read_rows(table: Table, columns: Columns, width: int) -> Edges:
    _, header, source, target, weight = columns
    needed = max(source, target, weight or 0) + 1
    # Under a header the last, unused cells may be empty, but spaces cannot show an empty cell.
    fewest = needed if header and table.delimiter != SPACES else max(needed, width)
    codes: dict[str, int] = {}
    ends, weights, reader = array("i"), array("d"), WeightReader(table.source)
    for row in table.rows(columns.first_line):
        cells = row.cells
        if cells == header:  # Files that were joined repeat it.
            continue
        if not (fewest <= len(cells) <= width and cells[source] and cells[target]):
            raise _misshapen(table, row, max(width, 2))
        ends.append(codes.setdefault(cells[source], len(codes)))
        ends.append(codes.setdefault(cells[target], len(codes)))
        if weight is not None:
            cell = cells[weight]
            if cell.startswith("{"):
                cell = found[1] if (found := _NETWORKX_WEIGHT.search(cell)) else "1"
            weights.append(reader.read(cell, row.line))
    reader.finish()
    _note_lookalikes(table, codes)
    return edges_of_codes(codes, ends, None if weight is None else weights)


def _note_lookalikes(table: Table, names: Iterable[str]) -> None:
    first: dict[str, str] = {}
    for name in names:
        earlier = first.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if composed(earlier) != composed(name):
            table.source.note(
                f"similar names, such as {earlier!r} and {name!r}, are separate nodes."
            )
            return


def _misshapen(table: Table, row: Row, width: int) -> InputError:
    filled = sum(map(bool, row.cells))
    return table.source.error(
        f"has {filled} filled {'cell' if filled == 1 else 'cells'} where an edge needs {width}: "
        f"{' | '.join(row.cells)[:80]!r}. Complete the row, start it with '# ' to skip it, or "
        "quote a cell that holds the delimiter. For other layouts, use --format adjlist or "
        "--format matrix.",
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
    edges = edges_of_codes(codes, ends)
    edges.mirrored = True
    return edges
