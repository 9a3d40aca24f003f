"""`Parabel`."""

from hypergraph_xmc.classifiers.trees.base import ForestSettings, Loss, TreeClassifier
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.setting_types import Members
from hypergraph_xmc.runtime.settings import shared, with_settings


@stored("parabel")
@with_settings
class Parabel(TreeClassifier):
    """Label trees by balanced 2-means on the labels' centroids (Prabhu et al., 2018).

    The paper's trees are binary. This implementation merges several levels of binary splits into
    nodes with up to `arity` children, and `arity=2` gives the paper's tree.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = Parabel(arity=2, leaf_size=1).fit(texts, ["red", "white", "rye", "wheat"])
        >>> model.tree_
        LabelTree(4 labels, 7 nodes, depth 2)
        >>> model.rank("rye").named()[0][0][0]
        'rye'
    """

    tree = "kmeans"

    n_trees: Members = shared(ForestSettings)
    loss: Loss = shared(ForestSettings)
