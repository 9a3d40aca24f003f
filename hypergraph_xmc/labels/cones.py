"""An embedding in which more specific labels lie deeper, and the taxonomy read from its points.

A label's depth, which is its distance from the origin, follows from its frequency, and only its
direction is learned. One label is an ancestor of a deeper one if it lies almost on the geodesic
from the origin to that label. Each label thus has an entailment cone, much as in Ganea et al.
(2018). Here, however, the cones have soft edges, and they are trained on the labels' conditional
probabilities instead of known pairs.

The detour of a pair is their distance minus the difference of their depths, which is 0 if both lie
on one ray from the origin. A label's neighbours are the labels that it co-occurs with.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.geometry.batch import Space
from hypergraph_xmc.geometry.polar import distance_and_slope, girth
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.labels.cooccurrence import accompanied, cooccurrence_counts, frequencies
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import task_seeds

_DEPTH_PER_NAT, _RATE = 0.3, 0.3
_PASSES, _PAIRS_PER_LABEL = 100, 8
# Among the cones that contain a label, deeper ones get this bonus in log-odds per unit of depth.
_SPECIFICITY = 1.0
_PAIRS_PER_BATCH = 1 << 21
# The log-odds that one label is an ancestor of another are MARGIN − SHARPNESS × their detour.
MARGIN, SHARPNESS = 3.0, 20.0
_HARD_NEGATIVES, _RANDOM_NEGATIVES = 2, 1


def check_cone_size(labels: csr_array) -> None:
    """Refuse more labels than `cone_parents`, which compares every pair, can finish in minutes."""
    if (count := len(accompanied(labels))) > limits.CONE_LABELS:
        raise InputError(
            f"{count:,} linked labels is above the limit of {limits.CONE_LABELS:,} for the "
            "taxonomy by cones, which compares every pair. Use blend, the default."
        )


def cone_embedding(
    labels: csr_array, dimension: int, geometry: str, random: Generator
) -> Embedding:
    """Embed the columns of a label matrix. A label that never co-occurs lies at the origin."""
    check_cone_size(labels)
    counts, totals = cooccurrence_counts(labels), frequencies(labels).clip(1)
    pairs = np.column_stack([entry_rows(counts), counts.indices]).astype(np.int64)
    rates = counts.data / totals[pairs[:, 0]] * (totals[pairs[:, 1]] >= totals[pairs[:, 0]])
    space, is_linked = geometry_named(geometry), np.diff(counts.indptr) > 0
    depths = _DEPTH_PER_NAT * np.log(2 * labels.shape[0] / totals) * is_linked
    directions = random.normal(np.eye(dimension)[0], 0.1, (len(totals), dimension))
    state = Labels(directions / norm(directions), depths, np.ones(len(totals)), rows_of(counts))
    chances = rates * min(1, _PAIRS_PER_LABEL * is_linked.sum() / max(rates.sum(), 1))
    with progress.stage("embedding cones", _PASSES) as report:
        for done, seed in enumerate(task_seeds(random, _PASSES)):
            drawn = pairs[random.permutation(np.flatnonzero(random.random(len(pairs)) < chances))]
            rate = _RATE * (1 - done / _PASSES)
            descend_on_pairs(state, drawn, seed, rate, Space(dimension, space.CURVED, 1.0))
            report(1)
    return Embedding(space.from_tangent(depths[:, None] * state.directions), geometry=geometry)


def cone_parents(embedding: Embedding) -> np.ndarray:
    """Give each label the deepest label whose cone holds it, or −1. This reads only the points."""
    space, parents = embedding.space, np.full(len(embedding), -1)
    depths = space.distance(embedding.points, np.zeros(1)).round(6)
    order = np.argsort(depths, kind="stable")[np.sum(depths == 0) :]
    points, depths = embedding.points[order], depths[order]
    for rows in batches(len(order), len(order), _PAIRS_PER_BATCH):
        # Among labels of one depth, nothing tells which is above.
        above = np.searchsorted(depths, depths[rows])
        if count := above[-1]:
            gaps = depths[rows, None] - depths[:count]
            detours = space.lifted_distance(space.lift(points[rows]), points[:count]) - gaps
            odds = np.where(gaps > 0, MARGIN - SHARPNESS * detours, -np.inf)
            best = np.argmax(np.minimum(odds, MARGIN / 2) + _SPECIFICITY * depths[:count], axis=1)
            parents[order[rows]] = np.where(odds.max(axis=1) > 0, order[best], -1)
    return parents


class Labels(NamedTuple):
    """Each label's unit direction, fixed depth, sum of squared gradients, and neighbours."""

    directions: np.ndarray
    depths: np.ndarray
    squares: np.ndarray
    neighbours: Rows


@inline
def _turn(labels: Labels, label: int, other: int, pull: float, cosine: float, rate: float) -> None:
    """Take a step of AdaGrad along the sphere, towards the other label if `pull` is positive."""
    own, theirs = labels.directions[label], labels.directions[other]
    labels.squares[label] += pull * pull * max(1 - cosine * cosine, 0)
    step, square = rate * pull / math.sqrt(labels.squares[label]), 0.0
    for axis in range(len(own)):
        own[axis] += step * (theirs[axis] - cosine * own[axis])
        square += own[axis] * own[axis]
    for axis in range(len(own)):
        own[axis] /= math.sqrt(square)


@inline
def _learn(labels: Labels, first: int, second: int, truth: int, rate: float, space: Space) -> None:
    """Take a step on the cross-entropy of whether the shallower label is the other's ancestor."""
    cosine, gap = 0.0, abs(labels.depths[first] - labels.depths[second])
    for axis in range(labels.directions.shape[1]):
        cosine += labels.directions[first, axis] * labels.directions[second, axis]
    girths = girth(labels.depths[first], space) * girth(labels.depths[second], space)
    distance, slope = distance_and_slope(girth(gap / 2, space), girths, cosine, space)
    error = truth - 1 / (1 + math.exp(SHARPNESS * (distance - gap) - MARGIN))
    if abs(error) > 0.01:
        _turn(labels, first, second, error * slope, cosine, rate)
        _turn(labels, second, first, error * slope, cosine, rate)


@inline
def _cooccur(neighbours: Rows, first: int, second: int) -> bool:
    own = neighbours.columns[neighbours.bounds[first] : neighbours.bounds[first + 1]]
    place = first_not_below(own, second)
    return bool(first == second or (place < len(own) and own[place] == second))


@kernel
def descend_on_pairs(
    labels: Labels, pairs: np.ndarray, seed: np.uint64, rate: float, space: Space
) -> None:
    """Train on positive (label, ancestor) pairs, and on sampled negatives.

    A negative never co-occurs with the label. Most negatives are drawn from the ancestor's other
    neighbours, because such close relatives are the hardest to tell apart.
    """
    neighbours, draws = labels.neighbours, _HARD_NEGATIVES + _RANDOM_NEGATIVES
    for number in range(len(pairs)):
        label, ancestor = pairs[number, 0], pairs[number, 1]
        _learn(labels, label, ancestor, 1, rate, space)
        start = np.int64(neighbours.bounds[ancestor])
        for draw in range(draws):
            bits = random_bits(seed, number * draws + draw)
            if draw < _HARD_NEGATIVES:
                count = int(np.int64(neighbours.bounds[ancestor + 1]) - start)
                other = int(np.int64(neighbours.columns[start + below(bits, count)]))
            else:
                other = pairs[below(bits, len(pairs)), 1]
            if not _cooccur(neighbours, label, other):
                _learn(labels, label, other, 0, rate, space)
