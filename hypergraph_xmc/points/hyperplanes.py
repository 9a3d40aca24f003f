"""Logistic regression and the support vector machine, with geodesic hyperplanes as boundaries."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.geometry.vectors import Backward, norm
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.persistence.schema import floats, plain, stored
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.expectation_maximisation import normalise
from hypergraph_xmc.runtime.setting_types import AtLeastOne, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings

_SCORES_AT_ONCE = 1 << 16

# From points, normals and offsets to each class's score.
_Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, Backward]]
# From those scores and the points' classes to the summed loss and its gradient.
Loss = Callable[[np.ndarray, csr_array], tuple[float, np.ndarray]]


@stored(
    normals=floats("seen", "dimensions"),
    offsets=floats("seen"),
    exclusive=plain(bool),
    n_iter=plain(int),
)
@with_settings
class HyperplaneClassifier(PointClassifier):
    """Fits one hyperplane per class, defined by a normal and an offset (Shimizu et al., 2021).

    Attributes:
        normals_, offsets_: The hyperplane of each class that has a member.
        exclusive_: Whether each training point had one class.
        n_iter_: The iterations taken.
    """

    C: Positive = setting(100.0, "The inverse strength of the L2 penalty, as in scikit-learn.")
    max_iter: AtLeastOne = setting(150, "The most iterations.")

    def _fit_hyperplanes(
        self, points: np.ndarray, membership: csr_array, scorer: _Scorer, loss: Loss
    ) -> None:
        size, count = membership.shape
        self.exclusive_, penalty = membership.nnz == size, 1 / self.C
        tangents = self._space.to_tangent(points)
        # The normals are scaled by the points' spread, which improves the problem's conditioning.
        spread = max(float(tangents.std(axis=0).mean()), 1e-3)

        # A part's scores stay in the processor's cache, but must outweigh its work on the normals.
        cells = max(_SCORES_AT_ONCE, 2 * count * points.shape[1])
        parts = [(points[rows], membership[rows]) for rows in batches(size, count, cells)]

        def split(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            offsets = parameters[:count].clip(-self._space.REACH, self._space.REACH)
            return parameters[count:].reshape(count, -1) / spread, offsets

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            normals, offsets = split(parameters)
            total, at_normals, at_offsets = 0.0, np.zeros_like(normals), np.zeros_like(offsets)
            for some, classes in parts:
                scores, backward = scorer(some, normals, offsets)
                own, errors = loss(scores, classes)
                by_normals, by_offsets = backward(errors)
                total += own
                at_normals += by_normals
                at_offsets += by_offsets
            at_normals = (at_normals + penalty * normals).ravel() / spread
            total += penalty * np.sum(normals**2) / 2
            return total / size, np.concatenate([at_offsets, at_normals]) / size

        # Each normal starts towards its class; at zero it would have no direction.
        class_means = (membership.T @ tangents) / membership.sum(axis=0)[:, None]
        towards = class_means - tangents.mean(axis=0) + 1e-6
        start = np.concatenate([np.zeros(count), (towards / norm(towards)).ravel() / 2])
        options = {"maxiter": self.max_iter, "ftol": 1e-6, "gtol": 1e-6}
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.normals_, self.offsets_ = split(result.x)
        self.n_iter_ = int(result.nit)


@stored("logistic-regression")
@with_settings
class HyperbolicLogisticRegression(HyperplaneClassifier):
    """Logistic regression in the Poincaré ball (Ganea et al., 2018; Gerald 2020, section 4.4).

    A logit is the scaled, signed distance to a geodesic hyperplane. Exclusive classes compete
    through a softmax, as in Ganea et al., and overlapping ones get a sigmoid each, as in the
    thesis. It departs from both in placing a hyperplane by a normal and one offset (Shimizu et
    al., 2021), which describes the same functions, and in fitting by L-BFGS.

    Example:
        >>> points = [[0.6, 0], [0.7, 0.1], [-0.5, 0.2], [-0.6, 0.1]]
        >>> model = HyperbolicLogisticRegression().fit(points, ["a", "a", "b", "b"])
        >>> model.predict([[0.5, 0.1], [-0.5, 0.0]]).tolist()
        ['a', 'b']
    """

    def _fit(self, points: np.ndarray, membership: csr_array) -> None:
        loss = partial(cross_entropy, exclusive=membership.nnz == len(points))
        self._fit_hyperplanes(points, membership, self._space.logits, loss)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._space.logits(points, self.normals_, self.offsets_)[0]

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return probabilities_of(scores, self.exclusive_)


def probabilities_of(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return a softmax over exclusive classes, or else a sigmoid for each."""
    return normalise(logits)[0] if exclusive else expit(logits)


