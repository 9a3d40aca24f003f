"""Tables of edges: SNAP, KONECT, Gephi, networkx, spreadsheets and DataFrames.

Plain lines go through the compiled scanner, which reports no errors. Any other table is read by its
columns.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hypergraph_xmc.data.node_table import NodeTable
from hypergraph_xmc.io.graphs.edge_columns import (
    FEW_ROWS,
    EdgeRoles,
    edge_roles,
    form_of,
    is_arc,
    is_unnamed,
    names_both_ends,
    open_edge_table,
    rises,
)
from hypergraph_xmc.io.graphs.edge_scanner import Layout, scan_edges
from hypergraph_xmc.io.graphs.edges import (
    Edges,
    GraphOptions,
    edges_of_codes,
    edges_of_ids,
    first_mentions,
    with_directions,
)
from hypergraph_xmc.io.graphs.lookalikes import DECIMAL_IDS, note_lookalikes, with_whole_numbers
from hypergraph_xmc.io.graphs.two_mode import with_ends_apart
from hypergraph_xmc.io.tables.cells import (
    NUMBERS,
    NumberReader,
    could_be_thousands,
    kind_of,
    plain,
    signs_of,
)
from hypergraph_xmc.io.tables.lists import NAMED_SEPARATORS, is_list, parts_of
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TOTALS, Column, Table, table_of_columns

_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *(?:np\.\w+\()?([^,})]+)""")
_NETWORKX_NUMBER = re.compile(r"'([^']+)': *(?:np\.\w+\()?[-\d]")
_KONECT = re.compile(r'(?m)^\s*"?% *(a?sym|bip)(?:[ \t]+([a-z]+))?[" \t,;]*$')
_NO_VALUE = "None", "nan", "<NA>", "NaT"
_NO_PLAIN_NUMBER = re.compile(r"(?ma)^(?!-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d\d?)?$).")
_WHOLE_EDGE = re.compile(r"(.+?) (?:\([^()]+\)|-+>|--|→) (.+)")


def read_edge_list(source: Source, options: GraphOptions) -> Edges:
    """Read one edge per row."""
    return edges_of_table(open_edge_table(source, options.header), options)


def konect_words(source: Source) -> tuple[str, ...]:
    """Return the kind and the weights that the opening of a KONECT file names, if it is one."""
    found = _KONECT.search(source.opening_text[:200].replace("\r", "\n"))
    return found.groups("") if found else ()


def read_konect(source: Source, options: GraphOptions) -> Edges:
    """Read an edge list whose first line gives its kind and its weights, as in `% bip positive`."""
    words, table = konect_words(source), open_edge_table(source, bool(options.header))
    if "dynamic" in words:
        raise source.error(
            "is a dynamic KONECT network, whose rows add and remove edges. List the edges that "
            "exist at one time.",
            1,
        )
    usual: Any = dict(
        zip(("source", "target", "weight", "time"), "1234"[: len(table.headings)], strict=False)
    )
    given = {role: getattr(options, role) for role in usual}
    roles = usual if not any(given.values()) else given
    edges = edges_of_table(
        table, options._replace(**roles, two_mode=options.two_mode or "bip" in words)
    )
    return replace(edges, directed="asym" in words)


def edges_of_table(table: Table, options: GraphOptions) -> Edges:
    """Return the edge in each row."""
    if not table.head:
        raise table.source.error("has a header but no edges below it.", 1 if table.grid else None)
    table = _with_ends_unpacked(table) if options.source is None else table
    roles, source = edge_roles(table, options), table.source
    edges = _scanned(table, *roles[:3]) if roles.direction is None else None
    edges = edges or _read(table, roles, weighted=options.weighted)
    if options.header is None and table.grid and not table.is_headed:
        _check_first_row(table, edges)
    is_by_custom = is_unnamed(table) and options.source is None is options.target is options.weight
    if is_by_custom and (better := _better_roles(table, roles, edges)):
        return edges_of_table(table, options._replace(**better))
    if not (options.two_mode or options.source or is_unnamed(table)):
        _check_one_kind(table, roles, edges)
    edges = _with_other_columns(table, roles, edges, options)
    edges = _with_lists_split(table, edges, options.node_separator)
    table.tell(roles._asdict())
    if options.layer is None and (at := roles.layer) is not None and len({*table.sample[at]}) > 1:
        source.note(f"its layers were merged. To weigh each, pass --layer {table.name(at)!r}.")
    edges = edges if options.two_mode else with_whole_numbers(edges, source.note)
    note_lookalikes(source, edges.names)
    headings = () if is_unnamed(table) else (table.headings[at] for at in roles[:2])
    return with_ends_apart(edges, *headings) if options.two_mode else edges


