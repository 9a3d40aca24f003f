"""Unpacking a workbook or a Parquet file, in a process of its own.

A few bytes of either can stand for gigabytes, in more ways than a check of the file could foresee.
So this file runs as a script, which is stopped if it takes more than the file's size justifies. It
imports nothing of the package, and so starts at once.
"""

import pickle
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from typing import Any

# Any file may take this much memory, or this many bytes for each of its own.
_LEAST_BYTES, _BYTES_PER_BYTE = 600e6, 100
_LEAST_CELLS, _CELLS_PER_BYTE = 20e6, 50
# A workbook can also waste time without memory.
_LEAST_SECONDS, _SECONDS_PER_BYTE = 4, 2e-5
_WHOLE_DIGITS = 1e15


def unpacked(kind: str, content: bytes) -> Any:
    """Return a workbook's sheets or a Parquet file's columns, or None if they are far too large.

    A damaged file raises a `ValueError`.
    """
    import psutil

    most_bytes = max(_LEAST_BYTES, _BYTES_PER_BYTE * len(content))
    most_seconds = max(_LEAST_SECONDS, _SECONDS_PER_BYTE * len(content))
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-P", __file__, kind], **pipes) as child:
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(content)
            while (streams := _finished(child)) is None:
                with suppress(psutil.Error):
                    is_late = kind == "workbook" and child.cpu_times().user > most_seconds
                    if is_late or child.memory_info().rss > most_bytes:
                        return None
        finally:
            with suppress(psutil.Error):
                child.kill()
    complaint = streams[1].decode(errors="replace").strip()
    if child.returncode and not re.search("memory|limit exceeded", complaint, re.IGNORECASE):
        raise ValueError(complaint.rpartition("\n")[2][:200] or "its reader crashed")
    return None if child.returncode else pickle.loads(streams[0])


def _finished(child: Any) -> tuple[bytes, bytes] | None:
    with suppress(subprocess.TimeoutExpired):
        return child.communicate(timeout=0.01)
    return None


def arrow_columns(table: Any) -> list[tuple[str, Any]]:
    """Return each column's heading, and its cells as an array or as a list."""
    from pyarrow import types

    def cells(column: Any) -> Any:
        # An array would turn whole numbers with gaps into floats.
        is_flat = not (types.is_nested(column.type) or column.null_count)
        return column.to_numpy() if is_flat else column.to_pylist()

    return list(zip(table.column_names, map(cells, table.columns), strict=True))


def _parquet(content: bytes) -> list[tuple[str, Any]] | None:
    from pyarrow import parquet

    file = parquet.ParquetFile(BytesIO(content))
    cells = file.metadata.num_rows * file.metadata.num_columns
    is_sane = cells <= max(_LEAST_CELLS, _CELLS_PER_BYTE * len(content))
    return arrow_columns(file.read()) if is_sane else None


def _workbook(content: bytes) -> dict[str, list[list[str]]] | None:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(stream := BytesIO(content)):
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        if size > max(_LEAST_BYTES / 10, _BYTES_PER_BYTE * len(content)):
            return None
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    shown = (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
    sheets = (book.get_sheet_by_name(name) for name in shown)
    return {
        sheet.name: [list(map(_typed, row)) for row in sheet.to_python(skip_empty_area=False)]
        for sheet in sheets
    }


def _typed(value: Any) -> str:
    """Return a workbook's cell as it was typed. All its numbers are stored as floats."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _WHOLE_DIGITS:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00" if isinstance(value, datetime) else "").strip()


if __name__ == "__main__":
    read = {"workbook": _workbook, "parquet": _parquet}[sys.argv[1]]
    pickle.dump(read(sys.stdin.buffer.read()), sys.stdout.buffer)
