import json
from collections import Counter
from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import hypergraph_xmc as hx
from tests.samples import edge_weights

GROUPS = [["fig", "kiwi", "lime"], ["lime", "pear"], ["fig", "kiwi"]]
PAIRS = {("fig", "kiwi"): 1.5, ("fig", "lime"): 0.5, ("kiwi", "lime"): 0.5, ("lime", "pear"): 1}
VISITS = {("ant", "rose"): 1, ("ant", "tulip"): 2, ("tulip", "wasp"): 3, ("violet", "wasp"): 4}


def hif(**parts):
    incidences = [{"edge": at, "node": node} for at, group in enumerate(GROUPS) for node in group]
    return json.dumps({"incidences": incidences} | parts)


@pytest.mark.parametrize(
    "text",
    [
        "fig kiwi lime\nlime pear\nfig kiwi\n",
        "fig,kiwi,lime\nlime,pear\nfig,kiwi\n",
        "# baskets\r\nfig\tkiwi\tlime\r\nlime\tpear\r\nfig\tkiwi",
        "\ufefffig;kiwi;lime\nlime;pear;\nfig;kiwi;\n",
        "{'fig', 'kiwi', 'lime'}\n{'lime', 'pear'}\n{'fig', 'kiwi'}\n",
        "fig\n" * 30 + "fig, kiwi, lime, fig\n\nlime, pear\nfig, kiwi\n",
    ],
)
def test_lines_of_groups_give_the_weighted_pairs(write, text):
    graph = hx.load_graph(write(text), format="hyperedges")
    assert edge_weights(graph) == PAIRS
    assert graph.hyperedges.shape == (3, 4)


def test_what_is_dropped_from_groups_is_counted(write):
    graph = hx.load_graph(write("a b a\n\n\nc\n"), format="hyperedges")
    assert graph.names == ("a", "b", "c")
    assert [note.rsplit(" ", 1)[1] for note in graph.notes] == ["2.", "1.", "1."]
    assert "Empty hyperedges" in graph.notes[0]


def test_collections_and_matrices_give_the_same_hypergraph(write):
    names = ["fig", "kiwi", "lime", "pear"]
    incidence = pd.DataFrame([[node in group for group in GROUPS] for node in names], names) * 1
    long = "fruit,basket\n" + "".join(f"{n},b{at}\n" for at, g in enumerate(GROUPS) for n in g)
    for graph in (
        hx.load_graph([set(group) for group in GROUPS]),
        hx.load_graph(dict(enumerate(map(frozenset, GROUPS)))),
        hx.load_graph(GROUPS, format="hyperedges"),
        hx.load_graph(incidence.T, format="hyperedges"),
        hx.load_graph(incidence, format="incidence"),
        hx.load_graph(write(incidence.to_csv()), format="incidence"),
        hx.load_graph(write(long, "long.csv"), format="incidence", header=True),
        hx.load_graph(hx.Corpus(None, incidence.T.to_numpy(), names)),
        hx.load_graph(write(hif(), "baskets.json")),
    ):
        assert edge_weights(graph) == PAIRS
    numbered = hx.load_graph(sparse.csr_array(incidence.to_numpy()), format="incidence")
    assert numbered.names == ("0", "1", "2", "3")
    assert numbered.adjacency[0, 1] == 1.5


