"""Label filtering: the best labels as a maximum-inner-product search."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.geometry import flat
from hypergraph_xmc.geometry.neighbours import closest
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.runtime.setting_types import Count
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.hamming import SignIndex
from hypergraph_xmc.search.inner_products import Best, CellIndex, largest_products
from hypergraph_xmc.search.neighbours import cell_centres


@with_settings
class ProductClassifier(MultiLabelClassifier):
    """A classifier whose scores are inner products of a query vector and a label vector.

    The query vector ends in 1, so the last entry of a label vector is a bias. The best labels can
    be found by scoring all of them ("exact"), by clustering them into about √labels cells and
    scoring the best cells ("approximate"), or by locality-sensitive hashing ("lsh"). `search` and
    `probes` can be changed after fitting.
    """

    search: Literal["exact", "approximate", "lsh"] = setting(
        "exact",
        "Whether to score all labels, those in the best clusters, or those with similar hashes.",
    )
    probes: Count = setting(4, "An inexact search scores about `probes` × √labels labels.")

    gives_probabilities = False

    def _query_vectors(self, queries: csr_array) -> np.ndarray:
        raise NotImplementedError

    def _label_vectors(self) -> np.ndarray:
        raise NotImplementedError

    def _exact(self, queries: Rows, count: int) -> Best:
        return largest_products(self._ending_in_one(queries), self._label_vectors(), count)

    def _rank(self, queries: Rows, count: int) -> Best:
        if self.search == "exact":
            return self._exact(queries, count)
        return self._index.largest_products(self._ending_in_one(queries), count)

    def _ending_in_one(self, queries: Rows) -> np.ndarray:
        vectors = self._query_vectors(self._matrix(queries))
        return np.pad(vectors, ((0, 0), (0, 1)), constant_values=1)

    @cached_property
    def _index(self) -> CellIndex | SignIndex:
        """Index the label vectors by direction. The most frequent labels are always scored."""
        vectors = self._label_vectors()
        root = math.isqrt(len(vectors))
        commonest = np.argsort(-self.label_counts_, kind="stable")[: 4 * root]
        if self.search == "lsh":
            return SignIndex(vectors, commonest[: len(vectors) - 1], self.probes * root)
        directions = vectors[:, :-1] / norm(vectors[:, :-1].astype(np.float64))
        centres = cell_centres(directions, flat)
        cells = closest(flat.lift(directions), centres, flat)
        cells[commonest] = len(centres)
        keys = np.pad(centres / norm(centres), (0, 1))
        keys[-1, -1] = 1e9
        return CellIndex(vectors, cells, keys, self.probes + 1)
