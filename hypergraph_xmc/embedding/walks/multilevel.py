"""Multilevel embedding of a large graph, from coarse to fine, with early stopping.

Nodes are grouped into small clusters called cells, and those into larger ones, by moves that raise
modularity. The walks always run on the original graph, but at a coarse level all nodes of a cell
share one point. Each level starts from the points of the previous one, as in HARP (Chen et al.,
2018). The nodes' own points are then trained in ever longer rounds, until a round no longer lowers
the loss on a fixed sample.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import group_sums, of_groups
from hypergraph_xmc.data.rows import Rows, row_range, rows_of
from hypergraph_xmc.embedding.loss_curves import Probes
from hypergraph_xmc.embedding.sampling.pairs import Pairing
from hypergraph_xmc.embedding.sampling.schedule import deal_blocks
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.training import Tables, WalkTraining, sampler_of
from hypergraph_xmc.geometry.protocol import Geometry, geometry_named
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.batches import shares
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import moved
from hypergraph_xmc.partitioning.network import Network, look_ahead
from hypergraph_xmc.partitioning.objective import Objective

# A smaller graph is embedded quickly enough as it is.
_FEWEST_NODES = 2000
# With fewer dimensions or a short window, one long run gives better points. So in those cases the
# multilevel method is used only from this many nodes, where such a run gets too slow.
_ROOMY, _FEWEST_NODES_IF_DELICATE = 10, 50_000
# Coarsening stops at this many cells, or once a step fails to halve their number.
_FEW_CELLS = 5000
_PAIRS_PER_FIRST_CELL, _FEWEST_FIRST_PAIRS, _PAIRS_PER_LATER_CELL = 400, 1_000_000, 100
_FIRST_PAIRS_PER_NODE, _GROWTH = 20, 4
# Only about this many of the contexts of one position carry new information.
_TELLING_CONTEXTS = 3


class Patience(NamedTuple):
    """The rule for early stopping.

    Attributes:
        least_gain: Training stops after a round that lowers the loss by less than this share.
        fewest_pairs: Training does not stop early before it has seen this many pairs.
        probes: The number of pairs on which the loss is measured. Small gains need many.
    """

    least_gain: float
    fewest_pairs: int
    probes: int


# Small gains matter if the embedding is the result, but not if it only arranges communities.
PATIENT, BRISK = Patience(0.008, 20_000_000, 30_000), Patience(0.04, 4_000_000, 4000)


def is_multilevel(given: WalkSettings, linked: Linked, window: int | None = None) -> bool:
    """Tell whether to use the multilevel method: the graph is large and `num_walks` is unset.

    Pass `window` if the embedding itself is the result, since thinning the pairs saves nothing in a
    short window.
    """
    is_delicate = given.n_components < _ROOMY or (window or math.inf) <= _TELLING_CONTEXTS
    fewest = _FEWEST_NODES_IF_DELICATE if is_delicate else _FEWEST_NODES
    return given.num_walks is None and linked.adjacency.shape[0] >= fewest


class Multilevel:
    """Embeds one graph that has no isolated node. `settings.num_walks` bounds the work."""

    def __init__(
        self, linked: Linked, settings: WalkSettings, random: Generator, pool: Pool
    ) -> None:
        self._adjacency, self._settings = linked.adjacency, settings
        self._random, self._pool = random, pool
        self._sampler = sampler_of(linked, random)
        self._pairing = Pairing(settings.walk_length, settings.window, thinned=True)

    def coarse_start(self, known: tuple[np.ndarray, Network] | None = None) -> Tables:
        """Return points for the nodes and their contexts, from an embedding of their cells.

        If the cells are `known`, give each node's, and the network that has a node for each cell.
        """
        if known is None:
            cells = self._gathered(network := Network.of(self._adjacency))
            known = cells, network.contracted(cells)
        coarsest, *finer = levels = self._levels(*known)
        pairs = max(_PAIRS_PER_FIRST_CELL * (coarsest.max() + 1), _FEWEST_FIRST_PAIRS)
        tables = self._trained_cells(coarsest, pairs, None)
        for outer, inner in zip(levels, finer, strict=False):
            start = _rows(tables, of_groups(outer, inner))
            tables = self._trained_cells(inner, _PAIRS_PER_LATER_CELL * len(start[0]), start)
        geometry = geometry_named(self._settings.geometry)
        return _spread_out(tables, levels[-1], self._adjacency, geometry, self._pool)

    def trained(
        self, start: Tables, patience: Patience, report: Callable[[float], None]
    ) -> WalkTraining:
        """Train the nodes' own points in rounds, each of them longer than the last."""
        training, nodes = self._training(self._sampler, start), self._adjacency.shape[0]
        probes, rounds = Probes(self._settings, self._sampler, patience.probes), self._rounds()
        loss = training.loss_on(probes)
        for pairs in rounds:
            training.plan(math.ceil(nodes * pairs / self._pairing.pairs_per_walk))
            training.advance_to(1, partial(_report_part, report, pairs / sum(rounds)))
            before, loss = loss, training.loss_on(probes)
            is_enough = training.walks * self._pairing.pairs_per_walk >= patience.fewest_pairs
            if is_enough and loss > (1 - patience.least_gain) * before:
                break
        return training

    def _rounds(self) -> list[float]:
        """Return each round's pairs per node. The last round is equivalent to the default walks."""
        usual = self._settings.num_walks * self._pairing._replace(thinned=False).pairs_per_walk
        most = max(_FIRST_PAIRS_PER_NODE, usual / max(1, self._settings.window / _TELLING_CONTEXTS))
        count = 1 + round(math.log(most / _FIRST_PAIRS_PER_NODE, _GROWTH))
        return np.geomspace(_FIRST_PAIRS_PER_NODE, most, count).tolist()

    def _training(self, sampler: WalkSampler, start: Tables | None) -> WalkTraining:
        return WalkTraining(sampler, self._settings, self._pairing, self._random, self._pool, start)

    def _levels(self, cells: np.ndarray, ties: Network) -> list[np.ndarray]:
        """Return each node's cell at some levels, coarsest first."""
        levels = [cells]
        while ties.size > _FEW_CELLS and (larger := self._gathered(ties)).max() <= ties.size / 2:
            levels, ties = [larger[levels[0]], *levels], ties.contracted(larger)
        return levels

    def _gathered(self, network: Network) -> np.ndarray:
        objective = Objective.modularity(network)
        return moved(network, np.arange(network.size), objective, self._random)

    def _trained_cells(self, cells: np.ndarray, pairs: int, start: Tables | None) -> Tables:
        blocks = deal_blocks(np.bincount(cells, self._sampler.strengths), self._random)
        training = self._training(self._sampler.tied(cells, blocks), start)
        training.plan(math.ceil(pairs / self._pairing.pairs_per_walk))
        training.advance_to(1, lambda _: None)
        return training.points(), training.contexts()


