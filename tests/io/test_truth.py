import unicodedata

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx

RING = [("a", "007"), ("007", "é"), ("é", "d"), ("d", "a")]


def classes(graph):
    pairs = zip(*graph.truth.membership.nonzero(), strict=True)
    return {(graph.names[node], graph.truth.names[known]) for node, known in pairs}


@pytest.mark.parametrize(
    "content",
    [
        "a x\n007 x\n007 y\né y\n",
        "node,class\na,x\n007,x\n007,y\né,y\nd,\n",
        "Ensemble\n\nGroup;Age;Name\r\nx;1;a\r\nx|y;2;007\r\ny;3;é\r\n",
        "a\tx\n007\tx\ty\né\ty\nstranger\tx\n",
        unicodedata.normalize("NFD", "\ufeffid,label\na,x\n007,x;y\né,y\n"),
    ],
)
def test_tables_may_be_partial_and_overlap(write, content):
    assert classes(hx.load_graph(RING, truth=write(content))) == {
        ("a", "x"),
        ("007", "x"),
        ("007", "y"),
        ("é", "y"),
    }


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("layout", ["table", "communities"])
def test_random_memberships_read_back(write, seed, layout):
    membership = np.random.default_rng(seed).random((40, 4)) < 0.4
    if layout == "table":
        rows = [[node, *np.flatnonzero(row)] for node, row in enumerate(membership) if row.any()]
    else:
        rows = [np.flatnonzero(column) for column in membership.T]
    path = write("\n".join(" \t,"[seed % 3].join(map(str, row)) for row in rows))
    assert np.array_equal(
        hx.load_graph(nx.path_graph(40), truth=path).truth.membership.toarray(), membership
    )


def test_one_class_per_line(write):
    assert classes(hx.load_graph(RING, truth=write("class\nx\nx\ny\ny\n"))) == {
        ("a", "x"),
        ("007", "x"),
        ("é", "y"),
        ("d", "y"),
    }
    with pytest.raises(hx.InputError, match="3 lines for 4 nodes"):
        hx.load_graph(RING, truth=write("x\nx\ny\n"))


def test_a_matrix_meets_truth_that_counts_from_one(write):
    graph = hx.load_graph(1 - np.eye(3), truth=write("1 x\n2 x\n3 y\n"))
    assert classes(graph) == {("0", "x"), ("1", "x"), ("2", "y")}
    assert "from 1" in graph.notes[0]


@pytest.mark.parametrize(
    "truth",
    [
        "kind",
        {"a": "x", "d": ["x", "y"]},
        ["x", None, np.nan, {"x", "y"}],
        pd.Series({"d": ["x", "y"], "a": "x"}),
    ],
)
def test_truth_in_memory(truth):
    network = nx.Graph(RING)
    nx.set_node_attributes(network, {"a": "x", "d": ["x", "y"]}, "kind")
    assert classes(hx.load_graph(network, truth=truth)) == {("a", "x"), ("d", "x"), ("d", "y")}


@pytest.mark.parametrize(
    ("content", "message"),
    [("p x\nq y\n", "no node of the graph"), ("node,age,town\na,1,x\n", "Head it 'class'")],
)
def test_unusable_truth_is_refused(write, content, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(RING, truth=write(content))


HALVES = {("0", "1"), ("1", "1"), ("2", "2"), ("3", "2")}


@pytest.mark.parametrize(
    "content",
    [
        "*Vertices 4\n1\n1\n2\n2\n",
        "# node module flow\n0 1 0.2\n1 1 0.3\n2 2 0.35\n3 2 0.15\n",
        "node,groups\n0,['1']\n1,[1]\n2,\"['2', '2']\"\n3,{2}\n",
    ],
)
def test_truth_as_pajek_infomap_and_pandas_write_it(write, content):
    assert classes(hx.load_graph(nx.path_graph(4), truth=write(content, "t.txt"))) == HALVES


@pytest.mark.parametrize(
    "truth",
    [
        pd.DataFrame({"node": [3, 2, 1, 0], "class": [2, 2, 1, 1]}),
        pd.DataFrame({"class": [2, 2, 1, 1]}, index=[3, 2, 1, 0]),
        np.array([[1], [1], [2], [2]]),
    ],
)
def test_a_column_of_classes_is_no_matrix_of_members(truth):
    assert classes(hx.load_graph(nx.path_graph(4), truth=truth)) == HALVES


def test_truth_as_the_members_of_each_class():
    graph = hx.load_graph(nx.path_graph(4), truth={"x": [0, 1], "y": [1, 2]})
    assert classes(graph) == {("0", "0"), ("1", "0"), ("1", "1"), ("2", "1")}
