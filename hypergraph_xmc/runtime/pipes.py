"""Reading from pipes and standard input.

A pipe can be read only once, but the readers make several passes, so its content is cached.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from hypergraph_xmc.runtime.files import PathLike

STANDARD_INPUT = "/dev/stdin"

Contents = dict[Path, bytes]

_cache: ContextVar[Contents | None] = ContextVar("pipes", default=None)


def is_standard_input(path: PathLike) -> bool:
    """Tell whether a path stands for standard input."""
    name = Path(path).as_posix()
    return name == STANDARD_INPUT or (name == "-" and not os.path.isfile("-"))


def is_pipe(path: PathLike) -> bool:
    """Tell whether a path is standard input, a named pipe, or a shell's `<(…)`."""
    return is_standard_input(path) or (os.path.exists(path) and Path(path).is_fifo())


def is_readable(path: PathLike) -> bool:
    """Tell whether a path is a file or a pipe, as opposed to a folder or a mere name."""
    return os.path.isfile(path) or is_pipe(path)


def shown(path: PathLike) -> Path:
    """Return the name to use for a path in messages."""
    return Path("standard input" if is_standard_input(path) else path)


def opened(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    """Open a pipe or standard input as a binary stream, which can be read only once."""
    return nullcontext(sys.stdin.buffer) if is_standard_input(path) else open(path, "rb")


def content_of(path: PathLike, known: Contents) -> bytes:
    """Return the whole content of a pipe. It is read on first use and then cached in `known`."""
    if Path(path) not in known:
        with opened(path) as stream:
            known[Path(path)] = stream.read()
    return known[Path(path)]


def known_contents() -> Contents:
    """Return the pipe cache of the enclosing `caching` block, or else a new empty one."""
    shared = _cache.get()
    return {} if shared is None else shared


@contextmanager
def caching() -> Iterator[None]:
    """Share one cache of pipe contents within the block, so that several readers can use a pipe."""
    token = _cache.set(known_contents())
    try:
        yield
    finally:
        _cache.reset(token)
