"""Finding the header of an edge list, and which columns hold the ends and the weight."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.names import is_plain_integer
from hypergraph_xmc.io.graphs.attributes import WEIGHT_HEADINGS, note_on_weights, weight_candidates
from hypergraph_xmc.io.graphs.edges import DEFAULT_OPTIONS, Edges, GraphOptions
from hypergraph_xmc.io.tables.numbers import is_number
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Row, Table, column_key, find_column

_END_STEMS = {
    "source": "target",
    "from": "to",
    "src": "dst",
    "start": "end",
    "head": "tail",
    "child": "parent",
    "origin": "destination",
    "sender": "recipient",
    "follower": "followee",
    "citing": "cited",
    "ego": "alter",
    "subject": "object",
}
_END_ENDINGS = "", "id", "node", "nodeid", "name", "label"
_SOURCES = tuple(stem + ending for ending in _END_ENDINGS for stem in _END_STEMS)
_TARGETS = tuple(
    stem + ending for ending in _END_ENDINGS for stem in (*_END_STEMS.values(), "dest", "receiver")
)
_DIRECTION_HEADINGS = "type", "directed", "direction"
GEPHI_HEADINGS = "timeset", "interval", "label", "edgelabel"
_RELATIONS = "relation", "predicate"
# Columns of row numbers or relations are not endpoints, though they may come before one.
_NO_ENDS = "", "unnamed0", *_RELATIONS, "relationship", "interaction"
# Pairs of marks that distinguish two endpoint headings, as in `node1` and `node2`, or `u` and `v`.
_PAIRED_MARKS = ("1", "2"), ("a", "b"), ("u", "v"), ("h", "t"), ("s", "t")
# Pandas numbers the columns that have no names.
_NUMBERED = ["0", "1"], ["0", "1", "2"]
_DIRECTIONS = {"directed": True, "undirected": False, "mutual": False, "true": True, "false": False}
_ROWS_TO_COMPARE = 5000
# Headings such as `protein1,protein2`, `Node A,Node B` and `user,friend`.
_NOUN = re.compile(
    "(node|vertex|id|name|user|person|friend|author|gene|protein|character|item|actor|label|word"
    "|page|paper|member|account|column|col|[uv]|woman|people|event|movie|film|product|customer"
    "|plant|pollinator|species|site|director|company|board|student|course|club|group|document"
    "|term|tag|drug|disease|host|parasite|row)(id|name)?[12ab]?"
)


class Columns(NamedTuple):
    """Where the data starts, and where its parts are. `header` is empty if there is none."""

    first_line: int
    header: list[str]
    source: int = 0
    target: int = 1
    weight: int | None = None


def named_columns(header: list[str], first_line: int = 1, wanted: str | None = None) -> Columns:
    """Pick columns by heading. If none is recognised, the first two named ones are the ends."""
    weight = next(iter(weight_candidates(header, wanted)), None)
    if weight is None and list(filter(None, header)) == _NUMBERED[1]:
        weight = header.index("2")
    named = [at for at, cell in enumerate(header) if cell and at != weight]
    likely = [at for at in named if column_key(header[at]) not in _NO_ENDS]
    others = next(places for places in (likely, named, [0, 1]) if len(places) > 1)
    source, target = _named_ends(header) or _paired_headings(header, others) or others[:2]
    weight = None if weight in (source, target) else weight
    return Columns(first_line, header, source, target, weight)


def _named_ends(header: list[str]) -> tuple[int, int] | None:
    # Neo4j adds the kind of node, as in `:START_ID(Person)`.
    bare = [cell.partition("(")[0] if cell.startswith(":") else cell for cell in header]
    source, target = find_column(bare, _SOURCES), find_column(bare, _TARGETS)
    return None if source is None or target is None else (source, target)


def _paired_headings(header: list[str], columns: Sequence[int]) -> tuple[int, int] | None:
    """Find two headings that form a pair, such as `node1` and `node2` with no `node3`.

    One of them must be among the first two `columns`.
    """
    places = {column_key(header[at]): at for at in columns}
    for key, at in list(places.items())[:2]:
        for first, second in _PAIRED_MARKS:
            before, mark, after = key.rpartition(first)
            twin = places.get(before + second + after)
            if mark and twin is not None and f"{before}3{after}" not in places:
                return min(at, twin), max(at, twin)
    return None


def identifies_ends(header: list[str]) -> bool:
    """Tell whether the headings show which two columns are the ends."""
    return bool(_named_ends(header) or _paired_headings(header, range(len(header))))


def find_columns(table: Table, options: GraphOptions = DEFAULT_OPTIONS) -> Columns:
    """Find an edge list's header and columns. The header is detected unless the user has said."""
    head, source, header = table.head, table.source, options.header
    if options.weight is not None and header is None:
        header = True
    position = None if header is False else _header_position(head)
    if position is None and header is not False and (above := _commented_header(table, options)):
        head, position = [above, *head], 0
    if position is None and header is not False:
        # A title has a single cell, where every edge has two.
        titles = next((at for at, row in enumerate(head[:TITLE_ROWS]) if len(row.cells) > 1), 0)
        if titles:
            source.note(f"the text above line {head[titles].line} was taken for a title.")
        head = head[titles:]
        position = 0 if header else None
    if position is None:
        weight_candidates([], options.weight)
        if header is None and _first_row_is_unique(head):
            source.note(
                f"line {head[0].line} ({', '.join(head[0].cells[:2])}) was read as an edge, though "
                "its names occur nowhere else nearby. If it is a header, pass --header."
            )
        if len(head[0].cells) > 3:
            source.note("the third column was read as the weight, and later ones were ignored.")
        return Columns(head[0].line, [], weight=2 if len(head[0].cells) > 2 else None)
    line, cells = head[position]
    if position + 1 == len(head):
        raise source.error("has a header but no edges below it.", line)
    columns = named_columns(cells, head[position + 1].line, options.weight)
    if len(cells) == 2 and "weight" in map(column_key, cells):
        raise source.error(
            f"has the columns {cells}, but an edge needs a source and a target.", line
        )
    unused = [cell for at, cell in enumerate(cells) if cell and at not in columns[2:]]
    if options.weighted and options.weight is None:
        direction = direction_column(cells, (row.cells for row in head[position + 1 :]))
        used = *GEPHI_HEADINGS, "" if direction is None else column_key(cells[direction])
        ignored = [cell for cell in unused if column_key(cell) not in used]
        note_on_weights(
            None if columns.weight is None else cells[columns.weight], ignored, source.note
        )
    if (
        unused
        and columns.weight is None
        and all(_NOUN.fullmatch(re.sub(r"\d+$|c$", "", column_key(cell))) for cell in cells)
    ):
        source.note(
            "all its columns look like nodes. For groups, pass --format hyperedges --header."
        )
    if not names_both_ends(cells):
        source.note(f"line {line} ({', '.join(cells)}) was taken for a header.")
    return columns


