"""Training a probabilistic label tree: each node learns from the examples that reach its parent."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hypergraph_xmc.core.label_tree import LabelTree
from hypergraph_xmc.core.matrices import with_values
from hypergraph_xmc.core.rows import rows_of
from hypergraph_xmc.learning.linear import LinearSolver, Weights, join_weights
from hypergraph_xmc.runtime.seeds import task_seeds
from hypergraph_xmc.runtime.tasks import Pool

_CHILDREN_PER_TASK = 128


class Earlier(NamedTuple):
    """What a tree has learnt so far: weights (nodes × features), biases, and examples per node."""

    weights: sparse.csr_array
    biases: np.ndarray
    visits: np.ndarray


def node_counts(tree: LabelTree, labels: sparse.csr_array) -> sparse.csr_array:
    """Return, as nodes × examples, how many of an example's labels lie under a node."""
    nodes = np.flatnonzero(tree.labels >= 0)
    leaves, paths = tree.labels[nodes], []
    while len(nodes):
        paths.append((nodes, leaves))
        nodes, leaves = tree.parents[nodes[nodes > 0]], leaves[nodes > 0]
    places = tuple(np.concatenate(part).astype(np.int32) for part in zip(*paths, strict=True))
    under = sparse.csr_array(
        (np.ones(len(places[0]), "f4"), places), (len(tree.parents), tree.n_labels)
    )
    return (labels @ under.T.tocsr()).T.tocsr()


def train_tree(
    tree: LabelTree,
    features: sparse.csr_array,
    labels: sparse.csr_array,
    examples: np.ndarray,
    solver: LinearSolver,
    random: np.random.Generator,
    pool: Pool,
    *,
    pick_one: bool = False,
    earlier: Earlier | None = None,
) -> Weights:
    """Return one classifier per node, of which the root's is empty.

    Args:
        tree, features, labels: The tree, and the whole training set.
        examples: Whether to use each example.
        solver, random, pool: How to train.
        pick_one: Learn the path to one of the example's labels, picked at random. Each pick is
            weighted by its chance, in place of being drawn.
        earlier: Learn a correction to these classifiers.
    """
    counts = node_counts(tree, sparse.diags_array(examples, dtype=np.float32) @ labels)
    rows, label_counts = rows_of(features), np.diff(labels.indptr)
    tasks = [
        (parent, slice(first, min(first + _CHILDREN_PER_TASK, tree.child_bounds[parent + 1])))
        for parent in np.flatnonzero(tree.labels < 0).tolist()
        for first in range(
            tree.child_bounds[parent], tree.child_bounds[parent + 1], _CHILDREN_PER_TASK
        )
    ]
    seeds = task_seeds(random, len(tree.parents))

    def train(task: tuple[int, slice]) -> Weights:
        parent, children = task
        entries, targets = slice(*counts.indptr[parent : parent + 2]), counts[children]
        reaching, importances, offsets = counts.indices[entries], 1.0, None
        if pick_one:
            under = counts.data[entries]
            targets.data /= under[np.searchsorted(reaching, targets.indices)]
            importances = under / label_counts[reaching]
        else:
            targets = with_values(targets, np.ones_like(targets.data))
            reaching = np.flatnonzero(examples) if parent == 0 else reaching
        if earlier is not None:
            offsets = (earlier.weights[children] @ features[reaching].T).toarray()
            offsets += earlier.biases[children, None]
            importances /= np.sqrt(1 + earlier.visits[parent] / 100)
        seed = seeds[children.start]
        return solver.solve(rows, features.shape[1], reaching, targets, seed, importances, offsets)

    nothing = np.empty(0, np.int32)
    root = Weights(nothing, nothing, np.empty(0, "f4"), np.zeros(1, "f4"))
    return join_weights([root, *pool.distribute("training", train, tasks)])
