"""`Table`: columns with headings, from text, a workbook, Parquet, a DataFrame or records.

Every reader of tables starts here. It then gives the columns their roles: by an option, else by a
standard heading, else by their content if only one reading fits. Otherwise it asks.
"""

import logging
import re
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from operator import attrgetter
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.io.tables.cells import (
    NUMBERS,
    Kind,
    NumberReader,
    column_key,
    kind_of,
    kind_of_column,
    plain,
)
from hypergraph_xmc.io.tables.grids import (
    HEAD_ROWS,
    SPACES,
    TITLE_ROWS,
    Dialect,
    Grid,
    Row,
    grid_of,
)
from hypergraph_xmc.io.tables.source import InMemory, Question, Source
from hypergraph_xmc.runtime import pipes

# What pandas calls the column of its row names, once it has been through a file.
_ROW_NAMES = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__")
TOTALS = "Total", "TOTAL", "Totals", "Grand Total", "Grand total"
_ROWS_PER_BATCH, _CELLS_PER_BATCH, _ROWS_SHOWN = 200, 20_000, 3
_LOG = logging.getLogger("hypergraph_xmc")


class Column(NamedTuple):
    """A column's name, its cells, and the line of each. Cells from files of text are text."""

    name: str
    cells: Any
    lines: Sequence[int]

    def texts(self) -> list[str]:
        """Return the cells as text."""
        return list(map(plain, self.cells))

    def numbers(self, reader: NumberReader) -> np.ndarray:
        """Return the cells as numbers, with NaN where there is none."""
        if isinstance(self.cells, np.ndarray) and self.cells.dtype.kind in "biuf":
            return self.cells.astype(float)
        texts = list(map(str, self.cells))
        first = dict(zip(texts[::-1], self.lines[::-1], strict=True))
        value_of = {
            cell: reader.read(cell, first[cell]) for cell in sorted(first, key=first.__getitem__)
        }
        return np.fromiter(map(value_of.__getitem__, texts), float, len(texts))


def numbers_of(columns: list[Column], reader: NumberReader) -> np.ndarray:
    """Return a row of numbers for each of some columns."""
    if not reader.doubts_points:
        with suppress(ValueError, TypeError):
            return np.array([column.cells for column in columns], float)
    return np.array([column.numbers(reader) for column in columns])


class Opening(NamedTuple):
    """A file's first row, the next ones, and whether that is a header, or None if in doubt."""

    top: list[str]
    below: list[list[str]]
    shows_header: bool | None


