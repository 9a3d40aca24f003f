"""Label trees by balanced splits, by Huffman's merges, or from a taxonomy."""

import heapq
import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import LabelTree, tree_of_parents
from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.balanced import equal_sizes, split_points, split_vectors

# A function that takes some labels and the sizes of the groups, and returns each label's group.
Splitter = Callable[[np.ndarray, np.ndarray, Generator], np.ndarray]


def point_splitter(embedding: Embedding) -> Splitter:
    """Split by balanced K-means in the embedding's geometry."""
    space = embedding.space
    return lambda labels, sizes, random: split_points(embedding[labels], sizes, space, random)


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
