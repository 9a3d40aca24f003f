"""Delimited text as rows of cells, whatever the delimiter, comments and blank rows."""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from hypergraph_xmc.io.tables.source import FileError, Source

HEAD_ROWS = 200
# A header lies within this many rows.
TITLE_ROWS = 10
SPACES = " "

_DELIMITERS = "\t", ";", ",", "|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?')
_QUOTED = re.compile(r'"[^"]*"')
# What holds a comma in a line that spaces delimit: networkx's attributes, or a decimal weight.
_SPACED_WITH_COMMA = re.compile(r"[^\s,]+ +[^\s,]+ +(\{.*\}|\d+,\d+)\s*")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\{.*\}|\S+)')
# Quotes, comments, braces, code fences, and the white space that is not a space or a line end.
_MARKS = '"#%{`' + "".join(re.findall(r"[^\S \n]", "".join(map(chr, range(0x3001)))))


class UnclosedQuoteError(FileError):
    """The lines ended within a quoted cell, of the row that starts on `line`."""


class Row(NamedTuple):
    """The cells of a row, stripped of spaces and of empty cells at the end."""

    line: int
    cells: list[str]


def column_key(cell: str) -> str:
    """Reduce a heading to its letters and digits, so that `Node ID` and `node_id` are alike."""
    return re.sub(r"[\W_]", "", cell).lower()


def find_column(header: list[str], names: tuple[str, ...]) -> int | None:
    """Return the column of the first of `names` that is a heading."""
    keys = [column_key(cell) for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)


class Table:
    """A delimited file.

    Args:
        source: The file.
        comments: Whether lines that start with `#` or `%` are skipped.
        headings: Headings of which the header has one. Its delimiter then settles the matter,
            which cells of free text would not.
        ragged: Whether rows may have any number of cells, so that many hold no delimiter.
    """

    def __init__(
        self,
        source: Source,
        *,
        comments: bool = True,
        headings: tuple[str, ...] = (),
        ragged: bool = False,
    ) -> None:
        self.source = source
        self._headings, self._ragged = headings, ragged
        self._comment_marks = ("#", "%") if comments else ()
        self._noted_comment = False

    @cached_property
    def delimiter(self) -> str:
        """The first delimiter that nearly all opening lines hold, or else `SPACES`."""
        with closing(self.source.lines()) as lines:
            kept = (text for _, text in lines if text.strip() and not self._is_comment(text))
            sample = list(islice(kept, HEAD_ROWS))
        if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
            return hint[1]
        for text in sample[:TITLE_ROWS] if self._headings else ():
            # A header of one cell has no delimiter, and no line holds a NUL.
            for delimiter in [sign for sign in _DELIMITERS if sign in text] or ["\0"]:
                if find_column(text.split(delimiter), self._headings) is not None:
                    return delimiter
        bare = _QUOTED.sub('""', "\n".join(sample)).split("\n")
        if self._ragged:
            parted = [text for text in bare if re.search(r"[\s;,|]", text.strip())]
            held = (
                sign
                for sign in _DELIMITERS
                if 2 * sum(sign in text for text in parted) > len(parted)
            )
            return next(held, SPACES)
        # A few lines may be titles or notes.
        needed = max(0.8 * (len(bare) - 3), len(bare) / 2)
        for delimiter in _DELIMITERS:
            holding = [text for text in bare if delimiter in text.rstrip()]
            if delimiter == "," and all(map(_SPACED_WITH_COMMA.fullmatch, holding)):
                continue
            if delimiter == "\t" and _mixes_tabs_and_spaces(bare):
                continue
            if len(holding) >= needed:
                return delimiter
        return SPACES

    @cached_property
    def head(self) -> list[Row]:
        """The opening rows, of which there is at least one."""
        with closing(self.rows()) as rows:
            head = list(islice(rows, HEAD_ROWS))
        if not head:
            raise self.source.error("is empty: it has no row of data.", 1)
        return head

    def rows(self, first_line: int = 1) -> Generator[Row, None, None]:
        """Yield the rows that are neither blank nor comments, from `first_line` on."""
        delimiter = self.delimiter
        lines = self.source.lines()
        for line, text in lines:
            is_hint = line == 1 and _EXCEL_HINT.fullmatch(text)
            if line < first_line or text.startswith("```") or is_hint:
                continue
            if self._is_comment(text):
                self._note_if_data(text, line)
                continue
            if delimiter == SPACES:
                cells = _spaced_cells(text.partition(" # ")[0])
            elif '"' in text:
                cells = [cell.strip() for cell in self._quoted_cells(text, line, lines)]
            else:
                cells = [cell.strip() for cell in text.split(delimiter)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)

    def bare_blocks(self, first_line: int) -> list[bytes] | None:
        """Return the source's blocks, or None if they take more than a split at one byte."""
        tabs_delimit = self.delimiter in (SPACES, "\t")
        marks = [mark.encode() for mark in _MARKS if not (mark == "\t" and tabs_delimit)]
        blocks = []
        for text in self.source.blocks(first_line):
            # One byte is found far faster than several.
            if any(mark[0] in text and mark in text for mark in marks):
                return None
            blocks.append(text)
        return blocks if self.delimiter.isascii() else None

    def _is_comment(self, text: str) -> bool:
        return text.lstrip().startswith(self._comment_marks)

    def _note_if_data(self, text: str, line: int) -> None:
        if not self._noted_comment and re.match(r"#\w", text):
            cells = text.split(None if self.delimiter == SPACES else self.delimiter)
            if 2 <= len(cells) <= 3:
                self._noted_comment = True
                self.source.note(
                    f"lines like {line} ({cells[0]!r}) were skipped as comments. "
                    "If that is a name, put it in double quotes."
                )

    def _quoted_cells(self, text: str, line: int, lines: Iterator[tuple[int, str]]) -> list[str]:
        def continued() -> Iterator[str]:
            yield text + "\n"
            for _, following in lines:
                yield following + "\n"
            raise UnclosedQuoteError(self.source.path, line, "a quote is opened and never closed.")

        csv.field_size_limit(2**31 - 1)
        return next(csv.reader(continued(), delimiter=self.delimiter, skipinitialspace=True))


def _mixes_tabs_and_spaces(lines: list[str]) -> bool:
    """Tell whether lines agree in their number of words, but not in their number of tabs."""
    words, tabs = {len(text.split()) for text in lines}, {text.count("\t") for text in lines}
    return len(words) == 1 < len(tabs)


def _spaced_cells(text: str) -> list[str]:
    if '"' not in text and "{" not in text:
        return text.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(text)]
