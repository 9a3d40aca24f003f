"""`HierarchicalSoftmax`."""

from hypergraph_xmc.classifiers.trees.base import ChosenTree, TreeClassifier
from hypergraph_xmc.classifiers.trees.beam_search import NORMALISED
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.setting_types import Count, Positive
from hypergraph_xmc.runtime.settings import with_settings


@stored("hsm")
@with_settings
class HierarchicalSoftmax(ChosenTree, TreeClassifier):
    """Hierarchical softmax (Morin and Bengio, 2005) that picks one label per example, as fastText.

    Each pick is weighted by its chance, in place of being drawn. Siblings are logistic regressions
    that are normalised to sum to 1. So all scores sum to 1, and are not the labels' own
    probabilities. The tree of fastText is "huffman" with `arity=2`.
    """

    n_trees, loss = 1, "logistic"
    gives_probabilities = False
    _picks_one_label = True

    C: Positive = 30.0
    max_iter: Count = 20

    def _link(self) -> int:
        return NORMALISED
