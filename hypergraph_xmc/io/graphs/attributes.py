"""Collecting nodes and edges with their attributes, and giving those their roles."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from hypergraph_xmc.data.node_table import table_of
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, as_weights, with_directions
from hypergraph_xmc.io.graphs.two_mode import with_marked_sides
from hypergraph_xmc.io.tables.cells import column_key, signs_of
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError

Values = Mapping[Any, Any]
WEIGHT_HEADINGS = tuple(
    "weight weights edgeweight value count strength score combinedscore frequency freq rating w wt "
    "correlation".split()
)
SIGN_HEADINGS = "sign", "signs"
TIME_HEADINGS = tuple("time timestamp date datetime t ts year month week day timeset".split())
# Other programs write these for their own use.
_BOOKKEEPING = "", "id", "edgeid", "key", "networkxkey", "suid", "rootindex"


class EdgeCollector:
    """Collects nodes and edges in any order. Nodes that appear only in edges are numbered last."""

    def __init__(
        self, options: GraphOptions, note: Callable[[str], None], *, directed: bool
    ) -> None:
        self._options, self._note, self._directed = options, note, directed
        self._positions: dict[Hashable, int] = {}
        self._node_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self._edge_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self._ends: list[Hashable] = []
        self._is_arc: list[bool] = []

    def __contains__(self, node: Hashable) -> bool:
        return node in self._positions

    def position(self, node: Hashable) -> int:
        """Return a node's position, and assign the next one if the node is new."""
        return self._positions.setdefault(node, len(self._positions))

    def add_node(self, node: Hashable, values: Values) -> None:
        """List a node with its attributes."""
        _enter(self._node_values, self.position(node), values)

    def add_edge(self, source: Hashable, target: Hashable, values: Values, *, is_arc: bool) -> None:
        """List an edge with its attributes."""
        _enter(self._edge_values, len(self._is_arc), values)
        self._ends += source, target
        self._is_arc.append(is_arc)

    def edges(self) -> Edges:
        """Return all that was listed, with the nodes named by their ids."""
        ends = np.array(list(map(self.position, self._ends)), np.int32)
        ids = list(self._positions)
        edges = Edges(list(map(str, ids)), ends[::2], ends[1::2], None, self._directed, ids=ids)
        edges = with_edge_values(edges, self._edge_values, self._options, self._note)
        edges.attributes = dict(self._node_values)
        return with_marked_sides(with_directions(edges, np.array(self._is_arc, bool)))


def _enter(columns: dict[str, dict[int, Any]], row: int, values: Values) -> None:
    for name, value in values.items():
        if value is not None:
            columns[str(name)][row] = value


def named_by_labels(edges: Edges, source: Source) -> Edges:
    """Name the nodes by their labels, if each has its own. The file's ids stay in `edges.ids`."""
    for key in ("label", "name", "Label", "Name"):
        labels = [str(label) for label in edges.attributes.get(key, {}).values()]
        if len(set(labels) - {""}) == len(edges.names):
            edges.names = [str(edges.attributes[key][node]) for node in range(len(labels))]
            return edges
    if "label" in edges.attributes:
        source.note("some labels are missing or repeated, so nodes are named by their ids.")
    return edges


def weight_candidates(headings: Sequence[str], wanted: str | None = None) -> list[int]:
    """Return the columns that are headed like a weight, the likeliest first."""
    if wanted is not None:
        if wanted not in headings:
            known = f" They have: {', '.join(headings)}." if headings else ""
            raise InputError(f"The edges have no column or attribute named {wanted!r}.{known}")
        return [headings.index(wanted)]
    keys = list(map(column_key, headings))
    exact = (at for name in WEIGHT_HEADINGS for at, key in enumerate(keys) if key == name)
    # As in `Weight (kg)`.
    return [*exact, *(at for at, cell in enumerate(headings) if re.match(r"(?i)weight\b", cell))]


def note_on_weights(
    chosen: str | None, ignored: Sequence[str], note: Callable[[str], None]
) -> None:
    """Say which attribute gave the weights, unless that is plain, and which others were unused."""
    if chosen is not None and not column_key(chosen).startswith("weight"):
        note(f"the weights were read from {chosen!r}.")
    if others := [name for name in ignored if column_key(name) not in _BOOKKEEPING]:
        note(
            f"these values of the edges were not used: {', '.join(others)}. To weigh the edges by "
            "one, name it with --weight."
        )


def with_edge_values(
    edges: Edges,
    columns: Mapping[str, Mapping[int, Any]],
    options: GraphOptions,
    note: Callable[[str], None],
) -> Edges:
    """Give roles to the edges' attributes, each of which holds its values by edge."""
    count, names = len(edges.sources), list(columns)
    time, layer = (
        None if wanted is None else names[weight_candidates(names, str(wanted))[0]]
        for wanted in (options.time, options.layer)
    )
    time = time or next((name for name in names if column_key(name) in TIME_HEADINGS), None)
    sign = next((name for name in names if column_key(name) in SIGN_HEADINGS), None)
    others = {name: columns[name] for name in names if name not in (time, layer, sign)}
    weight = options.weight or _weight_among(others, note if options.weighted else id)
    weights = None
    if weight is not None:
        own = columns[names[weight_candidates(names, weight)[0]]]
        weights = _weights(own, count, note) if options.weighted else _signs(own, count)
    if sign not in (None, weight):
        signs = _signs(columns[str(sign)], count)
        weights = signs if weights is None else np.abs(weights) * signs
    is_kept = (name != weight and column_key(name) != "networkxkey" for name in names)
    values = table_of(dict(compress(columns.items(), is_kept)), count)
    for role in {options.time and time, layer} - {None, *values}:
        raise InputError(f"An edge's {role!r} must be one value, and not also its weight.")
    time = time if time in values else None
    return replace(edges, weights=weights, values=values, time=time, layer=layer)


def _weight_among(columns: Mapping[str, Mapping[int, Any]], note: Callable[[str], Any]) -> Any:
    """Return the attribute that holds the weights. One like `score` must hold finite numbers."""
    names = list(columns)
    numbers = {name: _numbers(columns[name]) for name in names}

    def is_meant(name: str) -> bool:
        own = numbers[name]
        is_valid = own is not None and (name == "value" or bool(np.isfinite(own).all()))
        return is_valid or column_key(name) == "weight"

    candidates = [names[at] for at in weight_candidates(names)]
    chosen = next(filter(is_meant, candidates), None)
    likely = [name for name in names if numbers[name] is not None or name in candidates]
    note_on_weights(chosen, [name for name in likely if name != chosen], note)
    return chosen


def _weights(column: Mapping[int, Any], count: int, note: Callable[[str], None]) -> np.ndarray:
    if lacking := count - len(column):
        note(f"edges without a weight, which count as 1: {lacking:,}.")
    weights, given = np.ones(count), as_weights(list(column.values()))
    if given.ndim != 1:
        raise InputError("An edge's weight must be one number, and not a list.")
    weights[list(column)] = given
    return weights


def _signs(column: Mapping[int, Any], count: int) -> np.ndarray:
    signs = np.ones(count)
    signs[list(column)] = signs_of(column.values())
    return signs


def _numbers(column: Mapping[int, Any]) -> np.ndarray | None:
    """Return a column as numbers, or None. Numeric text counts, as OSMnx and Neo4j write it."""
    values = list(column.values())
    if any(isinstance(value, bool) for value in values):
        return None
    try:
        numbers = as_weights(values)
    except InputError:
        return None
    return numbers if numbers.ndim == 1 else None
