"""Classifying points by a Gaussian kernel on their distances, which lets boundaries bend."""

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.sparse import csr_array

from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.persistence.schema import floats, plain, stored
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.hyperplanes import cross_entropy, probabilities_of
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings

_MOST_CALIBRATED = 2000


@stored(
    "kernel-classifier",
    landmarks=floats("landmarks", "dimensions"),
    reach=plain(float),
    weights=floats("landmarks+1", "seen"),
    exclusive=plain(bool),
)
@with_settings
class KernelClassifier(PointClassifier):
    """Ridge regression on exp(−d² / reach²), for the distances d to some of the training points.

    Its outputs are turned into probabilities by one slope and one shift, which are fitted to the
    regression's leave-one-out predictions.

    Attributes:
        landmarks_, reach_: The points that distances are taken to, and the kernel's width.
        weights_: The map from the kernel's values and a constant to each class's logit.
        exclusive_: Whether each training point had one class.

    Example:
        >>> points, classes = [[-0.6], [-0.5], [0.0], [0.1], [0.5], [0.6]], list("aabbaa")
        >>> KernelClassifier(width=0.3).fit(points, classes).predict([[0.05], [0.55]]).tolist()
        ['b', 'a']
    """

    n_landmarks: Count = setting(300, "The most points that distances are taken to.")
    width: Positive = setting(0.7, "The kernel's reach, as a share of the median distance.")
    alpha: Positive = setting(0.3, "The weight of the L2 penalty.")

    def _fit(self, points: np.ndarray, membership: csr_array) -> None:
        self.exclusive_ = membership.nnz == len(points)
        order = np.random.default_rng(0).permutation(len(points))
        self.landmarks_, sample = points[order[: self.n_landmarks]], order[:_MOST_CALIBRATED]
        usual = np.median(self._space.pairwise_distance(self.landmarks_, self.landmarks_))
        self.reach_ = self.width * max(float(usual), 1e-6)
        size = len(self.landmarks_) + 1
        gram, goals = self.alpha * np.eye(size), np.zeros((size, membership.shape[1]))
        for rows in batches(len(points), size):
            values = self._kernel(points[rows])
            gram += values.T @ values
            goals += values.T @ membership[rows]
        inverse, values = linalg.inv(gram), self._kernel(points[sample])
        weights, leverages = inverse @ goals, np.sum(values @ inverse * values, axis=1)[:, None]
        unseen = (values @ weights - leverages * membership[sample].toarray()) / (1 - leverages)
        slope, shift = _calibration(unseen, membership[sample], self.exclusive_)
        self.weights_ = slope * weights
        self.weights_[-1] += shift

    def _kernel(self, points: np.ndarray) -> np.ndarray:
        distances = self._space.lifted_distance(self._space.lift(points), self.landmarks_)
        return np.column_stack([np.exp(-((distances / self.reach_) ** 2)), np.ones(len(points))])

    def _scores(self, points: np.ndarray) -> np.ndarray:
        parts = batches(len(points), len(self.weights_))
        return np.concatenate([self._kernel(points[rows]) @ self.weights_ for rows in parts])

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return probabilities_of(scores, self.exclusive_)


def _calibration(outputs: np.ndarray, membership: csr_array, exclusive: bool) -> np.ndarray:
    """Fit the slope and the shift. The slope is bounded, since a small sample may be separable."""

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        total, errors = cross_entropy(line[0] * outputs + line[1], membership, exclusive)
        return total / len(outputs), np.array([np.sum(errors * outputs), errors.sum()]) / len(
            outputs
        )

    return minimize(loss, [5.0, -2.5], jac=True, bounds=[(1, 15), (-20, 20)]).x
