"""`LOMTree`, grown one example at a time. The kernel's names follow algorithm 1 of the paper."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.example_trees.tree import ExampleTree, mean_labels
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import part, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.search.sparse_products import UsualScores
from hypergraph_xmc.solvers.ridge import with_constant

# The more labels an example has, the more examples a leaf needs to estimate label frequencies.
_EXAMPLES_PER_OWN_LABEL = 5
_MOST_ENTRIES = 1 << 27
# The columns of `_Nodes.links`. A recycled node gets a new identity, so that its old entries in the
# hash tables are no longer found.
LEFT, RIGHT, PARENT, IDENTITY, SMALLEST_LEAF, LABELS, COMMONEST, TRAINED = range(8)
# The columns of `_Memory.values`: for a feature's weight, and for a label's statistics.
WEIGHT, SQUARES = range(2)
MARGINS, UPDATES, ARRIVALS = range(3)
NONE = -1
_PROBES = 8


class _Nodes(NamedTuple):
    """The tree, each node's sum of margins, and the counts of nodes in use and ever made."""

    links: np.ndarray
    margins: np.ndarray
    counts: np.ndarray


class _Memory(NamedTuple):
    """A hash table of the nodes' weights or label statistics.

    A key is a node's identity × 2³² + the number of a feature or a label.
    """

    keys: np.ndarray
    values: np.ndarray


class _Growth(NamedTuple):
    """The learning rate and R, which is the resistance to recycling."""

    rate: float
    resistance: float


@stored("lomtree", tree=part(ExampleTree, "features", "labels"))
@with_settings
class LOMTree(MultiLabelClassifier):
    """The logarithmic-time online multiclass tree (Choromanska and Langford, 2015).

    The tree is learned online, and a prediction follows a single path. Each node is trained to send
    a label to the side where its examples lie on average, which makes splits pure and balanced.
    Once all nodes are in use, the smallest leaves are recycled to split larger ones.

    The paper has one label per example. Here, all labels of an example choose its side together,
    and a final pass stores in each leaf the label frequencies of the examples that reach it.

    Attributes:
        tree_: The tree.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = LOMTree(n_leaves=2).fit(texts, ["drink", "drink", "food", "food"])
        >>> model.tree_.leaves.shape  # Leaves × labels.
        (2, 2)
    """

    n_leaves: Count | None = setting(
        None,
        "The largest number of leaves. By default 4 per label, or fewer if examples are scarce.",
    )
    resistance: Positive = setting(
        4.0, "The swap resistance R. The larger it is, the more rarely leaves are recycled."
    )
    epochs: Count = setting(10, "The number of passes over the examples.")
    learning_rate: Positive = setting(0.3, "The initial learning rate.")

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        examples, labelled = with_constant(features), np.flatnonzero(np.diff(labels.indptr))
        leaf_size = _EXAMPLES_PER_OWN_LABEL * labels.nnz / len(labelled)
        usual = min(4 * labels.shape[1], math.ceil(len(labelled) / leaf_size))
        leaves = min(self.n_leaves or usual, len(labelled))
        size = 2 * leaves - 1
        nodes = _Nodes(np.zeros((size, 8), np.int64), np.zeros(size), np.zeros(2, np.int64))
        weights, statistics = _memory(examples, leaves), _memory(labels, leaves)
        growth = _Growth(float(self.learning_rate), float(self.resistance))
        rows = rows_of(examples), rows_of(labels)
        with progress.stage("training", self.epochs) as report:
            for _ in range(self.epochs):
                _grow(*rows, random.permutation(labelled), growth, nodes, weights, statistics)
                report(1)
        tree = _finished(nodes, weights, examples.shape[1])
        reached = tree.leaves_of(rows[0])[labelled]
        shares = mean_labels(labels[labelled], reached, tree.leaves.shape[0])
        self.tree_ = replace(tree, leaves=shares)

    def _rank(self, queries: Rows, count: int) -> Best:
        scores = self.tree_.scores(rows_of(with_constant(self._matrix(queries))))
        return self._absent.best(scores, count)

    def _scores_per_example(self) -> int:
        return 1

    @cached_property
    def _absent(self) -> UsualScores:
        return UsualScores(np.zeros(len(self.label_ids_)))


