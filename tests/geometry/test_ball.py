import geoopt
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hypergraph_xmc.geometry import ball, barycenter, flat
from tests.samples import ball_points

ORACLE = geoopt.PoincareBallExact(c=torch.tensor(1.0, dtype=torch.float64))


@pytest.mark.parametrize("dimension", [1, 2, 10, 128])
@pytest.mark.parametrize(
    ("ours", "theirs", "arguments"),
    [
        (ball.distance, ORACLE.dist, "xy"),
        (ball.mobius_add, ORACLE.mobius_add, "xy"),
        (ball.log_map, ORACLE.logmap, "xy"),
        (ball.exp_map, ORACLE.expmap, "xv"),
        (ball.transport, ORACLE.transp, "xyv"),
    ],
)
def test_formula_matches_geoopt(ours, theirs, arguments, dimension):
    named = {name: ball_points(50, dimension, seed) for seed, name in enumerate("xyv")}
    named["v"] *= 0.2
    values = [named[name] for name in arguments]
    assert_allclose(ours(*values), theirs(*map(torch.tensor, values)).detach(), atol=1e-9)


@pytest.mark.parametrize("space", [ball, flat])
def test_batched_forms_match_the_plain_ones(space):
    x, y, weights = ball_points(9, 3), ball_points(4, 3, 1), np.random.default_rng(0).random((9, 4))
    distances = space.distance(x[:, None], y)
    assert_allclose(space.pairwise_distance(x, y), distances)
    logs = space.log_map(x[:, None], y)
    assert_allclose(space.weighted_log_map(x, y, weights), np.einsum("ik,ikd->id", weights, logs))
    assert (np.argsort(space.lift(x) @ space.dual(y).T) == np.argsort(distances)).all()
    assert_allclose(space.lower(3 * space.lift(x)), x)
    assert_allclose(space.from_tangent(space.to_tangent(x)), x)


def test_the_rim_keeps_its_precision():
    x, y = np.array([0.99999, 0]), np.array([0, 0.99999])
    assert ball.distance(x, -x) == pytest.approx(4 * np.arctanh(0.99999), rel=1e-9)
    assert ball.distance(x, x) == 0
    assert not ball.log_map(x, x).any()
    assert ball.distance(ball.mobius_add(-x, x), np.zeros(2)) == 0
    assert np.linalg.norm(ball.exp_map(x, 1e6 * y)) < 1


@pytest.mark.parametrize("radius", [0.5, 0.99999])
@pytest.mark.parametrize("seed", range(3))
def test_barycenter_has_no_gradient(radius, seed):
    points = ball_points(30, 3, seed)
    points *= radius / np.linalg.norm(points, axis=1, keepdims=True)
    weights = np.random.default_rng(seed).random(30)
    centre = torch.tensor(barycenter(points, weights), requires_grad=True)
    others = torch.tensor(points)
    ratio = (
        (centre - others).square().sum(1)
        / (1 - centre.square().sum())
        / (1 - others.square().sum(1))
    )
    (torch.acosh(1 + 2 * ratio).square() @ torch.tensor(weights / weights.sum())).backward()
    assert centre.grad.norm() < 1e-6
