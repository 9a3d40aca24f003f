"""Edges as a reader found them, and the one rule that makes a `Graph` of them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.names import checked_names, first_spellings, is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import table_of
from hypergraph_xmc.io.graphs.adjacency import adjacency_of
from hypergraph_xmc.io.tables.numbers import is_weight
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError


@dataclass
class Edges:
    """Edges between positions in `names`, with their repeats and self-loops.

    Attributes:
        directed: Whether the input says that it is directed.
        numbered: Whether the input has no names, so that `names` are row numbers from 0.
        mirrored: Whether the format lists each undirected edge in both directions.
        distinct: Whether the reader has made sure that the names differ.
        attributes: For each node attribute, its value at the nodes that have it.
    """

    names: Sequence[str]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    numbered: bool = False
    mirrored: bool = False
    distinct: bool = False
    truth: Truth | None = None
    attributes: dict[str, dict[int, Any]] = field(default_factory=dict)


def build_graph(edges: Edges, *, directed: bool, weighted: bool, notes: list[str]) -> Graph:
    """Drop self-loops and edges of weight 0; of an edge's repeats, keep the largest weight."""
    limits.check_size("edges", len(edges.sources), limits.EDGES)
    sources, targets = edges.sources, edges.targets
    count = len(edges.names)
    weights = edges.weights if weighted else None
    kept = sources != targets
    dropped = {"self-loops dropped": len(kept) - np.count_nonzero(kept)}
    if weights is not None:
        _check_weights(edges, weights)
        dropped["edges of weight 0 dropped"] = np.count_nonzero(kept & (weights == 0))
        kept &= weights > 0
    if not kept.all():
        sources, targets = sources[kept], targets[kept]
        weights = None if weights is None else weights[kept]
    adjacency = adjacency_of(sources, targets, weights, count, directed=directed)
    if not edges.mirrored:
        distinct = adjacency.nnz if directed else adjacency.nnz // 2
        dropped["repeated edges merged, keeping the largest weight"] = len(sources) - distinct
    counted = [f"{what.capitalize()}: {number:,}." for what, number in dropped.items() if number]
    names = tuple(edges.names) if edges.distinct else checked_names(edges.names, count, "node")
    parts = edges.truth, (*notes, *counted), table_of(edges.attributes, count)
    return Graph._of_checked_parts(adjacency, names, directed, *parts)


def _check_weights(edges: Edges, weights: np.ndarray) -> None:
    wrong = np.flatnonzero(~is_weight(weights))
    if len(wrong):
        ends = edges.names[edges.sources[wrong[0]]], edges.names[edges.targets[wrong[0]]]
        raise InputError(
            f"The edge from {ends[0]!r} to {ends[1]!r} has weight {weights[wrong[0]]}, which is "
            "not a finite number of 0 or more. Correct it, or pass --unweighted to ignore weights."
        )


def edges_of_matrix(matrix: Any, names: Sequence[str] | None = None) -> Edges:
    """Return the edges of a square matrix, sparse or dense."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, but this one has shape {shape}. "
            "Give an edge list as a list of tuples, a DataFrame or a file."
        )
    limits.check_size("nodes", shape[0], limits.NODES)
    entries = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, float))
    if entries.dtype.kind == "c":
        raise InputError("An adjacency matrix must hold real numbers.")
    stored = entries.data != 0
    numbered = names is None
    names = tuple(map(str, range(shape[0]))) if names is None else names
    sources, targets = entries.row[stored], entries.col[stored]
    weights = entries.data[stored].astype(np.float64)
    return Edges(names, sources, targets, weights, numbered=numbered, mirrored=True)


def first_mentions(values: Iterable[Hashable]) -> tuple[np.ndarray, list[Any]]:
    """Return each value's position among the distinct values, and those as they were first met."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], np.int32), [*codes]


def edges_of_codes(ends: np.ndarray, mentioned: list[str]) -> Edges:
    """Return the edges whose ends alternate in `ends`, as positions among distinct names.

    Nodes keep the order of their first mention, unless all are integers, which are sorted.
    """
    respelled = first_spellings(mentioned)
    names = [name for name in mentioned if name not in respelled]
    if all(map(is_plain_integer, names)):
        names.sort(key=lambda name: (len(name), name))
    if names != mentioned:
        position_of = positions_of(names)
        positions = [position_of[respelled.get(name, name)] for name in mentioned]
        ends = np.array(positions, np.int32)[ends]
    return Edges(names, ends[::2], ends[1::2], distinct=True)
