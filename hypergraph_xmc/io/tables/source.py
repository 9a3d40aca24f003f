"""An input file: opening and decompressing it, and saying where in it something is wrong."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from hypergraph_xmc.io.tables import signatures
from hypergraph_xmc.runtime import limits, pipes
from hypergraph_xmc.runtime.errors import InputError, check_memory

_BLOCK_CHARACTERS, _OPENING_BYTES = 1 << 22, 1 << 16
_ARRAY_SUFFIXES = {".npy": "npy", ".npz": "npz", ".mat": "mat"}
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
    """A file or a pipe, perhaps compressed, and the notes that readers make about it."""

    path: Path
    encoding: str = "utf-8"
    notes: list[str] = field(default_factory=list)
    piped: pipes.Contents = field(default_factory=pipes.known_contents, repr=False, kw_only=True)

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
        by_ending = _ARRAY_SUFFIXES.get(self.suffix) if b"\0" in self.opening else None
        return signatures.binary_format(self.opening) or by_ending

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

    def sibling(self, path: str | Path) -> "Source":
        """Return another file that is read along with this one."""
        return Source(Path(path), self.encoding, self.notes, piped=self.piped)

    def error(self, problem: str, line: int | None = None) -> FileError:
        """Return an error that names the file and the line."""
        return FileError(pipes.shown(self.path), line, problem)

    def note(self, remark: str) -> None:
        """Record something that the user should know of how the file was read."""
        if (located := f"{pipes.shown(self.path).name}: {remark}") not in self.notes:
            self.notes.append(located)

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
            raise self.error("is a NumPy or MATLAB file, where text was expected.")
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
            if isinstance(error, FileError) and error.path == pipes.shown(self.path):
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