def _report_part(report: Callable[[float], None], weight: float, share: float) -> None:
    report(weight * share)


def _rows(tables: Tables, rows: np.ndarray) -> Tables:
    return tables[0][rows], tables[1][rows]


def _spread_out(
    tables: Tables, cells: np.ndarray, adjacency: csr_array, space: Geometry, pool: Pool
) -> Tables:
    """Put each node at its cell's point, plus an offset that separates it from the other members.

    The offset is the mean point of the node's neighbours, minus the cell's average of those means.
    """
    nodes, contexts = (space.to_tangent(table).astype(np.float32) for table in tables)
    around, links, cells = (
        np.zeros((len(cells), nodes.shape[1]), np.float32),
        rows_of(adjacency),
        cells.astype(np.uint32),
    )
    parts = shares(len(cells), pool.threads)
    pool.map(
        lambda rows: _neighbour_means(row_range(links, rows), cells, nodes, around[rows]), parts
    )
    usual = group_sums(around, cells) / np.bincount(cells)[:, None]

    def spread_out(table: np.ndarray) -> np.ndarray:
        shifts = (table - usual).astype(np.float32)
        return pool.by_rows(lambda rows, own: space.from_tangent(rows + shifts[own]), around, cells)

    return spread_out(nodes), spread_out(contexts)


@kernel
def _neighbour_means(links: Rows, cells: np.ndarray, points: np.ndarray, means: np.ndarray) -> None:
    for node, mean in enumerate(means):
        weight = np.float32(0)
        for link in range(links.bounds[node], links.bounds[node + 1]):
            look_ahead(cells, links, link)
            point, weight = points[cells[links.columns[link]]], weight + links.values[link]
            for axis in range(len(mean)):
                mean[axis] += links.values[link] * point[axis]
        for axis in range(len(mean)):
            mean[axis] /= weight
