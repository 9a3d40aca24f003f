"""A real scheduler and two worker processes on loopback, with a slowed link to each worker."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.parallel import cluster
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence import checkpointing
from hypergraph_xmc.persistence.model_file import digest, write_model
from tests.samples import ball_points, topical

GRAPH, CORPUS = hx.planted_graph(4000, 20_000, 4), hx.Corpus(*topical(600, 150))
WEIGHTED = GRAPH.adjacency * np.linspace(1, 9, GRAPH.n_nodes)
WEIGHTED += WEIGHTED.T


def start(folder, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--no-dashboard"]
    # Each process has a folder of its own for all that it reads and writes, but for the program.
    environment = os.environ | {
        "TMPDIR": str(folder),
        "PYTHONPATH": str(Path(hx.__file__).parents[1]),
    }
    return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=folder, env=environment)


def slowed(port):
    """Return a port that passes everything on to another, late and at about 30 MB a second."""

    def pass_on(source, target):
        with suppress(OSError), source, target:
            while data := source.recv(1 << 16):
                time.sleep(0.002)
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        while True:
            near = server.accept()[0]
            try:
                far = socket.create_connection(("127.0.0.1", port))
            except OSError:
                near.close()
                continue
            for end in near, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for ends in (near, far), (far, near):
                threading.Thread(target=pass_on, args=ends, daemon=True).start()

    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, daemon=True).start()
    return server.getsockname()[1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    local = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"
    processes = [start(tmp_path_factory.mktemp("scheduler"), "scheduler", "--port", port, *local)]
    for own in free_port(), free_port():
        link = "--listen-address", f"tcp://127.0.0.1:{own}"
        link += "--contact-address", f"tcp://127.0.0.1:{slowed(own)}", *local[2:]
        folder = tmp_path_factory.mktemp("worker")
        processes.append(start(folder, "worker", address, "--nthreads", 1, "--no-nanny", *link))
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


JOBS = {
    "communities": (hx.CommunityEmbedding(4, num_walks=1, window=2, random_state=0), GRAPH),
    "multilevel": (hx.CommunityEmbedding(random_state=0), GRAPH),
    "weighted": (hx.WalkEmbedding(num_walks=1, window=2, random_state=0), WEIGHTED),
    "mixture": (hx.HyperbolicGaussianMixture(3, random_state=0), ball_points(200, 3)),
    **{name: (make_classifier(name), CORPUS) for name in ("label-tree", "dismec", "sleec")},
    "fastxml": (make_classifier("fastxml", n_trees=4), CORPUS),
    "atoms": (make_classifier("atoms", epochs=2, device="cpu"), CORPUS),
}


@cache
def local_digest(job):
    model, data = JOBS[job]
    return digest(model.fit(data))


@pytest.mark.parametrize("job", JOBS)
def test_the_result_equals_the_local_one(client, job):
    (model, data), before = JOBS[job], tasks_run(client)
    local = local_digest(job)
    with hx.use_cluster(client):
        assert digest(model.fit(data)) == local
    assert tasks_run(client) > before + 2


def test_data_is_sent_once_and_every_worker_gets_tasks(client):
    class Counted:
        sent = 0

        def __reduce__(self):
            Counted.sent += 1
            return int, ()

    data = Counted()
    with hx.use_cluster(client):
        found = Pool().distribute("", lambda _: (data, time.sleep(0.05), os.getpid())[2], range(8))
    assert (Counted.sent, len(set(found))) == (1, 2)


def test_only_context_points_and_half_of_the_pairs_change_hands(client):
    def fetched():
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(totals.values())

    before = fetched()
    with hx.use_cluster(client):
        hx.WalkEmbedding(num_walks=2, window=5, first_order_weight=0, random_state=0).fit(GRAPH)
    # In each of about 20 chunks, the table of contexts goes to the other worker and back.
    # The client also asks for samples, to follow the losses.
    table, pairs = GRAPH.n_nodes * 10 * 4, GRAPH.n_nodes * 2 * 466 * 8
    assert 20 * table < fetched() - before - pairs / 2 < 120 * table


def test_a_run_on_workers_resumes_from_its_checkpoint(client, monkeypatch):
    (model, graph), written = JOBS["communities"], []
    local = local_digest("communities")

    def write_thrice(value, path):
        if len(written) == 3:
            raise KeyboardInterrupt
        written.append(write_model(value, path))

    with hx.use_cluster(client):
        with monkeypatch.context() as patch:
            patch.setattr(checkpointing, "write_model", write_thrice)
            with pytest.raises(KeyboardInterrupt), hx.checkpoints("saved", model, graph, seconds=0):
                model.fit(graph)
        assert list(Path("saved").iterdir())
        with hx.checkpoints("saved", model, graph):
            assert digest(model.fit(graph)) == local


def test_the_command_takes_an_address(client, hxmc):
    for folder, options in (("far", ["--scheduler", client.scheduler.address]), ("near", [])):
        assert (
            hxmc("train", "wordnet-animals", "--model", "parabel", "--out", folder, *options).status
            == 0
        )
    assert Path("far/model.hxmc").read_bytes() == Path("near/model.hxmc").read_bytes()


def test_an_unreachable_scheduler_is_named(hxmc, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    run = hxmc("communities", "karate", "--scheduler", f"127.0.0.1:{free_port()}")
    assert (run.status, "No Dask scheduler answers" in run.err) == (2, True)


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(client):
    (model, graph), before = JOBS["communities"], tasks_run(client)
    local, victim, ended = (
        local_digest("communities"),
        max(client.run(os.getpid).values()),
        threading.Event(),
    )

    def kill_when_busy():
        while tasks_run(client) < before + 50 and not ended.wait(0.02):
            pass
        if not ended.is_set():
            os.kill(victim, signal.SIGKILL)

    with hx.use_cluster(client):
        (killer := threading.Thread(target=kill_when_busy)).start()
        try:
            assert digest(model.fit(graph)) == local
        finally:
            ended.set()
            killer.join()
    assert len(client.nthreads()) == 1


def test_a_workers_own_os_error_is_not_called_a_lost_scheduler(client):
    with (
        hx.use_cluster(client),
        pytest.raises(hx.InputError, match=r"worker failed: .*no-such-file"),
    ):
        list(cluster.current.get().runner(open)(["no-such-file"]))
