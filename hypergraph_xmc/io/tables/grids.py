"""Grids: rows of cells, from delimited text or from a sheet, before any header is known."""

import csv
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import cached_property
from itertools import chain, dropwhile, islice, takewhile
from typing import Any, NamedTuple

from hypergraph_xmc.io.tables.source import FileError, Question, Source
from hypergraph_xmc.runtime import pipes

HEAD_ROWS = 200
# A header lies within this many rows.
TITLE_ROWS = 10
SPACES = " "

_DELIMITERS = "\t", ";", ",", "|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?')
_FENCE = re.compile(r"```+ ?\w*\s*")
_QUOTED = re.compile(r'"[^"]*"')
_HASHTAG = re.compile(r"#\w")
# A space-delimited line may still have a comma, in networkx's attributes or a decimal weight.
_SPACED_WITH_COMMA = re.compile(r"[^\s,]+ +[^\s,]+ +(\{.*\}|\d+,\d+)\s*")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\{.*\}|\S+)')
# These rule out `bare_blocks`: quotes, comments, braces, code fences, and unusual white space.
_MARKS = '"#%{`' + "".join(re.findall(r"[^\S \n]", "".join(map(chr, range(0x3001)))))


class UnclosedQuoteError(FileError):
    """The lines ended within a quoted cell, of the row that starts on `line`."""


class Row(NamedTuple):
    """The cells of a row, stripped of spaces and of empty cells at the end."""

    line: int
    cells: list[str]


class Dialect(NamedTuple):
    """What a kind of table is like.

    Attributes:
        is_standard: Tells whether some cells hold the usual headings of such a table.
        comments: Whether lines that start with `#` or `%` are skipped.
        free_text: Whether cells may start with anything, such as `#tag` or a stray quote.
        ragged: Whether rows may have any number of cells, so that many hold no delimiter.
        advice: What an error says to do about rows of the wrong length, besides mending them.
        growing: Whether more lines may arrive, and close an open quote.
    """

    is_standard: Callable[[list[str]], bool] = lambda _: False
    comments: bool = True
    free_text: bool = False
    ragged: bool = False
    advice: str = ""
    growing: bool = False


class Grid:
    """The rows of a file that are neither blank nor comments."""

    delimiter = ""

    def __init__(self, source: Source, dialect: Dialect) -> None:
        self.source, self.dialect = source, dialect

    def rows(self, first_line: int = 1) -> Generator[Row, None, None]:
        """Yield the rows from `first_line` on."""
        raise NotImplementedError

    def comment_above(self, line: int) -> list[str]:
        """Return the cells of a comment right above a line, which may be headings."""
        return []

    def has_quotes(self, line: int) -> bool:
        """Tell whether a line starts with a quote."""
        return False

    def bare_blocks(self, first_line: int) -> list[bytes] | None:
        """Return the file's text in blocks if splitting at one byte can parse it, and else None."""
        return None

    @cached_property
    def head(self) -> list[Row]:
        """The opening rows, of which there is at least one."""
        with closing(self.rows()) as rows:
            if head := list(islice(rows, HEAD_ROWS)):
                return head
        raise self.source.error("is empty: it has no row of data.", 1)


def grid_of(source: Source, dialect: Dialect) -> Grid:
    """Open a workbook or a text file."""
    return (_Sheet if source.binary_format == "workbook" else Delimited)(source, dialect)


class _Sheet(Grid):
    def rows(self, first_line: int = 1) -> Generator[Row, None, None]:
        for line, cells in islice(enumerate(self._cells, 1), first_line - 1, None):
            is_comment = self.dialect.comments and cells[0].startswith(("# ", "% "))
            if (own := _trimmed(cells[self._margin :])) and not is_comment:
                yield Row(line, own)

    @cached_property
    def _margin(self) -> int:
        return next(at for at in range(len(self._cells[0])) if any(row[at] for row in self._cells))

    @cached_property
    def _cells(self) -> list[list[str]]:
        source, sheets = self.source, self.source.unpacked
        numbered = {str(number): name for number, name in enumerate(sheets, 1)}
        wanted = [name if name in sheets else numbered.get(name) for name in source.sheets]
        taken, wanted = wanted[: source.sheets_taken], wanted[source.sheets_taken :]
        filled = [name for name in sheets if any(map(any, sheets[name]))]
        others = [name for name in filled if name not in taken]
        if chosen := next((name for name in wanted if name in filled), None):
            return sheets[chosen]
        if len(others) == 1 and (source.is_secondary or not source.sheets):
            return sheets[others[0]]
        if not filled:
            raise source.error("is empty: it has no row of data.")
        problem = f"has no filled sheet {source.sheets[0]!r}." if wanted else "has several sheets."
        choices = [{"sheet": [*filter(None, taken), name]} for name in others or filled]
        raise Question(source, problem, [], choices)


