"""Pajek, Infomap, KONECT and Gephi's tables; repeated edges; formats that are not read."""

import pickle
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from tests.io.test_markup import arcs

PATH = {("a", "b"): 2, ("b", "c"): 1}
VERTICES = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (VERTICES + "*Edges\na b 2\nb c\n", None),
        (VERTICES + "*Edges\n1 2 2 c Blue\n2 3 # two\n", None),
        (
            '# Infomap\n*Vertices 3\n0 "a" 0.5\n10 "b" 0.2\n20 "c" 0.3\n*Links\n0 10 2\n10 20\n',
            None,
        ),
        ('*Nodes\n7 "a"\n8 "b"\n9 "c"\n*Edges\n7 8 2\n8 9\n', None),
        (VERTICES + '*Edges :1 "likes"\n1 2 2\n*Edges :2 "knows"\n2 3\n', "2 relations"),
        (VERTICES + "*Edges\n1: 1 2 2\n2: 2 3\n", "2 relations"),
        (VERTICES + "*Edges\n1 2 2 [1-3]\n2 3 [2-*]\n", "times"),
        (
            VERTICES + "*Edges\n1 2 2\n2 3\n*Partition clubs\n*Vertices 3\n1\n1\n2\n",
            "Partition clubs from line 8",
        ),
        (
            "*Vector age\n*Vertices 3\n1\n1\n2\n*Network one\n" + VERTICES + "*Edges\n1 2 2\n2 3\n",
            "Vector age",
        ),
        (VERTICES + "*Edges\n1 2 2\n2 3\n*Vertices 2\n1 x\n2 y\n*Edges\n1 2\n", "from line 8"),
    ],
)
def test_pajek_and_infomap(write, content, note):
    graph = hx.load_graph(write(content))
    assert arcs(graph) == PATH
    assert [note in one for one in graph.notes] == [True] * bool(note)


def test_a_pajek_matrix_may_wrap_its_rows_but_not_lack_values(write):
    assert arcs(hx.load_graph(write(VERTICES + "*Matrix\n0 2\n0 0 0 1\n0 0 0\n"))) == PATH
    with pytest.raises(hx.InputError, match="line 5: the matrix has 8 values"):
        hx.load_graph(write(VERTICES + "*Matrix\n0 2\n0 0 1\n0 0 0\n"))


def test_konect_says_its_direction_and_kind(write):
    graph = hx.load_graph(
        write("% asym positive\n% 3 2 2\n1 2 1 900\n1 2 2 901\n2 1 1 902\n"), duplicates="sum"
    )
    assert arcs(graph) == {("1", "2"): 3, ("2", "1"): 1}
    assert not hx.load_graph(write("% sym unweighted\n1 2\n")).directed
    with pytest.raises(hx.InputError, match="add and remove edges"):
        hx.load_graph(write("% sym dynamic\n1 2 1 5\n1 2 -1 6\n"))


def test_a_link_list_may_be_called_net(write):
    assert arcs(hx.load_graph(write("a b 2\nb c 1\n", "links.net"))) == PATH


def test_gephis_table_in_a_frame_and_its_table_of_nodes(write):
    frame = pd.DataFrame(
        {"Source": ["a", "b"], "Target": ["b", "a"], "Type": "Directed", "Weight": [2, 3]}
    )
    assert arcs(hx.load_graph(frame)) == {("a", "b"): 2, ("b", "a"): 3}
    with pytest.raises(hx.InputError, match="table of nodes"):
        hx.load_graph(write("Id,Label,modularity_class\n0,ann,1\n1,bob,1\n"))