def test_hif_keeps_weights_attributes_and_isolated_nodes(write):
    nodes = [{"node": "plum", "attrs": {"colour": "blue"}}]
    edges = [{"edge": 1, "weight": 3}, {"edge": "none"}]
    graph = hx.load_graph(write(hif(nodes=nodes, edges=edges, **{"network-type": "directed"})))
    assert edge_weights(graph) == PAIRS | {("lime", "pear"): 3}
    assert graph.attributes["colour"][graph.names.index("plum")] == "blue"
    assert "directions" in graph.notes[0]
    assert graph.notes[1] == "Empty hyperedges dropped: 1."
    assert edge_weights(hx.load_graph(graph, weighted=False)) == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"incidences": [\n{"edge": 1,}]}', "line 2: is not valid JSON"),
        ('{"nodes": [], "links": []}', "no list of 'incidences'"),
        ('{"incidences": [{"edge": 1}]}', "entry 1 of its incidences needs an id under 'node'"),
        ('{"incidences": [{"edge": 1, "node": ""}]}', "needs an id under 'node'"),
        (hif(edges=[{"edge": 0, "weight": "2"}]), "the weight '2' of edge 0 is text"),
        (hif(edges=[{"edge": 0, "weight": -1}]), "the weight -1 of edge 0"),
    ],
)
def test_faulty_hif_is_explained(write, text, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(write(text, "faulty.json"))


def test_pairs_equal_those_counted_one_by_one_also_in_a_subgraph():
    random = np.random.default_rng(0)
    groups = [set(random.choice(30, size).tolist()) for size in random.integers(2, 9, 60)]
    expected = Counter()
    for group in groups:
        for pair in combinations(sorted(map(str, group)), 2):
            expected[pair] += 1 / (len(group) - 1)
    graph = hx.load_graph(groups)
    assert edge_weights(graph) == pytest.approx(expected)
    part = graph.subgraph(np.arange(12))
    assert part.hyperedges.sum(axis=0) == pytest.approx(part.adjacency.sum(axis=0))


def test_a_huge_hyperedge_costs_its_members_and_not_their_pairs():
    graph = hx.load_graph([set(range(10_000)), {0, 1, 10_000}])
    assert graph.hyperedges.nnz == 10_003
    assert graph.adjacency.nnz < 30 * 10_000
    assert graph.adjacency.sum(axis=1) == pytest.approx(graph.hyperedges.sum(axis=0))
    assert graph.adjacency[0, 10_000] == 0.5
    assert "sample of their pairs" in graph.notes[0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (",rose,tulip,violet\nant,1,2,0\nwasp,0,3,4\n", "web.csv"),
        (
            "*Vertices 5 2\n1 ant\n2 wasp\n3 rose\n4 tulip\n5 violet\n*Matrix\n1 2 0\n0 3 4\n",
            "a.net",
        ),
        (
            "# bees\n*Vertices 5\n1 ant\n2 wasp\n3 rose\n4 tulip\n5 violet\n*Bipartite 3\n1 3\n4 1 2\n2 4 3\n2 5 4\n",
            "b.net",
        ),
        ("% bip posweighted\nant rose 1\nant tulip 2\nwasp tulip 3\nwasp violet 4\n", "out.web"),
    ],
)
@pytest.mark.parametrize("two_mode", [False, True])
def test_files_that_declare_two_modes(write, text, name, two_mode):
    graph = hx.load_graph(write(text, name), two_mode=two_mode)
    assert edge_weights(graph) == VISITS
    assert {*np.array(graph.names)[~graph.sides]} == {"ant", "wasp"}
    assert not graph.directed


