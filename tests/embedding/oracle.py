"""Riemannian descent by autograd and geoopt, to compare the hand-written gradients with."""

import geoopt
import torch

BALL = geoopt.PoincareBall(c=torch.tensor(1.0, dtype=torch.float64))


def leaf(points):
    return torch.tensor(points, dtype=torch.float64, requires_grad=True)


def distance(x, y, geometry):
    return BALL.dist(x, y) if geometry == "poincare" else (x - y).norm(dim=-1)


def riemannian_gradient(points, geometry):
    gradient = BALL.egrad2rgrad(points, points.grad) if geometry == "poincare" else points.grad
    return gradient.detach().numpy()
