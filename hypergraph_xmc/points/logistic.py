"""Logistic regression whose boundaries are geodesic hyperplanes."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.persistence.schema import floats, plain, stored
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.expectation_maximisation import normalise
from hypergraph_xmc.runtime.setting_types import AtLeastOne, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings


@stored(
    "logistic-regression",
    normals=floats("seen", "dimensions"),
    offsets=floats("seen"),
    exclusive=plain(bool),
    n_iter=plain(int),
)
@with_settings
class HyperbolicLogisticRegression(PointClassifier):
    """Logistic regression in the Poincaré ball (Ganea et al., 2018; Gerald 2020, section 4.4).

    A logit is the scaled, signed distance to a geodesic hyperplane. Exclusive classes compete
    through a softmax, as in Ganea et al., and overlapping ones get a sigmoid each, as in the
    thesis. It departs from both in placing a hyperplane by a normal and one offset (Shimizu et
    al., 2021), which describes the same functions, and in fitting by L-BFGS.

    Attributes:
        normals_, offsets_: The hyperplane of each class that has a member.
        exclusive_: Whether each training point had one class.
        n_iter_: The iterations taken.
    """

    C: Positive = setting(100.0, "The inverse strength of the L2 penalty, as in scikit-learn.")
    max_iter: AtLeastOne = setting(150, "The most iterations.")

    def _fit(self, points: np.ndarray, membership: csr_array) -> None:
        (size, count) = membership.shape
        penalty = 1 / self.C
        self.exclusive_ = membership.nnz == size
        members = membership.nonzero()
        tangents = self._space.to_tangent(points)
        # Normals are searched in units of the points' spread, which conditions the problem.
        spread = max(float(tangents.std(axis=0).mean()), 1e-3)

        def split(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            offsets = parameters[:count].clip(-self._space.REACH, self._space.REACH)
            return parameters[count:].reshape(count, -1) / spread, offsets

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            normals, offsets = split(parameters)
            logits, backward = self._space.logits(points, normals, offsets)
            link = normalise if self.exclusive_ else _sigmoid_and_softplus
            errors, partitions = link(logits)
            loss = partitions.sum() - logits[members].sum() + penalty * np.sum(normals**2) / 2
            errors[members] -= 1
            at_normals, at_offsets = backward(errors)
            penalised = at_normals + penalty * normals
            gradient = np.concatenate([at_offsets, (penalised).ravel() / spread])
            return loss / size, gradient / size

        # Each normal starts towards its class; at zero it would have no direction.
        class_means = (membership.T @ tangents) / membership.sum(axis=0)[:, None]
        towards = class_means - tangents.mean(axis=0) + 1e-6
        start = np.concatenate([np.zeros(count), (towards / norm(towards)).ravel() / 2])
        options = {"maxiter": self.max_iter, "ftol": 1e-6, "gtol": 1e-6}
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        (self.normals_, self.offsets_) = split(result.x)
        self.n_iter_ = int(result.nit)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._space.logits(points, self.normals_, self.offsets_)[0]

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return normalise(scores)[0] if self.exclusive_ else expit(scores)


def _sigmoid_and_softplus(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return np.exp(logits - softplus), softplus
