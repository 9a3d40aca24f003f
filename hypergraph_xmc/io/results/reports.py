"""Writing results as CSV and JSON."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from hypergraph_xmc.io.tables.spreadsheets import spreadsheet_safe
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.runtime.files import replacing

_ROWS_AT_ONCE = 20_000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
# These need quotes, or may begin a formula.
_NEEDS_CARE = re.compile(r'[",\r\n\t=+@-]')


def rounded(score: float) -> float:
    """Keep the six digits that a 32-bit score has."""
    return float(f"{score:.6g}")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], *, raw_names: bool
) -> None:
    """Write a table. Floats get the digits that read back exactly."""
    if not raw_names:
        header = list(map(spreadsheet_safe, header))
        rows = (
            [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )
    # JSON input can hold a lone surrogate, which UTF-8 cannot encode.
    options: Any = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    with replacing(path) as temporary, temporary.open("w", **options) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def write_columns(
    path: Path, header: Sequence[str], names: Sequence[str], *numbers: np.ndarray, raw_names: bool
) -> None:
    """Write what `write_csv` would for a column of names, and arrays with a row for each name.

    It is many times as fast, because no number becomes a Python object.
    """
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(b",".join(_text_cells(header, raw_names)) + b"\n")
        for rows in batches(len(names), 1, _ROWS_AT_ONCE):
            cells = (
                _text_cells(names[rows], raw_names),
                *(_number_cells(part[rows]) for part in numbers),
            )
            stream.write(b"\n".join(map(b",".join, zip(*cells, strict=True))) + b"\n")


def _text_cells(texts: Sequence[str], raw: bool) -> list[bytes]:
    def cell(text: str) -> str:
        text = text if raw else spreadsheet_safe(text)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    if _NEEDS_CARE.search("".join(texts)):
        return [cell(text).encode("utf-8", "backslashreplace") for text in texts]
    return "\n".join(texts).encode("utf-8", "backslashreplace").split(b"\n")


def _number_cells(numbers: np.ndarray) -> list[bytes]:
    """Format each row as comma-separated numbers, using orjson's fast writer for lists.

    NaN becomes an empty cell.
    """
    rows = np.ascontiguousarray(numbers.reshape(len(numbers), -1))
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b"null", b"").split(b"],[")


def as_json(values: Any) -> str:
    """Return indented JSON."""
    return json.dumps(values, indent=2, allow_nan=False)


def write_json(path: Path, values: Any) -> None:
    """Write indented JSON."""
    with replacing(path) as temporary:
        temporary.write_text(as_json(values) + "\n", encoding="utf-8")
