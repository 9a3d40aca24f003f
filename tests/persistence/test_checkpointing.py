import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.parallel import journal
from hypergraph_xmc.persistence import checkpointing
from hypergraph_xmc.persistence.model_file import digest, write_model
from tests.samples import topical

GRAPH, CORPUS = hx.planted_graph(300, 1500, 3), hx.Corpus(*topical(600, 300))
JOBS = {
    "communities": (hx.CommunityEmbedding(None, 2, num_walks=3, n_runs=2, random_state=0), GRAPH),
    "multilevel": (hx.CommunityEmbedding(random_state=0), hx.planted_graph(2100, 12_000, 5)),
    "ranking": (hx.RankingEmbedding(2, samples=100, random_state=0), GRAPH),
    **{name: (make_classifier(name), CORPUS) for name in ("label-tree", "dismec")},
    "fastxml": (make_classifier("fastxml", n_trees=6), CORPUS),
    "sleec": (make_classifier("sleec", n_components=8), CORPUS),
}


def run(model, data, monkeypatch, stop_after=None):
    """Fit with a checkpoint at every chance, and return how many were written."""
    written = []

    def write(value, path):
        if len(written) == stop_after:
            raise KeyboardInterrupt
        written.append(write_model(value, path))

    monkeypatch.setattr(checkpointing, "write_model", write)
    with hx.checkpoints("saved", model, data, seconds=0):
        model.fit(data)
    return len(written)


@pytest.mark.parametrize("share", [0.2, 0.85])
@pytest.mark.parametrize("job", JOBS)
def test_a_resumed_fit_does_only_the_rest_and_gives_the_same_bytes(job, share, monkeypatch):
    model, data = JOBS[job]
    unbroken, total = digest(model.fit(data)), run(model, data, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run(model, data, monkeypatch, done := int(share * total))
    assert run(model, data, monkeypatch) == total - done
    assert digest(model) == unbroken
    assert not Path("saved").exists()


def test_a_killed_command_resumes_to_the_same_files(hxmc, monkeypatch):
    state = journal.Journal.state
    command = (
        "communities karate -k 2 --no-plot --num-walks 3000 --checkpoint-seconds 0 --out".split()
    )
    with subprocess.Popen([sys.executable, "-m", "hypergraph_xmc", *command, "killed"]) as process:
        while not list(Path("killed").glob("checkpoints/[!.]*")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert not Path("killed/model.hxmc").exists()
    assert "other data or settings" in hxmc(*command, "killed", "--resume", "--seed", 1).err
    used = []
    monkeypatch.setattr(
        journal.Journal, "state", lambda *given: used.append(state(*given)) or used[-1]
    )
    assert hxmc(*command, "killed").status == hxmc(*command, "whole").status == 0
    assert any(one is not None for one in used)
    assert sorted(os.listdir("killed")) == sorted(os.listdir("whole"))
    for name in ("model.hxmc", "communities.csv", "embedding.csv"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_full_disk_spares_the_earlier_model_and_the_run(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    model, graph = JOBS["ranking"]
    model.fit(graph).save("model.hxmc")
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match="No space"):
        model.save("model.hxmc")
    assert sorted(os.listdir()) == [".hxmc-files.json", "model.hxmc"]
    assert digest(hx.load("model.hxmc")) == digest(model)
    with (
        pytest.warns(hx.InputWarning, match="checkpoint could not be written"),
        hx.checkpoints("saved", model, graph, seconds=0),
    ):
        model.fit(graph)
