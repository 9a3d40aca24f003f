"""How well a partition describes each part of a network, in modularity and in nats.

The model is the degree-corrected planted partition with a density for each community (Zhang and
Peixoto, 2020). It departs from theirs in taking Poisson likelihoods at their best densities, and
paying half a logarithm for each, where they integrate the densities out.
"""

from functools import cached_property

import numpy as np
from scipy.special import gammaln, xlogy

from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective

_TINY = 1e-12


class Description:
    """A partition of a network whose `parts` share no link. Each result has an entry per part."""

    def __init__(self, network: Network, parts: np.ndarray, labels: np.ndarray) -> None:
        self.labels, self._parts = labels, parts
        self._part_of_group = of_groups(parts, labels)
        inner, self._volumes, squares, self._sizes = network.group_totals(labels).T
        self.counts, self.nodes = self._sum(np.ones(len(inner))), self._sum(self._sizes)
        self.volume = self._sum(self._volumes).clip(_TINY)
        self._edges = inner / 2
        self._between = (self.volume / 2 - self._sum(self._edges)).clip(0)
        # Chance expects this weight inside each community, and between all communities of a part.
        self._expected = (self._volumes**2 - squares) / (2 * self.volume[self._part_of_group])
        self._expected_between = (self.volume - self._sum(self._volumes**2) / self.volume) / 2

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._part_of_group, values)

    @cached_property
    def modularity(self) -> np.ndarray:
        """The share of the weight inside communities, less the share that chance puts there."""
        return 2 * (self._expected_between - self._between) / self.volume

    @cached_property
    def saving(self) -> np.ndarray:
        """The nats by which the communities shorten the description of the edges."""
        expected = self._sum(self._expected) + self._expected_between
        gain = self._sum(_fit(self._edges, self._expected)) - _fit(self.volume / 2, expected)
        gain += _fit(self._between, self._expected_between)
        cost = naming_cost(self.nodes, self.counts) - self._sum(gammaln(self._sizes + 1))
        cost += self._sum(np.log1p(self._edges) / 2)
        return np.where(self.counts > 1, gain - cost, 0)

    @property
    def resolution(self) -> np.ndarray:
        """The resolution at which modularity weighs as this model would (Newman, 2016)."""
        inside = (self._sum(self._edges) + 1) / (self._sum(self._expected) + 1)
        inside = np.maximum(inside, 1.001 * self._density_between)
        return (inside - self._density_between) / np.log(inside / self._density_between)

    @property
    def objective(self) -> Objective:
        """What a move is worth near this partition."""
        prices = np.log((self.nodes - self.counts).clip(1) / self.counts**2)
        return Objective(
            (self._density_between / self.volume)[self._parts], prices[self._parts], True
        )

    @property
    def _density_between(self) -> np.ndarray:
        # One made-up edge keeps it above 0.
        return (self._between + 1) / (self._expected_between + 1)


def naming_cost(nodes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the nats for the sizes of some groups and for an order of the nodes.

    Taking off the log factorial of each size leaves the cost of the partition itself.
    """
    sizes = gammaln(nodes) - gammaln(counts) - gammaln(nodes - counts + 1)
    return sizes + gammaln(nodes + 1) - gammaln(counts + 1)


def _fit(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return xlogy(observed, observed / expected.clip(_TINY))
