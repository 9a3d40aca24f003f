"""Refining an embedding for a later state of its graph, with its orientation kept."""

import math
from dataclasses import replace

import numpy as np
import scipy
from numpy.random import Generator

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.newcomers import place_points
from hypergraph_xmc.embedding.sampling.pairs import Pairing
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.embedding.walks.multilevel import is_multilevel
from hypergraph_xmc.embedding.walks.training import WalkTraining, sampler_of
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime import progress

# Nodes with the same neighbours must not start at the same point, where distance has no gradient.
_JITTER = 0.01
# Refining uses these shares of a fit's learning rate and walks, or this many thinned pairs per
# node.
_SHARE_OF_RATE, _SHARE_OF_WALKS, _THINNED_PAIRS = 0.5, 0.08, 80


def refined_points(
    linked: Linked, known: np.ndarray, given: WalkSettings, random: Generator, pool: Pool
) -> tuple[np.ndarray, WalkSettings, dict[str, np.ndarray]]:
    """Return the points, the settings and the losses. In `known`, a new node is at the origin."""
    settings, thinned = with_defaults(given, linked.adjacency, random), is_multilevel(given, linked)
    space, is_old = geometry_named(settings.geometry), known.any(axis=1)
    order = np.argsort(~is_old, kind="stable")
    start = np.empty_like(known)
    start[order] = place_points(linked.adjacency[order][:, order], known[is_old], space, sweeps=1)
    jitter = random.normal(0, _JITTER, start[~is_old].shape)
    start[~is_old] = space.from_tangent(space.to_tangent(start[~is_old]) + jitter)
    with progress.stage("embedding", 1) as report:
        gentle = replace(settings, learning_rate=_SHARE_OF_RATE * settings.learning_rate)
        pairing, sampler = (
            Pairing(settings.walk_length, settings.window, thinned),
            sampler_of(linked, random),
        )
        training = WalkTraining(sampler, gentle, pairing, random, pool, (start, start))
        walks = (
            _THINNED_PAIRS / pairing.pairs_per_walk
            if thinned
            else _SHARE_OF_WALKS * settings.num_walks
        )
        training.plan(math.ceil(len(start) * walks))
        training.advance_to(1, report)
    points = training.points()
    tangents = space.to_tangent(points[is_old]), space.to_tangent(known[is_old])
    return (
        points @ scipy.linalg.orthogonal_procrustes(*tangents)[0],
        settings,
        training.loss_curves(),
    )
