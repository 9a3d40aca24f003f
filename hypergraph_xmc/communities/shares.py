"""Each node's probability of lying in each community, as a sparse matrix.

It has two sources. Other searches tell where else a node might have gone, and its own edges tell
how firmly it is held. A node is also no safer than its neighbours and its community are.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.consensus import translated, votes_of
from hypergraph_xmc.communities.planted_partition import fit_affinity
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.partitions import leaders, renumbered
from hypergraph_xmc.geometry.barycenters import indicator
from hypergraph_xmc.partitioning.network import VOLUME, Network

# Edges cluster, so they are not the independent witnesses that the planted partition assumes.
_TEMPERING = 0.4
# A node inherits these shares of the doubt about its neighbours, and about its community.
_OF_NEIGHBOURS, _OF_COMMUNITY = 0.3, 0.1
_SMALLEST_SHARE = 1e-4


def shares_of(network: Network, labels: np.ndarray, others: Sequence[np.ndarray]) -> csr_array:
    """Return nodes × communities probabilities, given what `others` searches found."""
    count = int(labels.max()) + 1
    places, matches = zip(*(translated(labels, other) for other in others), strict=True)
    votes, held = votes_of(places, count), held_by_edges(network, labels)
    shares = (votes + held) / 2
    # A community that another search splits loses no votes, but its smaller pieces are in doubt.
    broken = np.mean((np.array(places) == labels) & ~np.array(matches), axis=0)
    unsteady = 1 - _own(votes, labels) + broken
    doubt = broken / 2 + _OF_NEIGHBOURS * (network.adjacency @ unsteady) / network.totals[:, VOLUME]
    doubt += _OF_COMMUNITY * (np.bincount(labels, unsteady) / np.bincount(labels))[labels]
    rivals = indicator(_rivals(network, labels)[labels], count).T
    return led_by(csr_array(shares * (1 - doubt[:, None]) + rivals * doubt[:, None]), labels)


def held_by_edges(network: Network, labels: np.ndarray) -> csr_array:
    """Return the planted partition's posterior over the communities that a node has edges to."""
    count, degrees = int(labels.max()) + 1, network.totals[:, VOLUME]
    affinity = fit_affinity(network.adjacency, labels, count)
    ties = csr_array(network.adjacency @ indicator(labels, count).T).sorted_indices()
    rows = entry_rows(ties)
    is_own = labels[rows] == ties.indices
    volumes = np.bincount(labels, degrees)[ties.indices] - degrees[rows] * is_own
    by_chance = degrees[rows] * volumes / degrees.sum()
    odds = affinity.coupling * ties.data - affinity.penalty * by_chance
    odds = np.exp(_TEMPERING * (odds - np.maximum.reduceat(odds, ties.indptr[:-1])[rows]))
    return with_values(ties, odds / np.bincount(rows, odds)[rows])


def led_by(shares: csr_array, labels: np.ndarray) -> csr_array:
    """Drop tiny shares, raise each node's own community to the top, and make each row sum to 1."""
    shares = shares.sorted_indices()
    shares.data[shares.data < _SMALLEST_SHARE] = 0
    is_other = shares.indices != labels[entry_rows(shares)]
    best_other = with_values(shares, shares.data * is_other).max(axis=1).toarray().ravel()
    lift = (1.001 * best_other - _own(shares, labels)).clip(0)
    shares = csr_array(shares + indicator(labels, shares.shape[1]).T * lift[:, None])
    return with_values(shares, (shares.data / shares.sum(axis=1)[entry_rows(shares)]).astype("f4"))


def _own(shares: csr_array, labels: np.ndarray) -> np.ndarray:
    rows = entry_rows(shares)
    return np.bincount(rows, shares.data * (shares.indices == labels[rows]), len(labels))


def _rivals(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return the community that each one has the most weight to, or itself if it has no link."""
    ties, rivals = network.contracted(labels).adjacency, np.arange(labels.max() + 1)
    if ties.nnz:
        rows = entry_rows(ties)
        strongest = leaders(renumbered(rows), ties.data)
        rivals[rows[strongest]] = ties.indices[strongest]
    return rivals