def _with_ends_unpacked(table: Table) -> Table:
    """Add columns for the ends, if one column holds whole edges such as `a (binds) b`."""
    whole = (at for at in table.places if all(map(_WHOLE_EDGE.fullmatch, table.sample[at])))
    if (at := next(whole, None)) is None or not {"source", "from"}.isdisjoint(table.keys):
        return table
    table.source.note(f"each source and target was taken from a cell like {table.sample[at][0]!r}.")
    columns = table.read(range(len(table.headings)))
    ends = [
        found.groups() if (found := _WHOLE_EDGE.fullmatch(cell)) else ("", "")
        for cell in columns[at].texts()
    ]
    more = zip(("source", "target"), map(list, zip(*ends, strict=True)), strict=True)
    return table_of_columns(table.source, [*(one[:2] for one in columns), *more], columns[0].lines)


def _scanned(table: Table, source: int, target: int, weight: int | None = None) -> Edges | None:
    if not (grid := table.grid):
        return None
    # In a file delimited by `;`, only a cell such as `0.5` proves that the point is decimal.
    weights = [] if weight is None else table.sample[weight]
    if (
        weights
        and grid.delimiter == ";"
        and all(could_be_thousands(cell) for cell in weights if "." in cell)
    ):
        return None
    if not (blocks := grid.bare_blocks(table.head[0].line)):
        return None
    places = source, target, -1 if weight is None else weight
    edges = scan_edges(blocks, Layout(ord(grid.delimiter), len(table.headings), *places))
    # A heading among the names may come from a repeated header.
    suspects = {table.headings[source], *TOTALS} if table.is_headed else set()
    return edges if edges and suspects.isdisjoint(edges.names) else None


def _read(table: Table, roles: EdgeRoles, *, weighted: bool) -> Edges:
    places = [at for at in (*roles[:3], roles.direction) if at is not None]
    columns = dict(zip(places, table.read(places), strict=True))
    first, second = columns[roles.source], columns[roles.target]
    if table.grid:
        ends = [""] * (2 * len(first.cells))
        ends[::2], ends[1::2] = first.cells, second.cells
        edges = edges_of_codes(*first_mentions(ends))
    else:
        edges = _edges_of_values(table, np.asarray(first.cells), np.asarray(second.cells))
    if "" in edges.names:
        lacking = edges.names.index("")
        row = ((edges.sources == lacking) | (edges.targets == lacking)).argmax()
        raise table.source.error("lacks an end of its edge. Complete the row.", first.lines[row])
    if roles.weight is not None and not weighted:
        edges.weights = np.array(signs_of(columns[roles.weight].cells))
    elif roles.weight is not None:
        column, reader = _without_attributes(table, columns[roles.weight]), table.reader("weight")
        edges.weights = checked_weights(column.numbers(reader)[None], [column], reader)[0]
        reader.finish()
    if roles.direction is None:
        return edges
    codes, words = first_mentions(columns[roles.direction].texts())
    return with_directions(edges, np.array(list(map(is_arc, words)))[codes])


