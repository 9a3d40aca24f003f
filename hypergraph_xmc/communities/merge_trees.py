"""`MergeTrees`: a merge tree for each search of an ensemble, and the cuts that they agree on."""

from functools import cached_property
from itertools import compress, cycle
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.consensus import agreement, connected, most_typical, plurality
from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.communities.ensemble import Ensemble, ensemble_of
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.communities.searching import may_subdivide, sharpened, subdivided
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.partitions import joined, of_groups
from hypergraph_xmc.embedding.linked import linked_adjacency
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain, moved
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.runtime import progress

# Communities are crisp if independent searches agree on them with this adjusted Rand index.
CRISP = 0.98
_MOST_COMPARED_NODES = 5000
_DEEP_TREES = 3
# Fine communities form larger groups only if the links between them reach this modularity.
_ARRANGED = 0.25
# Each replicate scales the axes by log-normal factors of this σ, to imitate another seed's
# embedding.
_STRETCH = 0.3
# Agreement among a few trees is noisy, so extra trees with milder scaling help to score the cuts.
_FURTHER_TREES, _GENTLE_STRETCH, _COMPARISONS_PER_TREE = 14, 0.15, 3
# A replicate's own communities stand in for any cut that has up to this many times their splits.
_LEEWAY = 1.3
# Each number of splits that is tried is this many times the last.
_STEP = 1.12
# There are many fine cuts, so one may score best by luck. To offset that, a cut's merit is divided
# by its number of splits to this power.
_THRIFT = 0.04
# Searches can share a mistake, so a cut that scores this share below the best is not used as the
# basis of a consensus.
_POORER = 0.05


class Tree(NamedTuple):
    """A merge tree: each node's starting group, and the merges in order, as pairs of groups."""

    groups: np.ndarray
    merges: np.ndarray

    def cut_groups(self, splits: int) -> np.ndarray:
        """Return each group's community after undoing up to `splits` of the last merges."""
        return joined(int(self.groups.max()) + 1, self.merges[: max(0, len(self.merges) - splits)])

    def cut(self, splits: int) -> np.ndarray:
        """Return each node's community."""
        return self.cut_groups(splits)[self.groups]


