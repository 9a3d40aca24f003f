"""An input file: opening it, and saying where in it something is wrong."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_CHARACTERS = 1 << 22


class FileError(InputError):
    """A `problem` in the file at `path`, on a `line` if that is known."""

    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}{'' if line is None else f', line {line}'}: {problem}")
        self.path = path
        self.line = line
        self.problem = problem

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.line, self.problem), self.__dict__


@dataclass(frozen=True)
class Source:
    """A file, perhaps compressed, and the notes that readers make about it."""

    path: Path
    encoding: str = "utf-8"
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The file's name without the ending of its compression."""
        return self.path.stem if self.path.suffix.lower() in _OPENERS else self.path.name

    @property
    def suffix(self) -> str:
        """The ending that tells the format, in lower case."""
        return Path(self.name).suffix.lower()

    @property
    def codec(self) -> str:
        """The codec that reads the encoding, and drops a byte-order mark."""
        try:
            name = codecs.lookup(self.encoding).name
        except LookupError:
            raise InputError(f"There is no encoding named {self.encoding!r}.") from None
        return "utf-8-sig" if name == "utf-8" else name

    def sibling(self, path: str | Path) -> "Source":
        """Return another file that is read along with this one."""
        return Source(Path(path), self.encoding, self.notes)

    def error(self, problem: str, line: int | None = None) -> FileError:
        """Return an error that names the file and the line."""
        return FileError(self.path, line, problem)

    def note(self, remark: str) -> None:
        """Record something that the user should know of how the file was read."""
        if (located := f"{self.path.name}: {remark}") not in self.notes:
            self.notes.append(located)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """Open the file for bytes, decompressed."""
        try:
            with _OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb") as stream:
                yield stream
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            reason = error.strerror if isinstance(error, OSError) else None
            raise self.error(f"cannot be read: {reason or error}.") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Open the file for text, with any kind of line end and without a byte-order mark."""
        codec = self.codec
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, codec)
        except UnicodeError as error:
            raise self.wrong_encoding() from error

    def lines(self) -> Generator[tuple[int, str], None, None]:
        """Yield each line's number and text, without its line end."""
        with self.text() as stream:
            for number, line in enumerate(stream, 1):
                if "\0" in line:
                    raise self.wrong_encoding()
                yield number, line.rstrip("\n")

    def stripped_lines(self) -> list[str]:
        """Return the lines without padding. Blank ones are kept, except at the end."""
        lines = [text.strip() for _, text in self.lines()]
        while lines and not lines[-1]:
            lines.pop()
        return lines

    def blocks(self, first_line: int) -> Iterator[bytes]:
        """Yield the lines from this one on as UTF-8, many at a time, each with its line end."""
        with self.text() as stream:
            for _ in range(first_line - 1):
                stream.readline()
            while text := stream.read(_BLOCK_CHARACTERS) + stream.readline():
                if "\0" in text:
                    raise self.wrong_encoding()
                yield (text if text.endswith("\n") else f"{text}\n").encode()

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Report whatever a library's parser raises as a fault of this file."""
        try:
            yield
        except MemoryError:
            raise
        except InputError as error:
            if isinstance(error, FileError) and error.path == self.path:
                raise
            raise self.error(str(error)) from error
        except Exception as error:
            raise self.error(
                f"is not valid {kind} ({error}). Check it, or give --format."
            ) from error

    def check_size(self, what: str, count: int, limit: int, line: int | None = None) -> None:
        """Refuse the file if its `count` of `what`, such as "nodes", is over `limit`."""
        try:
            limits.check_size(what, count, limit)
        except InputError as error:
            raise self.error(str(error), line) from error

    def refuse_spreadsheet(self) -> None:
        """Explain that a workbook must be exported, before its bytes are blamed on the encoding."""
        if self.suffix in (".xlsx", ".xls", ".ods"):
            raise self.error("is a spreadsheet. Export the sheet as CSV.")

    def wrong_encoding(self) -> InputError:
        """Return the error for bytes that are not text in the file's encoding."""
        return self.error(
            f"is not {self.encoding} text. Save it as UTF-8, or name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16."
        )
