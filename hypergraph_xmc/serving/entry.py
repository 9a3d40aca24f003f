"""`serve` and `create_app`. They import the server's optional packages only when called."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike

if TYPE_CHECKING:
    from fastapi import FastAPI

HOST, PORT, REQUEST_BYTES = "127.0.0.1", 5000, 20_000_000


def create_app(
    models: PathLike | Iterable[PathLike],
    *,
    allow_origin: str | Iterable[str] = (),
    allow_host: str | Iterable[str] = (),
    feedback: PathLike | None = None,
    max_request_bytes: int = REQUEST_BYTES,
    n_jobs: int | None = None,
) -> "FastAPI":
    """Load and warm up saved classifiers, and return the ASGI application that serves them.

    Args:
        models: One or more folders that hold a `model.hxmc`. A folder's name is its project's id.
        allow_origin: The other sites whose pages may read the answers, as URLs, or "*" for all.
        allow_host: The names to answer under besides localhost and IP addresses, or "*" for all.
        feedback: A corpus to append corrections to. Without it, nothing is written.
        max_request_bytes: Larger requests are refused.
        n_jobs: The threads that each model may use. By default, all.
    """
    _require("fastapi")
    from hypergraph_xmc.serving.access import Access
    from hypergraph_xmc.serving.application import application
    from hypergraph_xmc.serving.projects import open_projects

    check_integer("max_request_bytes", max_request_bytes, 1)
    access = Access.of(map(str, _listed(allow_host)), map(str, _listed(allow_origin)))
    projects = open_projects(_listed(models), n_jobs, feedback)
    return application(projects, max_request_bytes, access)


def serve(
    models: PathLike | Iterable[PathLike],
    *,
    host: str = HOST,
    port: int = PORT,
    allow_origin: str | Iterable[str] = (),
    allow_host: str | Iterable[str] = (),
    feedback: PathLike | None = None,
    max_request_bytes: int = REQUEST_BYTES,
    n_jobs: int | None = None,
    on_ready: Callable[[str, list[str]], object] | None = None,
) -> None:
    """Serve what `create_app` returns, until SIGINT or SIGTERM.

    Args:
        host: The address to listen on, which is also a name to answer under. By default, only this
            machine can connect.
        port: The port to listen on, or 0 for any free one.
        on_ready: Called with the server's URL and the projects' ids once it takes requests.
    """
    _require("fastapi", "uvicorn", "httptools")
    from hypergraph_xmc.serving.listening import reserved, run

    # The address comes first, so that a busy port is reported before a long load.
    with reserved(host, check_integer("port", port, 0, 65535)) as listener:
        app = create_app(
            models,
            allow_origin=allow_origin,
            allow_host=[host, *_listed(allow_host)],
            feedback=feedback,
            max_request_bytes=max_request_bytes,
            n_jobs=n_jobs,
        )
        run(app, listener, lambda url: on_ready and on_ready(url, list(app.state.projects)))


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _require(*packages: str) -> None:
    for package in packages:
        try:
            import_module(package)
        except ImportError as error:
            raise InputError(
                f"The server needs the package {package}. "
                'In a clone of hypergraph_xmc, run: pip install ".[serve]"'
            ) from error
