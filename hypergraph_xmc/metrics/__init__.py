"""Measures of quality. The truth, or the graph, is always the first argument."""

from hypergraph_xmc.metrics.hierarchy import parent_accuracy
from hypergraph_xmc.metrics.partition import (
    conductance,
    matched_precision,
    modularity,
    nmi,
    overlapping_nmi,
)
from hypergraph_xmc.metrics.ranking import precision_at_k
from hypergraph_xmc.metrics.reconstruction import (
    RankScores,
    mean_average_precision,
    mean_rank,
    rank_edges,
)

__all__ = [
    "RankScores",
    "conductance",
    "matched_precision",
    "mean_average_precision",
    "mean_rank",
    "modularity",
    "nmi",
    "overlapping_nmi",
    "parent_accuracy",
    "precision_at_k",
    "rank_edges",
]
