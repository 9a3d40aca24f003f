"""What the one-vs-all classifiers share."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.filtering import ProductClassifier
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.persistence.schema import floats, matrix, stored
from hypergraph_xmc.runtime.errors import warn
from hypergraph_xmc.search.inner_products import Best, largest_entries

_MOST_DENSE_WEIGHTS = 1 << 27
# A batch of queries is dense too, and so are the planes of hashing. Each has this many rows.
_FEWEST_DENSE_ROWS = 256


@stored(weights=matrix("features", "labels"), biases=floats("labels"))
class OneVsAll(ProductClassifier):
    """A classifier with one sparse linear model per label, whose scores are margins.

    Exact search reads only the weights of the features that occur in the query.

    Attributes:
        weights_: Features × labels.
        biases_: One per label.
    """

    weights_: csr_array
    biases_: np.ndarray

    def _rank(self, queries: Rows, count: int) -> Best:
        if self.search == "exact" or not self._fits_an_index:
            return self._exact(queries, count)
        return super()._rank(queries, count)

    @cached_property
    def _fits_an_index(self) -> bool:
        features, labels = self.weights_.shape
        fits = features * max(labels, _FEWEST_DENSE_ROWS) <= _MOST_DENSE_WEIGHTS
        if not fits:
            warn(
                f"The search {self.search!r} holds the weights densely, and {features:,} "
                f"features × {labels:,} labels are too many. The exact search is used instead."
            )
        return fits

    def _exact(self, queries: Rows, count: int) -> Best:
        margins = (self._matrix(queries) @ self.weights_).toarray() + self.biases_
        return largest_entries(margins, count)

    def _query_vectors(self, queries: csr_array) -> np.ndarray:
        return queries.toarray()

    def _label_vectors(self) -> np.ndarray:
        return np.hstack([self.weights_.T.toarray(), self.biases_[:, None]])
