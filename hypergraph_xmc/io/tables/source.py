"""An input file: opening and decompressing it, and saying where in it something is wrong."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shlex
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any

from hypergraph_xmc.data.names import visible
from hypergraph_xmc.io.tables import signatures
from hypergraph_xmc.runtime import limits, pipes
from hypergraph_xmc.runtime.errors import InputError, check_memory

_BLOCK_CHARACTERS, _OPENING_BYTES = 1 << 22, 1 << 16
_BINARY_SUFFIXES = {".npy": "npy", ".npz": "npz", ".mat": "mat"}
_BINARY_SUFFIXES |= dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook")
_PACKED = "workbook", "parquet"
_COMPRESSION_SUFFIXES = ".gz", ".bz2", ".xz"
# These guard against decompression bombs. Real data hardly ever compresses by this ratio, and a
# small file that does could keep a machine busy for hours.
LARGEST_RATIO, HARMLESS_BYTES = 500, 1 << 25

_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_STEP = 1 << 20
_COLUMNS_SHOWN, _CHOICES_SHOWN, _LETTERS_SHOWN = 40, 8, 24
_IN_PYTHON = {"source": "source_column", "target": "target_column"}


class FileError(InputError):
    """A `problem` in the file at `path`, on a `line` if that is known."""

    def __init__(self, path: Path, line: int | None, problem: str, unit: str = "line") -> None:
        super().__init__(f"{path}{'' if line is None else f', {unit} {line}'}: {problem}")
        self.path = path
        self.line = line
        self.problem = problem

    def __reduce__(self) -> tuple[Any, ...]:
        return FileError, (self.path, self.line, self.problem), self.__dict__


class Question(FileError):
    """A table that can be read in several ways, or in none. It shows the options that decide.

    `rows` are its first rows, and each of the `choices` maps options to their values.
    """

    def __init__(
        self,
        source: "Source",
        problem: str,
        rows: Sequence[Sequence[str]],
        choices: Sequence[Mapping[str, Any]],
    ) -> None:
        super().__init__(pipes.shown(source.path), None, problem)
        self.choices = choices
        lines = [str(self), *_columns_shown(rows)]
        if choices:
            lines += "Add one of these:", *(f"  {_flags(one)}" for one in choices[:_CHOICES_SHOWN])
            lines.append(f"In Python, the first is {_arguments(choices[0])}.")
        self._lines = list(map(visible, lines))
        self.args = ("\n".join(self._lines),)

    def lines(self) -> list[str]:
        """Return the message's lines."""
        return self._lines


