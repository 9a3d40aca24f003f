"""Improving a partition by moving nodes, and then whole groups, to their neighbours' communities.

This is the Louvain method (Blondel et al., 2008), applied to any `Objective`. Only the neighbours
of a node that moved are visited again (Traag et al., 2019). Each loop over links does one thing,
without a branch, so that its reads from memory overlap.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.partitions import of_groups, renumbered
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.partitioning.network import INNER, VOLUME, Network, look_ahead
from hypergraph_xmc.partitioning.objective import Objective, nats_saved

_FEWEST_RUNS, _LONGEST_RUN = 2000, 256
# A move must gain this much per unit of degree, so that rounding errors cannot cause cycles.
_LEAST_GAIN = 1e-7
_MOST_SWEEPS = 100
_SHARE_OF_TIE_TO_RIVAL = 0.3
# The columns of `Work.groups`: the visited node's edge weight to a group, and the group's volume.
TIE, MASS = range(2)


def moved(
    network: Network,
    labels: np.ndarray,
    objective: Objective,
    random: Generator,
    first: np.ndarray | None = None,
) -> np.ndarray:
    """Return the partition after moving single nodes, starting with those in `first`, or all."""
    size, count = network.size, int(labels.max()) + 1
    totals = network.group_totals(labels) if objective.describing else np.empty((0, 4))
    groups = np.zeros((count, 2))
    groups[:, MASS] = np.bincount(labels, network.totals[:, VOLUME])
    is_waiting = np.ones(size, bool) if first is None else first.copy()
    worths, candidates = np.zeros(len(totals)), np.empty(network.most_links, np.uint32)
    work = Work(
        labels.astype(np.uint32), groups, totals, worths, is_waiting, candidates, network.is_large
    )
    _move_nodes(network, objective, _visiting_order(size, random), work)
    return renumbered(work.labels)


def _visiting_order(size: int, random: Generator) -> np.ndarray:
    """Shuffle the nodes. A large graph is shuffled in runs of nodes, for memory locality."""
    run = min(1 + size // _FEWEST_RUNS, _LONGEST_RUN)
    starts = run * random.permutation(math.ceil(size / run)).astype(np.uint32)
    order = (starts[:, None] + np.arange(run, dtype=np.uint32)).ravel()
    return order[order < size]


def optimised(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Improve a partition by moves at every scale, from fine to coarse and back again."""
    return merged(network, moved(network, labels, objective, random), objective, random)


