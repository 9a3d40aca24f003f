"""`CompressedSensing`."""

import math

import numpy as np
from numpy.random import Generator
from scipy import linalg
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.ridge import Ridge, affine


@stored(
    "compressed-sensing", sensors=floats("labels", "rank"), weights=floats("features+1", "rank")
)
@with_settings
class CompressedSensing(MultiLabelClassifier):
    """Regresses on random measurements of the labels, and recovers these (Hsu et al., 2009).

    Recovery is by orthogonal matching pursuit. Beyond the paper, labels that it does not pick are
    ranked by their correlation with its residual.
    """

    n_components: Dimension = setting(
        512, "The measurements, which are cut to the number of labels."
    )
    alpha: Positive = setting(2.0, "The weight of the L2 penalty.")
    n_nonzero: Count | None = setting(
        None, "The labels to recover. By default, twice as many as an example has, and 5 more."
    )

    gives_probabilities = False

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        count = labels.shape[1]
        with progress.stage("training"):
            shape = count, min(self.n_components, count)
            sensors = linalg.qr(random.standard_normal(shape, np.float32), mode="economic")[0]
            lengths = linalg.norm(sensors, axis=1, keepdims=True)
            self.sensors_ = np.ascontiguousarray(sensors / lengths)
            self.weights_ = Ridge(features, self.alpha, pool).solve(labels @ self.sensors_)

    def _scores(self, queries: csr_array) -> np.ndarray:
        steps = self.n_nonzero or 5 + math.ceil(2 * self._labels_per_example)
        steps = min(steps, max(1, self.sensors_.shape[1] // 4))
        return matching_pursuit(affine(queries, self.weights_), self.sensors_, steps)


def matching_pursuit(measured: np.ndarray, sensors: np.ndarray, steps: int) -> np.ndarray:
    """Explain each row by `steps` unit rows of `sensors`, and add the residual's correlations."""
    rows = np.arange(len(measured))[:, None]
    picked = np.empty((len(measured), 0), int)
    correlations = measured @ sensors.T
    for step in range(steps):
        correlations[rows, picked] = -np.inf
        picked = np.column_stack([picked, correlations.argmax(axis=1)])
        basis = sensors[picked]
        gram = basis @ basis.mT + 1e-6 * np.eye(step + 1, dtype=np.float32)
        amounts = np.linalg.solve(gram, basis @ measured[:, :, None])
        correlations = (measured - (amounts.mT @ basis)[:, 0]) @ sensors.T
    correlations[rows, picked] = amounts[:, :, 0]
    return correlations