class MergeTrees:
    """A set of merge trees: one over an ensemble's fine communities, and one for each replicate.

    A cut is identified by its number of splits: the merges that are undone, starting from one
    community for each connected component. A cut is stable if the trees agree on it. A `brief`
    set judges that by fewer trees.
    """

    def __init__(
        self,
        ensemble: Ensemble,
        coordinates: np.ndarray,
        random: Generator,
        pool: Pool,
        *,
        brief: bool = False,
    ) -> None:
        self.ensemble, self.coordinates, self.pool = ensemble, coordinates, pool
        self._is_brief = brief or ensemble.network.is_large
        self._starts = [ensemble.fine, *ensemble.replicates]
        self._stretches = random.lognormal(0, _STRETCH, (len(self._starts), coordinates.shape[1]))
        self._stretches[0] = 1
        self._seed = random.integers(2**63)
        self._randoms = random.spawn(_DEEP_TREES)
        compared = np.flatnonzero(ensemble.is_divided | ~ensemble.is_divided.any())
        self._sample = random.permutation(compared)[:_MOST_COMPARED_NODES]
        self.roots = int(ensemble.components.max()) + 1
        self.fine_splits = int(ensemble.fine.max()) + 1 - self.roots

    @classmethod
    def of_points(
        cls,
        graph: Graph,
        embedding: Embedding,
        linked: np.ndarray,
        random: Generator,
        pool: Pool,
        *,
        brief: bool = False,
    ) -> Self:
        """Search the `linked` nodes' edges again, since a model keeps no ensemble."""
        with progress.stage("searching"):
            own = graph if np.array_equal(linked, graph.linked) else graph.subgraph(linked)
            ensemble = ensemble_of(linked_adjacency(own), random, pool, brief=brief)
        tangents = embedding.space.to_tangent(embedding.points[linked])
        return cls(ensemble, tangents, random, pool, brief=brief)

    @cached_property
    def _trees(self) -> list[Tree]:
        """The trees over fine communities. The first is the ensemble's own."""
        return self.pool.map(self._tree, zip(self._starts, self._stretches, strict=True))

    @cached_property
    def fine_network(self) -> Network:
        """The network that has a node for each fine community."""
        return self.ensemble.network.contracted(self.ensemble.fine)

    @cached_property
    def is_arranged(self) -> bool:
        """Whether the fine communities form larger groups, judged by the links between them."""
        between = Network.of_links(self.fine_network.links)
        parts = of_groups(self.ensemble.components, self.ensemble.fine)
        described = Description(between, parts, louvain(between, parts, self.random()))
        return bool(np.average(described.modularity, weights=described.volume) >= _ARRANGED)

    @cached_property
    def is_crisp(self) -> bool:
        """Whether the fine communities are crisp: all searches find nearly the same ones."""
        return self.stability(self.ensemble.fine, self.ensemble.replicates) >= CRISP

    @cached_property
    def subdivisions(self) -> list[np.ndarray]:
        """The communities within the fine ones, for the first few searches.

        Crisp communities are split only where that shortens the description. Others are split by
        modularity at a higher resolution.
        """
        network, components = self.ensemble[:2]
        if not may_subdivide(network, self.ensemble.fine, self.random()):
            return self._starts[:_DEEP_TREES]

        def split(number: int) -> np.ndarray:
            labels, random = self._starts[number], self._randoms[number]
            if self.is_crisp:
                return subdivided(network, labels, random)
            return sharpened(network, components, labels, random)

        return self.pool.map(split, range(_DEEP_TREES))

    @cached_property
    def _deep_trees(self) -> list[Tree]:
        nodes, subdivisions = np.arange(self.ensemble.network.size), self.subdivisions

        def grow(number: int) -> Tree:
            stages = subdivisions[number], self._starts[number]
            stretched = self.coordinates * self._stretches[number]
            return Tree(nodes, merge_tree(self.ensemble.network, stretched, nodes, stages))

        return self.pool.map(grow, range(_DEEP_TREES))

    def cut(self, splits: int) -> np.ndarray:
        """Return the cut of the ensemble's own tree that has exactly this number of splits."""
        return (self._trees if splits <= self.fine_splits else self._deep_trees)[0].cut(splits)

    def alternatives(self, splits: int) -> list[np.ndarray]:
        """Return the replicates' partitions that have about this number of splits."""
        if splits == self.fine_splits and self.ensemble.network.is_large:
            return self.ensemble.replicates
        if splits <= _LEEWAY * self.fine_splits:
            return [tree.cut(splits) for tree in self._trees[1:]]
        if abs(splits + self.roots - self.subdivisions[0].max() - 1) < (_LEEWAY - 1) / 2 * splits:
            return self.subdivisions[1:]
        return [tree.cut(splits) for tree in self._deep_trees[1:]]

    def consensus(self, splits: int) -> np.ndarray:
        """Return the consensus of all trees' cuts at this number of splits, made connected."""
        if splits == self.fine_splits:
            return self.ensemble.fine
        partitions = [self.cut(splits), *self.alternatives(splits)]
        whole = [labels for labels in partitions if labels.max() == partitions[0].max()]
        worths = np.array([self.ensemble.worth(labels) for labels in whole])
        whole = [*compress(whole, worths >= worths.max() - _POORER * abs(worths.max()))]
        typical = whole[most_typical([labels[self._sample] for labels in whole])]
        # The most typical cut votes twice, since it is the most reliable one.
        return self._refined(plurality(typical, partitions))

    def _refined(self, labels: np.ndarray) -> np.ndarray:
        """Move single nodes and connect each community, keeping the number of communities."""
        network, components = self.ensemble.network, self.ensemble.components
        objective = Description(network, components, labels).objective
        if self.ensemble.is_faint:
            objective = Objective.modularity(network, components)
        better = moved(network, labels, objective, self.random())
        return connected(network, components, better if better.max() == labels.max() else labels)

    @cached_property
    def merits(self) -> dict[int, float]:
        """The merit of some cuts, by number of splits: the trees' agreement times modularity."""
        groups, parts = self.fine_network, of_groups(self.ensemble.components, self.ensemble.fine)

        every_tree = self._trees + self._further_trees()

        def merit(splits: int) -> float:
            cuts = [tree.cut_groups(splits)[tree.groups[self._sample]] for tree in every_tree]
            agreements = [
                agreement(cut, other)
                for place, cut in enumerate(cuts)
                for other in cuts[place + 1 :][:_COMPARISONS_PER_TREE]
            ]
            described = Description(groups, parts, self._trees[0].cut_groups(splits))
            modularity = np.average(described.modularity, weights=described.volume)
            # The more communities a cut has, the more it is penalised for disagreement.
            steadiness = max(0, np.mean(agreements)) ** (1.5 + np.log(splits) / 2)
            return float(steadiness * modularity / splits**_THRIFT)

        tried = np.unique(np.ceil(_STEP ** np.arange(np.log(self.fine_splits + 1) / np.log(_STEP))))
        return {int(splits): merit(int(splits)) for splits in tried if splits < self.fine_splits}

    def random(self) -> Generator:
        """Return a new generator with a fixed seed, so that repeated calls give the same result."""
        return np.random.default_rng(self._seed)

    def stability(self, labels: np.ndarray, others: list[np.ndarray]) -> float:
        """Return the mean agreement of a partition with others, in components that are divided."""
        own = labels[self._sample]
        return float(np.mean([agreement(own, other[self._sample]) for other in others]))

    def _further_trees(self) -> list[Tree]:
        count = 0 if self._is_brief else _FURTHER_TREES
        stretches = self.random().lognormal(0, _GENTLE_STRETCH, (count, self.coordinates.shape[1]))
        return self.pool.map(self._tree, zip(cycle(self._starts), stretches))

    def _tree(self, start: tuple[np.ndarray, np.ndarray]) -> Tree:
        groups, stretch = start
        merges = merge_tree(self.ensemble.network, self.coordinates * stretch, groups)
        return Tree(groups, groups[merges])
