import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import logsigmoid

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.engines.dealing import FIRST_NEGATIVE, Tasks
from hypergraph_xmc.embedding.engines.numba_engine import train_buckets, train_wide_buckets
from hypergraph_xmc.embedding.engines.ranking_engine import Links, rank_buckets
from hypergraph_xmc.embedding.sampling.alias import alias_table
from hypergraph_xmc.geometry.batch import Space, allocate_batches
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.kernels.tiles import as_table
from tests.embedding.oracle import distance, leaf, riemannian_gradient
from tests.samples import ball_points

RATE = 0.01
pytestmark = pytest.mark.parametrize("geometry", ["poincare", "euclidean"])


def one_bucket(pairs):
    negatives = alias_table(np.array([0, 20]), np.ones(20))
    return Tasks(pairs, negatives, np.array([[0, len(pairs)]]), np.array([0]), np.array([7], "u8"))


def one_turn(nodes, contexts, pairs, negatives, space, wide=False):
    """Run the kernel on one batch, and return the negatives that it drew."""
    batches = allocate_batches(FIRST_NEGATIVE + negatives, nodes)
    task = one_bucket(pairs)
    (train_wide_buckets if wide else train_buckets)(nodes, contexts, task, RATE, space, batches)
    return batches.rows[FIRST_NEGATIVE:, : 1 if wide else len(pairs)].astype(int)


@pytest.mark.parametrize(
    ("dimension", "scale", "count", "wide"),
    [(2, 0.5, 16, 0), (10, 1, 16, 0), (33, 2, 5, 0), (33, 2, 5, 1), (128, 1, 16, 1)],
)
def test_second_order_step_is_the_riemannian_gradient(geometry, dimension, scale, count, wide):
    before = ball_points(20, dimension, 0), ball_points(20, dimension, 1)
    tables = as_table(before[0]), as_table(before[1])
    pairs = np.random.default_rng(0).integers(20, size=(count, 2), dtype=np.int32)
    drawn = one_turn(
        *tables, pairs, 5, Space(dimension, geometry == "poincare", float(scale)), wide
    )

    nodes, contexts = map(leaf, before)
    near = scale * distance(nodes[pairs[:, 0]], contexts[pairs[:, 1]], geometry)
    far = scale * distance(nodes[pairs[:, 0]], contexts[drawn], geometry)
    (-logsigmoid(-(near**2)).sum() - logsigmoid(far**2).sum()).backward()
    for table, start, points in zip(tables, before, (nodes, contexts), strict=True):
        expected = riemannian_gradient(points, geometry) / scale**2
        assert_allclose((start - table[:, :dimension]) / RATE, expected, atol=1e-4)


def ranking_step(before, geometry, scale, rate, masked):
    """Return the kernel's step and autograd's, in which neighbours and the node are no rivals."""
    random, table = np.random.default_rng(0), as_table(before)
    before, pairs = table[:, : before.shape[1]].astype(float), np.arange(16, dtype="i4")
    pairs = np.stack([pairs, pairs + 2], axis=1)
    linked = np.eye(20, dtype=bool) | (random.random((20, 20)) < 0.3 * masked)
    bits = np.packbits(linked, axis=1, bitorder="little")[: 20 * masked]
    batches = allocate_batches(FIRST_NEGATIVE + 5, table)
    task = one_bucket(pairs)
    space = Space(before.shape[1], geometry == "poincare", scale)
    rank_buckets(table, task, Links(np.arange(20, dtype="i4"), bits), rate, space, batches)

    points, loss = leaf(before), 0
    for (node, partner), drawn in zip(pairs, batches.rows[FIRST_NEGATIVE:].T, strict=True):
        others = points[[partner, *drawn[~linked[node, drawn]]]]
        distances = hx.losses.distance(points[node], others, geometry)
        loss = loss - torch.log_softmax(-scale * distances, 0)[0]
    loss.backward()
    expected = rate * riemannian_gradient(points, geometry) / scale**2
    return before - table[:, : before.shape[1]], expected


@pytest.mark.parametrize(("dimension", "scale", "masked"), [(2, 1.0, True), (20, 7.0, False)])
def test_ranking_step_is_the_riemannian_gradient(geometry, dimension, scale, masked):
    step, expected = ranking_step(ball_points(20, dimension), geometry, scale, RATE, masked)
    assert_allclose(step, expected, atol=1e-6)


def test_ranking_step_keeps_its_precision_near_the_rim(geometry):
    points = ball_points(20, 5)
    points *= 0.9999 / np.linalg.norm(points, axis=1, keepdims=True)
    step, expected = ranking_step(points, geometry, 1.0, 0.1, True)
    assert_allclose(step, expected, atol=0.02 * np.abs(expected).max())


def test_first_order_step_is_the_riemannian_gradient(geometry):
    before = ball_points(20, 3)
    table, edges = as_table(before), np.array([[0, 1], [1, 2], [5, 0]], np.int32)
    one_turn(table, table, edges, 0, Space(3, geometry == "poincare", 1.0))
    points = leaf(before)
    (
        -logsigmoid(-(distance(points[edges[:, 0]], points[edges[:, 1]], geometry) ** 2))
    ).sum().backward()
    assert_allclose(
        (before - table[:, :3]) / RATE, riemannian_gradient(points, geometry), atol=1e-4
    )


def test_community_step_is_the_riemannian_gradient(geometry):
    before, means, sigmas = ball_points(20, 3), ball_points(4, 3, 1), np.array([0.3, 0.5, 1, 2])
    weights = np.random.default_rng(0).dirichlet(np.ones(4), 20)
    points = leaf(before)
    squares = distance(points[:, None], torch.tensor(means), geometry) ** 2
    (squares * torch.tensor(weights / (2 * sigmas**2))).sum().backward()
    descent = geometry_named(geometry).weighted_log_map(before, means, weights / sigmas**2)
    assert_allclose(-descent, riemannian_gradient(points, geometry), atol=1e-8)