def test_columns_that_are_not_used_are_named(write, roles):
    path = write("source,target,type,weight,club,flow\na,b,friend,2,go,7\nb,c,foe,1,go,8\n")
    hx.load_graph(path)
    assert "weight = 'weight'; layer = 'type'; not used = 'club', 'flow'." in roles()
    assert arcs(hx.load_graph(path, weight="flow")) == {("a", "b"): 7, ("b", "c"): 8}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_repeated_edges_add_up_as_in_a_dense_matrix(write, directed, weighted):
    random = np.random.default_rng(0)
    ends, weights = random.integers(0, 8, (2, 200)), random.integers(1, 9, 200)
    expected = np.zeros((8, 8))
    np.add.at(expected, tuple(ends), weights if weighted else 1)
    expected = (expected if directed else expected + expected.T) * (1 - np.eye(8))
    rows = "".join(f"{a},{b},{weight}\n" for a, b, weight in zip(*ends, weights, strict=True))
    graph = hx.load_graph(
        write(f"from,to,weight\n{rows}"), duplicates="sum", directed=directed, weighted=weighted
    )
    assert graph.adjacency.toarray().tolist() == expected.tolist()


def test_a_matrix_counts_an_edge_once_unless_its_two_weights_differ():
    assert hx.load_graph(np.array([[0, 2], [2, 0]]), duplicates="sum").adjacency[0, 1] == 2
    uneven = np.array([[0, 2], [5, 0]])
    assert hx.load_graph(uneven, duplicates="sum").adjacency[0, 1] == 7
    assert "added up: 1" in hx.load_graph(uneven).notes[0]
    assert not hx.load_graph(np.triu(uneven)).notes


def test_the_command_adds_up_and_weighs(hxmc, write):
    path = write("source,target,calls\na,b,1\nb,a,2\nb,c,1\n")
    hxmc("embed", path, "--duplicates", "sum", "--weight", "calls", "--out", "fit")
    assert arcs(hx.load("fit").graph_) == {("a", "b"): 3, ("b", "c"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "a,b,1\nb,c,-2\n",
        VERTICES + "*Edges\n1 2 1\n2 3 -2\n",
        "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] edge [ source 0 target 1 weight 1 ]"
        " edge [ source 1 target 2 weight -2 ] ]",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n3 2 -2\n",
    ],
)
def test_a_negative_weight_repels_in_every_format(write, content):
    graph = hx.load_graph(write(content))
    assert (graph.adjacency[0, 1], graph.adjacency[1, 2], graph.repulsion[1, 2]) == (1, 0, 2)


def test_no_error_advises_a_false_graph(write):
    with pytest.raises(hx.InputError, match="--source 1 --target 3") as caught:
        hx.load_graph(write("cat\tis\tpet\ndog\tis\tpet\n"))
    assert "--unweighted" not in str(caught.value)


@pytest.mark.parametrize("header", ["head relation tail", "subject predicate object"])
def test_the_advised_header_reads_triples(write, header):
    assert arcs(hx.load_graph(write(f"{header}\ncat is pet\n"))) == {("cat", "pet"): 1}


def test_ids_that_pandas_wrote_as_floats(write):
    frame = pd.DataFrame({"source": [4.0, 5.0, 6.0], "target": [5, 6, 4]})
    for source in frame, write(frame.to_csv(index=False)):
        graph = hx.load_graph(source)
        assert (graph.names, graph.n_edges) == (("4", "5", "6"), 3)
        assert "read as whole numbers" in graph.notes[0]
    typed = hx.load_graph(write("1.0,2\n1,x\n"))
    assert (typed.n_nodes, "'1.0' and '1'" in typed.notes[0]) == (4, True)


def test_a_point_among_semicolons_may_mark_thousands(write):
    with pytest.raises(hx.InputError, match=r"line 1: .*'1\.200' could mark decimals or thousands"):
        hx.load_graph(write("a;b;1.200\nb;c;950\nc;d;2.500\n"))
    for sure in "a;b;1.200\nb;c;950\nc;d;0.5\n", "a;b;1.200\nb;c;2.500\n", "a,b,1.200\nb,c,950\n":
        assert arcs(hx.load_graph(write(sure)))["a", "b"] == 1.2


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('// drawn\nstrict graph "g" {\na -- b\n}', "DOT"),
        ('{"nodes": [{"id": 1}], "links": []}', "JSON"),
        ("dl n=2\nformat = edgelist1\ndata:\n1 2\n", "UCINET"),
        ("c a comment\np edge 2 1\ne 1 2\n", "DIMACS"),
        ("<http://a> <http://p> <http://b> .\n", "RDF"),
        ("nodedef>name VARCHAR\na\n", "GDF"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ("*Vertices 2\n*Multilayer\n1 1 2 2 1\n", "Multilayer"),
        (pickle.dumps([(1, 2)]), "pickle"),
    ],
)
def test_a_format_that_is_not_read_is_named(write, content, name):
    with pytest.raises(hx.InputError, match=f"{name}.* not read"):
        hx.load_graph(write(content))


