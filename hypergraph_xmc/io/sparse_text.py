"""Sparse matrices as text: the Extreme Classification Repository's format and its relatives.

A row is `label,label feature:value feature:value`, and either part may be missing. Scikit-learn's
svmlight reader refuses the header, unsorted features and `0, 1`, and names no line in its errors.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hypergraph_xmc.core.corpus import Corpus
from hypergraph_xmc.io.labelled import matrix_of_lists
from hypergraph_xmc.io.source import Source
from hypergraph_xmc.runtime import limits

_VALUE = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_ROW = re.compile(
    rf"[ \t]*+((?:[0-9]++(?!:)[, \t]*+)*+)((?:[0-9]++:{_VALUE}(?:[ \t]++|$))*+)(?:#.*)?"
)
_COUNTS = re.compile(r"\s*[0-9]+(?:[ \t]+[0-9]+){1,2}\s*")
_BLOCK_ROWS = 5000


class _Rows(NamedTuple):
    """The two parts of every row, and the counts in the header."""

    labels: list[list[int]]
    entries: sparse.csr_array
    header: list[int]


def looks_sparse(lines: list[str]) -> bool:
    """Tell whether most opening lines are rows of this format, and some have a feature."""
    rows = [row for line in lines if (row := _ROW.fullmatch(line))]
    return 2 * len(rows) >= len(lines) and any(row[2] for row in rows)


def _header(source: Source, size: int) -> tuple[int, list[int]]:
    """Return the header's line and its `size` counts, or 0 and none."""
    for line, text in source.lines():
        if text.strip() and not text.startswith("#"):
            counts = text.split() if _COUNTS.fullmatch(text) and len(text) < 100 else []
            return (line, list(map(int, counts))) if len(counts) == size else (0, [])
    raise source.error("is empty: it has no row of data.", 1)


def _check(source: Source, what: str, count: int, limit: int, line: int | None) -> None:
    if count > limit:
        raise source.error(f"{count:,} {what} is above the limit of {limit:,}.", line)


def _matches(source: Source, header_line: int) -> Iterator[tuple[int, re.Match[str]]]:
    for line, text in source.lines():
        if line > header_line and not text.startswith("#"):
            if not (row := _ROW.fullmatch(text)):
                fault = next((word for word in text.split() if not _ROW.fullmatch(word)), text)
                raise source.error(
                    f"{fault[:40]!r} does not fit 'label,label feature:value feature:value', with "
                    "whole numbers from 0 as ids and finite numbers as values.",
                    line,
                )
            yield line, row


def _read_rows(source: Source, header_size: int) -> _Rows:
    header_line, header = _header(source, header_size)
    kinds = ("rows", limits.EXAMPLES), ("columns", limits.FEATURES), ("labels", limits.LABELS)
    for (what, limit), count in zip(kinds, header, strict=False):
        _check(source, what, count, limit, header_line)
    labels: list[list[int]] = []
    columns, values, sizes = [np.empty(0, np.int32)], [np.empty(0, np.float32)], [0]
    filled, matches = 0, _matches(source, header_line)
    while block := list(islice(matches, _BLOCK_ROWS)):
        for line, row in block:
            labels.append([int(label[:30]) for label in row[1].replace(",", " ").split()])
            _check(source, "labels", max(labels[-1], default=0) + 1, limits.LABELS, line)
            sizes.append(row[2].count(":"))
            filled = len(labels) if row[1] or row[2] else filled
        if text := " ".join(row[2] for _, row in block).replace(":", " ").strip():
            ids, numbers = np.fromstring(text, sep=" ").reshape(-1, 2).T
            if len(wrong := np.flatnonzero((ids >= limits.FEATURES) | (np.abs(numbers) > 3e38))):
                line = block[np.searchsorted(np.cumsum(sizes[-len(block) :]), wrong[0], "right")][0]
                _check(source, "features", int(min(ids[wrong[0]], 1e30)) + 1, limits.FEATURES, line)
                raise source.error("a value is too large for 32-bit arithmetic.", line)
            columns.append(ids.astype(np.int32))
            values.append(numbers.astype(np.float32))
    # A blank line is an example with nothing in it, except at the end of the file.
    count = header[0] if header else filled
    if not filled <= count <= len(labels):
        raise source.error(
            f"the header promises {count:,} rows, but there are {filled:,}. The file may be cut "
            "off or have stray blank lines; if not, correct or remove the header.",
            header_line,
        )
    indices = np.concatenate(columns)
    width = _width(source, "column", int(indices.max(initial=-1)), header[1:2])
    entries = sparse.csr_array(
        (np.concatenate(values), indices, np.cumsum(sizes[: count + 1])), (count, width)
    )
    return _Rows(labels[:count], entries, header)


def _width(source: Source, what: str, largest: int, declared: list[int]) -> int:
    """Ids are never shifted, since a training and a test file might then be shifted differently."""
    if declared and largest >= declared[0]:
        source.note(
            f"{what} {largest:,} lies beyond the header's {declared[0]:,}; ids are kept as written."
        )
    return max([largest + 1, *declared])


def read_repository(source: Source) -> Corpus:
    """Read labels and features, with or without the header `examples features labels`."""
    labels, features, header = _read_rows(source, 3)
    width = _width(
        source, "label", max((max(row) for row in labels if row), default=-1), header[2:]
    )
    return Corpus(features, matrix_of_lists(labels, width))


def read_sparse_matrix(source: Source) -> sparse.csr_array:
    """Read rows of `column:value`, with or without the header `rows columns`."""
    labels, entries, _ = _read_rows(source, 2)
    if any(labels):
        raise source.error(
            "has entries without a value, so it is not a matrix. Try --format repository."
        )
    return entries
