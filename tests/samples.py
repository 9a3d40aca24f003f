"""Small inputs that several tests share."""

import networkx as nx
import numpy as np

import hypergraph_xmc as hx


def ball_points(count, dimension, seed=0, radius=0.9):
    random = np.random.default_rng(seed)
    directions = random.standard_normal((count, dimension))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions * random.uniform(0.05, radius, (count, 1))


def planted(groups, size, inside=10, outside=2, seed=0):
    """A planted partition with the given mean degrees inside and between groups."""
    chances = inside / (size - 1), outside / (size * (groups - 1))
    network = nx.planted_partition_graph(groups, size, *chances, seed=seed)
    return hx.load_graph(network, truth="block")


def edge_weights(graph):
    """Map each edge, as a pair of names, to its weight."""
    entries = graph.adjacency.tocoo()
    named = zip(entries.row, entries.col, entries.data, strict=True)
    pairs = {(graph.names[row], graph.names[column]): weight for row, column, weight in named}
    return {pair: weight for pair, weight in pairs.items() if graph.directed or pair[0] < pair[1]}