def test_a_damaged_workbook_is_named_wherever_a_table_is_wanted():
    with zipfile.ZipFile("book", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    for options in {"source": "book"}, {"truth": "book"}, {"features": "book"}:
        with pytest.raises(hx.InputError, match="not a valid workbook"):
            hx.load_graph(**{"source": "karate"} | options)


@pytest.mark.parametrize(
    "first", ["graph theory {'weight': 2}", "PAR1 F2R 2", "MATLAB 5 2", "x" * 256 + "mustard y 2"]
)
def test_a_name_that_resembles_a_signature_is_a_name(write, first):
    assert hx.load_graph(write(f"{first}\n"), header=False).adjacency.max() == 2


def test_a_stored_matrix_is_told_by_its_content_and_notes_its_neighbours():
    with open("matrix.txt", "wb") as stream:
        np.savez(stream, network=np.ones((2, 2)) - np.eye(2), later=np.ones((2, 2)))
    assert "ignored: later" in hx.load_graph("matrix.txt").notes[0]
    sparse.save_npz("edges.npz", sparse.eye_array(3, k=1, format="csr"))
    assert hx.load_graph("edges.npz").n_edges == 2


@pytest.mark.parametrize(
    "header", ["Id,Label,modularity_class", "Label,timeset,Cluster ID", "name,label,faction"]
)
def test_the_truth_passes_over_a_column_of_names(write, roles, header):
    table = f"{header}\na,Ann,0\nb,Bob,0\nc,Cy,1\n"
    graph = hx.load_graph([("a", "b"), ("b", "c")], truth=write(table))
    assert graph.truth.names == ("0", "1")
    assert f"class = {header.split(',')[2]!r}" in roles()


def test_doubtful_classes_are_noted():
    edges = [("a", "b"), ("b", "c")]
    assert "class of its own" in hx.load_graph(edges, truth=["x", "y", "z"]).notes[0]
    assert "'Sales' and 'sales'" in hx.load_graph(edges, truth=["Sales", "sales", "sales"]).notes[0]


def test_the_truth_as_networkx_and_igraph_return_it():
    igraph = pytest.importorskip("igraph")
    network = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3))
    other = igraph.Graph.from_networkx(network)
    for graph in (
        hx.load_graph(network, truth=nx.connected_components(network)),
        hx.load_graph(other, truth=other.components()),
    ):
        assert graph.truth.membership.toarray().argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1]


def test_the_weights_of_a_geometric_data():
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")

    def loaded(**values):
        tensors = {name: torch.tensor(value) for name, value in values.items()}
        graph = hx.load_graph(
            geometric.Data(edge_index=torch.tensor([[0], [1]]), num_nodes=2, **tensors)
        )
        return graph.adjacency[0, 1], " ".join(graph.notes)

    assert loaded(weight=[3.0]) == (3, "")
    assert loaded(edge_attr=[[3.0]])[0] == 3
    assert loaded(edge_attr=[[3.0, 4.0]])[0] == 1
    assert "not used: edge_attr" in loaded(edge_attr=[[3.0, 4.0]])[1]


