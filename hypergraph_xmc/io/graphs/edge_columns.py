"""The roles of the columns in a table of edges."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from hypergraph_xmc.io.graphs.attributes import SIGN_HEADINGS, TIME_HEADINGS, weight_candidates
from hypergraph_xmc.io.graphs.edges import GraphOptions
from hypergraph_xmc.io.tables.cells import NUMBERS, column_key, is_number, kind_of, signs_of
from hypergraph_xmc.io.tables.grids import Dialect
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Opening, Table, open_table

Pair = tuple[int, int]

_END_STEMS = "source target,from to,src dst,src dest,head tail,child parent,origin destination"
_END_STEMS += ",origin dest,sender recipient,sender receiver,follower followee,citing cited"
_END_STEMS += ",ego alter,subject object,start end"
_ENDINGS = "", "id", "node", "nodeid", "name", "label"
# Alone, `start` and `end` may be times.
_END_HEADINGS = [
    (source + ending, target + other)
    for source, target in map(str.split, _END_STEMS.split(","))
    for ending, other in [*zip(_ENDINGS, _ENDINGS, strict=True), ("", "id"), ("id", "")]
    if ending or source != "start"
]
# The marks that tell twin headings apart, as in `node1` and `node2`, or `u` and `v`.
_TWIN_MARKS = ("1", "2"), ("a", "b"), ("u", "v"), ("h", "t"), ("s", "t"), ("i", "j")
_LAYER_HEADINGS = tuple("layer relation predicate relationship interaction type".split())
_DIRECTIONS = {"directed": True, "undirected": False, "mutual": False, "true": True, "false": False}
# The seconds from 1970 to about 1980, and the first year that a network may have.
_EARLIEST_SECOND, _EARLIEST_YEAR = 3e8, 1800
_ROWS_TO_COMPARE = 20_000
# With fewer rows than this, weights may rise, or resemble the nodes, by chance.
FEW_ROWS = 20


class EdgeRoles(NamedTuple):
    """The column that holds each part of an edge."""

    source: int
    target: int
    weight: int | None = None
    time: int | None = None
    layer: int | None = None
    direction: int | None = None
    sign: int | None = None


def _words(heading: str) -> list[str]:
    return [
        word.lower() for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*", heading)
    ]


def headed_ends(headings: Sequence[str]) -> list[Pair]:
    """Return the pairs that are headed like ends. Of two with one stem, only the first counts."""
    # Neo4j adds the kind of node, as in `:START_ID(Person)`.
    keys = [column_key(re.sub(r"^(:.*)\(.*", r"\1", heading)) for heading in headings]
    found: dict[str, Pair] = {}
    for source, target in _END_HEADINGS:
        if source in keys and target in keys:
            found.setdefault(source[:3], (keys.index(source), keys.index(target)))
    return [found["sou"]] if "sou" in found else list(found.values())


def _twins(headings: Sequence[str]) -> list[Pair]:
    """Return the pairs of headings such as `node1` and `node2`, unless there is a `node3`."""
    places = {tuple(_words(heading)): at for at, heading in enumerate(headings)}
    return [
        (at, places[twin])
        for words, at in places.items()
        for first, second in _TWIN_MARKS
        for mark in (spot for spot, word in enumerate(words) if word == first)
        if words != ("1",)
        and (twin := (*words[:mark], second, *words[mark + 1 :])) in places
        and not any((*words[:mark], third, *words[mark + 1 :]) in places for third in "3c")
    ]


def names_both_ends(headings: Sequence[str]) -> bool:
    """Tell whether some headings show which two columns are the ends."""
    return bool(headed_ends(headings) or _twins(headings))


def _is_standard(cells: list[str]) -> bool:
    """Tell whether a row has usual headings. Twins such as `P1` and `P2` may be nodes."""
    has_twins = any(len(cells[one]) > 4 for one, _ in _twins(cells)) and len(cells) > 2
    is_headed = headed_ends(cells) or has_twins or "weight" in map(column_key, cells[1:])
    return bool(is_headed) and all(kind_of(cell) in ("word", "empty") for cell in cells)


_DIALECT = Dialect(
    _is_standard, advice=" Rows of any length need --format adjlist or --format hyperedges."
)


def is_edge_header(opening: Opening) -> bool | None:
    """Tell whether the first row heads edges or a matrix."""
    top, below, shown = opening
    cells = {cell for row in below for cell in row}
    side = {row[0] for row in below}
    if len(side) > 1 and side <= {*top} and all(kind_of(cell) != "word" for cell in cells - side):
        return all(kind_of(cell) == "word" for cell in side) or shown  # It heads a matrix.
    if "weight" in map(column_key, top[2:]) or {"source", "target"} <= {*map(column_key, top)}:
        return shown
    # A row is an edge if its names recur, or differ from later ones only in their digits.
    forms = {*map(form_of, cells)}
    if top[0] and any(form_of(cell) in forms for cell in top if kind_of(cell) == "word"):
        return False
    has_twins = any(len(top[one]) > 1 or top[one] == "u" for one, _ in _twins(top))
    return bool(below and has_twins) if shown is None else shown


def form_of(name: str) -> str:
    """Return what a name has in common with those that differ from it only in their numbers."""
    return re.sub(r"\d+", "0", name)


def open_edge_table(
    source: Source,
    header: bool | None,
    is_header: Callable[[Opening], bool | None] = is_edge_header,
) -> Table:
    """Open a table of edges or a matrix. A first row that may be an edge is read as one."""
    return open_table(source, _DIALECT, header, is_header)


def is_unnamed(table: Table) -> bool:
    """Tell whether the columns have no headings, or only the numbers that programs give them."""
    named = [re.sub("^[VX]", "", heading) for heading in table.headings if heading]
    return any(named == [str(at + first) for at in range(len(named))] for first in (0, 1))


def edge_roles(table: Table, options: GraphOptions) -> EdgeRoles:
    """Give the columns their roles, or ask."""
    given = {
        role: table.place(role, value)
        for role in ("source", "target", "weight", "time", "layer")
        if (value := getattr(options, role)) is not None
    }
    if len({*given.values()}) < len(given):
        raise table.question(f"cannot use one column for two of: {', '.join(given)}.", [])
    free = [at for at in table.places if at not in given.values()]
    ends = ends_of(table, free, given.get("source"), given.get("target"))
    free = [at for at in free if at not in ends]
    direction = next((at for at in free if _holds_directions(table, at)), None)
    sign = next(iter(table.headed(SIGN_HEADINGS, free)), None)
    free = [at for at in free if at not in (direction, sign)]
    times = table.headed(TIME_HEADINGS, free) + [at for at in free if _holds_times(table, at)]
    layers = table.headed(_LAYER_HEADINGS, free)
    weight = given.get("weight")
    if weight is None:
        free = [at for at in free if at not in times + layers]
        weight = _weight(table, free, ends) if options.weighted else _signed_weight(table, free)
    time, layer = (
        given.get("time", next(iter(times), None)),
        given.get("layer", next(iter(layers), None)),
    )
    return EdgeRoles(*ends, weight, time, layer, direction, sign)


def ends_of(
    table: Table, free: list[int], source: int | None = None, target: int | None = None
) -> Pair:
    """Return the only two among the `free` columns that can be the ends, or ask."""
    if source is not None and target is not None:
        return source, target
    known = [at for at in (source, target) if at is not None]
    for readings, is_telling in _readings(table, sorted(free + known)):
        if pairs := [pair for pair in readings if all(at in pair for at in known)]:
            if len(pairs) == 1 and is_telling:
                one, other = pairs[0]
                return (other, one) if source == other or target == one else (one, other)
            break
    choices: list[dict[str, Any]] = [{"source": one, "target": other} for one, other in pairs]
    if len(free) > 2 and all(table.kinds[at] in NUMBERS for at in free[1:]):
        choices.append({"two_mode": True, "format": "matrix"})
    if sum(table.kinds[at] == "decimal" for at in free) > 1:
        choices.append({"format": "points"})
    if len(free) > 2 and len({table.kinds[at] for at in free}) == 1:
        choices.append({"format": "hyperedges"} | ({"header": True} if table.is_headed else {}))
    if not choices:
        raise table.question("needs a source and a target column.", [])
    raise table.question("it is unclear which two columns hold the ends of an edge.", choices)


def _readings(table: Table, free: list[int]) -> Iterator[tuple[list[Pair], bool]]:
    """Yield the pairs that each kind of evidence suggests, and whether a lone one settles it."""
    kinds, unnamed = table.kinds, is_unnamed(table)
    nodal = [at for at in free if kinds[at] not in ("date", "decimal", "empty")]
    for pairs in (headed_ends(table.headings), _twins(table.headings)) if not unnamed else ():
        fitting = [pair for pair in pairs if {*pair} <= {*free}]
        # Twins such as the organisms of two genes may have one value throughout.
        varied = [(a, b) for a, b in fitting if len({*table.sample[a], *table.sample[b]}) > 1]
        fitting = varied or fitting
        yield [pair for pair in fitting if {*pair} <= {*nodal}] or fitting * (len(free) == 2), True
    others = table.headed(TIME_HEADINGS + _LAYER_HEADINGS + SIGN_HEADINGS)
    others += weight_candidates(table.headings)
    named = [at for at in free if table.headings[at]]
    left = [at for at in (named if len(named) > 1 else free) if at not in others]
    if len(left) > 2:
        left = [at for at in left if at in nodal and not _holds_times(table, at)] or left
    is_of_nodes = table.keys[:2] in (["id", "label"], ["id", "name"])
    if is_of_nodes and _is_distinct(table.sample[0]) and not _sharing(table, left):
        raise table.source.error(
            "is a table of nodes, and has no edges. Give the table of edges, and this one with "
            "--nodes or --truth."
        )
    # Without headings, it is the custom that two ends come first, and then numbers.
    is_usual = unnamed and len(free) > 2 and left[:2] == free[:2] and _may_weigh(table, free[2])
    if len(left) == 2 or is_usual:
        yield [(left[0], left[1])], True
    sharing = _sharing(table, left)
    counts = {at: len({*table.sample[at]}) for at in left if not _is_id(table, at)}
    # Columns such as two towns share their values too, but they have fewer than the nodes have.
    is_finest = all(
        max(counts.values(), default=0) <= len({*table.sample[a], *table.sample[b]})
        for a, b in sharing
    )
    # Rows of unnamed columns may be groups, unless the other columns repeat a few values.
    is_plain = all(
        not _is_distinct(table.sample[at]) for at in counts if at not in sum(sharing, ())
    )
    yield sharing, is_finest and (is_plain or not unnamed)
    if len(counts) == 2:
        yield list(combinations(counts, 2)), True
    yield list(combinations((list(counts) if len(counts) > 1 else left)[:8], 2)), False


def _sharing(table: Table, places: list[int]) -> list[Pair]:
    """Return the pairs of columns that share many values, and yet differ in most rows."""
    cells = dict(
        zip(
            places[:40],
            (one.texts() for one in table.read(places[:40], _ROWS_TO_COMPARE)),
            strict=True,
        )
    )
    values = {at: {*own} - {""} for at, own in cells.items()}

    def share(one: int, other: int) -> bool:
        shared, sizes = (
            len(values[one] & values[other]),
            sorted(map(len, (values[one], values[other]))),
        )
        # Small numbers recur in any column.
        needed = (sum(sizes) - shared) / 2 if table.kinds[one] == "integer" else sizes[0] / 4
        is_alike = shared >= max(needed, 1)
        return is_alike and 2 * sum(map(str.__eq__, cells[one], cells[other])) < len(cells[one])

    return [pair for pair in combinations(cells, 2) if share(*pair)]


def _weight(table: Table, free: list[int], ends: Pair) -> int | None:
    """Return the column of weights, if there is one, or ask."""
    if is_unnamed(table):
        found = [at for at in free if at == max(ends) + 1 and _may_weigh(table, at)]
        if not (found and _may_be_times(table, found[0])):
            return next(iter(found), None)
        problem = f"its column {table.name(found[0])} may hold weights or times."
        raise table.question(problem, [{"weight": found[0]}, {"time": found[0]}])
    headed = [at for at in weight_candidates(table.headings) if at in free]
    if exact := [at for at in headed if table.keys[at].startswith("weight")]:
        return exact[0]
    numeric = [at for at in free if table.kinds[at] in NUMBERS]
    if len(headed := [at for at in headed if at in numeric]) == 1:
        return headed[0]
    # Twin columns describe the two ends.
    twins = {at for pair in _twins(table.headings) + headed_ends(table.headings) for at in pair}
    varied = (at for at in numeric if len({*table.sample[at]}) > 1)
    if not (found := headed or [at for at in varied if at not in twins and not _is_id(table, at)]):
        return None
    problem = "it is unclear whether a column of numbers holds the weights."
    raise table.question(problem, [*({"weight": at} for at in found[:6]), {"weighted": False}])


def _signed_weight(table: Table, free: list[int]) -> int | None:
    """Return the column of weights if some are negative, for their signs alone."""
    likely = free[:1] if is_unnamed(table) else weight_candidates(table.headings)
    places = [at for at in likely if at in free and table.kinds[at] in NUMBERS]
    signed = (at for at in places if -1 in signs_of({*table.read([at])[0].cells}))
    return next(signed, None)


def _may_weigh(table: Table, at: int) -> bool:
    """Tell whether a column holds numbers, or networkx's attributes."""
    cells = table.sample[at]
    return table.kinds[at] == "empty" or any(map(is_number, cells)) or cells[0].startswith("{")


