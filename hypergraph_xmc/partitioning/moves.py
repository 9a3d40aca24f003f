"""Improving a partition by moving nodes and groups between communities, and by splitting these.

The moves are those of Louvain (Blondel et al., 2008). As in Leiden (Traag et al., 2019), only the
neighbours of a node that moved are visited again, and communities are broken into groups that may
move apart. Each loop over links does one thing, without a branch, so that its reads overlap.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.partitions import chosen, group_sums, of_groups, renumbered
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.tiles import prefetch
from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.partitioning.network import VOLUME, Network, Portions, look_ahead
from hypergraph_xmc.partitioning.objective import Objective

_FEWEST_RUNS, _LONGEST_RUN = 2000, 256
# A move must gain this much per unit of degree, so that rounding errors cannot cause cycles.
_LEAST_GAIN = 1e-7
_MOST_SWEEPS = 100
_NODES_IN_CACHE, _LEAD = 50_000, 24
# Clear communities are found in one round, and faint ones emerge over several. A search ends when
# a round raises the objective by less than this share, or a large network's by ten times that.
_LEAST_PROGRESS, _MOST_ROUNDS = 0.005, 10


def searched(
    network: Network,
    objective: Objective,
    random: Generator,
    start: np.ndarray | None = None,
    pool: Pool = ALONE,
) -> np.ndarray:
    """Regroup Louvain's communities, or those of `start`, until that gains little more."""
    labels = louvain(network, objective, random) if start is None else start
    worth = objective.worths(network, labels).sum()
    for _ in range(_MOST_ROUNDS):
        labels, before = regrouped(network, labels, objective, random, pool), worth
        worth = objective.worths(network, labels).sum()
        if worth - before <= _LEAST_PROGRESS * (10 if network.is_large else 1) * abs(worth):
            break
    return network.pieces(labels)


def louvain(network: Network, objective: Objective, random: Generator) -> np.ndarray:
    """Return Louvain's communities, with moves of single nodes after each scale's merges."""
    return optimised(network, np.arange(network.size), objective, random)


