"""Training a probabilistic label tree: each node learns from the examples that reach its parent."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.solvers.linear import LinearSolver, Weights, join_weights

_CHILDREN_PER_TASK = 128


class Earlier(NamedTuple):
    """What a tree has learnt so far: weights (nodes × features), biases, and examples per node."""

    weights: csr_array
    biases: np.ndarray
    visits: np.ndarray


class _Family(NamedTuple):
    tree: int
    parent: int
    children: slice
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
    """Trains the nodes of label trees on one training set.

    Attributes:
        hidden_from: The tree that must not see each example, or −1.
        pick_one: Learn the path to one of the example's labels, picked at random. Each pick is
            weighted by its chance, in place of being drawn.
        earlier: Learn a correction to these classifiers.
    """

    features: csr_array
    labels: csr_array
    hidden_from: np.ndarray
    solver: LinearSolver
    pick_one: bool = False
    earlier: Earlier | None = None

    def train(self, trees: list[LabelTree], random: Generator, pool: Pool) -> Weights:
        """Return one classifier per node of each tree, of which the root's is empty."""
        families, counts = [], []
        for number, tree in enumerate(trees):
            visible = sparse.diags_array(self.hidden_from != number, dtype=np.float32)
            counts.append(node_counts(tree, visible @ self.labels))
            seeds = task_seeds(random, len(tree.parents))
            bounds = tree.child_bounds.tolist()
            families.append(_Family(number, -1, slice(0, 1), seeds[0]))
            for parent in np.flatnonzero(tree.labels < 0).tolist():
                for first in range(bounds[parent], bounds[parent + 1], _CHILDREN_PER_TASK):
                    children = slice(first, min(first + _CHILDREN_PER_TASK, bounds[parent + 1]))
                    families.append(_Family(number, parent, children, seeds[first]))
        task = partial(self._train_family, counts)
        return join_weights(pool.distribute("training", task, families))

    @cached_property
    def _rows(self) -> Rows:
        return rows_of(self.features)

    def _train_family(self, all_counts: list[csr_array], family: _Family) -> Weights:
        tree, parent, children, seed = family
        counts = all_counts[tree]
        if parent < 0:
            nothing = np.empty(0, np.int32)
            return Weights(nothing, nothing, np.empty(0, "f4"), np.zeros(1, "f4"))
        entries = slice(*counts.indptr[parent : parent + 2])
        targets = counts[children]
        reaching = counts.indices[entries]
        importances = 1.0
        offsets = None
        if self.pick_one:
            under = counts.data[entries]
            targets.data /= under[np.searchsorted(reaching, targets.indices)]
            importances = under / (self.labels.indptr[reaching + 1] - self.labels.indptr[reaching])
        else:
            targets = with_values(targets, np.ones_like(targets.data))
            reaching = np.flatnonzero(self.hidden_from != tree) if parent == 0 else reaching
        if (earlier := self.earlier) is not None:
            offsets = (earlier.weights[children] @ self.features[reaching].T).toarray()
            offsets += earlier.biases[children, None]
            importances /= np.sqrt(1 + earlier.visits[parent] / 100)
        width = self.features.shape[1]
        return self.solver.solve(self._rows, width, reaching, targets, seed, importances, offsets)
