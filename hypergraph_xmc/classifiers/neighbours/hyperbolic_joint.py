"""`HyperbolicJoint`."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import softmax

from hypergraph_xmc.classifiers.neighbours.hyperbolic import BallClassifier, mapped
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import part, stored
from hypergraph_xmc.runtime.setting_types import Count, Positive, Share
from hypergraph_xmc.runtime.settings import setting, with_settings


@stored(
    "hyperbolic-joint",
    embedding=part(Embedding, "dimensions", points="labels"),
    rule=lambda model: all(learner.labels is not None for learner in model.learners_),
)
@with_settings
class HyperbolicJoint(BallClassifier):
    """Labels and examples in one ball, each example near its labels (Gerald 2020, section 5.2).

    It departs from the thesis in using AdaGrad and dropout, in cutting the ball off at radius 0.9,
    in taking a batch's other labels as negatives too, and in letting nearer neighbours weigh more.

    `decoding` can be changed after fitting. The scores of the nearest labels are not probabilities.

    Attributes:
        embedding_: The first member's `Embedding` of the labels.
    """

    decoding: Literal["neighbors", "labels"] = setting(
        "neighbors", "Whether the nearest examples vote, or the nearest labels win."
    )
    sharpness: Positive = setting(6.0, "α, the factor on distances in the softmax.")
    n_neighbors: Count | None = 20
    learning_rate: Positive = 0.6
    dropout: Share = 0.4

    @property
    def gives_probabilities(self) -> bool:  # type: ignore[override]
        """Whether scores are probabilities."""
        return self.decoding == "neighbors"

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.neighbours.ball_training import train_joint

        train = partial(train_joint, self.get_params(), features, labels)
        self._keep(pool.distribute("training", train, random.spawn(self.n_estimators)), labels)
        points = np.asarray(self.learners_[0].labels)
        self.embedding_ = Embedding(points, self.label_names_, self.geometry)

    def _scores(self, queries: csr_array) -> np.ndarray:
        if self.decoding == "neighbors":
            return super()._scores(queries)
        space = geometry_named(self.geometry)
        sharpness = self.sharpness * space.STRETCH
        distances = (
            space.lifted_distance(space.lift(mapped(queries, one.weights)), np.asarray(one.labels))
            for one in self.learners_
        )
        return np.mean([softmax(-sharpness * part, axis=1) for part in distances], axis=0)
