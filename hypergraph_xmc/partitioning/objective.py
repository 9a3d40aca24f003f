"""The objective of every search: modularity, over any number of layers of edges."""

from typing import NamedTuple, Self

import numpy as np

from hypergraph_xmc.data.partitions import group_sums
from hypergraph_xmc.partitioning.network import INNER, VOLUME, Network


class Objective(NamedTuple):
    """The weight inside communities, less the weight that chance would put there.

    By chance, nodes i and j share the weight `rates[i] @ masses[j]`. The null model is thus data:
    resolutions, directions, signs and layers change these two arrays, and not the search.
    """

    masses: np.ndarray
    rates: np.ndarray

    @classmethod
    def of_layers(cls, outgoing: np.ndarray, incoming: np.ndarray) -> Self:
        """Return the modularity of Leicht and Newman (2008), summed over layers.

        The arguments are nodes × layers: the weight that leaves and that enters each node. A layer
        of negative edges has negative weights. The network that is searched holds the sum of all
        layers, with each directed edge's weight shared between its two directions.
        """
        # outᵢ inⱼ + inᵢ outⱼ is a difference of two products. Undirected layers need only one.
        masses = np.hstack([outgoing + incoming, outgoing - incoming]) / 2
        totals = np.where(outgoing.any(axis=0), outgoing.sum(axis=0), 1)
        needed = masses.any(axis=0) | (np.arange(masses.shape[1]) == 0)
        masses = np.ascontiguousarray(masses[:, needed])
        return cls(masses, masses / np.append(totals, -totals)[needed])

    @classmethod
    def modularity(cls, network: Network, parts: np.ndarray | None = None) -> Self:
        """Return the modularity of an undirected network, or of each of its `parts` on its own."""
        degrees = network.totals[:, [VOLUME]]
        if parts is None:
            return cls.of_layers(degrees, degrees)
        return cls(degrees, degrees / group_sums(degrees, parts).clip(1e-30)[parts])

    def at(self, resolution: float) -> Self:
        """Weigh chance by a resolution. A higher one gives smaller communities."""
        return self._replace(rates=resolution * self.rates)

    def within(self, network: Network, labels: np.ndarray) -> Self:
        """Raise each community's resolution, to what it would be if that were the whole graph."""
        masses, rates = self.of_groups(labels)
        volumes = np.bincount(labels, network.totals[:, VOLUME])
        factors = volumes / np.sum(masses * rates, axis=1).clip(1e-30)
        return self._replace(rates=self.rates * factors.clip(1)[labels, None])

    def of_groups(self, labels: np.ndarray) -> "Objective":
        """Return the same objective for the network that has a node for each group."""
        return Objective(group_sums(self.masses, labels), group_sums(self.rates, labels))

    def worths(self, network: Network, labels: np.ndarray) -> np.ndarray:
        """Return what each community adds to the objective."""
        masses, rates = self.of_groups(labels)
        return network.group_totals(labels)[:, INNER] - np.sum(masses * rates, axis=1)