def merged(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Move whole groups at every coarser scale, and then single nodes if any groups merged."""
    count = labels.max() + 1
    if count == network.size:
        return labels
    coarse = objective.of_groups(labels)
    larger = optimised(network.contracted(labels), np.arange(count), coarse, random)
    return (
        labels if larger.max() + 1 == count else moved(network, larger[labels], objective, random)
    )


def regrouped(
    network: Network, labels: np.ndarray, objective: Objective, random: Generator
) -> np.ndarray:
    """Break the communities into small groups, move those groups, and then move single nodes."""
    groups = moved(network.within(labels), np.arange(network.size), objective, random)
    coarse = network.contracted(groups), of_groups(labels, groups), objective.of_groups(groups)
    return moved(network, optimised(*coarse, random)[groups], objective, random)


def louvain(
    network: Network, parts: np.ndarray, random: Generator, resolution: np.ndarray | float = 1.0
) -> np.ndarray:
    """Maximise the modularity of each part on its own. No link may run between the parts."""
    objective = Objective.modularity(network, parts, resolution)
    return optimised(network, np.arange(network.size), objective, random)


class Work(NamedTuple):
    """The working state of the local moves.

    `totals` and `worths` hold each group's sums and the nats that it saves. They are needed only
    when the objective is description length. With `is_hurried`, which large graphs set, the
    description length is evaluated only for the move with the highest gain in modularity.
    """

    labels: np.ndarray
    groups: np.ndarray
    totals: np.ndarray
    worths: np.ndarray
    is_waiting: np.ndarray
    candidates: np.ndarray
    is_hurried: bool


@inline
def _gather_ties(links: Rows, node: int, work: Work) -> np.uint64:
    """Sum a node's edge weights by community, list each link's community, and count the links."""
    start, count = links.bounds[node], links.bounds[node + 1] - links.bounds[node]
    for link in range(count):
        look_ahead(work.labels, links, start + link)
        work.candidates[link] = work.labels[links.columns[start + link]]
    for link in range(count):
        work.groups[work.candidates[link], TIE] += links.values[start + link]
    return count


@inline
def _most_modular(rate: float, degree: float, old: int, candidates: np.ndarray, work: Work) -> int:
    chance, groups, best = rate * degree, work.groups, old
    best_gain = (
        groups[old, TIE] - chance * (groups[old, MASS] - degree) + _LEAST_GAIN * (1 + degree)
    )
    for group in candidates:
        gain = groups[group, TIE] - chance * groups[group, MASS]
        best, best_gain = group if gain > best_gain else best, max(gain, best_gain)
    return best


@inline
def _shortlisted(
    rate: float, own: np.ndarray, old_tie: float, candidates: np.ndarray, work: Work
) -> int:
    """Move the candidates that need evaluating to the front, and return their number."""
    if not work.is_hurried:
        return len(candidates)
    groups, best, best_gain = work.groups, 0, -np.inf
    for place, group in enumerate(candidates):
        gain = groups[group, TIE] - rate * own[VOLUME] * groups[group, MASS]
        best, best_gain = place if gain > best_gain else best, max(gain, best_gain)
    if best_gain < _SHARE_OF_TIE_TO_RIVAL * old_tie:
        return 0
    candidates[0], candidates[best] = candidates[best], candidates[0]
    return 1


@inline
def _best_described(
    objective: Objective, node: int, own: np.ndarray, candidates: np.ndarray, work: Work
) -> int:
    """Return the group that shortens the description most, and bring the totals up to date."""
    groups, totals, worths, old = work.groups, work.totals, work.worths, work.labels[node]
    best, best_tie, best_worth, best_gain, left = old, 0.0, 0.0, 0.0, np.nan
    old_tie, groups[old, TIE] = groups[old, TIE], 0
    for group in candidates[: _shortlisted(objective.rates[node], own, old_tie, candidates, work)]:
        # Clearing a tie marks its group as seen. Ties no higher than chance skip the logarithms.
        tie, groups[group, TIE] = groups[group, TIE], 0
        if tie > max(0.0, objective.rates[node] * own[VOLUME] * groups[group, MASS]):
            if np.isnan(left):
                left = nats_saved(objective, node, totals[old], own, -1.0, old_tie)
                best_gain = worths[old] - left + _LEAST_GAIN * (1 + own[VOLUME])
            worth = nats_saved(objective, node, totals[group], own, 1.0, tie)
            gain = worth - worths[group]
            if gain > best_gain:
                best, best_tie, best_worth, best_gain = group, tie, worth, gain
    if best != old:
        for column in range(len(own)):
            totals[old, column] -= own[column]
            totals[best, column] += own[column]
        totals[old, INNER] -= 2 * old_tie
        totals[best, INNER] += 2 * best_tie
        worths[old], worths[best] = left, best_worth
    return best


@inline
def _move_if_better(network: Network, objective: Objective, node: int, work: Work) -> bool:
    own, old, groups = network.totals[node], work.labels[node], work.groups
    candidates = work.candidates[: _gather_ties(network.links, node, work)]
    if objective.describing:
        best = _best_described(objective, node, own, candidates, work)
    else:
        best = _most_modular(objective.rates[node], own[VOLUME], old, candidates, work)
    for group in candidates:
        groups[group, TIE] = 0
    if best != old:
        groups[old, MASS] -= own[VOLUME]
        groups[best, MASS] += own[VOLUME]
        work.labels[node] = best
    return best != old


@inline
def _wake_neighbours(links: Rows, node: int, work: Work) -> None:
    own = work.labels[node]
    for link in range(links.bounds[node], links.bounds[node + 1]):
        other = links.columns[link]
        work.is_waiting[other] |= work.labels[other] != own


@inline
def _value_groups(objective: Objective, work: Work) -> None:
    for node, group in enumerate(work.labels):
        if work.worths[group] == 0:
            totals = work.totals[group]
            work.worths[group] = nats_saved(objective, node, totals, totals, 0.0, 0.0)


@kernel
def _move_nodes(network: Network, objective: Objective, order: np.ndarray, work: Work) -> None:
    """Sweep over the waiting nodes in this order until none moves."""
    if objective.describing:
        _value_groups(objective, work)
    for _ in range(_MOST_SWEEPS):
        moves = 0
        for node in order:
            if work.is_waiting[node]:
                work.is_waiting[node] = False
                if _move_if_better(network, objective, node, work):
                    _wake_neighbours(network.links, node, work)
                    moves += 1
        if not moves:
            return
