import numpy as np
import pytest
from scipy.sparse import csr_array

import hypergraph_xmc as hx
from hypergraph_xmc.labels.trees import one_parent_each


def tree_of(parents, features, leaf_size):
    """Prune a taxonomy in which label i has one example, whose only feature is `features[i]`."""
    count = len(features)
    ids = tuple(map(str, range(count)))
    vocabulary = hx.Vocabulary(ids, parents=parents)
    corpus = hx.Corpus(np.eye(count)[features], np.eye(count), vocabulary=vocabulary)
    return hx.build_label_tree(corpus, method="vocabulary", leaf_size=leaf_size, n_jobs=1)


def matrix(parents):
    return np.array(parents)[:, None] == np.arange(len(parents))


def families(tree):
    leaves = tree.labels >= 0
    return {frozenset(tree.labels[leaves & (tree.parents == at)]) for at in tree.parents[leaves]}


def test_the_parent_with_the_likest_kin_is_kept_and_a_cycle_opens_at_its_commonest_label():
    parents = np.zeros((7, 7))
    for child, parent in (2, 0), (2, 1), (3, 1), (4, 5), (5, 6), (6, 4), (0, 0):
        parents[child, parent] = 1
    centroids = csr_array(np.eye(7)[[0, 1, 2, 2, 4, 5, 6]])
    taxonomy = one_parent_each(csr_array(parents), centroids, np.array([1, 1, 1, 1, 1, 9, 1]))
    assert taxonomy.parents.tolist() == [-1, -1, 1, 1, 5, -1, 4]


def test_thick_families_stay_whole_whatever_their_features_and_chains_collapse():
    parents = [-1, 0, 0, 0, -1, 4, 4, 4, -1, 8, 9]
    tree = tree_of(matrix(parents), [0, 1] * 5 + [0], 8)
    assert families(tree) == set(map(frozenset, [range(4), range(4, 8), range(8, 11)]))
    assert tree.depth == 2


@pytest.mark.parametrize("parents", [[-1] + [0] * 39, [-1, -1, 0] + [-1] * 37])
def test_a_huge_family_and_the_parentless_are_divided_by_their_features(parents):
    tree = tree_of(matrix(parents), [0, 1] * 20, 20)
    assert families(tree) == {frozenset(range(0, 40, 2)), frozenset(range(1, 40, 2))}


def test_thin_branches_stay_together_in_a_division():
    parents = [label - 1 if label % 2 else -1 for label in range(40)]
    features = [label % 2 + 2 * (label >= 20) for label in range(40)]
    assert families(tree_of(matrix(parents), features, 20)) == {
        frozenset(range(20)),
        frozenset(range(20, 40)),
    }


@pytest.mark.parametrize("leaf_size", [1, 3, 8])
def test_any_graph_of_parents_gives_a_tree_with_no_wide_node_and_no_chain(leaf_size):
    random = np.random.default_rng(leaf_size)
    tree = tree_of(random.random((60, 60)) < 0.03, random.integers(0, 60, 60), leaf_size)
    children = np.diff(tree.child_bounds)[tree.labels < 0]
    assert tree.n_labels == 60
    assert 2 <= children.min() <= children.max() <= max(2, leaf_size)


def test_the_tree_needs_parents():
    with pytest.raises(hx.InputError, match="needs labels that have parents"):
        tree_of(None, [0, 1], 2)
