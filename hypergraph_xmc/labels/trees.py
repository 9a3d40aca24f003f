"""Label trees by balanced splits, by Huffman's merges, or from a taxonomy."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import chain

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import LabelTree, Taxonomy, tree_of_parents
from hypergraph_xmc.data.matrices import entry_rows, without_diagonal
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.io.corpora.labelled import matrix_of_lists
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.balanced import equal_sizes, split_points, split_vectors

# A function that takes some labels and the sizes of the groups, and returns each label's group.
Splitter = Callable[[np.ndarray, np.ndarray, Generator], np.ndarray]
# A function that groups too many siblings into a subtree, given a unit vector for each of them.
Divider = Callable[[csr_array], LabelTree]

# A branch gets a node of its own once it has this share of the largest number of children.
_THICK_SHARE = 0.5
# A node's own centroid weighs less than that of its branch. This keeps related labels together when
# siblings are divided, and gives a position to labels without examples.
_OWN_WEIGHT = 0.5


def point_splitter(embedding: Embedding) -> Splitter:
    """Split by balanced K-means in the embedding's geometry."""
    space = embedding.space
    return lambda labels, sizes, random: split_points(embedding[labels], sizes, space, random)


def arc_splitter(angles: np.ndarray) -> Splitter:
    """Split the labels of a hyperbolic map into arcs of the circle."""

    def split(labels: np.ndarray, sizes: np.ndarray, _: Generator) -> np.ndarray:
        places = np.argsort(np.argsort(angles[labels] % (2 * np.pi), kind="stable"))
        return np.arange(len(sizes)).repeat(sizes)[places]

    return split


def halving(centroids: csr_array) -> Splitter:
    """Split by balanced spherical 2-means, again and again (Prabhu et al., 2018)."""

    def split(labels: np.ndarray, sizes: np.ndarray, random: Generator) -> np.ndarray:
        groups = np.zeros(len(labels), np.int64)
        half = len(sizes) // 2
        if half:
            halves = np.array([sizes[:half].sum(), sizes[half:].sum()])
            second = split_vectors(centroids[labels], halves, random) == 1
            groups[~second] = split(labels[~second], sizes[:half], random)
            groups[second] = half + split(labels[second], sizes[half:], random)
        return groups

    return split


def split_at_random(_: np.ndarray, sizes: np.ndarray, random: Generator) -> np.ndarray:
    """Assign the labels to groups of the given sizes at random."""
    return random.permutation(np.arange(len(sizes)).repeat(sizes))


def balanced_tree(
    count: int, split: Splitter, arity: int, leaf_size: int, random: Generator, pool: Pool
) -> LabelTree:
    """Split `count` labels from the root down, in as few levels as the arity allows."""

    def divide(job: tuple[np.ndarray, Generator]) -> list[np.ndarray]:
        labels = job[0]
        leaves = math.ceil(len(job[0]) / leaf_size)
        levels = next(depth for depth in range(1, 64) if arity**depth >= leaves)
        parts = next(parts for parts in range(2, arity + 1) if parts**levels >= leaves)
        sizes = equal_sizes(len(labels), parts)
        order = np.argsort(split(labels, sizes, job[1]), kind="stable")
        return np.split(labels[order], np.cumsum(sizes)[:-1])

    label_parents, inner_parents = np.full(count, count), [-1]
    level = {count: np.arange(count)}
    while level := {node: labels for node, labels in level.items() if len(labels) > leaf_size}:
        jobs = zip(level.values(), random.spawn(len(level)), strict=True)
        divided = zip(level, pool.map(divide, jobs), strict=True)
        level = {}
        for parent, groups in divided:
            for labels in (group for group in groups if len(group) > 1):
                node = label_parents[labels] = count + len(inner_parents)
                level[node] = labels
                inner_parents.append(parent)
    return tree_of_parents(np.concatenate([label_parents, inner_parents]), count)


def huffman_tree(totals: np.ndarray, arity: int) -> LabelTree:
    """Merge the least frequent nodes until one is left (Huffman, 1952)."""
    queue = sorted((total, label) for label, total in enumerate(totals.tolist()))
    parents = [-1] * len(queue)
    # The first merge takes fewer nodes, so that every later one takes exactly `arity`.
    size = min(len(queue), 2 + (len(queue) - 2) % (arity - 1))
    while size:
        merged = [heapq.heappop(queue) for _ in range(size)]
        for _, node in merged:
            parents[node] = len(parents)
        heapq.heappush(queue, (sum(total for total, _ in merged), len(parents)))
        parents.append(-1)
        size = arity if len(queue) > 1 else 0
    return tree_of_parents(np.array(parents), len(totals))


