"""The hyperbolic map of any fitted model of a graph. It is made when wanted, and is not saved."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.linked import linked_adjacency
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.maps.charting import Chart, chart_of, extended
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import generator


def map_of(model: GraphEstimator, pool: Pool, *, rough: bool = False) -> Chart:
    """Map a model's graph, starting from its communities if it has any.

    Nodes that were placed later leave the others where they are.
    """
    if isinstance(model, HyperbolicMap):
        return model._chart
    is_mapped, adjacency, levels, bearings = _as_fitted(model)
    chart = chart_of(adjacency, generator(0), pool, levels, bearings, rough=rough)
    chart = chart.among(is_mapped[: model.n_fitted_])
    if model.n_fitted_ is None:
        return chart
    return extended(chart, model._trained_graph().undirected().adjacency, generator(0), pool)


def bearings_of_model(model: GraphEstimator, pool: Pool) -> np.ndarray:
    """Return each node's angle on that map, or NaN. A rough map is enough to orient the next."""
    chart = map_of(model, pool, rough=True)
    return np.where(chart.sectors >= 0, chart.angle, np.nan)


def _as_fitted(
    model: GraphEstimator,
) -> tuple[np.ndarray, csr_array, list[np.ndarray], np.ndarray | None]:
    """Return which nodes were linked in the fit, and their edges, levels and bearings."""
    graph = model._trained_graph().undirected()
    is_mapped = np.arange(graph.n_nodes) < (model.n_fitted_ or graph.n_nodes)
    fitted = graph if is_mapped.all() else graph.subgraph(is_mapped)
    is_mapped[: fitted.n_nodes] = fitted.linked
    bearings = None if model.bearings_ is None else model.bearings_[fitted.linked]
    levels = [labels[is_mapped] + 1 for labels in model._map_levels()]
    return is_mapped, linked_adjacency(fitted), levels, bearings
