"""Fitting a hyperbolic map to a graph, and adding nodes to one."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.partitions import by_size
from hypergraph_xmc.maps.blocks import finer_blocks, given_blocks
from hypergraph_xmc.maps.circle import angles_of
from hypergraph_xmc.maps.likelihood import Places
from hypergraph_xmc.maps.ordering import ordered_turns
from hypergraph_xmc.maps.sweeps import LINKS_PER_NODE, swept
from hypergraph_xmc.maps.ties import Ties, backbone, prominences
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.runtime import progress

_FIRST_BETA = 1.8
# A small graph gets as many sweeps as read this many links.
_FEWEST_SWEEPS, _MOST_SWEEPS, _LINKS_TO_SWEEP = 8, 40, 12_000_000
# The largest hub's radius exceeds the least that it needs by this much.
_CLEARANCE = 3.0
# Isolated nodes lie this far beyond the others, so that they are near to none.
_BEYOND = 10.0


class Chart(NamedTuple):
    """A fitted map.

    Attributes:
        radius, angle: The polar coordinates of the nodes.
        threshold: The distance at which two nodes are as likely to link as not.
        sharpness: The likeliest β for these coordinates.
        sectors: The largest blocks into which the components were divided, or −1.
    """

    radius: np.ndarray
    angle: np.ndarray
    threshold: float
    sharpness: float
    sectors: np.ndarray

    def among(self, is_mapped: np.ndarray) -> Self:
        """Return the chart with further rows for isolated nodes, where `is_mapped` is false."""
        rows = np.where(is_mapped, np.cumsum(is_mapped) - 1, -1)
        return self._replace(
            radius=np.append(self.radius, self.radius.max() + _BEYOND)[rows],
            angle=np.append(self.angle, 0.0)[rows],
            sectors=np.append(self.sectors, -1)[rows],
        )


def chart_of(
    adjacency: csr_array,
    random: Generator,
    pool: Pool,
    levels: Sequence[np.ndarray] = (),
    bearings: np.ndarray | None = None,
    *,
    rough: bool = False,
) -> Chart:
    """Map a graph that has no isolated node.

    It starts from any nested `levels` of communities, and is turned like any `bearings`, which are
    the nodes' earlier angles or NaN. On a `rough` map, each node stays where its block put it.
    """
    adjacency, (dividing, ordering, sweeping) = backbone(adjacency), random.spawn(3)
    # Divide the graph into blocks, and order them round the circle: blocks.py, ordering.py.
    with progress.stage("ordering"):
        network = Network.of_links(Ties.of(adjacency).links)
        blocks = given_blocks(network, levels, dividing)
        blocks += finer_blocks(network, blocks[-1], dividing)
        turns = ordered_turns(network, [*blocks, np.arange(network.size)], ordering, bearings)
    # Move single nodes: sweeps.py. In the order of the circle, neighbours are near in memory.
    order = np.argsort(turns, kind="stable")
    ties, degrees = Ties.of(adjacency[order][:, order]), np.diff(adjacency.indptr)[order]
    start = Places(turns[order], _first_reaches(degrees))
    sweeps = 0 if rough else _sweeps(degrees)
    places, beta = swept(ties, start, _FIRST_BETA, sweeps, sweeping, pool)
    turns, reaches = (values[np.argsort(order)] for values in places)
    radius, threshold = _radii(reaches + prominences(adjacency), degrees)
    sectors = by_size(blocks[min(1, len(blocks) - 1)])
    return Chart(radius, angles_of(turns, bearings), threshold, beta, sectors)


def extended(chart: Chart, adjacency: csr_array, random: Generator, pool: Pool) -> Chart:
    """Add the nodes of a graph's further rows. Those with no path to a mapped node are isolated."""
    known, size = len(chart.radius), adjacency.shape[0]
    hosts = _hosts(adjacency, chart.sectors >= 0, chart.radius)
    is_mapped = hosts >= 0
    start, adjacency = hosts[is_mapped], adjacency[is_mapped][:, is_mapped]
    is_new, degrees = np.arange(size)[is_mapped] >= known, np.diff(adjacency.indptr)
    radius, angle = chart.radius[start], chart.angle[start]
    if is_new.any():
        offsets = (chart.threshold / 2 - np.log(np.pi)) / 2 - prominences(adjacency)
        reaches = offsets - radius / 2
        usual = np.log(degrees) + np.median((reaches - np.log(degrees))[~is_new])
        places = Places(angle / (2 * np.pi), np.where(is_new, usual, reaches))
        ties, new = Ties.of(adjacency), np.flatnonzero(is_new)
        places, _ = swept(ties, places, chart.sharpness, _FEWEST_SWEEPS, random, pool, new)
        radius[new] = 2 * (offsets - places.reaches)[new].clip(0)
        angle[new] = 2 * np.pi * places.turns[new]
    grown = chart._replace(radius=radius, angle=angle, sectors=chart.sectors[start]).among(
        is_mapped
    )
    grown.radius[:known] = chart.radius
    return grown


def _hosts(adjacency: csr_array, is_mapped: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Return for each node the mapped one beside which it starts, which may be itself, or −1.

    Of a new node's neighbours, the one farthest from the origin tells most about its angle.
    """
    hosts = np.full(adjacency.shape[0], -1)
    hosts[: len(radius)][is_mapped] = np.flatnonzero(is_mapped)
    waiting = np.arange(len(radius), len(hosts))
    while len(waiting):
        edges = adjacency[waiting]
        rows, offered = waiting[entry_rows(edges)], hosts[edges.indices]
        order = np.flatnonzero(offered >= 0)
        order = order[np.argsort(radius[offered[order]], kind="stable")]
        hosts[rows[order]] = offered[order]
        waiting = np.unique(adjacency[np.unique(rows[order])].indices)
        waiting = waiting[(waiting >= len(radius)) & (hosts[waiting] < 0)]
    return hosts


def _sweeps(degrees: np.ndarray) -> int:
    affordable = _LINKS_TO_SWEEP // int(degrees.sum() + LINKS_PER_NODE * len(degrees))
    return int(np.clip(affordable, _FEWEST_SWEEPS, _MOST_SWEEPS))


def _first_reaches(degrees: np.ndarray) -> np.ndarray:
    """Return the reaches that give these degrees in a large graph with evenly spread nodes."""
    density = _FIRST_BETA * np.sin(np.pi / _FIRST_BETA) / (2 * np.pi * degrees.sum())
    return np.log(degrees * np.sqrt(density))


def _radii(reaches: np.ndarray, degrees: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the radii, and the threshold R with which χ² is exp(distance − R).

    Adding the same to all radii changes no order of distances, unless a hub comes so near to the
    origin that its angle counts for less. So they are as small as the hubs allow.
    """
    depths = -2 * reaches - np.log(np.pi)
    half = np.log(len(depths) / degrees.max()) + _CLEARANCE - depths.min()
    return depths + half, float(2 * half)
