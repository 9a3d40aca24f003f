"""Writing results as CSV and JSON."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hypergraph_xmc.io.tables.spreadsheets import spreadsheet_safe
from hypergraph_xmc.runtime.files import replacing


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


def as_json(values: Any) -> str:
    """Return indented JSON."""
    return json.dumps(values, indent=2, allow_nan=False)


def write_json(path: Path, values: Any) -> None:
    """Write indented JSON."""
    with replacing(path) as temporary:
        temporary.write_text(as_json(values) + "\n", encoding="utf-8")
