"""Weighing the layers of a graph, each by how much it tells of the communities.

In a planted partition, an edge of a layer adds the log odds by which that layer's edges keep to the
communities (Pamfil et al., 2019). The communities and these weights are found in turns. Unlike in
that paper, all layers share one null model, so a layer that lies within one community supports it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.node_table import NodeTable, is_missing
from hypergraph_xmc.partitioning.moves import searched
from hypergraph_xmc.partitioning.network import VOLUME
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.runtime.seeds import generator

_TURNS = 4
# A layer keeps this share of the greatest weight, so that nodes in no other layer get a community.
_LEAST_WEIGHT = 0.01
# Each layer's odds are drawn towards the common ones, as if it had this many more edges.
_PRIOR_EDGES = 4


class LayerSummary(NamedTuple):
    """What a layer tells.

    Attributes:
        layer: Its name.
        edges: Its number of distinct edges.
        weight: How much one of its edges counts, where those of the most telling layer count 1.
        agreement: The share of its weight that lies inside communities or, if negative, between.
        by_chance: That share if its edges had their other ends at random.
    """

    layer: str
    edges: int
    weight: float
    agreement: float
    by_chance: float


def has_layers(graph: Graph) -> bool:
    """Tell whether a graph was read with a column of layers."""
    return graph.edges is not None and graph.edges.layer is not None


def layers_of(edges: EdgeList) -> tuple[list[str], np.ndarray]:
    """Return the names of the layers in order of appearance, and each edge's layer."""
    codes: dict[str, int] = {}
    column = edges.attributes[str(edges.layer)]
    names = map("{:.15g}".format if column.dtype.kind == "f" else str, column.tolist())
    names = np.where(is_missing(column), "", [*names]).tolist()
    layers = np.array([codes.setdefault(name, len(codes)) for name in names], int)
    return list(codes), layers


def weighed_edges(
    graph: Graph, power: float, weights: dict[str, float] | None, times: np.ndarray | None = None
) -> tuple[EdgeList, np.ndarray, np.ndarray]:
    """Merge the repeats within each layer and slice of time, and weigh them as training does.

    Returns the edges with their layers and their slices. Layers may have different units, so each
    is scaled to behave like a count of edges. One that is not in `weights` gets their mean.
    """
    edges = graph.edge_list()
    names, layers = layers_of(edges) if weights is not None and edges.layer else ([""], 0)
    groups = layers + len(names) * (np.zeros(len(edges), int) if times is None else times)
    edges, groups = edges.merged(groups, directed=graph.directed)
    times, layers = np.divmod(groups, len(names))
    sizes = np.abs(edges.weights) ** power
    sizes = (sizes / sizes.max()).clip(1e-100)
    usual = np.mean([*weights.values()]) if weights else 1.0
    factors = np.array([(weights or {}).get(name, usual) for name in names])
    scales = np.bincount(layers, sizes) / np.bincount(layers, sizes**2).clip(1e-300)
    weighed = np.copysign(sizes * scales[layers] * factors[layers], edges.weights)
    return EdgeList(edges.ends, weighed, NodeTable({"layer": layers}), layer="layer"), layers, times


def with_layer_weights(graph: Graph, power: float, weights: dict[str, float]) -> Graph:
    """Return the graph whose matrices hold the weighted sum of the layers."""
    return _of_edges(graph, weighed_edges(graph, power, weights)[0])


def layer_weights_of(graph: Graph, power: float) -> dict[str, float]:
    """Return each layer's weight. The seed is fixed, so every fit of a graph uses the same."""
    (edges, layers, _), names = weighed_edges(graph, power, {}), layers_of(graph.edge_list())[0]
    weights, resolution, random = np.ones(len(names)), 1.0, generator(0)
    for _ in range(_TURNS):
        weighed = _of_edges(graph, replace(edges, weights=edges.weights * weights[layers]))
        network, labels = scaled_network(Linked.of(weighed))[0], np.full(graph.n_nodes, -1)
        found = searched(network, Objective.modularity(network).at(resolution), random)
        resolution, labels[graph.linked] = PlantedPartition.of(network, found).resolution, found
        sums = _agreements(edges, layers, labels, network.group_totals(found)[:, VOLUME])
        whole, *parts = sums + _PRIOR_EDGES * (sums.sum(axis=1) / sums[0].sum())[:, None]
        observed, expected = logit((np.array(parts) + 0.5) / (whole + 1))
        weights = (observed - expected).clip(1e-9)
        weights = (weights / weights.max()).clip(_LEAST_WEIGHT)
    return dict(zip(names, weights.tolist(), strict=True))


def summarise_layers(
    graph: Graph, power: float, weights: dict[str, float], labels: np.ndarray
) -> list[LayerSummary]:
    """Say how well each layer agrees with some communities, the weightiest first."""
    (edges, layers, _), names = (
        weighed_edges(graph, power, weights),
        layers_of(graph.edge_list())[0],
    )
    volumes = np.bincount(
        labels[edges.ends].ravel() + 1, edges.weights.clip(0).repeat(2), labels.max() + 2
    )
    whole, observed, expected = _agreements(edges, layers, labels, volumes[1:])
    usual, counts = float(np.mean([*weights.values()])), np.bincount(layers).tolist()
    columns = [weights.get(name, usual) for name in names], observed / whole, expected / whole
    rows = zip(names, counts, *np.array(columns).tolist(), strict=True)
    return sorted((LayerSummary(*row) for row in rows), key=lambda row: -row.weight)


def _of_edges(graph: Graph, edges: EdgeList) -> Graph:
    adjacency, repulsion = edges.matrices(graph.n_nodes, directed=graph.directed)
    return graph._with_checked_parts(adjacency=adjacency, repulsion=repulsion, edges=edges)


def _agreements(
    edges: EdgeList, layers: np.ndarray, labels: np.ndarray, volumes: np.ndarray
) -> np.ndarray:
    """Return each layer's weight, what of it agrees with the labels, and what would by chance."""
    ends, repels = labels[edges.ends], edges.weights < 0
    is_inside = (ends[:, 0] == ends[:, 1]) & (ends[:, 0] >= 0)
    chances = np.append(volumes / volumes.sum(), 0)[ends].mean(axis=1)
    shares = 1, is_inside != repels, np.where(repels, 1 - chances, chances)
    return np.array([np.bincount(layers, np.abs(edges.weights) * share) for share in shares])
