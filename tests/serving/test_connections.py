"""Clients that stall, or that come in crowds, on a server that may open 128 files."""

import http.client
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from unittest.mock import Mock

import pytest

from hypergraph_xmc.serving import listening

pytest.importorskip("resource")

SETUP = """
import resource
from hypergraph_xmc.serving import listening
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
listening._SECONDS_BEHIND = {}
"""
SUGGEST = "v1/projects/margins/suggest"
HEAD = f"POST /{SUGGEST} HTTP/1.1\r\nHost: localhost\r\n".encode()
STALLS = {
    "silent": b"",
    "half the headers": HEAD,
    "half the body": HEAD + b"Content-Length: 99\r\n\r\ntext=",
    "never reads": b"GET /page.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1500,
}


def stalled(server, opening):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.settimeout(30)
    client.connect(("127.0.0.1", server.port))
    client.sendall(opening)
    return client


def quiet_server(start_server, models, seconds):
    """Yield a server that drops clients after so many seconds, and that must log nothing."""
    with start_server(models / "margins", "--quiet", setup=SETUP.format(seconds)) as server:
        yield server
        server.process.terminate()
        assert server.process.communicate(timeout=60) == ("", "")


@pytest.fixture(scope="module")
def patient(start_server, models):
    yield from quiet_server(start_server, models, 1e9)


@pytest.fixture(scope="module")
def impatient(start_server, models):
    yield from quiet_server(start_server, models, 0.1)


@pytest.mark.parametrize("kind", STALLS)
def test_stalled_clients_make_room_for_an_honest_one(patient, kind):
    # With no time-out, only making room can let the honest client in.
    with ExitStack() as clients:
        for _ in range(130):
            clients.enter_context(stalled(patient, STALLS[kind]))
        assert patient.post(SUGGEST, data={"text": "eggs"}).json()["results"]


def test_a_stalled_client_is_dropped_without_a_crowd(impatient):
    for client in [stalled(impatient, opening) for opening in list(STALLS.values())[:3]]:
        with client, suppress(ConnectionResetError):
            assert client.recv(1) == b""


def test_more_honest_clients_than_files_are_all_answered(patient):
    def ask(_):
        connection = http.client.HTTPConnection("127.0.0.1", patient.port, timeout=60)
        connection.request("POST", "/" + SUGGEST, "text=eggs")
        return connection, connection.getresponse().status

    with ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(ask, range(200)))
    for connection, _ in answers:
        connection.close()
    assert [status for _, status in answers] == [200] * 200


@pytest.mark.parametrize(("size", "behind"), [(1, 59.94), (2000, 0)])
def test_a_trickle_falls_behind_and_a_slow_upload_does_not(monkeypatch, size, behind):
    clock = Mock()
    clock.monotonic.return_value = 0
    monkeypatch.setattr(listening, "time", clock)
    connection = listening.Connection(Mock(limit_connection_max_age=None), Mock(), {}, Mock())
    connection.transport = Mock(get_write_buffer_size=lambda: 0)
    connection.parser = Mock()
    for clock.monotonic.return_value in range(1, 61):
        connection.data_received(b"a" * size)
    assert connection.seconds_behind() == pytest.approx(behind)


def test_a_client_that_never_reads_is_dropped(impatient):
    def keep_writing(client):
        for _ in range(300):
            client.sendall(b"\n")
            time.sleep(0.1)

    with stalled(impatient, STALLS["never reads"]) as client, pytest.raises(ConnectionError):
        # Reading would end the stall, so only a failed write can show that it was dropped.
        keep_writing(client)
