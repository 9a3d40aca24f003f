"""The degree-corrected planted partition: how well a partition explains a network's edges.

Nodes i and j share ω dᵢ dⱼ / 2m edges on average, with one density ω inside communities and
another between them (Newman, 2016).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, rel_entr

from hypergraph_xmc.partitioning.network import INNER, SIZE, SQUARES, VOLUME, Network

_TINY = 1e-12


class PlantedPartition(NamedTuple):
    """The model, fitted to a partition. `totals` has a row of `Network.totals` for each group."""

    totals: np.ndarray

    @classmethod
    def of(cls, network: Network, labels: np.ndarray) -> Self:
        """Fit the model to a partition of a network."""
        return cls(network.group_totals(labels))

    @property
    def modularity(self) -> float:
        """The share of the weight inside communities, less the share that chance puts there."""
        volume, inner, chance = self._weights
        return (inner - chance) / volume

    @property
    def gain(self) -> float:
        """The log-likelihood that the two densities gain over one, if the inner one is higher."""
        volume, inner, chance = self._weights
        if chance >= min(inner, volume):
            return 0.0
        return (
            float(rel_entr(inner, chance) + rel_entr(max(volume - inner, 0), volume - chance)) / 2
        )

    @property
    def resolution(self) -> float:
        """The resolution at which modularity prefers the same partitions as this likelihood."""
        volume, inner, chance = self._weights
        loops = self.totals[:, SQUARES].sum() / volume
        # One more edge of each kind keeps the densities finite.
        between = (max(volume - inner, 0) + 2) / (volume - chance + 2)
        inside = max((inner + 2) / (chance - loops + 2), 1.001 * between)
        return float((inside - between) / np.log(inside / between))

    def odds(self, links: int) -> tuple[float, float]:
        """Return the log odds that an edge to a community adds, and that an expected one costs.

        The weight counts as so many `links`, beside one more edge of each kind.
        """
        volume, inner, chance = self._weights
        inner, chance = (inner / volume * links + 2) / (links + 4), chance / volume
        if inner <= chance:
            return 0.0, 0.0
        inside, between = inner / chance, (1 - inner) / (1 - chance)
        return float(np.log(inside / between)), inside - between

    @property
    def saving(self) -> float:
        """The nats by which the communities shorten the description of the edges.

        Each community has its own density here, as in Zhang and Peixoto (2020). They integrate the
        densities out. We take the likeliest, and charge half the logarithm of its edges for each.
        """
        inner, volumes, squares = self.totals[:, [INNER, VOLUME, SQUARES]].T
        if len(inner) == 1:
            return 0.0
        volume, _, chance = self._weights
        observed = np.append(inner, max(volume - inner.sum(), 0)) / 2
        expected = np.append((volumes**2 - squares) / volume, volume - chance).clip(_TINY)
        gain = rel_entr(observed, expected * volume / (2 * expected.sum())).sum()
        return float(gain - self._naming_cost - np.log1p(inner / 2).sum() / 2)

    @property
    def _naming_cost(self) -> float:
        """The nats that describe the partition: its sizes, and an arrangement of the nodes."""
        sizes = self.totals[:, SIZE]
        nodes, count = sizes.sum(), len(sizes)
        cost = gammaln(nodes) - gammaln(count) - gammaln(nodes - count + 1)
        return float(cost + gammaln(nodes + 1) - gammaln(count + 1) - gammaln(sizes + 1).sum())

    @property
    def _weights(self) -> tuple[float, float, float]:
        """The whole weight, the weight inside communities, and what chance would put there."""
        volumes = self.totals[:, VOLUME]
        volume = max(float(volumes.sum()), _TINY)
        return volume, float(self.totals[:, INNER].sum()), float(volumes @ volumes) / volume
