"""A compiled scanner that parses plain edge lines into arrays, with no Python object per cell.

Pandas is as fast only when it reads names as numbers, which loses `007`. So a kernel turns each
name into a 64-bit key, and only distinct names become text.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.io.graphs.edges import Edges, edges_of_codes
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.kernels.tiles import prefetch
from hypergraph_xmc.parallel.pool import open_pool

_TAB, _LINE_END, _SPACE, _ZERO, _POINT, _EXPONENT, _MINUS = b"\t\n 0.e-"
_KEYS_AHEAD = 24
# Some versions of numba round a large power of an integer.
_POWERS_OF_FIVE = 5 ** np.arange(26)


class Layout(NamedTuple):
    """The format of the lines: their delimiter, cells per line, and columns (−1 if absent)."""

    delimiter: int
    width: int
    source: int = 0
    target: int = 1
    weight: int = -1


class _Block(NamedTuple):
    """A block of whole lines, with each endpoint's key and span in `text`, and the weights."""

    text: bytes
    keys: np.ndarray
    spans: np.ndarray
    weights: np.ndarray


def scan_edges(texts: Iterable[bytes], layout: Layout) -> Edges | None:
    """Return the edges in blocks of whole lines, or None unless every line is plain."""
    with open_pool(None) as pool:
        parsed = pool.map(lambda text: _parse(text, layout), texts)
    blocks = [block for block in parsed if block is not None]
    if len(blocks) < len(parsed):
        return None
    numeric = all(block.keys.min(initial=0) >= 0 for block in blocks)
    edges = _numbered(blocks) if numeric else _named(blocks)
    if layout.weight >= 0:
        edges.weights = np.concatenate([block.weights for block in blocks])
    return edges


def _parse(text: bytes, layout: Layout) -> _Block | None:
    characters = np.frombuffer(text, np.uint8)
    lines = np.count_nonzero(characters == _LINE_END)
    keys = np.empty(2 * lines, np.int64)
    spans = np.empty((2 * lines, 2), np.int32)
    weights = np.empty(lines if layout.weight >= 0 else 0)
    rows = _scan(characters, layout, keys, spans, weights)
    if rows < 0:
        return None
    if np.isnan(weights := weights[:rows]).any():
        delimiter = None if layout.delimiter == _SPACE else chr(layout.delimiter)
        try:
            texts = text.decode().split("\n")
            weights = np.loadtxt(texts, delimiter=delimiter, usecols=layout.weight, ndmin=1)
        except ValueError:
            return None
    return _Block(text, keys[: 2 * rows], spans, weights) if np.isfinite(weights).all() else None


@inline
def _hash(text: np.ndarray, start: int, stop: int) -> int:
    """Hash a name to a negative key. For a million names, a collision has probability 5 × 10⁻⁸."""
    bits = np.uint64(0)
    for position in range(start, stop):
        bits = random_bits(bits, text[position])
    return -1 - int(bits >> np.uint64(1))


@inline
def _quotient(whole: int, places: int) -> float:
    """Return `whole / 10**places`, rounded as `float` rounds it, or NaN."""
    if whole < 2**53 and places <= 22:  # Both are exact as floats, so there is one rounding.
        return whole / 10.0**places
    if places > 25:
        return np.nan
    fives = _POWERS_OF_FIVE[places]
    # The remainder corrects the last bits. It is small, so it is exact even if its two terms wrap
    # around.
    fraction, power = math.frexp(whole / fives)
    shift = 53 - power
    bits = int(fraction * 2**53)
    remainder = (np.uint64(whole) << np.uint64(shift)) - np.uint64(bits) * np.uint64(fives)
    bits += (2 * int(np.int64(remainder)) + fives) // (2 * fives)
    exact = 0 <= shift < 64 and 2**52 < bits < 2**53
    return math.ldexp(bits, -shift - places) if exact else np.nan


@inline
def _decimal(text: np.ndarray, start: int, stop: int) -> float:
    """Return a number such as 12.5 or 3.1e-05, or NaN if it is left to NumPy's slower reader."""
    whole = places = points = 0
    sign = -1 if text[start] == _MINUS else 1
    start += sign < 0
    if stop - start > 4 and text[stop - 4] == _EXPONENT and text[stop - 3] == _MINUS:
        stop -= 4
        places = text[stop + 3] - _ZERO
        if text[stop + 2] != _ZERO or not 0 <= places <= 9:
            return np.nan
    for character in text[start:stop]:
        if character == _POINT:
            points += 1
        elif _ZERO <= character <= _ZERO + 9 and whole < 10**17:
            whole = 10 * whole + (character - _ZERO)
            places += points
        else:
            return np.nan
    return sign * _quotient(whole, places) if points <= 1 and stop - start > points else np.nan