def optimised(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Improve a partition by moves at every scale, from fine to coarse and back again."""
    labels = moved(network, labels, objective, random)
    if (count := labels.max() + 1) == network.size:
        return labels
    larger = louvain(network.contracted(labels), objective.of_groups(labels), random)
    if larger.max() + 1 == count:
        return labels
    return moved(network, larger[labels], objective, random)


def regrouped(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator, pool: Pool
) -> np.ndarray:
    """Break the communities into small groups, split them where that gains, and move the groups."""
    # At the graph's own resolution, one group would swallow the rest of its community again.
    finer = objective.within(network, labels)
    groups = _within(network, labels, _grouped, [finer], random, pool)
    coarse, own = network.contracted(groups), objective.of_groups(groups)
    whole = of_groups(labels, groups)
    split = _within(coarse, whole, _split, [finer.of_groups(groups), own], random, pool)
    worths = np.bincount(of_groups(whole, split), own.worths(coarse, split))
    start = chosen((worths > own.worths(coarse, whole))[whole], split, whole)
    return moved(network, optimised(coarse, start, own, random)[groups], objective, random)


def _grouped(network: Network, finer: Objective, random: Generator) -> np.ndarray:
    return moved(network, np.arange(network.size), finer, random)


def _split(network: Network, finer: Objective, own: Objective, random: Generator) -> np.ndarray:
    return optimised(network, louvain(network, finer, random), own, random)


def _within(
    network: Network,
    labels: np.ndarray,
    search: Callable[..., np.ndarray],
    objectives: list[Objective],
    random: Generator,
    pool: Pool,
) -> np.ndarray:
    """Search inside each community. A large network goes a portion at a time, to stay in cache."""
    if not network.is_large:
        return search(network.within(labels), *objectives, random)
    portions, found = Portions(network, labels), np.empty(network.size, np.int64)

    def run(job: tuple[int, Generator]) -> None:
        nodes, portion = portions[job[0]]
        own = (one.of_nodes(nodes) for one in objectives)
        # A group borrows its number from a node of the portion, so no two portions share one.
        found[nodes] = nodes[search(portion, *own, job[1])]

    pool.map(run, enumerate(random.spawn(len(portions))))
    return renumbered(found)


def moved(
    network: Network,
    labels: np.ndarray,
    objective: Objective,
    random: Generator,
    first: np.ndarray | None = None,
) -> np.ndarray:
    """Return the partition after moving single nodes, starting with those in `first`, or all."""
    groups = np.zeros((labels.max() + 1, 1 + objective.masses.shape[1]))
    groups[:, 1:] = group_sums(objective.masses, labels)
    is_waiting = np.ones(network.size, bool) if first is None else first.copy()
    work = _Work(labels.astype(np.uint32), groups, is_waiting, np.empty(network.most_links, "u4"))
    _move_nodes(network, objective, _visiting_order(network.size, random), work)
    return renumbered(work.labels)


def _visiting_order(size: int, random: Generator) -> np.ndarray:
    """Shuffle the nodes. A large graph is shuffled in runs of nodes, for memory locality."""
    run = min(1 + size // _FEWEST_RUNS, _LONGEST_RUN)
    starts = run * random.permutation(math.ceil(size / run)).astype(np.uint32)
    order = (starts[:, None] + np.arange(run, dtype=np.uint32)).ravel()
    return order[order < size]


class _Work(NamedTuple):
    """The state of the moves. A row of `groups` has the visited node's tie, and then the masses."""

    labels: np.ndarray
    groups: np.ndarray
    is_waiting: np.ndarray
    candidates: np.ndarray


@inline
def _gather_ties(links: Rows, node: int, work: _Work) -> np.uint64:
    """Sum a node's edge weights by community, list each link's community, and count the links."""
    start, count = links.bounds[node], links.bounds[node + 1] - links.bounds[node]
    is_large, last = len(work.labels) > _NODES_IN_CACHE, np.uint64(len(links.columns) - 1)
    for link in range(count):
        if is_large:
            # A label is loaded well ahead, so that its community's row can be loaded ahead too.
            later = min(start + link + np.uint64(_LEAD), last)
            look_ahead(work.labels, links, later)
            prefetch(work.groups, work.labels[links.columns[later]])
        work.candidates[link] = work.labels[links.columns[start + link]]
    for link in range(count):
        work.groups[work.candidates[link], 0] += links.values[start + link]
    return count


@inline
def _repel(repulsion: Rows, node: int, work: _Work, keep: int) -> None:
    """Subtract a node's negative edges from its ties. If `keep` is 0, clear those ties instead."""
    if len(repulsion.values):
        for link in range(repulsion.bounds[node], repulsion.bounds[node + 1]):
            group = work.labels[repulsion.columns[link]]
            work.groups[group, 0] = keep * (work.groups[group, 0] - repulsion.values[link])


@inline
def _gain(rates: np.ndarray, group: np.ndarray) -> float:
    gain = group[0] - rates[0] * group[1]
    for column in range(1, len(rates)):
        gain -= rates[column] * group[1 + column]
    return gain


@inline
def _move_if_better(network: Network, objective: Objective, node: int, work: _Work) -> bool:
    masses, rates, groups = objective.masses[node], objective.rates[node], work.groups
    candidates = work.candidates[: _gather_ties(network.links, node, work)]
    best = old = work.labels[node]
    _repel(network.repulsion, node, work, 1)
    for column, mass in enumerate(masses):
        groups[old, 1 + column] -= mass
    best_gain = _gain(rates, groups[old]) + _LEAST_GAIN * (1 + abs(network.totals[node, VOLUME]))
    for group in candidates:
        gain = _gain(rates, groups[group])
        best, best_gain = group if gain > best_gain else best, max(gain, best_gain)
    _repel(network.repulsion, node, work, 0)
    for group in candidates:
        groups[group, 0] = 0
    for column, mass in enumerate(masses):
        groups[best, 1 + column] += mass
    work.labels[node] = best
    return best != old


@inline
def _wake_neighbours(links: Rows, node: int, work: _Work) -> None:
    own = work.labels[node]
    for link in range(links.bounds[node], links.bounds[node + 1]):
        other = links.columns[link]
        work.is_waiting[other] |= work.labels[other] != own


@inline
def _wake_enemies(repulsion: Rows, node: int, work: _Work) -> None:
    for link in range(repulsion.bounds[node], repulsion.bounds[node + 1]):
        work.is_waiting[repulsion.columns[link]] = True


@kernel
def _move_nodes(network: Network, objective: Objective, order: np.ndarray, work: _Work) -> None:
    """Sweep over the waiting nodes in this order until none moves."""
    for _ in range(_MOST_SWEEPS):
        moves = 0
        for node in order:
            if work.is_waiting[node]:
                work.is_waiting[node] = False
                if _move_if_better(network, objective, node, work):
                    _wake_neighbours(network.links, node, work)
                    if len(network.repulsion.values):
                        _wake_enemies(network.repulsion, node, work)
                    moves += 1
        if not moves:
            return