def test_matrix_market_with_one_percent_sign_and_any_comment(write):
    content = b"%MatrixMarket matrix coordinate pattern symmetric\n% by J\xf6rg\n2 2 1\n2 1"
    assert arcs(hx.load_graph(write(content))) == {("1", "2"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "edge_id,node1,node2,weight\n7,a,b,2\n8,b,c,1\n",
        "year,hero_a,hero_b,weight\n1990,a,b,2\n1990,b,c,1\n",
        "drug,relation,disease,weight\na,cures,b,2\nb,causes,c,1\n",
        ":START_ID(Person),weight:float,:END_ID(Person)\na,2,b\nb,1,c\n",
        "Unnamed: 0,x,y,weight\n0,a,b,2\n1,b,c,1\n",
        "0,1,2\na,b,2\nb,c,1\n",
        ",0,1,2\n0,a,b,2\n1,b,c,1\n",
        "# source, target, year, weight\na,b,1990,2\nb,c,1991,1\n",
        "#node1\tnode2\tkind\tscore\na\tb\tx\t2\nb\tc\ty\t1\n",
        VERTICES + "* Edges:\n1 2 2\n2 3\n",
    ],
)
def test_the_ends_and_the_weight_are_found(write, content):
    assert arcs(hx.load_graph(write(content, "g.net"))) == PATH


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("a b {'count': 4}\nb c {}\n", "and not: count"),
        ("userId,movieId\n1,2\n2,3\n", "pass --two-mode"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 5\n", "values were ignored"),
    ],
)
def test_a_doubtful_reading_is_noted(write, content, note):
    assert note in " ".join(hx.load_graph(write(content, "g.txt")).notes)


@pytest.mark.parametrize(
    "content", ["1 2 1100000000\n2 3 1100000060\n", "# source target year\n1 2 1990\n2 3 1991\n"]
)
def test_times_are_no_weights(write, content):
    assert set(arcs(hx.load_graph(write(content, "g.txt"))).values()) == {1}


def test_infomaps_directed_links(write):
    graph = hx.load_graph(write(VERTICES + "*Links directed\n1 2 3\n2 1 1\n", "g.net"))
    assert arcs(graph) == {("a", "b"): 3, ("b", "a"): 1}


def test_matrix_market_values_are_never_cut_short(write):
    opening = "%%MatrixMarket matrix coordinate integer general\n% one, two\n2 2 1\n1 2 "
    assert arcs(hx.load_graph(write(opening + "1.5\n", "g.mtx"))) == {("1", "2"): 1.5}
    for value in "1,5", "1.5D+02":
        with pytest.raises(hx.InputError, match="line 4"):
            hx.load_graph(write(f"{opening}{value}\n", "g.mtx"))


def test_what_only_ends_like_an_adjacency_list(write):
    graph = hx.load_graph(write("0 1 0\n1 0 1\n0 1 0\n", "g.adj"))
    assert set(arcs(graph)) == {("0", "1"), ("1", "2")}
    with pytest.raises(hx.InputError, match="multiline"):
        hx.load_graph(write("a 1\nb {}\nb 0\n", "g.adjlist"))


def test_frames_and_tuples_in_other_shapes():
    frame = pd.DataFrame({"u": ["a", "b"], "v": ["b", "c"], "weight": [2, 1]})
    matrix = nx.to_pandas_adjacency(nx.from_pandas_edgelist(frame, "u", "v", "weight"))
    for thing in (
        frame.reset_index(),
        frame.set_index("u"),
        frame.set_index(["u", "v"]),
        matrix[["c", "a", "b"]],
        [("a", "b", {"weight": 2}), ("b", "c", {})],
    ):
        assert arcs(hx.load_graph(thing)) == PATH


def test_a_pivot_table_is_no_list_of_edges():
    visitors = pd.Series(["x", "x", "y"])
    graph = hx.load_graph(pd.crosstab(visitors, pd.Series(["a", "a", "b"])))
    assert arcs(graph) == {("x", "a"): 2, ("y", "b"): 1}
    with pytest.raises(hx.InputError, match="two_mode=True"):
        hx.load_graph(pd.crosstab(visitors, pd.Series(["y", "y", "z"])))


@pytest.mark.parametrize(
    "thing", [np.array([["a", "b"], ["b", "c"]]), nx.Graph([("a", "b", {"weight": [1, 2]})])]
)
def test_weights_that_are_not_numbers_are_refused(thing):
    with pytest.raises(hx.InputError, match="number"):
        hx.load_graph(thing)
