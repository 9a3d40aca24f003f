"""`ExampleTree`: growing one as FastXML does, and finding a query's leaf.

A split has two stages. First, each example is assigned to the side, −1 or +1, whose label ranking
gives it the higher nDCG. Then an L1-regularised logistic regression, the separator, is fitted by
coordinate descent to predict these sides from the features.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.rows import Rows, matrix_of, rows_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.persistence.schema import integers, matrix, stored
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.search.sparse_products import largest_per_row

_RANKING_ROUNDS = 8
_PASSES = 6
_LONGEST_STEP = 2.0
_LABELS_PER_LEAF = 50
_DEEPEST = 100


class Work(NamedTuple):
    """Working arrays for one tree. `gains`, `sizes` and `weights` are all zero between uses."""

    sides: np.ndarray
    margins: np.ndarray
    errors: np.ndarray
    gains: np.ndarray
    ranked_gains: np.ndarray
    ranked_labels: np.ndarray
    discounts: np.ndarray
    sizes: np.ndarray
    used: np.ndarray
    weights: np.ndarray
    columns: Rows


def _allocate_work(examples: int, features: int, labels: int, entries: int) -> Work:
    """Allocate for a training set of this size."""
    bounds = np.empty(features + 1, np.uint64)
    columns = Rows(bounds, np.empty(entries, np.uint32), np.empty(entries, "f4"))
    return Work(
        sides=np.empty(examples),
        margins=np.empty(examples),
        errors=np.empty(examples),
        gains=np.zeros(labels, np.float32),
        ranked_gains=np.empty(labels, np.float32),
        ranked_labels=np.empty(labels, np.int32),
        discounts=1 / np.log2(np.arange(labels, dtype=np.float32) + 2),
        sizes=np.zeros(features, np.int64),
        used=np.empty(features, np.int64),
        weights=np.zeros(features),
        columns=columns,
    )


@inline
def _add_ndcg(labels: Rows, rows: np.ndarray, side: float, work: Work) -> None:
    """Rank the labels of one side, and add `side` × each example's nDCG to its margin.

    After a call for each side, the sign of a margin tells which ranking suits the example better.
    """
    count = 0
    for place, row in enumerate(rows):
        start, stop = labels.bounds[row], labels.bounds[row + 1]
        for entry in range(start, stop if work.sides[place] == side else start):
            label = labels.columns[entry]
            if work.gains[label] == 0:
                work.ranked_labels[count], count = label, count + 1
            work.gains[label] += labels.values[entry]
    gains, ranked = work.ranked_gains[:count], work.ranked_labels[:count]
    for place, label in enumerate(ranked):
        gains[place] = work.gains[label]
    heap.arrange(gains, ranked)
    heap.sort_best_first(gains, ranked)
    # Labels that this side lacks all tie at the next rank. The others store their discount relative
    # to that rank, so that the absent ones can stay at 0.
    floor = work.discounts[min(count, len(work.discounts) - 1)]
    for place, label in enumerate(ranked):
        work.gains[label] = work.discounts[place] - floor
    for place, row in enumerate(rows):
        for entry in range(labels.bounds[row], labels.bounds[row + 1]):
            discount = floor + work.gains[labels.columns[entry]]
            work.margins[place] += side * labels.values[entry] * (discount)
    for label in ranked:
        work.gains[label] = 0


@inline
def _choose_sides(labels: Rows, rows: np.ndarray, seed: np.uint64, work: Work) -> None:
    for place, row in enumerate(rows):
        work.sides[place] = 1.0 if random_bits(seed, row) & np.uint64(1) else -1.0
    for _ in range(_RANKING_ROUNDS):
        work.margins[: len(rows)], moved = 0, 0
        for side in (-1.0, 1.0):
            _add_ndcg(labels, rows, side, work)
        for place in range(len(rows)):
            if work.margins[place] * work.sides[place] < 0:
                work.sides[place] = -work.sides[place]
                moved = moved + 1
        if moved <= len(rows) // 100:
            break


@inline
def _transpose(features: Rows, rows: np.ndarray, work: Work) -> int:
    """Store the node's examples by feature in `work.columns`, and return the number of features.

    Only features that occur are listed, and each value is multiplied by its example's side.
    """
    count, columns = 0, work.columns
    for row in rows:
        for feature in features.columns[features.bounds[row] : features.bounds[row + 1]]:
            if work.sizes[feature] == 0:
                work.used[count], count = feature, count + 1
            work.sizes[feature] += 1
    columns.bounds[0] = 0
    for number, feature in enumerate(work.used[:count]):
        columns.bounds[number + 1] = columns.bounds[number] + np.uint64(work.sizes[feature])
        work.sizes[feature] = columns.bounds[number]
    for place, row in enumerate(rows):
        for entry in range(features.bounds[row], features.bounds[row + 1]):
            at = work.sizes[features.columns[entry]]
            columns.columns[at] = place
            columns.values[at] = work.sides[place] * features.values[entry]
            work.sizes[features.columns[entry]] += 1
    for feature in work.used[:count]:
        work.sizes[feature] = 0
    return count


@inline
def _newton_step(work: Work, number: int, cost: float) -> None:
    """Take a proximal Newton step on one weight, to minimise |w|₁ + C Σ log(1 + exp(−margin))."""
    columns = work.columns
    weight = work.weights[number]
    entries = range(columns.bounds[number], columns.bounds[number + 1])
    slope = 0.0
    curve = 1e-9
    for entry in entries:
        error, value = work.errors[columns.columns[entry]], columns.values[entry]
        slope += cost * error * value
        curve += cost * error * (1 - error) * value * value
    free = weight + slope / curve
    step = free - min(max(free, -1 / curve), 1 / curve) - weight
    if abs(step) > 1e-3 or (step != 0 and step == -weight):
        step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        work.weights[number] += step
        for entry in entries:
            place = columns.columns[entry]
            work.margins[place] += step * columns.values[entry]
            work.errors[place] = 1 / (1 + math.exp(np.float32(work.margins[place])))


@kernel
def _split_level(
    features: Rows,
    labels: Rows,
    order: np.ndarray,
    spans: np.ndarray,
    cost: float,
    seed: np.uint64,
    work: Work,
    separators: Rows,
    right: np.ndarray,
) -> None:
    """Split all nodes of one level. Each row of `spans` is the range of `order` that a node holds.

    This writes one separator per node, and sets `right` at the positions of `order` whose examples
    go to the right child.
    """
    separators.bounds[0], size = 0, 0
    for node in range(len(spans)):
        start, rows = spans[node, 0], order[spans[node, 0] : spans[node, 1]]
        _choose_sides(labels, rows, seed, work)
        count = _transpose(features, rows, work)
        work.margins[: len(rows)], work.errors[: len(rows)] = 0, 0.5
        for turn in range(_PASSES * count):
            _newton_step(work, turn % count, cost)
        for number in range(count):
            if work.weights[number]:
                separators.columns[size] = work.used[number]
                separators.values[size] = work.weights[number]
                work.weights[number] = 0
                size = size + 1
        separators.bounds[node + 1] = size
        for place in range(len(rows)):
            right[start + place] = work.margins[place] * work.sides[place] > 0


def _leads_to_leaves(tree: "ExampleTree") -> bool:
    """Tell whether each child is a leaf or a later node, so that every descent ends."""
    onward = (tree.children < 0) | (tree.children > np.arange(len(tree.children))[:, None])
    return bool(onward.all() and tree.children.min(initial=0) >= -tree.leaves.shape[0])


@stored(
    "example-tree",
    children=integers("inner", 2, least=None, below="inner"),
    separators=matrix("inner", "features+1"),
    leaves=matrix("inner+1", "labels"),
    rule=_leads_to_leaves,
)
@dataclass(frozen=True, eq=False)
class ExampleTree:
    """A binary tree that partitions the examples.

    Inner nodes are numbered from the root, which is 0. In `children`, leaf i is written as −1 − i.

    Attributes:
        children: Inner nodes × (left, right).
        separators: Inner nodes × features. A positive product leads right.
        leaves: Leaves × labels. A row is the mean label vector of the leaf's examples, cut to its
            most frequent labels.
    """

    children: np.ndarray
    separators: csr_array
    leaves: csr_array

    @cached_property
    def _separators(self) -> Rows:
        return rows_of(self.separators)

    def scores(self, queries: Rows) -> csr_array:
        """Return the labels of each query's leaf."""
        return self.leaves[self.leaves_of(queries)]

    def leaves_of(self, queries: Rows) -> np.ndarray:
        """Return the number of each query's leaf."""
        found = np.zeros(len(queries.bounds) - 1, np.int32)
        query = np.zeros(self.separators.shape[1], "f4")
        _descend(np.array(self.children), self._separators, queries, query, found)
        return found