def _memory(matrix: csr_array, leaves: int) -> _Memory:
    """Allocate a hash table for twice the entries that the nodes of a balanced tree would hold."""
    entries = min(matrix.nnz * (1 + math.log2(leaves)), 4 * leaves * matrix.shape[1])
    size = min(2 * int(entries), _MOST_ENTRIES) + 64
    return _Memory(np.full(size, NONE), np.zeros((size, 3), np.float32))


def _finished(nodes: _Nodes, weights: _Memory, width: int) -> ExampleTree:
    """Number the nodes from the root, and collect the weights. The leaves are still empty."""
    order = [0]
    for node in order:
        order += [child for child in nodes.links[node, :2].tolist() if child != NONE]
    links = nodes.links[order]
    is_inner = links[:, LEFT] != NONE
    numbers = np.where(is_inner, np.cumsum(is_inner) - 1, -np.cumsum(~is_inner)).astype(np.int32)
    row_of = np.full(nodes.counts[1] + 1, -1, np.int32)
    row_of[links[is_inner, IDENTITY]] = numbers[is_inner]
    kept = np.flatnonzero((row_of >= 0)[weights.keys >> 32])
    places = row_of[weights.keys[kept] >> 32], weights.keys[kept].astype(np.int32)
    separators = csr_array((weights.values[kept, WEIGHT], places), (is_inner.sum(), width))
    return ExampleTree(numbers[1:].reshape(-1, 2), separators, csr_array(((~is_inner).sum(), 0)))


@inline
def _place(memory: _Memory, identity: int, column: int) -> int:
    """Return the slot of a key. If all probed slots are taken, another key is evicted."""
    key = (identity << 32) + int(np.int64(column))
    first = int(below(random_bits(np.uint64(0), key), len(memory.keys) - _PROBES))
    place = first
    while place < first + _PROBES and memory.keys[place] != key and memory.keys[place] != NONE:
        place += 1
    if memory.keys[place] != key:
        memory.keys[place] = key
        memory.values[place] = 0
    return place


@inline
def _renew(nodes: _Nodes, node: int, parent: int, size: int) -> None:
    own = nodes.links[node]
    own[:] = 0
    own[LEFT], own[RIGHT], own[PARENT], own[SMALLEST_LEAF] = NONE, NONE, parent, size
    own[IDENTITY], nodes.margins[node] = nodes.counts[1], 0
    nodes.counts[1] += 1


@inline
def _update_sizes(links: np.ndarray, node: int) -> None:
    """Update C, the size of the smallest leaf below a node, for all ancestors of `node`."""
    while links[node, PARENT] != NONE:
        node = links[node, PARENT]
        left, right = links[links[node, LEFT]], links[links[node, RIGHT]]
        links[node, SMALLEST_LEAF] = min(left[SMALLEST_LEAF], right[SMALLEST_LEAF])


@inline
def _smallest_leaf(links: np.ndarray) -> int:
    node = 0
    while links[node, LEFT] != NONE:
        is_left = links[links[node, LEFT], SMALLEST_LEAF] == links[node, SMALLEST_LEAF]
        node = links[node, LEFT if is_left else RIGHT]
    return node


@inline
def _cut_out(links: np.ndarray, leaf: int) -> None:
    """Free a leaf and its parent. The leaf's sibling takes the parent's place."""
    parent = links[leaf, PARENT]
    sibling, above = links[parent, LEFT] + links[parent, RIGHT] - leaf, links[parent, PARENT]
    links[above, LEFT if links[above, LEFT] == parent else RIGHT] = sibling
    links[sibling, PARENT] = above
    _update_sizes(links, sibling)


