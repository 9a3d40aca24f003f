"""Describing a graph or a corpus before anything is trained on it."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.communities.scoring import graph_counts
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.labels.cooccurrence import cooccurrence_counts
from hypergraph_xmc.labels.graphs import algebraic_connectivity
from hypergraph_xmc.runtime.errors import InputError

_TAIL_EXAMPLES = 5
# In the table of Babbar and Dembczyński (2018), embeddings win where the label graph's algebraic
# connectivity λ₂ is at least 0.05 with over 100 examples per label, and lose at λ₂ ≤ 0.002. These
# thresholds lie between the winning and the losing cases.
_WELL_CONNECTED, _WELL_OBSERVED = 0.01, 50


def describe_graph(graph: Graph) -> dict[str, Any]:
    """Count a graph's nodes, edges, components and classes."""
    adjacency = graph.undirected().adjacency
    count, components = connected_components(adjacency, connection="strong")
    degrees = np.diff(adjacency.indptr)
    description = graph_counts(graph) | {
        "components": int(count),
        "largest_component": int(np.bincount(components).max(initial=0)),
        "mean_degree": adjacency.nnz / max(graph.n_nodes, 1),
        "largest_degree": int(degrees.max(initial=0)),
        "weighted": bool(np.any(adjacency.data != 1)),
        "directed": graph.directed,
    }
    if graph.hyperedges is not None:
        description["largest_hyperedge"] = int(np.diff(graph.hyperedges.indptr).max(initial=0))
    if graph.features:
        description["nodes_with_features"] = int(graph.features.known.sum())
    if truth := graph.truth:
        description |= {
            "classes": len(truth.names),
            "nodes_with_a_class": int(truth.known.sum()),
            "overlapping_classes": truth.overlapping,
        }
    return description | {"notes": list(graph.notes)}


def describe_corpus(corpus: Corpus) -> dict[str, Any]:
    """Count a corpus's examples and labels, measure its tail, and advise on a family of models."""
    labels = corpus.labels
    frequencies = np.bincount(labels.indices, minlength=corpus.n_labels)
    seen = frequencies > 0
    description: dict[str, Any] = {"examples": corpus.n_examples}
    if corpus.features is not None:
        empty = np.sum(np.diff(corpus.features.indptr) == 0)
        description |= {"features": corpus.n_features, "examples_without_features": int(empty)}
    if corpus.texts is not None:
        description["examples_without_text"] = corpus.texts.count("")
    if corpus.vectors is not None:
        description["vector_dimensions"] = corpus.vectors.shape[1]
    description |= {
        "labels": corpus.n_labels,
        "labels_seen": int(seen.sum()),
        "labels_without_examples": int(np.sum(~seen)),
        "examples_without_labels": int(np.sum(np.diff(labels.indptr) == 0)),
    }
    if corpus.vocabulary:
        description |= _describe_vocabulary(corpus.vocabulary)
    try:
        graph = cooccurrence_counts(labels[:, seen])
    except InputError as error:
        return description | {"notes": [*corpus.notes, f"The label graph is left out. {error}"]}
    if labels.nnz:
        count, components = connected_components(graph, connection="strong")
        largest = components == np.bincount(components).argmax()
        description |= {
            "labels_per_example": labels.nnz / corpus.n_examples,
            "examples_per_label": labels.nnz / corpus.n_labels,
            "tail_share": float(np.mean(frequencies[seen] <= _TAIL_EXAMPLES)),
            "missing_mass": float(np.sum(frequencies == 1) / labels.nnz),
            "label_edges": graph.nnz // 2,
            "label_components": int(count),
            "largest_label_component": int(largest.sum()),
            "algebraic_connectivity": algebraic_connectivity(graph[largest][:, largest]),
        }
        description["advice"] = _advice(description)
    return description | {"notes": list(corpus.notes)}


def _describe_vocabulary(vocabulary: Vocabulary) -> dict[str, int]:
    wordings = vocabulary.wordings()
    return {
        "labels_with_names": len(np.unique(wordings.labels)),
        "synonyms": int(wordings.is_synonym.sum()),
        "labels_with_parents": int(np.sum(np.diff(vocabulary.parents.indptr) > 0)),
    }


def _advice(description: dict[str, Any]) -> str:
    """Follow Babbar and Dembczyński (2018), "Label Embedding vs One-vs-Rest"."""
    whole = description["largest_label_component"] > 0.9 * description["labels_seen"]
    if not whole or description["algebraic_connectivity"] < _WELL_CONNECTED:
        return "The label graph is barely connected. Prefer one-vs-all or a tree to an embedding."
    if description["examples_per_label"] < _WELL_OBSERVED:
        return (
            "The label graph is well connected, but most labels are rare. One-vs-all or a label "
            "tree should do at least as well as a label embedding."
        )
    return "The label graph is well connected and labels are frequent. Embeddings should do well."
