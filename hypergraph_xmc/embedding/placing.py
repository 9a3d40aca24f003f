"""Placing new nodes among the points of a fitted model."""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.geometry.barycenters import group_barycenters
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.runtime.errors import InputError

_SWEEPS = 10


def with_new_nodes(old: Graph, arriving: Graph) -> Graph:
    """Append the nodes that `old` lacks, with their edges. Edges among old nodes do not change."""
    position_of = positions_of(old.names)
    numbered = [position_of.setdefault(name, len(position_of)) for name in arriving.names]
    positions = np.array(numbered)
    count = len(position_of)
    if count == old.n_nodes:
        raise InputError("The model knows every one of these nodes already, so none can be placed.")
    rows, columns = positions[entry_rows(arriving.adjacency)], positions[arriving.adjacency.indices]
    new = np.maximum(rows, columns) >= old.n_nodes
    weights = arriving.adjacency.data[new]
    added = sparse.coo_array((weights, (rows[new], columns[new])), (count, count))
    padding = csr_array((count - old.n_nodes,) * 2)
    if truth := old.truth:
        truth = Truth(sparse.block_diag([truth.membership, padding[:, :0]]), truth.names)
    adjacency = sparse.block_diag([old.adjacency, padding]) + added
    rows = np.pad(np.arange(old.n_nodes), (0, count - old.n_nodes), constant_values=-1)
    attributes = old.attributes.take(rows)
    return Graph(adjacency, tuple(position_of), old.directed, truth, old.notes, attributes)


def place_points(adjacency: csr_array, old_points: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Return all points, with each new node at the weighted barycenter of its neighbours.

    The origin stands for no place: it is where nodes stay that have no path to a placed one.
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
    for _ in range(_SWEEPS if placed[first:].any() else 0):
        settle(first + np.flatnonzero(placed[first:]))
    return points
