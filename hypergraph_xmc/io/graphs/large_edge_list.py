"""Large, regular edge lists, without a Python object per cell.

Pandas is as fast only when it reads names as numbers, which loses `007`. So a kernel turns each
name into a 64-bit key, and only distinct names become text. Anything irregular makes this reader
decline; the row-by-row reader then decides what is an error, and on which line.
"""

import io
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.names import first_spellings, is_plain_integer
from hypergraph_xmc.io.graphs.edge_columns import Columns
from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.tables.table import SPACES, Table
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.parallel.pool import open_pool

_NEWLINE, _TAB, _SPACE, _ZERO, _POINT = b"\n\t 0."
_EXACT_DIGITS = 15
_IRREGULAR = b'"', b"#", b"%", b"{", b"`"


class _Block(NamedTuple):
    """Whole lines; for each end of each edge, its key and its span of `text`; and the weights."""

    text: bytes
    keys: np.ndarray
    spans: np.ndarray
    weights: np.ndarray


def read_large_edge_list(table: Table, columns: Columns, width: int) -> Edges | None:
    """Return the edges, or None unless every row is `width` bare cells."""
    with open_pool(None) as pool:
        parsed = pool.map(
            lambda text: _parse(text, table.delimiter, columns, width),
            table.source.blocks(columns.first_line),
        )
    blocks = [block for block in parsed if block is not None]
    if len(blocks) < len(parsed) or width < 2:
        return None
    numeric = all(block.keys.min(initial=0) >= 0 for block in blocks)
    names, ends = _numbered(blocks) if numeric else _named(blocks)
    if not numeric and not _are_bare(names, table.delimiter, columns.header):
        return None
    weights = (
        None if columns.weight is None else np.concatenate([block.weights for block in blocks])
    )
    return Edges(names, ends[::2], ends[1::2], weights, distinct=True)


def _parse(text: bytes, delimiter: str, columns: Columns, width: int) -> _Block | None:
    if any(mark in text for mark in _IRREGULAR):
        return None
    characters = np.frombuffer(text, np.uint8)
    cells = 2 * np.count_nonzero(characters == _NEWLINE)
    keys, spans = np.empty(cells, np.int64), np.empty((cells, 2), np.int32)
    weights = np.full(0 if columns.weight is None else cells // 2, np.nan)
    roles = columns.source, columns.target, -1 if columns.weight is None else columns.weight
    rows = _scan(characters, ord(delimiter), width, roles, keys, spans, weights)
    if rows < 0:
        return None
    if np.isnan(weights := weights[:rows]).any():
        weights = _weights(text, delimiter, roles[2])
        if len(weights) != rows or not np.all((weights >= 0) & (weights < np.inf)):
            return None
    return _Block(text, keys[: 2 * rows], spans, weights)


def _weights(text: bytes, delimiter: str, column: int) -> np.ndarray:
    """Read weights that are too long for `_decimal`, or have signs or exponents."""
    import pandas as pd

    separator = r"\s+" if delimiter == SPACES else delimiter
    try:
        frame = pd.read_csv(
            io.BytesIO(text), sep=separator, header=None, usecols=[column], low_memory=False
        )
    except ValueError:
        return np.empty(0)
    weights = frame[column].to_numpy()
    return weights.astype(np.float64) if weights.dtype.kind in "if" else np.empty(0)


@inline
def _hash(text: np.ndarray, start: int, stop: int) -> int:
    """Return a negative key. Two of a million names share one with a chance of 5 in 10⁸."""
    bits = np.uint64(0)
    for position in range(start, stop):
        bits = random_bits(bits, text[position])
    return -1 - int(bits >> np.uint64(1))


@inline
def _decimal(text: np.ndarray, start: int, stop: int) -> float:
    """Return a short number such as 12.5, or NaN. Its one division rounds as `float` does."""
    whole, divisor, points = 0, 1, 0
    for character in text[start:stop]:
        if character == _POINT:
            points += 1
        elif _ZERO <= character <= _ZERO + 9:
            whole, divisor = 10 * whole + (character - _ZERO), divisor * (10 if points else 1)
        else:
            return np.nan
    return whole / divisor if points <= 1 and 0 < stop - start - points <= _EXACT_DIGITS else np.nan


@kernel
def _scan(
    text: np.ndarray,
    delimiter: int,
    width: int,
    roles: tuple[int, int, int],
    keys: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Fill in keys, spans and weights, and return the number of rows, or −1 if one is irregular.

    The key of a plainly written integer is its value.
    """
    source, target, weight = roles
    second_delimiter = _TAB if delimiter == _SPACE else delimiter
    row = column = start = value = 0
    plain = True
    for position in range(len(text)):
        character = text[position]
        if character != delimiter and character != second_delimiter and character != _NEWLINE:
            value = 10 * value + (character - _ZERO)
            plain &= _ZERO <= character <= _ZERO + 9
            continue
        length = position - start
        if length and column in (source, target):
            cell = 2 * row + (column == target)
            plain &= length <= 18 and (length == 1 or text[start] != _ZERO)
            keys[cell] = value if plain else _hash(text, start, position)
            spans[cell, 0], spans[cell, 1] = start, position
        elif length and column == weight:
            weights[row] = _decimal(text, start, position)
        elif not length and delimiter != _SPACE and (column or character != _NEWLINE):
            return -1
        column += length > 0
        if character == _NEWLINE and column:
            if column != width:
                return -1
            row, column = row + 1, 0
        start, value, plain = position + 1, 0, True
    return row


def _numbered(blocks: list[_Block]) -> tuple[list[str], np.ndarray]:
    """Return the distinct integers in order, and each end's position among them."""
    largest = max(block.keys.max(initial=0) for block in blocks)
    if largest > 4 * sum(len(block.keys) for block in blocks):
        import pandas as pd

        ends, ids = pd.factorize(np.concatenate([block.keys for block in blocks]), sort=True)
        return list(map(str, ids.tolist())), ends.astype(np.int32)
    present = np.zeros(largest + 1, bool)
    with open_pool(None) as pool:
        pool.map(lambda block: present.put(block.keys, True), blocks)
        positions = np.cumsum(present, dtype=np.int32) - 1
        ends = np.concatenate(pool.map(lambda block: positions.take(block.keys), blocks))
    return list(map(str, np.flatnonzero(present).tolist())), ends


def _named(blocks: list[_Block]) -> tuple[list[str], np.ndarray]:
    """Return the distinct names in the order of first mention, and each end's position."""
    import pandas as pd

    ends = pd.factorize(np.concatenate([block.keys for block in blocks]))[0].astype(np.int32)
    is_first = np.diff(np.maximum.accumulate(ends), prepend=np.int32(-1)) > 0
    names, done = [], 0
    for text, keys, spans, _ in blocks:
        firsts = spans[np.flatnonzero(is_first[done : done + len(keys)])]
        names += [text[start:stop].decode() for start, stop in firsts.tolist()]
        done += len(keys)
    return names, ends


def _are_bare(names: list[str], delimiter: str, header: list[str]) -> bool:
    """Tell whether the row-by-row reader would have left every name as it is."""
    if delimiter == SPACES:
        padded = "\n".join(names).split() != names
    else:
        padded = list(map(str.strip, names)) != names
    reordered = all(map(is_plain_integer, names))  # Integers too long for a key.
    return not (padded or reordered or first_spellings(names)) and set(header).isdisjoint(names)
