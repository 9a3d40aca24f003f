"""Reading a file or a pipe a few lines at a time, as they arrive."""

import codecs
import io
import select
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import pipes

Line = tuple[int, str]

_MOST_BYTES, _MOST_LINES, _OPENING_LINES = 1 << 20, 2048, 200


@dataclass(frozen=True)
class Excerpt(Source):
    """Some lines of a file with their original numbers. Text readers treat it as a whole file."""

    numbered: Sequence[Line] = ()

    @classmethod
    def of(cls, source: Source, lines: Sequence[Line]) -> Self:
        """Return these lines of a source."""
        return cls(source.path, source.encoding, [], lines)

    def before(self, line: int) -> Self:
        """Return the part above a line."""
        return replace(self, numbered=[pair for pair in self.numbered if pair[0] < line])

    @cached_property
    def opening(self) -> bytes:
        """The first lines, as the file would have them."""
        lines = (f"{text}\n" for _, text in self.numbered[:_OPENING_LINES])
        return "".join(lines).encode(self.codec)

    def lines(self) -> Generator[Line, None, None]:
        """Yield each line's number and text."""
        yield from self.numbered

    def blocks(self, first_line: int) -> Iterator[bytes]:
        """Yield the lines from this one on as UTF-8."""
        if text := "".join(f"{text}\n" for line, text in self.numbered if line >= first_line):
            yield text.encode()


def file_chunks(source: Source) -> Iterator[bytes]:
    """Yield a file's bytes, decompressed."""
    with source.binary() as stream:
        while chunk := stream.read(_MOST_BYTES):
            yield chunk


def pipe_chunks(source: Source) -> Iterator[bytes]:
    """Yield a pipe's bytes as they arrive."""
    with pipes.opened(source.path) as stream:
        yield from _arriving_chunks(cast(io.BufferedIOBase, stream))


def _arriving_chunks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """Yield the bytes that a pipe has ready. This waits only when it has none."""
    chunk = b""
    while piece := stream.read1(_MOST_BYTES - len(chunk)):
        chunk += piece
        # One read from a pipe is too small to keep all threads busy, so take all that is ready.
        if len(chunk) >= _MOST_BYTES or not _has_more(stream):
            yield chunk
            chunk = b""
    if chunk:
        yield chunk


def _has_more(stream: io.BufferedIOBase) -> bool:
    try:
        return bool(select.select([stream], [], [], 0)[0])
    except (OSError, ValueError):  # Windows cannot ask this of a pipe.
        return False


def line_groups(
    source: Source, chunks: Iterable[bytes], *, whole: bool = True
) -> Iterator[list[Line]]:
    """Yield the numbered lines that each chunk completes, as `Source.lines` would give them.

    Unless the chunks are the `whole` input, a last line that has no end is left out.
    """
    count, unfinished = 0, ""
    for text in _decoded(source, chunks, whole):
        *lines, unfinished = (unfinished + text).split("\n")
        source.checked(unfinished, count + len(lines) + 1)
        for start in range(0, len(lines), _MOST_LINES):
            yield list(enumerate(lines[start : start + _MOST_LINES], count + start + 1))
        count += len(lines)
    if unfinished and whole:
        yield [(count + 1, unfinished)]


def _decoded(source: Source, chunks: Iterable[bytes], whole: bool) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(source.codec)(), True)
    try:
        for chunk in chunks:
            yield source.checked(decoder.decode(chunk))
        yield decoder.decode(b"", final=whole)
    except UnicodeError as error:
        raise source.wrong_encoding() from error
