"""The ledger: a hidden list, in each output folder, of the files that we wrote there."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hypergraph_xmc.runtime.files import replacing

LEDGER = ".hxmc-files.json"


class Entry(NamedTuple):
    """A file as it was written.

    Attributes:
        name: Its name within the folder.
        sha256: The checksum of its content.
        command: The command whose result it is. A file without one is never removed.
        with_model: Whether the run that wrote it also wrote the folder's model.
        kind: The kind of model that it holds, if it holds one.
    """

    name: str
    sha256: str
    command: str | None
    with_model: bool
    kind: str | None


def checksum(path: Path) -> str | None:
    """Return a plain file's checksum. A link, a folder or an unreadable file has none."""
    if os.path.isfile(path) and not path.is_symlink():
        with suppress(OSError), path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def read_ledger(folder: Path) -> list[Entry]:
    """Return the entries whose files exist. A missing or damaged ledger has none."""
    try:
        listed = json.loads((folder / LEDGER).read_bytes()) if (folder / LEDGER).is_file() else []
        entries = [Entry(**fields) for fields in listed]
        # Anyone may have written the ledger, so only names that the folder lists become paths.
        names = set(os.listdir(folder))
        return [entry for entry in entries if entry.name in names and entry.sha256]
    except (OSError, ValueError, TypeError, RecursionError):
        return []


def write_ledger(folder: Path, entries: Iterable[Entry]) -> None:
    """Replace the ledger."""
    lines = ",\n".join(json.dumps(entry._asdict()) for entry in entries)
    # In a shared folder such as /tmp, another user's ledger cannot be replaced.
    with suppress(PermissionError), replacing(folder / LEDGER) as temporary:
        temporary.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def intact(folder: Path, entries: Iterable[Entry], names: Iterable[str]) -> dict[str, Entry]:
    """Return the entry of each of these files that is still as we wrote it."""
    known = {(entry.name, str(entry.sha256)): entry for entry in entries}
    listed = {name for name, _ in known}.intersection(names)
    found = {name: known.get((name, checksum(folder / name) or "")) for name in listed}
    return {name: entry for name, entry in found.items() if entry}
