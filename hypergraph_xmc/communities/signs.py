"""The ties of a signed graph that break the pattern of its communities."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.graph import Graph


class BrokenTie(NamedTuple):
    """A negative edge inside a community, or a positive one between two."""

    source: str
    target: str
    weight: float
    source_community: int
    target_community: int


def broken_edges(graph: Graph, labels: np.ndarray) -> EdgeList:
    """Return the edges that break the pattern, with their repeats merged."""
    edges = graph._with_checked_parts(edges=None).edge_list()
    first, second = labels[edges.ends].T
    return edges.take(((first == second) & (first >= 0)) == (edges.weights < 0))


def broken_ties(graph: Graph, labels: np.ndarray) -> list[BrokenTie]:
    """List those edges: the negative ones first, and within each sign the heaviest."""
    edges = broken_edges(graph, labels)
    order = np.lexsort((-np.abs(edges.weights), edges.weights > 0))
    ends, names = edges.ends[order], graph.names
    rows = zip(ends.tolist(), edges.weights[order].tolist(), labels[ends].tolist(), strict=True)
    return [BrokenTie(names[one], names[other], weight, *own) for (one, other), weight, own in rows]
