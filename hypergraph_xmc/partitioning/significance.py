"""The chance that a random graph with the same degrees divides as well as a given one."""

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from hypergraph_xmc.data.hyperedges import pairs_of
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.partitioning.rewiring import random_hyperedges, rewired

# The level that Benjamin et al. (2018) recommend for claims of new effects.
SIGNIFICANCE = 0.005
# A large graph's modularity varies little between random copies, so it needs few of them.
_FEWEST_COPIES, _MOST_COPIES, _LINKS_TO_REWIRE = 3, 30, 600_000
# Generators of random graphs differ from rewiring by about this share of the modularity. In a large
# graph that is more than the copies vary, so it is added to their spread.
_BIAS, _LEAST_BIAS = 0.015, 0.002


def p_value_of(linked: Linked, labels: np.ndarray, random: Generator, pool: Pool) -> float:
    """Test a graph, or the hyperedges that its edges come from. `labels` is a good partition.

    The edges are tested alone first, then with their weights, and then with their signs. Random
    weights can shorten a description, and heavy ones on hubs can hide real communities.
    """
    if (hyperedges := linked.hyperedges) is not None:
        # The pairs of a hyperedge are not independent, so their description proves nothing.
        return _by_rewiring(Linked(pairs_of(hyperedges), hyperedges), random, pool)
    weighted = linked._replace(repulsion=None)
    ones = np.ones(linked.adjacency.nnz, np.float32)
    plain = weighted._replace(adjacency=with_values(linked.adjacency, ones))
    if (bound := _by_description(plain, labels)) < SIGNIFICANCE:
        return bound
    versions = [plain, *[weighted] * bool(np.ptp(linked.adjacency.data))]
    if linked.repulsion is not None and ((linked.adjacency - linked.repulsion).data > 0).any():
        versions.append(linked._replace(forward=None))
    return min(1.0, len(versions) * min(_by_rewiring(one, random, pool) for one in versions))


def _by_description(linked: Linked, labels: np.ndarray) -> float:
    """Bound the p-value: a random graph's description gets s nats shorter with chance exp(−s)."""
    fit = PlantedPartition.of(Network.of_linked(linked), labels)
    # A nearly tree-like graph saves up to a nat per node merely by being connected.
    saving = fit.saving - len(labels) * (linked.adjacency.nnz < 3 * len(labels))
    return float(np.exp(-max(saving, 0))) if fit.modularity > 0 else 1.0


def _by_rewiring(linked: Linked, random: Generator, pool: Pool) -> float:
    """Compare the modularity with that of random copies, which is taken to be normal."""

    def modularity(edges: Linked, own: Generator) -> float:
        network = Network.of_linked(edges)
        labels = louvain(network, Objective.modularity(network), own)
        return PlantedPartition.of(network, labels).modularity

    def of_copy(own: Generator) -> float:
        if linked.hyperedges is None:
            return modularity(rewired(linked, own), own)
        copy = random_hyperedges(linked.hyperedges, own)
        # Hubs often make the same hyperedge twice, and the readers merge such repeats.
        marks = (copy != 0) @ own.integers(2**40, size=copy.shape[1])
        return modularity(Linked(pairs_of(copy[np.unique(marks, return_index=True)[1]])), own)

    links = linked.adjacency.nnz + (0 if linked.repulsion is None else linked.repulsion.nnz)
    count = np.clip(_LINKS_TO_REWIRE // links, _FEWEST_COPIES, _MOST_COPIES)
    found = np.mean(pool.map(lambda own: modularity(linked, own), random.spawn(_FEWEST_COPIES)))
    chance = np.array(pool.map(of_copy, random.spawn(count)))
    bias = max(_BIAS * min(chance.mean(), 1 - chance.mean()), _LEAST_BIAS)
    p_value = ndtr((chance.mean() - found) / np.hypot(chance.std(ddof=1), bias))
    # A tiny graph has few copies, whose tail is far from normal. An edge is worth a bit at most.
    return float(max(p_value, 0.5 ** (links / 2)))
