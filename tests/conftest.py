import csv
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from hypergraph_xmc.cli.main import main
from hypergraph_xmc.features.encoding.hub import cached_or_fetched
from hypergraph_xmc.runtime.errors import InputError

DATA = Path(os.environ["HXMC_DATA"]).resolve() if os.environ.get("HXMC_DATA") else None
# Hugging Face's cache stays where it is when a test moves XDG_CACHE_HOME.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))


@pytest.fixture(autouse=True)
def _no_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HXMC_DATA", str(tmp_path / "no-data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data(_no_data_folder, monkeypatch):
    """The folder of real data. Where HXMC_DATA is set, a missing file fails and never skips."""
    if DATA is None:
        pytest.skip("HXMC_DATA is not set")
    assert (DATA / "graphs").is_dir()
    monkeypatch.setenv("HXMC_DATA", str(DATA))
    return DATA


@pytest.fixture(scope="session")
def encoder_name():
    """A real encoder, now in the cache. Where HXMC_REQUIRE_ENCODER is set, it never skips."""
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        cached_or_fetched(name)
    except InputError as error:
        if os.environ.get("HXMC_REQUIRE_ENCODER"):
            raise
        pytest.skip(str(error))
    return name


# Playwright keeps an event loop running, which must end before tests that start their own.
@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def roles(caplog):
    """Returns the last line that said which column was taken for what."""
    caplog.set_level("INFO", "hypergraph_xmc")
    return lambda: caplog.messages[-1]


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @staticmethod
    def table(path):
        with open(path, encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))


@pytest.fixture
def hxmc(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run
