"""An output folder holds one whole run."""

import errno
import os
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.io.results import reports
from hypergraph_xmc.runtime import publishing
from hypergraph_xmc.runtime.files import locked
from tests.cli.stopping import stopped

COMMAND = [sys.executable, "-m", "hypergraph_xmc"]
EDGES = "source,target\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\nf,f\n"
CORPUS = "text,labels\nred wine,drink\nrye bread,food\n"


def contents(folder):
    """Every file but the ledger, so that any litter shows."""
    paths = (path for path in Path(folder).iterdir() if path.name != ".hxmc-files.json")
    return {path.name: path.read_bytes() for path in paths}


def test_a_command_claims_just_what_it_writes_and_can_be_repeated(hxmc, write, monkeypatch):
    def watched(draft):
        if draft.command:
            assert draft.claims.keys() == contents(draft.staging).keys()
        publish(draft)

    publish = publishing.Draft.publish
    monkeypatch.setattr(publishing.Draft, "publish", watched)
    corpus, graph = write(CORPUS, "corpus.csv"), write(EDGES)
    linked, new = write(CORPUS + "wine bread,drink;food", "linked.csv"), write("z a\n", "new.txt")
    commands = [
        f"communities {graph} --runs 2",
        f"update 0 {graph} --no-plot",
        f"embed {graph} --word2vec",
        "links karate --rounds 1",
        f"labels {linked}",
        f"train {corpus}",
        f"predict 5 {corpus} --explain --ids",
        f"evaluate 5 {corpus}",
        "plot 0 --figure losses --format svg",
        "plot 0 --figure levels --format pdf",
        f"labels {linked} --taxonomy deeper --no-plot",
        "cut 1 -k 2 --no-plot",
        f"place 1 {new}",
        f"place 2 {new} --no-plot",
        "links 3",
        "export 0",
        "classify karate --num-walks 1 --no-plot",
        f"place 16 {write('z 0', 'member.txt')}",
        f"update 5 {corpus}",
    ]
    for number, command in enumerate(commands):
        Path(str(number)).mkdir()
        for _ in range(2):
            run = hxmc(*command.split(), "--out", number)
            assert run.status == 0, (command, run.err)
        assert not any(name.startswith(".") for name in contents(str(number)))


def test_a_new_run_removes_our_stale_files_and_keeps_the_users(hxmc, write):
    hxmc("communities", write(EDGES), "--out", "run")
    own = {"notes.txt": b"mine", "links.csv": b"url,title\n", "comparison.png": b"\x89PNG"}
    for name, content in own.items():
        write(content, f"run/{name}")
    Path("run/model.hxmc").chmod(0o600)
    Path("run/metrics.json").chmod(0o440)
    before = contents("run")
    run = hxmc("train", write(CORPUS, "corpus.csv"), "--out", "run")
    assert (
        "kind community-embedding, and would be replaced by a model of the kind label-" in run.err
    )
    assert (run.status, contents("run")) == (2, before)
    hxmc("train", "corpus.csv", "--out", "run", "--overwrite")
    assert contents("run").keys() == {*own, "model.hxmc", "metrics.json"}
    assert own.items() <= contents("run").items()
    assert [
        stat.S_IMODE(os.stat(f"run/{name}").st_mode) for name in ("model.hxmc", "metrics.json")
    ] == [0o600, 0o440]
    assert hxmc("train", "corpus.csv", "--out", "run").status == 0


def test_a_saved_model_keeps_its_mode():
    model = hx.classifiers.PopularLabels().fit(["a b"], ["x"])
    model.save("model.hxmc")
    os.chmod("model.hxmc", 0o600)
    model.save("model.hxmc")
    assert stat.S_IMODE(os.stat("model.hxmc").st_mode) == 0o600


def test_a_run_may_join_the_model_that_it_uses(hxmc, write):
    hxmc("train", corpus := write(CORPUS), "--out", "run")
    hxmc("predict", "run", corpus, "--explain", "--out", "run")
    hxmc("evaluate", "run", corpus, "--no-plot", "--out", "run")
    hxmc("predict", "run/model.hxmc", corpus, "--out", "run")
    assert {"model.hxmc", "metrics.json", "per_label.csv", "predictions.csv"} <= contents(
        "run"
    ).keys()
    assert "explanations.csv" not in contents("run")


def test_neither_an_input_nor_another_runs_model_is_removed(hxmc, write):
    hxmc("communities", graph := write(EDGES), "--no-plot", "--out", "run")
    hxmc("embed", graph, "--truth", "run/communities.csv", "--out", "run", "--overwrite")
    assert contents("run").keys() == {
        "communities.csv",
        "embedding.csv",
        "model.hxmc",
        "metrics.json",
    }
    hxmc("train", corpus := write(CORPUS), "--out", "tagger")
    before = contents("run")
    assert hxmc("predict", "tagger", corpus, "--out", "run").status == 0
    assert contents("run").items() > before.items()


