"""Improving a partition by moving nodes, and then whole groups, to their neighbours' communities.

This is the scheme of Blondel et al. (2008), with a queue that revisits only the neighbours of a
node that moved (Traag et al., 2019). It raises the sum of the communities' worths.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.network import INNER, SIZE, SQUARES, VOLUME, Network
from hypergraph_xmc.data.partitions import of_groups, renumbered
from hypergraph_xmc.kernels.jit import inline, kernel

# A move must gain this much per unit of degree, so that rounding cannot keep a node going round.
_LEAST_GAIN = 1e-7
_MOST_VISITS_PER_NODE = 30


class Objective(NamedTuple):
    """What a community is worth. Its numbers are given per node, as components differ in them.

    Attributes:
        rates: The weight that chance puts between two nodes, per product of their degrees.
        prices: What each further community costs to describe, in nats.
        describing: Whether worth is the nats saved in describing the graph, and not modularity.
    """

    rates: np.ndarray
    prices: np.ndarray
    describing: bool

    @classmethod
    def modularity(
        cls, network: Network, parts: np.ndarray, resolution: np.ndarray | float = 1.0
    ) -> "Objective":
        """Return the modularity of each part on its own. No link may run between the parts."""
        volumes = np.bincount(parts, network.totals[:, VOLUME]).clip(1e-30)
        return cls((resolution / volumes)[parts], np.zeros(network.size), False)

    def of_groups(self, labels: np.ndarray) -> "Objective":
        """Return the same objective for the network that has a node for each group."""
        return Objective(
            of_groups(self.rates, labels), of_groups(self.prices, labels), self.describing
        )


class _Work(NamedTuple):
    totals: np.ndarray
    worths: np.ndarray
    queue: np.ndarray
    is_queued: np.ndarray
    ties: np.ndarray
    candidates: np.ndarray


def moved(
    network: Network,
    labels: np.ndarray,
    objective: Objective,
    random: Generator,
    first: np.ndarray | None = None,
) -> np.ndarray:
    """Return the partition after moves of single nodes. They spread from the `first`, or all."""
    labels = labels.astype(np.int32)
    totals = network.group_totals(labels)
    worths, ties = np.zeros((2, len(totals)))
    queue, is_queued = random.permutation(network.size), np.ones(network.size, bool)
    if first is not None:
        queue, is_queued = queue[np.argsort(~first[queue], kind="stable")], first.copy()
    work = _Work(totals, worths, queue, is_queued, ties, np.empty(len(totals), np.int32))
    _move_nodes(network, objective, labels, work, int(is_queued.sum()))
    return renumbered(labels)


def optimised(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Return the partition after moves at every scale, on the way up and again on the way down."""
    labels = moved(network, labels, objective, random)
    count = labels.max() + 1
    if count == network.size:
        return labels
    coarse = objective.of_groups(labels)
    merged = optimised(network.contracted(labels), np.arange(count), coarse, random)
    return (
        labels if merged.max() + 1 == count else moved(network, merged[labels], objective, random)
    )


def regrouped(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Break the communities into small groups, and let those move, and then single nodes."""
    groups = moved(network.within(labels), np.arange(network.size), objective, random)
    coarse = network.contracted(groups), of_groups(labels, groups), objective.of_groups(groups)
    return moved(network, optimised(*coarse, random)[groups], objective, random)


def louvain(
    network: Network, parts: np.ndarray, random: Generator, resolution: np.ndarray | float = 1.0
) -> np.ndarray:
    """Maximise the modularity of each part on its own. No link may run between the parts."""
    objective = Objective.modularity(network, parts, resolution)
    return optimised(network, np.arange(network.size), objective, random)


@inline
def _worth(
    objective: Objective, node: int, group: np.ndarray, added: np.ndarray, sign: float, tie: float
) -> float:
    """Return the worth of a group that gains (`sign` 1) or loses (−1) a node with this tie."""
    inner = group[INNER] + sign * (added[INNER] + 2 * tie)
    volume = group[VOLUME] + sign * added[VOLUME]
    if not objective.describing:
        return inner - objective.rates[node] * volume * volume
    size = group[SIZE] + sign * added[SIZE]
    if size == 0:
        return 0.0
    edges = max(inner / 2, 0.0)
    expected = objective.rates[node] * (volume**2 - group[SQUARES] - sign * added[SQUARES]) / 2
    # This is the gain in Poisson log-likelihood when the group gets a density of its own.
    gain = edges * math.log(edges / expected) - edges + expected if edges > expected > 0 else 0.0
    return gain + math.lgamma(size + 1) - objective.prices[node] - math.log1p(edges) / 2


@inline
def _gather_ties(network: Network, labels: np.ndarray, node: int, work: _Work) -> int:
    """Sum a node's links by community, and return the number of communities."""
    links, count = network.links, 0
    for link in range(links.bounds[node], links.bounds[node + 1]):
        group = labels[links.columns[link]]
        if work.ties[group] == 0:
            work.candidates[count] = group
            count += 1
        work.ties[group] += links.values[link]
    return count


@inline
def _move_if_better(
    network: Network, objective: Objective, labels: np.ndarray, node: int, work: _Work
) -> bool:
    own, old = network.totals[node], labels[node]
    candidates = work.candidates[: _gather_ties(network, labels, node, work)]
    left = _worth(objective, node, work.totals[old], own, -1.0, work.ties[old])
    best, best_worth = old, 0.0
    best_gain = work.worths[old] - left + _LEAST_GAIN * (1 + own[VOLUME])
    chance = objective.rates[node] * own[VOLUME] if objective.describing else 0.0
    for group in candidates:
        # A tie that chance explains is not worth the logarithms.
        if group != old and work.ties[group] > chance * work.totals[group, VOLUME]:
            worth = _worth(objective, node, work.totals[group], own, 1.0, work.ties[group])
            if worth - work.worths[group] > best_gain:
                best, best_worth, best_gain = group, worth, worth - work.worths[group]
    if best != old:
        for column in range(len(own)):
            work.totals[old, column] -= own[column]
            work.totals[best, column] += own[column]
        work.totals[old, INNER] -= 2 * work.ties[old]
        work.totals[best, INNER] += 2 * work.ties[best]
        work.worths[old], work.worths[best] = left, best_worth
        labels[node] = best
    for group in candidates:
        work.ties[group] = 0
    return best != old


@kernel
def _move_nodes(
    network: Network, objective: Objective, labels: np.ndarray, work: _Work, queued: int
) -> None:
    links, count = network.links, len(labels)
    for node, group in enumerate(labels):
        if work.worths[group] == 0:
            totals = work.totals[group]
            work.worths[group] = _worth(objective, node, totals, totals, 0.0, 0.0)
    # The queue is a ring, which holds each node at most once.
    first, end = 0, queued
    while first < end and first < _MOST_VISITS_PER_NODE * count:
        node = work.queue[first % count]
        work.is_queued[node] = False
        first += 1
        if _move_if_better(network, objective, labels, node, work):
            for other in links.columns[links.bounds[node] : links.bounds[node + 1]]:
                if not work.is_queued[other] and labels[other] != labels[node]:
                    work.queue[end % count] = other
                    work.is_queued[other] = True
                    end += 1
