"""`Network`: a graph whose nodes may stand for groups of nodes, and what partitions make of it."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.data.rows import Rows, matrix_of, rows_of
from hypergraph_xmc.kernels.jit import kernel

# The columns of `Network.totals`: the weight inside a group counted from both ends, the sum of its
# nodes' degrees, the sum of their squares, and the number of its nodes.
INNER, VOLUME, SQUARES, SIZE = range(4)


class Network(NamedTuple):
    """Symmetric links without loops, and the totals of each node. Kernels take it as it is."""

    links: Rows
    totals: np.ndarray

    @classmethod
    def of(cls, adjacency: csr_array) -> Self:
        """Return the network in which each node stands for itself."""
        links = rows_of(adjacency)
        degrees = matrix_of(links, adjacency.shape[0]) @ np.ones(adjacency.shape[0])
        return cls(
            links, np.column_stack([0 * degrees, degrees, degrees**2, np.ones_like(degrees)])
        )

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.totals)

    @property
    def adjacency(self) -> csr_array:
        """The links as a matrix."""
        return matrix_of(self.links, self.size)

    def group_totals(self, labels: np.ndarray) -> np.ndarray:
        """Return the totals of each group of a partition."""
        totals = np.zeros((labels.max() + 1, self.totals.shape[1]))
        _add_totals(self, labels.astype(np.int32), totals)
        return totals

    def contracted(self, labels: np.ndarray) -> "Network":
        """Return the network that has one node for each group."""
        count = int(labels.max()) + 1
        room = min(len(self.links.values), count * count)
        links = Rows(
            np.zeros(count + 1, np.uint64), np.empty(room, np.uint32), np.empty(room, "f4")
        )
        totals = np.zeros((count, self.totals.shape[1]))
        order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
        _contract(self, labels.astype(np.int32), order, np.zeros(count), Network(links, totals))
        used = slice(links.bounds[-1])
        return Network(Rows(links.bounds, links.columns[used], links.values[used]), totals)

    def within(self, labels: np.ndarray) -> "Network":
        """Return the network without the links between groups. The nodes keep their totals."""
        bounds, columns, values = kept = Rows(*map(np.empty_like, self.links))
        _keep_inside(self.links, labels.astype(np.int32), kept)
        return Network(Rows(bounds, columns[: bounds[-1]], values[: bounds[-1]]), self.totals)

    def apart(self, labels: np.ndarray) -> "Network":
        """Return the network in which each group is a graph of its own, with its own degrees."""
        return Network.of(self.within(labels).adjacency)

    def components(self) -> np.ndarray:
        """Return the connected component of each node."""
        # The links are symmetric, and the search for strong components needs no transposing.
        return connected_components(self.adjacency, connection="strong")[1]

    def pieces(self, labels: np.ndarray) -> np.ndarray:
        """Return the partition into the connected pieces of each group."""
        return self.within(labels).components()


@kernel
def _add_totals(network: Network, labels: np.ndarray, totals: np.ndarray) -> None:
    links = network.links
    for node, group in enumerate(labels):
        inner = 0.0
        for link in range(links.bounds[node], links.bounds[node + 1]):
            inner += links.values[link] * (labels[links.columns[link]] == group)
        totals[group, INNER] += inner
        for column in range(totals.shape[1]):
            totals[group, column] += network.totals[node, column]


@kernel
def _contract(
    network: Network, labels: np.ndarray, order: np.ndarray, sums: np.ndarray, result: Network
) -> None:
    links, merged, count = network.links, result.links, 0
    for place, node in enumerate(order):
        group = labels[node]
        for column in range(result.totals.shape[1]):
            result.totals[group, column] += network.totals[node, column]
        for link in range(links.bounds[node], links.bounds[node + 1]):
            other = labels[links.columns[link]]
            if other != group and sums[other] == 0:
                merged.columns[count] = other
                count += 1
            sums[other] += links.values[link]
        if place + 1 == len(order) or labels[order[place + 1]] != group:
            merged.bounds[group + 1] = count
            result.totals[group, INNER] += sums[group]
            sums[group] = 0
            for link in range(merged.bounds[group], merged.bounds[group + 1]):
                merged.values[link] = sums[merged.columns[link]]
                sums[merged.columns[link]] = 0


@kernel
def _keep_inside(links: Rows, labels: np.ndarray, kept: Rows) -> None:
    kept.bounds[0] = count = 0
    for node, group in enumerate(labels):
        for link in range(links.bounds[node], links.bounds[node + 1]):
            # Each link is written, and only the count tells whether it stays. That spares a branch.
            kept.columns[count], kept.values[count] = links.columns[link], links.values[link]
            count += labels[links.columns[link]] == group
        kept.bounds[node + 1] = count
