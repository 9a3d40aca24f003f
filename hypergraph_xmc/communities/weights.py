"""Deciding how much the weights of the edges should count.

Real weights are often very uneven, for reasons that have little to do with communities. A few heavy
edges then outweigh all the others. Raising the weights to a power below 1 evens them out, and keeps
their order.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.embedding.linked import linked_adjacency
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
    # The pairs of a large hyperedge are light on purpose, since together they are one observation.
    if graph.hyperedges is not None or np.all(weights == weights[:1]):
        return 1.0
    adjacency = linked_adjacency(graph)
    middle = scaled_network(_raised(adjacency, _POWERS[1]))[0]
    labels = louvain(middle, Objective.modularity(middle), generator(0))
    supports = np.array(
        [PlantedPartition.of(version, labels).gain for version in _versions(adjacency, _POWERS)]
    )
    return _POWERS[np.argmax(supports >= _NEARLY * supports.max())]


def with_weight_power(graph: Graph, power: float) -> Graph:
    """Return the graph with the weights of its edges and hyperedges raised to a power."""
    if power == 1:
        return graph
    hyperedges = None if graph.hyperedges is None else _raised(graph.hyperedges, power)
    raised = {"adjacency": _raised(graph.adjacency, power), "hyperedges": hyperedges}
    return Graph._of_checked_parts(**vars(graph) | raised)


def most_telling(network: Network, labels: np.ndarray) -> Network:
    """Raise the weights to the power under which they support a partition best, which may be 0."""
    if np.ptp(network.adjacency.data) == 0:
        return network
    versions = _versions(network.adjacency, (*_POWERS, 0.0))
    return max(versions, key=lambda version: PlantedPartition.of(version, labels).gain)


def _raised(matrix: csr_array, power: float) -> csr_array:
    return with_values(matrix, matrix.data**power)


def _versions(adjacency: csr_array, powers: Sequence[float]) -> Iterator[Network]:
    return (scaled_network(_raised(adjacency, power))[0] for power in powers)
