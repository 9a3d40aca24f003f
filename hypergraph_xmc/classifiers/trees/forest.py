"""Trained label trees, ready to rank."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.trees.beam_search import Forest, allocate_beams, search_forest
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.heap import NOTHING


class Searcher:
    """Ranks labels with trees whose nodes are, in order, the columns of `weights`."""

    def __init__(
        self, trees: list[LabelTree], weights: csr_array, biases: np.ndarray, link: int
    ) -> None:
        starts = np.cumsum([0, *(len(tree.parents) for tree in trees)], dtype=np.int32)
        placed = zip(starts, trees, strict=False)
        first_children = np.concatenate([start + tree.child_bounds[:-1] for start, tree in placed])
        child_counts = np.concatenate([np.diff(tree.child_bounds) for tree in trees])
        labels = np.concatenate([tree.labels for tree in trees])
        classifiers = rows_of(weights), np.array(biases, np.float32)
        self._forest = Forest(starts[:-1], first_children, child_counts, labels, *classifiers, link)
        self._label_count = max(tree.n_labels for tree in trees)
        self._fan_out = int(self._forest.child_counts.max())

    def search(
        self, queries: Rows, count: int, width: int, tree: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `count` labels and probabilities per query, from all trees or from one."""
        forest = self._forest
        shape = (len(queries.bounds) - 1, count)
        if tree is not None:
            forest = forest._replace(roots=forest.roots[tree : tree + 1])
        labels, scores = np.empty(shape, np.int32), np.empty(shape, np.float32)
        # A search for every label would otherwise widen its beam step by step.
        width = count if count == self._label_count else max(1, min(width, self._label_count))
        terms = min(len(queries.values), len(forest.weights.bounds))
        beams = allocate_beams(forest, width, count, self._fan_out, terms)
        search_forest(forest, queries, beams, np.zeros(self._label_count, "f4"), scores, labels)
        # A narrow beam may end at too few labels, which one as wide as their count cannot.
        for row in np.flatnonzero(labels[:, -1] == NOTHING):
            alone = queries._replace(bounds=queries.bounds[row : row + 2])
            labels[row], scores[row] = self.search(alone, count, 2 * width, tree)
        return labels, scores
