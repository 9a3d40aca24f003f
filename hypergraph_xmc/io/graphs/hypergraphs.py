"""Hypergraphs: from lines of text, collections, incidence matrices and HIF files.

HIF, the Hypergraph Interchange Format, is JSON with lists of incidences, nodes and edges.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import canonical, with_values
from hypergraph_xmc.io.graphs.edges import (
    Edges,
    GraphOptions,
    check_weights,
    counted,
    edges_of_ids,
    entries_of,
    first_mentions,
)
from hypergraph_xmc.io.graphs.lookalikes import note_lookalikes
from hypergraph_xmc.io.tables.grids import Dialect, grid_of
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError

_BRACKETS = "{}", "[]", "()"
Record = dict[str, Any]


def with_hyperedges(
    nodes: Edges, groups: np.ndarray, members: np.ndarray, weights: np.ndarray, notes: list[str]
) -> Edges:
    """Return the nodes with `members[i]` in hyperedge `groups[i]`. Each hyperedge has a weight."""
    shape = len(weights), len(nodes.names)
    listed = canonical(
        csr_array((np.ones(len(members)), (groups, members)), shape), float, "groups"
    )
    sizes = np.diff(listed.indptr)
    notes += counted(
        {
            "empty hyperedges dropped": np.sum(sizes == 0),
            "hyperedges of one node dropped, while the node stays": np.sum(sizes == 1),
            "hyperedges of weight 0 dropped": np.sum((sizes > 1) & (weights == 0)),
            "nodes that a hyperedge lists again, counted once": len(members) - listed.nnz,
        }
    )
    hyperedges = with_values(listed, np.repeat(weights, sizes))[(sizes > 1) & (weights > 0)]
    none = np.empty(0, np.int32)
    return replace(nodes, sources=none, targets=none, weights=None, hyperedges=hyperedges)


def hypergraph_of_sets(groups: Iterable[Iterable[Hashable]] | Mapping, notes: list[str]) -> Edges:
    """Return the hypergraph of some collections of nodes, or of a mapping's values."""
    listed = [
        _in_order(group) for group in (groups.values() if isinstance(groups, Mapping) else groups)
    ]
    nodes, members = edges_of_ids([node for group in listed for node in group])
    numbers = np.repeat(np.arange(len(listed)), list(map(len, listed)))
    return with_hyperedges(nodes, numbers, members, np.ones(len(listed)), notes)


def _in_order(group: Any) -> Sequence[Hashable]:
    if isinstance(group, str) or not np.iterable(group):
        raise InputError(f"A hyperedge must be a collection of nodes, unlike {group!r}.")
    # The order of a set changes from one process to the next, and must not reach the result.
    return sorted(group, key=str) if isinstance(group, set | frozenset) else list(group)


def hypergraph_of_rows(matrix: Any, names: Sequence[str] | None, notes: list[str]) -> Edges:
    """Return the hypergraph that has a hyperedge for each row, such as an example's labels."""
    groups, members, _ = entries_of(matrix)
    height, width = np.shape(matrix)
    nodes = Edges(names or list(map(str, range(width))), groups, members, numbered=not names)
    return with_hyperedges(nodes, groups, members, np.ones(height), notes)


def hypergraph_of_incidence(edges: Edges, notes: list[str]) -> Edges:
    """Convert a two-mode network to a hypergraph whose hyperedges are the second side's nodes."""
    assert edges.sides is not None
    sides, is_present = edges.sides, np.ones(len(edges.sources), bool)
    if edges.weights is not None:
        check_weights(edges, edges.weights)
        if np.any(edges.weights < 0):
            raise InputError("A hypergraph cannot have negative weights. Try --two-mode.")
        is_present = edges.weights > 0
        if np.any(edges.weights[is_present] != 1):
            notes.append("An incidence has a value other than 1. Any such value was read as 1.")
    ends = np.stack([edges.sources, edges.targets])[:, is_present]
    members, groups = np.where(sides[ends[0]], ends[::-1], ends)
    kept = np.flatnonzero(~sides).tolist()
    names = [edges.names[node] for node in kept]
    ids = None if edges.ids is None else [edges.ids[node] for node in kept]
    # The names were prefixed with their side. Hyperedges have no names, so the prefix can go.
    if edges.ids is edges.names:
        names, ids = [name.partition(":")[2] for name in names], None
    attributes = edges.attributes_of(kept)
    numbered = names == list(map(str, range(len(names))))
    nodes = Edges(names, members, groups, numbered=numbered, attributes=attributes, ids=ids)
    groups, members = (np.cumsum(sides) - 1)[groups], (np.cumsum(~sides) - 1)[members]
    return with_hyperedges(nodes, groups, members, np.ones(sides.sum()), notes)


