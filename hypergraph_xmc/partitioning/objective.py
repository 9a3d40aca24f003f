"""The objective of every search: modularity, with directions, signs and slices of time."""

from typing import NamedTuple, Self

import numpy as np

from hypergraph_xmc.data.partitions import group_sums
from hypergraph_xmc.partitioning.network import INNER, REPELLED, SURPLUS, VOLUME, Network


class Objective(NamedTuple):
    """The weight inside communities, less the weight that chance would put there.

    By chance, nodes i and j share the weight `rates[i] @ masses[j]`. The null model is thus data:
    resolutions, directions and slices change these two arrays, and not the search. An edge that
    repels counts as a negative weight, and a layer as a factor on its edges' weights.
    """

    masses: np.ndarray
    rates: np.ndarray

    @classmethod
    def modularity(cls, network: Network, parts: np.ndarray | None = None) -> Self:
        """Return the modularity of a network, or of each of its `parts` on its own."""
        return cls.of_totals(network.totals, parts)

    @classmethod
    def of_totals(cls, totals: np.ndarray, parts: np.ndarray | None = None) -> Self:
        """Do the same for rows of `Network.totals`, with directions as Leicht and Newman (2008)."""
        volumes = totals[:, [VOLUME]]
        wholes = volumes.sum() if parts is None else group_sums(volumes, parts)[parts]
        if not (surpluses := totals[:, SURPLUS : SURPLUS + 1]).any():
            return cls(volumes, volumes / np.maximum(wholes, 1e-30))
        # outᵢ inⱼ + inᵢ outⱼ is a difference of two products.
        masses = np.hstack([volumes, surpluses])
        return cls(masses, masses * [1, -1] / np.maximum(wholes, 1e-30))

    @property
    def chances(self) -> np.ndarray:
        """The weight that chance puts inside each node or group."""
        return np.sum(self.masses * self.rates, axis=1)

    def at(self, resolution: float) -> Self:
        """Weigh chance by a resolution. A higher one gives smaller communities."""
        return self._replace(rates=resolution * self.rates)

    def within(self, network: Network, labels: np.ndarray) -> Self:
        """Raise each community's resolution, to what it would be if that were the whole graph."""
        volumes = np.bincount(labels, network.totals[:, VOLUME])
        factors = volumes / self.of_groups(labels).chances.clip(1e-30)
        return self._replace(rates=self.rates * factors.clip(1)[labels, None])

    def of_nodes(self, nodes: np.ndarray) -> "Objective":
        """Return the same objective for a network of some of the nodes."""
        return Objective(self.masses[nodes], self.rates[nodes])

    def of_groups(self, labels: np.ndarray) -> "Objective":
        """Return the same objective for the network that has a node for each group."""
        return Objective(group_sums(self.masses, labels), group_sums(self.rates, labels))

    def worths(self, network: Network, labels: np.ndarray) -> np.ndarray:
        """Return what each community adds to the objective."""
        totals = network.group_totals(labels)
        repelled = totals[:, REPELLED : REPELLED + 1].sum(axis=1)
        return totals[:, INNER] - repelled - self.of_groups(labels).chances
