"""Small inputs that several tests share."""

import networkx as nx
import numpy as np

import hypergraph_xmc as hx
from hypergraph_xmc.learning.expectation_maximisation import Mixture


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


def known_mixture(dimension, sigmas, geometry="poincare"):
    means = np.pad([[0.8, 0], [-0.5, 0.6], [0, -0.7]], ((0, 0), (0, dimension - 2)))
    mixture = Mixture(np.array([0.5, 0.3, 0.2]), means, np.array(sigmas))
    return hx.HyperbolicGaussianMixture(3, geometry=geometry, random_state=0)._holding(mixture)
