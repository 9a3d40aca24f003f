"""The server's socket, and running uvicorn on it until a signal comes."""

import asyncio
import errno
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.serving.connections import Connection, accept, drop_stalled

_SECONDS_TO_FINISH, _TICKS_PER_SECOND = 10, 10
_WAITING_TO_CONNECT = 2048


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
                drop_stalled(self._connections)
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
