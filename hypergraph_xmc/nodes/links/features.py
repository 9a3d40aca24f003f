"""The features of a pair of nodes, from which the ranker predicts an edge.

NaN marks a feature that is unknown. A saved ranker refers to the features by position, so their
order and meaning are part of the file format.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.nodes.links.pairs import OpenPairs, ends_of
from hypergraph_xmc.nodes.links.paths import Paths
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, stored

# The ranks are even, since the eigenvalues of a two-mode network come in opposite pairs.
RANKS = 8, 16, 32, 64
_SPARE_DIRECTIONS, _ITERATIONS = 10, 4
Columns = dict[str, np.ndarray]


@stored("spectrum", factors=floats("nodes", "patterns"), values=floats("patterns"))
@dataclass(frozen=True, eq=False)
class Spectrum:
    """Approximate eigenvectors (nodes × rank) and their eigenvalues, by decreasing magnitude."""

    factors: np.ndarray
    values: np.ndarray

    def entries(self, sources: np.ndarray, targets: np.ndarray) -> dict[int, np.ndarray]:
        """Return the pairs' entries in the low-rank approximation of each rank in `RANKS`."""
        terms = self.factors[sources] * self.factors[targets] * self.values
        return {rank: terms[:, :rank].sum(axis=1) for rank in RANKS}


def spectrum_of(adjacency: csr_array) -> Spectrum:
    """Approximate the largest eigenpairs of the unweighted graph, by subspace iteration.

    For the iteration, each edge is scaled by (degree + mean degree)^−½ at both ends, so that
    neither hubs nor small components dominate the eigenvectors.
    """
    degrees = np.diff(adjacency.indptr)
    roots = np.sqrt(degrees + degrees.mean(), dtype=np.float32)
    scale = sparse.diags_array(1 / roots)
    scaled = scale @ with_values(adjacency, np.ones(adjacency.nnz, np.float32)) @ scale
    shape = len(degrees), RANKS[-1] + _SPARE_DIRECTIONS
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(_ITERATIONS):
        basis = qr(scaled @ (scaled @ basis), mode="economic")[0]
    values, vectors = np.linalg.eigh(basis.T @ (scaled @ basis))
    strongest = np.argsort(-np.abs(values), kind="stable")[: RANKS[-1]]
    return Spectrum(basis @ vectors[:, strongest] * roots[:, None], values[strongest])


