"""Scoring a partition by every measure that applies."""

import numpy as np

from hypergraph_xmc import metrics
from hypergraph_xmc.data.graph import Graph, Truth


def graph_counts(graph: Graph) -> dict[str, int]:
    """Count the nodes, edges and isolated nodes."""
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "isolated_nodes": int(np.sum(~graph.linked)),
    }


def score_partition(graph: Graph, labels: np.ndarray) -> dict[str, float]:
    """Score communities on the graph's edges and, where it has some, on its ground truth."""
    scores: dict[str, float] = {"communities": int(labels.max()) + 1}
    if truth := graph.truth:
        scores["scored_nodes"] = int(np.sum(truth.known & (labels >= 0)))
        if scores["scored_nodes"]:
            scores["matched_precision"] = metrics.matched_precision(truth, labels)
            scores |= _information_scores(truth, labels)
    return scores | {
        "conductance": metrics.conductance(graph, labels),
        "modularity": metrics.modularity(graph, labels),
    }


def _information_scores(truth: Truth, labels: np.ndarray) -> dict[str, float]:
    if not truth.overlapping:
        return {"nmi": metrics.nmi(truth, labels)}
    return {
        "onmi": metrics.onmi(truth, labels),
        "overlapping_nmi": metrics.overlapping_nmi(truth, labels),
    }