@pytest.mark.parametrize(
    "text",
    [
        "pollinator,plant,weight\nant,rose,1\nant,tulip,2\nwasp,tulip,3\nwasp,violet,4\n",
        "Who,Plants,,\n,rose,tulip,violet\nant,1,2,0\nwasp,0,3,4\n",
        "insect,rose,tulip,violet,All\nant,1,2,0,3\nwasp,0,3,4,7\nTotal,1,5,4,10\n",
        "insect;rose;tulip;violet\nant;1;2;\nwasp;;3;4\n",
        '"rose" "tulip" "violet"\n"ant" 1 2 0\n"wasp" 0 3 4\n',
    ],
)
def test_tables_that_need_the_option(write, text):
    assert edge_weights(hx.load_graph(write(text), two_mode=True)) == VISITS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",rose,tulip\nant,n/a,2\nwasp,0,3\n", "line 2: the weight 'n/a'"),
        ("who,a,b,c\nant,1,2,0\nbee,?,1,0\nwasp,0,3,4\n", r"line 3: the weight '\?'"),
        (",rose,tulip,remark\nant,1,2,seen\nwasp,0,3,seen\n", "unclear which two columns"),
        (",rose,tulip\nant,1,2\n,0,3\n", "line 3: has no name"),
    ],
)
def test_a_faulty_matrix_does_not_pass_for_a_list_of_edges(write, text, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(write(text), two_mode=True)


def test_row_numbers_do_not_turn_a_list_of_edges_into_a_matrix(write):
    frame = pd.DataFrame({"user": [1, 1, 2], "movie": [7, 8, 7]})
    graph = hx.load_graph(write(frame.to_csv()), two_mode=True)
    assert edge_weights(graph) == {("1", "7"): 1, ("1", "8"): 1, ("2", "7"): 1}


def test_similar_names_in_groups_are_pointed_out(write):
    lines = hx.load_graph(write("fig kiwi\nFig lime\n"), format="hyperedges")
    assert "'fig' and 'Fig', are separate nodes" in lines.notes[0]
    padded = hx.load_graph(write(hif(nodes=[{"node": " fig"}])))
    assert "' fig' and 'fig', are separate nodes" in padded.notes[0]


def test_sides_that_share_ids_stay_apart(write, tmp_path):
    graph = hx.load_graph(write("user,movie\n1,1\n1,2\n2,1\n"), two_mode=True)
    assert graph.names == ("user:1", "user:2", "movie:1", "movie:2")
    assert graph.n_edges == 3
    matrix = np.array([[1, 2, 0], [0, 3, 4]])
    np.save(tmp_path / "a.npy", matrix)
    io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(matrix))
    for source in (matrix, tmp_path / "a.npy", tmp_path / "a.mtx", write("1 2 0\n0 3 4\n")):
        graph = hx.load_graph(source, two_mode=True)
        assert graph.adjacency[:2, 2:].toarray().tolist() == matrix.tolist()
    with pytest.raises(hx.InputError, match="--two-mode"):
        hx.load_graph(tmp_path / "a.mtx")


def test_infomap_needs_no_list_of_vertices(write):
    graph = hx.load_graph(write("*Bipartite 7\n0 7 2\n1 7\n1 9\n"))
    assert (graph.names, graph.sides.tolist()) == (tuple("0179"), [False, False, True, True])


def test_other_libraries_mark_the_sides():
    assert hx.load_graph(nx.davis_southern_women_graph()).sides.sum() == 14
    assert hx.load_graph(igraph.Graph.Full_Bipartite(2, 3)).sides.sum() == 3
    with pytest.raises(hx.InputError, match="does not mark its two kinds"):
        hx.load_graph(nx.path_graph(3), two_mode=True)


def test_a_third_column_of_nodes_is_asked_about_and_one_of_weights_is_not(write):
    random = np.random.default_rng(0)
    triples = np.array([np.sort(random.choice(200, 3, replace=False)) for _ in range(500)])

    def notes(rows):
        return " ".join(hx.load_graph(write("".join(f"{a} {b} {c}\n" for a, b, c in rows))).notes)

    with pytest.raises(hx.InputError, match=r"(?s)weights or nodes.*--format hyperedges"):
        notes(triples)
    for weights in (random.poisson(3, 500) + 1, random.integers(10**9, 2 * 10**9, 500)):
        assert "hyperedges" not in notes(np.column_stack([triples[:, :2], weights]))
    with pytest.raises(hx.InputError, match=r"(?s)which two columns.*--format hyperedges"):
        notes(["abc", "cde"])


def test_igraph_comes_in_with_names_weights_and_attributes():
    network = igraph.Graph([(0, 1), (1, 2)], directed=True, n=4)
    network.vs["name"], network.vs["age"] = list("wxyz"), [3, 4, None, 6]
    network.es["weight"] = [2.5, None]
    graph = hx.load_graph(network, truth="age")
    assert edge_weights(graph) == {("w", "x"): 2.5, ("x", "y"): 1}
    assert graph.truth.known.tolist() == [True, True, False, True]
    assert hx.load_graph(igraph.Graph.Famous("Zachary")).n_edges == 78
