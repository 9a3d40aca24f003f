import itertools

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.points.balanced import balanced_assignment
from tests.samples import ball_points, known_mixture, topical


def leaf_depths(tree):
    depths = np.searchsorted(tree.level_bounds, np.arange(len(tree.parents)), side="right") - 1
    return depths[np.argsort(tree.labels)[-tree.n_labels :]]


def families(tree):
    leaves = np.flatnonzero(tree.labels >= 0)
    return {
        frozenset(tree.labels[leaves[tree.parents[leaves] == parent]].tolist())
        for parent in tree.parents[leaves]
    }


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_is_respected_and_balanced(seed):
    count, arity, leaf_size = np.random.default_rng(seed).integers([1, 2, 1], [200, 9, 12]).tolist()
    corpus = hx.Corpus(*topical(80, count, seed))
    for source, method in (
        (hx.Embedding(ball_points(count, 3)), None),
        (corpus, "kmeans"),
        (corpus, "random"),
    ):
        tree = hx.build_label_tree(source, method=method, arity=arity, leaf_size=leaf_size)
        assert tree.n_labels == count
        assert np.diff(tree.child_bounds).max() <= max(arity, leaf_size)
        assert np.ptp(leaf_depths(tree)) <= 1


def test_clusters_of_the_ball_become_families():
    means = known_mixture(2, [0.1] * 3).means_
    points = hx.geometry.mobius_add(means.repeat(10, axis=0), ball_points(30, 2, radius=0.1))
    tree = hx.build_label_tree(hx.Embedding(points), arity=3, leaf_size=10)
    assert families(tree) == {frozenset(range(start, start + 10)) for start in (0, 10, 20)}


def test_huffman_gives_the_textbook_code_lengths():
    labels = np.eye(6).repeat([45, 13, 12, 16, 9, 5], axis=0)
    assert leaf_depths(hx.build_label_tree(labels, method="huffman", arity=2)).tolist() == [
        1,
        3,
        3,
        3,
        4,
        4,
    ]


def test_a_taxonomy_gives_inner_labels_a_leaf_beside_their_children():
    tree = hx.build_label_tree(hx.Taxonomy([-1, 0, 0, 2, -1]))
    assert families(tree) == {frozenset({0, 1}), frozenset({2, 3}), frozenset({4})}
    wide = hx.build_label_tree(hx.Taxonomy([-1] + [0] * 50), leaf_size=4)
    assert np.diff(wide.child_bounds).max() <= 4


def test_a_balanced_split_in_two_is_optimal():
    costs = np.random.default_rng(0).random((8, 2))
    best = min(
        costs[range(8), groups].sum()
        for groups in itertools.product((0, 1), repeat=8)
        if sum(groups) == 5
    )
    assert costs[range(8), balanced_assignment(costs, np.array([3, 5]))].sum() == pytest.approx(
        best
    )
