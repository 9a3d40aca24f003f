"""The affinities (ties) of a t-SNE map: nearest neighbours, edges and shared communities."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import with_values

# The nearest neighbour pulls somewhat harder than the last.
_FIRST_WEIGHT, _LAST_WEIGHT = 1.3, 0.8
_CHAINS = 4
_MOST_EDGES_PER_POINT = 6


def neighbour_ties(near: np.ndarray) -> csr_array:
    """Tie each point to its nearest neighbours, which are listed nearest first."""
    size, count = near.shape
    weights = np.tile(np.linspace(_FIRST_WEIGHT, _LAST_WEIGHT, count, dtype=np.float32), size)
    return _balanced(csr_array((weights, near.ravel(), count * np.arange(size + 1)), (size, size)))


def edge_ties(ends: np.ndarray, size: int) -> csr_array:
    """Tie the ends of edges, which come in random order. In a dense graph a sample will do."""
    return _of_pairs(ends[: _MOST_EDGES_PER_POINT * size], size)


def community_ties(levels: Sequence[np.ndarray], size: int, random: Generator) -> csr_array:
    """Tie each point to a few random members of its community at each level."""
    pairs = [np.empty((0, 2), int)]
    for labels in [*levels] * max(1, _CHAINS // max(1, len(levels))):
        chain = random.permutation(size)
        chain = chain[np.argsort(labels[chain], kind="stable")]
        steps = np.column_stack([chain[:-1], chain[1:]])
        pairs.append(steps[np.diff(labels[chain]) == 0])
    return _of_pairs(np.concatenate(pairs), size)


def _of_pairs(pairs: np.ndarray, size: int) -> csr_array:
    ties = csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), (size, size))
    return _balanced(ties + ties.T)


def _balanced(ties: csr_array) -> csr_array:
    """Normalise each point's ties to sum to 1, and then symmetrise them, as t-SNE does."""
    shares = with_values(ties, ties.data / ties.sum(axis=1).repeat(np.diff(ties.indptr)))
    return (shares + shares.T) / 2
