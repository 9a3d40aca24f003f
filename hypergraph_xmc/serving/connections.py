"""Taking connections, and dropping the clients that stall, so that they cannot block the others."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Collection
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_HEAD_BYTES = 500_000
# A client falls behind while the server waits for it, and catches up by a second for each so many
# bytes. So a slow upload goes through, and a byte now and then does not hold a connection.
_BYTES_PER_SECOND = 1000
_SECONDS_BEHIND, _SECONDS_BEHIND_IN_A_CROWD = 10, 0.5
_MOST_CONNECTIONS, _SPARE_FILES = 4096, 64
_SECONDS_BETWEEN_TRIES = 0.05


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
            self._on_time_at = time.monotonic()  # It is the client that waits.
        return time.monotonic() - self._on_time_at

    def give_way(self) -> None:
        """Close after the next answer."""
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


def drop_stalled(connections: Collection[Connection]) -> None:
    """Drop the clients that are too far behind."""
    for connection in list(connections):
        if connection.seconds_behind() > _SECONDS_BEHIND:
            connection.transport.abort()


async def accept(
    listener: socket.socket, connections: Collection[Connection], new: Callable[[], Connection]
) -> None:
    """Take connections until cancelled, but no more than the process has files for.

    The event loop's own server takes all that come, and then turns away whoever is next.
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
    """Drop the client that is furthest behind. If none has stalled, let the clients take turns."""
    slowest = max(connections, key=Connection.seconds_behind, default=None)
    if slowest and slowest.seconds_behind() > _SECONDS_BEHIND_IN_A_CROWD:
        slowest.transport.abort()
        await asyncio.sleep(0)
        return
    for connection in connections:
        connection.give_way()
    await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


def _most_connections() -> int:
    files = os.sysconf("SC_OPEN_MAX") if os.name == "posix" else -1
    if files < 0:
        return _MOST_CONNECTIONS
    return min(_MOST_CONNECTIONS, max(files - _SPARE_FILES, files // 2))
