"""Ordering nested blocks round a circle, so that their edges are short.

Every node gets the same share of the circle. From the top down, each block's children are put in
the order that minimises the sum of log(gap) over their edges, including those that leave the block.
The search moves one child at a time, and reverses runs of children.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, load, spread, store, total
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.maps.blocks import MOST_CHILDREN
from hypergraph_xmc.maps.circle import log_chord, mean_turns, wrapped
from hypergraph_xmc.partitioning.network import Network

# In the first pass over a level, the children of later blocks still lie at their parents' centres.
_PASSES, _MOST_ROUNDS = 2, 8
# A wrong order of large blocks folds the circle, and nothing mends that later. So a block is
# searched again from random orders, this many times for each turn that it spans.
_RESTARTS = 24
_LEAST_GAIN = 1e-3
_TILES = MOST_CHILDREN // LANES


class _Level(NamedTuple):
    """Blocks, of which the parent p holds `order[bounds[p]:bounds[p + 1]]` from `starts[p]` on."""

    order: np.ndarray
    bounds: np.ndarray
    starts: np.ndarray
    parents: np.ndarray
    widths: np.ndarray
    centres: np.ndarray


class _Children(NamedTuple):
    """One block's children, each in a slot. Places are counted from the start of the block.

    Attributes:
        ties: The weights between the children, in `_TILES` rows for each.
        outside: What each child's other edges cost, if it lies at each of the `ticks`.
        ticks: Evenly spaced shares of the block's span.
        places, widths: Each child's centre and width.
        order, best: The slots in their present order, and the blocks in the best order so far.
        slots: The slot of each block of the level.
    """

    ties: np.ndarray
    outside: np.ndarray
    ticks: np.ndarray
    places: np.ndarray
    widths: np.ndarray
    order: np.ndarray
    best: np.ndarray
    slots: np.ndarray

    @classmethod
    def empty(cls, blocks: int) -> Self:
        ties, outside = np.zeros((2, MOST_CHILDREN * _TILES, LANES), "f4")
        ticks = (np.arange(LANES, dtype="f4")[None] + 0.5) / LANES
        places, widths = np.zeros((2, MOST_CHILDREN), "f4")
        order, best = np.zeros((2, MOST_CHILDREN), np.int64)
        return cls(ties, outside, ticks, places, widths, order, best, np.zeros(blocks, np.int64))


def ordered_turns(
    network: Network,
    levels: Sequence[np.ndarray],
    random: Generator,
    bearings: np.ndarray | None = None,
) -> np.ndarray:
    """Return the centre of each node's block in the last of some nested `levels`.

    The first level's blocks have no edges between them. With `bearings`, which are earlier angles
    of the nodes or NaN, the search starts from their order and from no other.
    """
    networks = [network.contracted(levels[-1])]
    for inner, outer in zip(levels[:1:-1], levels[-2:0:-1], strict=True):
        networks.append(networks[-1].contracted(of_groups(outer, inner)))
    widths = np.bincount(levels[0]) / network.size
    order = np.argsort(
        -widths if bearings is None else mean_turns(bearings, levels[0]), kind="stable"
    )
    centres = (np.cumsum(widths[order]) - widths[order] / 2)[np.argsort(order)]
    for outer, inner, own in zip(levels, levels[1:], networks[::-1], strict=False):
        parents, starts = of_groups(outer, inner), centres - widths / 2
        widths, centres = np.bincount(inner) / network.size, centres[parents]
        keys = np.zeros(own.size)
        if bearings is None:
            _sum_pulls(own.links, centres, keys)
        else:
            keys = (mean_turns(bearings, inner) - mean_turns(bearings, outer)[parents] + 0.5) % 1
        bounds = np.append(0, np.cumsum(np.bincount(parents)))
        level = _Level(np.lexsort((keys, parents)), bounds, starts, parents, widths, centres)
        work, restarts = _Children.empty(own.size), _RESTARTS * (bearings is None)
        for _ in range(_PASSES):
            _order_level(own.links, level, restarts, random.integers(2**63, dtype=np.uint64), work)
    return centres[levels[-1]]


@kernel
def _sum_pulls(links: Rows, centres: np.ndarray, pulls: np.ndarray) -> None:
    """Sum the force that other blocks put on each, which gives the first order."""
    for block in range(len(centres)):
        for link in range(links.bounds[block], links.bounds[block + 1]):
            gap = wrapped(centres[links.columns[link]] - centres[block])
            if gap != 0:
                pulls[block] += links.values[link] / gap


@inline
def _lay_out(level: _Level, parent: int) -> float:
    """Set the centres of a block's children from their order, and return its span."""
    span = 0.0
    for child in level.order[level.bounds[parent] : level.bounds[parent + 1]]:
        level.centres[child] = level.starts[parent] + span + level.widths[child] / 2
        span += level.widths[child]
    return span


