"""The communities of labels, and their order around a drawing of their taxonomy."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.partitions import by_size
from hypergraph_xmc.maps.ties import edge_ties
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network

# The resolution is lowered until the communities are few enough to tell their colours apart.
_MOST_COMMUNITIES = 18
_RESOLUTIONS = 1.0, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1
_SLIGHTEST_SHARE = 0.005
_FAMILY_WEIGHT = 2.5


def label_communities(likeness: csr_array, families: np.ndarray) -> np.ndarray:
    """Cluster labels by modularity, on a graph of their neighbours, parents and children."""
    size, random = likeness.shape[0], np.random.default_rng(0)
    network = Network.of(likeness + _FAMILY_WEIGHT * edge_ties(families, size))
    for resolution in _RESOLUTIONS:
        groups = by_size(louvain(network, np.zeros(size, int), random, resolution))
        if np.sum(np.bincount(groups) > _SLIGHTEST_SHARE * size) <= _MOST_COMMUNITIES:
            break
    return groups


def turns_of(places: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Put the points of a map in a circular order that keeps each group together."""
    directions = places @ [1, 1j]
    middles = np.bincount(groups, directions.real) + 1j * np.bincount(groups, directions.imag)
    within = np.angle(directions * middles[groups].conj())
    return np.argsort(np.lexsort((within, groups, np.angle(middles)[groups])))
