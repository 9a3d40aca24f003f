"""Adding nodes and edges that arrive later to a fitted model's graph, and finding their points."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.hyperedges import as_hyperedges
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.names import is_plain_integer, positions_of
from hypergraph_xmc.data.node_table import NodeTable
from hypergraph_xmc.geometry.barycenters import group_barycenters
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.io.graphs.node_tables import NodeRows, node_rows
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError, warn, warn_of_notes


def read_alike(given: Any, features: Any, old: Graph) -> Graph:
    """Load a graph with directions and layers only if an earlier one has them."""
    layer = None if old.edges is None else old.edges.layer
    if isinstance(given, Graph) and given.edges is not None and given.edges.layer:
        layer = None
    return load_graph(given, features=features, directed=old.directed, layer=layer)


def with_new_nodes(old: Graph, edges: Any, features: Any) -> Graph:
    """Append the nodes that `old` lacks. Old nodes keep their features and mutual edges."""
    arriving = Graph(csr_array((0, 0))) if edges is None else read_alike(edges, None, old)
    position_of = positions_of(old.names)
    positions = np.array(
        [position_of.setdefault(name, len(position_of)) for name in arriving.names], int
    )
    rows = _feature_rows(old, arriving, features, list(position_of))
    names = tuple(position_of | dict.fromkeys(rows.names or () if rows else ()))
    first, count = old.n_nodes, len(names)
    if count == first:
        raise InputError("The model knows every one of these nodes already, so none can be placed.")

    sources = np.full(count - first, -1)
    sources[positions[positions >= first] - first] = np.flatnonzero(positions >= first)
    added, repelling = _edges_of_new_nodes(arriving, positions, first, count)
    padding = csr_array((count - first,) * 2)
    grown = Graph(
        sparse.block_diag([old.adjacency, padding]) + added,
        names,
        old.directed,
        old.truth
        and Truth(sparse.block_diag([old.truth.membership, padding[:, :0]]), old.truth.names),
        old.notes,
        old.attributes.followed_by(first, arriving.attributes.take(sources), count - first),
        old.described_by,
    )
    more: dict[str, Any] = {"repulsion": repelling}
    if old.repulsion is not None:
        more["repulsion"] = sparse.block_diag([old.repulsion, padding]) + repelling
    if old.edges is not None:
        listed = arriving.edge_list().moved(positions)
        more["edges"] = old.edges.followed_by(listed.take(listed.ends.max(axis=1) >= first))
    if old.features:
        unknown = old.features.take(np.full(count - first, -1))
        row_of = positions_of(rows.names or ()) if rows else {}
        found = np.array([row_of.get(name, -1) for name in names[first:]])
        more["features"] = old.features.followed_by(rows.values.take(found) if rows else unknown)
    if old.hyperedges is not None:
        more["hyperedges"] = sparse.vstack(
            [with_width(old.hyperedges, count), as_hyperedges(added)], "csr"
        )
    if old.sides is not None:
        more["sides"] = _sides(old.sides, grown.undirected().adjacency)
    if old.ids:
        own = arriving.ids or arriving.names
        new = zip(sources, names[first:], strict=True)
        more["ids"] = *old.ids, *(name if source < 0 else own[source] for source, name in new)
    return replace(grown, **more)


def with_what_was_known(graph: Graph, old: Graph) -> Graph:
    """Copy the old nodes' features and descriptions to a later graph that lacks them."""
    row_of = positions_of(old.names)
    rows = np.array([row_of.get(name, -1) for name in graph.names])
    if old.features and not graph.features:
        graph = replace(graph, features=old.features.take(rows))
        if np.any(rows < 0):
            warn(f"New nodes without features: {np.sum(rows < 0):,}. Give them with --features.")
    if old.described_by and not graph.described_by:
        carried = old.attributes.take(rows)
        attributes = NodeTable(
            {**graph.attributes, **{name: carried[name] for name in old.described_by}}
        )
        graph = replace(graph, attributes=attributes, described_by=old.described_by)
    return graph


def earlier_rows(old: Graph, was_linked: np.ndarray, later: Graph) -> np.ndarray:
    """Return each linked node's index among the old graph's linked nodes, or −1 if absent."""
    row_of = positions_of(compress(old.names, was_linked))
    names = list(compress(later.names, later.linked))
    rows = np.array([row_of.get(name, -1) for name in names])
    if np.all(rows < 0):
        raise InputError(
            f"The graph shares no linked node with the model: it has {names[:3]} where the "
            f"model has {list(row_of)[:3]}. Use the same names, or fit anew."
        )
    return rows


def _feature_rows(old: Graph, arriving: Graph, given: Any, names: list[str]) -> NodeRows | None:
    """Return the features with the name of each row. A name may be one that has no edge."""
    if given is None:
        return (
            NodeRows(arriving.names, arriving.features)
            if old.features and arriving.features
            else None
        )
    if not old.features:
        raise InputError("The model was fitted without features, so it cannot use the new nodes'.")
    rows = node_rows(given, names, beside := Source(Path()))
    warn_of_notes(beside.notes)
    if rows.names is not None:
        return rows
    count, new = len(rows.values.known), names[old.n_nodes :]
    if count == len(new):
        return NodeRows(new, rows.values)
    if count <= old.n_nodes or not all(map(is_plain_integer, names)):
        raise InputError(
            f"The matrix has {count:,} rows. It needs one for each new node, or row i for node i. "
            "Or give a table whose first column is the node."
        )
    return NodeRows(list(map(str, range(count))), rows.values)


def _edges_of_new_nodes(
    arriving: Graph, positions: np.ndarray, first: int, count: int
) -> Iterator[csr_array]:
    """Yield the edges that attract, and then those that repel."""
    for matrix in (arriving.adjacency, arriving.repulsion):
        entries = sparse.coo_array(arriving.adjacency.shape if matrix is None else matrix)
        ends = positions[np.array(entries.coords)]
        is_new = ends.max(axis=0) >= first
        yield csr_array((entries.data[is_new], ends[:, is_new]), (count, count))


def _sides(known: np.ndarray, adjacency: csr_array) -> np.ndarray:
    """Put each new node on the side opposite to its neighbours, working outwards in rounds."""
    signs = np.pad(np.where(known, 1.0, -1.0), (0, adjacency.shape[0] - len(known)))
    while (found := np.where(signs == 0, -np.sign(adjacency @ signs), 0)).any():
        signs += found
    return signs > 0


def place_points(
    adjacency: csr_array, old_points: np.ndarray, geometry: Geometry, sweeps: int = 10
) -> np.ndarray:
    """Return all points, with each new node at the weighted barycenter of its neighbours.

    A point at the origin means that a node is not placed. Nodes with no path to a placed node stay
    there.
    """
    first = len(old_points)
    points = np.pad(old_points, ((0, adjacency.shape[0] - first), (0, 0)))
    placed = np.count_nonzero(points, axis=1) > 0

    def settle(nodes: np.ndarray) -> None:
        edges = adjacency[nodes]
        neighbours = np.unique(edges.indices[placed[edges.indices]])
        weights = edges[:, neighbours] / edges.data.max()
        points[nodes] = group_barycenters(points[neighbours], weights, geometry, steps=10)
        placed[nodes] = True

    reached = first + np.flatnonzero(adjacency[first:] @ placed)
    while len(reached):
        settle(reached)
        reached = np.unique(adjacency[reached].indices)
        reached = reached[(reached >= first) & ~placed[reached]]
    # New nodes that link to each other now take each other into account.
    for _ in range(sweeps if placed[first:].any() else 0):
        settle(first + np.flatnonzero(placed[first:]))
    return points
