"""`Edges`: what every graph reader returns, and its conversion to a `Graph`."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.hyperedges import pairs_of, too_large_to_list
from hypergraph_xmc.data.names import checked_names, first_spellings, is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import table_of
from hypergraph_xmc.io.tables.cells import is_weight, weight_fault
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_REPEATS = {
    "max": "without --duplicates sum, repeated edges are merged, keeping the largest weight",
    "sum": "repeated edges added up",
}
DUPLICATES = tuple(_REPEATS)
_EDGES_PER_THREAD = 1_000_000


class GraphOptions(NamedTuple):
    """The options of `load_graph` that reach the readers."""

    header: bool | None = None
    weighted: bool = True
    weight: str | None = None
    two_mode: bool = False
    source: str | int | None = None
    target: str | int | None = None
    time: str | int | None = None
    layer: str | int | None = None
    node_separator: str | None = None


DEFAULT_OPTIONS = GraphOptions()


@dataclass
class Edges:
    """Edges between positions in `names`, with their repeats and self-loops.

    Attributes:
        directed: Whether the input says that it is directed.
        two_way: In a directed graph, the edges that have no direction, and so go both ways.
        numbered: Whether the input has no names, so that `names` are row numbers from 0.
        mirrored: Whether the format lists each undirected edge in both directions.
        distinct: Whether the reader has made sure that the names differ.
        attributes: For each node attribute, its value at the nodes that have it.
        hyperedges, sides, ids: As in `Graph`. A hypergraph lists no edges.
        unused_features: A matrix that came with the input, and is trained on only if asked for.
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
    hyperedges: csr_array | None = None
    sides: np.ndarray | None = None
    ids: Sequence[Any] | None = None
    unused_features: Any = None
    two_way: np.ndarray | None = None

    def attributes_of(self, nodes: Sequence[int]) -> dict[str, dict[int, Any]]:
        """Return the attributes of some nodes, which are renumbered from 0."""
        return {
            name: {new: values[old] for new, old in enumerate(nodes) if old in values}
            for name, values in self.attributes.items()
        }


class Merging(NamedTuple):
    """The options for building a graph: directions, weights, and how repeated edges are merged."""

    directed: bool
    weighted: bool = True
    duplicates: str = "max"


def with_directions(edges: Edges, is_arc: np.ndarray) -> Edges:
    """Return a graph that is directed if any of its edges is."""
    if not len(is_arc):
        return edges
    is_mixed = is_arc.any() and not is_arc.all()
    return replace(edges, directed=bool(is_arc.any()), two_way=~is_arc if is_mixed else None)


def build_graph(edges: Edges, merging: Merging, notes: list[str], **more: Any) -> Graph:
    """Return the graph, with a note on each kind of thing dropped. `more` are further fields."""
    count, hyperedges, directed = len(edges.names), edges.hyperedges, merging.directed
    if hyperedges is None:
        adjacency, remarks = _merged(edges, merging)
    else:
        hyperedges = hyperedges if merging.weighted else (hyperedges > 0).astype(np.float64)
        adjacency, directed = pairs_of(hyperedges), False
        sampled = "hyperedges so large that only a sample of their pairs count as edges"
        remarks = counted({sampled: too_large_to_list(hyperedges).sum()})
    return Graph._of_checked_parts(
        adjacency=adjacency,
        names=tuple(edges.names) if edges.distinct else checked_names(edges.names, count, "node"),
        directed=directed,
        truth=edges.truth,
        notes=(*notes, *remarks),
        hyperedges=hyperedges,
        sides=edges.sides,
        ids=_storable(edges.ids, edges.names),
        **{"attributes": table_of(edges.attributes, count)} | more,
    )


def counted(counts: dict[str, Any]) -> list[str]:
    """Return a note for each count that is not 0."""
    return [f"{what.capitalize()}: {number:,}." for what, number in counts.items() if number]


def _storable(ids: Sequence[Any] | None, names: Sequence[str]) -> tuple[Any, ...] | None:
    """Return the ids if they differ from the names and a model file can hold them, else None."""

    def is_plain(value: Any) -> bool:
        if type(value) is tuple:
            return all(map(is_plain, value))
        return type(value) in (int, str) or (type(value) is float and math.isfinite(value))

    given = () if ids is None else ids
    plain = tuple(value.item() if isinstance(value, np.generic) else value for value in given)
    is_informative = plain != tuple(names) and len(set(plain)) == len(names)
    return plain if plain and is_informative and all(map(is_plain, plain)) else None


