"""`label_graph`: labels as nodes, linked by shared examples and perhaps by similar features."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lobpcg

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.io.corpus_loading import as_corpus
from hypergraph_xmc.labels.centroids import features_of, label_centroids, similar_labels
from hypergraph_xmc.labels.cooccurrence import cooccurrence_counts, frequencies
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime.checks import check_choice, check_integer
from hypergraph_xmc.search.sparse_products import largest_per_row

# Each takes the numbers of examples with both labels, with the first, with the second, and in all.
WEIGHTINGS: dict[str, Callable[..., np.ndarray]] = {
    "count": lambda both, first, second, total: both,
    "cosine": lambda both, first, second, total: both / np.sqrt(first * second),
    "jaccard": lambda both, first, second, total: both / (first + second - both),
    "pmi": lambda both, first, second, total: np.log(both * total / (first * second)).clip(0),
}
_DENSE_SIZE = 500


def label_graph(
    corpus: Any,
    *,
    weighting: str | None = None,
    min_count: int = 1,
    max_neighbors: int | None = None,
    feature_neighbors: int = 0,
    n_jobs: int | None = None,
) -> Graph:
    """Link the labels that share an example. With no option, this is the plain graph of counts.

    Args:
        corpus: What `load_corpus` takes, or an examples × labels matrix.
        weighting: "count", "cosine", "jaccard" or "pmi", which drops pairs that meet no more often
            than by chance. By default "count", or "cosine" with `feature_neighbors`.
        min_count: Drop pairs that share fewer examples.
        max_neighbors: Keep an edge only if it is among this many heaviest edges of either end.
        feature_neighbors: Also link each label to this many labels with the most similar feature
            centroids. The cosine of the centroids is added to the weight.
        n_jobs: Threads, by default all.

    Example:
        >>> label_graph([[1, 1, 0], [1, 1, 1]]).adjacency.toarray()[0].tolist()
        [0.0, 2.0, 1.0]
    """
    corpus = as_corpus(corpus)
    similar = check_integer("feature_neighbors", feature_neighbors, 0)
    weighting = weighting or ("cosine" if similar else "count")
    check_choice("weighting", weighting, WEIGHTINGS)
    min_count = check_integer("min_count", min_count, 1)
    adjacency = weighted_cooccurrence(corpus.labels, weighting, min_count)
    if max_neighbors is not None:
        kept = largest_per_row(adjacency, check_integer("max_neighbors", max_neighbors, 1))
        adjacency = adjacency * (kept + kept.T).astype(bool)
    if similar and corpus.n_labels:
        with open_pool(n_jobs) as pool:
            centroids = label_centroids(features_of(corpus), corpus.labels, pool)
            links = similar_labels(centroids, min(similar, corpus.n_labels), pool)
        adjacency = adjacency + links.maximum(links.T)
    return Graph(adjacency, corpus.label_names)


def weighted_cooccurrence(labels: csr_array, weighting: str, min_count: int = 1) -> csr_array:
    """Return the weight of each pair of labels that shares at least `min_count` examples."""
    counts = cooccurrence_counts(labels)
    totals = frequencies(labels).astype(np.float64)
    both = counts.data.astype(np.float64)
    ends = totals[entry_rows(counts)], totals[counts.indices]
    weights = with_values(counts, WEIGHTINGS[weighting](both, *ends, labels.shape[0]))
    weights.data[counts.data < min_count] = 0
    weights.eliminate_zeros()
    return weights


def algebraic_connectivity(adjacency: csr_array) -> float:
    """Return λ₂ of the normalised Laplacian of a connected graph (Fiedler, 1973)."""
    size = adjacency.shape[0]
    if size < 2:
        return 0.0
    roots = np.sqrt(adjacency.sum(axis=1, dtype=np.float64))[:, None]
    if size <= _DENSE_SIZE:
        return float(1 - np.linalg.eigvalsh(adjacency.toarray() / roots / roots.T)[-2])

    def laplacian(vectors: np.ndarray) -> np.ndarray:
        return vectors - adjacency @ (vectors / roots) / roots

    start = np.random.default_rng(0).standard_normal((size, 1))
    with warnings.catch_warnings():
        # An unconverged value is still an upper bound, and it is near 0 when convergence is slow.
        warnings.simplefilter("ignore", UserWarning)
        values, _ = lobpcg(laplacian, start, Y=roots, largest=False, tol=1e-5, maxiter=300)
    return float(values[0])
