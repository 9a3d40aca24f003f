"""The embedding losses as torch functions, for use in any model (Gerald 2020, section 4.2).

Points lie along the last axis and the other axes broadcast. Each loss is a sum. `scale` multiplies
all distances, which gives the ball the curvature −1 / scale².
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.tensors import TINY, distance_from

__all__ = [
    "community_loss",
    "distance",
    "first_order_loss",
    "ranking_loss",
    "second_order_loss",
    "to_ball",
]


def to_ball(vectors: Tensor) -> Tensor:
    """Map any vectors, such as an encoder's output, into the ball: tanh(|v|) v / |v|."""
    lengths = (_square(vectors) + TINY).sqrt().unsqueeze(-1)
    return lengths.tanh().clamp_max(FLOAT32_RADIUS) * vectors / lengths


def distance(x: Tensor, y: Tensor, geometry: str = "poincare") -> Tensor:
    """Return the geodesic distance.

    Unlike geoopt's distance, it does not saturate at 16.8, and it needs no Möbius addition.
    """
    return distance_from(_square(x - y), _square(x), _square(y), geometry)


def _square(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1).square()


def first_order_loss(
    sources: Tensor, targets: Tensor, *, geometry: str = "poincare", scale: float = 1.0
) -> Tensor:
    """Return the loss that draws the two ends of each edge together.

    It is O1 = −Σ log σ(−d²), where σ is the logistic function (equation 4.5).
    """
    return softplus((scale * distance(sources, targets, geometry)).square()).sum()


def second_order_loss(
    nodes: Tensor,
    contexts: Tensor,
    negatives: Tensor,
    *,
    geometry: str = "poincare",
    scale: float = 1.0,
) -> Tensor:
    """Return the loss that draws nodes to their contexts, and pushes them from their negatives.

    It is O2 = −Σ log σ(−d²(node, context)) − Σ log σ(d²(node, negative)) (equation 4.6).

    `negatives` has one more axis before the last: (pairs, K, dimension), or (K, dimension) if all
    pairs share them.
    """
    near, far = _near_and_far(nodes, contexts, negatives, geometry, scale)
    return softplus(near * near).sum() + softplus(-far * far).sum()


def ranking_loss(
    nodes: Tensor,
    neighbours: Tensor,
    negatives: Tensor,
    *,
    rivals: Tensor | None = None,
    geometry: str = "poincare",
    scale: float = 1.0,
) -> Tensor:
    """Return the loss that puts a node's neighbour nearer to it than its negatives.

    It is Σ log(1 + Σₖ exp(d(node, neighbour) − d(node, negative k))) (Nickel and Kiela, 2017).

    `negatives` is as in `second_order_loss`. `rivals` is an optional boolean mask of shape (pairs,
    K). A negative is left out of the sum where the mask is False.
    """
    near, far = _near_and_far(nodes, neighbours, negatives, geometry, scale)
    leads = near[..., None] - far
    if rivals is not None:
        leads = leads.masked_fill(~rivals, -1e4)
    return softplus(leads.logsumexp(dim=-1)).sum()


def _near_and_far(
    nodes: Tensor, partners: Tensor, negatives: Tensor, geometry: str, scale: float
) -> tuple[Tensor, Tensor]:
    own, theirs = _square(nodes), _square(negatives)
    near = distance_from(_square(nodes - partners), own, _square(partners), geometry)
    # A matrix product, so that shared negatives are not copied for each pair.
    gaps = own[..., None] + theirs - 2 * torch.einsum("...d,...kd->...k", nodes, negatives)
    return scale * near, scale * distance_from(gaps.relu(), own[..., None], theirs, geometry)


def community_loss(
    points: Tensor,
    means: Tensor,
    sigmas: Tensor,
    responsibilities: Tensor,
    *,
    geometry: str = "poincare",
) -> Tensor:
    """Return the loss that draws each point towards its components in a mixture of Gaussians.

    It is O3 = −Σ wᵢₖ log f(xᵢ | μₖ, σₖ), with one row of `responsibilities` w per point.

    The σ are constants here, since EM fits them: no gradient flows to them.
    """
    sigmas = sigmas.detach()
    spreads = sigmas.cpu().double().numpy()
    log_normalisers = geometry_named(geometry).log_normaliser(spreads, points.shape[-1])
    squares = distance(points.unsqueeze(-2), means, geometry).square()
    surprises = squares / (2 * sigmas**2) + sigmas.new_tensor(log_normalisers)
    return (responsibilities * (surprises)).sum()
