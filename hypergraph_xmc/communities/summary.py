"""Summaries of the communities, and remarks on them for the user."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.partitions import leaders, of_groups, renumbered
from hypergraph_xmc.metrics.partition import conductances, inner_and_whole_degrees
from hypergraph_xmc.partitioning.network import Network

_CENTRAL_NODES = _LISTED = 5
_NOISE = (
    "This graph has no significant communities: a random graph with the same degrees can be "
    "divided as well. Do not read meaning into any division of it."
)
_CONTINUUM = (
    "This graph is a continuum, like a grid, a road map or one cloud of points. Its communities "
    "are regions of it, and their borders are arbitrary: another search draws them elsewhere."
)


class CommunitySummary(NamedTuple):
    """A community's size, its conductance, and its members with the most weight inside it."""

    community: int
    size: int
    conductance: float
    central_nodes: tuple[str, ...]


def summarise(graph: Graph, labels: np.ndarray) -> list[CommunitySummary]:
    """Summarise communities 0, …, k − 1."""
    groups = central_members(labels, inner_strengths(graph, labels), _CENTRAL_NODES)
    sizes, titles = np.bincount(labels + 1)[1:].tolist(), graph.titles
    found = zip(sizes, conductances(graph, labels).tolist(), groups, strict=True)
    return [
        CommunitySummary(community, size, conductance, tuple(titles[node] for node in members))
        for community, (size, conductance, members) in enumerate(found)
    ]


def inner_strengths(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Return the weight of each node's edges inside its community."""
    return inner_and_whole_degrees(graph.undirected().adjacency, labels)[0]


def central_members(labels: np.ndarray, merits: np.ndarray, count: int) -> list[np.ndarray]:
    """Return up to `count` members of each group 0, …, k − 1, in decreasing order of `merits`."""
    # Taking out each group's best a few times costs less than sorting all nodes.
    left, found = np.flatnonzero(labels >= 0)[::-1], list[np.ndarray]()
    while len(found) < count and len(left):
        found.append(best := left[leaders(renumbered(labels[left]), merits[left])])
        left = left[~np.isin(left, best, kind="table")]
    order = np.concatenate(found)
    order = order[np.argsort(labels[order], kind="stable")]
    return np.split(order, np.cumsum(np.bincount(labels[order]))[:-1])


def remarks_on(graph: Graph, labels: np.ndarray, significant: bool, continuum: bool) -> list[str]:
    """Return remarks if the communities are chance or arbitrary, or if some are not connected."""
    remarks = [_NOISE] * (not significant) + [_CONTINUUM] * continuum
    owners = of_groups(labels, Network.of(graph.undirected().adjacency).pieces(labels))
    counts = np.bincount(owners[owners >= 0])
    if len(broken := np.flatnonzero(counts > 1)):
        listed = ", ".join(f"{number} ({counts[number]:,} pieces)" for number in broken[:_LISTED])
        more = f", and {len(broken) - _LISTED:,} more" * (len(broken) > _LISTED)
        remarks.append(
            f"These communities are not connected: {listed}{more}. That happens when the graph has "
            "more separate parts than there is room for, or when points alone assign the nodes."
        )
    return remarks
