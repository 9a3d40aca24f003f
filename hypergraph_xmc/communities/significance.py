"""Testing whether communities are significant, by description length or on rewired graphs."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import gammaln

from hypergraph_xmc.communities.description import Description, naming_cost
from hypergraph_xmc.communities.searching import Search, is_convincing
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.partitions import joined, leaders, of_groups, renumbered
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network

_FEWEST_REWIRINGS, _MOST_REWIRINGS, _LINKS_TO_REWIRE = 3, 30, 600_000
_DEVIATIONS = 3.0
# In a large graph the standard deviation is so small that any generator's slight biases would
# exceed it, so the modularity must also be higher by this share.
_LEAST_EXCESS = 0.04
# A component is rewired only if it has this share of the largest one's nodes, and this many nodes.
_SHARE_TO_REWIRE, _FEWEST_TO_REWIRE = 0.1, 8
_SWAP_ROUNDS = 8


def has_communities(
    network: Network, components: np.ndarray, best: Description, random: Generator, pool: Pool
) -> np.ndarray:
    """Tell for each component whether it has significant communities, given the `best` found."""
    is_large = best.nodes >= max(_SHARE_TO_REWIRE * best.nodes.max(), _FEWEST_TO_REWIRE)
    weights = network.links.values
    if not np.allclose(weights, 1):
        # Even random weights can shorten a description, so the test uses the unweighted edges.
        search = Search(
            Network.of(with_values(network.adjacency, np.ones_like(weights))), components, random
        )
        best = search.described(best.labels)
        if np.any(is_large & ~is_convincing(best)):
            best = search.shortest(search.modular())
    is_split = is_convincing(best)
    if (in_doubt := is_large & ~is_split).any():
        nodes = in_doubt[components]
        doubtful = Network.of(network.adjacency[nodes][:, nodes])
        is_split[in_doubt] = beats_rewiring(doubtful, renumbered(components[nodes]), random, pool)
    return is_split


def beats_rewiring(
    network: Network, components: np.ndarray, random: Generator, pool: Pool
) -> np.ndarray:
    """Tell for each component whether its modularity is clearly above that of its rewirings."""

    def modularity(graph: Network, own: Generator) -> np.ndarray:
        return Description(graph, components, louvain(graph, components, own)).modularity

    count = np.clip(
        _LINKS_TO_REWIRE // len(network.links.values), _FEWEST_REWIRINGS, _MOST_REWIRINGS
    )
    found = np.mean(
        pool.map(lambda own: modularity(network, own), random.spawn(_FEWEST_REWIRINGS)), axis=0
    )
    chance = pool.map(
        lambda own: modularity(rewired(network, components, own), own), random.spawn(count)
    )
    usual, deviation = np.mean(chance, axis=0), np.std(chance, axis=0, ddof=1)
    least = np.maximum(_DEVIATIONS * deviation, _LEAST_EXCESS * np.minimum(usual, 1 - usual))
    return found - usual > np.maximum(least, 1e-3)


def components_saving(network: Network, components: np.ndarray) -> float:
    """Return the nats saved by describing each connected component as one community."""
    _, volumes, _, sizes = network.group_totals(components).T
    gain = np.sum(volumes / 2 * np.log(volumes.sum() / volumes))
    return float(gain - naming_cost(sizes.sum(), np.array(len(sizes))) + gammaln(sizes + 1).sum())


def rewired(network: Network, components: np.ndarray, random: Generator) -> Network:
    """Return a random network with the same degrees in each component, and its weights shuffled.

    In each round all edges pair up and swap ends (Maslov and Sneppen, 2002), unless that would
    make a loop or a double edge. A bipartite graph stays bipartite.
    """
    edges = sparse.triu(network.adjacency, format="coo")
    by_component = np.argsort(components[edges.row], kind="stable")
    ends = np.stack([edges.row, edges.col], axis=1)[by_component].astype(np.int64)
    owners, sides = components[ends[:, 0]], _sides(ends, components)
    if sides is not None:
        ends = np.where(sides[ends[:, :1]], ends[:, ::-1], ends)

    def shuffled() -> np.ndarray:
        return np.argsort(owners + random.random(len(owners)))

    for _ in range(_SWAP_ROUNDS):
        ends = ends[shuffled()]
        ends = random.permuted(ends, axis=1) if sides is None else ends
        _swap_neighbouring_edges(ends, components)
    _reconnect(ends, components)
    half = sparse.csr_array((edges.data[by_component][shuffled()], ends.T), edges.shape)
    return Network.of(half + half.T)


def _sides(ends: np.ndarray, components: np.ndarray) -> np.ndarray | None:
    """Return each node's side if the graph is bipartite, or else None.

    A graph is bipartite exactly if its double cover falls into two separate copies.
    """
    size = len(components)
    copies = joined(2 * size, np.concatenate([np.add(ends, (0, size)), np.add(ends, (size, 0))]))
    return copies[:size] > copies[size:] if np.all(copies[:size] != copies[size:]) else None


def _swap_neighbouring_edges(ends: np.ndarray, components: np.ndarray) -> None:
    paired = len(ends) // 2 * 2
    pairs = ends[:paired].reshape(-1, 2, 2)
    swapped = np.stack([pairs[:, :, 0], pairs[:, ::-1, 1]], axis=2)
    both = np.concatenate([swapped.reshape(-1, 2), ends])
    keys = np.minimum(*both.T) * len(components) + np.maximum(*both.T)
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_new = (counts[places[:paired]] == 1) & (both[:paired, 0] != both[:paired, 1])
    share_component = components[pairs[:, 0, 0]] == components[pairs[:, 1, 0]]
    allowed = is_new[::2] & is_new[1::2] & share_component
    pairs[allowed] = swapped[allowed]


def _reconnect(ends: np.ndarray, components: np.ndarray) -> None:
    """Reconnect the pieces that rewiring has broken off their components.

    An edge of each piece is swapped with an edge that the largest piece does not need to stay
    connected. Otherwise the test would be biased: a sparse graph that falls apart has a denser
    core, and so a lower modularity, than a connected one.
    """
    size, numbers = len(components), np.arange(len(ends))
    pieces = joined(size, ends)
    is_main = np.zeros(pieces.max() + 1, bool)
    is_main[leaders(of_groups(components, pieces), np.bincount(pieces))] = True
    if is_main.all():
        return
    is_spare = is_main[pieces[ends[:, 0]]]
    forest = minimum_spanning_tree(sparse.csr_array((numbers + 1, ends.T), (size, size)))
    is_spare[forest.data.astype(int) - 1] = False
    spare, loose = numbers[is_spare], np.sort(of_groups(numbers, pieces[ends[:, 0]])[~is_main])
    # The edges are sorted by component, so the n-th loose edge of one takes its n-th spare edge.
    have, need = components[ends[spare, 0]], components[ends[loose, 0]]
    places = np.searchsorted(have, need) + np.arange(len(need)) - np.searchsorted(need, need)
    is_served = places < np.searchsorted(have, need, side="right")
    loose, spare = loose[is_served], spare[places[is_served]]
    ends[loose, 1], ends[spare, 1] = ends[spare, 1], ends[loose, 1]
