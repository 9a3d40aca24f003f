"""Choosing and making a run's folder. A run that fails leaves no new folder behind."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import MODEL_FILE, locked, replacing
from hypergraph_xmc.runtime.ledger import read_ledger

_HOME = Path("hxmc-out")
# In a default folder, this file says which input the folder belongs to.
_OWNER = ".input"


@contextmanager
def made(folder: Path) -> Iterator[Path]:
    """Yield a folder that exists and can be written to."""
    upward = [folder.absolute(), *folder.absolute().parents]
    existing = next(path for path in upward if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        shown = folder if existing == upward[0] else existing
        raise InputError(f"{shown} is not a folder that can be written to. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except BaseException:
        with suppress(OSError):
            for path in upward[: upward.index(existing)]:
                path.rmdir()
        raise


@contextmanager
def default_folder(command: str, source: str) -> Iterator[Path]:
    """Yield the default output folder, named after the input and the command.

    If a folder of that name belongs to another input, or was filled with --out, a longer or
    numbered name is used.
    """
    named = _named(source)
    owner = os.fsencode(_identity(named))
    with ExitStack() as stack:
        stack.enter_context(made(_HOME))
        with locked(_HOME):
            choices = (_HOME / f"{stem}-{command}" for stem in _stems(named))
            folder = next(one for one in choices if _is_free(one, owner))
            stack.enter_context(made(folder))
            stack.callback(_release_if_empty, folder)
            with replacing(folder / _OWNER) as temporary:
                temporary.write_bytes(owner)
        yield folder


def title_of(source: str) -> str | None:
    """Return the input's name as a title for HTML pages, or None for a pipe."""
    return None if pipes.is_pipe(named := _named(source)) else named.absolute().name


def _named(source: str) -> Path:
    """Return the path to name a run after. Model files all share a name, so use their folder."""
    return Path(source).absolute().parent if Path(source).name == MODEL_FILE else Path(source)


def _identity(source: Path) -> str:
    if pipes.is_pipe(source):
        return "a pipe"
    if not source.exists():
        return source.name.lower()
    # A relative path survives a move of the whole project. Windows has none between drives.
    here = Path.cwd().resolve()
    return (
        os.path.relpath(source.resolve(), here)
        if source.resolve().drive == here.drive
        else str(source)
    )


def _stems(source: Path) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r"[^\w-]+", "-", text).strip("-")[:50] or "input"

    short = plain("" if pipes.is_standard_input(source) else source.name.partition(".")[0])
    fuller = plain(source.stem), plain(f"{source.parent.name}-{source.stem}")
    return chain([short], fuller, (f"{short}-{number}" for number in count(2)))


def _is_free(folder: Path, owner: bytes) -> bool:
    file = folder / _OWNER
    return file.read_bytes() == owner if file.is_file() else not read_ledger(folder)


def _release_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if os.listdir(folder) == [_OWNER]:
            (folder / _OWNER).unlink()