@dataclass(frozen=True, eq=False)
class Table:
    """Columns with headings.

    Attributes:
        headings: One for each column, which is "" if it has none.
        head: The first rows beneath the header as text, each with a cell for every column.
        batches: Yields the columns at some places, many rows at a time.
        grid: The rows of a file, which has `is_headed` if one of them gave the headings.
    """

    source: Source
    headings: list[str]
    head: list[Row]
    batches: Callable[[Sequence[int]], Iterator[list[Column]]]
    grid: Grid | None = None
    is_headed: bool = True

    @cached_property
    def keys(self) -> list[str]:
        """The headings, reduced to their letters and digits."""
        return list(map(column_key, self.headings))

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first cells of each column."""
        return [[row.cells[at] for row in self.head] for at in range(len(self.headings))]

    @cached_property
    def kinds(self) -> list[Kind]:
        """What each column holds."""
        return list(map(kind_of_column, self.sample))

    @cached_property
    def has_row_names(self) -> bool:
        """Whether the first column has no heading although the others do, as from R or pandas."""
        return self.is_headed and len(self.headings) > 1 and not self.headings[0]

    @cached_property
    def places(self) -> list[int]:
        """The columns that hold anything, apart from row numbers."""
        filled = [at for at, own in enumerate(self.headings) if own or any(self.sample[at])]
        first = next((at for at, own in enumerate(self.headings) if own), 0)
        return [at for at in filled if at >= first or self.kinds[at] != "integer"]

    def read(self, places: Sequence[int], most: int | None = None) -> list[Column]:
        """Return whole columns, or at least their first so many rows."""
        if self.grid is None:
            whole = next(self.batches(places))
            return [Column(name, cells[:most], lines[:most]) for name, cells, lines in whole]
        lines, seen = array("q"), dict[str, str]()
        columns = [Column(self.headings[at], [], lines) for at in places]
        for batch in self.batches(places) if places else ():
            lines.extend(batch[0].lines)
            for column, part in zip(columns, batch, strict=True):
                # Equal cells share their memory.
                column.cells.extend(map(seen.setdefault, part.cells, part.cells))
            if most and len(lines) >= most:
                break
        return columns

    def matrix(self, key: list[int], places: list[int], kind: type) -> tuple[Column, np.ndarray]:
        """Return the names in a `key` column, if there is one, and the finite numbers in others."""
        if not (places and self.head):
            raise self.source.error("has no row of numbers.")
        lines, blocks, reader = list[int](), list[np.ndarray](), self.reader()
        names = Column("", [], lines)
        for batch in self.batches(key + places):
            numbers = numbers_of(columns := batch[len(key) :], reader).T
            for row, at in np.argwhere(~np.isfinite(numbers))[:1]:
                cell, line = str(columns[at].cells[row]), columns[at].lines[row]
                raise self.source.error(f"{cell!r} is no finite number.", line)
            with np.errstate(over="ignore"):
                blocks.append(numbers.astype(kind))
            names.cells.extend(batch[0].texts() if key else ())
            lines.extend(batch[0].lines)
        reader.finish()
        return names, np.concatenate(blocks)

    def headed(self, keys: Sequence[str], among: Iterable[int] | None = None) -> list[int]:
        """Return the columns that have one of some headings, in the order of those."""
        places = list(self.places if among is None else among)
        return [at for key in keys for at in places if self.keys[at] == key]

    def place(self, option: str, value: str | int) -> int:
        """Return the column that an option names, by its heading or by its number from 1."""
        value = str(value)
        if value in self.headings:
            return self.headings.index(value)
        if value.isdecimal() and 1 <= float(value) <= len(self.headings):
            return int(value) - 1
        if column_key(value) and self.keys.count(column_key(value)) == 1:
            return self.keys.index(column_key(value))
        choices = [{option: at} for at in self.places]
        raise self.question(f"has no column {value!r} for --{option.replace('_', '-')}.", choices)

    def name(self, at: int) -> str:
        """Return what an option would call a column."""
        own = self.headings[at]
        is_clear = own[:1].isalpha() and own.isprintable() and self.headings.count(own) == 1
        return own if is_clear or (own and str(at + 1) in self.headings) else str(at + 1)

    def reader(self, what: str = "number") -> NumberReader:
        """Return a reader for some of the table's numbers."""
        return NumberReader(self.source, self.grid.delimiter if self.grid else "", what)

    def question(self, problem: str, choices: Iterable[Mapping[str, Any]]) -> Question:
        """Return the error that shows the first rows. An integer in the choices is a column."""

        def named(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(named, value))
            return self.name(value) if type(value) is int else value

        rows = [self.headings] * self.is_headed + [row.cells for row in self.head[:_ROWS_SHOWN]]
        options = [{option: named(one[option]) for option in one} for one in islice(choices, 20)]
        return Question(self.source, problem, rows, options)

    def tell(self, roles: Mapping[str, Any]) -> None:
        """Say which column was taken for what. A role has a column, a list of them, or None."""

        def shown(columns: Sequence[int | str]) -> str:
            names = [
                repr(at) if isinstance(at, str) else self._shown_name(at) for at in columns[:6]
            ]
            return ", ".join(names) + f" and {len(columns) - 6:,} more" * (len(columns) > 6)

        listed = {role: own if isinstance(own, list) else [own] for role, own in roles.items()}
        taken = {role: own for role, own in listed.items() if own not in ([], [None])}
        used = {at for own in taken.values() for at in own}
        used |= {self.headings.index(at.split(".")[0]) for at in used if isinstance(at, str)}
        taken["not used"] = [at for at in self.places if at not in used]
        parts = "; ".join(f"{role} = {shown(own)}" for role, own in taken.items() if own)
        _LOG.info("Columns of %s: %s.", pipes.shown(self.source.path).name, parts)

    def _shown_name(self, at: int) -> str:
        return repr(self.headings[at][:40]) if self.headings[at] else f"column {at + 1}"


def texts_of(option: Any) -> tuple[str, ...]:
    """Return an option that takes one value or several, or None, as texts."""
    is_single = isinstance(option, str | int)
    return tuple(map(str, [option] if is_single else option or ()))


