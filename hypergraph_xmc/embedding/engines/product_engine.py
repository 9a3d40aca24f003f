"""The engine for O1 and O2 with Euclidean inner products, as in DeepWalk and LINE."""

from functools import partial

import numpy as np

from hypergraph_xmc.embedding.engines import dealing
from hypergraph_xmc.embedding.engines.dealing import NODE, PARTNER, Plan, Tables, Tasks
from hypergraph_xmc.embedding.engines.numba_engine import NumbaEngine
from hypergraph_xmc.embedding.engines.protocol import space_of
from hypergraph_xmc.geometry.batch import Batches, Space, descend, fetch
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.lanes import LANES, Lanes, exp, first_lanes, load, spread, store


class ProductEngine(NumbaEngine):
    """Raises σ(⟨node, partner⟩), and lowers σ(⟨node, negative⟩)."""

    def _plan(self, one_table: bool, rate: float) -> Plan:
        step = partial(_descend, rate, space_of(self._settings, self._dimension))
        return super()._plan(one_table, rate)._replace(step=step)


def _descend(rate: float, space: Space, tables: Tables, tasks: Tasks, memory: Batches) -> None:
    train_on_products(*tables, tasks, rate, space, memory)


@inline
def _add_gradients(batches: Batches, other: int, weight: Lanes, dimension: int) -> None:
    """Differentiate −log σ(±⟨u, v⟩), with the plus for the partner."""
    u, v, product = batches.points[NODE], batches.points[other], spread(0.0)
    for axis in range(dimension):
        product += load(u, axis) * load(v, axis)
    sign = 1.0 if other == PARTNER else -1.0
    slope = -sign * weight / (1.0 + exp(sign * product))
    at_u, at_v = batches.gradients[NODE], batches.gradients[other]
    for axis in range(dimension):
        store(at_u, axis, load(at_u, axis) + slope * load(v, axis))
        store(at_v, axis, slope * load(u, axis))


@kernel
def train_on_products(
    nodes: np.ndarray,
    contexts: np.ndarray,
    tasks: Tasks,
    rate: float,
    space: Space,
    batches: Batches,
) -> None:
    """Take one step per pair of each bucket."""
    for number in range(len(tasks.seeds)):
        task = dealing.task_at(tasks, number)
        for turn in range(dealing.turn_count(task)):
            weight = first_lanes(dealing.deal_pairs(task, turn, batches.rows))
            dealing.deal_negatives(task, turn, batches.rows, LANES)
            for batch in range(len(batches.rows)):
                fetch(nodes if batch == NODE else contexts, batches, batch, space)
            for other in range(PARTNER, len(batches.rows)):
                _add_gradients(batches, other, weight, space.dimension)
            for batch in range(len(batches.rows)):
                descend(nodes if batch == NODE else contexts, batches, batch, rate, space)
