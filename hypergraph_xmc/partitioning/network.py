"""`Network`: a graph whose nodes may stand for groups of nodes, with operations on partitions."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.partitions import number_trees, unite
from hypergraph_xmc.data.rows import Rows, matrix_of, rows_of
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.tiles import prefetch

# The columns of `Network.totals`: the weight inside a group counted from both ends, the sum of its
# nodes' degrees, the sum of their squares, and the number of its nodes.
INNER, VOLUME, SQUARES, SIZE = range(4)
# A directed or signed network has three more: the weight that leaves less the weight that enters,
# and the like of `INNER` and `VOLUME` for the edges that repel.
SURPLUS, REPELLED, ENMITY = range(4, 7)
_NO_LINKS = Rows(np.zeros(1, np.uint64), np.empty(0, np.uint32), np.empty(0, np.float32))
_MANY_LINKS = 400_000
_LINKS_AHEAD = 32
_LINKS_PER_PORTION = 500_000


class Network(NamedTuple):
    """Symmetric links without self-loops, and each node's totals. Kernels accept it directly.

    Only `links` connect the nodes. Those of `repulsion` merely count against being together.
    """

    links: Rows
    totals: np.ndarray
    repulsion: Rows = _NO_LINKS

    @classmethod
    def of(cls, adjacency: csr_array) -> Self:
        """Return the network in which each node stands for itself."""
        return cls.of_links(rows_of(adjacency))

    @classmethod
    def of_links(cls, links: Rows) -> Self:
        """Do the same as `of`, for links that are already in the form of `Rows`."""
        network = cls(links, np.zeros((len(links.bounds) - 1, 4)))
        _count_degrees(network)
        return network

    @classmethod
    def of_linked(cls, linked: Linked) -> Self:
        """Do the same as `of`, with any directions and signs."""
        adjacency, forward, repulsion = linked.adjacency, linked.forward, linked.repulsion
        network = cls.of(adjacency)
        if forward is None and repulsion is None:
            return network
        totals = np.pad(network.totals, ((0, 0), (0, 3)))
        if forward is not None:
            totals[:, SURPLUS] = with_values(adjacency, adjacency.data * (2 * forward - 1)).sum(1)
            totals[:, SQUARES] -= totals[:, SURPLUS] ** 2
        if repulsion is None:
            return cls(network.links, totals)
        totals[:, ENMITY] = repulsion.sum(axis=1)
        return cls(network.links, totals, rows_of(repulsion))

    @property
    def _enemies(self) -> "Network":
        """The network of the edges that repel."""
        return Network(self.repulsion, np.zeros((self.size, 1)))

    @property
    def is_signed(self) -> bool:
        """Whether some links repel."""
        return len(self.repulsion.values) > 0

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.totals)

    @property
    def is_large(self) -> bool:
        """Whether the network has so many links that searches should use fewer passes."""
        return len(self.links.values) > _MANY_LINKS

    @property
    def most_links(self) -> int:
        """The largest number of links that a node has."""
        return int(np.diff(self.links.bounds).max(initial=0))

    @property
    def adjacency(self) -> csr_array:
        """The links as a matrix."""
        return matrix_of(self.links, self.size)

    @property
    def signed(self) -> csr_array:
        """The links less those that repel, as a matrix."""
        return self.adjacency - self._enemies.adjacency if self.is_signed else self.adjacency

    def group_totals(self, labels: np.ndarray) -> np.ndarray:
        """Return the totals of each group of a partition."""
        totals = np.zeros((labels.max() + 1, self.totals.shape[1]))
        _add_totals(self, labels.astype(np.int32), totals)
        if self.is_signed:
            totals[:, REPELLED] += self._enemies.group_totals(labels)[:, INNER]
        return totals

    def contracted(self, labels: np.ndarray) -> "Network":
        """Return the network that has one node for each group."""
        count = int(labels.max()) + 1
        room = 1 + min(len(self.links.values), count * count)
        links = Rows(
            np.zeros(count + 1, np.uint64), np.empty(room, np.uint32), np.empty(room, "f4")
        )
        totals = np.zeros((count, self.totals.shape[1]))
        order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
        work = np.zeros(count), np.empty(self.most_links, np.uint32)
        _contract(self, labels.astype(np.uint32), order, *work, Network(links, totals))
        used = slice(links.bounds[-1])
        network = Network(Rows(links.bounds, links.columns[used], links.values[used]), totals)
        if not self.is_signed:
            return network
        enemies = self._enemies.contracted(labels)
        totals[:, REPELLED] += enemies.totals[:, INNER]
        return network._replace(repulsion=enemies.links)

    def within(self, labels: np.ndarray) -> "Network":
        """Return the network without the links between groups. The nodes keep their totals."""
        bounds, columns, values = kept = Rows(*map(np.empty_like, self.links))
        _keep_inside(self.links, labels.astype(np.int32), kept)
        return self._replace(links=Rows(bounds, columns[: bounds[-1]], values[: bounds[-1]]))

    def components(self) -> np.ndarray:
        """Return the connected component of each node."""
        return self.pieces(np.zeros(self.size, np.int32))

    def pieces(self, labels: np.ndarray) -> np.ndarray:
        """Return the partition into the connected pieces of each group."""
        heads = np.arange(self.size, dtype=np.int32)
        _join_inside(self.links, labels.astype(np.int32), heads)
        number_trees(heads)
        return heads


@inline
def look_ahead(values: np.ndarray, links: Rows, link: int | np.uint64) -> None:
    """Prefetch the value for a later link's end, which in a large graph is not in the cache."""
    later = min(np.uint64(link) + np.uint64(_LINKS_AHEAD), np.uint64(len(links.columns) - 1))
    prefetch(values, links.columns[later])


