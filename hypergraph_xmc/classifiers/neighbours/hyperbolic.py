"""What the thesis's two classifiers in the ball share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.voting import usual_voters, votes
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.runtime.settings import (
    Count,
    Dimension,
    GeometryName,
    Members,
    Positive,
    Share,
    with_settings,
)
from hypergraph_xmc.search.neighbours import NeighbourSearch
from hypergraph_xmc.solvers.ridge import affine

LARGEST_RADIUS = 0.9


@dataclass(frozen=True, eq=False)
class Learner:
    """One member: its map of the features, and the points of training examples and labels."""

    weights: np.ndarray
    examples: np.ndarray
    labels: np.ndarray | None = None


def mapped(features: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """Return π(Θx), a linear map that is cut off at a radius (equation 5.4)."""
    return ball.project(affine(features, weights).astype(np.float64), LARGEST_RADIUS).astype(
        np.float32
    )


@with_settings
class BallClassifier(MultiLabelClassifier):
    """Maps examples into the ball, where the nearest training examples vote.

    Args:
        n_components, geometry: The space.
        n_estimators: The members whose votes are averaged.
        n_neighbors: The votes per member. None lets it grow with the examples per label.
        search: "exact", "clustered", or "auto", which clusters above 30,000 examples.
        epochs, learning_rate, dropout, device: As in `DSNC`, for the map.

    Attributes:
        learners_: The members.
    """

    n_components: Dimension = 128
    geometry: GeometryName = "poincare"
    n_estimators: Members = 6
    n_neighbors: Count | None = None
    search: Literal["auto", "exact", "clustered"] = "auto"
    epochs: Count = 10
    learning_rate: Positive = 0.3
    dropout: Share = 0.5
    device: str | None = None

    def _keep(self, learners: list[Learner], labels: sparse.csr_array) -> None:
        self.learners_, self.voters_ = learners, labels.copy()

    @cached_property
    def _searches(self) -> list[NeighbourSearch]:
        clustered = None if self.search == "auto" else self.search == "clustered"
        geometry = geometry_named(self.geometry)
        return [
            NeighbourSearch(learner.examples, geometry, clustered) for learner in self.learners_
        ]

    def _scores(self, queries: sparse.csr_array) -> np.ndarray:
        count = self.n_neighbors or usual_voters(self.voters_)
        nearest = [
            search.nearest(mapped(queries, learner.weights), count)
            for learner, search in zip(self.learners_, self._searches, strict=True)
        ]
        return votes(np.stack(nearest, axis=1), self.voters_)