@inline
def _gather(links: Rows, level: _Level, parent: int, span: float, work: _Children) -> None:
    children = level.order[level.bounds[parent] : level.bounds[parent + 1]]
    start, ticks = level.starts[parent], load(work.ticks, 0) * span
    work.ties[: len(children) * _TILES] = 0
    for slot, child in enumerate(children):
        work.slots[child], work.order[slot], work.widths[slot] = slot, slot, level.widths[child]
        work.places[slot] = level.centres[child] - start
    for slot, child in enumerate(children):
        costs = spread(0.0)
        for link in range(links.bounds[child], links.bounds[child + 1]):
            other = links.columns[link]
            if level.parents[other] == parent:
                at = work.slots[other]
                work.ties[slot * _TILES + at // LANES, at % LANES] = links.values[link]
            else:
                place = wrapped(level.centres[other] - start - span / 2) + span / 2
                costs += links.values[link] * log_chord(ticks - place)
        store(work.outside, slot, costs)


@kernel
def _cost(work: _Children, first: int, last: int, count: int, span: float, share: float) -> float:
    """Return the cost of the edges of a run of children. Those to siblings count by `share`."""
    inside, outside = spread(0.0), 0.0
    for slot in work.order[first : last + 1]:
        for tile in range((count + LANES - 1) // LANES):
            gaps = load(work.places, tile) - work.places[slot]
            inside += load(work.ties, slot * _TILES + tile) * log_chord(gaps)
        tick = work.places[slot] / span * LANES - 0.5
        low = min(max(int(tick), 0), LANES - 2)
        left, right = work.outside[slot, low], work.outside[slot, low + 1]
        outside += left + (tick - low) * (right - left)
    return share * total(inside) + outside


@kernel
def _reverse(work: _Children, first: int, last: int) -> None:
    order = work.order
    edge = work.places[order[first]] - work.widths[order[first]] / 2
    for at in range((last - first + 1) // 2):
        order[first + at], order[last - at] = order[last - at], order[first + at]
    for slot in order[first : last + 1]:
        work.places[slot] = edge + work.widths[slot] / 2
        edge += work.widths[slot]


@inline
def _reversal(work: _Children, first: int, last: int, count: int, span: float) -> float:
    """Reverse a run of children, and return the change in cost. Gaps within the run stay."""
    before = _cost(work, first, last, count, span, 1.0)
    _reverse(work, first, last)
    return _cost(work, first, last, count, span, 1.0) - before


@inline
def _slide(work: _Children, first: int, step: int, count: int, span: float) -> bool:
    """Move a child to its best place on one side, by swaps with the next. Tell if it moved."""
    at, best, change, least = first, first, 0.0, -_LEAST_GAIN
    while 0 <= at + step < count:
        change += _reversal(work, min(at, at + step), max(at, at + step), count, span)
        at += step
        if change < least:
            best, least = at, change
    while at != best:
        _reverse(work, min(at, at - step), max(at, at - step))
        at -= step
    return best != first


@inline
def _descend(work: _Children, count: int, span: float) -> None:
    for _ in range(_MOST_ROUNDS):
        improved = False
        for first in range(count):
            for step in (-1, 1):
                improved |= _slide(work, first, step, count, span)
            for last in range(first + 2, count):
                if _reversal(work, first, last, count, span) < -_LEAST_GAIN:
                    improved = True
                else:
                    _reverse(work, first, last)
        if not improved:
            return


@kernel
def _order_level(
    links: Rows, level: _Level, restarts: int, seed: np.uint64, work: _Children
) -> None:
    for parent in range(len(level.starts)):
        children = level.order[level.bounds[parent] : level.bounds[parent + 1]]
        span, count, least = _lay_out(level, parent), len(children), np.inf
        if not 1 < count <= MOST_CHILDREN:
            continue
        _gather(links, level, parent, span, work)
        for attempt in range(1 + int(restarts * span)):
            for at in range(count * (attempt > 0)):
                length = int(below(random_bits(seed, attempt * count + at), count - at))
                _reverse(work, at, at + length)
            _descend(work, count, span)
            cost = _cost(work, 0, count - 1, count, span, 0.5)
            if cost < least:
                least = cost
                for at in range(count):
                    work.best[at] = children[work.order[at]]
        for at in range(count):
            children[at] = work.best[at]
        _lay_out(level, parent)
