"""`Parabel`."""

from hypergraph_xmc.classifiers.trees.base import ForestSettings, TreeClassifier
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.settings import with_settings


@stored("parabel")
@with_settings
class Parabel(ForestSettings, TreeClassifier):
    """Label trees by balanced 2-means on the labels' centroids (Prabhu et al., 2018).

    It departs from the paper in merging levels of halving into nodes of up to `arity` children;
    `arity=2` gives the paper's tree.
    """

    tree = "kmeans"