class Delimited(Grid):
    """Text whose cells are separated by one of the usual signs, or by spaces."""

    @cached_property
    def _sample(self) -> list[str]:
        with closing(self.source.lines()) as lines:
            kept = (text for _, text in lines if text.strip() and not self._is_comment(text))
            return list(islice(kept, HEAD_ROWS))

    @cached_property
    def delimiter(self) -> str:  # type: ignore[override]
        """The sign between usual headings, or the first that nearly all opening lines hold."""
        sample = self._sample
        if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
            return hint[1]
        bare = _QUOTED.sub('""', "\n".join(sample)).split("\n")
        opening = sample[:TITLE_ROWS]
        splits = [(text, sign) for text in opening for sign in _DELIMITERS if sign in text]
        # A lone heading has no delimiter. NUL serves as one, since no line contains it.
        splits += ((text, "\0") for text in opening if not re.search(r"[\s;,|]", text.strip()))
        for text, sign in splits:
            if self.dialect.is_standard([cell.strip('" ') for cell in text.split(sign)]):
                return sign
        if ragged := self.dialect.ragged:
            bare = [text for text in bare if re.search(r"[\s;,|]", text.strip())]
        # A few lines may be titles or notes.
        needed = max(len(bare) // 2 + 1 if ragged else max(0.8 * (len(bare) - 3), len(bare) / 2), 1)
        words, tabs = {len(text.split()) for text in bare}, {text.count("\t") for text in bare}
        for sign in _DELIMITERS:
            holding = [text for text in bare if sign in text.rstrip()]
            is_spaced = sign == "," and all(map(_SPACED_WITH_COMMA.fullmatch, holding))
            is_mixed = sign == "\t" and len(words) == 1 < len(tabs) and not self.dialect.free_text
            if len(holding) >= needed and not (is_spaced or is_mixed):
                return sign
        return SPACES

    def rows(self, first_line: int = 1) -> Generator[Row, None, None]:
        """Yield the rows from `first_line` on."""
        delimiter, lines = self.delimiter, _Lines(self.source)
        for line, text in lines:
            is_hint = line == 1 and _EXCEL_HINT.fullmatch(text)
            if line < first_line or _FENCE.fullmatch(text) or is_hint or self._is_comment(text):
                continue
            if delimiter == SPACES:
                cells = _spaced_cells(text.partition(" # ")[0])
            else:
                cells = self._quoted(text, line, lines) if '"' in text else text.split(delimiter)
                cells = [cell.strip() for cell in cells]
            if _trimmed(cells):
                yield Row(line, cells)

    def comment_above(self, line: int) -> list[str]:
        """Return the cells of a comment right above a line, which may be headings."""
        text = self._line(line - 1)
        cells = text.strip("#% \t")
        sign = next((sign for sign in _DELIMITERS if sign in cells), None)
        return [cell.strip() for cell in cells.split(sign)] if self._is_comment(text) else []

    def has_quotes(self, line: int) -> bool:
        """Tell whether a line starts with a quote."""
        return self._line(line).startswith('"')

    def bare_blocks(self, first_line: int) -> list[bytes] | None:
        """Return the file's text in blocks if splitting at one byte can parse it, and else None."""
        tabs_delimit = self.delimiter in (SPACES, "\t")
        marks = [mark.encode() for mark in _MARKS if not (mark == "\t" and tabs_delimit)]
        blocks = []
        for text in self.source.blocks(first_line):
            # One byte is found far faster than several.
            if any(mark[0] in text and mark in text for mark in marks):
                return None
            blocks.append(text)
        return blocks if self.delimiter.isascii() else None

    def _line(self, number: int) -> str:
        with closing(self.source.lines()) as lines:
            return max(takewhile(lambda one: one[0] <= number, lines), default=(0, ""))[1]

    def _is_comment(self, text: str) -> bool:
        is_marked = self.dialect.comments and text.lstrip().startswith(("#", "%"))
        return is_marked and not (
            _HASHTAG.match(text) and (self.dialect.free_text or self._has_hashtags)
        )

    @cached_property
    def _has_hashtags(self) -> bool:
        """Whether names start with `#`, as they do if most lines start so, or later cells do."""
        with closing(self.source.lines()) as lines:
            head = [text for _, text in islice(lines, HEAD_ROWS) if text.strip()]
        tagged = [text for text in head if _HASHTAG.match(text)]
        alike = {len(re.findall(r"[\t;,|]", text)) or -len(text.split()) for text in tagged}
        if len(alike) == 1 < len(tagged) >= len(head) - 1:
            return True
        later = re.compile(rb"(?m)^(?![#%][ #]).*[\t;,| ]#\w\S*(?:[\t;,|].*| +\S+)?$")
        if any(b"#" in block and later.search(block) for block in self.source.blocks(1)):
            return True
        body = dropwhile(lambda text: text.startswith(("#", "%")), head)
        if skipped := next(filter(_HASHTAG.match, body), None):
            self.source.note(
                f"lines such as {skipped[:40]!r} were skipped as comments. If they start with a "
                "name, put it in double quotes."
            )
        return False

    def _quoted(self, text: str, line: int, lines: "_Lines") -> list[str]:
        """Split a line that has quotes. They are text if they would swallow whole rows."""
        sign, taken = self.delimiter, list[tuple[int, str]]()

        def continued() -> Iterator[str]:
            yield text + "\n"
            for following in lines:
                taken.append(following)
                yield following[1] + "\n"
            raise UnclosedQuoteError(
                pipes.shown(self.source.path), line, "a quote is opened and never closed."
            )

        try:
            cells = self._parsed(continued(), strict=True)
            if not (taken and self._are_rows(text, taken)):
                return cells
            # Two lines or several paragraphs may look like rows by chance, unless they have tabs.
            is_by_chance = sign != "\t" and (len(taken) < 2 or not all(one for _, one in taken))
            if is_by_chance or self._knows_quoting:
                self.source.note_first(
                    f"quotes join lines such as {line} to {taken[-1][0]} into one row. If those "
                    "are rows of their own, remove the quotes."
                )
                return cells
        except csv.Error:
            is_padded = re.search(rf'" +({re.escape(sign)}|$)', text)
            if not taken and (is_padded or self._count(text) != text.count(sign) + 1):
                return self._parsed(iter([text]), strict=False)
            if taken and not self._are_rows(text, taken):
                raise self.source.error(
                    f"a quote is opened, and closed only within a cell on line {taken[-1][0]}. "
                    'Remove it, or put the whole cell in quotes and write the inner ones as "".',
                    line,
                ) from None
        except UnclosedQuoteError:
            if self.dialect.growing or not (self.dialect.free_text and self._are_rows(text, taken)):
                raise
        lines.put_back(taken)
        if taken:
            self.source.note_first(
                f"stray quotes, such as the one on line {line}, were read as text."
            )
        return text.split(sign)

    def _parsed(self, lines: Iterator[str], *, strict: bool) -> list[str]:
        csv.field_size_limit(2**31 - 1)
        options: Any = {"delimiter": self.delimiter, "skipinitialspace": True, "strict": strict}
        return next(csv.reader(lines, **options), [])

    def _count(self, text: str) -> int:
        return len(self._parsed(iter([text]), strict=False))

    def _are_rows(self, first: str, taken: list[tuple[int, str]]) -> bool:
        sign = self.delimiter
        top = next((text for text in self._sample if sign in text), "")
        texts: Any = chain([first], (text for _, text in taken if text.strip()))
        # In a sentence, a space follows each comma.
        if sign != "\t" and f"{sign} " not in top:
            texts = (text.replace(f"{sign} ", " ") for text in texts)
        width = self._count(top)
        return width > 1 and all(width in (one.count(sign) + 1, self._count(one)) for one in texts)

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


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _spaced_cells(text: str) -> list[str]:
    if '"' not in text and "{" not in text:
        return text.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(text)]