def taxonomy_tree(taxonomy: Taxonomy, fan_out: int) -> LabelTree:
    """Turn a taxonomy into a label tree with at most `fan_out` children per node.

    The taxonomy's roots go under one new root, and each inner label gets a leaf of its own.
    """
    count = len(taxonomy.names)
    families: dict[int, list[int]] = {}
    for label, parent in enumerate(taxonomy.parents.tolist()):
        families.setdefault(parent, []).append(label)
    node_of = {label: count + place for place, label in enumerate(families)}
    parents = [-1] * (count + len(families))
    for label, children in families.items():
        members = [label] * (label >= 0) + [node_of.get(child, child) for child in children]
        while len(members) > fan_out:
            groups = np.array_split(members, math.ceil(len(members) / fan_out))
            members = list(range(len(parents), len(parents) + len(groups)))
            parents += [-1] * len(groups)
            for node, group in zip(members, groups, strict=True):
                for member in group:
                    parents[member] = node
        for member in members:
            parents[member] = node_of[label]
    return tree_of_parents(np.array(parents), count).named(taxonomy.names)


def one_parent_each(parents: csr_array, centroids: csr_array, counts: np.ndarray) -> Taxonomy:
    """Reduce a graph of parents to a forest.

    A label with several parents keeps the one whose centroid, summed with those of its other
    children, is most similar to its own. Each cycle is broken by making its most frequent label a
    root.

    Args:
        parents: Labels × labels, with a 1 where the column is a parent of the row.
        centroids: Each label's features, in a row of length 1.
        counts: The number of examples of each label.
    """
    parents = without_diagonal(parents.copy())
    children, candidates = entry_rows(parents), parents.indices
    cosines = np.zeros(parents.nnz)
    if (has_choice := np.diff(parents.indptr)[children] > 1).any():
        own = centroids[children[has_choice]]
        families = centroids + parents.T @ centroids
        cosines[has_choice] = (unit_rows(families[candidates[has_choice]] - own) * own).sum(axis=1)
    best = np.lexsort((-cosines, children))[parents.indptr[:-1][np.diff(parents.indptr) > 0]]
    chosen = np.full(len(counts), -1)
    chosen[children[best]] = candidates[best]
    links = csr_array((np.ones(len(best)), (children[best], candidates[best])), parents.shape)
    _, groups = connected_components(links, connection="strong")
    by_count = np.argsort(-counts, kind="stable")
    tops = by_count[np.unique(groups[by_count], return_index=True)[1]]
    chosen[tops[np.bincount(groups) > 1]] = -1
    return Taxonomy(chosen)


def pruned_tree(taxonomy: Taxonomy, centroids: csr_array, most: int, divide: Divider) -> LabelTree:
    """Build a label tree bottom-up from a taxonomy, with at most `most` children per node.

    A small branch passes its labels on to its parent, which also collapses chains. Siblings that
    become too many are clustered by their centroids, and so are the labels that have no parent.
    """
    count = len(taxonomy.parents)
    growth = _Growth(centroids, divide)
    branches: dict[int, list[list[int]]] = defaultdict(list)
    for label in np.argsort(-taxonomy.depths, kind="stable").tolist():
        siblings = growth.at_most(most, [[label], *branches.pop(label, ())])
        is_thick = len(siblings) >= max(2, _THICK_SHARE * most)
        branches[taxonomy.parents[label]].append([growth.join(siblings)] if is_thick else siblings)
    tops = growth.at_most(most, branches[-1])
    if len(tops) > 1 or tops[0] < count:
        growth.join(tops)
    return tree_of_parents(np.array(growth.parents), count)


class _Growth:
    """A tree that is being built bottom-up: each node's parent so far, and the labels under it."""

    def __init__(self, centroids: csr_array, divide: Divider) -> None:
        self._centroids, self._divide = centroids, divide
        self.parents = [-1] * centroids.shape[0]
        self._labels = [[label] for label in range(centroids.shape[0])]

    def join(self, nodes: list[int]) -> int:
        """Put nodes under a new one, and return it."""
        for node in nodes:
            self.parents[node] = len(self.parents)
        self.parents.append(-1)
        self._labels.append(self._labels_under(nodes))
        return len(self.parents) - 1

    def at_most(self, most: int, branches: list[list[int]]) -> list[int]:
        """Return the nodes of all branches or, if they are too many, of groups of them."""
        nodes = list(chain.from_iterable(branches))
        if len(nodes) <= most:
            return nodes
        branch_of = np.arange(len(branches)).repeat(list(map(len, branches)))
        of_branch = self._vectors(branches)[branch_of]
        tree = self._divide(
            unit_rows(of_branch + _OWN_WEIGHT * self._vectors([[node] for node in nodes]))
        )

        def placed(place: int) -> list[int]:
            children = range(*tree.child_bounds[place : place + 2])
            leaves = ((child, tree.labels[child]) for child in children)
            return [self.join(placed(child)) if leaf < 0 else nodes[leaf] for child, leaf in leaves]

        return placed(0)

    def _labels_under(self, nodes: list[int]) -> list[int]:
        return [label for node in nodes for label in self._labels[node]]

    def _vectors(self, groups: list[list[int]]) -> csr_array:
        members = matrix_of_lists(list(map(self._labels_under, groups)), self._centroids.shape[0])
        return unit_rows(members @ self._centroids)
