"""`PopularLabels`: the floor for every other classifier."""

from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.base import Best, MultiLabelClassifier
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.persistence.schema import integers, stored
from hypergraph_xmc.runtime.settings import with_settings


@stored("popular", order=integers("labels", below="labels"))
@with_settings
class PopularLabels(MultiLabelClassifier):
    """Gives every example the most frequent labels, with their shares of the training examples."""

    def _fit(self, *_: Any) -> None:
        self.order_ = np.argsort(-self.label_counts_, kind="stable").astype(np.int32)

    def _scores_per_example(self) -> int:
        return 0

    def _rank(self, queries: Rows, count: int) -> Best:
        labels = np.tile(self.order_[:count], (len(queries.bounds) - 1, 1))
        return labels, self.label_counts_[labels] / self.n_examples_
