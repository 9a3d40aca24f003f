"""`Forest`: trained label trees, ready to rank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.trees import beam_search
from hypergraph_xmc.classifiers.trees.beam_search import HINGE, LOGISTIC, NORMALISED, ForestArrays
from hypergraph_xmc.classifiers.trees.node_weights import Families, NodeWeights
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.heap import NOTHING
from hypergraph_xmc.persistence.schema import each, floats, part, plain, stored
from hypergraph_xmc.search.inner_products import Best

# Each tree returns at least this many labels, so that the best few do not depend on top_k.
CANDIDATES = 32


@stored(
    "forest",
    trees=each(part(LabelTree, "labels")),
    weights=part(NodeWeights, "features", "nodes"),
    biases=floats("nodes"),
    link=plain(int),
    rule=lambda own: own.weights.fits(own.trees) and own.link in (HINGE, LOGISTIC, NORMALISED),
)
@dataclass(frozen=True, eq=False)
class Forest:
    """Label trees with a linear classifier at each node. `link` makes a margin a probability."""

    trees: list[LabelTree]
    weights: NodeWeights
    biases: np.ndarray
    link: int

    def matrix(self) -> csr_array:
        """Return the weights as features × the nodes of all trees."""
        return self.weights.matrix(self.trees)

    def rank(self, queries: Rows, count: int, beam: int) -> Best:
        """Return each query's `count` best labels, with their mean probabilities over the trees."""
        if len(self.trees) == 1:
            return self.search(queries, count, beam)
        labels, scores = self.candidates(queries, count, beam)
        return labels[:, :count], scores[:, :count]

    def candidates(self, queries: Rows, count: int, beam: int, tree: int | None = None) -> Best:
        """Return at least `count` labels per query, and never fewer than `CANDIDATES`."""
        return self.search(queries, min(max(count, CANDIDATES), self.trees[0].n_labels), beam, tree)

    def search(self, queries: Rows, count: int, beam: int, tree: int | None = None) -> Best:
        """Return `count` labels and probabilities per query, from all trees or from one."""
        (arrays, fan_out), n_labels = self._arrays, self.trees[0].n_labels
        shape = (len(queries.bounds) - 1, count)
        if tree is not None:
            arrays = arrays._replace(roots=arrays.roots[tree : tree + 1])
        labels, scores = np.empty(shape, np.int32), np.empty(shape, np.float32)
        # A search for every label would otherwise widen its beam step by step.
        beam = count if count == n_labels else max(1, min(beam, n_labels))
        terms = len(queries.values) if shape[0] < 2 else int(np.diff(queries.bounds).max())
        beams = beam_search.allocate_beams(
            beam, count * len(arrays.roots), n_labels, fan_out, terms
        )
        beam_search.search_forest(arrays, queries, beams, np.zeros(n_labels, "f4"), scores, labels)
        # A narrow beam may reach too few labels, so the search is repeated with twice the width. A
        # beam as wide as `count` always reaches enough.
        for row in np.flatnonzero(labels[:, -1] == NOTHING):
            alone = queries._replace(bounds=queries.bounds[row : row + 2])
            labels[row], scores[row] = self.search(alone, count, 2 * beam, tree)
        return labels, scores

    def path_weights(self, label: int, features: np.ndarray) -> np.ndarray:
        """Return the sum of some features' weights on the way to a label, as a mean over trees."""
        arrays, nodes, families = self._arrays[0], [], []
        for tree, root in zip(self.trees, arrays.roots, strict=True):
            node = tree.leaves[label]
            while node:
                nodes.append(root + node)
                node = tree.parents[node]
                families.append(arrays.below[root + node])
        found = np.zeros((len(nodes), len(features)), np.float32)
        places, hits = (
            np.array([families, nodes], np.int32),
            beam_search.allocate_hits(len(features)),
        )
        beam_search.gather_weights(arrays, places[0], places[1], features, hits, found)
        return found.sum(axis=0) / len(self.trees)

    @cached_property
    def _arrays(self) -> tuple[ForestArrays, int]:
        """What the kernels read, and the size of the largest family."""
        named = Families.of(self.trees)._asdict() | vars(self.weights)
        named |= {"starts": self.weights.starts(), "biases": np.array(self.biases, np.float32)}
        del named["lengths"]
        return ForestArrays(**named, link=self.link), int(named["sizes"].max())
