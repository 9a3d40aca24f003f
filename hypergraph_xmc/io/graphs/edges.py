"""`Edges`: what every graph reader returns, and its conversion to a `Graph`."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.hyperedges import pairs_of, too_large_to_list
from hypergraph_xmc.data.matrices import is_symmetric
from hypergraph_xmc.data.names import checked_names, first_spellings, is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import NodeTable, table_of
from hypergraph_xmc.io.tables.cells import BAD_WEIGHT
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_REPEATS = {
    "sum": "repeated edges added up",
    "max": "repeated edges merged, keeping the largest weight",
}
DUPLICATES = tuple(_REPEATS)
_EDGES_PER_THREAD = 1_000_000
# The halves of a symmetric matrix may have been rounded differently.
_ROUNDING = 1e-6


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
    neighbors: int | None = None
    truth: str | None = None


DEFAULT_OPTIONS = GraphOptions()


@dataclass
class Edges:
    """Edges between positions in `names`, with their repeats and self-loops.

    Attributes:
        directed: Whether the input says that it is directed.
        two_way: In a directed graph, the edges that have no direction, and so go both ways.
        numbered: Whether the input has no names, so that `names` are row numbers from 0.
        distinct: Whether the reader has made sure that the names differ.
        attributes: For each node attribute, its value at the nodes that have it.
        values, time, layer: The edges' attributes, and which of them have these roles.
        hyperedges, sides, ids: As in `Graph`. A hypergraph lists no edges.
        unused_features: A matrix that came with the input, and is trained on only if asked for.
    """

    names: Sequence[str]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    numbered: bool = False
    distinct: bool = False
    truth: Truth | None = None
    attributes: dict[str, dict[int, Any]] = field(default_factory=dict)
    hyperedges: csr_array | None = None
    sides: np.ndarray | None = None
    ids: Sequence[Any] | None = None
    unused_features: Any = None
    two_way: np.ndarray | None = None
    values: NodeTable = field(default_factory=NodeTable)
    time: str | None = None
    layer: str | None = None

    def take(self, rows: np.ndarray) -> "Edges":
        """Return the edges at some positions, with all nodes."""
        parts = {name: getattr(self, name) for name in ("sources", "targets", "weights", "two_way")}
        taken: Any = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self, values=self.values.take(rows), **taken)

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
    duplicates: str = "sum"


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
        edges, remarks = _without_void(edges, merging)
        adjacency, more["repulsion"], repeats = _merged(edges, merging)
        remarks += counted({_REPEATS[merging.duplicates]: repeats})
        more["edges"] = _listed(edges, merging) if edges.values else None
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


def _without_void(edges: Edges, merging: Merging) -> tuple[Edges, list[str]]:
    """Drop self-loops and edges of weight 0. In a directed graph, give two-way edges two arcs."""
    limits.check_size("edges", len(edges.sources), limits.EDGES)
    kept, weights = edges.sources != edges.targets, edges.weights
    dropped = {"self-loops dropped": len(kept) - np.count_nonzero(kept)}
    if weights is not None and not merging.weighted:
        # Without its weight, an enemy is still no friend.
        edges = replace(edges, weights=np.where(weights < 0, -1.0, 1.0))
    elif weights is not None:
        check_weights(edges, weights)
        dropped["edges of weight 0 dropped"] = np.count_nonzero(kept & (weights == 0))
        kept &= weights != 0
    edges = edges if kept.all() else edges.take(np.flatnonzero(kept))
    if merging.directed and edges.two_way is not None:
        count = len(edges.sources)
        edges = edges.take(np.append(np.arange(count), np.flatnonzero(edges.two_way)))
        back = edges.sources[count:].copy()
        edges.sources[count:], edges.targets[count:] = edges.targets[count:], back
    return edges, counted(dropped)


def _merged(edges: Edges, merging: Merging) -> tuple[csr_array, csr_array | None, int]:
    """Return the attracting edges, the repelling ones or None, and the number of repeats."""
    parts = [(edges.sources, edges.targets, edges.weights)]
    if (weights := edges.weights) is not None and np.any(weights < 0):
        masks = weights > 0, weights < 0
        parts = [(edges.sources[own], edges.targets[own], abs(weights[own])) for own in masks]
    size, adds_up, directed = len(edges.names), merging.duplicates == "sum", merging.directed
    matrices = [_adjacency_of(*part, size, directed=directed, adds_up=adds_up) for part in parts]
    rows, pairs = len(edges.sources), sum(one.nnz for one in matrices) // (1 if directed else 2)
    # A list that gives each edge once in each direction is one symmetric graph.
    if not directed and 2 * pairs <= rows and all(_is_mirrored(*part, size) for part in parts):
        matrices, rows = [one / 2 if adds_up else one for one in matrices], rows // 2
    if not all(np.isfinite(one.data).all() for one in matrices):
        raise InputError("The weights of a repeated edge add up to more than a number can hold.")
    return matrices[0], matrices[1] if matrices[1:] else None, rows - pairs


def _is_mirrored(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, size: int
) -> bool:
    weights = np.ones(len(sources)) if weights is None else weights
    return is_symmetric(sparse.coo_array((weights, (sources, targets)), (size, size)), _ROUNDING)


def _listed(edges: Edges, merging: Merging) -> EdgeList:
    ends = np.stack([edges.sources, edges.targets], axis=1, dtype=np.int32)
    weights = np.ones(len(ends)) if edges.weights is None else edges.weights
    return EdgeList(
        ends, weights, edges.values, edges.time, edges.layer, merging.duplicates == "sum"
    )


def check_weights(edges: Edges, weights: np.ndarray) -> None:
    """Refuse a weight that is not finite."""
    for at in np.flatnonzero(~np.isfinite(weights))[:1]:
        source, target = edges.names[edges.sources[at]], edges.names[edges.targets[at]]
        raise InputError(
            f"The edge from {source!r} to {target!r} has weight {weights[at]}, which {BAD_WEIGHT}"
        )


def edges_of_matrix(matrix: Any, names: Sequence[str] | None = None) -> Edges:
    """Return the edges of a square matrix, sparse or dense."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, but this one has shape {shape}. "
            "If its rows and columns are different kinds of node, pass --two-mode. If its rows "
            'are points, pass format="points". '
            "Give an edge list as a list of tuples, a DataFrame or a file."
        )
    numbered = names is None
    sources, targets, weights = entries_of(matrix)
    names = tuple(map(str, range(shape[0]))) if names is None else names
    return Edges(names, sources, targets, weights, numbered=numbered)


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
    adds_up: bool,
) -> csr_array:
    """Return the adjacency matrix of edges that have no self-loops.

    The weights of a repeated edge are summed with `adds_up`. Otherwise the largest is kept.
    """
    ends = np.ascontiguousarray(sources, np.int32), np.ascontiguousarray(targets, np.int32)
    sides = [ends] if directed else [ends, ends[::-1]]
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
        rows.sort_indices()
        data = rows.data.astype(np.float64, copy=False)
        size = _merge_repeats(rows.indptr, rows.indices, data, adds_up)
        return data[:size], rows.indices[:size], np.diff(rows.indptr)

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
def _merge_repeats(
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray, adds_up: bool
) -> int:
    """Merge repeated columns of sorted rows in place, and return the new number of entries."""
    size = start = 0
    for row in range(len(bounds) - 1):
        for entry in range(start, bounds[row + 1]):
            repeat = size > bounds[row] and columns[entry] == columns[size - 1]
            size += not repeat
            columns[size - 1] = columns[entry]
            own, earlier = values[entry], values[size - 1] if repeat else 0.0
            values[size - 1] = own + earlier if adds_up else max(own, earlier)
        start, bounds[row + 1] = bounds[row + 1], size
    return size