def cross_entropy(
    logits: np.ndarray, membership: csr_array, exclusive: bool
) -> tuple[float, np.ndarray]:
    """Return the summed loss of `probabilities_of`, and its gradient."""
    errors, partitions = (normalise if exclusive else _sigmoid_and_softplus)(logits)
    members = entry_rows(membership), membership.indices
    errors[members] -= 1
    return partitions.sum() - logits[members].sum(), errors


def _sigmoid_and_softplus(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return np.exp(logits - softplus), softplus


@stored("svm", slopes=floats("seen"), intercepts=floats("seen"))
@with_settings
class HyperbolicSVM(HyperplaneClassifier):
    """The hyperbolic support vector machine (Cho et al., 2019), with each class against the rest.

    It minimises −½ w∗w + C Σ max(0, 1 − y arsinh(w∗x) / arsinh 1), where ∗ is Minkowski's product
    on the hyperboloid. Platt's sigmoids then turn the margins into probabilities. It departs from
    the paper in fitting by L-BFGS, with w in a form that needs no projection, and in counting the
    hinge in units of arsinh 1.

    Attributes:
        slopes_, intercepts_: The sigmoid of each class that has a member.

    Example:
        >>> points = [[0.6, 0], [0.7, 0.1], [-0.5, 0.2], [-0.6, 0.1]]
        >>> HyperbolicSVM().fit(points, ["a", "a", "b", "b"]).predict([[0.4, 0.3]]).tolist()
        ['a']
    """

    C: Positive = 10.0

    def _fit(self, points: np.ndarray, membership: csr_array) -> None:
        self._fit_hyperplanes(points, membership, self._space.margins, _hinge)
        margins = self._space.margins(points, self.normals_, self.offsets_)[0]
        sigmoids = [
            _platt(*pair) for pair in zip(margins.T, membership.T.toarray() > 0, strict=True)
        ]
        self.slopes_, self.intercepts_ = np.array(sigmoids).T.copy()

    def _scores(self, points: np.ndarray) -> np.ndarray:
        margins = self._space.margins(points, self.normals_, self.offsets_)[0]
        return margins * self.slopes_ + self.intercepts_

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return normalise(log_expit(scores))[0] if self.exclusive_ else np.exp(log_expit(scores))


def _hinge(margins: np.ndarray, membership: csr_array) -> tuple[float, np.ndarray]:
    sides = 2 * membership.toarray() - 1
    shortfalls = np.maximum(0, 1 - sides * margins)
    return shortfalls.sum(), -sides * (shortfalls > 0)


def _platt(margins: np.ndarray, is_member: np.ndarray) -> tuple[float, float]:
    """Fit a sigmoid to Platt's (1999) targets, which stay short of 0 and 1."""
    members, others = is_member.sum(), (~is_member).sum()
    targets = np.where(is_member, (members + 1) / (members + 2), 1 / (others + 2))
    from sklearn.linear_model import LogisticRegression  # It loads much that is slow to import.

    fitted = LogisticRegression(C=1e4, solver="newton-cholesky").fit(
        np.tile(margins, 2)[:, None], np.repeat([1, 0], len(margins)), [*targets, *(1 - targets)]
    )
    return fitted.coef_.item(), fitted.intercept_.item()