@kernel
def _scan(
    text: np.ndarray, layout: Layout, keys: np.ndarray, spans: np.ndarray, weights: np.ndarray
) -> int:
    """Fill in keys, spans and weights, and return the number of rows, or −1 if one is not plain.

    A plain row has `width` cells, none padded, and no used one empty. The key of a plain integer
    is its value.
    """
    delimiter, width, source, target, weight = layout
    second_delimiter = _TAB if delimiter == _SPACE else delimiter
    row = column = start = value = 0
    plain = True
    for position in range(len(text)):
        character = text[position]
        if character != delimiter and character != second_delimiter and character != _LINE_END:
            value = 10 * value + (character - _ZERO)
            plain &= _ZERO <= character <= _ZERO + 9
            continue
        length = position - start
        if not plain and _SPACE in (text[start], text[position - 1]):
            return -1
        if length and column in (source, target):
            plain &= length <= 18 and (length == 1 or text[start] != _ZERO)
            key = value if plain else _hash(text, start, position)
            # To read one column alone, it is named as both ends.
            for cell in 2 * row + (column != source), 2 * row + (column == target):
                keys[cell], spans[cell, 0], spans[cell, 1] = key, start, position
        elif length and column == weight:
            weights[row] = _decimal(text, start, position)
        elif not length and delimiter != _SPACE and (column or character != _LINE_END):
            if column in (source, target, weight):
                return -1
            column += 1
        column += length > 0
        if character == _LINE_END and column:
            if column != width:
                return -1
            row, column = row + 1, 0
        start = position + 1
        value = 0
        plain = True
    return row


def _factorized(blocks: list[_Block]) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Number the keys in the order met. Return the numbers, the distinct keys, and their cells."""
    bounds = np.cumsum([0, *(len(block.keys) for block in blocks)])
    numbers, distinct = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.int64)
    table, count, firsts = np.zeros((1, 2), np.int64), 0, []
    for block, own in zip(blocks, np.split(numbers, bounds[1:-1]), strict=True):
        if len(table) < (room := int(1.5 * (count + len(own)))):
            table = np.zeros((1 << room.bit_length(), 2), np.int64)
            _number(distinct[:count], table, 0, np.empty(count, "i4"), np.empty(count, "i4"))
        cells = np.empty(len(own), np.int32)
        added = _number(block.keys, table, count, own, cells)
        firsts.append(cells[:added].copy())
        distinct[count : count + added] = block.keys[firsts[-1]]
        count += added
    return numbers, distinct[:count], firsts


@inline
def _slot(table: np.ndarray, key: int) -> np.uint64:
    return random_bits(np.uint64(0), key) & np.uint64(len(table) - 1)


@kernel
def _number(
    keys: np.ndarray, table: np.ndarray, known: int, numbers: np.ndarray, firsts: np.ndarray
) -> int:
    """Look the keys up in a hash table of (key, number + 1), add new ones, and count those."""
    added = 0
    for cell, key in enumerate(keys):
        prefetch(table, _slot(table, keys[min(cell + _KEYS_AHEAD, len(keys) - 1)]))
        slot = _slot(table, key)
        while table[slot, 1] and table[slot, 0] != key:
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        if not table[slot, 1]:
            firsts[added], added = cell, added + 1
            table[slot, 0], table[slot, 1] = key, known + added
        numbers[cell] = table[slot, 1] - 1
    return added


def _numbered(blocks: list[_Block]) -> Edges:
    """Return the edges between integers, which are sorted far faster as keys than as names."""
    largest = max(block.keys.max(initial=0) for block in blocks)
    if largest > 4 * sum(len(block.keys) for block in blocks):
        numbers, distinct, _ = _factorized(blocks)
        ids, places = np.unique(distinct, return_inverse=True)
        ends = places.astype(np.int32)[numbers]
    else:
        present = np.zeros(largest + 1, bool)
        with open_pool(None) as pool:
            pool.map(lambda block: present.put(block.keys, True), blocks)
            positions = np.cumsum(present, dtype=np.int32) - 1
            ends = np.concatenate(pool.map(lambda block: positions.take(block.keys), blocks))
        ids = np.flatnonzero(present)
    return Edges(list(map(str, ids.tolist())), ends[::2], ends[1::2], distinct=True)


def _named(blocks: list[_Block]) -> Edges:
    """Return the edges between names, each decoded where it is first mentioned."""
    ends, _, firsts = _factorized(blocks)
    names = [
        block.text[start:stop].decode()
        for block, cells in zip(blocks, firsts, strict=True)
        for start, stop in zip(*block.spans[cells].T.tolist(), strict=True)
    ]
    return edges_of_codes(ends, names)
