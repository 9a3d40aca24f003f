"""`Parabel`."""

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.runtime.seeds import RandomState


class Parabel(TreeClassifier):
    """Label trees by balanced 2-means on the labels' centroids (Prabhu et al., 2018).

    It departs from the paper in merging levels of halving into nodes of up to `arity` children;
    `arity=2` gives the paper's tree. The arguments are as in `LabelTreeClassifier`.
    """

    tree = "kmeans"

    def __init__(
        self,
        *,
        n_trees: int = 3,
        arity: int = 16,
        leaf_size: int = 96,
        loss: str = "squared-hinge",
        C: float = 1.0,
        prune: float = 0.1,
        max_iter: int = 10,
        beam_width: int = 10,
        ngrams: int = 1,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_trees = n_trees
        self.arity = arity
        self.leaf_size = leaf_size
        self.loss = loss
        self.C = C
        self.prune = prune
        self.max_iter = max_iter
        self.beam_width = beam_width
        self.ngrams = ngrams
        self.random_state = random_state
        self.n_jobs = n_jobs
