"""Small inputs that several tests share."""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.points.expectation_maximisation import Mixture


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


def nested_cliques():
    """Three loosely linked groups of four cliques, each of six nodes."""
    network = nx.disjoint_union_all([nx.complete_graph(6)] * 12)
    pairs = combinations(range(12), 2)
    network.add_edges_from((6 * a + b % 4, 6 * b + a % 4) for a, b in pairs if a // 4 == b // 4)
    network.add_edges_from([(5, 29), (35, 53), (59, 11)])
    return network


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


def worded(features):
    """Return texts in which the word w7 stands for the feature 7."""
    return [" ".join(f"w{word}" for word in row) for row in features.tolil().rows]


def label_lists(labels):
    """Return each example's labels, as names that no text of `worded` holds."""
    return [[f"topic{label}" for label in row] for row in labels.tolil().rows]


def topical(examples=240, labels=12, seed=0, words_per_label=6):
    """Features and labels, where each label brings some of its own words. Labels have a long tail."""
    random, chances = np.random.default_rng(seed), 1 / np.sqrt(np.arange(1, labels + 1))
    picks = random.choice(labels, (examples, 2), p=chances / chances.sum())
    truth = np.zeros((examples, labels), np.float32)
    truth[np.arange(examples)[:, None], picks] = 1
    own = truth.repeat(words_per_label, axis=1)
    features = random.random(own.shape) < 0.6 * own + 0.2 / labels
    return sparse.csr_array(features, dtype=np.float32), sparse.csr_array(truth)


def planted_log(groups, inside=0.09, outside=0.008, seed=0):
    """Draw edges for slices × nodes of groups, where a node of group −1 is absent."""
    import pandas as pd

    chances = np.where(groups[:, :, None] == groups[:, None], inside, outside)
    chances = np.triu(chances * (groups[:, :, None] >= 0) * (groups[:, None] >= 0), 1)
    rows = np.argwhere(np.random.default_rng(seed).random(chances.shape) < chances)
    return pd.DataFrame(rows, columns=["time", "source", "target"])
