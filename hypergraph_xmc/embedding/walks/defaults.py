"""The default settings of training on walks, which are derived from the graph."""

import math

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.embedding.sampling.pairs import Pairing
from hypergraph_xmc.embedding.settings import WalkSettings, engine_optimizer, is_adaptive
from hypergraph_xmc.partitioning.network import VOLUME, Network
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.settings import checked

_SHORTEST_WINDOW, _LONGEST_WINDOW = 2, 30
_REMEMBERED_MODES = 10
# A rough estimate is enough, so a large graph uses a single random probe.
_PROBES, _MANY_NODES = 4, 100_000
_PAIRS_PER_NODE = 2500
_FEWEST_PAIRS = 4_000_000
_MOST_WALKS = 500


def with_defaults(given: WalkSettings, adjacency: csr_array, random: Generator) -> WalkSettings:
    """Return a checked copy of the settings, with every default filled in."""
    settings = checked(WalkSettings, given)
    if not (settings.first_order_weight or settings.second_order_weight):
        raise InputError("first_order_weight and second_order_weight cannot both be 0.")
    settings.optimizer = engine_optimizer(settings)
    # The probes have their own random stream, so that passing the default window explicitly gives
    # the same result.
    (probes,) = random.spawn(1)
    settings.window = settings.window or default_window(adjacency, probes)
    walks = default_num_walks(adjacency, settings.walk_length, settings.window)
    settings.num_walks = settings.num_walks or walks
    # In few dimensions, groups must get past each other, and more curvature gives them room.
    dimension = max(settings.n_components, 2)
    settings.curvature = settings.curvature or max(1.0, 8 / dimension)
    # Adam's step does not grow with the pairs in a batch, so it needs a large rate throughout.
    rate = 0.1 if is_adaptive(settings.optimizer) else max(0.025, 0.2 / dimension)
    settings.learning_rate = settings.learning_rate or rate
    return settings


def default_window(adjacency: csr_array, random: Generator) -> int:
    """Estimate the mixing time: the number of steps for which a walk depends on its start.

    Pairs further apart than that are noise. After t steps, Σ λ²ᵗ over the eigenvalues of the
    transition matrix counts the modes that have not yet decayed, and random probes estimate that
    sum. Each component's eigenvalue λ = 1 is projected out, since it says nothing about the window.
    """
    network = Network.of(adjacency)
    roots, labels = np.sqrt(network.totals[:, VOLUME, None]), network.components()
    components = one_hot(labels, labels.max() + 1)
    probes = random.standard_normal((len(roots), _PROBES if len(roots) < _MANY_NODES else 1))
    probes -= roots * ((components @ (roots * probes)) / (components @ roots**2))[labels]
    walk, roots, probes = network.adjacency, roots.astype("f4"), probes.astype("f4")
    for steps in range(1, _LONGEST_WINDOW):
        probes = walk @ (probes / roots) / roots
        if np.sum(probes**2) / probes.shape[1] < _REMEMBERED_MODES:
            return max(_SHORTEST_WINDOW, steps)
    return _LONGEST_WINDOW


def default_num_walks(adjacency: csr_array, walk_length: int, window: int) -> int:
    """Return the walks per node, so that the pairs per node grow as √(mean degree)."""
    nodes = adjacency.shape[0]
    pairs = max(_PAIRS_PER_NODE * math.sqrt(adjacency.nnz / nodes), _FEWEST_PAIRS / nodes)
    most = _MOST_WALKS * 80 // min(80, walk_length)
    return min(math.ceil(pairs / Pairing(walk_length, window).pairs_per_walk), most)
