"""`HierarchicalSoftmax`."""

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.classifiers.trees.beam_search import NORMALISED
from hypergraph_xmc.classifiers.trees.growing import TreeSource
from hypergraph_xmc.runtime.seeds import RandomState


class HierarchicalSoftmax(TreeClassifier):
    """Hierarchical softmax (Morin and Bengio, 2005) that picks one label per example, as fastText.

    Each pick is weighted by its chance, in place of being drawn. Siblings are logistic regressions
    that are normalised to sum to 1. So all scores sum to 1, and are not the labels' own
    probabilities. The arguments are as in `LabelTreeClassifier`; fastText's tree is "huffman" with
    `arity=2`.
    """

    n_trees, loss = 1, "logistic"
    gives_probabilities = False
    _picks_one_label = True

    def __init__(
        self,
        tree: TreeSource = "kmeans",
        *,
        arity: int = 16,
        leaf_size: int = 96,
        C: float = 30.0,
        prune: float = 0.1,
        max_iter: int = 20,
        beam_width: int = 10,
        ngrams: int = 1,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.tree = tree
        self.arity = arity
        self.leaf_size = leaf_size
        self.C = C
        self.prune = prune
        self.max_iter = max_iter
        self.beam_width = beam_width
        self.ngrams = ngrams
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _link(self) -> int:
        return NORMALISED
