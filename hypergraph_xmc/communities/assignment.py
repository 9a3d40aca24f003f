"""Assigning nodes to the components of a mixture, with or without their neighbours' votes."""

import math

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.partitions import leaders
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.points.kmeans import fill_empty

# The points were learned from the same edges that vote, so their evidence is weighted down.
_EVIDENCE_WEIGHT = 0.4
_ROUNDS = 12


def log_responsibilities(points: np.ndarray, mixture: Mixture, geometry: Geometry) -> np.ndarray:
    """Return each point's log posterior, up to a constant that makes the largest 0."""
    result = np.empty((len(points), len(mixture.weights)), np.float32)
    log_joint = mixture.log_joint(geometry)
    for rows in batches(*result.shape):
        joint = log_joint(geometry.pairwise_distance(points[rows], mixture.means))
        result[rows] = joint - joint.max(axis=1, keepdims=True)
    return result


def likeliest(points: np.ndarray, mixture: Mixture, geometry: Geometry) -> np.ndarray:
    """Return each point's likeliest component, adjusted so that no component is empty."""
    return _filled(log_responsibilities(points, mixture, geometry), points, mixture, geometry)


def posterior(points: np.ndarray, mixture: Mixture, geometry: Geometry) -> np.ndarray:
    """Return each point's posterior over the components."""
    return _posterior(log_responsibilities(points, mixture, geometry))


def voted(
    points: np.ndarray, mixture: Mixture, geometry: Geometry, adjacency: csr_array
) -> np.ndarray:
    """Return each node's community after its neighbours have voted. None stays empty."""
    evidence = log_responsibilities(points, mixture, geometry)
    labels = _filled(evidence, points, mixture, geometry)
    # The node nearest to each mean is an anchor that keeps its label, so no community empties.
    anchors = leaders(labels, -geometry.distance(points, mixture.means[labels]))
    evidence *= _EVIDENCE_WEIGHT
    free = np.delete(np.arange(len(labels)), anchors)
    return vote(adjacency, evidence, labels, free).argmax(axis=1)


def late_memberships(
    points: np.ndarray,
    mixture: Mixture,
    geometry: Geometry,
    adjacency: csr_array | None,
    labels: np.ndarray,
) -> np.ndarray:
    """Return the probabilities of the nodes whose label is −1. The others keep their labels."""
    evidence = log_responsibilities(points, mixture, geometry)
    late = np.flatnonzero(labels < 0)
    if adjacency is None:
        return _posterior(evidence[late])
    evidence *= _EVIDENCE_WEIGHT
    beliefs = vote(adjacency, evidence, np.where(labels < 0, evidence.argmax(axis=1), labels), late)
    return _blend_with_neighbours(adjacency[late], beliefs[late], beliefs, out=evidence[late])


def _posterior(evidence: np.ndarray) -> np.ndarray:
    shares = np.exp(evidence, out=evidence)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _blend_with_neighbours(
    edges: csr_array, own: np.ndarray, theirs: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Average each node's own beliefs with its neighbours', keeping its first choice first.

    Beliefs alone are near 0 or 1 even for a node whose edges are split between two communities.
    """
    for rows in batches(*own.shape):
        block = edges[rows].astype(np.float32)
        votes = block @ theirs
        blend = own[rows] + votes / votes.sum(axis=1, keepdims=True)
        first = own[rows].argmax(axis=1)
        outvoted = np.flatnonzero(blend.argmax(axis=1) != first)
        blend[outvoted, first[outvoted]] = 1.001 * blend[outvoted].max(axis=1)
        out[rows] = blend / blend.sum(axis=1, keepdims=True)
    return out


def _filled(
    evidence: np.ndarray, points: np.ndarray, mixture: Mixture, geometry: Geometry
) -> np.ndarray:
    labels = evidence.argmax(axis=1)
    fill_empty(labels, evidence.shape[1], geometry.distance(points, mixture.means[labels]))
    return labels


def vote(
    adjacency: csr_array, evidence: np.ndarray, labels: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Return each node's belief in each community, by mean-field rounds.

    The log belief of node i in community k is `evidence[i, k]` plus the planted partition's
    log-likelihood of its edges, given the others' beliefs. Beliefs start at `labels`, and only
    the `free` nodes change theirs.
    """
    nodes, count = evidence.shape
    beliefs = np.zeros((nodes, count), np.float32)
    beliefs[np.arange(nodes), labels] = 1
    degrees = adjacency.sum(axis=1)
    volumes = np.bincount(labels, degrees, count)
    field = np.empty(count, np.float32)
    edges = adjacency.indptr, adjacency.indices, adjacency.data
    network = Network.of(adjacency)
    for _ in range(_ROUNDS):
        odds = PlantedPartition.of(network, labels).odds(adjacency.nnz)
        previous = labels
        _sweep(edges, degrees, free, evidence, odds, beliefs, volumes, field)
        labels = beliefs.argmax(axis=1)
        if np.mean(labels != previous) < 1e-4:
            break
    return beliefs


@kernel
def _sweep(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    degrees: np.ndarray,
    free: np.ndarray,
    evidence: np.ndarray,
    odds: tuple[float, float],
    beliefs: np.ndarray,
    volumes: np.ndarray,
    field: np.ndarray,
) -> None:
    """Update the free nodes one after another; updating all at once can oscillate."""
    bounds, neighbours, weights = edges
    communities = range(len(field))
    total = 0.0
    for k in communities:
        total += volumes[k]
    for node in free:
        for k in communities:
            volumes[k] -= degrees[node] * beliefs[node, k]
            field[k] = evidence[node, k] - odds[1] * degrees[node] * volumes[k] / total
        for edge in range(bounds[node], bounds[node + 1]):
            strength = np.float32(odds[0] * weights[edge])
            theirs = beliefs[neighbours[edge]]
            for k in communities:
                field[k] += strength * theirs[k]
        peak = field[0]
        mass = 0.0
        for k in communities:
            peak = max(peak, field[k])
        for k in communities:
            field[k] = math.exp(field[k] - peak) if field[k] - peak > -20 else 0.0
            mass += field[k]
        for k in communities:
            beliefs[node, k] = field[k] / mass
            volumes[k] += degrees[node] * beliefs[node, k]
