"""What differs between the geometries in torch."""

import torch
from torch import Tensor

from hypergraph_xmc.geometry.ball import FLOAT32_RADIUS
from hypergraph_xmc.geometry.protocol import geometry_named

TINY = 1e-12


def distance_from(gaps: Tensor, x_squares: Tensor, y_squares: Tensor, geometry: str) -> Tensor:
    """Return the distance from |x − y|², |x|² and |y|²."""
    gaps = gaps + TINY
    if not geometry_named(geometry).CURVED:
        return gaps.sqrt()
    excess = gaps * (2 / (1 - x_squares)) / (1 - y_squares)
    return torch.log1p(excess + (excess * (excess + 2)).sqrt())


def all_distances(x: Tensor, y: Tensor, geometry: str) -> Tensor:
    """Return the geometry's `STRETCH` times the distance from each row of x to each row of y."""
    space = geometry_named(geometry)
    x_squares, y_squares = x.square().sum(dim=1, keepdim=True), y.square().sum(dim=1, keepdim=True)
    # The product of these two holds every |x − y|².
    left = torch.cat([x, x_squares, torch.ones_like(x_squares)], dim=1)
    right = torch.cat([-2 * y, torch.ones_like(y_squares), y_squares], dim=1)
    if not space.CURVED:
        return (left @ (space.STRETCH**2 * right).T).clamp_min(1e-4).sqrt()
    cosines = 1 + ((2 * left / (1 - x_squares)) @ (right / (1 - y_squares)).T).clamp_min(1e-4)
    return (cosines + (cosines * cosines - 1).sqrt()).log()


class Manifold:
    """Geoopt's manifold of a geometry, with steps that may go nearer to the rim than its own."""

    def __init__(self, geometry: str, device: torch.device) -> None:
        import geoopt

        self._curved = geometry_named(geometry).CURVED
        manifold = geoopt.PoincareBallExact() if self._curved else geoopt.Euclidean(1)
        self.geoopt = (manifold).to(device)

    def moved(self, points: Tensor, step: Tensor, *, exact: bool) -> Tensor:
        """Follow a step by the exponential map if `exact`, or else add it to the coordinates."""
        if not self._curved:
            return points + step
        # Geoopt's own projection would stop float32 points at radius 0.996.
        moved = self.geoopt.expmap(points, step, project=False) if exact else points + step
        return moved * (FLOAT32_RADIUS / moved.norm(dim=-1, keepdim=True)).clamp_max(1)
