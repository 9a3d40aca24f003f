"""Two-mode networks, in which every edge joins a node of one kind to a node of another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, entries_of
from hypergraph_xmc.runtime.errors import InputError

# Networkx and igraph mark a node's side by these attributes.
_SIDE_ATTRIBUTES = "bipartite", "type"


def edges_of_biadjacency(
    matrix: Any, rows: Sequence[Any] | None = None, columns: Sequence[Any] | None = None
) -> Edges:
    """Return the edges between a matrix's rows and its columns. Unnamed ones count from 0."""
    sources, targets, weights = entries_of(matrix)
    height, width = np.shape(matrix)
    first, second = (
        range(height) if rows is None else rows,
        range(width) if columns is None else columns,
    )
    return _between(first, second, ("row", "column"), sources, targets, weights)


def with_ends_apart(edges: Edges, *headings: str) -> Edges:
    """Treat sources and targets as two separate sets of nodes, even where names coincide."""
    kinds = headings if len({*headings} - {""}) == 2 else ("left", "right")
    first, sources = np.unique(edges.sources, return_inverse=True)
    second, targets = np.unique(edges.targets, return_inverse=True)
    ids = edges.names if edges.ids is None else edges.ids
    first_ids, second_ids = [ids[node] for node in first], [ids[node] for node in second]
    apart = _between(first_ids, second_ids, kinds, sources, targets, edges.weights)
    return replace(apart, values=edges.values, time=edges.time, layer=edges.layer)


def with_marked_sides(edges: Edges) -> Edges:
    """Take the sides from an attribute, if it has two values and every edge joins both."""
    for name in _SIDE_ATTRIBUTES:
        values = [*edges.attributes.get(name, {}).values()]
        if len(values) == len(edges.names) and {*map(str, values)} in (
            {"0", "1"},
            {"False", "True"},
        ):
            sides = np.array([str(value) in ("1", "True") for value in values])
            if np.all(sides[edges.sources] != sides[edges.targets]):
                return replace(edges, sides=sides)
    return edges


def check_two_mode(edges: Edges) -> None:
    """Refuse an input that should have two sides, and does not say which node is on which."""
    if edges.sides is None:
        raise InputError(
            "This graph does not mark its two kinds of node. Give each node an attribute "
            "'bipartite' of 0 or 1, such that every edge joins a 0 and a 1, or drop --two-mode."
        )


def note_on_sides(edges: Edges) -> str:
    """Say how many nodes each side has, and show a name of each."""
    assert edges.sides is not None
    first, second = (
        f"{len(side):,} nodes such as {edges.names[side[0]]!r}" if len(side) else "no node"
        for side in (np.flatnonzero(~edges.sides), np.flatnonzero(edges.sides))
    )
    return f"This is a two-mode network, with {first} on one side and {second} on the other."


def _between(
    first: Sequence[Any],
    second: Sequence[Any],
    kinds: Sequence[str],
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
) -> Edges:
    """Build a two-mode network. If the sides share a name, all names get their kind as a prefix."""
    ids = [*first, *second]
    sides = np.arange(len(ids)) >= len(first)
    names = list(map(str, ids))
    if not {*names[: len(first)]}.isdisjoint(names[len(first) :]):
        ids = names = [
            f"{kinds[side]}:{name}" for side, name in zip(sides.tolist(), names, strict=True)
        ]
    return Edges(names, sources, targets + len(first), weights, sides=sides, ids=ids)
