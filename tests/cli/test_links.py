import json
from pathlib import Path

import networkx as nx
import pytest

import hypergraph_xmc as hx

QUICK = "--rounds", 1, "--num-walks", 4


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    hx.LinkPredictor(3, rounds=1, num_walks=4, random_state=7).fit("karate").save(folder)
    return folder


def test_the_command_writes_what_the_class_suggests(hxmc, saved):
    run = hxmc("links", "karate", "--top-k", 12, "--dim", 3, "--seed", 7, *QUICK, "--out", "out")
    assert Path("out/model.hxmc").read_bytes() == (saved / "model.hxmc").read_bytes()
    model, rows = hx.load("out"), run.table("out/links.csv")
    assert list(rows[0]) == ["source", "target", "score"]
    found = [
        (row["source"], row["target"], pytest.approx(float(row["score"]), 1e-5)) for row in rows
    ]
    assert found == model.suggest(12)
    assert model.scores_.items() <= json.loads(Path("out/metrics.json").read_text()).items()
    shown = [f"{model.scores_[key]:.1%}" for key in ("auc", "adamic_adar_auc")]
    assert ["AUC", *shown] in [line.split() for line in run.out.splitlines()]


def test_a_saved_model_scores_each_row_without_training(hxmc, saved, write, monkeypatch):
    monkeypatch.delattr(hx.LinkPredictor, "fit")
    path = write("from;to\n9;0\n0;1\n0;nobody\n4;4\n0;9\n", "asked.csv")
    run = hxmc("links", saved, "--pairs", path, "--out", "out", "--json", "--threads", 1)
    score = f"{hx.load(saved).score_pairs([(0, 9)])[0]:.6g}"
    lines = Path("out/links.csv").read_text().splitlines()[1:]
    assert lines == [f"9,0,{score}", "0,1,1.0", "0,nobody,", "4,4,0.0", f"0,9,{score}"]
    assert (run.json["pairs"], run.json["unknown_pairs"]) == (5, 1)
    for note in "have no score: 1", "asked.csv, line 4", "already edges: 1", "one side: 1":
        assert note in run.err


def test_another_model_gives_its_graph_and_is_not_replaced(hxmc):
    Path("walks").mkdir()
    hx.WalkEmbedding(2, num_walks=1).fit("karate").save("walks")
    assert "would be replaced" in hxmc("links", "walks", "--out", "walks").err
    run = hxmc("links", "walks/model.hxmc", *QUICK, "--json")
    assert (run.json["edges"], len(run.table("hxmc-out/walks-links/links.csv"))) == (78, 100)


def test_features_and_sides_reach_the_model(hxmc, write):
    graph = write("ann,tea\nann,jam\nbob,tea\neve,jam\n", "likes.csv")
    features = write("node,age\nann,30\nbob,31\neve,70\n", "ages.csv")
    run = hxmc("links", graph, "--two-mode", "--features", features, *QUICK, "--out", "out")
    pairs = {(row["source"], row["target"]) for row in run.table("out/links.csv")}
    assert pairs == {("bob", "jam"), ("eve", "tea")}
    assert hx.load("out").vectors_.any()
    assert "fixed rule" in run.err
    assert "could still become edges number 2." in run.err


def test_a_complete_graph_gives_an_empty_table(hxmc):
    nx.write_edgelist(nx.complete_graph(4), "all.txt", data=False)
    assert hxmc("links", "all.txt", *QUICK, "--out", "out").status == 0
    assert Path("out/links.csv").read_text() == "source,target,score\n"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("karate --pairs links.csv -k 3", "either --top-k or --pairs"),
        ("karate --pairs links.csv --out .", "would be replaced"),
        ("karate --pairs links.csv", "links.csv, line 2: lacks one"),
        ("karate --pairs absent.csv", "absent.csv: cannot be read"),
        ("karate --rounds 0", "--rounds must be"),
        ("SAVED --dim 4", "is trained already"),
        ("SAVED --two-mode", "Drop the input options"),
        ("points.hxmc", "HyperbolicKMeans, which has no graph"),
    ],
)
def test_mistakes_are_explained_before_any_training(
    hxmc, saved, write, monkeypatch, arguments, problem
):
    monkeypatch.delattr(hx.LinkPredictor, "fit")
    write("0,9\n3\n", "links.csv")
    hx.HyperbolicKMeans(1).fit([[0.1, 0], [0.2, 0]]).save("points.hxmc")
    run = hxmc("links", *(saved if word == "SAVED" else word for word in arguments.split()))
    assert run.status == 2
    assert problem in run.err
