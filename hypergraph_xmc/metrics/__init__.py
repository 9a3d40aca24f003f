"""Measures of quality. The truth, or the graph, is always the first argument."""

from hypergraph_xmc.metrics.partition import (
    conductance,
    matched_precision,
    modularity,
    nmi,
    overlapping_nmi,
)

__all__ = ["conductance", "matched_precision", "modularity", "nmi", "overlapping_nmi"]
