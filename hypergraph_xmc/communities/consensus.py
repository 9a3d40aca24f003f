"""Comparing several partitions of the same nodes, and forming their consensus."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.partitions import intersection, leaders, of_groups, one_hot, renumbered
from hypergraph_xmc.partitioning.network import Network


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Return the adjusted Rand index (Hubert and Arabie, 1985). For speed, inputs are unchecked."""

    def pairs(labels: np.ndarray) -> float:
        sizes = np.bincount(labels)
        return float(sizes @ (sizes - 1.0))

    own, other = pairs(first), pairs(second)
    chance = own * other / max(1, len(first) * (len(first) - 1))
    most = (own + other) / 2 - chance
    return (pairs(intersection(first, second)) - chance) / most if most > 0 else 1.0


def most_typical(partitions: Sequence[np.ndarray]) -> int:
    """Return the position of the partition that agrees best with the others."""
    totals = np.zeros(len(partitions))
    for pair in combinations(range(len(partitions)), 2):
        totals[list(pair)] += agreement(partitions[pair[0]], partitions[pair[1]])
    return int(totals.argmax())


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
