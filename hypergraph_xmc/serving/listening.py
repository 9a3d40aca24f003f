"""The server's socket and connections: running uvicorn, and dropping the clients that stall."""

import asyncio
import errno
import os
import socket
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from hypergraph_xmc.runtime.errors import InputError

_SECONDS_TO_FINISH, _TICKS_PER_SECOND = 10, 10
_WAITING_TO_CONNECT = 2048
_HEAD_BYTES = 500_000
# A client's delay grows while the server waits for it, and shrinks by a second for every
# `_BYTES_PER_SECOND` bytes that it moves. So a slow upload succeeds, and a trickle is dropped.
_BYTES_PER_SECOND = 1000
_SECONDS_BEHIND, _SECONDS_BEHIND_WHEN_FULL = 10, 0.5
_MOST_CONNECTIONS, _SPARE_FILES = 4096, 64
_SECONDS_BETWEEN_TRIES = 0.05


@contextmanager
def reserved(host: str, port: int) -> Iterator[socket.socket]:
    """Bind an address, which refuses connections until `run` listens on it."""
    if not host:  # An empty host binds every interface. An unset variable must not cause that.
        raise InputError("The host is empty. Give an address, such as 127.0.0.1.")
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        with _explaining_failure(host, port):
            if os.name == "posix":  # Windows would let two servers share the port.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            # Connections inherit this. Without it, Nagle's algorithm holds a response's body back
            # until its headers are acknowledged.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            listener.bind((host, port))
        yield listener


def run(app: ASGIApp, listener: socket.socket, on_ready: Callable[[str], object]) -> None:
    """Listen, and return once a signal has come and the open requests are answered."""
    host, port = listener.getsockname()[:2]
    with _explaining_failure(host, port):
        listener.listen(_WAITING_TO_CONNECT)
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready(url)

        async def main_loop(self) -> None:
            new = partial(Connection, self.config, self.server_state, self.lifespan.state)
            async with asyncio.TaskGroup() as tasks:
                accepting = tasks.create_task(accept(listener, self._connections, new))
                await super().main_loop()
                accepting.cancel()
            listener.close()

        async def on_tick(self, counter: int) -> bool:
            if counter % _TICKS_PER_SECOND == 0:
                _drop_stalled(self._connections)
            return await super().on_tick(counter)

        @property
        def _connections(self) -> set[Any]:
            return self.server_state.connections

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # Uvicorn would raise the signal again on exit, so a clean stop would look like a kill.
            self.force_exit, self.should_exit = self.should_exit, True

    settings = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    Server(settings).run(sockets=[])


@contextmanager
def _explaining_failure(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} of {host} is in use. Stop what listens there, or choose another port."
            ) from error
        raise InputError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from error


class Connection(HttpToolsProtocol):
    """Uvicorn's protocol, with a limit on the size of headers and a clock of the client's delay."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._head_bytes: int | None = None
        self._answering: RequestResponseCycle | None = None
        self._on_time_at, self._unsent = time.monotonic(), 0

    def seconds_behind(self) -> float:
        """Return how long the client has kept the server waiting, to read or to write."""
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        self._credit(max(0, before - self._unsent))
        cycle = self._answering
        if cycle and not (cycle.more_body or cycle.response_complete or self._unsent):
            self._on_time_at = time.monotonic()  # The server is at work, so the client is not late.
        return time.monotonic() - self._on_time_at

    def close_when_answered(self) -> None:
        """Close after the next answer, to free a slot for another client."""
        self.retire(0)
        for cycle, _ in self.pipeline:
            cycle.keep_alive = False

    def data_received(self, data: bytes) -> None:
        """Parse, and refuse endless headers."""
        self._credit(len(data))
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > _HEAD_BYTES:
                self.send_400_response("The headers are too large.")

    def on_message_begin(self) -> None:
        """Start to count the headers' bytes."""
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        """Stop counting."""
        self._head_bytes = None
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        """Start the clock anew, if the request that was answered had come whole."""
        if self._answering and not self._answering.more_body:
            self._on_time_at = time.monotonic()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        """Tell the request being answered. Uvicorn tells only the last one that has come."""
        if self._answering:
            self._answering.disconnected = True
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def _credit(self, size: int) -> None:
        self._on_time_at = min(time.monotonic(), self._on_time_at + size / _BYTES_PER_SECOND)


def _drop_stalled(connections: Collection[Connection]) -> None:
    """Drop the clients that are too far behind."""
    for connection in list(connections):
        if connection.seconds_behind() > _SECONDS_BEHIND:
            connection.transport.abort()


async def accept(
    listener: socket.socket, connections: Collection[Connection], new: Callable[[], Connection]
) -> None:
    """Take connections until cancelled, but no more than the process has files for.

    Asyncio's own server accepts every connection, and fails once the files have run out.
    """
    loop, most = asyncio.get_running_loop(), _most_connections()
    listener.setblocking(False)
    while True:
        try:
            client, _ = await loop.sock_accept(listener)
            await loop.connect_accepted_socket(new, client)
        except OSError:  # The client has left, or something else has used up the files.
            await _make_room(connections)
        while len(connections) > most:
            await _make_room(connections)


async def _make_room(connections: Collection[Connection]) -> None:
    """Drop the client that is furthest behind. If none has stalled, ask all of them to close."""
    slowest = max(connections, key=Connection.seconds_behind, default=None)
    if slowest and slowest.seconds_behind() > _SECONDS_BEHIND_WHEN_FULL:
        slowest.transport.abort()
        await asyncio.sleep(0)
        return
    for connection in connections:
        connection.close_when_answered()
    await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


def _most_connections() -> int:
    files = os.sysconf("SC_OPEN_MAX") if os.name == "posix" else -1
    if files < 0:
        return _MOST_CONNECTIONS
    return min(_MOST_CONNECTIONS, max(files - _SPARE_FILES, files // 2))
