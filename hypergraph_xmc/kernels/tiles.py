"""Moving sixteen rows of a table into a tile, one row per lane, and back.

A table has one padded row per point. A tile has one row per coordinate and one column per lane,
so each move is a transposition. It is done in registers: moving single floats would cost more
than all the arithmetic of training.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import LANES, address, shuffle

_NARROW = 4
_CACHE_LINE = 64


def padded_width(dimension: int) -> int:
    """Return the length of a table row that holds `dimension` coordinates."""
    return _NARROW if dimension <= _NARROW else LANES * math.ceil(dimension / LANES)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Allocate float32 zeros from the start of a cache line, so that no vector straddles two."""
    size = 4 * math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(shape)


def as_table(points: np.ndarray) -> np.ndarray:
    """Copy points into a table."""
    table = aligned_zeros(len(points), padded_width(points.shape[1]))
    table[:, : points.shape[1]] = points
    return table


def _neighbours(vectors: list[ir.Value]) -> list[tuple[ir.Value, ir.Value]]:
    return list(zip(vectors[::2], vectors[1::2], strict=True))


def _rows_to_coordinates(builder: Any, vectors: list[ir.Value]) -> list[ir.Value]:
    """Join short rows into full vectors, then part even from odd places log₂(width) times."""
    while (length := vectors[0].type.count) < LANES:
        vectors = [shuffle(builder, *pair, range(2 * length)) for pair in _neighbours(vectors)]
    for _ in range(len(vectors).bit_length() - 1):
        vectors = [
            shuffle(builder, *pair, range(parity, 2 * LANES, 2))
            for parity in (0, 1)
            for pair in _neighbours(vectors)
        ]
    return vectors


def _coordinates_to_rows(builder: Any, vectors: list[ir.Value]) -> list[ir.Value]:
    """Undo `_rows_to_coordinates`."""
    width = len(vectors)
    interleaved = [lane + side for lane in range(LANES) for side in (0, LANES)]
    for _ in range(width.bit_length() - 1):
        halves = zip(vectors[: width // 2], vectors[width // 2 :], strict=True)
        orders = interleaved[:LANES], interleaved[LANES:]
        vectors = [shuffle(builder, *pair, picks) for pair in halves for picks in orders]
    spans = [range(start, start + width) for start in range(0, LANES, width)]
    return [shuffle(builder, vector, vector, span) for vector in vectors for span in spans]


def _emit_gather(builder: Any, in_table: list[ir.Value], in_tile: list[ir.Value]) -> None:
    rows = [builder.load(place, align=4) for place in in_table]
    for coordinate, place in zip(_rows_to_coordinates(builder, rows), in_tile, strict=True):
        builder.store(coordinate, place, align=4)


def _emit_scatter_add(builder: Any, in_table: list[ir.Value], in_tile: list[ir.Value]) -> None:
    coordinates = [builder.load(place, align=4) for place in in_tile]
    for row, place in zip(_coordinates_to_rows(builder, coordinates), in_table, strict=True):
        builder.store(builder.fadd(builder.load(place, align=4), row), place, align=4)


def _mover(emit: Any, width: int) -> Any:
    """Build the intrinsic that moves `width` coordinates, starting from coordinate `first`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = zip(signature.args[:3], values[:3], strict=True)
        table, rows, tile = (
            context.make_array(kind)(context, builder, array) for kind, array in arrays
        )
        first = values[3]
        offset = values[3].type
        row_length = offset(width) if width == _NARROW else builder.extract_value(table.shape, 1)
        in_table = []
        for lane in range(LANES):
            row = builder.zext(builder.load(builder.gep(rows.data, [offset(lane)])), offset)
            start = builder.add(builder.mul(row, row_length), first)
            in_table.append(address(builder, table, start, width))
        axes = (builder.add(first, offset(axis)) for axis in range(width))
        starts = [builder.mul(axis, offset(LANES)) for axis in axes]
        in_tile = [address(builder, tile, start, LANES) for start in starts]
        emit(builder, in_table, in_tile)

    return intrinsic(
        lambda _, table, rows, tile, first: (types.void(table, rows, tile, types.intp), generate)
    )


_gather_narrow = _mover(_emit_gather, _NARROW)
_gather_wide = _mover(_emit_gather, LANES)
_scatter_narrow = _mover(_emit_scatter_add, _NARROW)
_scatter_wide = _mover(_emit_scatter_add, LANES)


@inline
def gather(table: np.ndarray, rows: np.ndarray, tile: np.ndarray) -> None:
    """Set `tile[:, lane] = table[rows[lane]]` for every lane."""
    if table.shape[1] == _NARROW:
        _gather_narrow(table, rows, tile, 0)
    else:
        for first in range(0, table.shape[1], LANES):
            _gather_wide(table, rows, tile, first)


@inline
def scatter_add(table: np.ndarray, rows: np.ndarray, tile: np.ndarray) -> None:
    """Add `tile[:, lane]` to `table[rows[lane]]` for every lane; rows may repeat."""
    if table.shape[1] == _NARROW:
        _scatter_narrow(table, rows, tile, 0)
    else:
        for first in range(0, table.shape[1], LANES):
            _scatter_wide(table, rows, tile, first)


@intrinsic
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """Start loading the beginning of `table[row]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        number = context.cast(builder, values[1], signature.args[1], types.intp)
        if signature.args[0].ndim > 1:
            number = builder.mul(number, builder.extract_value(array.shape, 1))
        start = builder.bitcast(builder.gep(array.data, [number]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [start.type, *[ir.IntType(32)] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level, as data.
        builder.call(function, [start, *map(ir.IntType(32), (0, 3, 1))])

    return types.void(table, row), emit
