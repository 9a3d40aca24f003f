"""Cross-validating classifiers of points, and choosing among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.metrics.ranking import hits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.classifier import PointClassifier
from hypergraph_xmc.points.logistic import HyperbolicLogisticRegression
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
}
BASELINE = "most_common"

_DEPTHS = 1, 3, 5
_INNER_FOLDS = 3


def new_classifier(method: str, geometry: Any) -> PointClassifier:
    """Return an unfitted classifier."""
    return (METHODS | {BASELINE: MostCommonClassifier})[method](geometry=geometry)


def deal_folds(membership: csr_array, count: int, random: Generator) -> np.ndarray:
    """Return each point's fold. Classes are dealt in turn, so each spreads as far as it can."""
    shuffled = random.permutation(membership.shape[0])
    order = shuffled[np.argsort(membership.argmax(axis=1)[shuffled], kind="stable")]
    return np.argsort(order) % count


def precisions(found: np.ndarray) -> dict[str, float]:
    """Turn the hits of `CrossValidation` into P@1, P@3 and P@5."""
    return {f"p@{k}": float(found[:, :k].sum(axis=1).mean() / k) for k in _DEPTHS}


def best_method(found: dict[str, np.ndarray]) -> str:
    """Return the method with the highest P@1."""
    return max(METHODS, key=lambda method: found[method][:, 0].mean())


@dataclass(frozen=True)
class CrossValidation:
    """Labelled points, split into folds."""

    points: np.ndarray
    membership: csr_array
    geometry: str
    folds: np.ndarray

    def hits(self, method: str, pool: Pool) -> np.ndarray:
        """Return whether each point's best classes are true, as ranked while it was held out."""
        found = np.zeros((len(self.points), min(max(_DEPTHS), self.membership.shape[1])), bool)

        def hold_out(fold: int) -> None:
            test = self.folds == fold
            classifier = new_classifier(method, self.geometry)
            classifier.fit(self.points[~test], self.membership[~test])
            ranking = classifier.rank(self.points[test], max(_DEPTHS))
            found[test] = hits(self.membership[test], ranking, max(_DEPTHS))

        pool.map(hold_out, np.unique(self.folds))
        return found

    def nested_hits(
        self, found: dict[str, np.ndarray], random: Generator, pool: Pool
    ) -> np.ndarray:
        """Take each fold's hits from the method that does best without that fold."""

        def choose(task: tuple[int, Generator]) -> str:
            rest = self.folds != task[0]
            if rest.sum() < 2:
                return next(iter(METHODS))
            membership = self.membership[rest]
            folds = deal_folds(membership, _INNER_FOLDS, task[1])
            inner = CrossValidation(self.points[rest], membership, self.geometry, folds)
            return best_method({method: inner.hits(method, Pool()) for method in METHODS})

        chosen = pool.map(choose, enumerate(random.spawn(self.folds.max() + 1)))
        by_fold = np.stack([found[method] for method in chosen])
        return by_fold[self.folds, np.arange(len(self.folds))]
