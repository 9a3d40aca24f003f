"""`HierarchicalSoftmax`."""

from hypergraph_xmc.classifiers.trees.base import ForestSettings, TreeClassifier
from hypergraph_xmc.labels.tree_builder import TreeSource
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import shared, with_settings


@stored("hsm")
@with_settings
class HierarchicalSoftmax(TreeClassifier):
    """Hierarchical softmax (Morin and Bengio, 2005), with fastText's pick-one-label heuristic.

    fastText trains on one random label of each example. This implementation trains on all of them,
    each weighted by its probability of being picked. Each node has a logistic regression, and the
    outputs of siblings are normalised to sum to 1. The scores of all labels therefore sum to 1, and
    are not the labels' marginal probabilities.

    To get fastText's tree, use `tree="huffman"` with `arity=2`.

    Example:
        >>> texts = ["red wine", "rye bread", "wine and bread"]
        >>> model = HierarchicalSoftmax().fit(texts, [["drink"], ["food"], ["drink", "food"]])
        >>> round(float(model.decision_function(["wine and bread"]).sum()), 3)
        1.0
    """

    n_trees, loss = 1, "logistic"
    gives_probabilities = False
    _picks_one_label = True

    tree: TreeSource = shared(ForestSettings)
    C: Positive = 30.0
    max_iter: Count = 20
