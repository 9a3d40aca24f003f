"""An embedding in which more specific labels lie deeper, and the taxonomy read from its points.

A label's depth, which is its distance from the origin, follows from its frequency, and only its
direction is learned. One label is an ancestor of a deeper one if it lies almost on the geodesic
from the origin to that label. Each label thus has an entailment cone, much as in Ganea et al.
(2018). Here, however, the cones have soft edges, and they are trained on the labels' conditional
probabilities instead of known pairs.
"""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.geometry.batch import Space
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.labels.cone_kernel import MARGIN, SHARPNESS, Labels, descend_on_pairs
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
    space, is_met = geometry_named(geometry), np.diff(counts.indptr) > 0
    depths = _DEPTH_PER_NAT * np.log(2 * labels.shape[0] / totals) * is_met
    directions = random.normal(np.eye(dimension)[0], 0.1, (len(totals), dimension))
    state = Labels(directions / norm(directions), depths, np.ones(len(totals)), rows_of(counts))
    chances = rates * min(1, _PAIRS_PER_LABEL * is_met.sum() / max(rates.sum(), 1))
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
