"""The degree-corrected planted partition: how well a partition explains a network's edges.

Nodes i and j share ω dᵢ dⱼ / 2m edges on average, with one density ω inside communities and
another between them (Newman, 2016).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln, rel_entr

from hypergraph_xmc.partitioning.network import (
    ENMITY,
    INNER,
    REPELLED,
    SIZE,
    SQUARES,
    VOLUME,
    Network,
)
from hypergraph_xmc.partitioning.objective import Objective

_TINY = 1e-12


class PlantedPartition(NamedTuple):
    """The model, fitted to a partition. `totals` has a row of `Network.totals` for each group.

    If the network has `parts` that cannot share an edge, such as slices of time, each group's part
    is given too.
    """

    totals: np.ndarray
    parts: np.ndarray | None = None

    @classmethod
    def of(cls, network: Network, labels: np.ndarray) -> Self:
        """Fit the model to a partition of a network."""
        return cls(network.group_totals(labels))

    @property
    def modularity(self) -> float:
        """The share of the weight inside communities, less the share that chance puts there.

        Edges that repel count the other way round (Gómez et al., 2009).
        """
        (volume, inner, chance), (enmity, repelled, expected) = self._weights, self._repelling
        return (inner - chance + expected - repelled) / (volume + enmity)

    @property
    def gain(self) -> float:
        """The log-likelihood that the two densities gain over one, if the inner one is higher."""
        return _gain(*self._weights) + self._gain_of_repulsion

    @property
    def resolution(self) -> float:
        """The resolution at which modularity prefers the same partitions as this likelihood."""
        volume, inner, chance = self._weights
        loops = self._loops.sum()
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
        if len(inner := self.totals[:, INNER]) == 1:
            return 0.0
        volume, _, chance = self._weights
        observed = np.append(inner, max(volume - inner.sum(), 0)) / 2
        expected = np.append(self._chances - self._loops, volume - chance).clip(_TINY)
        gain = rel_entr(observed, expected * volume / (2 * expected.sum())).sum()
        gain += self._gain_of_repulsion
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
        volume = max(float(self.totals[:, VOLUME].sum()), _TINY)
        return volume, float(self.totals[:, INNER].sum()), float(self._chances.sum())

    @property
    def _chances(self) -> np.ndarray:
        return Objective.of_totals(self.totals, self.parts).chances

    @property
    def _loops(self) -> np.ndarray:
        """The part of each group's chance that pairs a node with itself."""
        volumes, parts = self.totals[:, VOLUME], self.parts
        wholes = volumes.sum() if parts is None else np.bincount(parts, volumes)[parts]
        return self.totals[:, SQUARES] / np.maximum(wholes, _TINY)

    @property
    def _repelling(self) -> tuple[float, float, float]:
        """The like of `_weights` for the edges that repel."""
        if not (enmities := self.totals[:, ENMITY : ENMITY + 1].ravel()).any():
            return 0.0, 0.0, 0.0
        enmity = float(enmities.sum())
        return enmity, float(self.totals[:, REPELLED].sum()), float(enmities @ enmities) / enmity

    @property
    def _gain_of_repulsion(self) -> float:
        enmity, repelled, expected = self._repelling
        return _gain(enmity, enmity - repelled, enmity - expected)


def _gain(whole: float, observed: float, expected: float) -> float:
    """Return the log-likelihood ratio of a share of the edges, if it exceeds the expected one."""
    if expected >= min(observed, whole) or expected <= 0:
        return 0.0
    rest = rel_entr(max(whole - observed, 0), whole - expected)
    return float(rel_entr(observed, expected) + rest) / 2
