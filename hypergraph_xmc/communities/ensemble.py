"""`Ensemble`: independent searches of a graph's edges, each at many resolutions."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.partitions import intersection, of_groups
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.random_bits import fraction, random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain, moved, searched
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition

# Pairs of searches are added, from two to six, while they read no more than this many links in all.
_MOST_PAIRS, _LINKS_TO_SEARCH = 6, 400_000
# The ladder starts above the resolution of the shortest description, which is only an estimate. It
# ends where a community would have to hold nearly the whole graph.
_HEADROOM, _LOWEST_RESOLUTION = 1.5, 2**-5


class Partition(NamedTuple):
    """A partition, kept as each node's group and each group's community, to save memory."""

    groups: np.ndarray
    communities: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """Each node's community."""
        return self.communities[self.groups]

    def at(self, nodes: np.ndarray) -> np.ndarray:
        """Return the communities of some nodes, without listing those of all."""
        return self.communities[self.groups[nodes]]


class Search(NamedTuple):
    """What one search found.

    Attributes:
        network: The graph with this search's weights. If it is large, each of its nodes is one of
            the search's finest communities.
        partitions: One for each resolution, finest first. Their groups are that network's nodes.
    """

    network: Network
    partitions: list[Partition]


class Ensemble(NamedTuple):
    """Searches of a graph that has no isolated node.

    The first half of the searches are plain. The others multiply each weight by a random factor,
    as in the Bayesian bootstrap, and so show which borders depend on a few edges.

    Attributes:
        network: The graph, with its weights rescaled by `scaled`.
        components: The connected component of each node.
        searches: The searches.
        cells: Groups from which an embedding can start: the finest communities, or parts of them.
        resolutions: Those at which the searches ran, highest first.
        stride: 1 if the resolutions lie a factor of √2 apart, and 2 if every other is left out.
        linked: The edges of the network.
    """

    network: Network
    components: np.ndarray
    searches: list[Search]
    cells: np.ndarray
    resolutions: np.ndarray
    stride: int
    linked: Linked

    @classmethod
    def of(cls, linked: Linked, random: Generator, pool: Pool, brief: bool = False) -> Self:
        """Search the graph. A `brief` ensemble, like a large graph's, has one pair of searches."""
        linked, components = scaled(linked)
        networks = _Networks(linked)
        network, shared_out = networks[None], pool.sharing(networks)
        affordable = 0 if brief else _LINKS_TO_SEARCH // (2 * linked.adjacency.nnz)
        pairs = 1 if brief or network.is_large else int(np.clip(affordable, 2, _MOST_PAIRS))
        stride = 1 if affordable >= 2 else 2
        streams = random.spawn(2 * pairs)
        seeds = [None] * pairs + [int(own.integers(2**63)) for own in streams[pairs:]]
        starts = shared_out(_start, zip(seeds, streams, strict=True))
        highest = _HEADROOM * np.median([start.resolution for start in starts[:pairs]])
        top, bottom = np.ceil(2 * np.log2([highest, _LOWEST_RESOLUTION]))
        resolutions = 2 ** (np.arange(top, bottom - 1, -stride) / 2)
        searches = shared_out(partial(_search, resolutions, components.max() + 1), starts)
        finest = searches[0].partitions[0].labels
        cells = finest if network.is_large else intersection(starts[0].cells, finest)
        return cls(network, components, searches, cells, resolutions, stride, linked)

    @property
    def of_cells(self) -> Network:
        """The network that has a node for each cell."""
        network = self.network
        return self.searches[0].network if network.is_large else network.contracted(self.cells)

    def rungs(self) -> Iterator[tuple[Partition, ...]]:
        """Yield all searches' partitions at each resolution, and last the components."""
        for rung in zip(*(search.partitions for search in self.searches), strict=True):
            if all(one.communities.max() == self.components.max() for one in rung):
                break
            yield rung
        groups = (search.partitions[0].groups for search in self.searches)
        yield tuple(Partition(own, of_groups(self.components, own)) for own in groups)


def scaled(linked: Linked) -> tuple[Linked, np.ndarray]:
    """Rescale the weights to behave like edge counts, and return the components too.

    Equal weights become 1, and a few very heavy edges do not count as many observations.
    """
    adjacency, repulsion = linked.adjacency, linked.repulsion
    components, weights = Network.of(adjacency).components(), adjacency.data
    if repulsion is not None:
        # Edges that repel span the components, which so need one scale.
        scale = linked.repeats * weights.sum() / (weights @ weights)
        return linked._replace(adjacency=scale * adjacency, repulsion=scale * repulsion), components
    if weights.min() == weights.max():
        weights = np.full(adjacency.nnz, linked.repeats, np.float32)
    else:
        owners = components[entry_rows(adjacency)]
        scales = np.bincount(owners, weights) / np.bincount(owners, weights**2).clip(1e-300)
        weights = (linked.repeats * weights * scales[owners]).clip(1e-20).astype(np.float32)
    return linked._replace(adjacency=with_values(adjacency, weights)), components


