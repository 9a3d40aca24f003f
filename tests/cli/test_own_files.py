"""A run, or a program, replaces only what hxmc wrote and nobody has changed."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import PopularLabels
from hypergraph_xmc.plots import figures, plot_comparison
from hypergraph_xmc.runtime import publishing
from tests.cli.test_folders import CORPUS, EDGES, contents

LEDGER = ".hxmc-files.json"
TRAIN = "train", "corpus.csv", "--model", "popular", "--out"
COMMUNITIES = "communities", "edges.csv", "--no-plot", "--out"


@pytest.fixture(autouse=True)
def _inputs(write):
    write(CORPUS, "corpus.csv")
    write(EDGES, "edges.csv")


@pytest.fixture(scope="module")
def club():
    return hx.CommunityEmbedding(2, n_components=2, num_walks=1, random_state=0).fit("karate")


def test_lookalikes_are_refused_before_the_work_and_never_removed(hxmc, write, monkeypatch):
    spared = {"links.csv": b"source,target,score\n", "positions.csv": b"node,x,y\n"}
    for name, content in spared.items():
        write(content, f"run/{name}")
    write("node,community,probability\n", "run/communities.csv")
    before = contents("run")
    with monkeypatch.context() as patch:
        patch.setattr(hx.CommunityEmbedding, "fit", None)
        run = hxmc(*COMMUNITIES, "run")
    assert (run.status, contents("run"), Path("run", LEDGER).exists()) == (2, before, False)
    assert all(
        words in run.err for words in ("run/communities.csv", "--overwrite", "earlier release")
    )
    assert "links.csv" not in run.err
    assert hxmc(*COMMUNITIES, "run", "--overwrite").status == hxmc(*COMMUNITIES, "run").status == 0
    assert spared.items() <= contents("run").items()
    assert len(run.table("run/communities.csv")) == 6


def test_an_edited_result_is_the_users_also_in_a_copied_folder(hxmc):
    hxmc("embed", "edges.csv", "--word2vec", "--out", "first")
    shutil.copytree("first", "run")
    Path("run/embedding.txt").write_text("edited")
    assert hxmc("embed", "edges.csv", "--out", "run").status == 0
    assert hxmc("embed", "edges.csv", "--word2vec", "--out", "run").status == 2
    assert Path("run/embedding.txt").read_text() == "edited"
    assert hxmc("embed", "edges.csv", "--out", "first").status == 0
    assert not Path("first/embedding.txt").exists()


def test_overwrite_never_replaces_an_input(hxmc, write):
    graph = write(EDGES, "run/summary.csv")
    Path("alias.csv").symlink_to(graph)
    run = hxmc("communities", "alias.csv", "--out", "run", "--overwrite")
    assert ("is an input" in run.err, graph.read_text()) == (True, EDGES)


@pytest.mark.parametrize("target", ["../first/metrics.json", "../nowhere"])
def test_a_link_is_the_users_and_nothing_is_written_through_it(hxmc, target):
    hxmc(*TRAIN, "first")
    before = contents("first")
    shutil.copytree("first", "run")
    (link := Path("run/metrics.json")).unlink()
    link.symlink_to(target)
    assert hxmc(*TRAIN, "run").status == 2
    assert hxmc(*TRAIN, "run", "--overwrite").status == 0
    assert (link.is_symlink(), contents("first"), Path("nowhere").exists()) == (
        False,
        before,
        False,
    )


def test_a_ledger_reaches_nothing_outside_its_folder(hxmc, write):
    outside = write("mine", "outside.txt")
    hxmc(*TRAIN, "run")
    Path("run/up").symlink_to("..")
    entries = json.loads(Path("run", LEDGER).read_text())
    stale = entries[0] | {"sha256": hashlib.sha256(b"mine").hexdigest(), "kind": None}
    names = "../outside.txt", str(outside), "up/outside.txt", "up", "..", "", "\0", "inside.txt"
    inside = write("mine", "run/inside.txt")
    write(json.dumps(entries + [stale | {"name": name} for name in names]), f"run/{LEDGER}")
    assert hxmc(*TRAIN, "run").status == 0
    assert (outside.exists(), Path("run/up").is_symlink(), inside.exists()) == (True, True, False)


@pytest.mark.parametrize("damage", [b"", b"\xff", b"7", b'[{"name": []}]', b"[" * 9999], ids=len)
def test_a_damaged_ledger_claims_nothing(hxmc, write, damage):
    hxmc(*TRAIN, "run")
    write(damage, f"run/{LEDGER}")
    assert "--overwrite" in hxmc(*TRAIN, "run").err
    assert hxmc(*TRAIN, "run", "--overwrite").status == hxmc(*TRAIN, "run").status == 0


def test_a_clash_during_the_work_loses_neither_side(hxmc, write, monkeypatch):
    def meddling(*arguments):
        write("mine", "run/metrics.json")
        return fit(*arguments)

    fit = PopularLabels._fit
    monkeypatch.setattr(PopularLabels, "_fit", meddling)
    run = hxmc(*TRAIN, "run")
    (finished,) = Path("run").glob("hxmc-finished-*")
    assert (run.status, str(finished) in run.err) == (2, True)
    assert Path("run/metrics.json").read_text() == "mine"
    assert hx.load(finished).label_names_ == ("drink", "food")


def test_a_run_that_dies_while_publishing_can_be_repeated(hxmc, monkeypatch):
    def dying(*paths):
        move(*paths)
        raise SystemExit

    hxmc(*COMMUNITIES, "run")
    move = publishing.move
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "move", dying)
        with pytest.raises(SystemExit):
            hxmc("communities", "karate", "--num-walks", 1, "--no-plot", "--out", "run")
    assert hxmc(*COMMUNITIES, "run").status == 0


def test_a_run_without_a_model_spares_the_models_results(hxmc):
    hxmc(*TRAIN, "tagger")
    hxmc(*TRAIN, "other")
    before = contents("tagger")
    for command in "evaluate other corpus.csv", "compare corpus.csv corpus.csv --models popular":
        assert "of the model in that folder" in hxmc(*command.split(), "--out", "tagger").err
    assert contents("tagger") == before
    for command in "evaluate", "predict", "evaluate":
        assert hxmc(command, "tagger", "corpus.csv", "--no-plot", "--out", "tagger").status == 0
    metrics = json.loads(Path("tagger/metrics.json").read_text())
    assert (metrics["p@1"], metrics["training"]) == (0.5, json.loads(before["metrics.json"]))
    assert {"per_label.csv", "predictions.csv"} < contents("tagger").keys()
    assert hxmc("evaluate", "other", "corpus.csv", "--out", "tagger").status == 2
    hxmc(*TRAIN, "tagger")
    assert contents("tagger").keys() == before.keys()


@pytest.mark.parametrize(("command", "name"), [("export", "my.gexf"), ("plot", "my.png")])
def test_a_named_file_is_not_taken_and_outlives_later_runs(hxmc, write, club, command, name):
    club.save("club.hxmc")
    own = write("mine", name)
    assert (hxmc(command, "club.hxmc", "--out", name).status, own.read_text()) == (2, "mine")
    assert hxmc(command, "club.hxmc", "--out", name, "--overwrite").status == 0
    assert hxmc(command, "club.hxmc", "--out", name).status == hxmc(*TRAIN, ".").status == 0
    assert (own.stat().st_size > 1000, Path("club.hxmc").exists()) == (True, True)


ROW = dict.fromkeys("p@1 p@5 psp@5 fit_seconds predict_seconds model_megabytes".split(), 0.5)
WRITERS = {
    "a.html": lambda model, *path, **options: hx.explore(model).save(*path, **options),
    "a.csv": lambda model, *path, **options: model.save(*path, **options),
    "a.gexf": hx.export,
    "a.png": hx.plot_disk,
    "a.txt": lambda model, *path, **options: hx.save_word2vec(model.embedding_, *path, **options),
    "a.svg": lambda _, *path, **options: plot_comparison(
        [ROW | {"model": "one", "error": ""}], *path, **options
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_python_replaces_only_its_own_files(club, write, name):
    own = write("mine", f"run/{name}")
    with pytest.raises(hx.InputError, match="overwrite=True"):
        WRITERS[name](club, own)
    assert contents("run") == {name: b"mine"}
    WRITERS[name](club, own, overwrite=True)
    WRITERS[name](club, own)
    assert (contents("run").keys(), own.stat().st_size > 100) == ({name}, True)


def test_only_a_model_of_its_kind_replaces_a_model(club):
    club.save("club.hxmc")
    with pytest.raises(hx.InputError, match="kind community-embedding"):
        PopularLabels().fit(["a b"], ["x"]).save("club.hxmc")
    with pytest.raises(hx.InputError, match="no model"):
        hx.save_word2vec(club.embedding_, "club.hxmc")
    shutil.copy("club.hxmc", "received.hxmc")
    hx.load("received.hxmc").cut(3).save("received.hxmc")
    assert hx.load("received.hxmc").n_communities_ == 3


def test_placing_in_the_models_folder_keeps_what_it_knew(hxmc, write):
    run = hxmc("communities", "edges.csv", "--runs", 3, "--out", "run")
    before, rows = contents("run"), run.table("run/communities.csv")
    for name in "yz":
        assert hxmc("place", "run", write(f"{name} a\n{name} b\n"), "--out", "run").status == 0
    after = run.table("run/communities.csv")
    assert (after[:6], [row["stability"] for row in after[6:]]) == (rows, ["", ""])
    assert np.isnan(hx.load("run").stability_).tolist() == [False] * 6 + [True] * 2
    assert contents("run").keys() == before.keys()
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert (metrics["nodes"], metrics["training"]) == (8, json.loads(before["metrics.json"]))


@pytest.mark.parametrize(
    "command", ["embed edges.csv --word2vec", "links edges.csv", "update first edges.csv"]
)
def test_placing_drops_no_file(hxmc, write, command):
    hxmc(*COMMUNITIES, "first")
    hxmc(*command.split(), "--no-plot", "--out", "run")
    before = contents("run")
    assert hxmc("place", "run", write("z a\n"), "--no-plot", "--out", "run").status == 0
    assert contents("run").keys() >= before.keys()


def test_the_tutorials_are_not_written_through_a_link(hxmc):
    Path("miserables.csv").symlink_to("nowhere")
    assert hxmc("datasets", "--tutorials", ".").status == 2
    assert hxmc("datasets", "--tutorials", ".", "--overwrite").status == 0
    assert (hxmc("datasets", "--tutorials", ".").status, Path("nowhere").exists()) == (0, False)


def test_show_is_checked_early_and_reaches_the_page(hxmc, write, monkeypatch):
    def noted(name, scene, path, title, **options):
        calls[path.name] = options.get("show")

    calls = {}
    monkeypatch.setattr(figures, "save_figure", noted)
    nodes = write("node,mail,age\n" + "".join(f"{n},{n}@x,3\n" for n in "abcdef"), "nodes.csv")
    command = "communities", "edges.csv", "--nodes", nodes, "--out", "run"
    with monkeypatch.context() as patch:
        patch.setattr(hx.CommunityEmbedding, "fit", None)
        assert "no column 'phone' to show" in hxmc(*command, "--show", "mail,phone").err
    hxmc(*command, "--show", "mail, age")
    assert calls == {"disk.png": None, "disk.html": ("mail", "age")}
    hxmc(*command)
    assert calls["disk.html"] is None
