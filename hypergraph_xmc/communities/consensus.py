"""Comparing several partitions of the same nodes, and forming their consensus."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.partitions import intersection, leaders, of_groups, one_hot, renumbered
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.metrics.partition import adjusted_rand
from hypergraph_xmc.partitioning.network import Network


def agreements(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return the adjusted Rand index (Hubert and Arabie, 1985) of each row with each other row."""
    firsts, seconds = np.asarray(firsts, np.int32), np.asarray(seconds, np.int32)
    own, other = (
        np.array([sizes @ (sizes - 1.0) for sizes in map(np.bincount, rows)])
        for rows in (firsts, seconds)
    )
    shared, counts = np.empty((len(firsts), len(seconds))), np.zeros(seconds.max() + 1, np.int32)
    for labels, row in zip(firsts, shared, strict=True):
        bounds = np.append(0, np.cumsum(np.bincount(labels)))
        _count_shared_pairs(np.argsort(labels, kind="stable"), bounds, seconds, counts, row)
    return adjusted_rand(own[:, None], other, shared, firsts.shape[1])


@kernel
def _count_shared_pairs(
    order: np.ndarray, bounds: np.ndarray, others: np.ndarray, counts: np.ndarray, pairs: np.ndarray
) -> None:
    """Count the ordered pairs that lie together in a partition, and also in each of the others."""
    for number, labels in enumerate(others):
        total = 0
        for group in range(len(bounds) - 1):
            members = order[bounds[group] : bounds[group + 1]]
            for node in members:
                total += counts[labels[node]]
                counts[labels[node]] += 1
            for node in members:
                counts[labels[node]] = 0
        pairs[number] = 2 * total


def most_typical(partitions: Sequence[np.ndarray]) -> int:
    """Return the position of the partition that agrees best with the others."""
    return int(agreements(np.array(partitions), np.array(partitions)).sum(axis=1).argmax())


def translated(labels: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Relabel each community of `other` with the label that most of its members have in `labels`.

    Also returns, for each node, whether its community won that label: whether it has the largest
    overlap among the communities that were given the same label.
    """
    cells = intersection(labels, other)
    sizes, rows, columns = np.bincount(cells), of_groups(labels, cells), of_groups(other, cells)
    best = leaders(columns, sizes)
    places = rows[best]
    is_largest = np.zeros(len(best), bool)
    is_largest[leaders(renumbered(places), sizes[best])] = True
    return places[other], is_largest[other]


def votes_of(partitions: Sequence[np.ndarray], count: int) -> csr_array:
    """Return the share of the partitions that put each node into each of `count` communities."""
    return csr_array(sum(one_hot(labels, count).T for labels in partitions) / len(partitions))


def plurality(labels: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Give each node the label that most partitions vote for, but let no community vanish."""
    count = int(labels.max()) + 1
    votes = votes_of([labels, *(translated(labels, other)[0] for other in others)], count)
    rows = entry_rows(votes)
    elected = votes.indices[leaders(rows, votes.data + 1e-6 * (votes.indices == labels[rows]))]
    while (is_empty := np.bincount(elected, minlength=count) == 0).any():
        elected = np.where(is_empty[labels], labels, elected)
    return elected


def connected(network: Network, components: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Make the communities connected within each component.

    A community keeps its largest piece, and its other pieces join neighbouring communities.
    """
    pieces = network.pieces(labels)
    owners = of_groups(labels, pieces)
    is_settled = np.zeros(len(owners), bool)
    is_settled[
        leaders(intersection(owners, of_groups(components, pieces)), np.bincount(pieces))
    ] = True
    if is_settled.all():
        return labels
    return adopted(network.contracted(pieces).adjacency, np.where(is_settled, owners, -1))[pieces]


def adopted(ties: csr_array, labels: np.ndarray) -> np.ndarray:
    """Give each node of label −1 the label that it has most edge weight to.

    Labels spread outwards in rounds, until every node with a path to a labelled one has a label.
    """
    labels, count = labels.copy(), labels.max() + 1
    while True:
        loose = np.flatnonzero(labels < 0)
        pulls = csr_array(ties[loose] @ one_hot(labels, count).T)
        if not pulls.nnz:
            return labels
        strongest = leaders(renumbered(entry_rows(pulls)), pulls.data)
        labels[loose[np.diff(pulls.indptr) > 0]] = pulls.indices[strongest]
