"""The degree-corrected planted partition (Newman, 2016), as a judge of partitions.

Nodes i and j share ω dᵢ dⱼ / 2m edges on average, with one ω inside communities and another
between them. A partition enters only through `inner`, the share of the weight that lies inside
communities, and `chance`, that share in a random graph of the same degrees.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, xlogy

from hypergraph_xmc.geometry.barycenters import indicator


class Affinity(NamedTuple):
    """An edge adds `coupling` to the log odds of a community; chance edges cost `penalty` each."""

    coupling: float
    penalty: float


def block_shares(adjacency: csr_array, labels: np.ndarray, count: int) -> csr_array:
    """Return the share of all weight that runs between each pair of communities."""
    groups = indicator(labels, count)
    return groups @ adjacency @ groups.T / adjacency.data.sum()


def fit_affinity(adjacency: csr_array, labels: np.ndarray, count: int) -> Affinity:
    """Return log(ω_in / ω_out) and ω_in − ω_out; zeros if edges do not favour the inside."""
    shares = block_shares(adjacency, labels, count)
    chance = np.sum(shares.sum(axis=1) ** 2)
    # One made-up edge of each kind keeps both rates finite.
    inner = (shares.trace() * adjacency.nnz + 2) / (adjacency.nnz + 4)
    if inner <= chance:
        return Affinity(0.0, 0.0)
    inside, between = inner / chance, (1 - inner) / (1 - chance)
    return Affinity(float(np.log(inside / between)), float(inside - between))


def log_likelihood(inner: np.ndarray, chance: np.ndarray, edges: int) -> np.ndarray:
    """Return the gain in log-likelihood over a graph with no communities."""
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    inner = np.clip(inner, chance, 1)
    return edges * (xlogy(inner, inner / chance) + xlogy(1 - inner, (1 - inner) / (1 - chance)))


class Level(NamedTuple):
    """A partition on the way from many groups to one. Group g lies in community `merged[g]`."""

    merged: np.ndarray
    communities: int
    modularity: float
    description_length: float


def merge_path(adjacency: csr_array, labels: np.ndarray) -> Iterator[Level]:
    """Merge the two groups that most exceed chance, again and again, and yield each partition.

    The description length is the cost in nats of naming each node's community, less what that
    saves on the edges.
    """
    count = int(labels.max()) + 1
    nodes = len(labels)
    edges = adjacency.nnz // 2
    shares = block_shares(adjacency, labels, count).toarray()
    sizes = np.bincount(labels)
    merged = np.arange(count)
    while True:
        volumes = shares.sum(axis=1)
        count = len(shares)
        inner = shares.trace()
        chance = np.sum(volumes**2)
        naming = gammaln(nodes + count) - gammaln(count) - gammaln(sizes + 1).sum()
        yield Level(merged, count, inner - chance, naming - log_likelihood(inner, chance, edges))
        if count == 1:
            return
        # The ratio, unlike a gain in modularity, does not favour large groups.
        excess = shares / np.outer(volumes, volumes)
        np.fill_diagonal(excess, -1)
        kept, dropped = sorted(np.unravel_index(excess.argmax(), excess.shape))
        renamed = np.arange(count) - (np.arange(count) > dropped)
        renamed[dropped] = kept
        groups = indicator(renamed, count - 1)
        shares = groups @ (groups @ shares).T
        sizes = groups @ sizes
        merged = renamed[merged]