def is_instance(thing: Any, module: str, class_name: str) -> bool:
    """Test a type without importing its library, which is loaded already if an instance exists."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], class_name))


def is_frame(thing: Any) -> bool:
    """Tell whether something is a DataFrame of pandas or Polars, or a table of Arrow."""
    kinds = ("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "Table")
    return any(is_instance(thing, *kind) for kind in kinds)


def table_of_frame(frame: Any, notes: list[str]) -> Table:
    """Return a DataFrame's table. An index of pandas comes first, unless it only counts rows."""
    source = InMemory(Path("The DataFrame"), notes=notes)
    if not is_instance(frame, "pandas", "DataFrame"):
        from hypergraph_xmc.io.tables.unpacking import arrow_columns

        arrow = frame.to_arrow() if hasattr(frame, "to_arrow") else frame
        return table_of_columns(source, arrow_columns(arrow))
    index, is_pivot = frame.index, frame.columns.name is not None
    counts = type(index).__name__ == "RangeIndex" and index.start == 0 and index.step == 1
    levels = [] if counts and index.name is None and not is_pivot else enumerate(index.names)
    columns = [("" if is_pivot else plain(name), index.get_level_values(at)) for at, name in levels]
    is_numbered = type(frame.columns).__name__ == "RangeIndex" and not columns
    columns += (("" if is_numbered else str(name), own) for name, own in frame.items())
    # Whole numbers with gaps would become floats.
    cells = [
        own.to_numpy(None if isinstance(own.dtype, np.dtype) else object) for _, own in columns
    ]
    return table_of_columns(source, [*zip((name for name, _ in columns), cells, strict=True)])


def table_of_columns(
    source: Source, columns: list[tuple[str, Any]], lines: Sequence[int] = ()
) -> Table:
    """Return the table of some named columns, whose rows are on some `lines`, or count from 0."""
    headings = ["" if _ROW_NAMES.fullmatch(name) else name for name, _ in columns]
    lines = lines or range(len(columns[0][1]) if columns else 0)

    def batches(places: Sequence[int]) -> Iterator[list[Column]]:
        yield [Column(headings[at], columns[at][1], lines) for at in places]

    texts = [map(plain, cells[:HEAD_ROWS]) for _, cells in columns]
    head = [Row(line, cells) for line, *cells in zip(lines, *texts, strict=False)]
    return Table(source, headings, head, batches, is_headed=any(headings))


def open_table(
    source: Source,
    dialect: Dialect,
    header: bool | None = None,
    is_header: Callable[[Opening], bool | None] = attrgetter("shows_header"),
) -> Table:
    """Open a file of any kind. Unless the user has said, find out whether it has a `header`.

    With `is_header`, a reader can add what it knows of its kind of table.
    """
    if source.binary_format == "parquet":
        columns = source.unpacked
        # Pandas stores its index last.
        columns = sorted(columns, key=lambda column: not _ROW_NAMES.fullmatch(column[0]))
        return table_of_columns(source, columns, range(1, len(columns[0][1]) + 1))
    grid = grid_of(source, dialect)
    start = _first_row(grid)
    (line, top), *rest = rows = grid.head[start:]
    below = [row.cells for row in rest if row.cells != top]
    if header is None:
        header = bool(is_header(Opening(top, below, _shows_header(top, below, dialect))))
    comment = [] if header else grid.comment_above(line)
    is_commented = len(comment) == len(top) and dialect.is_standard(comment)
    if not header and start:
        source.note(f"the text above line {line} was taken for a title.")
    if not (header or is_commented):
        widths = [len(row.cells) for row in rows]
        width = max(widths) if dialect.ragged else max(mode(widths), len(top))
        return _table_of_grid(grid, [""] * width, rows, None)
    headings = top if header else comment
    headings = [""] * _lacks_corner(grid, Row(line, headings), below) + headings
    # A column may have cells although its heading is empty.
    if below and (dialect.ragged or not grid.delimiter):
        headings = headings + [""] * (max(map(len, below)) - len(headings))
    body = [row for row in rows[header:] if row.cells != top or not header]
    return _table_of_grid(grid, headings, body, top if header else comment)


def _first_row(grid: Grid) -> int:
    """Skip titles, and a row that only groups the headings beneath it."""
    rows, width = grid.head[:TITLE_ROWS], mode(len(row.cells) for row in grid.head[::-1])
    filled = [sum(map(bool, row.cells)) for row in rows]
    later = {cell for row in grid.head[1:] for cell in row.cells if cell}
    wide = (at for at in range(len(rows)) if filled[at] >= min(width, 2))
    standard = (at for at in wide if grid.dialect.is_standard(rows[at].cells))
    full = (at for at, row in enumerate(rows) if filled[at] >= min(width, max(width - 1, 2)))
    first = next(full, 0)
    # Standard headings count only above the data, whose cells recur or are numbers.
    if (found := next(standard, None)) is not None and not any(
        len(row.cells) >= width > 1
        and _holds_data(row.cells, later - {*row.cells} if at else later)
        for at, row in enumerate(rows[:found])
    ):
        return found
    is_short_row = grid.dialect.ragged and (filled[0] > 1 or " " not in rows[0].cells[0])
    if is_short_row or not later.isdisjoint(rows[0].cells):
        return 0
    upper, lower = rows[first].cells, rows[min(first + 1, len(rows) - 1)].cells
    groups = len(lower) > len(list(filter(None, upper))) + 1 and not lower[0]
    return first + (groups and not _holds_data(upper + lower, set()))


