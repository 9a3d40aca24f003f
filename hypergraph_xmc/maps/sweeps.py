"""Raising a map's likelihood by moving single nodes, and by refitting their reaches and β.

Gradient steps cannot take a node past others. So it tries places near its own, and near its best
distant neighbour. Early sweeps draw a place by its likelihood, and later ones take the likeliest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, Lanes, load, log, maximum, minimum, store
from hypergraph_xmc.kernels.random_bits import below, fraction, random_bits
from hypergraph_xmc.maps.likelihood import (
    Bands,
    Pairs,
    Places,
    add_slopes,
    costs_at,
    gather_neighbours,
    gather_strangers,
    mark_known,
)
from hypergraph_xmc.maps.temperature import LEAST_BETA, MOST_BETA
from hypergraph_xmc.maps.ties import Ties
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime import progress

# The nodes of a batch move at once, and so on any number of threads with the same result. Were all
# to move at once, many would crowd into the same empty place.
_BATCHES = 4
_SHARE_DRAWN = 0.6
# A node tries places up to this many times as far off as it reaches a typical node.
_WIDEST = 6
# Both ends of an edge refit their reaches, so each takes a part of Newton's step.
_DAMPING, _LONGEST_STEP = 0.7, 0.5
# A leaf that sits on its neighbour would be likeliest with no reach at all. So a reach may fall
# only this far below its start, which its degree gave, in nats.
_LOWEST_REACH = 2.0
# Gathering a node's strangers costs as much as this many links.
LINKS_PER_NODE = 60


class _Sweep(NamedTuple):
    ties: Ties
    places: Places
    bands: Bands
    beta: float
    heat: float
    seed: np.uint64


def swept(
    ties: Ties,
    places: Places,
    beta: float,
    count: int,
    random: Generator,
    pool: Pool,
    nodes: np.ndarray | None = None,
) -> tuple[Places, float]:
    """Return the places and β after `count` sweeps, over all nodes or over some with β fixed."""
    movable = np.arange(len(places.turns)) if nodes is None else nodes
    lowest = places.reaches - _LOWEST_REACH
    with progress.stage("mapping", count) as report:
        for sweep in range(count):
            heat, sums = float(sweep < _SHARE_DRAWN * count), np.zeros(2)
            batches = random.integers(_BATCHES, size=len(movable))
            for batch in range(_BATCHES):
                seed = random.integers(2**63, dtype=np.uint64)
                given = _Sweep(ties, places, Bands.of(places, ties), beta, heat, seed)
                places, slopes = _moved(given, movable[batches == batch], pool)
                sums += slopes
            np.maximum(places.reaches, lowest, out=places.reaches)
            if heat and nodes is None:
                beta = float(np.clip(beta + sums[0] / (sums[1] + 1), LEAST_BETA, MOST_BETA))
            report(1)
    return places, beta


def _moved(sweep: _Sweep, nodes: np.ndarray, pool: Pool) -> tuple[Places, np.ndarray]:
    """Move a batch of nodes. Also return the slope and the curvature of the likelihood in β."""
    new, slopes = Places(*map(np.copy, sweep.places)), np.zeros((len(nodes), 4))
    work = np.cumsum(np.diff(sweep.ties.links.bounds)[nodes] + LINKS_PER_NODE)
    cuts = np.searchsorted(work, np.linspace(0, work.max(initial=0) + 1, 2 * pool.threads + 1))

    def move(part: slice) -> None:
        tiles = np.zeros((2, LANES), "f4")
        _move_nodes(sweep, nodes[part], Pairs.empty(len(new.turns)), tiles, new, slopes[part])

    pool.map(move, map(slice, cuts, cuts[1:]))
    return new, slopes[:, 2:].sum(axis=0)


@inline
def _draws(seed: np.uint64, stream: int, tile: np.ndarray) -> Lanes:
    for lane in range(LANES):
        tile[lane] = fraction(random_bits(seed, stream * LANES + lane))
    return load(tile, 0)


@inline
def _cheapest(costs: Lanes, tile: np.ndarray) -> int:
    store(tile, 0, costs)
    best = 0
    for lane in range(1, LANES):
        best = lane if tile[lane] < tile[best] else best
    return best


@inline
def _set_offsets(seed: np.uint64, stream: int, scale: float, tile: np.ndarray) -> None:
    """Draw offsets, most of them small. The first is 0."""
    _draws(seed, stream, tile)
    for lane in range(LANES):
        tile[lane] = 2 * (lane - 1 + tile[lane]) / (LANES - 1) - 1
    units = load(tile, 0)
    offsets = units * (units * units * (_WIDEST - 1.0) + 1.0) * scale
    store(tile, 0, minimum(maximum(offsets, -0.5), 0.5))
    tile[0] = 0


@inline
def _set_jumps(bits: np.uint64, degree: int, least: float, pairs: Pairs, tile: np.ndarray) -> bool:
    """List the gaps to some neighbours that are more than `least` away. Tell if there is any."""
    found, start = 0, below(bits, degree)
    for at in range(degree):
        # A large prime steps through the neighbours in a scattered order.
        tile[found] = pairs.gaps[(start + at * 1_000_003) % degree]
        found += abs(tile[found]) > least
        if found == LANES:
            break
    tile[found:] = tile[0]
    return found > 0


@kernel
def _move_nodes(
    sweep: _Sweep, nodes: np.ndarray, pairs: Pairs, tiles: np.ndarray, new: Places, sums: np.ndarray
) -> None:
    (ties, places, bands, beta, heat, seed), offsets, values = sweep, tiles[0], tiles[1]
    for row, node in enumerate(nodes):
        site, reach, least = places.turns[node], places.reaches[node], np.inf
        scale = min(math.exp(reach + bands.typical_reach), 0.5 / _WIDEST)
        mark_known(ties, node, True, pairs)
        for trial in range(2):
            degree = gather_neighbours(ties, places, node, site, pairs)
            count = gather_strangers(ties, bands, node, site, reach, degree, pairs)
            _set_offsets(seed, 5 * node + trial, scale, offsets)
            costs = costs_at(load(offsets, 0), reach, beta, pairs, 0, degree)
            costs += costs_at(load(offsets, 0), reach, -beta, pairs, degree, count)
            # With Gumbel noise, the cheapest place is a draw by likelihood.
            costs += heat * log(1e-6 - log(_draws(seed, 5 * node + 2 + trial, values) + 1e-9))
            best = _cheapest(costs, values)
            if values[best] < least:
                least, new.turns[node], sums[row] = values[best], (site + offsets[best]) % 1, 0
                add_slopes(offsets[best], reach, beta, pairs, 0, degree, sums[row])
                add_slopes(offsets[best], reach, -beta, pairs, degree, count, sums[row])
            bits = random_bits(seed, (5 * node + 4) * LANES)
            if trial or not _set_jumps(bits, degree, 2 / 3 * _WIDEST * scale, pairs, offsets):
                break
            costs = costs_at(load(offsets, 0), reach, beta, pairs, 0, degree)
            site = (site + offsets[_cheapest(costs, values)]) % 1
        mark_known(ties, node, False, pairs)
        step = sums[row, 0] / (sums[row, 1] + beta * beta)
        new.reaches[node] = reach + _DAMPING * min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
