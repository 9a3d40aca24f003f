"""Agglomerative clustering of linked groups by their points, up to whole components.

The cost of a merge is Ward's (1963): the increase in squared distances to the groups' means. There
are two departures from his method. Only groups that share an edge can merge, and the cost is
divided by the square root of the share of the smaller group's edges that lead to the other. All
pairs that are each other's cheapest partner merge in the same pass (Sumengen et al., 2021), so a
tree takes few passes over the links.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from hypergraph_xmc.data.partitions import group_sums, joined, of_groups, united
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.tiles import prefetch
from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.partitioning.network import SIZE, VOLUME, Network, Portions

# Around a hub, only one pair is mutual in each pass. So when there are many groups, this share of
# them, the cheapest, merge even if their choice is not mutual.
_SHARE_MERGED_ANYWAY, _FEWEST_TO_HURRY = 0.1, 300
# Each pass reads all links, so that share grows with their number, and reaches 1 at this many.
_LINKS_TO_HURRY_ALL = 1_000_000


def merge_tree(
    network: Network,
    coordinates: np.ndarray,
    start: np.ndarray,
    stages: Sequence[np.ndarray] = (),
    pool: Pool = ALONE,
) -> np.ndarray:
    """Return the merges in order. Each is a pair of nodes, one from each of the two groups.

    Args:
        network: The graph.
        coordinates: Euclidean coordinates of its nodes.
        start: The partition to begin with.
        stages: Ever coarser partitions, each of which is completed before any merge beyond it.
        pool: Threads among which a stage's groups are shared.
    """

    def complete(labels: np.ndarray, stage: np.ndarray) -> np.ndarray:
        within = _ward_within(network, coordinates, labels, stage, pool)
        return np.concatenate([within, _joins(united(network.pieces(stage), labels), stage)])

    starts = [start, *stages]
    completions = (partial(complete, *pair) for pair in pairwise(starts))
    (last, _), *merges = pool.together(
        partial(_ward, network, coordinates, starts[-1]), *completions
    )
    return np.concatenate([*merges, last])


def _ward_within(
    network: Network, coordinates: np.ndarray, labels: np.ndarray, stage: np.ndarray, pool: Pool
) -> np.ndarray:
    """Merge within each group of a stage, a portion at a time so that the data stays in cache."""
    portions = Portions(network, stage)

    def merge(number: int) -> tuple[np.ndarray, np.ndarray]:
        nodes, portion = portions[number]
        own = np.unique(labels[nodes], return_inverse=True)[1]
        merges, costs = _ward(portion, coordinates[nodes], own, len(portions))
        return nodes[merges], costs

    merges, costs = map(np.concatenate, zip(*pool.map(merge, range(len(portions))), strict=True))
    return merges[np.argsort(costs, kind="stable")]


def _joins(pieces: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the merges that join a group's separate pieces to its largest one, smallest first."""
    by_size = np.argsort(np.bincount(pieces), kind="stable")
    members = of_groups(np.arange(len(pieces)), pieces)[by_size]
    hosts = of_groups(members, labels[members])[labels[members]]
    return np.stack([hosts, members], axis=1)[hosts != members]


def _ward(
    network: Network, coordinates: np.ndarray, labels: np.ndarray, portions: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return the merges and their costs. `portions` counts the networks that share the work."""
    if labels.max() + 1 == network.size:
        labels = np.arange(network.size)
    else:
        network = network.contracted(labels)
    members = of_groups(np.arange(len(labels)), labels)
    sums, heights = group_sums(coordinates, labels), np.zeros(len(members))
    merges, costs = [np.empty((0, 2), int)], [np.empty(0)]
    while len(network.links.values):
        partners, cheapest = np.empty(network.size, np.int64), np.empty(network.size)
        sizes = network.totals[:, SIZE, None]
        traits = np.concatenate(
            [network.totals[:, [SIZE, VOLUME]], sums / sizes], axis=1, dtype="f4"
        )
        _cheapest_merges(network.links, traits, partners, cheapest)
        movers = _movers(partners, cheapest, portions * len(network.links.values))
        # A merge comes after those that made its groups, even where it costs less than they did.
        cost = np.maximum(cheapest[movers], np.maximum(heights[movers], heights[partners[movers]]))
        merges.append(np.stack([members[movers], members[partners[movers]]], axis=1))
        costs.append(cost)
        labels = joined(network.size, np.stack([movers, partners[movers]], axis=1))
        heights = of_groups(heights, labels)
        np.maximum.at(heights, labels[movers], cost)
        members, sums = of_groups(members, labels), group_sums(sums, labels)
        network = network.contracted(labels)
    order = np.argsort(np.concatenate(costs), kind="stable")
    return np.concatenate(merges)[order], np.concatenate(costs)[order]


def _movers(partners: np.ndarray, costs: np.ndarray, links: int) -> np.ndarray:
    """Return the groups that join their partners now. Of a mutual pair, that is the later one."""
    groups, is_linked = np.arange(len(partners)), np.isfinite(costs)
    is_mutual = partners[partners] == groups
    is_hurried = np.zeros(len(groups), bool)
    if is_linked.sum() >= _FEWEST_TO_HURRY:
        share = np.clip(links / _LINKS_TO_HURRY_ALL, _SHARE_MERGED_ANYWAY, 1)
        is_hurried = costs <= np.quantile(costs[is_linked], share)
    return np.flatnonzero(np.where(is_mutual, partners < groups, is_hurried))


@kernel
def _cheapest_merges(
    links: Rows, traits: np.ndarray, partners: np.ndarray, costs: np.ndarray
) -> None:
    """Find each group's cheapest partner, and the cost of merging with it.

    A row of `traits` holds a group's size, volume and mean, so that one memory read fetches all
    three. Ties go to the lower index, so that the choices form no cycle of three or more groups.
    """
    last = np.uint64(len(links.columns) - 1)
    for group, own in enumerate(traits):
        partners[group], costs[group] = group, np.inf
        for link in range(links.bounds[group], links.bounds[group + 1]):
            prefetch(traits, links.columns[min(link + np.uint64(12), last)])
            other, square = np.int64(links.columns[link]), np.float32(0)
            theirs = traits[other]
            for axis in range(np.uint64(2), np.uint64(len(own))):
                square += (own[axis] - theirs[axis]) ** 2
            share = links.values[link] / min(own[1], theirs[1])
            cost = square * (own[0] * theirs[0] / (own[0] + theirs[0])) / math.sqrt(share)
            if cost < costs[group] or (cost == costs[group] and other < partners[group]):
                partners[group], costs[group] = other, cost
