"""Gathering sixteen rows of a table into a tile, one row per SIMD lane, and scattering back.

A table has one padded row per point. A tile has one row per coordinate and one column per lane,
so each move is a transposition. It is done in registers, four coordinates at a time: moving single
floats would cost more than all the arithmetic of training.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hypergraph_xmc.kernels.lanes import LANES, address, shuffle

_QUAD = 4
_CACHE_LINE = 64


def padded_width(dimension: int) -> int:
    """Return the length of a table row that holds `dimension` coordinates."""
    narrow = (width for width in (_QUAD, 2 * _QUAD, LANES) if dimension <= width)
    return next(narrow, 2 * LANES * math.ceil(dimension / (2 * LANES)))


def aligned_zeros(*shape: int) -> np.ndarray:
    """Allocate float32 zeros from the start of a cache line, so that no vector straddles two."""
    size = 4 * math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(shape)


def as_table(*parts: np.ndarray) -> np.ndarray:
    """Copy one or more arrays of points into a table."""
    table = aligned_zeros(sum(map(len, parts)), padded_width(width := parts[0].shape[1]))
    np.concatenate(parts, out=table[:, :width])
    return table


def _transposed(builder: Any, vectors: list[ir.Value]) -> list[ir.Value]:
    """Transpose the 4 × 4 block that each quarter of four vectors makes. It is its own inverse.

    No float leaves its group of four lanes, so every processor can use its cheapest shuffles.
    """

    def mixed(pair: list[ir.Value], picks: tuple[int, ...]) -> ir.Value:
        places = [quarter + pick for quarter in range(0, LANES, _QUAD) for pick in picks]
        return shuffle(builder, pair[0], pair[1], places)

    halves = [
        [
            mixed(pair, (low, LANES + low, low + 1, LANES + low + 1))
            for pair in (vectors[:2], vectors[2:])
        ]
        for low in (0, 2)
    ]
    return [
        mixed(pair, (low, low + 1, LANES + low, LANES + low + 1))
        for pair in halves
        for low in (0, 2)
    ]


def _emit_gather(builder: Any, in_table: list[ir.Value], in_tile: list[ir.Value]) -> None:
    def joined(left: ir.Value, right: ir.Value) -> ir.Value:
        return shuffle(builder, left, right, range(2 * left.type.count))

    rows = [builder.load(place, align=4) for place in in_table]
    quarters = (rows[first::_QUAD] for first in range(_QUAD))
    vectors = [joined(joined(*four[:2]), joined(*four[2:])) for four in quarters]
    for coordinate, place in zip(_transposed(builder, vectors), in_tile, strict=True):
        builder.store(coordinate, place, align=4)


def _emit_scatter_add(builder: Any, in_table: list[ir.Value], in_tile: list[ir.Value]) -> None:
    vectors = _transposed(builder, [builder.load(place, align=4) for place in in_tile])
    for lane, place in enumerate(in_table):
        quarter, first = divmod(lane, _QUAD)
        picks = range(quarter * _QUAD, (quarter + 1) * _QUAD)
        row = shuffle(builder, vectors[first], vectors[first], picks)
        builder.store(builder.fadd(builder.load(place, align=4), row), place, align=4)


def _mover(emit: Any) -> Any:
    """Build an intrinsic that moves the first `count` coordinates between table rows and a tile."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = zip(signature.args[:3], values[:3], strict=True)
        table, rows, tile = (
            context.make_array(kind)(context, builder, array) for kind, array in arrays
        )
        number, row_length = values[3].type, builder.extract_value(table.shape, 1)
        picked = (builder.load(builder.gep(rows.data, [number(lane)])) for lane in range(LANES))
        starts = [builder.mul(builder.zext(row, number), row_length) for row in picked]
        with cgutils.for_range_slice(builder, number(0), values[3], number(_QUAD)) as (first, _):
            in_table = [address(builder, table, builder.add(at, first), _QUAD) for at in starts]
            axes = (builder.add(first, number(axis)) for axis in range(_QUAD))
            in_tile = [
                address(builder, tile, builder.mul(axis, number(LANES)), LANES) for axis in axes
            ]
            emit(builder, in_table, in_tile)

    return intrinsic(
        lambda _, table, rows, tile, count: (types.void(table, rows, tile, types.intp), generate)
    )


# gather(table, rows, tile, dimension) sets `tile[:, lane] = table[rows[lane]]` for every lane.
gather = _mover(_emit_gather)
# scatter_add takes the same, and adds `tile[:, lane]` to `table[rows[lane]]`. Rows may repeat.
scatter_add = _mover(_emit_scatter_add)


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
        # The arguments mean: for reading, keep in all cache levels, data cache.
        builder.call(function, [start, *map(ir.IntType(32), (0, 3, 1))])

    return types.void(table, row), emit