def _columns_shown(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a line for each column, so that a wide table fits a terminal."""

    def short(cell: str) -> str:
        cell = cell if len(cell) <= _LETTERS_SHOWN else f"{cell[: _LETTERS_SHOWN - 1]}…"
        return visible(cell)

    shown = [[short(cell) for cell in row[:_COLUMNS_SHOWN]] for row in rows]
    shown = [[cell.ljust(max(map(len, row))) for cell in row] for row in shown]
    columns = enumerate(zip(*shown, strict=False), 1)
    lines = [f"{number:4}  {' | '.join(cells)}".rstrip() for number, cells in columns]
    return ["Its columns start like this:", *lines] * bool(lines)


def _flags(choice: Mapping[str, Any]) -> str:
    words = []
    for option, value in choice.items():
        flag = f"--{option.replace('_', '-')}"
        if isinstance(value, bool):
            words.append(
                flag if value else "--unweighted" if "weight" in flag else f"--no{flag[1:]}"
            )
        else:
            words += (
                f"{flag} {shlex.quote(one)}"
                for one in ([value] if isinstance(value, str) else value)
            )
    return " ".join(words)


def _arguments(choice: Mapping[str, Any]) -> str:
    return ", ".join(f"{_IN_PYTHON.get(option, option)}={choice[option]!r}" for option in choice)


@dataclass(frozen=True)
class Source:
    """A file or a pipe, perhaps compressed, and the notes that readers make about it.

    A workbook is read from the first of the `sheets` that it has, apart from those that another
    part of the input has taken. A secondary input, such as the truth, need have none of them.
    """

    path: Path
    encoding: str = "utf-8"
    notes: list[str] = field(default_factory=list)
    piped: pipes.Contents = field(default_factory=pipes.known_contents, repr=False, kw_only=True)
    sheets: Sequence[str] = field(default=(), kw_only=True)
    sheets_taken: int = field(default=0, kw_only=True)
    is_secondary: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        """The file's name without the ending of its compression."""
        is_compressed_name = self.path.suffix.lower() in _COMPRESSION_SUFFIXES
        return self.path.stem if is_compressed_name else self.path.name

    @property
    def suffix(self) -> str:
        """The ending of that name, in lower case."""
        return Path(self.name).suffix.lower()

    @property
    def codec(self) -> str:
        """The codec that reads the encoding, and drops a byte-order mark."""
        try:
            name = codecs.lookup(self.encoding).name
        except LookupError:
            raise InputError(f"There is no encoding named {self.encoding!r}.") from None
        return "utf-8-sig" if name == "utf-8" else name

    @cached_property
    def opening(self) -> bytes:
        """The first bytes of the content."""
        with self.binary() as stream:
            return stream.read(_OPENING_BYTES)

    @cached_property
    def binary_format(self) -> str | signatures.Unsupported | None:
        """The format of a binary file, detected from its first bytes or else from its extension."""
        if self.suffix == ".h5ad":
            return "h5ad"
        by_ending = _BINARY_SUFFIXES.get(self.suffix) if b"\0" in self.opening else None
        return signatures.binary_format(self.opening) or by_ending

    @property
    def is_packed(self) -> bool:
        """Whether the file is a workbook or a Parquet file."""
        return not self.path.is_dir() and self.binary_format in _PACKED

    @cached_property
    def unpacked(self) -> Any:
        """A workbook's sheets, or a Parquet file's columns."""
        from hypergraph_xmc.io.tables.unpacking import unpacked

        with self.binary() as stream:
            content = stream.read()
        try:
            found = unpacked(str(self.binary_format), content)
        except ValueError as error:
            raise self.error(f"is not a valid {self.binary_format} file ({error}).") from error
        if found is None:
            raise self.error("unpacks to far more than its size. If it is real, save it as CSV.")
        return found

    @cached_property
    def opening_text(self) -> str:
        """The first lines, of which the last may be cut off."""
        return self.opening.decode(self.codec, "replace")

    @cached_property
    def text_format(self) -> str | signatures.Unsupported | None:
        """The format that the first lines declare."""
        return signatures.text_format(self.opening_text)

    def format_by_signature(self) -> str | None:
        """Return the format that the content declares, and refuse one that is not read."""
        found = self.binary_format or self.text_format
        return self.refuse_unsupported(found or signatures.UNSUPPORTED_SUFFIXES.get(self.suffix))

    def refuse_unsupported(self, found: str | signatures.Unsupported | None) -> str | None:
        """Raise an error that names an unsupported format. Return any other format unchanged."""
        if isinstance(found, signatures.Unsupported):
            raise self.error(f"is {found.name}, which is not read. {found.advice}")
        return found

    def sibling(self, path: str | PathLike[str]) -> "Source":
        """Return another file that is read along with this one."""
        taken = int(Path(path).absolute() == self.path.absolute())
        sheets: Any = {"sheets": self.sheets, "sheets_taken": taken, "is_secondary": True}
        return Source(Path(path), self.encoding, self.notes, piped=self.piped, **sheets)

    def error(self, problem: str, line: int | None = None) -> FileError:
        """Return an error that names the file and the line."""
        is_packed = vars(self).get("binary_format") in _PACKED  # This opens no file.
        return FileError(pipes.shown(self.path), line, problem, "row" if is_packed else "line")

    def note(self, remark: str) -> None:
        """Record something that the user should know of how the file was read."""
        if (located := f"{pipes.shown(self.path).name}: {remark}") not in self.notes:
            self.notes.append(located)

    def note_first(self, remark: str) -> None:
        """Make a note, unless there is one that differs only in its numbers."""
        if not any(
            re.sub(r"\d+", "", note).endswith(re.sub(r"\d+", "", remark)) for note in self.notes
        ):
            self.note(remark)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """Open the file for bytes, decompressed."""
        try:
            with self._raw() as stream:
                if self._is_bomb:
                    raise self.bomb_error("If it is real data, unpack it first.")
                yield _decompressed(stream)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            reason = error.strerror if isinstance(error, OSError) else None
            raise self.error(f"cannot be read: {reason or error}.") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Open the file for text, with any kind of line end and without a byte-order mark."""
        codec = self.codec
        if self.refuse_unsupported(self.binary_format):
            kind = self.binary_format if self.is_packed else "NumPy or MATLAB"
            raise self.error(f"is a {kind} file, where text was expected.")
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, codec)
        except UnicodeError as error:
            raise self.wrong_encoding() from error

    def lines(self) -> Generator[tuple[int, str], None, None]:
        """Yield each line's number and text, without its line end."""
        with self.text() as stream:
            for number, line in enumerate(_bounded_lines(stream), 1):
                yield number, self.checked(line, number).rstrip("\n")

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
                stream.readline(limits.LINE_CHARACTERS)
            while text := stream.read(_BLOCK_CHARACTERS):
                text = self.checked(text) + self.checked(next(_bounded_lines(stream), ""))
                yield (text if text.endswith("\n") else f"{text}\n").encode()

    def checked(self, text: str, line: int | None = None) -> str:
        """Return text read from the file. Raise an error if it holds a NUL or is too long."""
        if "\0" in text:
            raise self.wrong_encoding()
        if len(text) > limits.LINE_CHARACTERS:
            limit = f"{limits.LINE_CHARACTERS:,}"
            raise self.error(f"has a line above the limit of {limit} characters.", line)
        return text

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Report whatever a library's parser raises as a fault of this file."""
        try:
            yield
        except (MemoryError, ImportError):  # A library may also fail to load for lack of memory.
            raise
        except InputError as error:
            is_own = isinstance(error, FileError) and error.path == pipes.shown(self.path)
            if is_own or isinstance(error, Question):
                raise
            raise self.error(str(error)) from error
        except Exception as error:
            check_memory(error)
            raise self.error(
                f"is not valid {kind} ({error}). Check it, or give --format."
            ) from error

    def check_size(self, what: str, count: int, limit: int, line: int | None = None) -> None:
        """Refuse the file if its `count` of `what`, such as "nodes", is over `limit`."""
        with self._locating_errors(line):
            limits.check_size(what, count, limit)

    def check_declared_size(
        self, what: str, count: int, entries: int, line: int | None = None
    ) -> None:
        """Refuse the file if it declares far more of `what` than its entries could use."""
        with self._locating_errors(line):
            limits.check_declared_size(what, count, entries)

    def bomb_error(self, advice: str) -> InputError:
        """Return the error for a small file that unpacks to a huge one."""
        ratio = LARGEST_RATIO
        return self.error(f"unpacks to over {ratio} times its size, which is the limit. {advice}")

    def wrong_encoding(self) -> InputError:
        """Return the error for bytes that are not text in the file's encoding."""
        return self.error(
            f"is not {self.encoding} text. Save it as UTF-8, or name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16."
        )

    @contextmanager
    def _locating_errors(self, line: int | None) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.error(str(error), line) from error

    def _raw(self) -> IO[bytes]:
        if self.path in self.piped or pipes.is_pipe(self.path):
            return io.BytesIO(pipes.content_of(self.path, self.piped))
        return self.path.open("rb")

    @cached_property
    def _is_bomb(self) -> bool:
        with self._raw() as stream:
            return _expands_too_much(stream)


@dataclass(frozen=True)
class InMemory(Source):
    """Stands for a table that is no file, in errors and notes. Its rows count from 0."""

    binary_format = None

    def error(self, problem: str, line: int | None = None) -> FileError:
        """Return an error that names the row."""
        return FileError(self.path, line, problem, "row")


def _bounded_lines(stream: IO[str]) -> Iterator[str]:
    return iter(partial(stream.readline, limits.LINE_CHARACTERS + 1), "")


def is_compressed(opening: bytes) -> bool:
    """Tell whether these are the first bytes of a compressed file."""
    return any(re.match(mark, opening) for mark in _OPENERS)


def _decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Return a stream of the content, from its start."""
    stream.seek(0)
    opening = stream.read(10)
    stream.seek(0)
    openers = (opener for mark, opener in _OPENERS.items() if re.match(mark, opening))
    return next(openers, lambda plain: plain)(stream)


def _expands_too_much(stream: IO[bytes]) -> bool:
    """Tell whether a file's first part unpacks to over `LARGEST_RATIO` times its size."""
    content = _decompressed(BytesIO(stream.read(HARMLESS_BYTES // LARGEST_RATIO)))
    try:
        return all(content.read(_STEP) for _ in range(HARMLESS_BYTES // _STEP))
    except EOFError:
        return False
