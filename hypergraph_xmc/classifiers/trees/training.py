"""Training a probabilistic label tree: each node learns from the examples that reach its parent."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.privacy import shared_by
from hypergraph_xmc.classifiers.trees.beam_search import HINGE, LOGISTIC, NORMALISED
from hypergraph_xmc.classifiers.trees.forest import Forest
from hypergraph_xmc.classifiers.trees.node_weights import NodeWeights, thinned
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.matrices import with_columns_at, with_values
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.solvers.linear import LinearSolver, Weights, join_weights, weight_matrix

_CHILDREN_PER_TASK = 128
_LEAVES_AT_ONCE = 400_000
_MANY_LABELS = 200_000
_FEWEST_ANCHORS, _ANCHORS_PER_EXAMPLE = 300, 4
_NEVER = -5


class Earlier(NamedTuple):
    """A forest's weights before an update, and how to weigh the new examples against them.

    Attributes:
        weights, biases: Nodes × features, and one per node.
        first_anchor: The rows from this one on are anchors, which stand in for earlier examples.
        importances: How many examples each row counts for.
    """

    weights: csr_array
    biases: np.ndarray
    first_anchor: int
    importances: np.ndarray


class _Family(NamedTuple):
    tree: int
    parent: int
    children: slice
    first_node: int
    seed: np.uint64


def node_counts(tree: LabelTree, labels: csr_array) -> csr_array:
    """Return, as nodes × examples, how many of an example's labels lie under a node."""
    nodes = np.flatnonzero(tree.labels >= 0)
    leaves = tree.labels[nodes]
    paths = []
    while len(nodes):
        paths.append((nodes, leaves))
        nodes, leaves = tree.parents[nodes[nodes > 0]], leaves[nodes > 0]
    places = tuple(np.concatenate(part).astype(np.int32) for part in zip(*paths, strict=True))
    under = csr_array((np.ones(len(places[0]), "f4"), places), (len(tree.parents), tree.n_labels))
    return (labels @ under.T.tocsr()).T.tocsr()


