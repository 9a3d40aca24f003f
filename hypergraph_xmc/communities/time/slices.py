"""`Slices`: the states of a graph at several times, as one network."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.ensemble import scaled
from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import intersection, of_groups
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition


class Slices(NamedTuple):
    """A network with a state for each node in each slice where it has an edge.

    The states are sorted by node, and then by slice. No edge joins two slices.

    Attributes:
        network: The edges between the states.
        signed: The same as a matrix, in which edges that repel are negative.
        nodes, times: The node and the slice of each state.
    """

    network: Network
    signed: csr_array
    nodes: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, edges: EdgeList, times: np.ndarray, *, directed: bool) -> Self:
        """Put each edge into its slice. The slices are numbered from 0."""
        nodes, times = edges.ends.ravel(), times.repeat(2)
        states = intersection(nodes, times)
        among = EdgeList(states.reshape(-1, 2), edges.weights)
        matrices = among.matrices(states.max() + 1, directed=directed)
        linked = scaled(Linked.of_edges(*matrices, directed=directed))[0]
        network = Network.of_linked(linked)
        return cls(network, network.signed, of_groups(nodes, states), of_groups(times, states))

    @property
    def has_past(self) -> np.ndarray:
        """Whether each state's node was in an earlier slice. That state comes right before it."""
        return np.diff(self.nodes, prepend=-1) == 0

    def before(self, values: np.ndarray, otherwise: np.ndarray | int = -1) -> np.ndarray:
        """Return the value of each node's previous state."""
        return np.where(self.has_past, np.roll(values, 1), otherwise)

    def after(self, values: np.ndarray, otherwise: np.ndarray | int = -1) -> np.ndarray:
        """Return the value of each node's next state."""
        return np.where(np.roll(self.has_past, -1), np.roll(values, -1), otherwise)

    @property
    def objective(self) -> Objective:
        """Modularity, with each slice's own degrees."""
        return Objective.modularity(self.network, self.times)

    def fit(self, labels: np.ndarray) -> PlantedPartition:
        """Fit one planted partition to the communities of all slices."""
        cells = intersection(self.times, labels)
        return PlantedPartition(self.network.group_totals(cells), of_groups(self.times, cells))
