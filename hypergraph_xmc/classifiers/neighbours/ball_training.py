"""Training a map into the ball together with the labels' points."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import softplus

from hypergraph_xmc.classifiers.descent import Candidates, descent
from hypergraph_xmc.classifiers.neighbours.hyperbolic import LARGEST_RADIUS, Learner, mapped


def projected(vectors: Tensor) -> Tensor:
    """Return π of equation 5.4."""
    lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * (LARGEST_RADIUS / lengths.clamp_min(LARGEST_RADIUS))


def all_distances(x: Tensor, y: Tensor, geometry: str) -> Tensor:
    """Return the distance from each row of x to each of y, by one matrix product.

    Flat distances are multiplied by 4, which gives both geometries about the same range.
    """
    x_squares, y_squares = x.square().sum(dim=1, keepdim=True), y.square().sum(dim=1, keepdim=True)
    left = torch.cat([x, x_squares, torch.ones_like(x_squares)], dim=1)
    right = torch.cat([-2 * y, torch.ones_like(y_squares), y_squares], dim=1)
    if geometry != "poincare":
        return (left @ (16 * right).T).clamp_min(1e-4).sqrt()
    cosines = 1 + ((2 * left / (1 - x_squares)) @ (right / (1 - y_squares)).T).clamp_min(1e-4)
    return (cosines + (cosines * cosines - 1).sqrt()).log()


def label_loss(closeness: Tensor, candidates: Candidates) -> Tensor:
    """Return Σ −log of each true label's share in a softmax over it and the false ones."""
    false = torch.where(candidates.truth, -1e4, candidates.weights.log())
    rivals, (rows, columns) = (closeness + false).logsumexp(dim=1), candidates.truth.nonzero().T
    return softplus(rivals[rows] - closeness[rows, columns]).sum()


def train_joint(
    settings: dict[str, Any],
    features: sparse.csr_array,
    labels: sparse.csr_array,
    random: np.random.Generator,
) -> Learner:
    """Train one member of `HyperbolicJoint`."""
    dimension, shares = settings["n_components"], labels.mean(axis=0)
    rate = settings["learning_rate"] * (64 / dimension) ** 0.5
    with descent(random, settings["device"]) as run:
        weights = run.table(features.shape[1] + 1, dimension, 0.1 * rate, rate)
        points = run.table(labels.shape[1], dimension, 0.1 * rate, rate)
        for rows, batch in run.batches(features, settings["epochs"], settings["dropout"]):
            candidates = run.candidates(labels[rows], shares)
            ends = (
                projected(run.product(batch, weights)),
                projected(run.rows(points, candidates.labels)),
            )
            run.step(
                label_loss(
                    -settings["sharpness"] * all_distances(*ends, settings["geometry"]), candidates
                )
            )
        points.values = projected(points.values)
    return Learner(weights.numpy(), mapped(features, weights.numpy()), points.numpy())
