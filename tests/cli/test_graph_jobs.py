from itertools import combinations
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx


def cliques(*groups):
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    return "".join(f"{a},{b}\n" for a, b in pairs)


FIRST, SECOND, THIRD = "abcdefgh", "ijklmnop", "qrstuvwx"
TWO = cliques(FIRST, SECOND) + "a,i\n"
PEOPLE = "id,Name,team,size\n" + "".join(
    f"{node},Dr {node.upper()},{'=red' if node in FIRST else 'blue'},{1 + 2 * (node in FIRST)}\n"
    for node in FIRST + SECOND
)


def test_nodes_name_the_points_and_mark_the_communities(hxmc, write):
    run = hxmc("communities", write(TWO), "--nodes", write(PEOPLE, "people.csv"), "--out", "old")
    rows = {row["central_nodes"][:4] < "Dr I": row for row in run.table("old/summary.csv")}
    assert list(rows[True])[5:] == ["team", "input_size"]
    assert (rows[True]["team"], rows[True]["input_size"]) == ("'=red (100%, overall 50%)", "3")
    assert "Dr P" in Path("old/disk.html").read_text()
    assert "Dr A" in [text.get_text() for text in hx.plot_disk(hx.load("old"), "a.png").texts]
    assert [row["node"] for row in run.table("old/positions.csv")] == list(FIRST + SECOND)

    later = write(TWO + cliques(THIRD) + "q,b\n", "later.csv")
    scores = hxmc("update", "old", later, "--out", "new", "--json", "--no-plot").json
    assert [scores[key] for key in ("births", "new_nodes", "moved_nodes")] == [1, 8, 0]
    assert Path("new/changes.csv").read_text() == "event,community,other,size\nbirth,2,,8\n"
    assert [row["input_size"] for row in run.table("new/summary.csv")][2] == ""
    assert "is an input" in hxmc("update", "old", later, "--out", "old").err

    run = hxmc("place", "old", later, "--out", "placed", "--json", "--no-plot")
    assert run.json["misfit_nodes"] == 8
    assert "fit none of the communities" in run.err
    assert run.table("placed/communities.csv")[-1] == {
        "node": "x",
        "community": "-1",
        "probability": "0.0",
    }


def test_place_takes_features_alone(hxmc, write):
    people = write(PEOPLE, "people.csv")
    hxmc("communities", write(TWO), "--features", people, "--out", "old", "--no-plot")
    new = write("id,team,size,Name\nz,blue,1,Dr Z\n", "new.csv")
    run = hxmc("place", "old", "--features", new, "--out", "new", "--no-plot")
    *_, known, placed = run.table("new/communities.csv")
    assert (placed["node"], placed["community"]) == ("z", known["community"])
    assert "or their --features" in hxmc("place", "old").err


@pytest.mark.parametrize("count", [("-k", 3), ()])
def test_overlap_writes_the_cover_and_scores_it(hxmc, write, count):
    groups = FIRST + "yz", SECOND + "yz", THIRD
    edges = write(cliques(*groups) + "q,a\n")
    truth = write("".join(" ".join(group) + "\n" for group in groups), "truth.cmty")
    options = "--overlap", "--truth", truth, "--out", "o", "--json", "--no-plot"
    run = hxmc("communities", edges, *count, *options)
    assert (run.json["onmi"], run.json["nodes_in_several"]) == (pytest.approx(1), 2)
    assert [row["node"] for row in run.table("o/memberships.csv")].count("z") == 2
    model = hx.load("o")
    assert len(hx.to_networkx(model).nodes["y"]["communities"]) == 2
    assert model.cut(2).cover_.shape == (26, 2)
    assert (model.update(edges).cover_ > 0).toarray().tolist() == (
        model.cover_ > 0
    ).toarray().tolist()
    arrival = [("new", node) for node in FIRST[:7] + SECOND[:7] + "yz"]
    assert model.place(arrival).cover_[[26]].nnz == 2


def test_a_corpus_gives_communities_of_labels_and_an_edge_list_stays_one(hxmc, write):
    lines = [
        " ".join(f"__label__{x}" for x in group) + " some text\n"
        for own in (FIRST, SECOND)
        for group in combinations(own, 3)
    ]
    scores = hxmc("communities", write("".join(lines)), "--json", "--no-plot").json
    assert (scores["nodes"], scores["hyperedges"], scores["communities"]) == (16, 112, 2)
    assert (
        "hyperedges"
        not in hxmc("communities", write(TWO, "labels.csv"), "--json", "--no-plot").json
    )


@pytest.fixture(scope="module")
def club():
    network = nx.karate_club_graph()
    network.add_node(99, community="mine", note="a\x01<b>")
    return hx.CommunityEmbedding(random_state=0).fit(network)


def test_to_networkx_has_the_own_ids_attributes_and_levels(club):
    with pytest.warns(hx.InputWarning, match="exported as 'input_community'"):
        network = hx.to_networkx(club)
    assert list(network) == [*range(34), 99]
    assert nx.utils.edges_equal(network.edges(data=True), nx.karate_club_graph().edges(data=True))
    assert network.nodes[33]["club"] == "Officer"
    assert [network.nodes[99][key] for key in ("input_community", "community")] == ["mine", -1]
    for number in range(1, len(club.hierarchy_.levels) + 1):
        found = nx.get_node_attributes(network, f"level{number}")
        assert list(found.values()) == club.hierarchy_.level(number).tolist()


def test_ids_that_are_tuples_or_differ_from_labels_survive_a_file(write, tmp_path):
    hx.WalkEmbedding(2, num_walks=1).fit(nx.grid_2d_graph(2, 2)).save(tmp_path)
    assert (1, 0) in hx.to_networkx(hx.load(tmp_path))
    gml = 'graph [ node [ id 7 label "x" ] node [ id 9 label "y" ] edge [ source 7 target 9 ] ]'
    network = hx.to_networkx(hx.WalkEmbedding(2, num_walks=1).fit(write(gml, "a.gml")))
    assert dict(network.nodes(data="label")) == {7: "x", 9: "y"}


def test_exports_hold_the_places_and_colours_of_the_disk(hxmc, club):
    club.save("club.hxmc")
    assert hxmc("export", "club.hxmc", "--out", "a.gexf").status == 0
    assert hxmc("export", "club.hxmc", "--out", "b/a.graphml").status == 0
    run = hxmc("plot", "club.hxmc", "--out", "plot")
    drawn = np.array([[row["x"], row["y"]] for row in run.table("plot/positions.csv")], float)

    gexf, graphml = nx.read_gexf("a.gexf"), igraph.Graph.Read_GraphML("b/a.graphml")
    looks = [look for _, look in gexf.nodes(data="viz")]
    places = np.array([[look["position"][axis] for axis in "xy"] for look in looks])
    assert np.corrcoef(places[:34].ravel(), drawn.ravel())[0, 1] > 0.99
    assert np.column_stack([graphml.vs["x"], graphml.vs["y"]]).tolist() == places.tolist()
    colours = [(look["color"]["r"], look["color"]["g"], look["color"]["b"]) for look in looks]
    assert len({*colours}) == len({*zip(colours, club.labels_, strict=True)}) == 3
    assert graphml.vs["community"] == club.labels_.tolist()
    assert gexf.nodes["99"]["note"] == r"a\x01<b>"
    assert gexf.number_of_edges() == graphml.ecount() == 78
    assert "must end in .gexf or .graphml" in hxmc("export", "club.hxmc", "--out", "a.csv").err