@inline
def _split_if_due(nodes: _Nodes, node: int, resistance: float) -> None:
    """Split a leaf with several labels, using new nodes or, if it is worth it, recycled ones."""
    links, size = nodes.links, nodes.links[node, SMALLEST_LEAF]
    left, right = nodes.counts[0], nodes.counts[0] + 1
    if right < len(links):
        nodes.counts[0] += 2
    else:
        left = _smallest_leaf(links)
        right = links[left, PARENT]
        is_worth_it = size - links[node, COMMONEST] > resistance * (links[0, SMALLEST_LEAF] + 1)
        if not is_worth_it or left == node or right <= 0:
            return
        _cut_out(links, left)
    _renew(nodes, left, node, size // 2)
    _renew(nodes, right, node, size - size // 2)
    links[node, LEFT], links[node, RIGHT] = left, right
    _update_sizes(links, left)


@inline
def _learn(
    weights: _Memory, identity: int, features: Rows, row: int, side: int, rate: float
) -> float:
    """Take a step of AdaGrad on the logistic loss towards a side, and return the new margin."""
    entries, margin = range(features.bounds[row], features.bounds[row + 1]), 0.0
    for entry in entries:
        own = weights.values[_place(weights, identity, features.columns[entry])]
        margin += own[WEIGHT] * features.values[entry]
    slope = side / (1 + math.exp(side * margin))
    for entry in entries:
        own = weights.values[_place(weights, identity, features.columns[entry])]
        value = features.values[entry]
        own[SQUARES] += (slope * value) ** 2
        step = rate * slope * value / math.sqrt(own[SQUARES] + 1e-2)
        own[WEIGHT] += step
        margin += step * value
    return margin


@inline
def _side(nodes: _Nodes, node: int, statistics: _Memory, labels: np.ndarray) -> int:
    """Return +1 if the labels' mean margin, e(y), reaches the mean of all labels, E, or else −1."""
    overall, lead = nodes.margins[node] / max(nodes.links[node, TRAINED], 1), 0.0
    for label in labels:
        own = statistics.values[_place(statistics, nodes.links[node, IDENTITY], label)]
        lead += own[MARGINS] / max(own[UPDATES], 1) - overall
    return 1 if lead >= 0 else -1


@kernel
def _grow(
    features: Rows,
    labels: Rows,
    order: np.ndarray,
    growth: _Growth,
    nodes: _Nodes,
    weights: _Memory,
    statistics: _Memory,
) -> None:
    """Send each example down the tree, and train the nodes on its way."""
    if not nodes.counts[0]:
        nodes.counts[0] = 1
        _renew(nodes, 0, NONE, 0)
    for row in order:
        node, own_labels = 0, labels.columns[labels.bounds[row] : labels.bounds[row + 1]]
        while True:
            own = nodes.links[node]
            if own[LEFT] == NONE:
                for label in own_labels:
                    known = statistics.values[_place(statistics, own[IDENTITY], label)]
                    own[LABELS] += known[ARRIVALS] == 0
                    known[ARRIVALS] += 1
                    own[COMMONEST] = max(own[COMMONEST], int(known[ARRIVALS]))
                if own[LABELS] > len(own_labels):
                    _split_if_due(nodes, node, growth.resistance)
            if own[LEFT] == NONE:
                own[SMALLEST_LEAF] += 1
                _update_sizes(nodes.links, node)
                break
            side = _side(nodes, node, statistics, own_labels)
            margin = _learn(weights, own[IDENTITY], features, row, side, growth.rate)
            for label in own_labels:
                known = statistics.values[_place(statistics, own[IDENTITY], label)]
                known[MARGINS] += margin
                known[UPDATES] += 1
            nodes.margins[node] += margin * len(own_labels)
            own[TRAINED] += len(own_labels)
            node = own[RIGHT if margin > 0 else LEFT]
