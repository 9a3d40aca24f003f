import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx


@pytest.fixture
def cliques(write):
    edges = nx.generate_edgelist(nx.ring_of_cliques(3, 8), data=False)
    truth = [f"{node},{'=ab'[node // 8]}x" for node in range(24) if node % 8 != 5]
    return (
        write("\n".join([*edges, "alone alone"])),
        "--truth",
        write("\n".join(truth), "truth.csv"),
    )


@pytest.mark.parametrize(
    "flags", [[], ["--method", "gaussian"], ["--geometry", "euclidean", "--folds", "50"]]
)
def test_unlabelled_nodes_get_classes(hxmc, cliques, flags):
    run = hxmc("classify", *cliques, "--json", "--out", "out", *flags)
    assert (run.json["p@1"], run.json["scored_nodes"], run.json["predicted_nodes"]) == (1, 21, 4)
    assert run.json["most_common_p@1"] < 0.4
    best = {
        row["example"]: row["label"]
        for row in run.table("out/predictions.csv")
        if row["rank"] == "1"
    }
    assert best == {"5": "'=x", "13": "ax", "21": "bx", "alone": "'=x"}


def test_a_class_of_one_member_breaks_nothing():
    model = hx.NodeClassifier(random_state=0).fit(
        "karate", {0: "a", 1: "a", 2: "a", 33: ["b", "c"]}
    )
    assert model.scores_["p@1"] == 0.75


def test_random_classes_score_no_better_than_chance():
    classes = np.random.default_rng(0).integers(2, size=400)
    model = hx.NodeClassifier(random_state=0).fit(nx.gnm_random_graph(400, 2000, seed=0), classes)
    assert model.scores_["p@1"] < 0.58


def test_classes_are_needed(hxmc, cliques):
    assert "--truth" in hxmc("classify", cliques[0]).err


@pytest.mark.parametrize(
    ("command", "file"), [("classify", "predictions.csv"), ("communities", "communities.csv")]
)
def test_place_and_nearest(hxmc, cliques, write, command, file):
    hxmc(command, *cliques, "--out", "old", "--no-plot")
    run = hxmc("place", "old", write("[red],12\n[red],13\n", "new.csv"), "--out", "new", "--json")
    assert run.json["new_nodes"] == 1
    assert "[red]" in run.table(f"new/{file}")[-1].values()
    neighbours = hxmc("nearest", "new", "[red]", "--top-k", "3", "--json").json
    assert [int(neighbour["name"]) // 8 for neighbour in neighbours] == [1, 1, 1]
    assert "[red]" in hxmc("nearest", "new/model.hxmc", "12").out
    assert "Nothing is named 'blue'" in hxmc("nearest", "new", "blue").err


@pytest.mark.parametrize(
    ("name", "floor"), [("karate", 0.9), ("polblogs", 0.94), ("football", 0.8)]
)
def test_quality_in_two_dimensions(hxmc, data, name, floor):
    assert hxmc("classify", name, "--dim", "2", "--json", "--no-plot").json["p@1"] >= floor
