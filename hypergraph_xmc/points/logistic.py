"""Logistic regression whose boundaries are geodesic hyperplanes."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.expectation_maximisation import normalise
from hypergraph_xmc.runtime.errors import check_integer, check_real

# From the gradient at the logits to those at the normals and the offsets.
Backward = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_FARTHEST_OFFSET = 30.0


def hyperbolic_logits(
    points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """Return |z| times the signed distance from each point to each hyperplane.

    A hyperplane crosses the ray along its normal z at distance r from the origin. For the point
    (t, s) of the hyperboloid, the signed distance is arsinh(⟨z / |z|, s⟩ cosh r − t sinh r).
    """
    lifted, lengths = ball.lift(points), norm(normals)
    units, cosh, sinh = normals / lengths, np.cosh(offsets)[:, None], np.sinh(offsets)[:, None]
    heights = lifted @ np.hstack([-sinh, cosh * units]).T
    distances = np.arcsinh(heights)

    def backward(gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at_planes = (gradient / np.sqrt(1 + heights**2)).T @ lifted
        at_time, at_space = at_planes[:, :1], at_planes[:, 1:]
        along = np.sum(at_space * units, axis=1, keepdims=True)
        at_lengths = np.einsum("ik,ik->k", gradient, distances)[:, None]
        at_normals = at_lengths * units + cosh * (at_space - along * units)
        return at_normals, (lengths * (sinh * along - cosh * at_time))[:, 0]

    return lengths.T * distances, backward


def flat_logits(
    points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """Return ⟨z, x⟩ − r, as in ordinary logistic regression."""
    return points @ normals.T - offsets, lambda gradient: (
        gradient.T @ points,
        -gradient.sum(axis=0),
    )


class HyperbolicLogisticRegression(PointClassifier):
    """Logistic regression in the Poincaré ball (Ganea et al., 2018; Gerald 2020, section 4.4).

    A logit is the scaled, signed distance to a geodesic hyperplane. Exclusive classes compete
    through a softmax, as in Ganea et al., and overlapping ones get a sigmoid each, as in the
    thesis. It departs from both in placing a hyperplane by a normal and one offset (Shimizu et
    al., 2021), which describes the same functions, and in fitting by L-BFGS.

    Args:
        geometry: "poincare", or "euclidean" for ordinary logistic regression.
        C: The inverse strength of the L2 penalty on the normals, as in scikit-learn.
        max_iter: The most iterations.

    Attributes:
        normals_, offsets_: The hyperplane of each class that has a member.
        exclusive_: Whether each training point had one class.
        n_iter_: The iterations taken.
    """

    def __init__(
        self, *, geometry: str = "poincare", C: float = 100.0, max_iter: int = 150
    ) -> None:
        self.geometry = geometry
        self.C = C
        self.max_iter = max_iter

    def _logits(
        self, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
    ) -> tuple[np.ndarray, Backward]:
        return (hyperbolic_logits if self._space is ball else flat_logits)(points, normals, offsets)

    def _fit(self, points: np.ndarray, membership: sparse.csr_array) -> None:
        (size, count), penalty = membership.shape, 1 / check_real("C", self.C, positive=True)
        self.exclusive_ = membership.nnz == size
        members, tangents = membership.nonzero(), self._space.to_tangent(points)
        # Normals are searched in units of the points' spread, which conditions the problem.
        spread = max(float(tangents.std(axis=0).mean()), 1e-3)

        def split(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            offsets = parameters[:count]
            if self._space is ball:
                offsets = np.clip(offsets, -_FARTHEST_OFFSET, _FARTHEST_OFFSET)
            return parameters[count:].reshape(count, -1) / spread, offsets

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            normals, offsets = split(parameters)
            logits, backward = self._logits(points, normals, offsets)
            errors, partitions = (
                normalise(logits) if self.exclusive_ else _sigmoid_and_softplus(logits)
            )
            loss = partitions.sum() - logits[members].sum() + penalty * np.sum(normals**2) / 2
            errors[members] -= 1
            at_normals, at_offsets = backward(errors)
            gradient = np.concatenate(
                [at_offsets, (at_normals + penalty * normals).ravel() / spread]
            )
            return loss / size, gradient / size

        # Each normal starts towards its class; at zero it would have no direction.
        towards = (
            (membership.T @ tangents) / membership.sum(axis=0)[:, None]
            - tangents.mean(axis=0)
            + 1e-6
        )
        start = np.concatenate([np.zeros(count), (towards / norm(towards)).ravel() / 2])
        options = {
            "maxiter": check_integer("max_iter", self.max_iter, 1),
            "ftol": 1e-6,
            "gtol": 1e-6,
        }
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        (self.normals_, self.offsets_), self.n_iter_ = split(result.x), int(result.nit)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._logits(points, self.normals_, self.offsets_)[0]

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return normalise(scores)[0] if self.exclusive_ else expit(scores)


def _sigmoid_and_softplus(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return np.exp(logits - softplus), softplus
