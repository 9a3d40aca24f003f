"""Partitions from the embedding: each search's communities, merged into a tree by their points."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.consensus import connected
from hypergraph_xmc.communities.ensemble import Ensemble, Partition, Search
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import group_sums, joined
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import moved
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.runtime import progress

# All trees share one embedding. To imitate another seed's, each scales the axes by log-normal
# factors of this σ.
_STRETCH = 0.3
# The numbers of merges that the rungs leave undone. The points show a few large groups well, and
# the edges find the many small ones.
_SPLITS = 1, 2, 3, 4, 6, 9, 13, 20


class MergeTree(NamedTuple):
    """A partition to `start` from, and the order in which its communities merge."""

    start: np.ndarray
    merges: np.ndarray

    @classmethod
    def of(cls, network: Network, coordinates: np.ndarray, start: np.ndarray) -> Self:
        """Merge communities by the Euclidean `coordinates` of the nodes."""
        return cls(start, start[merge_tree(network, coordinates, start)])

    def cut(self, splits: int) -> np.ndarray:
        """Return each node's community after undoing up to `splits` of the last merges."""
        kept = self.merges[: max(0, len(self.merges) - splits)]
        return joined(int(self.start.max()) + 1, kept)[self.start]


def with_merge_trees(
    ladder: Ladder,
    coordinates: np.ndarray,
    random: Generator,
    pool: Pool,
    splits: Sequence[int] = (),
) -> Ladder:
    """Add rungs of cuts through each search's tree: the usual ones, and those of any `splits`."""
    searches, roots = ladder.ensemble.searches, ladder.ensemble.components.max() + 1
    most = min(search.partitions[0].communities.max() + 1 for search in searches) - roots
    counts = sorted(
        count for count in {*_SPLITS[:: ladder.ensemble.stride], *splits} if 0 < count <= most
    )

    def cuts(job: tuple[Search, Generator]) -> list[Partition]:
        (network, ((groups, finest), *_)), own = job
        stretch = own.lognormal(0, _STRETCH, coordinates.shape[1])
        # Small cells are purer than faint communities. A large graph's searches keep no cells.
        start = finest if ladder.ensemble.network.is_large else ladder.ensemble.cells
        tree = MergeTree.of(network, group_sums(coordinates, groups) * stretch, start)
        found = [tree.cut(count) for count in counts]
        if not network.is_large:
            components = tree.cut(0)
            found = [settled(network, components, labels, own) for labels in found]
        return [Partition(groups, labels) for labels in found]

    found = pool.map(cuts, zip(searches, random.spawn(len(searches)), strict=True))
    return ladder.with_rungs(zip(*found, strict=True), from_points=True)


def ladder_of_model(
    graph: Graph,
    embedding: Embedding,
    linked: np.ndarray,
    random: Generator,
    pool: Pool,
    splits: Sequence[int] = (),
) -> tuple[Ladder, np.ndarray]:
    """Search briefly, since a model keeps no ladder. Also return the `linked` nodes' points."""
    with progress.stage("searching"):
        own = graph if np.array_equal(linked, graph.linked) else graph.subgraph(linked)
        ladder = Ladder.of(Ensemble.of(Linked.of(own), random, pool, brief=True), random)
        coordinates = embedding.space.to_tangent(embedding.points[linked])
        return with_merge_trees(ladder, coordinates, random, pool, splits), coordinates


def settled(
    network: Network, components: np.ndarray, labels: np.ndarray, random: Generator
) -> np.ndarray:
    """Move nodes to where the planted partition has them likeliest, but let no community vanish."""
    resolution = PlantedPartition.of(network, labels).resolution
    better = moved(network, labels, Objective.modularity(network).at(resolution), random)
    return connected(network, components, better if better.max() == labels.max() else labels)
