"""The likelihood of one node's place in a hyperbolic random graph, for sixteen places at once.

Two nodes link with the probability 1 / (1 + χ^β), where χ is the chord between them over the
product of their reaches. Reaches are kept as logarithms. Every neighbour counts. Of the strangers,
which are all other nodes, the near ones count exactly, and the far ones by ever sparser samples.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import (
    LANES,
    Lanes,
    exp,
    first_lanes,
    load,
    log,
    maximum,
    spread,
    total,
)
from hypergraph_xmc.maps.circle import log_chord, wrapped
from hypergraph_xmc.maps.ties import Ties

# The reaches within a band differ by up to this factor, so that any node can stand for the next.
_BAND = 4
# In each band, this many strangers on each side count exactly, and one more for so many neighbours.
_EXACT, _NEIGHBOURS_PER_EXACT = 4, 16
# Beyond this χ a stranger hardly repels, so each sample stands for twice as many as the last.
_FAR = 15
# A weighted edge also repels, as a stranger would that lay this much farther off, in nats. So it
# keeps the length that its weight suggests, and a light edge does not end up the shortest.
_SLACK = 0.5
# Strangers count this much more than the model says. Fewer greedy routes then end at a wrong hub.
_REPULSION = 1.5


class Places(NamedTuple):
    """Each node's place on the circle in turns, and the logarithm of its reach."""

    turns: np.ndarray
    reaches: np.ndarray


class Bands(NamedTuple):
    """The nodes in bands of similar reach, each band in the order of the circle."""

    bounds: np.ndarray
    nodes: np.ndarray
    places: Places
    says: np.ndarray
    typical_reach: float

    @classmethod
    def of(cls, places: Places, ties: Ties) -> Self:
        """Sort the nodes."""
        turns, reaches = places
        bands = ((reaches - reaches.min()) / math.log(_BAND)).astype(int)
        nodes = np.argsort(2 * bands + turns, kind="stable")
        bounds = np.unique(np.append(0, np.cumsum(np.bincount(bands))))
        in_order = Places(turns[nodes], reaches[nodes])
        return cls(bounds, nodes, in_order, ties.says[nodes], float(reaches.mean()))


class Pairs(NamedTuple):
    """The others that a node is paired with: first its neighbours, and then the strangers.

    Gaps are counted from one site on the circle. `is_known` marks the node and its neighbours.
    """

    gaps: np.ndarray
    reaches: np.ndarray
    weights: np.ndarray
    is_known: np.ndarray

    @classmethod
    def empty(cls, nodes: int) -> Self:
        """Make room for any node of a graph."""
        gaps, reaches, weights = np.zeros((3, 2 * nodes + LANES), "f4")
        return cls(gaps, reaches, weights, np.zeros(nodes, bool))


@inline
def _put(pairs: Pairs, at: int, gap: float, reach: float, weight: float) -> None:
    pairs.gaps[at], pairs.reaches[at], pairs.weights[at] = gap, reach, weight


@inline
def mark_known(ties: Ties, node: int, is_known: bool, pairs: Pairs) -> None:
    """Mark a node and its neighbours as no strangers, or clear the marks again."""
    pairs.is_known[node] = is_known
    for link in range(ties.links.bounds[node], ties.links.bounds[node + 1]):
        pairs.is_known[ties.links.columns[link]] = is_known


@inline
def gather_neighbours(ties: Ties, places: Places, node: int, site: float, pairs: Pairs) -> int:
    """List a node's neighbours, and return their number."""
    links, count = ties.links, 0
    for link in range(links.bounds[node], links.bounds[node + 1]):
        other = links.columns[link]
        gap, reach = wrapped(places.turns[other] - site), places.reaches[other] - ties.shifts[link]
        _put(pairs, count, gap, reach, links.values[link])
        count += 1
    return count


@inline
def gather_strangers(
    ties: Ties, bands: Bands, node: int, site: float, reach: float, degree: int, pairs: Pairs
) -> int:
    """List what repels a node at a site after its neighbours, and return the number of pairs."""
    count = degree
    for at in range(degree if ties.spread else 0):
        _put(
            pairs,
            count,
            pairs.gaps[at],
            pairs.reaches[at] - _SLACK,
            pairs.weights[at] * ties.spread,
        )
        count += 1
    turns, reaches = bands.places
    for band in range(len(bands.bounds) - 1):
        low, size = bands.bounds[band], bands.bounds[band + 1] - bands.bounds[band]
        start = int(np.int64(first_not_below(turns[low : low + size], site)))
        far = _FAR * math.exp(reach + max(reaches[low], bands.typical_reach))
        for side in (0, 1):
            passed, half = 0, (size + side) // 2
            growth = 1 / (_EXACT + degree / _NEIGHBOURS_PER_EXACT)
            while passed < half:
                step = min(1 + int(passed * growth), half - passed)
                at = start + passed + step // 2 if side else start - 1 - passed - step // 2
                at += low + size * (at < 0) - size * (at >= size)
                gap = wrapped(turns[at] - site)
                weight = _REPULSION * step * (ties.says[node] + bands.says[at])
                _put(pairs, count, gap, reaches[at], weight)
                count += not pairs.is_known[bands.nodes[at]]
                passed, growth = passed + step, 1.0 if abs(gap) > far else growth
    return count


@inline
def costs_at(
    offsets: Lanes, reach: float, beta: float, pairs: Pairs, first: int, last: int
) -> Lanes:
    """Return −log of the chance that some pairs are linked, or with −β that they are not."""
    costs = spread(0.0)
    for at in range(first, last):
        odds = (log_chord(offsets - pairs.gaps[at]) - (reach + pairs.reaches[at])) * beta
        above = maximum(odds, 0.0)
        costs += pairs.weights[at] * (above + log(1.0 + exp(odds - 2.0 * above)))
    return costs


@inline
def add_slopes(
    offset: float, reach: float, beta: float, pairs: Pairs, first: int, last: int, sums: np.ndarray
) -> None:
    """Add what Newton's method needs of those pairs: two sums for the reach, and two for β."""
    for at in range(first, last, LANES):
        excess = log_chord(load(pairs.gaps[at:], 0) - offset) - reach - load(pairs.reaches[at:], 0)
        wrong = 1.0 / (1.0 + exp(excess * -beta))
        errors = load(pairs.weights[at:], 0) * first_lanes(last - at) * wrong
        variances = errors * (1.0 - wrong)
        sums[0] += beta * total(errors)
        sums[1] += beta * beta * total(variances)
        sums[2] -= math.copysign(1.0, beta) * total(errors * excess)
        sums[3] += total(variances * excess * excess)
