"""A real scheduler and two worker processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.parallel.cluster import current
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.model_file import digest
from tests.samples import ball_points, topical

GRAPH, CORPUS = hx.planted_graph(4000, 20_000, 4), hx.Corpus(*topical(600, 150))


def start(*arguments):
    command = [
        sys.executable,
        "-m",
        "dask",
        *map(str, arguments),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def client():
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    processes = [start("scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0")]
    processes += [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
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
    "ranking": (hx.RankingEmbedding(samples=20, random_state=0), GRAPH),
    "mixture": (hx.HyperbolicGaussianMixture(3, random_state=0), ball_points(200, 3)),
    **{name: (make_classifier(name), CORPUS) for name in ("label-tree", "dismec", "sleec")},
    "fastxml": (make_classifier("fastxml", n_trees=4), CORPUS),
    "atoms": (make_classifier("atoms", epochs=2, device="cpu"), CORPUS),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_result_equals_the_local_one(client, job):
    (model, data), before = JOBS[job], tasks_run(client)
    local = digest(model.fit(data))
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


def test_the_command_takes_an_address(client, hxmc):
    for folder, options in (("far", ["--scheduler", client.scheduler.address]), ("near", [])):
        assert (
            hxmc("train", "wordnet-animals", "--model", "parabel", "--out", folder, *options).status
            == 0
        )
    assert Path("far/model.hxmc").read_bytes() == Path("near/model.hxmc").read_bytes()


def test_an_unreachable_scheduler_is_named(hxmc):
    run = hxmc("communities", "karate", "--scheduler", f"127.0.0.1:{free_port()}")
    assert (run.status, "No Dask scheduler answers" in run.err) == (2, True)


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(client):
    (model, graph), before = JOBS["communities"], tasks_run(client)
    local, victim, ended = (
        digest(model.fit(graph)),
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
        list(current.get().runner(open)(["no-such-file"]))
