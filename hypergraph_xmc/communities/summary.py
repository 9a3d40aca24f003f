"""Summaries of the communities."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.partitions import leaders, renumbered
from hypergraph_xmc.metrics.partition import conductances, inner_and_whole_degrees

_CENTRAL_NODES = 5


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
