"""What each community looks like."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.metrics.partition import conductances

_CENTRAL_NODES = 5


class CommunitySummary(NamedTuple):
    """A community's size, its conductance, and its members with the most weight inside it."""

    community: int
    size: int
    conductance: float
    central_nodes: tuple[str, ...]


def summarise(graph: Graph, labels: np.ndarray) -> list[CommunitySummary]:
    """Summarise communities 0, …, k − 1."""
    rows = entry_rows(graph.adjacency)
    adjacency = graph.adjacency
    inside = labels[rows] == labels[adjacency.indices]
    strengths = np.bincount(rows, adjacency.data * inside, graph.n_nodes)
    order = np.lexsort((-strengths, labels))
    groups = np.split(order, np.searchsorted(labels[order], np.arange(labels.max() + 1)))[1:]
    return [
        CommunitySummary(
            community,
            len(members),
            float(value),
            tuple(graph.names[node] for node in members[:_CENTRAL_NODES]),
        )
        for community, (members, value) in enumerate(
            zip(groups, conductances(graph, labels), strict=True)
        )
    ]
