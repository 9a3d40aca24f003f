"""Requests a second of `hxmc serve` and of Annif with Omikuji, on the cooking corpus.

The load comes from `wrk`, which must be on the path. Annif runs from an environment of its own,
with `annif[omikuji]` and NLTK's `punkt_tab`:

    python benchmarks/serving.py PATH/TO/annif [--short] [--folder KEEP]
"""

import argparse
import json
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
from annif_peer import BONSAI, Annif, _corpora
from common import THREADS, print_table

import hypergraph_xmc as hx

PROJECT, CLIENTS = "cooking", 16

# wrk runs for a time and not for a count, so the script says when enough answers have come.
_SCRIPT = """
local requests, sent, answered, wanted = {}, 0, 0, 0
function init(arguments)
  local headers = {["Content-Type"] = "application/x-www-form-urlencoded"}
  for body in io.lines("bodies.txt") do
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
  wanted = tonumber(arguments[1])
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function response()
  answered = answered + 1
  if answered == wanted then io.open("enough", "w"):close() end
end
function done(summary, latency)
  local errors = summary.errors
  print(string.format("[%d, %f, %f, %f, %d]", summary.requests, summary.duration / 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


class Load(NamedTuple):
    """What wrk measured. Latencies are in milliseconds."""

    requests: int
    seconds: float
    median: float
    slowest_percentile: float
    errors: int


def prepare(annif: Path, folder: Path, examples: int | None) -> None:
    """Train both models on the same rows, unless the folder has them, and write the requests."""
    train, test, names = _corpora(PROJECT)
    train = train.subset(slice(examples))
    (folder / PROJECT).mkdir(parents=True, exist_ok=True)
    if not (folder / PROJECT / "model.hxmc").exists():
        hx.LabelTreeClassifier(random_state=0).fit(train).save(folder / PROJECT)
    Annif(str(annif), folder, names, THREADS).suggestions(PROJECT, BONSAI, train, test.texts[:1])
    bodies = (urlencode({"text": text, "limit": 10}) + "\n" for text in test.texts)
    (folder / "bodies.txt").write_text("".join(bodies))
    (folder / "load.lua").write_text(_SCRIPT)


def commands(annif: Path, workers: list[int]) -> Iterator[tuple[str, list[str]]]:
    """Yield each server's name and command. Annif's is gunicorn with uvicorn's workers."""
    yield "hxmc serve", [sys.executable, "-m", "hypergraph_xmc", "serve", PROJECT, "--port={port}"]
    gunicorn = str(annif.with_name("gunicorn")), "annif:create_app()", "--bind=127.0.0.1:{port}"
    for count in workers:
        options = "--worker-class=uvicorn.workers.UvicornWorker", f"--workers={count}", "--preload"
        yield f"Annif, {count} workers", [*gunicorn, *options]


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[tuple[psutil.Popen, str]]:
    """Start a server on a free port. Yields it and its URL once it suggests labels."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}/v1/projects/{PROJECT}/suggest"
    with (folder / "log.txt").open("a") as log:
        arguments = [part.replace("{port}", str(port)) for part in command]
        server = psutil.Popen(arguments, cwd=folder, stdout=log, stderr=log)
    try:
        while not _is_listening(port):
            if server.poll() is not None:
                sys.exit(f"A server did not start:\n{(folder / 'log.txt').read_text()[-2000:]}")
            time.sleep(0.2)
        with build_opener(ProxyHandler({})).open(url, b"text=How+to+bake+bread") as answer:
            assert json.load(answer)["results"]
        yield server, url
    finally:
        if server.poll() is None:
            server.terminate()
            server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def load(url: str, folder: Path, clients: int, requests: int) -> tuple[Load, float]:
    """Send at least so many requests. Also returns the share of a core that wrk took."""
    (enough := folder / "enough").unlink(missing_ok=True)
    options = "--threads=1", f"--connections={clients}", "--duration=1h", "--timeout=30s"
    command = ["wrk", *options, "--script=load.lua", url, "--", str(requests)]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as generator:
        while not enough.exists() and generator.poll() is None:
            time.sleep(0.05)
        busy = sum(generator.cpu_times()[:2])
        generator.send_signal(signal.SIGINT)
        measured = Load(*json.loads(generator.communicate()[0].splitlines()[-1]))
    return measured, busy / measured.seconds


def megabytes(server: psutil.Process) -> str:
    """Return the memory of a server and its workers, with shared pages counted once."""
    processes = server, *server.children(recursive=True)
    return f"{sum(process.memory_full_info().pss for process in processes) / 1e6:.0f}"


def rows(annif: Path, folder: Path, workers: list[int], requests: int) -> Iterator[list[object]]:
    for name, command in commands(annif, workers):
        with running(command, folder) as (server, url):
            load(url, folder, CLIENTS, requests // 20)
            for clients, count in (CLIENTS, requests), (1, requests // 20):
                before = megabytes(server)
                measured, busy = load(url, folder, clients, count)
                yield [
                    name,
                    clients,
                    f"{measured.requests:,}",
                    f"{measured.requests / measured.seconds:,.0f}",
                    f"{measured.median:.1f}",
                    f"{measured.slowest_percentile:.1f}",
                    measured.errors,
                    before,
                    megabytes(server),
                    f"{busy:.0%}",
                ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("annif", type=Path, help="the path of the annif executable")
    parser.add_argument("--short", action="store_true", help="small models and 1,000 requests")
    parser.add_argument("--requests", type=int, help="for each server; by default 100,000")
    parser.add_argument("--workers", type=int, nargs="+", default=[THREADS], help="Annif's, to try")
    parser.add_argument("--folder", type=Path, help="where to keep the models for later runs")
    given = parser.parse_args()
    if not shutil.which("wrk"):
        parser.error("wrk is not on the path. On Debian, run: apt-get install wrk")
    requests = max(20, given.requests or (1000 if given.short else 100_000))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(given.folder or temporary, "short" if given.short else "whole").absolute()
        prepare(given.annif.absolute(), folder, 2000 if given.short else None)
        header = "Server", "Clients", "Requests", "Requests/s", "Median ms", "99% ms", "Errors"
        print_table(
            [*header, "MB before", "MB after", "wrk's CPU"],
            rows(given.annif.absolute(), folder, given.workers, requests),
        )
