"""Writing a user's output: all files together, and never in place of a file that is not ours.

A run writes into a hidden draft folder, whose files move into place once it has succeeded. The
ledger, a hidden list in each output folder, records which files there are ours.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import MODEL_FILE, PathLike, locked, move, replacing

_LEDGER = ".hxmc-files.json"
_PREFIX = ".hxmc-draft-"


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


def _checksum(path: Path) -> str | None:
    """Return a plain file's checksum. A link, a folder or an unreadable file has none."""
    if os.path.isfile(path) and not path.is_symlink():
        with suppress(OSError), path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def _checksums(folder: Path, names: Collection[str]) -> dict[str, str]:
    with ThreadPoolExecutor() as threads:
        found = threads.map(_checksum, map(folder.joinpath, names))
        return {name: digest for name, digest in zip(names, found, strict=True) if digest}


def read_ledger(folder: Path) -> list[Entry]:
    """Return the entries whose files exist. A missing or damaged ledger has none."""
    try:
        listed = json.loads((folder / _LEDGER).read_bytes()) if (folder / _LEDGER).is_file() else []
        entries = [Entry(**fields) for fields in listed]
        # Anyone may have written the ledger, so only names that the folder lists become paths.
        names = set(os.listdir(folder))
        return [entry for entry in entries if entry.name in names and entry.sha256]
    except (OSError, ValueError, TypeError, RecursionError):
        return []


def _write_ledger(folder: Path, entries: Iterable[Entry]) -> None:
    """Replace the ledger."""
    lines = ",\n".join(json.dumps(entry._asdict()) for entry in entries)
    # In a shared folder such as /tmp, another user's ledger cannot be replaced.
    with suppress(PermissionError), replacing(folder / _LEDGER) as temporary:
        temporary.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def _intact(folder: Path, entries: Iterable[Entry], names: Iterable[str]) -> dict[str, Entry]:
    """Return the entry of each of these files that is still as we wrote it."""
    known = {(entry.name, str(entry.sha256)): entry for entry in entries}
    listed = {name for name, _ in known}.intersection(names)
    return {pair[0]: known[pair] for pair in _checksums(folder, listed).items() if pair in known}


