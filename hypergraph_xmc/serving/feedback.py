"""`Feedback`: a corpus that corrections are appended to, one whole line each."""

import csv
import io
import json
import logging
import os
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from hypergraph_xmc.io.tables.spreadsheets import spreadsheet_safe
from hypergraph_xmc.runtime.errors import InputError

_FIELDS = ["text", "labels", "time"]
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_BLOCK = 1 << 16

_log = logging.getLogger(__name__)


class Feedback:
    """Writes a table if the file's name ends in .csv or .tsv, and otherwise JSON lines.

    The file is opened anew for each request, so it can be moved away at any time.
    """

    def __init__(self, file: Path) -> None:
        self.file, self._delimiter = file, _DELIMITERS.get(file.suffix.lower())
        # Several worker processes may share the file.
        self._lock = FileLock(file.with_name(f".{file.name}.lock"))
        try:
            self.append([])
        except OSError as error:
            raise InputError(f"Cannot write feedback to {file}: {error.strerror}.") from error

    def append(self, examples: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Add texts with their labels. Once this returns they are on disk; if it fails, none is."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        lines = b"".join(self._line(text, labels, time) for text, labels in examples)
        with self._lock, self.file.open("a+b", buffering=0) as stream:
            start = self._mended(stream)
            size = stream.seek(0, os.SEEK_END)
            try:
                rest = memoryview(start + lines)
                while rest:
                    rest = rest[stream.write(rest) :]
                os.fsync(stream.fileno())
            except OSError:
                stream.truncate(size)
                raise
            if not size:
                _sync_folder(self.file.parent)

    def _line(self, text: str, labels: Sequence[str], time: str) -> bytes:
        if not self._delimiter:
            return (
                json.dumps(dict(zip(_FIELDS, (text, labels, time), strict=True))) + "\n"
            ).encode()
        # A printed list reads back rightly, whatever signs its labels hold.
        listed = json.dumps(labels, ensure_ascii=False)
        return self._row([spreadsheet_safe(_CONTROLS.sub(" ", text)), listed, time])

    def _row(self, cells: list[str]) -> bytes:
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter or ",", lineterminator="\n").writerow(cells)
        return line.getvalue().encode()

    def _mended(self, stream: io.FileIO) -> bytes:
        """Check the file, set aside a line that was cut short, and return what must go first."""
        header = self._row(_FIELDS) if self._delimiter else b""
        stream.seek(0)
        top = stream.read(_BLOCK).removeprefix(b"\xef\xbb\xbf")
        if top and not re.match(re.escape(header.strip() or b'{"text": "'), top):
            raise InputError(
                f"{self.file} holds something other than this server's feedback. Name a new file; "
                "hxmc train reads several files as one."
            )
        if tail := _last_line(stream):
            if self._is_whole(tail) or tail == header.strip():
                return b"\n"
            aside = self.file.with_name(f"{self.file.name}.cut")
            with aside.open("ab") as kept:
                kept.write(tail + b"\n")
            stream.truncate(stream.seek(0, os.SEEK_END) - len(tail))
            _log.warning("The last line of %s was cut short, and is now in %s.", self.file, aside)
        return b"" if stream.seek(0, os.SEEK_END) else header

    def _is_whole(self, line: bytes) -> bool:
        if self._delimiter:
            return bool(re.search(rb'\]"?[,\t][-\d:+T]+\s*$', line[-100:]))
        try:
            return bool(json.loads(line))
        except ValueError:
            return False


def _last_line(stream: io.FileIO) -> bytes:
    """Return what follows the last line end."""
    end, parts = stream.seek(0, os.SEEK_END), list[bytes]()
    while end and not (parts and b"\n" in parts[-1]):
        start = stream.seek(max(0, end - _BLOCK))
        parts.append(stream.read(end - start))
        end = start
    return b"".join(reversed(parts)).rpartition(b"\n")[2]


def _sync_folder(folder: Path) -> None:
    """Make a new file's name survive a power cut. Windows has no way to ask for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def feedback_files(file: Path, projects: Sequence[str]) -> dict[str, Feedback]:
    """Open each project's corpus. If there are several, each has its id in its file's name."""
    several = len(projects) > 1
    return {
        name: Feedback(file.with_stem(f"{file.stem}-{name}") if several else file)
        for name in projects
    }
