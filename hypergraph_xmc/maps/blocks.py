"""The nested blocks that a map arranges: communities, divided again and again."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.partitions import chosen, intersection, of_groups
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective

# The search for the best order of a block's children takes cubic time.
MOST_CHILDREN = 64
# A block that joins two distant parts of the circle cannot be mended, so blocks are kept smallish.
_RESOLUTION = 1.25


def given_blocks(
    network: Network, levels: Sequence[np.ndarray], random: Generator
) -> list[np.ndarray]:
    """Return partitions that nest, coarsest first: the components, and then some `levels`."""
    found = [network.components()]
    for labels in levels:
        found += _steps(network, found[-1], intersection(found[-1], labels), random)
    return found


def finer_blocks(network: Network, labels: np.ndarray, random: Generator) -> list[np.ndarray]:
    """Divide each block as a graph of its own, and its parts too, until none divides."""
    found: list[np.ndarray] = []
    while True:
        network = Network.of_links(network.within(labels).links)
        inner = louvain(network, Objective.modularity(network, labels).at(_RESOLUTION), random)
        if inner.max() == labels.max():
            return found
        found += _steps(network, labels, inner, random)
        labels = inner


def _steps(
    network: Network, outer: np.ndarray, inner: np.ndarray, random: Generator
) -> list[np.ndarray]:
    """Return `inner`, after any levels that keep the blocks of `outer` from too many children."""
    parents = of_groups(outer, inner)
    is_crowded = (np.bincount(parents) > MOST_CHILDREN)[parents]
    if not is_crowded.any():
        return [inner]
    children = network.contracted(inner).within(
        chosen(is_crowded, parents, np.arange(len(parents)))
    )
    objective = Objective.modularity(children, parents)
    for resolution in 0.5 ** np.arange(24):
        merged = louvain(children, objective.at(resolution), random)
        if len(parents) - merged.max() > is_crowded.sum() / 2:
            break
    merged = chosen(is_crowded, merged, parents)
    if merged.max() in (parents.max(), len(parents) - 1):
        return [inner]
    return [*_steps(network, outer, merged[inner], random), inner]
