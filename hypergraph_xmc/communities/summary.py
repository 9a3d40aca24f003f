"""What each community looks like."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.communities.network import Network
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.metrics.partition import conductances

_CENTRAL_NODES = _LISTED = 5
_NOISE = (
    "This graph has no significant communities: a random graph with the same degrees can be "
    "divided as well. Do not read meaning into any division of it."
)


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
            tuple(graph.titles[node] for node in members[:_CENTRAL_NODES]),
        )
        for community, (members, value) in enumerate(
            zip(groups, conductances(graph, labels), strict=True)
        )
    ]


def remarks_on(graph: Graph, labels: np.ndarray, significant: bool | None) -> list[str]:
    """Say if the communities are no more than chance, and if some of them are in pieces."""
    remarks = [_NOISE] * (significant is False)
    assigned = labels >= 0
    pieces = Network.of(graph.subgraph(assigned).adjacency > 0).pieces(labels[assigned])
    counts = np.bincount(of_groups(labels[assigned], pieces))
    if len(broken := np.flatnonzero(counts > 1)):
        listed = ", ".join(f"{number} ({counts[number]:,} pieces)" for number in broken[:_LISTED])
        more = f", and {len(broken) - _LISTED:,} more" * (len(broken) > _LISTED)
        remarks.append(
            f"These communities are not connected: {listed}{more}. That happens when the graph has "
            "more separate parts than there is room for, or when points alone assign the nodes."
        )
    return remarks
