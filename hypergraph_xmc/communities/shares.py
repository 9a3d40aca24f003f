"""Each node's shares: its probability of belonging to each community, as a sparse matrix.

The shares average two estimates: the votes of replicate searches, and the posterior given the
node's own edges. A node's confidence is then lowered if its neighbours or its community are
unstable across the replicates.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.consensus import translated, votes_of
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.partitions import leaders, one_hot, renumbered
from hypergraph_xmc.data.rows import Rows, matrix_of
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import VOLUME, Network, look_ahead
from hypergraph_xmc.partitioning.planted import PlantedPartition

# The planted partition assumes independent edges, but real ones cluster, so the odds are tempered.
_TEMPERING = 0.4
# A node inherits these shares of the instability of its neighbours, and of its community.
_OF_NEIGHBOURS, _OF_COMMUNITY = 0.3, 0.1
_SMALLEST_SHARE = 1e-4
_LEAST_LOG_SHARE = math.log(_SMALLEST_SHARE)


def shares_of(
    network: Network, labels: np.ndarray, others: Sequence[np.ndarray], pool: Pool
) -> csr_array:
    """Return nodes × communities probabilities, given the partitions of other searches."""
    (votes, doubt), rivals, held = pool.together(
        partial(_votes_and_doubt, network, labels, others),
        partial(_rivals, network, labels),
        partial(held_by_edges, network, labels),
    )
    shares = (votes + held) * (0.5 - 0.5 * doubt[:, None])
    doubted = one_hot(rivals[labels], len(rivals)).T * doubt[:, None]
    return led_by(csr_array(shares + doubted), labels)


def _votes_and_doubt(
    network: Network, labels: np.ndarray, others: Sequence[np.ndarray]
) -> tuple[csr_array, np.ndarray]:
    places, matches = zip(*(translated(labels, other) for other in others), strict=True)
    votes = votes_of(places, int(labels.max()) + 1)
    # If a replicate splits a community, its votes stay, but the smaller pieces become less certain.
    broken = np.mean((np.array(places) == labels) & ~np.array(matches), axis=0)
    unsteady = 1 - _own(votes, labels) + broken
    around = network.adjacency @ unsteady.astype(np.float32) / network.totals[:, VOLUME]
    doubt = broken / 2 + _OF_NEIGHBOURS * around
    doubt += _OF_COMMUNITY * (np.bincount(labels, unsteady) / np.bincount(labels))[labels]
    return votes, doubt


def held_by_edges(network: Network, labels: np.ndarray) -> csr_array:
    """Return the planted partition's posterior over the communities that a node has edges to."""
    count, degrees = int(labels.max()) + 1, network.totals[:, VOLUME]
    coupling, penalty = PlantedPartition.of(network, labels).odds(len(network.links.values))
    penalties = penalty / degrees.sum() * np.bincount(labels, degrees, count)
    size = len(network.links.values)
    held = Rows(np.zeros(network.size + 1, "u8"), np.empty(size, "u4"), np.empty(size, "f4"))
    odds = _Odds(coupling, penalty / degrees.sum(), penalties)
    _posteriors(network, labels.astype(np.uint32), odds, np.zeros(count), held)
    return matrix_of(held, count).sorted_indices()


class _Odds(NamedTuple):
    """The log odds added per unit of weight to a community, and subtracted per unit of degree."""

    coupling: float
    penalty_per_volume: float
    penalties: np.ndarray


@kernel
def _posteriors(
    network: Network, labels: np.ndarray, odds: _Odds, ties: np.ndarray, held: Rows
) -> None:
    links, groups, values, end = network.links, held.columns, held.values, 0
    for node, own in enumerate(labels):
        start, degree = end, network.totals[node, VOLUME]
        for link in range(links.bounds[node], links.bounds[node + 1]):
            look_ahead(labels, links, link)
            ties[labels[links.columns[link]]] += links.values[link]
        best = -np.inf
        for link in range(links.bounds[node], links.bounds[node + 1]):
            group = labels[links.columns[link]]
            if ties[group]:
                penalty = odds.penalties[group] - (group == own) * odds.penalty_per_volume * degree
                groups[end], values[end] = group, odds.coupling * ties[group] - degree * penalty
                best, ties[group], end = max(best, values[end]), 0, end + 1
        listed, end, total = end, start, 0.0
        for place in range(start, listed):
            lead = _TEMPERING * (values[place] - best)
            if lead > _LEAST_LOG_SHARE:
                groups[end], values[end] = groups[place], math.exp(lead)
                total, end = total + values[end], end + 1
        for place in range(start, end):
            values[place] /= total
        held.bounds[node + 1] = end


def led_by(shares: csr_array, labels: np.ndarray) -> csr_array:
    """Drop tiny shares, make each node's own community its largest, and normalise the rows."""
    shares = shares.sorted_indices()
    shares.data[shares.data < _SMALLEST_SHARE] = 0
    is_other = shares.indices != labels[entry_rows(shares)]
    best_other = with_values(shares, shares.data * is_other).max(axis=1).toarray().ravel()
    lift = (1.001 * best_other - _own(shares, labels)).clip(0)
    shares = csr_array(shares + one_hot(labels, shares.shape[1]).T * lift[:, None])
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