def _merged(edges: Edges, merging: Merging) -> tuple[csr_array, list[str]]:
    """Drop self-loops and edges of weight 0, and merge each edge's repeats."""
    limits.check_size("edges", len(edges.sources), limits.EDGES)
    sources, targets = edges.sources, edges.targets
    weights = edges.weights if merging.weighted else None
    kept = sources != targets
    dropped = {"self-loops dropped": len(kept) - np.count_nonzero(kept)}
    if weights is not None:
        check_weights(edges, weights)
        dropped["edges of weight 0 dropped"] = np.count_nonzero(kept & (weights == 0))
        kept &= weights > 0
    if merging.directed and edges.two_way is not None:
        back = edges.two_way
        sources, targets = np.append(sources, targets[back]), np.append(targets, sources[back])
        kept = np.append(kept, kept[back])
        weights = None if weights is None else np.append(weights, weights[back])
    if not kept.all():
        sources, targets = sources[kept], targets[kept]
        weights = None if weights is None else weights[kept]
    adds_up = merging.duplicates == "sum"
    merge = partial(_adjacency_of, sources, targets, weights, len(edges.names), adds_up=adds_up)
    if edges.mirrored and not merging.directed:
        adjacency, repeats = _symmetrised(merge(directed=True), adds_up)
    else:
        adjacency = merge(directed=merging.directed)
        repeats = len(sources) - (adjacency.nnz if merging.directed else adjacency.nnz // 2)
    if not np.isfinite(adjacency.data).all():
        raise InputError("The weights of a repeated edge add up to more than a number can hold.")
    return adjacency, counted(dropped | {_REPEATS[merging.duplicates]: repeats})


def _symmetrised(arcs: csr_array, adds_up: bool) -> tuple[csr_array, int]:
    """Symmetrise a matrix, and count the edges whose two directions have different weights."""
    back = csr_array(arcs.T)
    if not (unequal := arcs != back).nnz:
        return arcs, 0
    both_ways = (unequal * arcs.minimum(back)).count_nonzero() // 2
    return csr_array(arcs + back if adds_up else arcs.maximum(back)), int(both_ways)


def check_weights(edges: Edges, weights: np.ndarray) -> None:
    """Refuse a weight that is negative or not finite."""
    wrong = np.flatnonzero(~is_weight(weights))
    if len(wrong):
        ends = edges.names[edges.sources[wrong[0]]], edges.names[edges.targets[wrong[0]]]
        raise InputError(
            f"The edge from {ends[0]!r} to {ends[1]!r} has weight {weights[wrong[0]]}, which "
            + weight_fault(weights[wrong[0]])
        )


def edges_of_matrix(matrix: Any, names: Sequence[str] | None = None) -> Edges:
    """Return the edges of a square matrix, sparse or dense."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, but this one has shape {shape}. "
            "If its rows and columns are different kinds of node, pass --two-mode. "
            "Give an edge list as a list of tuples, a DataFrame or a file."
        )
    numbered = names is None
    sources, targets, weights = entries_of(matrix)
    names = tuple(map(str, range(shape[0]))) if names is None else names
    return Edges(names, sources, targets, weights, numbered=numbered, mirrored=True)


def entries_of(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, the columns and the values of a matrix's entries that are not 0."""
    limits.check_size("nodes", max(np.shape(matrix)), limits.NODES)
    entries = sparse.coo_array(matrix if sparse.issparse(matrix) else as_weights(matrix))
    if entries.dtype.kind == "c" or entries.ndim != 2:
        raise InputError("A graph's matrix must hold real numbers, in rows and columns.")
    stored = entries.data != 0
    return entries.row[stored], entries.col[stored], entries.data[stored].astype(np.float64)


def first_mentions(values: Iterable[Hashable]) -> tuple[np.ndarray, list[Any]]:
    """Return each value's index among the distinct values, and those in order of appearance."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], np.int32), [*codes]


def edges_of_ids(ids: Sequence[Any]) -> tuple[Edges, np.ndarray]:
    """Return the distinct nodes among any Python values, and the position of each value."""
    codes, mentioned = first_mentions(map(str, ids))
    names, positions = _in_order(codes, mentioned)
    own: list[Any] = list(names)
    for position, first in zip(*np.unique(positions, return_index=True), strict=True):
        own[position] = ids[first]
    return Edges(names, positions[::2], positions[1::2], distinct=True, ids=own), positions


def edges_of_codes(ends: np.ndarray, mentioned: list[str]) -> Edges:
    """Return the edges whose ends alternate in `ends`, as positions among distinct names."""
    names, ends = _in_order(ends, mentioned)
    return Edges(names, ends[::2], ends[1::2], distinct=True)


def _in_order(ends: np.ndarray, mentioned: list[str]) -> tuple[list[str], np.ndarray]:
    """Order the nodes by first mention, or by value if all are integers, and renumber the ends."""
    respelled = first_spellings(mentioned)
    names = [name for name in mentioned if name not in respelled]
    if all(map(is_plain_integer, names)):
        names.sort(key=lambda name: (len(name), name))
    if names != mentioned:
        position_of = positions_of(names)
        positions = [position_of[respelled.get(name, name)] for name in mentioned]
        ends = np.array(positions, np.int32)[ends]
    return names, ends


def as_weights(values: Any) -> np.ndarray:
    """Return some weights as floats."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"An edge weight is not a number: {error}.") from error


def _adjacency_of(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    count: int,
    *,
    directed: bool,
    adds_up: bool = False,
) -> csr_array:
    """Return the adjacency matrix of edges that have no self-loops.

    The weights of a repeated edge are summed with `adds_up`. Otherwise the largest is kept.
    """
    ends = np.ascontiguousarray(sources, np.int32), np.ascontiguousarray(targets, np.int32)
    sides = [ends] if directed else [ends, ends[::-1]]
    weights = np.ones(len(sources)) if weights is None and adds_up else weights
    given = np.empty(0) if weights is None else np.require(weights, np.float64, ["C", "W"])

    def rows_between(limits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first, height = int(limits[0]), int(limits[1] - limits[0])
        bounds = np.concatenate([[0], np.cumsum(sizes[first : first + height])]).astype(np.int32)
        # Entries of other threads' rows are written to a spare last slot, which avoids a branch.
        columns = np.empty(bounds[-1] + 1, np.int32)
        values = np.empty(bounds[-1] + 1 if len(given) else 0)
        cursors = bounds.copy()
        for side in sides:
            _scatter(*side, given, first, cursors, columns, values)
        data = values[:-1] if len(given) else np.ones(bounds[-1], bool)
        rows = csr_array((data, columns[:-1], bounds), (height, count))
        rows.sum_duplicates() if adds_up else rows.sort_indices()
        size = _merge_repeats(rows.indptr, rows.indices, rows.data if len(given) else given)
        return rows.data[:size], rows.indices[:size], np.diff(rows.indptr)

    with open_pool(None) as pool:
        sizes = np.sum(pool.map(lambda side: np.bincount(side[0], minlength=count), sides), axis=0)
        threads = min(pool.threads, 1 + len(sources) // _EDGES_PER_THREAD)
        cuts = np.linspace(0, count, 1 + threads).astype(int)
        spans = np.stack([cuts[:-1], cuts[1:]], axis=1)
        data, indices, lengths = zip(*pool.map(rows_between, spans), strict=True)
    bounds = np.concatenate([[0], *lengths]).cumsum().astype(np.int32)
    parts = np.concatenate(data, dtype=np.float64), np.concatenate(indices), bounds
    return csr_array(parts, (count, count))


@kernel
def _scatter(
    rows: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    first: int,
    cursors: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    height = np.uint32(len(cursors) - 1)
    for edge in range(len(rows)):
        row = min(np.uint32(rows[edge] - first), height)
        place = np.uint32(cursors[row])
        cursors[row] += row < height
        columns[place] = others[edge]
        if len(weights):
            values[place] = weights[edge]


@kernel
def _merge_repeats(bounds: np.ndarray, columns: np.ndarray, values: np.ndarray) -> int:
    """Merge repeated columns of sorted rows in place, and return the new number of entries."""
    size = start = 0
    for row in range(len(bounds) - 1):
        for entry in range(start, bounds[row + 1]):
            repeat = size > bounds[row] and columns[entry] == columns[size - 1]
            size += not repeat
            columns[size - 1] = columns[entry]
            if len(values):
                values[size - 1] = max(values[size - 1], values[entry]) if repeat else values[entry]
        start, bounds[row + 1] = bounds[row + 1], size
    return size