def _with_other_columns(
    table: Table, roles: EdgeRoles, edges: Edges, options: GraphOptions
) -> Edges:
    """Apply any signs, and keep the columns that an edge has beside its ends and its weight."""
    if roles.sign is not None:
        names, codes = _coded(table, roles.sign, len(edges.sources))
        signs = np.array(signs_of(names))[codes]
        for row in np.flatnonzero(np.isnan(signs))[:1]:
            problem = f"the sign {names[codes[row]]!r} is no number, and neither + nor -."
            raise table.source.error(problem, table.read([roles.sign])[0].lines[row])
        edges.weights = signs if edges.weights is None else np.abs(edges.weights) * signs
    unnamed = {roles.time: "time", roles.layer: "layer"}
    name_of, values = dict[int | None, str](), dict[str, np.ndarray]()
    for at in sorted({*table.places} - {*roles[:3], roles.direction}):
        name = table.headings[at] if table.name(at) == table.headings[at] else None
        name_of[at] = name or unnamed.get(at, f"column {at + 1}")
        names, codes = _coded(table, at, len(edges.sources))
        values[name_of[at]] = _typed(names)[codes]
    # Signs that only repeat the weights need no column.
    values.pop(name_of.get(roles.sign, ""), None)
    layer = None if options.layer is None else name_of[roles.layer]
    return replace(edges, values=NodeTable(values), time=name_of.get(roles.time), layer=layer)


def _coded(table: Table, at: int, count: int) -> tuple[Sequence[str], np.ndarray]:
    """Return a column's distinct texts, and which of them each of its `count` rows has."""
    if (scanned := _scanned(table, at, at)) and len(scanned.sources) == count:
        return scanned.names, scanned.sources
    codes, values = first_mentions(map(str, table.read([at])[0].cells))
    return [text * (text not in _NO_VALUE) for text in values], codes


def _typed(texts: Sequence[str]) -> np.ndarray:
    """Return numbers if they keep all that the texts say, as a code like `007` would not."""
    joined = "\n".join(filter(None, texts)) + "\n"
    if joined.count("\n") > len(texts) or _NO_PLAIN_NUMBER.search(joined):
        return np.array([plain(text) or None for text in texts], object)
    numbers = np.array([text or "nan" for text in texts], float)
    return numbers.astype(np.int64) if all(texts) and {*".eE"}.isdisjoint(joined) else numbers


def _edges_of_values(table: Table, first: np.ndarray, second: np.ndarray) -> Edges:
    """Return the edges between values of any type, which the nodes keep as their ids."""
    import pandas as pd

    kind: Any = None if first.dtype == second.dtype else object
    # Pandas would take 7 and 7.0 for one value, and name it by whichever comes first.
    if {first.dtype.kind, second.dtype.kind} == {"i", "f"} and not np.any([first % 1, second % 1]):
        table.source.note(DECIMAL_IDS)
        kind = np.int64
    positions, values = pd.factorize(
        np.stack([first, second], 1, dtype=kind, casting="unsafe").ravel()
    )
    edges, codes = edges_of_ids([*values.tolist(), *[""] * int(positions.min() < 0)])
    return replace(edges, sources=codes[positions[::2]], targets=codes[positions[1::2]])


def _without_attributes(table: Table, column: Column) -> Column:
    """Take the weights out of networkx's attributes."""
    if not str(column.cells[0]).startswith("{"):
        return column
    cells = column.texts()
    if others := sorted({*_NETWORKX_NUMBER.findall(" ".join(cells[:200]))} - {"weight"}):
        table.source.note(
            f"only 'weight' is read of the edges' values, and not: {', '.join(others)}."
        )
    return column._replace(
        cells=[found[1] if (found := _NETWORKX_WEIGHT.search(cell)) else "1" for cell in cells]
    )


def checked_weights(
    weights: np.ndarray, columns: list[Column], reader: NumberReader, *, blanks: bool = False
) -> np.ndarray:
    """Refuse a cell that is no weight, given a row of numbers per column. `blanks` count as 0."""
    for row, at in np.argwhere(~np.isfinite(weights.T)).tolist():
        cell, line = columns[at].cells[row], columns[at].lines[row]
        weights[at, row] = 0 if blanks and not plain(cell) else reader.weight(str(cell), line)
    return weights


def _check_first_row(table: Table, edges: Edges) -> None:
    """Ask about a first row of words that are unlike all other names, and so may be headings."""
    top, first = table.head[0].cells, [edges.sources[0], edges.targets[0]]
    if len(table.head) < 2 or any(kind_of(cell) != "word" for cell in top):
        return
    degrees = np.bincount(np.append(edges.sources, edges.targets))
    # Where most edges stand alone, it means nothing that the first does.
    lone = np.count_nonzero((degrees[edges.sources] == 1) & (degrees[edges.targets] == 1))
    is_usual = 2 * (lone - 1) > len(edges.sources) - 1
    forms = {form_of(cell) for row in table.head[1:] for cell in row.cells}
    if degrees[first].max() == 1 and not is_usual and forms.isdisjoint(map(form_of, top)):
        problem = "its first row may be a header, since its names occur in no other."
        raise table.question(problem, [{"header": True}, {"header": False}])


