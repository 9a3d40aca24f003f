"""What SLEEC and AnnexML share: parts of the training set, each with an embedding of its own."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.voting import usual_voters, votes
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.geometry.vectors import norm
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import each, floats, integers, matrix, part, stored
from hypergraph_xmc.points.balanced import equal_sizes, split_vectors
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Members
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import largest_products
from hypergraph_xmc.solvers.ridge import affine, with_constant


@stored(
    "part",
    examples=integers("members", below="examples"),
    weights=matrix("features+1", "dimensions"),
    points=floats("members", "dimensions"),
)
@dataclass(frozen=True, eq=False)
class Part:
    """One part: its training examples, its affine map, and the examples' points of length 1."""

    examples: np.ndarray
    weights: csr_array
    points: np.ndarray


@stored(
    "partition",
    router=floats("features+1", "parts"),
    parts=each(part(Part, "features", "examples"), "parts"),
)
@dataclass(frozen=True, eq=False)
class Partition:
    """One member of the ensemble. An example goes to the part whose `router` column scores best."""

    router: np.ndarray
    parts: list[Part]


def directions(features: csr_array, weights: csr_array) -> np.ndarray:
    """Map examples by `weights`, and scale their points to length 1."""
    points = (with_constant(features) @ weights).toarray().astype(np.float64)
    return (points / norm(points)).astype(np.float32)


def kmeans_router(features: csr_array, count: int, random: Generator) -> np.ndarray:
    """Return the unit centres of spherical K-means as columns, above a row of zero biases."""
    groups = split_vectors(features, equal_sizes(features.shape[0], count), random)
    centres = (one_hot(groups, count) @ features).toarray()
    return np.pad((centres / norm(centres)).T, ((0, 1), (0, 0))).astype(np.float32)


@stored(
    partitions=each(part(Partition, "features", "examples")), voters=matrix("examples", "labels")
)
@with_settings
class PartitionedClassifier(MultiLabelClassifier):
    """Sends an example to a part, where the training examples of highest cosine vote.

    Attributes:
        partitions_: The members of the ensemble.
    """

    n_components: Dimension = setting(100, "The dimension of each part's embedding.")
    n_estimators: Members = setting(6, "The number of partitions, whose votes are averaged.")
    part_size: Count = setting(6000, "About how many examples a part holds.")
    label_neighbors: Count = setting(
        25,
        "The number of examples with the most similar labels that each example should stay near.",
    )
    n_neighbors: Count | None = setting(
        None,
        "The number of neighbours per member. By default it grows with the examples per label.",
    )

    def _router(
        self, features: csr_array, labels: csr_array, count: int, random: Generator, pool: Pool
    ) -> np.ndarray:
        return kmeans_router(features, count, random)

    def _map(
        self, features: csr_array, labels: csr_array, random: Generator, pool: Pool
    ) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        task = partial(self._partition, features, labels)
        self.partitions_ = pool.members("training", task, random.spawn(self.n_estimators))
        self.voters_ = labels.copy()

    def _partition(
        self, features: csr_array, labels: csr_array, random: Generator, pool: Pool
    ) -> Partition:
        count = math.ceil(features.shape[0] / self.part_size)
        router = self._router(features, labels, count, random, pool)
        used, groups = np.unique(affine(features, router).argmax(axis=1), return_inverse=True)
        parts = []
        for examples in (np.flatnonzero(groups == group) for group in range(len(used))):
            own = features[examples]
            columns = np.unique(own.indices)
            found = sparse.coo_array(self._map(own[:, columns], labels[examples], random, pool))
            places = np.append(columns, features.shape[1]).astype(np.int32)[found.row], found.col
            weights = csr_array((found.data, places), (features.shape[1] + 1, found.shape[1]))
            parts.append(Part(examples, weights, directions(own, weights)))
        return Partition(np.ascontiguousarray(router[:, used]), parts)

    def _scores(self, queries: csr_array) -> np.ndarray:
        voters = self.n_neighbors or usual_voters(self.voters_)
        nearest = np.full((queries.shape[0], len(self.partitions_), voters), -1)
        for member, partition in enumerate(self.partitions_):
            groups = affine(queries, partition.router).argmax(axis=1)
            for group in np.unique(groups):
                chosen = partition.parts[group]
                rows = groups == group
                count = min(voters, len(chosen.examples))
                points = directions(queries[rows], chosen.weights)
                found = largest_products(points, chosen.points, count)[0]
                nearest[rows, member, :count] = chosen.examples[found]
        return votes(nearest, self.voters_)
