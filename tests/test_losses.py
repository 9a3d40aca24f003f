import geoopt
import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from hypergraph_xmc import losses
from tests.embedding.oracle import distance, leaf
from tests.samples import ball_points, known_mixture


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("negatives_shape", [(4, 3), (6, 4, 3)])
def test_proximity_losses_match_their_definitions(geometry, negatives_shape):
    x, y = leaf(ball_points(6, 3, 0)), leaf(ball_points(6, 3, 1))
    negatives = leaf(ball_points(np.prod(negatives_shape[:-1]), 3, 2).reshape(negatives_shape))
    first = -logsigmoid(-((0.5 * distance(x, y, geometry)) ** 2)).sum()
    second = first - logsigmoid((0.5 * distance(x[:, None], negatives, geometry)) ** 2).sum()
    ours = losses.second_order_loss(x, y, negatives, geometry=geometry, scale=0.5)
    torch.testing.assert_close(losses.first_order_loss(x, y, geometry=geometry, scale=0.5), first)
    torch.testing.assert_close(ours, second)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, (x, y, negatives)) for loss in (ours, second))
    )


def test_the_community_loss_is_the_expected_log_density():
    mixture, points = known_mixture(3, [0.3, 0.5, 0.7]), ball_points(8, 3)
    shares = mixture.predict_proba(points)
    log_densities = np.log(shares / mixture.weights_) + mixture.score_samples(points)[:, None]
    loss = losses.community_loss(
        *map(torch.tensor, (points, mixture.means_, mixture.sigmas_, shares))
    )
    assert loss.item() == pytest.approx(-np.sum(shares * log_densities))


@pytest.mark.parametrize("size", [0.0, 1e4])
def test_gradients_are_finite_for_identical_points(size):
    vectors = torch.full((3, 2), size, requires_grad=True)
    points = losses.to_ball(vectors)
    losses.second_order_loss(points, points, points).backward()
    assert vectors.grad.isfinite().all()


def test_ranking_loss_is_the_cross_entropy_over_the_rivals():
    nodes, partners, negatives = (torch.tensor(ball_points(3, 4, seed)) for seed in range(3))
    rivals = torch.tensor([[True, False, True], [False] * 3, [True] * 3])
    ball, expected = geoopt.PoincareBall(), 0
    for node, partner, kept in zip(nodes, partners, rivals, strict=True):
        distances = ball.dist(node, torch.vstack([partner, negatives[kept]]))
        expected -= torch.log_softmax(-2 * distances, 0)[0]
    loss = losses.ranking_loss(nodes, partners, negatives, rivals=rivals, scale=2)
    assert loss.item() == pytest.approx(expected.item())