@dataclass(frozen=True)
class Trainer:
    """How the nodes of label trees are trained.

    Attributes:
        solver: Fits the linear classifiers.
        pick_one: Whether to train as if one label of each example were picked at random. Instead of
            sampling, each label is weighted by its probability of being picked.
        is_compact: Whether each weight takes one byte, and a large forest is pruned harder.
        fewest: A weight is kept only if it rests on this many examples.
    """

    solver: LinearSolver
    pick_one: bool = False
    is_compact: bool = False
    fewest: int = 1

    def train(
        self,
        trees: list[LabelTree],
        features: csr_array,
        labels: csr_array,
        held_out: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> Forest:
        """Train the trees. `held_out` gives the tree that must not see each example, or −1."""
        trainer, parts, biases = self, [], []
        if self.is_compact and labels.shape[1] >= _MANY_LABELS:
            # A forest this large will be pruned harder later anyway, so that is done at once.
            trainer = self._pruning(2)
        # Weights need several times more memory before they are packed, so only a few trees are
        # trained at a time.
        for group in batches(len(trees), labels.shape[1], _LEAVES_AT_ONCE):
            problem = _Problem(trainer, features, labels, held_out - group.start)
            weights = problem.solve(trees[group], random, pool)
            biases.append(weights.biases)
            weights = weight_matrix(weights, features.shape[1])
            parts.append((self._packed(weights, trees[group]), trees[group]))
            del weights
        return Forest(trees, NodeWeights.joined(parts), np.concatenate(biases), self._link)

    def untrained(self, trees: list[LabelTree], width: int) -> Forest:
        """Return a forest that gives every label a probability near 0."""
        count = sum(len(tree.parents) for tree in trees)
        weights = self._packed(csr_array((width, count), dtype=np.float32), trees)
        return Forest(trees, weights, np.full(count, _NEVER, np.float32), self._link)

    def correct(
        self,
        trees: list[LabelTree],
        features: csr_array,
        labels: csr_array,
        earlier: Earlier,
        random: Generator,
        pool: Pool,
    ) -> Forest:
        """Return the earlier classifiers, corrected by new examples."""
        # A correction is pruned less, because small ones add up. The sum is pruned again.
        none_held_out = np.full(labels.shape[0], -1)
        problem = _Problem(self._pruning(1 / 4), features, labels, none_held_out, earlier)
        weights = problem.solve(trees, random, pool)
        biases = earlier.biases + weights.biases
        # Only one copy of the weights is alive at a time, as a wide batch adds very many.
        weights = weight_matrix(weights, features.shape[1])
        weights = csr_array(earlier.weights.T) + weights
        weights.data[np.abs(weights.data) <= self.solver.prune / 2] = 0
        weights.eliminate_zeros()
        return Forest(trees, self._packed(weights, trees), biases, self._link)

    @property
    def _link(self) -> int:
        return (
            NORMALISED if self.pick_one else LOGISTIC if self.solver.loss == "logistic" else HINGE
        )

    def _pruning(self, factor: float) -> "Trainer":
        return replace(self, solver=replace(self.solver, prune=factor * self.solver.prune))

    def _packed(self, weights: csr_array, trees: list[LabelTree]) -> NodeWeights:
        if self.is_compact:
            weights = thinned(weights, 2 * self.solver.prune)
        return NodeWeights.of(weights, trees, in_bytes=self.is_compact)


@dataclass(frozen=True)
class _Problem:
    """The training of some trees' nodes on one set of examples, as independent tasks."""

    trainer: Trainer
    features: csr_array
    labels: csr_array
    held_out: np.ndarray
    earlier: Earlier | None = None

    def solve(self, trees: list[LabelTree], random: Generator, pool: Pool) -> Weights:
        """Return one classifier per node of each tree, of which the root's is empty."""
        families, counts, root = [], [], 0
        for number, tree in enumerate(trees):
            visible = sparse.diags_array(self.held_out != number, dtype=np.float32)
            counts.append(node_counts(tree, visible @ self.labels))
            seeds = task_seeds(random, len(tree.parents))
            bounds = tree.child_bounds.tolist()
            families.append(_Family(number, -1, slice(0, 1), root, seeds[0]))
            for parent in np.flatnonzero(tree.labels < 0).tolist():
                for first in range(bounds[parent], bounds[parent + 1], _CHILDREN_PER_TASK):
                    children = slice(first, min(first + _CHILDREN_PER_TASK, bounds[parent + 1]))
                    families.append(_Family(number, parent, children, root + first, seeds[first]))
            root += len(tree.parents)
        task = partial(self._train_family, counts)
        return join_weights(pool.distribute("training", task, families))

    @cached_property
    def _rows(self) -> Rows:
        return rows_of(self.features)

    def _train_family(self, all_counts: list[csr_array], family: _Family) -> Weights:
        tree, parent, children, _, seed = family
        counts = all_counts[tree]
        if parent < 0:
            return _no_weights(1)
        entries = slice(*counts.indptr[parent : parent + 2])
        targets, reaching, importances = counts[children], counts.indices[entries], 1.0
        if self.trainer.pick_one:
            under = counts.data[entries]
            targets.data /= under[np.searchsorted(reaching, targets.indices)]
            importances = under / (self.labels.indptr[reaching + 1] - self.labels.indptr[reaching])
        else:
            targets = with_values(targets, np.ones_like(targets.data))
            reaching = np.flatnonzero(self.held_out != tree) if parent == 0 else reaching
        if self.earlier:
            weights = self._correction(self.earlier, family, reaching, targets)
        else:
            width = self.features.shape[1]
            weights = self.trainer.solver.solve(
                self._rows, width, reaching, targets, seed, importances
            )
        return (
            self._well_supported(weights, reaching, targets) if self.trainer.fewest > 1 else weights
        )

    def _correction(
        self, earlier: Earlier, family: _Family, reaching: np.ndarray, targets: csr_array
    ) -> Weights:
        """Fit a correction to the new examples, with a penalty for moving the anchors' margins."""
        fresh, anchors = np.split(reaching, [np.searchsorted(reaching, earlier.first_anchor)])
        if not len(fresh):
            return _no_weights(targets.shape[0])
        # The anchors are subsampled and reweighted, so that a small batch is cheap to learn.
        stride = 1 + len(anchors) // max(_FEWEST_ANCHORS, _ANCHORS_PER_EXAMPLE * len(fresh))
        anchors = anchors[int(family.seed) % stride :: stride]
        rows, held = np.concatenate([fresh, anchors]), np.s_[:, len(fresh) :]
        nodes = slice(family.first_node, family.first_node + targets.shape[0])
        known = earlier.weights[nodes]
        margins = (known @ self.features[rows].T).toarray()
        margins += earlier.biases[nodes, None]
        goals = targets[:, rows].toarray()
        if self.trainer.solver.loss == "logistic":
            goals[held] = expit(margins[held])
        else:
            signs = 2 * goals[held] - 1
            margins[held] = signs * np.maximum(1, signs * margins[held])
        count, width = self.features.shape
        targets = with_columns_at(csr_array(goals), rows, count)
        costs = earlier.importances[rows] * np.where(rows < earlier.first_anchor, 1, stride)
        solver = self.trainer.solver
        step = solver.solve(self._rows, width, rows, targets, family.seed, costs, margins)
        # A small step from no weight would not survive the pruning of the sum.
        is_kept = np.abs(step.values) > 2 * solver.prune
        if len(small := np.flatnonzero(~is_kept)):
            is_kept[small] = known[step.classifiers[small], step.features[small]] != 0
        return step.where(is_kept)

    def _well_supported(
        self, weights: Weights, reaching: np.ndarray, targets: csr_array
    ) -> Weights:
        """Drop the weights that could reveal a single example.

        A weight stays only if its feature occurs in several examples that reach the node. For a
        positive weight, several of the node's positive examples must have the feature.
        """
        if not len(weights.values):
            return weights
        features, members = self.features[reaching], targets[:, reaching]
        found, counts = np.unique(features.indices, return_counts=True)
        is_kept = counts[np.searchsorted(found, weights.features)] >= self.trainer.fewest
        among_own = shared_by(members, features, self.trainer.fewest).sorted_indices()
        is_kept &= (among_own[weights.classifiers, weights.features] > 0) | (weights.values < 0)
        return weights.where(is_kept)


def _no_weights(count: int) -> Weights:
    nothing = np.empty(0, np.int32)
    return Weights(nothing, nothing, np.empty(0, np.float32), np.zeros(count, np.float32))