def _is_distinct(cells: list[str]) -> bool:
    return len({*cells}) == len(cells)


def _is_id(table: Table, at: int) -> bool:
    """Tell whether a column numbers the rows."""
    cells = table.sample[at]
    is_counted = len(cells) > 2 and cells in (
        [str(row + first) for row in range(len(cells))] for first in (0, 1)
    )
    is_named = not {"id", "suid", "key", "index"}.isdisjoint(_words(table.headings[at])[-1:])
    return _is_distinct(cells) and (is_named or is_counted)


def _integers(table: Table, at: int) -> list[float]:
    cells = table.sample[at]
    return list(map(float, cells)) if all(map(str.isdecimal, cells)) else []


def rises(values: Sequence[float]) -> bool:
    """Tell whether some values rise, and never fall."""
    return len(values) > 1 and values[0] < values[-1] and all(a <= b for a, b in pairwise(values))


def _holds_times(table: Table, at: int) -> bool:
    """Tell whether a column holds dates, or seconds since 1970 that rise."""
    values = _integers(table, at)
    is_narrow = rises(values) and values[0] > _EARLIEST_SECOND and values[-1] < 2 * values[0]
    # The first two columns may hold sorted ids.
    return table.kinds[at] == "date" or (is_narrow and at > 1)


def _may_be_times(table: Table, at: int) -> bool:
    """Tell whether some whole numbers rise, or lie in a narrow range far from 0, as years do."""
    values = _integers(table, at)
    is_narrow = len({*values}) > 1 and _EARLIEST_YEAR < min(values) > 0.9 * max(values)
    return is_narrow or (len(values) >= FEW_ROWS and len({*values}) > 2 and rises(values))


def _holds_directions(table: Table, at: int) -> bool:
    """Tell whether a column says of each edge whether it is directed, as Gephi's `Type` does."""
    words = {*map(column_key, table.sample[at])} - {""}
    is_meant = table.keys[at] == "directed" or words.isdisjoint(("true", "false"))
    return table.is_headed and bool(words) and words <= _DIRECTIONS.keys() and is_meant


def is_arc(cell: object) -> bool:
    """Tell whether a cell of the column of directions says that its edge is directed."""
    return _DIRECTIONS.get(column_key(str(cell)), False)
