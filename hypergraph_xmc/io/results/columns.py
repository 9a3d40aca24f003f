"""Writing a long CSV file of names and numbers, with no Python object for any number."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson

from hypergraph_xmc.io.tables.spreadsheets import spreadsheet_safe
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.runtime.files import replacing

_ROWS_AT_ONCE = 5000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
# These need quotes, or may begin a formula.
_NEEDS_CARE = re.compile(r'[",\r\n\t=+@-]')
# It ends each text, as UTF-8 never has this byte.
_END = b"\xff"
_TEXT_END, _ROW_END, _COMMA, _LINE_END = _END + b"],\n"


def write_columns(
    path: Path, header: Sequence[str], names: Sequence[str], *numbers: np.ndarray, raw_names: bool
) -> None:
    """Write what `write_csv` would for a column of names, and arrays with a row for each name."""
    # The kernel checks no bounds.
    assert all(len(part) == len(names) for part in numbers), "Each name needs one row."
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(_texts(header, raw_names)[:-1].replace(_END, b",") + b"\n")
        for rows in batches(len(names), 1, _ROWS_AT_ONCE):
            parts = [_texts(names[rows], raw_names), *(_numbers(part[rows]) for part in numbers)]
            cells, starts = np.frombuffer(b"".join(parts), np.uint8), np.cumsum([*map(len, parts)])
            lines = np.empty_like(cells)
            size = _interleave(cells, starts[:-1], rows.stop - rows.start, lines)
            stream.write(lines[:size].data)


def _texts(texts: Sequence[str], raw: bool) -> bytes:
    def cell(text: str) -> str:
        text = text if raw else spreadsheet_safe(text)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    if _NEEDS_CARE.search("".join(texts)):
        return b"".join(cell(text).encode("utf-8", "backslashreplace") + _END for text in texts)
    return "\n".join(texts).encode("utf-8", "backslashreplace").replace(b"\n", _END) + _END


def _numbers(numbers: np.ndarray) -> bytes:
    """Format the rows as JSON, for which orjson has a fast writer. NaN becomes an empty cell."""
    rows = np.ascontiguousarray(numbers.reshape(len(numbers), -1))
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
    return text if np.isfinite(rows).all() else text.replace(b"null", b"")


@kernel
def _interleave(cells: np.ndarray, starts: np.ndarray, count: int, lines: np.ndarray) -> int:
    """Join each text to a row of each JSON matrix, and return the size. `starts` advance."""
    one, text, size = np.uint64(1), np.uint64(0), np.uint64(0)
    for _ in range(count):
        while cells[text] != _TEXT_END:
            lines[size], size, text = cells[text], size + one, text + one
        text += one
        for part in range(len(starts)):
            # Two marks come before a row: `[[` at first, and later `,[`.
            lines[size], size, at = _COMMA, size + one, np.uint64(starts[part] + 2)
            while cells[at] != _ROW_END:
                lines[size], size, at = cells[at], size + one, at + one
            starts[part] = at + one
        lines[size], size = _LINE_END, size + one
    return int(size)