def grow_tree(
    features: csr_array,
    gains: csr_array,
    labels: csr_array,
    cost: float,
    leaf_size: int,
    random: Generator,
) -> ExampleTree:
    """Grow a tree level by level. `gains` are the labels, scaled so that the ideal DCG is 1."""
    (size, width) = features.shape
    rows = (rows_of(features), rows_of(gains))
    work = _allocate_work(size, width, labels.shape[1], features.nnz)
    order = np.arange(size)
    spans = np.array([[0, size]])
    levels = []
    found = np.empty(features.nnz, np.uint32), np.empty(features.nnz, np.float32)
    for depth, seed in enumerate(task_seeds(random, _DEEPEST + 1)):
        tried = (spans[:, 1] - spans[:, 0] > leaf_size) & (depth < _DEEPEST)
        separators = Rows(np.empty(tried.sum() + 1, np.uint64), *found)
        right = np.zeros(size, bool)
        _split_level(*rows, order, spans[tried], cost, seed, work, separators, right)
        middles = spans[:, 1] - np.diff(np.append(0, np.cumsum(right))[spans])[:, 0]
        split = (spans[:, 0] < middles) & (middles < spans[:, 1])
        levels.append((spans, split, matrix_of(separators, width)[split[tried]]))
        if not split.any():
            break
        families = np.cumsum(np.bincount(spans.ravel(), minlength=size + 1))[:-1]
        order = order[np.argsort(2 * families + right, kind="stable")]
        spans = np.stack([spans[:, 0], middles, middles, spans[:, 1]], axis=1)[split].reshape(-1, 2)
    all_spans, inner, all_separators = zip(*levels, strict=True)
    spans, split = np.concatenate(all_spans), np.concatenate(inner)
    numbers = np.where(split, np.cumsum(split) - 1, -np.cumsum(~split)).astype(np.int32)
    leaves = _leaves(labels[order], spans[~split])
    return ExampleTree(numbers[1:].reshape(-1, 2), sparse.vstack(all_separators, "csr"), leaves)


