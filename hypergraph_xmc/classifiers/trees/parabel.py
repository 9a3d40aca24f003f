"""`Parabel`."""

from hypergraph_xmc.classifiers.trees.base import Loss, TreeClassifier
from hypergraph_xmc.runtime.settings import Members, with_settings


@with_settings
class Parabel(TreeClassifier):
    """Label trees by balanced 2-means on the labels' centroids (Prabhu et al., 2018).

    It departs from the paper in merging levels of halving into nodes of up to `arity` children;
    `arity=2` gives the paper's tree. The arguments are as in `LabelTreeClassifier`.
    """

    tree = "kmeans"

    n_trees: Members = 3
    loss: Loss = "squared-hinge"
