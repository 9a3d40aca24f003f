"""The base class of the classifiers of points, for exclusive or overlapping classes."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import mask, plain, stored, values
from hypergraph_xmc.points.base import PointEstimator
from hypergraph_xmc.points.expectation_maximisation import normalise
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError


@stored(classes=values("classes"), observed=mask("classes", true="seen"), overlapping=plain(bool))
class PointClassifier(ClassifierMixin, PointEstimator):
    """A classifier of points. A subclass fits and scores the classes that have a member.

    Attributes:
        classes_: The classes: the labels of y, the names of a `Truth`, or column numbers.
        overlapping_: Whether predictions are a 0/1 matrix, as y was, and not one label each.
        observed_: Whether each class had a member. One that had none has probability 0.
    """

    def _fit(self, points: np.ndarray, membership: csr_array) -> None:
        raise NotImplementedError

    def _scores(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return normalise(scores)[0]

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from points X and y: one label each, a points × classes 0/1 matrix, or a `Truth`.

        Points that have no class are ignored.
        """
        points = self._points(X, fitting=True)
        membership = self._membership(y)
        if membership.shape[0] != len(points):
            raise InputError(
                f"There are {len(points):,} points but {membership.shape[0]:,} rows in y."
            )
        if not membership.nnz:
            raise InputError("No point has a class, so there is nothing to learn from.")
        known, self.observed_ = np.diff(membership.indptr) > 0, membership.sum(axis=0) > 0
        with open_pool(1):
            self._fit(points[known], membership[known][:, self.observed_].astype(np.float64))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each class for each point."""
        points = self._points(X)
        probabilities = np.zeros((len(points), len(self.classes_)))
        probabilities[:, self.observed_] = self._probabilities(self._scores(points))
        return probabilities

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score, or for two exclusive classes the second minus the first."""
        points = self._points(X)
        scores = np.full((len(points), len(self.classes_)), np.finfo(np.float32).min, np.float64)
        scores[:, self.observed_] = self._scores(points)
        return np.diff(scores)[:, 0] if scores.shape[1] == 2 and not self.overlapping_ else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return each point's most probable class.

        If classes overlap, return a 0/1 matrix that marks that class and all others above ½.
        """
        probabilities = self.predict_proba(X)
        best = probabilities.argmax(axis=1)
        if not self.overlapping_:
            return self.classes_[best]
        chosen = (probabilities > 0.5) | (best[:, None] == np.arange(len(self.classes_)))
        return chosen.astype(int)

    def rank(self, X: Any, top_k: int = 5) -> Ranking:
        """Return each point's most probable classes, as positions in `classes_`."""
        probabilities = self.predict_proba(X)
        top_k = check_integer("top_k", top_k, 1)
        return Ranking.of_scores(probabilities, top_k, tuple(map(str, self.classes_)))

    def _membership(self, y: Any) -> csr_array:
        if y is None:
            raise InputError("A classifier requires y to be passed, but the target y is None.")
        if isinstance(y, Truth):
            self.classes_ = np.array(y.names, dtype=object)
            self.overlapping_ = y.overlapping
            return y.membership
        y = y if sparse.issparse(y) else np.asarray(y)
        self.overlapping_ = sparse.issparse(y) or (y.ndim == 2 and y.shape[1] > 1)
        if self.overlapping_:
            self.classes_ = np.arange(y.shape[1])
            return binary(y, "class membership")
        y = column_or_1d(y, warn=True)
        with np.errstate(invalid="ignore"):
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return csr_array(one_hot(codes, len(self.classes_)).T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
