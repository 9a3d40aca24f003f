"""The Hypergraph Interchange Format (HIF): JSON with lists of incidences, nodes and edges."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, edges_of_ids, first_mentions
from hypergraph_xmc.io.graphs.groups import with_groups
from hypergraph_xmc.io.graphs.lookalikes import note_lookalikes
from hypergraph_xmc.io.graphs.wishes import Wishes
from hypergraph_xmc.io.tables.numbers import is_weight
from hypergraph_xmc.io.tables.source import Source

Record = dict[str, Any]


def read_hif(source: Source, _: Wishes) -> Edges:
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
        return _hypergraph(content, source)


def _hypergraph(content: dict[str, Any], source: Source) -> Edges:
    incidences = _records(content, "incidences", ("edge", "node"), source)
    node_records = _records(content, "nodes", ("node",), source)
    edge_records = _records(content, "edges", ("edge",), source)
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
    weights[groups[: len(edge_records)]] = [_weight(record, source) for record in edge_records]
    if content.get("network-type") == "directed":
        source.note("the directions of its hyperedges were ignored.")
    if any(record.get("weight", 1) != 1 for record in incidences):
        source.note("the weights of its incidences were ignored. Those of its edges count.")
    members = rows[len(node_records) :]
    return with_groups(nodes, groups[len(edge_records) :], members, weights, source.notes)


def _records(
    content: dict[str, Any], kind: str, keys: tuple[str, ...], source: Source
) -> list[Record]:
    records = content.get(kind, [])
    for number, record in enumerate(records, 1):
        for key in keys:
            value = record.get(key) if isinstance(record, dict) else None
            if value == "" or not isinstance(value, str | int | float):
                raise source.error(f"entry {number:,} of its {kind} needs an id under {key!r}.")
    return records


def _weight(record: Record, source: Source) -> float:
    weight = record.get("weight", record.get("attrs", {}).get("weight", 1))
    if isinstance(weight, str):
        raise source.error(
            f"the weight {weight!r} of edge {record['edge']!r} is text. Write it without quotes."
        )
    if not (isinstance(weight, int | float) and is_weight(weight)):
        raise source.error(
            f"the weight {weight!r} of edge {record['edge']!r} is not a finite number of 0 or more."
        )
    return weight
