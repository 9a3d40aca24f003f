"""Pipes and standard input. They can be read only once, and readers pass over a file many times."""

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

_remembered: ContextVar[Contents | None] = ContextVar("pipes", default=None)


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
    """Return what messages call a path."""
    return Path("standard input" if is_standard_input(path) else path)


def opened(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    """Open a pipe for its one reading."""
    return nullcontext(sys.stdin.buffer) if is_standard_input(path) else open(path, "rb")


def content_of(path: PathLike, known: Contents) -> bytes:
    """Return all that comes through a pipe, which is read only if it is not `known` yet."""
    if Path(path) not in known:
        with opened(path) as stream:
            known[Path(path)] = stream.read()
    return known[Path(path)]


def known_contents() -> Contents:
    """Return the contents that are shared within `remembering`. Outside it, nothing is shared."""
    shared = _remembered.get()
    return {} if shared is None else shared


@contextmanager
def remembering() -> Iterator[None]:
    """Let every reader in the block see the whole of a pipe, also after another has read it."""
    token = _remembered.set(known_contents())
    try:
        yield
    finally:
        _remembered.reset(token)