def direction_column(header: list[str], rows: Iterable[Sequence[object]]) -> int | None:
    """Find Gephi's `Type` column, which says of each edge whether it is directed."""
    if (column := find_column(header, _DIRECTION_HEADINGS)) is None:
        return None
    words = {column_key(str(row[column])) for row in rows if len(row) > column} - {"", "nan"}
    words -= {header[column].lower()} - _DIRECTIONS.keys()
    is_flag = not words.isdisjoint(("true", "false"))
    is_meant = not is_flag or column_key(header[column]) == "directed"
    return column if words and words <= _DIRECTIONS.keys() and is_meant else None


def is_arc(cell: object) -> bool:
    """Tell whether a cell of the `direction_column` says that its edge is directed."""
    return _DIRECTIONS.get(column_key(str(cell)), False)


def names_both_ends(cells: list[str]) -> bool:
    """Tell whether a row heads both a source and a target column."""
    return _named_ends(cells) is not None


def names_two_kinds(headings: list[str]) -> bool:
    """Tell whether two headings are those of two kinds of node, such as `user` and `movie`."""
    kinds = {found[1] for found in map(_NOUN.fullmatch, map(column_key, headings)) if found}
    return len(kinds) == 2


def weights_look_like_nodes(edges: Edges) -> bool:
    """Tell whether the weights are integers distributed like node ids, and so may be nodes."""
    if edges.weights is None or not len(edges.weights):
        return False
    rows = slice(None, None, 1 + len(edges.weights) // _ROWS_TO_COMPARE)
    thirds = edges.weights[rows]
    names = [edges.names[node] for ends in (edges.sources, edges.targets) for node in ends[rows]]
    if np.any(thirds != np.round(thirds)) or not all(
        is_plain_integer(name) and len(name) < 16 for name in names
    ):
        return False
    ends = np.array(names, float).reshape(2, -1)
    as_varied = 2 * len(np.unique(thirds)) > min(len(np.unique(column)) for column in ends)
    as_large = np.median(ends) / 2 <= np.median(thirds) and thirds.max() <= 2 * ends.max() + 2
    # A group does not list a node twice.
    return bool(as_varied and as_large and np.mean(ends == thirds) < 0.02 and np.ptp(thirds) > 0)


def _commented_header(table: Table, options: GraphOptions) -> Row | None:
    """Return headings in the comment above the data, if they put the weight in another column."""
    first = table.head[0]
    with closing(table.source.lines()) as lines:
        line, text = max(takewhile(lambda one: one[0] < first.line, lines), default=(0, ""))
    text = text.strip("#% \t\r\n")
    cells = re.split(r" *[,;\t] *" if re.search(r"[,;\t]", text) else " +", text)
    if not (len(cells) == len(first.cells) > 2 and identifies_ends(cells)):
        return None
    columns = named_columns(cells, wanted=options.weight)
    if columns.weight is None and is_number(first.cells[2]) and options.weighted:
        table.source.note(f"the weights were read from {cells[2]!r}.")
    is_usual = columns[2:] == (0, 1, 2) and options.weight is None
    return None if columns.weight is None or is_usual else Row(line, cells)


def _header_position(head: list[Row]) -> int | None:
    top = head[0].cells
    if top[not top[0] :] in _NUMBERED and len(head) > 1:
        ends = (cell for row in head[1:] for cell in row.cells[:2])
        if not top[0] or not any(map(is_number, ends)):
            return 0
    for position, (_, cells) in enumerate(head[:TITLE_ROWS]):
        below = [row.cells for row in head[position + 1 :] if row.cells != cells]
        mentioned = {cell for row in below for cell in row}
        # Words such as `start` or `node1` could be node names. If so, they recur in later rows.
        if len(cells) < 2 or not mentioned.isdisjoint(filter(None, cells)):
            if cells[0] and cells[0] in mentioned:
                return None  # The edges have begun.
            continue
        headed = names_both_ends(cells) or "weight" in map(column_key, cells)
        headed |= len(cells) > 2 and column_key(cells[1]) in _RELATIONS
        if headed or _is_nouns(cells, mentioned) or _lies_above_numbers(cells, below):
            return position
    return None


def _is_nouns(cells: list[str], mentioned: set[str]) -> bool:
    def stem(cell: str) -> str:
        return column_key(cell).rstrip("0123456789")

    ends = [cell for cell in cells if cell][:2]
    nouns = all(_NOUN.fullmatch(column_key(cell)) for cell in ends)
    return nouns and stem(ends[0]) not in map(stem, mentioned)


def _lies_above_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row of words lies above numeric endpoints or above numeric weights."""

    def numeric(column: int) -> bool:
        return bool(below) and all(len(row) > column and is_number(row[column]) for row in below)

    if any(map(is_number, cells)):
        return False
    if numeric(0) and numeric(1):
        return True
    # A first edge with a mistyped weight must stay an error.
    weighted = len(cells) > 2 and numeric(2) and cells[2].lower() not in ("nan", "inf", "na")
    return weighted and (find_column(cells, WEIGHT_HEADINGS) is not None or len(below) > 3)


def _first_row_is_unique(head: list[Row]) -> bool:
    """Tell whether the first row's names are words that no other row repeats."""
    first = head[0].cells[:2]
    others = [cell for row in head[1:] for cell in row.cells[:2]]
    return bool(others) and not any(is_number(cell) or cell in others for cell in first)