class PairFeatures:
    """Describes pairs of nodes by a graph's edges, its embedding and any node features."""

    def __init__(
        self,
        adjacency: csr_array,
        sides: np.ndarray | None,
        embedding: Embedding,
        spectrum: Spectrum,
        vectors: np.ndarray | None,
        pool: Pool,
    ) -> None:
        self.adjacency, self.embedding = adjacency, embedding
        self.paths, self.open_pairs = Paths(adjacency), OpenPairs(adjacency, sides)
        degrees = self.paths.degrees
        # A product with this matrix gives each node the mean over its neighbours.
        mean = with_values(adjacency, 1 / np.repeat(degrees, degrees))
        self._structure = _Structure(self.paths, self.open_pairs, spectrum, mean, pool)
        self._distances = _Distances(embedding, self.paths, self.open_pairs.edges, mean, pool)
        self.cosines = None if vectors is None else _Cosines(vectors, mean)

    def columns(self, sources: np.ndarray, targets: np.ndarray) -> Columns:
        """Return the features by name, for a batch of `Paths.per_pair`."""
        columns = self._structure.columns(sources, targets)
        columns |= self._distances.columns(sources, targets)
        return columns | (self.cosines.columns(sources, targets) if self.cosines else {})

    def rows(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the same as pairs × features."""
        return np.stack([*self.columns(sources, targets).values()], axis=1, dtype=np.float32)


def _mean_over_edges(edges: np.ndarray, values: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Return each node's mean of a value that its edges have."""
    lower, higher = (np.bincount(ends, values, len(degrees)) for ends in ends_of(edges))
    return (lower + higher) / np.maximum(degrees, 1)


class _Structure:
    """Features of the edges alone: short paths, low-rank approximations and node statistics."""

    def __init__(
        self, paths: Paths, open_pairs: OpenPairs, spectrum: Spectrum, mean: csr_array, pool: Pool
    ) -> None:
        degrees, edges, sides = paths.degrees, open_pairs.edges, open_pairs.sides
        self._paths, self._spectrum = paths, spectrum
        self._sides = np.zeros(len(degrees), bool) if sides is None else sides
        triangles = paths.per_pair(edges, paths.features, pool)["common_neighbours"]
        self._clustering = _mean_over_edges(edges, triangles, degrees) / np.maximum(degrees - 1, 1)
        # Half an edge keeps logarithms and ratios finite for an isolated node.
        self._degrees = np.maximum(degrees, 0.5)
        self._usual_partner = mean @ np.log(self._degrees)
        self._components = connected_components(mean, connection="strong")[1]
        self._component_sizes = np.bincount(self._components)[self._components]

    def columns(self, sources: np.ndarray, targets: np.ndarray) -> Columns:
        paths = self._paths.features(sources, targets)
        columns = {name: paths[name] for name in paths.dtype.names or ()}
        common = paths["common_neighbours"]
        high, low = self._degrees[sources], self._degrees[targets]
        smaller_component = self._component_sizes[[sources, targets]].min(axis=0)
        is_apart = self._components[sources] != self._components[targets]
        columns |= {
            "degree_product": high * low,
            "jaccard": common / (high + low - common),
            "overlap": common / low,
            "relative_allocation": paths["resource_allocation"] / np.sqrt(high * low),
            "relative_three_steps": paths["three_step_allocation"] / np.sqrt(high * low),
            "smaller_component": smaller_component,
            "component_apart": smaller_component * is_apart,
            "source_side": self._sides[sources],
        }
        for rank, entries in self._spectrum.entries(sources, targets).items():
            columns[f"rank_{rank}"] = entries
            columns[f"relative_rank_{rank}"] = entries / np.sqrt(high * low)
        for end, own, other in ("source", sources, targets), ("target", targets, sources):
            columns |= {
                f"{end}_degree": self._degrees[own],
                f"{end}_clustering": self._clustering[own],
                f"{end}_usual_partner": self._usual_partner[own],
                f"{end}_partner_excess": np.log(self._degrees[other]) - self._usual_partner[own],
            }
        return columns


class _Distances:
    """Distances among the two points and the midpoints of their neighbours."""

    def __init__(
        self, embedding: Embedding, paths: Paths, edges: np.ndarray, mean: csr_array, pool: Pool
    ) -> None:
        self._points, self._space = embedding.points, embedding.space
        self._placed = embedding.placed
        linked = paths.degrees > 0
        self._midpoints = self._points.copy()
        self._midpoints[linked] = self._space.lower((mean @ self._space.lift(self._points))[linked])
        lengths = paths.per_pair(edges, self._distance, pool)
        self._usual_length = _mean_over_edges(edges, lengths, paths.degrees)

    def _distance(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self._space.distance(self._points[sources], self._points[targets])

    def columns(self, sources: np.ndarray, targets: np.ndarray) -> Columns:
        points, midpoints = self._points[[sources, targets]], self._midpoints[[sources, targets]]
        distance = self._space.distance(*points)
        columns = {
            "distance": distance,
            "source_stretch": distance - self._usual_length[sources],
            "target_stretch": distance - self._usual_length[targets],
            "source_to_neighbours": self._space.distance(points[0], midpoints[1]),
            "target_to_neighbours": self._space.distance(points[1], midpoints[0]),
            "between_neighbours": self._space.distance(*midpoints),
        }
        placed = self._placed[sources] & self._placed[targets]
        return {name: np.where(placed, values, np.nan) for name, values in columns.items()}


class _Cosines:
    """Cosines of the nodes' own feature vectors, and of those smoothed over the edges."""

    def __init__(self, vectors: np.ndarray, mean: csr_array) -> None:
        self._own = _directions(vectors)
        self._around = _directions(mean @ self._own)
        self.smoothed = _directions(self._own + self._around)
        self._wide = _directions(self.smoothed + 2 * (mean @ self.smoothed))

    def columns(self, sources: np.ndarray, targets: np.ndarray) -> Columns:
        own, around = self._own[[sources, targets]], self._around[[sources, targets]]
        return {
            "cosine": _cosines(*own),
            "source_like_neighbours": _cosines(own[0], around[1]),
            "target_like_neighbours": _cosines(own[1], around[0]),
            "smoothed_cosine": _cosines(*self.smoothed[[sources, targets]]),
            "wide_cosine": _cosines(*self._wide[[sources, targets]]),
        }


def _directions(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-20)).astype(np.float32)


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the products of rows of length 1. A node without features gives 0."""
    return np.einsum("ij,ij->i", first, second)
