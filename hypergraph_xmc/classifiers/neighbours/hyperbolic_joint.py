"""`HyperbolicJoint`."""

from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import softmax

from hypergraph_xmc.classifiers.neighbours.hyperbolic import BallClassifier, mapped
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.settings import Count, Positive, Share, with_settings


@with_settings
class HyperbolicJoint(BallClassifier):
    """Labels and examples in one ball, each example near its labels (Gerald 2020, section 5.2).

    It departs from the thesis in using AdaGrad and dropout, in cutting the ball off at radius 0.9,
    in taking a batch's other labels as negatives too, and in letting nearer neighbours weigh more.

    Args:
        decoding: "neighbors" for votes, or "labels" for the nearest labels, whose scores are not
            probabilities. It can be changed after fitting.
        sharpness: α, the factor on distances in the softmax.

    Attributes:
        embedding_: The first member's `Embedding` of the labels.
    """

    decoding: Literal["neighbors", "labels"] = "neighbors"
    sharpness: Positive = 6.0
    n_neighbors: Count | None = 20
    learning_rate: Positive = 0.6
    dropout: Share = 0.4

    @property
    def gives_probabilities(self) -> bool:  # type: ignore[override]
        """Whether scores are probabilities."""
        return self.decoding == "neighbors"

    def _fit(
        self,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        random: np.random.Generator,
        pool: Pool,
    ) -> None:
        from hypergraph_xmc.classifiers.neighbours.ball_training import train_joint

        train = partial(train_joint, self.get_params(), features, labels)
        self._keep(pool.distribute("training", train, random.spawn(self.n_estimators)), labels)
        self.embedding_ = Embedding(
            np.asarray(self.learners_[0].labels), self.label_names_, self.geometry
        )

    def _scores(self, queries: sparse.csr_array) -> np.ndarray:
        if self.decoding == "neighbors":
            return super()._scores(queries)
        space = geometry_named(self.geometry)
        sharpness = self.sharpness * (1 if self.geometry == "poincare" else 4)
        distances = (
            space.lifted_distance(space.lift(mapped(queries, one.weights)), np.asarray(one.labels))
            for one in self.learners_
        )
        return np.mean([softmax(-sharpness * part, axis=1) for part in distances], axis=0)
