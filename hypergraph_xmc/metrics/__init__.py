"""Measures of quality. The truth, or the graph, is always the first argument."""

from hypergraph_xmc.metrics.hierarchy import parent_accuracy
from hypergraph_xmc.metrics.partition import (
    conductance,
    matched_precision,
    modularity,
    nmi,
    overlapping_nmi,
)
from hypergraph_xmc.metrics.ranking import (
    coverage_at_k,
    inverse_propensities,
    ndcg_at_k,
    precision_at_k,
    psndcg_at_k,
    psp_at_k,
    recall_at_k,
)
from hypergraph_xmc.metrics.reconstruction import (
    RankScores,
    mean_average_precision,
    mean_rank,
    rank_edges,
)
from hypergraph_xmc.metrics.sets import hamming_loss, macro_f1, micro_f1

__all__ = [
    "RankScores",
    "conductance",
    "coverage_at_k",
    "hamming_loss",
    "inverse_propensities",
    "macro_f1",
    "matched_precision",
    "mean_average_precision",
    "mean_rank",
    "micro_f1",
    "modularity",
    "ndcg_at_k",
    "nmi",
    "overlapping_nmi",
    "parent_accuracy",
    "precision_at_k",
    "psndcg_at_k",
    "psp_at_k",
    "rank_edges",
    "recall_at_k",
]
