"""`PopularLabels`: the baseline that every other classifier should beat."""

from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.persistence.schema import integers, stored
from hypergraph_xmc.runtime.settings import with_settings
from hypergraph_xmc.search.inner_products import Best


@stored("popular", order=integers("labels", below="labels"))
@with_settings
class PopularLabels(MultiLabelClassifier):
    """Predicts the most frequent training labels for every example, whatever its features are.

    A label's score is the share of the training examples that have it.

    Example:
        >>> texts = ["red wine", "rye bread", "white bread", "green olives"]
        >>> model = PopularLabels().fit(texts, ["drink", "food", "food", "food"])
        >>> model.rank("red wine").named()
        [[('food', 0.75), ('drink', 0.25)]]
    """

    def _fit(self, *_: Any) -> None:
        self.order_ = np.argsort(-self.label_counts_, kind="stable").astype(np.int32)

    def _scores_per_example(self) -> int:
        return 0

    def _rank(self, queries: Rows, count: int) -> Best:
        labels = np.tile(self.order_[:count], (len(queries.bounds) - 1, 1))
        return labels, self.label_counts_[labels] / self.n_examples_
