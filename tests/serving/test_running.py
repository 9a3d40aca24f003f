"""Starting, changing models and stopping."""

import http.client
import json
import shutil
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.features.encoding.network import load_network
from hypergraph_xmc.serving.projects import open_projects
from tests.features.tiny_encoder import write_encoder

TEXTS, LABELS = ["red wine", "white wine", "rye bread", "salt bread"], ["a", "a", "b", "b"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def saved(model, name):
    Path(name).mkdir(exist_ok=True)
    model.save(name)
    return Path(name, "model.hxmc")


def popular(label):
    return hx.classifiers.PopularLabels().fit(TEXTS, [label] * 4)


def test_a_file_is_replaced_with_no_failed_request(start_server):
    file, newer = saved(popular("old"), "wine"), saved(popular("new"), "newer").read_bytes()
    stop = threading.Event()

    def best():
        answer = server.post("v1/projects/wine/suggest", data={"text": "wine"})
        return answer.json()["results"][0]["label"]

    def keep_asking():
        seen = set()
        while not stop.is_set():
            seen.add(best())
        return seen

    with start_server("wine") as server, ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            file.write_bytes(newer[: len(newer) // 2])
            wait_for(lambda: server.get("health").json()["stale"] == ["wine"])
            assert best() == "old"
            file.write_bytes(newer)
            wait_for(lambda: best() == "new")
        finally:
            stop.set()
        assert all(client.result() <= {"old", "new"} for client in clients)
        assert server.get("health").json()["stale"] == []
        server.process.send_signal(signal.SIGINT)
        log = server.process.communicate(timeout=60)[1]
    assert server.process.returncode == 0
    assert log.count("Warning: wine keeps its old model.") == 1
    assert "Traceback" not in log


def test_sigterm_lets_an_open_request_finish(start_server):
    with start_server(saved(popular("old"), "wine"), "--quiet") as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("POST", "/v1/projects/wine/suggest", "text=", {"Content-Length": "9"})
        server.get("health")
        server.process.terminate()
        wait_for(lambda: not is_listening(server.port))
        connection.send(b"wine")
        assert json.load(connection.getresponse())["results"][0]["label"] == "old"
        assert server.process.communicate(timeout=60) == ("", "")
    assert server.process.returncode == 0


def test_a_model_is_warm_before_it_answers_and_stays_if_its_successor_fails(monkeypatch):
    file = saved(popular("old"), "wine")
    project = open_projects(["wine"], 1)["wine"]
    before = project.description()
    file.unlink()
    project.refresh(), project.refresh()
    assert project.is_stale
    saved(hx.classifiers.PopularLabels().fit(TEXTS, LABELS), "wine")
    monkeypatch.setattr(hx.classifiers.PopularLabels, "rank", lambda *_: 1 / 0)
    project.refresh(), project.refresh()
    assert project.is_stale
    assert project.description() == before


def test_a_missing_encoder_is_found_at_the_start(tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    write_encoder(folder)
    saved(hx.LabelTreeClassifier(encoder=str(folder)).fit(TEXTS, LABELS), "wine")
    hx.create_app("wine")
    shutil.rmtree(folder)
    load_network.cache_clear()
    with pytest.raises(hx.InputError, match="encoder that this model needs"):
        hx.create_app("wine")


def test_ids_come_from_folders_links_and_other_file_names(monkeypatch):
    shutil.copy(saved(popular("old"), "wine"), "port.hxmc")
    Path("current").symlink_to("wine")
    monkeypatch.chdir("wine")
    assert list(open_projects([".", "../current", "../port.hxmc"], 1)) == [
        "wine",
        "current",
        "port",
    ]


def test_what_cannot_be_served_is_explained(hxmc, server, monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.serving.listening.run", lambda *_: None)
    saved(popular("old"), "wine")
    saved(hx.classifiers.PopularLabels().fit(np.eye(4), LABELS), "numbers")
    saved(hx.LabelTreeClassifier().fit(TEXTS, LABELS, vectors=np.eye(4)), "vectors")
    saved(hx.TextFeatures().fit(TEXTS), "terms")
    for arguments, message in [
        ([], "at least one model"),
        (["absent"], "no such file"),
        (["wine", "wine/model.hxmc"], "both be the project 'wine'"),
        (["numbers"], "the server gets texts"),
        (["vectors"], "without --vectors"),
        (["terms"], "not a classifier"),
    ]:
        run = hxmc("serve", *arguments, "--port=0")
        assert (run.status, message in run.err) == (2, True), run.err
    assert "is in use" in hxmc("serve", "wine", "--port", server.port).err
    assert "port must be" in hxmc("serve", "wine", "--port=70000").err


@pytest.mark.parametrize("package", ["fastapi", "uvicorn"])
def test_a_missing_package_names_the_extra(hxmc, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert 'pip install ".[serve]"' in hxmc("serve", "wine", "--port=0").err
