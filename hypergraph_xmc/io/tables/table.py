"""Delimited text as rows of cells, whatever the delimiter, comments and blank rows."""

import csv
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from hypergraph_xmc.io.tables.source import FileError, Source
from hypergraph_xmc.runtime import pipes

HEAD_ROWS = 200
# A header lies within this many rows.
TITLE_ROWS = 10
SPACES = " "
NODE_HEADINGS = "node", "nodeid", "id", "name", "vertex", "nodename", "user", "userid", "member"

_DELIMITERS = "\t", ";", ",", "|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?')
_FENCE = re.compile(r"```+ ?\w*\s*")
_QUOTED = re.compile(r'"[^"]*"')
# Matches a space-delimited line that still has a comma, in networkx's attributes or a decimal
# weight.
_SPACED_WITH_COMMA = re.compile(r"[^\s,]+ +[^\s,]+ +(\{.*\}|\d+,\d+)\s*")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\{.*\}|\S+)')
# Characters that rule out the fast path in `bare_blocks`: quotes, comments, braces, code fences,
# and white space other than a space or a line end.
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
        headings: Headings of which the header is expected to have at least one. The delimiter is
            then taken from the header, since cells of free text would be misleading.
        ragged: Whether rows may have any number of cells, so that many hold no delimiter.
        free_text: Whether cells are free text, in which a quote that is never closed is text too.
    """

    def __init__(
        self,
        source: Source,
        *,
        comments: bool = True,
        headings: tuple[str, ...] = (),
        ragged: bool = False,
        free_text: bool = False,
    ) -> None:
        self.source = source
        self._headings, self._ragged, self._free_text = headings, ragged, free_text
        self._comment_marks = ("#", "%") if comments else ()
        self._noted_comment = self._noted_quote = self._noted_join = False

    @cached_property
    def _sample(self) -> list[str]:
        with closing(self.source.lines()) as lines:
            kept = (text for _, text in lines if text.strip() and not self._is_comment(text))
            return list(islice(kept, HEAD_ROWS))

    @cached_property
    def delimiter(self) -> str:
        """The first delimiter that nearly all opening lines hold, or else `SPACES`."""
        sample = self._sample
        if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
            return hint[1]
        for text in sample[:TITLE_ROWS] if self._headings else ():
            # A header of one cell has no delimiter. NUL serves as one, since no line contains it.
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
        lines = _Lines(self.source)
        for line, text in lines:
            is_hint = line == 1 and _EXCEL_HINT.fullmatch(text)
            if line < first_line or _FENCE.fullmatch(text) or is_hint:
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
        """Return the source's blocks if splitting at one byte can parse them, and else None."""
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

    def _quoted_cells(self, text: str, line: int, lines: "_Lines") -> list[str]:
        """Split a line that has quotes.

        A quoted cell may span several lines. But if each of those lines looks like a complete row,
        the quote is usually a stray one, and is read as text.
        """
        taken: list[tuple[int, str]] = []

        def continued() -> Iterator[str]:
            yield text + "\n"
            for following in lines:
                taken.append(following)
                yield following[1] + "\n"
            raise UnclosedQuoteError(
                pipes.shown(self.source.path), line, "a quote is opened and never closed."
            )

        try:
            cells = self._parsed(continued())
            if not taken:
                return cells
            is_sound = self._is_sound(text, taken)
            # A cell of two lines or of several paragraphs may look like rows by chance. With tabs
            # as the delimiter that is unlikely, since prose holds none.
            has_paragraphs = not all(following.strip() for _, following in taken)
            is_by_chance = (len(taken) < 2 or has_paragraphs) and self.delimiter != "\t"
            is_meant = is_sound and (self._knows_quoting or is_by_chance)
            if is_meant or not self._are_whole_rows(text, taken):
                if is_sound:
                    self._note_if_rows(text, line, taken[-1])
                    return cells
                raise self.source.error(
                    f"a quote is opened, and closed only within a cell on line {taken[-1][0]}. "
                    'Remove it, or put the whole cell in quotes and write the inner ones as "".',
                    line,
                )
        except UnclosedQuoteError:
            if not (self._free_text and self._are_whole_rows(text, taken)):
                raise
        lines.put_back(taken)
        if not self._noted_quote:
            self._noted_quote = True
            self.source.note(f"stray quotes, such as the one on line {line}, were read as text.")
        return text.split(self.delimiter)

    def _note_if_rows(self, text: str, line: int, last: tuple[int, str]) -> None:
        if not self._noted_join and self._are_whole_rows(text, [last]):
            self._noted_join = True
            self.source.note(
                f"quotes join lines such as {line} to {last[0]} into one row. If those are rows "
                "of their own, remove the quotes."
            )

    def _parsed(self, lines: Iterator[str], *, strict: bool = False) -> list[str]:
        csv.field_size_limit(2**31 - 1)
        options: Any = {"delimiter": self.delimiter, "skipinitialspace": True, "strict": strict}
        return next(csv.reader(lines, **options), [])

    def _are_whole_rows(self, first: str, taken: list[tuple[int, str]]) -> bool:
        delimiter = self.delimiter
        top = next((text for text in self._sample if delimiter in text), "")
        width = len(self._parsed(iter([top])))
        texts = [first, *(text for _, text in taken if text.strip())]
        # In a sentence, a space follows each comma.
        if delimiter != "\t" and f"{delimiter} " not in top:
            texts = [text.replace(f"{delimiter} ", " ") for text in texts]
        widths = ((text.count(delimiter) + 1, len(self._parsed(iter([text])))) for text in texts)
        return width > 1 and all(width in either for either in widths)

    def _is_sound(self, first: str, taken: list[tuple[int, str]]) -> bool:
        """Tell whether the lines are strictly valid CSV, with no quote that closes mid-cell."""
        texts = first, *(text.rstrip() for _, text in taken)
        try:
            self._parsed((f"{text}\n" for text in texts), strict=True)
        except csv.Error:
            return False
        return True

    @cached_property
    def _knows_quoting(self) -> bool:
        """Whether the opening lines double their quotes, or quote a cell that holds a delimiter."""
        sign = re.escape(self.delimiter)
        quoted = re.compile(rf'[^"{sign}]""|(^|{sign})"[^"{sign}]*{sign}[^"]*"({sign}|$)')
        return any(map(quoted.search, self._sample))


class _Lines(Iterator[tuple[int, str]]):
    """A source's numbered lines, some of which can be put back."""

    def __init__(self, source: Source) -> None:
        self._lines, self._waiting = source.lines(), deque[tuple[int, str]]()

    def put_back(self, lines: list[tuple[int, str]]) -> None:
        self._waiting.extendleft(reversed(lines))

    def __next__(self) -> tuple[int, str]:
        return self._waiting.popleft() if self._waiting else next(self._lines)


def _mixes_tabs_and_spaces(lines: list[str]) -> bool:
    """Tell whether lines agree in their number of words, but not in their number of tabs."""
    words, tabs = {len(text.split()) for text in lines}, {text.count("\t") for text in lines}
    return len(words) == 1 < len(tabs)


def _spaced_cells(text: str) -> list[str]:
    if '"' not in text and "{" not in text:
        return text.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(text)]