def _holds_data(cells: list[str], recurring: set[str]) -> bool:
    return any(cell in recurring or kind_of(cell) not in ("word", "empty") for cell in cells)


def _shows_header(top: list[str], below: list[list[str]], dialect: Dialect) -> bool | None:
    """Tell whether a row is a header, or return None if it could be one or not."""
    columns = [[row[at] for row in below if at < len(row)] for at in range(len(top))]
    if dialect.is_standard(top) or (not top[0] and below and all(columns[0]) and len(top) > 2):
        return True
    if top == [*map(str, range(len(top)))] and len(top) > 1 and below:  # As pandas numbers them.
        return all(kind_of_column(column) == "word" for column in columns[:2])
    if _holds_data(top, {cell for row in below for cell in row if cell}):
        return False
    unlike = (
        kind_of(cell) == "word" != kind_of_column(own)
        for cell, own in zip(top, columns, strict=True)
        if any(own)
    )
    return any(unlike) or None


def _lacks_corner(grid: Grid, header: Row, below: list[list[str]]) -> bool:
    """Tell whether the header is one cell short because R has put its row names first."""
    width, side = len(header.cells) + 1, [row[0] for row in below]
    if max(map(len, below), default=0) != width or len(set(side)) < len(side):
        return False
    counts = all(map(str.isdecimal, side)) and all(float(a) < float(b) for a, b in pairwise(side))
    kinds = {kind_of_column(row[at] for row in below if at < len(row)) for at in range(1, width)}
    is_matrix = kinds <= {*NUMBERS} and not grid.dialect.is_standard(header.cells)
    is_full = all(len(row) == width for row in below)
    return grid.has_quotes(header.line) or (is_full and (is_matrix or (counts and "word" in kinds)))


def _table_of_grid(
    grid: Grid, headings: list[str], body: list[Row], header: list[str] | None
) -> Table:
    source, width = grid.source, len(headings)
    headings = ["" if _ROW_NAMES.fullmatch(heading) else heading for heading in headings]
    may_total = header is not None and width > 1
    # Spaces cannot show an empty cell.
    fewest = width if grid.delimiter == SPACES and not grid.dialect.ragged else 0

    def padded(row: Row) -> list[str]:
        if not fewest <= len(row.cells) <= width:
            raise source.error(
                f"has {len(row.cells)} cells, but the table has {width} columns: "
                f"{' | '.join(row.cells)[:80]!r}. Complete the row, or put double quotes around a "
                f"cell that holds the delimiter.{grid.dialect.advice}",
                row.line,
            )
        return row.cells + [""] * (width - len(row.cells))

    def batches(places: Sequence[int]) -> Iterator[list[Column]]:
        # Files that were joined repeat their header.
        rows: Any = (row for row in grid.rows(body[0].line) if row.cells != header) if body else ()
        rows = iter(_without_total(rows, source) if may_total else rows)
        while batch := list(islice(rows, max(_ROWS_PER_BATCH, _CELLS_PER_BATCH // width))):
            lines, cells = [row.line for row in batch], list(zip(*map(padded, batch), strict=True))
            yield [Column(headings[at], cells[at], lines) for at in places]

    kept = _without_total(body, source) if may_total and len(grid.head) < HEAD_ROWS else body
    head = [Row(line, (cells + [""] * width)[:width]) for line, cells in kept]
    return Table(source, headings, head, batches, grid, header is not None)


def _without_total(rows: Iterable[Row], source: Source) -> Iterable[Row]:
    """Leave out a last row that has only the word "Total" and numbers."""
    last = None
    for row in rows:
        if last:
            yield last
        last = row
    if last:
        label, *sums = filter(None, last.cells)
        if label in TOTALS and all(kind_of(cell) in NUMBERS for cell in sums):
            source.note(f"its last row, {label!r}, was left out.")
        else:
            yield last
