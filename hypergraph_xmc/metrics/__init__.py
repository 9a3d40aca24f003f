"""Measures of quality. The truth, or the graph, is always the first argument."""

from hypergraph_xmc.metrics.partition import (
    conductance,
    matched_precision,
    modularity,
    nmi,
    overlapping_nmi,
)
from hypergraph_xmc.metrics.ranking import precision_at_k

__all__ = [
    "conductance",
    "matched_precision",
    "modularity",
    "nmi",
    "overlapping_nmi",
    "precision_at_k",
]
