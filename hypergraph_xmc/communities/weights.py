"""Deciding how much the weights of the edges should count.

Real weights are often very uneven, for reasons that have little to do with communities. A few heavy
edges then outweigh all the others. Raising the weights to a power below 1 evens them out, and keeps
their order.
"""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.communities.layers import has_layers, weighed_edges
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.runtime.seeds import generator

_POWERS = 1.0, 0.5, 0.25
# The weights are changed no more than it takes to reach this share of the best support.
_NEARLY = 0.95


def weight_power_of(graph: Graph) -> float:
    """Return the power of the weights under which the graph shows its communities most clearly.

    One quick search finds communities at the middle power, and each power is judged by them. Its
    seed is fixed, so that every fit of a graph uses the same power.
    """
    weights = graph.adjacency.data
    if has_layers(graph):
        weights = np.abs(weighed_edges(graph, 1, {})[0].weights).round(9)
    # The pairs of a large hyperedge are light on purpose, since together they are one observation.
    if graph.hyperedges is not None or np.all(weights == weights[:1]):
        return 1.0
    versions = [scaled_network(Linked.of(with_weight_power(graph, one)))[0] for one in _POWERS]
    labels = louvain(versions[1], Objective.modularity(versions[1]), generator(0))
    supports = np.array([PlantedPartition.of(version, labels).gain for version in versions])
    return _POWERS[np.argmax(supports >= _NEARLY * supports.max())]


def with_weight_power(graph: Graph, power: float) -> Graph:
    """Return the graph with the weights of its edges and hyperedges raised to a power."""
    if power == 1:
        return graph
    parts = {name: getattr(graph, name) for name in ("adjacency", "hyperedges", "repulsion")}
    raised = {name: _raised(part, power) for name, part in parts.items() if part is not None}
    return graph._with_checked_parts(**raised)


def most_telling(network: Network, labels: np.ndarray) -> Network:
    """Raise the weights to the power under which they support a partition best, which may be 0."""
    if np.ptp(network.adjacency.data) == 0:
        return network
    raised = (_raised(network.adjacency, power) for power in (*_POWERS, 0.0))
    versions = (scaled_network(Linked(adjacency))[0] for adjacency in raised)
    return max(versions, key=lambda version: PlantedPartition.of(version, labels).gain)


def _raised(matrix: csr_array, power: float) -> csr_array:
    return with_values(matrix, matrix.data**power)