@inline
def load_ahead(links: Rows, nodes: np.ndarray, place: int, values: np.ndarray) -> None:
    """Prefetch, for ever nearer `nodes`, where their links are, those, and their ends' values."""
    last = len(nodes) - 1
    prefetch(links.bounds, nodes[min(place + 16, last)])
    far, near = nodes[min(place + 8, last)], nodes[min(place + 2, last)]
    for link in range(links.bounds[far], links.bounds[far + 1] + np.uint64(15), np.uint64(16)):
        prefetch(links.columns, link)
        prefetch(links.values, link)
    for link in range(links.bounds[near], links.bounds[near + 1]):
        prefetch(values, links.columns[link])


@kernel
def _count_degrees(network: Network) -> None:
    links, totals = network.links, network.totals
    for node in range(len(totals)):
        degree = 0.0
        for link in range(links.bounds[node], links.bounds[node + 1]):
            degree += links.values[link]
        totals[node, VOLUME], totals[node, SQUARES], totals[node, SIZE] = degree, degree**2, 1


@kernel
def _join_inside(links: Rows, labels: np.ndarray, heads: np.ndarray) -> None:
    for node, group in enumerate(labels):
        for link in range(links.bounds[node], links.bounds[node + 1]):
            look_ahead(labels, links, link)
            look_ahead(heads, links, link)
            other = int(links.columns[link])
            # Most links join nodes that already share a union-find root, and one test skips them.
            if (other < node) & (labels[other] == group) & (heads[other] != heads[node]):
                unite(heads, node, other)


@kernel
def _add_totals(network: Network, labels: np.ndarray, totals: np.ndarray) -> None:
    links = network.links
    for node, group in enumerate(labels):
        inner = 0.0
        for link in range(links.bounds[node], links.bounds[node + 1]):
            look_ahead(labels, links, link)
            inner += links.values[link] * (labels[links.columns[link]] == group)
        totals[group, INNER] += inner
        for column in range(totals.shape[1]):
            totals[group, column] += network.totals[node, column]


@kernel
def _contract(
    network: Network,
    labels: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    ends: np.ndarray,
    result: Network,
) -> None:
    links, merged, count = network.links, result.links, 0
    for place, node in enumerate(order):
        group = labels[node]
        load_ahead(links, order, place, labels)
        prefetch(network.totals, order[min(place + 8, len(order) - 1)])
        for column in range(result.totals.shape[1]):
            result.totals[group, column] += network.totals[node, column]
        start, length = links.bounds[node], links.bounds[node + 1] - links.bounds[node]
        for link in range(length):
            ends[link] = labels[links.columns[start + link]]
        for link in range(length):
            # To avoid a branch, every end is written, and the count advances only if it is new.
            merged.columns[np.uint64(count)] = other = ends[link]
            count += (sums[other] == 0) & (other != group)
            sums[other] += links.values[start + link]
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
            look_ahead(labels, links, link)
            # To avoid a branch, every link is written, and the count advances only if it is kept.
            kept.columns[count], kept.values[count] = links.columns[link], links.values[link]
            count += labels[links.columns[link]] == group
        kept.bounds[node + 1] = count


class Portions:
    """A sequence of subnetworks, each made of whole groups and the links inside those groups.

    The nodes keep the totals that they have in the whole network.
    """

    def __init__(self, network: Network, labels: np.ndarray) -> None:
        self._network, self._labels = network, labels
        self._order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
        self._places = np.empty(network.size, np.uint32)
        self._places[self._order] = np.arange(network.size)
        self._group_bounds = np.append(0, np.cumsum(np.bincount(labels)))
        links = np.bincount(labels, np.diff(network.links.bounds))
        firsts = np.unique((np.cumsum(links) - links) // _LINKS_PER_PORTION, return_index=True)[1]
        self._bounds = np.append(self._group_bounds[firsts], network.size)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, number: int) -> tuple[np.ndarray, Network]:
        """Return a portion's nodes, and the network that numbers them from 0."""
        first, last = self._bounds[number : number + 2]
        nodes = self._order[first:last]
        groups, whole = self._labels[nodes], self._network
        spans = self._group_bounds[groups], self._group_bounds[groups + 1]

        def inner(links: Rows) -> Rows:
            room = int(np.sum(links.bounds[nodes + 1] - links.bounds[nodes]))
            bounds, columns, values = kept = Rows(
                np.zeros(len(nodes) + 1, np.uint64), np.empty(room, "u4"), np.empty(room, "f4")
            )
            _copy_inner_links(links, nodes, self._places, *spans, kept)
            return Rows(bounds, columns[: bounds[-1]], values[: bounds[-1]])

        repulsion = inner(whole.repulsion) if whole.is_signed else _NO_LINKS
        return nodes, Network(inner(whole.links), whole.totals[nodes], repulsion)


@kernel
def _copy_inner_links(
    links: Rows,
    nodes: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    kept: Rows,
) -> None:
    """Copy the links within groups. A group's places are contiguous, so one read tests a link."""
    count = 0
    for row, node in enumerate(nodes):
        load_ahead(links, nodes, row, places)
        for link in range(links.bounds[node], links.bounds[node + 1]):
            place = np.int64(places[links.columns[link]])
            kept.columns[count], kept.values[count] = place - starts[0], links.values[link]
            count += (starts[row] <= place) & (place < stops[row])
        kept.bounds[row + 1] = count
