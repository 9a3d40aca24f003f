"""Turning node features into extra edges between similar nodes, called likeness edges.

Only the directions in feature space along which neighbours agree more than by chance are used. So
features that are unrelated to the graph add no edges.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hyperedges import as_hyperedges
from hypergraph_xmc.data.matrices import canonical, entry_rows, with_values
from hypergraph_xmc.features.node_vectors import vectors_of
from hypergraph_xmc.geometry import flat
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

# A node's features weigh as much as this many edges, so they matter most where edges are few.
_WORTH_IN_EDGES = 4
_SEARCHES, _PARTNERS_PER_SEARCH = 5, 2
# Each search adds noise of this share of the typical difference between neighbours. Otherwise a
# single feature, such as age, would link the nodes into chains that look like communities.
_BLUR = 0.35
_SHUFFLES, _DEVIATIONS = 8, 4
# Directions of low variance are mostly noise, so whitening is regularised to amplify them less.
_RIDGE = 3.0
_FEWEST_FOR_ANGLES = 8


def likeness_of(graph: Graph, random: Generator, pool: Pool) -> csr_array | None:
    """Return symmetric edges between similar nodes, or None if the features are uninformative."""
    if graph.features is None or not graph.linked.any():
        return None
    known, adjacency = np.flatnonzero(graph.features.known), graph.undirected().adjacency
    unit = adjacency.data.max()
    edges = adjacency[known][:, known] / unit
    if graph.sides is not None:
        # A bipartite graph's sides have different features, so compare nodes two steps apart.
        edges = _two_steps_apart(adjacency / unit, random)[known][:, known]
    vectors = _shared_directions(vectors_of(graph.features)[known], edges, random)
    if vectors is None:
        return None
    vectors = _denoised(vectors, edges / edges.data.mean())
    if vectors.shape[1] >= _FEWEST_FOR_ANGLES:
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    partners = _partners(vectors, edges, random, pool)
    ends = known.repeat(partners.shape[1]), known[partners.ravel()]
    half = csr_array((np.ones(partners.size), ends), adjacency.shape)
    weight = _WORTH_IN_EDGES * _typical_weight(adjacency) / (2 * partners.shape[1])
    return canonical(weight * (half + half.T), np.float64, "likeness")


def likeness_with_new_nodes(known: csr_array, grown: Graph, pool: Pool) -> csr_array:
    """Extend the likeness edges to the new nodes. The edges among known nodes stay the same."""
    first = known.shape[0]
    padded = csr_array(sparse.block_diag([known, csr_array((grown.n_nodes - first,) * 2)]))
    if (found := likeness_of(grown, np.random.default_rng(0), pool)) is None:
        return padded
    return padded + with_values(
        found, found.data * (np.maximum(entry_rows(found), found.indices) >= first)
    )


def with_likeness(graph: Graph, likeness: csr_array | None) -> Graph:
    """Return the graph to train on: the user's, plus the edges between similar nodes."""
    if likeness is None:
        return graph
    if (hyperedges := graph.hyperedges) is not None:
        hyperedges = sparse.vstack([hyperedges, as_hyperedges(likeness)], format="csr")
    added = likeness / 2 if graph.directed else likeness
    return replace(graph, adjacency=graph.adjacency + added, hyperedges=hyperedges, sides=None)


def _typical_weight(adjacency: csr_array) -> float:
    """Return Σw² / Σw, the weight that counts as one observed edge."""
    shares = adjacency.data / adjacency.data.max()
    return float(adjacency.data.max() * (shares @ shares) / shares.sum())


def _two_steps_apart(adjacency: csr_array, random: Generator) -> csr_array:
    """Pair each neighbour of a node with another, drawn at random."""
    sizes = np.diff(adjacency.indptr)
    others = adjacency.indptr[:-1].repeat(sizes) + random.integers(sizes.repeat(sizes))
    ends = adjacency.indices, adjacency.indices[others]
    half = csr_array((adjacency.data * (ends[0] != ends[1]), ends), adjacency.shape)
    return half + half.T


def _shared_directions(
    vectors: np.ndarray, edges: csr_array, random: Generator
) -> np.ndarray | None:
    """Keep the directions that correlate along edges, each scaled by its excess over chance."""
    if not (edges.nnz and vectors.shape[1]):
        return None
    variances, axes = np.linalg.eigh(vectors.T.astype(float) @ vectors / len(vectors))
    whitened = (vectors @ axes / np.sqrt(variances + _RIDGE * variances.mean())).astype(np.float32)
    scales = sparse.diags_array(1 / np.sqrt(edges.sum(axis=1).clip(1e-300)))
    normalised = (scales @ edges @ scales).astype(np.float32)

    def agreement(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.eigh(rows.T @ (normalised @ rows) / len(rows))

    chance = [agreement(random.permutation(whitened))[0][-1] for _ in range(_SHUFFLES)]
    strengths, directions = agreement(whitened)
    kept = strengths > max(0, np.mean(chance)) + _DEVIATIONS * np.std(chance, ddof=1) + 1e-6
    if not kept.any():
        return None
    excess = strengths[kept] - np.mean(chance)
    return whitened.astype(float) @ directions[:, kept] * (excess / excess.max())


def _denoised(vectors: np.ndarray, edges: csr_array) -> np.ndarray:
    """Average each vector with its neighbours', smoothing noisier directions more.

    If a share s of a direction is signal, and a step along an edge keeps a share h of that, then
    nodes one step apart correlate by s h, and nodes two steps apart by s h².
    """
    degrees, standard = edges.sum(axis=1), vectors / vectors.std(axis=0)
    steps = with_values(edges, edges.data / degrees.repeat(np.diff(edges.indptr)))
    around, returns = steps @ standard, steps.power(2)
    one_step = np.mean((standard * around)[degrees > 0], axis=0).clip(0.01, 0.97)
    onward = np.sum(degrees > 0) - returns.sum()
    two_steps = np.sum(around**2 - returns @ standard**2, axis=0) / max(onward, 1e-9)
    signal = (one_step**2 / two_steps.clip(1e-3)).clip(one_step, 0.98)
    kept = one_step / signal
    own = (1 - kept**2 * signal) / (kept * (1 - signal))
    return (own * vectors + edges @ vectors) / (own + degrees[:, None])


def _partners(vectors: np.ndarray, edges: csr_array, random: Generator, pool: Pool) -> np.ndarray:
    """Return each node's nearest nodes, from several searches with noise added to the vectors."""
    squares = edges.sum(axis=1) @ vectors**2 - np.sum(vectors * (edges @ vectors), axis=0)
    blur = _BLUR * np.sqrt(2 * squares.clip(1e-12) / edges.sum())
    rows, count = np.arange(len(vectors)), min(_PARTNERS_PER_SEARCH, len(vectors) - 1)

    def search() -> np.ndarray:
        queries, targets = vectors + blur * random.standard_normal((2, *vectors.shape))
        return neighbours_within(queries, rows, count, NeighbourSearch(targets, flat), pool)

    return np.hstack([search() for _ in range(_SEARCHES)])