def test_place_alone_may_write_over_its_model(hxmc):
    hxmc("communities", "karate", "-k", 2, "--num-walks", 1, "--no-plot", "--out", "run")
    assert "would be replaced" in hxmc("cut", "run", "-k", 3, "--out", "run").err
    Path("new.txt").write_text("new 0\n")
    hxmc("place", "run", "new.txt", "--no-plot", "--out", "run")
    assert hx.load("run").graph_.n_nodes == 35


def test_a_full_disk_leaves_the_earlier_run_and_names_the_file(hxmc, write, monkeypatch):
    hxmc("train", write(CORPUS), "--out", "run")
    before = contents("run")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(reports, "as_json", full)
    for folder in "run", "new/run":
        run = hxmc("communities", write(EDGES), "--no-plot", "--out", folder, "--overwrite")
        assert (run.status, f"Error: {folder}/metrics.json: No space" in run.err) == (2, True)
    assert (contents("run"), Path("new").exists()) == (before, False)


def test_an_interrupt_while_publishing_still_leaves_a_whole_run(hxmc, write, monkeypatch):
    def interrupted(*paths):
        monkeypatch.setattr(publishing, "move", move)
        move(*paths)
        raise KeyboardInterrupt

    move = publishing.move
    monkeypatch.setattr(publishing, "move", interrupted)
    assert hxmc("train", write(CORPUS), "--out", "run").status == 130
    assert contents("run").keys() == {"model.hxmc", "metrics.json"}


def test_a_run_waits_while_another_publishes(tmp_path):
    with publishing.drafting(tmp_path, overwrite=False) as draft:
        draft.claim({"links.csv": None})
        draft.path("links.csv").write_text("first")
        # Another run must not take this draft for an abandoned one.
        with publishing.writing(tmp_path / "other.csv", overwrite=False) as path:
            path.write_text("second")
        with locked(tmp_path):
            (waiting := threading.Thread(target=draft.publish)).start()
            waiting.join(0.2)
            assert not (tmp_path / "links.csv").exists()
        waiting.join()
    assert contents(tmp_path) == {"links.csv": b"first", "other.csv": b"second"}


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_or_is_cleared_by_the_next(hxmc, write, sent):
    status = stopped(write(EDGES), sent, "--out", "run")[0]
    assert (status, Path("run").exists()) == (
        (143, False) if sent == signal.SIGTERM else (-9, True)
    )
    hxmc("train", write(CORPUS), "--out", "run")
    assert contents("run").keys() == {"model.hxmc", "metrics.json"}


def test_a_run_that_is_stopped_while_it_locks_leaves_no_folder(hxmc, write, monkeypatch):
    def interrupted(draft, claims):
        (draft.folder / ".hxmc-lock").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr("hypergraph_xmc.runtime.publishing.Draft.claim", interrupted)
    assert hxmc("train", write(CORPUS), "--out", "run").status == 130
    assert not Path("run").exists()


def test_two_inputs_never_share_a_default_folder(hxmc, write):
    names = (
        "net.2023.txt",
        "net.2024.txt",
        "old/net.2024.txt",
        "net.2024.csv",
        "./net.2023.txt",
        "net.2024.txt",
    )
    folders = [hxmc("train", write(CORPUS, name)).err.split()[-1] for name in names]
    assert folders[:2] == folders[4:] == ["hxmc-out/net-train/", "hxmc-out/net-2024-train/"]
    assert len(set(folders)) == 4


def test_a_default_folder_is_never_one_that_was_filled_by_name(hxmc, write):
    hxmc("train", write(CORPUS, "other.csv"), "--out", "hxmc-out/net-train")
    assert "hxmc-out/net-train/" not in hxmc("train", write(CORPUS, "net.csv")).err


def test_names_that_differ_by_an_apostrophe_stay_two(hxmc, write):
    graph = write("source,target\n=1+1,'=1+1\n'=1+1,x\n")
    run = hxmc("communities", graph, "--no-plot", "--out", "run")
    assert [row["node"] for row in run.table("run/communities.csv")] == ["'=1+1", "''=1+1", "x"]
    assert hx.load_embedding("run/embedding.csv").names == ("=1+1", "'=1+1", "x")
    assert hx.load_graph(graph, truth="run/communities.csv").truth.known.all()


def test_newick_shows_escapes_as_text(hxmc, write):
    hxmc("train", write("text,label\nred wine,\x1b[2Jdrink\nrye bread,food\n"), "--out", "run")
    assert r"'\x1b[2Jdrink'" in hxmc("tree", "run", "--format", "newick").out


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "ascii"])
def test_help_prints_on_any_console(encoding):
    shown = subprocess.check_output(
        [*COMMAND, "--help"], env=os.environ | {"PYTHONIOENCODING": encoding}
    )
    assert b"communities" in shown
