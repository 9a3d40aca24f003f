import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

import hypergraph_xmc as hx

ROOT = Path(__file__).parents[2]
MARKUP = "<img src=x onerror=alert(1)>"


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    port: int

    def ask(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=60, **options)

    def get(self, path, **options):
        return self.ask("GET", path, **options)

    def post(self, path, **options):
        return self.ask("POST", path, **options)


@contextmanager
def _running(*arguments, setup="pass"):
    code = f"{setup}\nfrom hypergraph_xmc.cli.main import program\nprogram()"
    command = [sys.executable, "-c", code, "serve", "--port=0", "--json", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            url = json.loads(line)["url"]
            yield Server(process, url, int(url.rstrip("/").rpartition(":")[2]))
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def start_server():
    return _running


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of models: the default one with a vocabulary, and two of other kinds."""
    folder, examples = tmp_path_factory.mktemp("models"), ROOT / "datasets/examples"
    recipes = hx.load_corpus(examples / "recipes.csv", label_names=examples / "food.ttl")
    many = [[MARKUP, *(f"label {number}" for number in range(1100))], [MARKUP]]
    fitted = {
        "recipes": hx.LabelTreeClassifier(random_state=0).fit(recipes),
        "margins": hx.classifiers.DiSMEC(random_state=0).fit(recipes.texts, recipes.labels),
        "crème #1": hx.classifiers.PopularLabels().fit(["red wine", "white wine"], many),
    }
    for name, model in fitted.items():
        (folder / name).mkdir()
        model.save(folder / name)
    return folder


@pytest.fixture(scope="session")
def server(models):
    folders = models / "recipes", models / "margins/model.hxmc", models / "crème #1"
    with _running(*folders, "--max-request-bytes=100000") as server:
        yield server