def scaled_network(linked: Linked) -> tuple[Network, np.ndarray]:
    """Return the network of the rescaled weights, and its components."""
    linked, components = scaled(linked)
    return Network.of_linked(linked), components


class _Networks:
    """The graph under the weights of each seed, or under its own for None.

    Each is made where it is first needed, so only the edges travel to a worker.
    """

    def __init__(self, linked: Linked) -> None:
        self._linked, self._made = linked, dict[int | None, Network]()

    def __reduce__(self) -> tuple[type, tuple[Linked]]:
        return _Networks, (self._linked,)

    def __getitem__(self, seed: int | None) -> Network:
        if seed not in self._made:
            linked = self._linked
            if seed is not None:
                adjacency, repulsion = _reweighted(linked.adjacency, seed), linked.repulsion
                repulsion = None if repulsion is None else _reweighted(repulsion, seed + 1)
                linked = linked._replace(adjacency=adjacency, repulsion=repulsion)
            self._made[seed] = Network.of_linked(linked)
        return self._made[seed]


class _Start(NamedTuple):
    """The seed of a search's weights, Louvain's first phase under them, and its best one."""

    seed: int | None
    cells: np.ndarray
    labels: np.ndarray
    resolution: float
    random: Generator


def _start(networks: _Networks, job: tuple[int | None, Generator], _: Pool) -> _Start:
    """Find the resolution that belongs to the shortest description, by iteration (Newman, 2016)."""
    seed, random = job
    network = networks[seed]
    cells, labels, best = _phases(network, 1.0, random)
    while seed is None and not network.is_large:
        other = _phases(network, best.resolution, random)[2]
        if other.saving <= max(best.saving, 0):
            break
        best = other
    return _Start(seed, cells, labels, max(best.resolution, 1.0), random)


def _phases(
    network: Network, resolution: float, random: Generator
) -> tuple[np.ndarray, np.ndarray, PlantedPartition]:
    """Return Louvain's first phase, and the phase of shortest description with its fit."""
    objective, phases, fits = Objective.modularity(network).at(resolution), list[np.ndarray](), []
    while not phases or phases[-1].max() + 1 < len(phases[-1]):
        phases.append(labels := moved(network, np.arange(network.size), objective, random))
        network, objective = network.contracted(labels), objective.of_groups(labels)
        fits.append(PlantedPartition(network.totals))
    best = int(np.argmax([fit.saving for fit in fits]))
    return phases[0], reduce(lambda inner, outer: outer[inner], phases[: best + 1]), fits[best]


def _search(
    resolutions: np.ndarray, roots: int, networks: _Networks, start: _Start, pool: Pool
) -> Search:
    """Search at each resolution. While the network is large, each starts from the last result."""
    network, random = networks[start.seed], start.random
    is_large = network.is_large
    groups, found = np.arange(network.size), list[np.ndarray]()
    if is_large:
        objective = Objective.modularity(network).at(resolutions[0])
        groups = searched(network, objective, random, start.labels, pool)
        network, found = network.contracted(groups), [np.arange(groups.max() + 1)]
    coarse, within = network, np.arange(network.size)
    for resolution in resolutions[len(found) :]:
        if coarse.size == roots:
            found.append(within)
            continue
        objective = Objective.modularity(coarse).at(resolution)
        labels = (louvain if is_large else searched)(coarse, objective, random)
        found.append(labels[within])
        count = labels.max() + 1
        if count == roots or (coarse.is_large and count < coarse.size):
            coarse, within = coarse.contracted(labels), found[-1]
    return Search(network, [Partition(groups, labels) for labels in found])


def _reweighted(matrix: csr_array, seed: int) -> csr_array:
    values = np.empty(matrix.nnz, np.float32)
    _reweight(rows_of(matrix), np.uint64(seed), values)
    return with_values(matrix, values)


@kernel
def _reweight(links: Rows, seed: np.uint64, values: np.ndarray) -> None:
    """Multiply each edge's weight by an exponential draw, which is the same from both its ends."""
    size = len(links.bounds) - 1
    for node in range(size):
        for link in range(links.bounds[node], links.bounds[node + 1]):
            other = int(np.int64(links.columns[link]))
            draw = fraction(random_bits(seed, min(node, other) * size + max(node, other)))
            values[link] = links.values[link] * (np.float32(1e-6) - np.log(np.float32(1) - draw))