def _leaves(labels: csr_array, spans: np.ndarray) -> csr_array:
    by_start = np.argsort(spans[:, 0])
    sizes = spans[:, 1] - spans[:, 0]
    return mean_labels(labels, by_start.repeat(sizes[by_start]), len(spans))


def mean_labels(labels: csr_array, leaves: np.ndarray, count: int) -> csr_array:
    """Return the `leaves` of an `ExampleTree`, given the leaf of each example."""
    members = 1 / np.bincount(leaves)[leaves], (leaves, np.arange(len(leaves)))
    means = csr_array(members, (count, len(leaves)), dtype=np.float32) @ labels
    return largest_per_row(with_values(means, means.data.clip(0, 1)), _LABELS_PER_LEAF)


@kernel
def _descend(
    children: np.ndarray, separators: Rows, queries: Rows, query: np.ndarray, leaves: np.ndarray
) -> None:
    for row in range(len(leaves)):
        entries = range(queries.bounds[row], queries.bounds[row + 1])
        node = 0 if len(children) else -1
        for entry in entries:
            query[queries.columns[entry]] = queries.values[entry]
        while node >= 0:
            margin = 0.0
            for entry in range(separators.bounds[node], separators.bounds[node + 1]):
                margin += separators.values[entry] * query[separators.columns[entry]]
            node = children[node, int(margin > 0)]
        leaves[row] = -1 - node
        for entry in entries:
            query[queries.columns[entry]] = 0
