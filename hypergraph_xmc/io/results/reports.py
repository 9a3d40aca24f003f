"""Writing results as CSV and JSON."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hypergraph_xmc.runtime.files import replacing

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def as_typed(cell: str) -> str:
    """Undo `spreadsheet_safe`."""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell


def rounded(score: float) -> float:
    """Keep the six digits that a 32-bit score has."""
    return float(f"{score:.6g}")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], *, raw_names: bool
) -> None:
    """Write a table. Floats get the digits that read back exactly."""
    if not raw_names:
        rows = (
            [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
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