def read_hyperedges(source: Source, options: GraphOptions) -> Edges:
    """Read one group per row. A row may stand in brackets, as Python prints a set or a list."""
    grid = grid_of(source, Dialect(ragged=True))
    rows = [row.cells for row in grid.rows(grid.head[0].line)][bool(options.header) :]
    if all(cells[0][:1] + cells[-1][-1:] in _BRACKETS for cells in rows):
        rows = [[cell.strip("{}[]()' ") for cell in cells] for cells in rows]
    blank = sum(not text.strip(",;|") for text in source.stripped_lines()) if grid.delimiter else 0
    groups = [[cell for cell in cells if cell] for cells in rows] + [[]] * blank
    edges = hypergraph_of_sets(groups, source.notes)
    note_lookalikes(source, edges.names)
    return edges


def read_hif(source: Source, _: GraphOptions) -> Edges:
    """Read the hyperedges with their weights, and the nodes with their attributes."""
    with source.text() as stream:
        text = stream.read()
    try:
        content, end = json.JSONDecoder().raw_decode(text.lstrip())
    except json.JSONDecodeError as error:
        raise source.error(f"is not valid JSON: {error.msg}.", error.lineno) from error
    if not isinstance(content, dict) or "incidences" not in content:
        raise source.error(
            "is JSON with no list of 'incidences', which is not read. The only JSON that is read "
            "as a graph is the Hypergraph Interchange Format. Export it as GraphML or as CSV."
        )
    if text.lstrip()[end:].strip():
        raise source.error("is not valid JSON: it goes on after its end.")
    with source.parsing("HIF"):
        return _hypergraph_of_hif(content, source)


def _hypergraph_of_hif(content: dict[str, Any], source: Source) -> Edges:
    incidences = _hif_records(content, "incidences", ("edge", "node"), source)
    node_records = _hif_records(content, "nodes", ("node",), source)
    edge_records = _hif_records(content, "edges", ("edge",), source)
    nodes, rows = edges_of_ids([record["node"] for record in node_records + incidences])
    note_lookalikes(source, nodes.names)
    groups, edge_ids = first_mentions(record["edge"] for record in edge_records + incidences)

    attributes: dict[str, dict[int, Any]] = defaultdict(dict)
    for row, record in zip(rows.tolist(), node_records, strict=False):
        own = {"weight": record["weight"]} if "weight" in record else {}
        for name, value in (own | record.get("attrs", {})).items():
            attributes[name][row] = value
    nodes.attributes = dict(attributes)

    weights = np.ones(len(edge_ids))
    weights[groups[: len(edge_records)]] = [_hif_weight(record, source) for record in edge_records]
    if content.get("network-type") == "directed":
        source.note("the directions of its hyperedges were ignored.")
    if any(record.get("weight", 1) != 1 for record in incidences):
        source.note("the weights of its incidences were ignored. Those of its edges count.")
    members = rows[len(node_records) :]
    return with_hyperedges(nodes, groups[len(edge_records) :], members, weights, source.notes)


def _hif_records(
    content: dict[str, Any], kind: str, keys: tuple[str, ...], source: Source
) -> list[Record]:
    records = content.get(kind, [])
    for number, record in enumerate(records, 1):
        for key in keys:
            value = record.get(key) if isinstance(record, dict) else None
            if value == "" or not isinstance(value, str | int | float):
                raise source.error(f"entry {number:,} of its {kind} needs an id under {key!r}.")
    return records


def _hif_weight(record: Record, source: Source) -> float:
    weight = record.get("weight", record.get("attrs", {}).get("weight", 1))
    if isinstance(weight, str):
        raise source.error(
            f"the weight {weight!r} of edge {record['edge']!r} is text. Write it without quotes."
        )
    if not (isinstance(weight, int | float) and 0 <= weight < np.inf):
        raise source.error(
            f"the weight {weight!r} of edge {record['edge']!r} is not a finite number of 0 or more."
        )
    return weight