@dataclass(kw_only=True)
class Draft:
    """The output files of a run in progress. Get one from `drafting`.

    Attributes:
        folder: Where the files will appear.
        staging: The temporary folder that holds them until then.
        overwrite: Whether the run may replace files that are not its own.
        command: The command whose results they are. Files without one only add to the folder, and
            no later run removes them.
        adds: Whether the command's earlier files stay.
        uses_model: Whether the run works on the folder's model, and so may renew its results.
        inputs: The files that the run reads, which it may neither replace nor remove.
        kept: The earlier results that still hold.
        claims: The names that the run will write, each with its kind of model or None.
    """

    folder: Path
    staging: Path
    overwrite: bool
    command: str | None = None
    adds: bool = False
    uses_model: bool = False
    inputs: list[Path] = field(default_factory=list)
    kept: set[str] = field(default_factory=set)
    claims: dict[str, str | None] = field(default_factory=dict)

    def claim(self, claims: dict[str, str | None]) -> None:
        """Announce files before the work starts. Raise an error if one may not be written."""
        self.claims |= claims
        with locked(self.folder):
            self._check(self.ours(*self.claims))

    def path(self, name: str) -> Path:
        """Return the path to write a claimed file to."""
        assert name in self.claims, f"{name} was not claimed."
        return self.staging / name

    def ours(self, *names: str) -> dict[str, Entry]:
        """Return the entries of those of these files in the folder that are as we wrote them."""
        return _intact(self.folder, read_ledger(self.folder), names)

    def publish(self) -> None:
        """Move the files into the folder, and remove the earlier results that they outdate."""
        new = [
            Entry(name, digest, self.command, self._writes_model, self.claims[name])
            for name, digest in _checksums(self.staging, self.claims).items()
        ]
        with locked(self.folder):
            try:
                self._publish(new)
            except (InputError, OSError) as error:
                problem = error if isinstance(error, InputError) else f"{error}."
                raise InputError(
                    f"The work is done, and its files are in {self._keep_unpublished(new)}. They "
                    f"could not go into {self.folder.absolute()}: {problem}"
                ) from error

    @property
    def _writes_model(self) -> bool:
        return any(self.claims.values())

    def _publish(self, new: list[Entry]) -> None:
        old, names = read_ledger(self.folder), {entry.name for entry in new}
        outdated = {entry.name for entry in old if self._outdates(entry)} - names
        ours = _intact(self.folder, old, outdated | self.claims.keys())
        self._check(ours)
        if self.uses_model:
            # A renewed result still belongs to the run that made the model.
            made = {name: entry for name, entry in ours.items() if entry.with_model}
            new = [
                made.get(one.name, one)._replace(sha256=one.sha256, kind=one.kind) for one in new
            ]
        # With both versions listed, a run that is killed halfway leaves only files that are ours.
        _write_ledger(self.folder, old + new)
        final = [entry for entry in old if entry.name not in names | outdated] + new

        def swap() -> None:
            for name in outdated & ours.keys():
                (self.folder / name).unlink(missing_ok=True)
            # `metrics.json` comes last, so that it marks a complete run.
            for name in sorted(names, key=lambda name: name == "metrics.json"):
                if (self.staging / name).exists():
                    move(self.staging / name, self.folder / name)
            _write_ledger(self.folder, final)

        try:
            swap()
        except KeyboardInterrupt:
            swap()
            raise

    def _outdates(self, entry: Entry) -> bool:
        """Tell whether an earlier result would mislead beside this run's files."""
        is_repeated = entry.command == self.command and not entry.with_model
        return (
            bool(self.command and entry.command)
            and (self._writes_model or is_repeated)
            and not (self.adds or entry.kind or entry.name in self.kept)
            and not self._is_input(entry.name)
        )

    def _check(self, ours: dict[str, Entry]) -> None:
        taken = [name for name in self.claims if os.path.lexists(self.folder / name)]
        for name in *taken, _LEDGER:
            if self._is_input(name):
                raise InputError(
                    f"{self.folder / name} is an input of this run, and would be replaced. Choose "
                    "another --out."
                )
            if (self.folder / name).is_dir():
                raise InputError(f"{self.folder / name} is a folder. Move it, or write elsewhere.")
        if taken and not self.overwrite and (clash := self._clash(taken, ours)):
            raise InputError(
                f"{clash} Write elsewhere, or allow the replacement with --overwrite "
                "(overwrite=True in Python)."
            )

    def _clash(self, taken: list[str], ours: dict[str, Entry]) -> str | None:
        """Say why the existing files of these names may not be replaced, if they may not."""

        def listed(names: list[str]) -> str:
            return ", ".join(str(self.folder / name) for name in sorted(names))

        if foreign := [name for name in taken if name not in ours]:
            return (
                f"This would replace {listed(foreign)}. hxmc has no record of that content, "
                "so it is your own, or was edited, or comes from an earlier release."
            )
        for name in taken:
            if (before := ours[name].kind) != (after := self.claims[name]):
                old, new = (
                    f"a model of the kind {kind}" if kind else "a file that is no model"
                    for kind in (before, after)
                )
                return f"{self.folder / name} is {old}, and would be replaced by {new}."
        results = [name for name in taken if ours[name].with_model]
        is_unrelated = not (self._writes_model or self.uses_model)
        if results and is_unrelated and (self.folder / MODEL_FILE).exists():
            return f"This would replace {listed(results)}, of the model in that folder."
        return None

    def _is_input(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and any(one.exists() and path.samefile(one) for one in self.inputs)

    def _keep_unpublished(self, new: list[Entry]) -> Path:
        """Turn the finished files into a folder of their own, and return it."""
        with suppress(OSError):
            _write_ledger(self.staging, new)
        unique = self.staging.parent.name.removeprefix(_PREFIX)
        return self.staging.rename(self.folder / f"hxmc-finished-{unique}")


@contextmanager
def drafting(folder: Path, *, overwrite: bool) -> Iterator[Draft]:
    """Yield a draft within an existing folder, and publish it if the block raises no error."""
    try:
        with ExitStack() as stack:
            with locked(folder):
                _remove_abandoned(folder)
                hidden = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=folder))
                stack.callback(shutil.rmtree, hidden, ignore_errors=True)
                stack.enter_context(locked(hidden))
            (staging := hidden / "files").mkdir()
            yield (draft := Draft(folder=folder, staging=staging, overwrite=overwrite))
            draft.publish()
    except OSError as error:
        # The draft's name would mean nothing to the user.
        _, found, within = str(error.filename).partition(_PREFIX)
        if found:
            error.filename = str(folder.joinpath(*Path(within).parts[2:][-1:]))
        raise


@contextmanager
def writing(path: PathLike, *, overwrite: bool, kind: str | None = None) -> Iterator[Path]:
    """Yield a temporary path that becomes `path`, which must be new or ours unless `overwrite`.

    `kind` is the kind of model that the file will hold, if any.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with drafting(target.parent, overwrite=overwrite) as draft:
        # The caller chose this path, so it may replace a result of the folder's model.
        draft.uses_model = True
        draft.claim({target.name: kind})
        with replacing(draft.path(target.name)) as temporary:
            yield temporary


def _remove_abandoned(folder: Path) -> None:
    """Delete the drafts of killed runs, which are those that nobody holds a lock on."""
    for hidden in folder.glob(f"{_PREFIX}*"):
        if hidden.is_dir() and not hidden.is_symlink():
            with locked(hidden, wait=False) as is_abandoned:
                pass
            if is_abandoned:
                shutil.rmtree(hidden, ignore_errors=True)
