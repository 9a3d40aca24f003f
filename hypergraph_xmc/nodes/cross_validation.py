"""Cross-validating classifiers of points, and choosing among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.metrics.ranking import hits
from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.hyperplanes import HyperbolicLogisticRegression, HyperbolicSVM
from hypergraph_xmc.points.kernel import KernelClassifier
from hypergraph_xmc.points.prototypes import (
    BarycenterClassifier,
    GaussianClassifier,
    MostCommonClassifier,
)

# In a tie, the earlier method wins.
METHODS: dict[str, type[PointClassifier]] = {
    "logistic": HyperbolicLogisticRegression,
    "gaussian": GaussianClassifier,
    "barycenter": BarycenterClassifier,
    "kernel": KernelClassifier,
}
BASELINE, WITH_FEATURES = "most_common", "features"
# Features have many more dimensions than points, and need a stronger penalty.
_C_WITH_FEATURES = 0.05

_DEPTHS = 1, 3, 5
_INNER_FOLDS = 3
# So many points tell two methods apart to within about half a percent.
_MOST_TO_CHOOSE_BY = 10_000


def new_classifier(method: str, geometry: Any) -> PointClassifier:
    """Return an unfitted classifier."""
    if method == WITH_FEATURES:
        return HyperbolicLogisticRegression(geometry="euclidean", C=_C_WITH_FEATURES)
    return (METHODS | {BASELINE: MostCommonClassifier, "svm": HyperbolicSVM})[method](
        geometry=geometry
    )


def deal_folds(membership: csr_array, count: int, random: Generator) -> np.ndarray:
    """Return each point's fold, stratified so that each class is spread over the folds."""
    shuffled = random.permutation(membership.shape[0])
    order = shuffled[np.argsort(membership.argmax(axis=1)[shuffled], kind="stable")]
    return np.argsort(order) % count


def precisions(found: np.ndarray) -> dict[str, float]:
    """Turn the hits of `CrossValidation` into P@1, P@3 and P@5."""
    return {f"p@{k}": float(found[:, :k].sum(axis=1).mean() / k) for k in _DEPTHS}


def best_method(found: dict[str, np.ndarray]) -> str:
    """Return the method with the highest P@1."""
    return max(
        (method for method in found if method != BASELINE),
        key=lambda method: found[method][:, 0].mean(),
    )


@dataclass(frozen=True)
class CrossValidation:
    """Labelled points, split into folds. With features, they also have `vectors`."""

    points: np.ndarray
    membership: csr_array
    geometry: str
    folds: np.ndarray
    vectors: np.ndarray | None = None

    def hits(self, method: str, pool: Pool) -> np.ndarray:
        """Return whether each point's top classes are true, as predicted while it was held out."""
        found = np.zeros((len(self.points), min(max(_DEPTHS), self.membership.shape[1])), bool)
        points = (
            self.vectors if method == WITH_FEATURES and self.vectors is not None else self.points
        )

        def hold_out(fold: int) -> None:
            test = self.folds == fold
            classifier = new_classifier(method, self.geometry)
            classifier.fit(points[~test], self.membership[~test])
            ranking = classifier.rank(points[test], max(_DEPTHS))
            found[test] = hits(self.membership[test], ranking, max(_DEPTHS))

        pool.map(hold_out, np.unique(self.folds))
        return found

    def nested_hits(
        self, found: dict[str, np.ndarray], random: Generator, pool: Pool
    ) -> np.ndarray:
        """Return the hits of nested cross-validation: each fold's method is chosen without it."""

        def choose(task: tuple[int, Generator]) -> str:
            rest = np.flatnonzero(self.folds != task[0])
            if len(rest) < 2:
                return next(iter(METHODS))
            if len(rest) > _MOST_TO_CHOOSE_BY:
                rest = task[1].choice(rest, _MOST_TO_CHOOSE_BY, replace=False)
            membership = self.membership[rest]
            folds = deal_folds(membership, _INNER_FOLDS, task[1])
            vectors = None if self.vectors is None else self.vectors[rest]
            inner = CrossValidation(self.points[rest], membership, self.geometry, folds, vectors)
            return best_method(
                {method: inner.hits(method, ALONE) for method in found if method != BASELINE}
            )

        chosen = pool.map(choose, enumerate(random.spawn(self.folds.max() + 1)))
        by_fold = np.stack([found[method] for method in chosen])
        return by_fold[self.folds, np.arange(len(self.folds))]
