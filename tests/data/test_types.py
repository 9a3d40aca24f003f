import networkx as nx
import numpy as np
import pandas as pd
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


def test_an_embedding_is_indexed_by_name_or_by_row():
    embedding = hx.Embedding([[0.1], [0.2], [0.3]], ("ann", "0", "eve"))
    assert (embedding["ann"], embedding["0"], embedding[0]) == (0.1, 0.2, 0.1)
    assert embedding[["eve", "ann"]].tolist() == embedding[[2, 0]].tolist() == [[0.3], [0.1]]
    assert embedding[1:, 0].tolist() == [0.2, 0.3]
    with pytest.raises(hx.InputError, match="Similar names: 'ann'"):
        embedding["anne"]


def test_node_attributes_follow_their_nodes_through_reading_placing_and_saving():
    network = nx.path_graph("abc")
    network.add_node("a", age=31, town="Oslo", card=2**60 + 1, shape=[1, 2])
    network.add_node("c", age=2.5, town="=Bergen")
    graph = hx.load_graph(network)
    assert list(pd.DataFrame(dict(graph.attributes))) == ["age", "town", "card"]
    assert graph.attributes["card"][0] == str(2**60 + 1)
    assert graph.subgraph([2, 0]).attributes["town"].tolist() == ["=Bergen", "Oslo"]
    assert list(hx.load_graph(graph, weighted=False).attributes) == ["age", "town", "card"]

    hx.WalkEmbedding(2, num_walks=1).fit(graph).place([("new", "a")]).save("model.hxmc")
    attributes = hx.load("model.hxmc").graph_.attributes
    np.testing.assert_array_equal(attributes["age"], [31, np.nan, 2.5, np.nan])
    assert attributes["town"].tolist() == ["Oslo", None, "=Bergen", None]
    with pytest.raises(hx.InputError, match="each of the 3 nodes"):
        hx.Graph(graph.adjacency, attributes={"age": [1, 2]})
