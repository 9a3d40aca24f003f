"""Scoring a partition by every measure that applies."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc import metrics
from hypergraph_xmc.communities.signs import broken_edges
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.metrics.partition import Volumes


def graph_counts(graph: Graph) -> dict[str, int]:
    """Count the nodes, edges, any hyperedges, arcs or negative ties, and isolated nodes."""
    groups = {} if graph.hyperedges is None else {"hyperedges": graph.hyperedges.shape[0]}
    if graph.directed:
        groups["arcs"] = abs(graph.signed).nnz
    if graph.repulsion is not None:
        groups["negative_ties"] = graph.repulsion.nnz // (1 if graph.directed else 2)
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        **groups,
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
    if graph.repulsion is not None:
        broken = broken_edges(graph, labels).weights
        scores |= {"broken_ties": len(broken), "negative_ties_inside": int(np.sum(broken < 0))}
    volumes = Volumes.of(graph, labels)
    return scores | {
        "conductance": float(volumes.conductances.mean()),
        "modularity": volumes.modularity,
    }


def score_cover(graph: Graph, cover: csr_array) -> dict[str, float]:
    """Count the nodes in several communities and in none, and score them on any ground truth."""
    counts = np.diff(cover.indptr)
    scores: dict[str, float] = {
        "nodes_in_several": int(np.sum(counts > 1)),
        "nodes_in_none": int(np.sum(counts == 0)),
    }
    if graph.truth and graph.truth.known.any():
        scores["onmi"] = metrics.onmi(graph.truth, cover)
    return scores


def _information_scores(truth: Truth, labels: np.ndarray) -> dict[str, float]:
    if not truth.overlapping:
        return {name: getattr(metrics, name)(truth, labels) for name in ("nmi", "ami", "ari")}
    return {
        "onmi": metrics.onmi(truth, labels),
        "overlapping_nmi": metrics.overlapping_nmi(truth, labels),
    }
