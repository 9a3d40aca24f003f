"""Searching for the communities that describe each part of a network best."""

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.data.partitions import are_divided, chosen
from hypergraph_xmc.partitioning.moves import louvain, moved, optimised
from hypergraph_xmc.partitioning.network import Network

# Fewer communities may stand in for those of highest modularity if they keep this share of it.
ENOUGH_MODULARITY = 0.85


class Search:
    """Searches a network whose `parts` share no link, and keeps each part's own best result."""

    def __init__(self, network: Network, parts: np.ndarray, random: Generator) -> None:
        self._network, self._parts, self._random = network, parts, random

    def described(self, labels: np.ndarray) -> Description:
        """Return the description of any partition."""
        return Description(self._network, self._parts, labels)

    def modular(self, resolution: np.ndarray | float = 1.0) -> Description:
        """Return communities of high modularity."""
        return self.described(louvain(self._network, self._parts, self._random, resolution))

    def polished(self, labels: np.ndarray) -> Description:
        """Move and merge for as long as that shortens the description."""
        for _ in range(2):
            labels = optimised(
                self._network, labels, self.described(labels).objective, self._random
            )
        return self.described(labels)

    def shortest(self, start: Description, rounds: int = 2) -> Description:
        """Look for the shortest description, by splitting every community and merging again."""
        best = current = start
        for _ in range(rounds):
            pieces = louvain(self._network.apart(current.labels), current.labels, self._random)
            current = self.polished(pieces)
            best = self.shorter(best, current)
        return best

    def shorter(self, first: Description, second: Description) -> Description:
        """Return the shorter description of each part."""
        is_better = (second.saving > first.saving)[self._parts]
        return self.described(chosen(is_better, second.labels, first.labels))

    def faint(self, modular: Description) -> np.ndarray:
        """Return communities for structure that is real, but too faint to shorten a description.

        They maximise modularity at the resolution that suits the graph. A coarser partition is
        safer, and is taken where it keeps enough modularity.
        """
        coarse = self.modular(0.5)
        coarse = self.described(moved(self._network, coarse.labels, coarse.objective, self._random))
        is_enough = coarse.modularity >= ENOUGH_MODULARITY * modular.modularity
        return chosen(
            is_enough[self._parts], coarse.labels, self.modular(modular.resolution).labels
        )


def subdivided(network: Network, labels: np.ndarray, random: Generator) -> np.ndarray:
    """Split each community that, taken as a graph of its own, has a shorter description so."""
    search = Search(network.apart(labels), labels, random)
    described = search.shortest(search.modular(), rounds=1)
    return network.pieces(chosen(is_convincing(described)[labels], described.labels, labels))


def sharpened(
    network: Network, components: np.ndarray, labels: np.ndarray, random: Generator
) -> np.ndarray:
    """Split the communities by modularity, at twice the resolution that they themselves imply."""
    resolution = 2 * Description(network, components, labels).resolution
    finer = louvain(network.within(labels), components, random, resolution)
    return network.pieces(chosen(are_divided(components, labels), finer, labels))


def is_convincing(described: Description) -> np.ndarray:
    """Tell for each part whether its saving shows it to have communities.

    A graph that is nearly a tree has a short description merely because it is connected. So has one
    with two sides, whose edges avoid the inside.
    """
    is_dense = described.volume >= 3 * described.nodes
    return (described.saving > np.where(is_dense, 0, described.nodes)) & (described.modularity > 0)
