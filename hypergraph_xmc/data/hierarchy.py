"""`Hierarchy`: communities within communities, as a tree of merges that can be cut anywhere."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hypergraph_xmc.data.packing import packed, splits_for
from hypergraph_xmc.data.partitions import by_size, joined, of_groups, root
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """A dendrogram of a graph's nodes, with a few of its cuts selected as levels of communities.

    The merges lead from single nodes up to whole connected components. Every cut gives each node a
    community number, with 0 for the largest community and −1 for an isolated node.

    Attributes:
        merges: The merges in order. Each row holds one node from each of the two merged groups.
        linked: Whether each node has an edge.
        roots: The number of groups that are left after all merges.
        levels: The number of communities at each level, coarsest first. The levels are nested.
        splits: How many of the last merges each level leaves undone.
        default: The level that the fit chose, counting from 1.
        rule: A sentence that says why it chose that level.
        modularities: Each level's modularity.
        savings: The bits per node by which each level shortens the description of the graph.
        stabilities: Each level's agreement with independent searches, as an adjusted Rand index.
        supports: Each level's weighted agreement with all the partitions that the fit found. It is
            None in a model that was saved without them.

    Example:
        >>> import hypergraph_xmc as hx
        >>> hierarchy = hx.CommunityEmbedding(random_state=0).fit("karate").hierarchy_
        >>> communities = hierarchy.cut(3)
        >>> len(communities), sorted(set(communities.tolist()))
        (34, [0, 1, 2])
    """

    merges: np.ndarray
    linked: np.ndarray
    roots: int
    levels: tuple[int, ...]
    splits: tuple[int, ...]
    default: int
    rule: str
    modularities: np.ndarray
    savings: np.ndarray
    stabilities: np.ndarray
    supports: np.ndarray | None = None

    def __post_init__(self) -> None:
        is_forest = self.linked[self.merges].all() and (
            self._pieces_after(0).max() + 1 == self.linked.sum() - len(self.merges) == self.roots
        )
        pairs = zip(self.levels, self.splits, strict=True)
        fit = all(
            0 <= splits <= len(self.merges) and 1 <= count <= self.roots + splits
            for count, splits in pairs
        )
        if not (is_forest and fit and 1 <= self.default <= len(self.levels)):
            raise InputError("The merges and the levels of a hierarchy do not fit together.")

    def level(self, number: int) -> np.ndarray:
        """Return each node's community at a level. Level 1 is the coarsest."""
        if check_integer("level", number, 1) > len(self.levels):
            raise InputError(f"There is no level {number}. The finest is level {len(self.levels)}.")
        return self._labels(self.splits[number - 1], self.levels[number - 1])

    def cut(self, count: int) -> np.ndarray:
        """Return each node's community when there are exactly `count` of them."""
        check_count(check_integer("The number of communities", count, 1), int(self.linked.sum()))
        if count in self.levels:
            return self.level(1 + self.levels.index(count))
        usual = max(self.levels[self.default - 1], self.roots + self.splits[self.default - 1])
        return self._labels(
            splits_for(count, self._pieces_after, usual, self.roots + self.splits[-1]), count
        )

    def capped(self, max_size: int) -> np.ndarray:
        """Return the largest groups of the tree that have at most `max_size` nodes."""
        kept = self.merges[self.sizes <= check_integer("max_size", max_size, 1)]
        return self._of_all_nodes(self._joined(kept))

    def level_of(self, labels: np.ndarray) -> int | None:
        """Return the number of the level that equals the partition `labels`, or None."""
        if (count := labels.max() + 1) not in self.levels:
            return None
        number = 1 + self.levels.index(count)
        return number if np.array_equal(self.level(number), labels) else None

    def splits_of(self, labels: np.ndarray) -> int:
        """Return how many merges a cut leaves undone."""
        return int(np.sum(labels[self.merges[:, 0]] != labels[self.merges[:, 1]]))

    def parents(self, labels: np.ndarray) -> np.ndarray:
        """Return each community's parent in the nearest coarser level, or −1 if there is none."""
        groups = labels[self.linked]
        for number in range(len(self.levels), 0, -1):
            outer = self.level(number)[self.linked]
            parents = of_groups(outer, groups)
            if outer.max() < groups.max() and np.array_equal(parents[groups], outer):
                return parents
        return np.full(groups.max() + 1, -1)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in the group that each merge makes."""
        sizes, nodes = np.empty(len(self.merges), np.int64), len(self.linked)
        _group_sizes(
            np.array(self.merges, np.int64), np.arange(nodes), np.ones(nodes, np.int64), sizes
        )
        return sizes

    def grown(self, hosts: np.ndarray) -> Self:
        """Return the hierarchy with new nodes appended.

        Each new node first merges with its node in `hosts`. A host of −1 leaves it isolated.
        """
        new = np.stack([len(self.linked) + np.arange(len(hosts)), hosts], axis=1)[hosts >= 0]
        merges = np.concatenate([new, self.merges]).astype(self.merges.dtype)
        return replace(self, merges=merges, linked=np.append(self.linked, hosts >= 0))

    def _joined(self, merges: np.ndarray) -> np.ndarray:
        return joined(int(self.linked.sum()), (np.cumsum(self.linked) - 1)[merges])

    def _pieces_after(self, splits: int) -> np.ndarray:
        return self._joined(self.merges[: len(self.merges) - splits])

    def _labels(self, splits: int, count: int) -> np.ndarray:
        return self._of_all_nodes(packed(self._pieces_after(splits), self._pieces_after(0), count))

    def _of_all_nodes(self, labels: np.ndarray) -> np.ndarray:
        result = np.full(len(self.linked), -1)
        result[self.linked] = by_size(labels)
        return result

    def __repr__(self) -> str:
        return f"Hierarchy(levels={self.levels}, default={self.default})"


def check_count(count: int, linked: int) -> None:
    """Refuse more communities than there are nodes with an edge."""
    if count > linked:
        raise InputError(
            f"{count:,} communities were asked for, but only {linked:,} nodes have an edge. "
            "Ask for fewer."
        )


@kernel
def _group_sizes(
    merges: np.ndarray, parents: np.ndarray, members: np.ndarray, sizes: np.ndarray
) -> None:
    for number in range(len(merges)):
        first, second = root(parents, merges[number, 0]), root(parents, merges[number, 1])
        parents[second] = first
        members[first] += members[second]
        sizes[number] = members[first]
