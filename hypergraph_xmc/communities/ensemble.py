"""`Ensemble`: the communities that several independent searches find from the edges alone."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.communities.searching import ENOUGH_MODULARITY, Search
from hypergraph_xmc.communities.significance import components_saving, has_communities
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.partitions import are_divided, chosen, intersection
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import VOLUME, Network

# A large graph gets fewer searches, so that they stay cheaper than its embedding.
_FEWEST_SEARCHES, _MOST_SEARCHES, _LINKS_TO_SEARCH = 3, 6, 4_000_000
_BRISK_SEARCHES = 2
_MANY_NODES, _FEW_EDGES = 300, 10


class Ensemble(NamedTuple):
    """The combined result of several searches of the edges, before any embedding.

    Each connected component is searched separately. The graph must have no isolated node.

    Attributes:
        network: The graph, with its weights rescaled by `scaled_network`.
        components: The component of each node.
        fine: The fine communities: the best partition found, made connected, from which coarser
            levels are merged. A component without significant communities stays whole.
        replicates: The corresponding partition from each independent search.
        modular: The corresponding partition from maximising modularity.
        is_faint: Whether the structure is mostly faint: significant, but too weak for the
            description length to capture, so that modularity is used instead.
        significant: Whether the graph has communities beyond chance.
        cells: Small groups within the fine communities, from which an embedding can start.
    """

    network: Network
    components: np.ndarray
    fine: np.ndarray
    replicates: list[np.ndarray]
    modular: np.ndarray
    is_faint: bool
    significant: bool
    cells: np.ndarray

    @property
    def modular_count(self) -> int:
        """The number of communities that modularity alone would give."""
        return int(self.modular.max()) + 1

    @property
    def is_thin(self) -> np.ndarray:
        """Whether each node lies in a component of many nodes, few edges and faint communities."""
        sizes = np.bincount(self.components)
        volumes = np.bincount(self.components, self.network.totals[:, VOLUME])
        is_sparse = (sizes >= _MANY_NODES) & (volumes < _FEW_EDGES * sizes)
        return self.is_faint & self.is_divided & is_sparse[self.components]

    def worth(self, labels: np.ndarray) -> float:
        """Score a partition by the nats it saves, or by modularity if the structure is faint."""
        described = Description(self.network, self.components, labels)
        return float(
            described.modularity @ described.volume if self.is_faint else described.saving.sum()
        )

    @property
    def is_divided(self) -> np.ndarray:
        """Whether each node lies in a component that has several fine communities."""
        return are_divided(self.components, self.fine)


def ensemble_of(
    adjacency: csr_array, random: Generator, pool: Pool, *, brief: bool = False
) -> Ensemble:
    """Search the graph several times, and test for significance. `brief` uses fewer searches."""
    network, components = scaled_network(adjacency)
    count = np.clip(_LINKS_TO_SEARCH // adjacency.nnz, _FEWEST_SEARCHES, _MOST_SEARCHES)
    count = _BRISK_SEARCHES if network.is_large else _FEWEST_SEARCHES if brief else count
    main, *searches = (Search(network, components, own) for own in random.spawn(1 + count))
    cells, modular, found = zip(*pool.map(Search.run, searches), strict=True)
    # The groups that every search keeps together are a better start than any one result.
    cores = reduce(intersection, (one.labels for one in found))
    best = reduce(main.shorter, found, main.from_cores(cores, found))
    partitions = [one.labels for one in (best, *found)]

    is_split = has_communities(network, components, best, random, pool)
    is_faint = (is_split & _gives_up(best, modular[0]))[components]
    if is_faint.any():
        faint = pool.map(lambda search: search.faint(modular[0]), [main, *searches])
        partitions = [chosen(is_faint, *pair) for pair in zip(faint, partitions, strict=True)]
    usual, fine, *replicates = pool.map(
        lambda labels: network.pieces(chosen(is_split[components], labels, components)),
        [modular[0].labels, *partitions],
    )
    mostly_faint = bool(2 * is_faint.sum() > is_split[components].sum())
    significant = bool(is_split.any() or components_saving(network, components) > 1e-6)
    return Ensemble(
        network,
        components,
        fine,
        replicates,
        usual,
        mostly_faint,
        significant,
        intersection(cells[0], fine),
    )


def scaled_network(adjacency: csr_array) -> tuple[Network, np.ndarray]:
    """Return the network and its components, with weights rescaled to behave like edge counts.

    Equal weights become 1, and a few very heavy edges do not count as many observations.
    """
    if adjacency.data.min() == adjacency.data.max():
        network = Network.of(with_values(adjacency, np.ones(adjacency.nnz, np.float32)))
        return network, network.components()
    components = Network.of(adjacency).components()
    owners = components[entry_rows(adjacency)]
    scales = np.bincount(owners, adjacency.data) / np.bincount(owners, adjacency.data**2)
    weights = (adjacency.data * scales[owners]).clip(1e-20)
    return Network.of(with_values(adjacency, weights)), components


def _gives_up(described: Description, modular: Description) -> np.ndarray:
    """Tell where the shortest description leaves out much of what modularity finds."""
    is_poorer = described.modularity < ENOUGH_MODULARITY * modular.modularity
    return (described.saving <= 0) | (is_poorer & (described.counts < modular.counts))
