import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: hx.Graph(np.array([[0, 1], [0, 0]])), "symmetric"),
        (lambda: hx.Graph(np.eye(2)), "self-loops"),
        (lambda: hx.Graph(np.zeros((2, 3))), "square"),
        (lambda: hx.Graph(np.zeros((2, 2)), ("a", "a")), "both named 'a'"),
        (lambda: hx.Embedding(np.ones((1, 2))), "norm"),
        (lambda: hx.Corpus(np.ones((3, 2)), np.ones((2, 2))), "3 rows of features"),
        (lambda: hx.Corpus(np.array([[np.nan]]), np.ones((1, 1))), "NaN"),
        (lambda: hx.LabelTree([-1, 0, 0], [-1, 0, 0]), "exactly one leaf"),
        (lambda: hx.LabelTree([-1, 2, 0], [-1, 0, -1]), "breadth-first"),
        (lambda: hx.Ranking([[1, 0]], [[0.5, 0.5]]), "ties"),
    ],
)
def test_invalid_values_are_refused(build, message):
    with pytest.raises(hx.InputError, match=message):
        build()


def test_the_callers_matrix_is_untouched():
    matrix = sparse.csr_matrix(([2.0, 0.0, 1.0], [2, 1, 0], [0, 3]), shape=(1, 3))
    assert hx.Corpus(matrix, matrix).features.indices.tolist() == [0, 2]
    assert matrix.indices.tolist() == [2, 1, 0]


def test_nearest_is_by_geodesic_distance():
    embedding = hx.Embedding([[0.8], [0.95], [0.5]], ("centre", "rim", "inner"))
    assert [name for name, _ in embedding.nearest("centre")] == ["inner", "rim"]
    with pytest.raises(hx.InputError, match="'centre'"):
        embedding.nearest("center")


def test_a_tree_knows_its_levels():
    tree = hx.LabelTree([-1, 0, 0, 1, 1], [-1, -1, 2, 0, 1])
    assert (tree.depth, tree.child_bounds.tolist()) == (2, [1, 3, 5, 5, 5, 5])


def test_a_ranking_breaks_ties_by_label():
    ranking = hx.Ranking.of_scores(np.array([[0.1, 0.7, 0.7]]), 5, ("a", "b", "c"))
    assert ranking.named() == [[("b", 0.7), ("c", 0.7), ("a", 0.1)]]
