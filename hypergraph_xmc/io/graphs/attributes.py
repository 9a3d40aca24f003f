"""Collecting nodes and edges with their attributes, and choosing which one is the weight."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, as_weights, with_directions
from hypergraph_xmc.io.graphs.two_mode import with_marked_sides
from hypergraph_xmc.io.tables.cells import column_key, is_weight
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError

Values = Mapping[Any, Any]
WEIGHT_HEADINGS = tuple(
    "weight weights edgeweight value count strength score combinedscore frequency freq rating sign "
    "w wt".split()
)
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
        weights = chosen_weights(self._edge_values, len(self._is_arc), self._options, self._note)
        ids = list(self._positions)
        edges = Edges(list(map(str, ids)), ends[::2], ends[1::2], weights, self._directed, ids=ids)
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
            f"these values of the edges were ignored: {', '.join(others)}. To weigh the edges by "
            "one, name it with --weight."
        )


def chosen_weights(
    columns: Mapping[str, Mapping[int, Any]],
    count: int,
    options: GraphOptions,
    note: Callable[[str], None],
) -> np.ndarray | None:
    """Return the weights among some attributes, each of which holds its values by edge."""
    if not options.weighted:
        return None
    names = list(columns)
    numbers = {name: _numbers(columns[name]) for name in names}

    def is_meant(name: str) -> bool:
        """Tell whether to use a column. One like `score` is skipped if its values are invalid."""
        if options.weight or column_key(name) == "weight":
            return True
        values = numbers[name]
        return values is not None and (name == "value" or bool(is_weight(values).all()))

    candidates = [names[at] for at in weight_candidates(names, options.weight)]
    chosen = next(filter(is_meant, candidates), None)
    if not options.weight:
        likely = [name for name in names if numbers[name] is not None or name in candidates]
        note_on_weights(chosen, [name for name in likely if name != chosen], note)
    if chosen is None:
        return None
    if lacking := count - len(columns[chosen]):
        note(f"edges without a weight, which count as 1: {lacking:,}.")
    weights, given = np.ones(count), as_weights(list(columns[chosen].values()))
    if given.ndim != 1:
        raise InputError(f"An edge's {chosen!r} must be one number, and not a list.")
    weights[list(columns[chosen])] = given
    return weights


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