def _better_roles(table: Table, roles: EdgeRoles, edges: Edges) -> dict[str, Any] | None:
    """Check the custom that the third column is a weight. It may share its values with an end.

    The first rows cannot show this, since those of a sorted list have few sources.
    """
    weights, ends = edges.weights, (edges.sources, edges.targets)
    if roles.weight is None or weights is None or table.kinds[roles.weight] != "integer":
        return None
    present = [np.bincount(own, minlength=len(edges.names)) > 0 for own in ends]
    if 2 * (np.ptp(weights) + 1) < min(map(np.count_nonzero, present)):
        return None
    numbers = np.array([float(name) if name.isdecimal() else np.nan for name in edges.names])
    thirds = np.unique(weights)
    usual, loops = np.mean(present[0] & present[1]), np.mean(ends[0] == ends[1])
    for side in (1, 0):
        shared = np.count_nonzero(np.isin(numbers[present[side]], thirds))
        alike = shared / (np.count_nonzero(present[side]) + len(thirds) - shared)
        own_loops = np.mean(numbers[ends[side]] == weights)
        is_better = alike > 2 * usual and own_loops < 0.25
        is_as_good = alike > 0.8 * usual and own_loops <= loops and len(weights) >= FEW_ROWS
        if alike < 0.5 or not (is_better or is_as_good):
            continue
        pair = roles.source, roles.target
        other, rival = pair[1 - side], {"source": pair[side], "target": roles.weight}
        is_time = table.kinds[other] in NUMBERS and rises(numbers[ends[1 - side]][:10_000].tolist())
        if is_time and 50 * usual < alike and len(weights) >= FEW_ROWS:
            return {role: table.name(at) for role, at in (rival | {"time": other}).items()}
        choices: Any = [rival | {"layer": other}, dict(zip(roles._fields, roles[:3], strict=False))]
        problem = f"its column {table.name(roles.weight)} may hold weights or nodes."
        raise table.question(problem, [*choices, {"format": "hyperedges"}])
    return None


def _check_one_kind(table: Table, roles: EdgeRoles, edges: Edges) -> None:
    """Ask whether two columns number different things. Then a row may have one number twice."""
    is_numbered = {table.kinds[roles.source], table.kinds[roles.target]} == {"integer"}
    if not is_numbered or names_both_ends([table.headings[at] for at in roles[:2]]):
        return
    if np.any(edges.sources == edges.targets):
        problem = "it is unclear whether a number is the same node in both columns."
        raise table.question(
            problem, [{"two_mode": True}, {"source": roles[0], "target": roles[1]}]
        )
    if np.isin(edges.sources, edges.targets).any():
        table.source.note("a number is the same node in both columns. Else pass --two-mode.")


def _with_lists_split(table: Table, edges: Edges, separator: str | None) -> Edges:
    """Give each name in a cell its own edge. Without a `separator`, ask if cells may be lists."""
    names = edges.names
    if separator is None:
        joined, known = "".join(names), set[str]()
        for sign in (sign for sign in ";|," if sign in joined):
            known = known or {*names}
            lists = [
                name
                for name in names
                if sign in name and not known.isdisjoint(parts_of(name, sign))
            ]
            if lists and (sign != "," or is_list(names, sign)):
                problem = f"cells such as {lists[0][:60]!r} may be lists of nodes."
                raise table.question(
                    problem, [{"node_separator": sign}, {"node_separator": "none"}]
                )
        return edges
    parts = [parts_of(name, NAMED_SEPARATORS.get(separator, separator)) for name in names]
    pairs = enumerate(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))
    listed = [(row, a, b) for row, (one, other) in pairs for a in parts[one] for b in parts[other]]
    split = edges_of_ids([end for _, *own in listed for end in own])[0]
    taken = edges.take(np.array([one[0] for one in listed], int))
    return replace(
        taken, names=split.names, ids=split.ids, sources=split.sources, targets=split.targets
    )
