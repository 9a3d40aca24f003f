"""`Lanes`: a SIMD vector of sixteen float32 values, with elementwise arithmetic for numba.

LLVM vectorises loops only when it can prove that to be safe, and silently gives up otherwise.
An explicit vector type is always vectorised, on any processor, and lets a kernel be written as
the formula for a single pair. These functions exist only inside compiled code.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hypergraph_xmc.kernels.jit import inline

LANES = 16
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)

Lanes: TypeAlias = Any
Emitter = Callable[..., ir.Value]
_LOG_2 = math.log(2)
_SQRT_2 = math.sqrt(2)
# Smaller exponentials change no sum, and would lead to slow subnormal numbers.
_EXPONENT_LIMIT = 30.0


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


_lanes = _LanesType()


def shuffle(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, picks: Any) -> ir.Value:
    """Emit the vector of the elements at `picks` in `left` followed by `right`."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), list(picks))
    return builder.shuffle_vector(left, right, mask)


def address(builder: Any, array: Any, start: ir.Value, width: int) -> ir.Value:
    """Emit a pointer to `width` floats, from the place `start` of a contiguous array."""
    vector = ir.VectorType(ir.FloatType(), width)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _lanewise(emit: Emitter, *operands: Any, result: Any = _lanes) -> Any:
    """Return the signature and code generator of an elementwise operation. Scalars broadcast."""

    def widen(context: Any, builder: Any, value: Any, kind: Any) -> ir.Value:
        if kind == _lanes:
            return value
        number = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return shuffle(builder, first, first, [0] * LANES)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        typed = zip(values, signature.args, strict=True)
        return emit(builder, *(widen(context, builder, *pair) for pair in typed))

    return result(*operands), generate


def _binary(emit: Emitter) -> Any:
    return intrinsic(lambda _, left, right: _lanewise(emit, left, right))


def _unary(emit: Emitter) -> Any:
    return intrinsic(lambda _, value: _lanewise(emit, value))


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    def emit(builder: Any, *pair: ir.Value) -> ir.Value:
        # The flag allows fused multiply-add, and no other rewriting.
        return getattr(builder, instruction)(*pair, flags=["contract"])

    # Numba's `overload` would compile a function for each operation, which takes seconds in all.
    for python_operator in operators:
        type_callable(python_operator)(lambda _: _type_of_arithmetic)
        for kinds in (_lanes, _lanes), (_lanes, types.Any), (types.Any, _lanes):
            lower_builtin(python_operator, *kinds)(_lanewise(emit)[1])


def _type_of_arithmetic(left: Any, right: Any) -> Any:
    return _lanes if _lanes in (left, right) else None


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv)


def _emit_sqrt(builder: Any, value: ir.Value) -> ir.Value:
    kind = ir.FunctionType(FLOATS, [FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
    return builder.call(function, [value])


def _emit_exponent(builder: Any, value: ir.Value) -> ir.Value:
    biased = builder.lshr(builder.bitcast(value, INTEGERS), INTEGERS([23] * LANES))
    return builder.sitofp(builder.sub(biased, INTEGERS([127] * LANES)), FLOATS)


def _emit_power_of_two(builder: Any, exponent: ir.Value) -> ir.Value:
    biased = builder.add(builder.fptosi(exponent, INTEGERS), INTEGERS([127] * LANES))
    return builder.bitcast(builder.shl(biased, INTEGERS([23] * LANES)), FLOATS)


def _pick(comparison: str) -> Any:
    return _binary(
        lambda builder, *pair: builder.select(builder.fcmp_ordered(comparison, *pair), *pair)
    )


def _emit_first_lanes(builder: Any, count: ir.Value) -> ir.Value:
    inside = builder.fcmp_ordered("<", FLOATS([float(lane) for lane in range(LANES)]), count)
    return builder.uitofp(inside, FLOATS)


# first_lanes(n) is 1 in the first n lanes, and 0 in the rest.
first_lanes = _unary(_emit_first_lanes)
spread = _unary(lambda _, value: value)
sqrt = _unary(_emit_sqrt)
truncate = _unary(lambda builder, value: builder.sitofp(builder.fptosi(value, INTEGERS), FLOATS))
binary_exponent = _unary(_emit_exponent)
power_of_two = _unary(_emit_power_of_two)
minimum = _pick("<")
maximum = _pick(">")


@intrinsic
def any_above(_: Any, value: Any, bound: Any) -> Any:
    """Tell whether some lane of `value` exceeds `bound`."""

    def emit(builder: Any, *pair: ir.Value) -> ir.Value:
        mask = builder.bitcast(builder.fcmp_ordered(">", *pair), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return _lanewise(emit, value, bound, result=types.boolean)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Add up the lanes, in the same order on every processor."""

    def emit(builder: Any, vector: ir.Value) -> ir.Value:
        while half := vector.type.count // 2:
            halves = (shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _lanewise(emit, value, result=types.float32)


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
    tile = context.make_array(signature.args[0])(context, builder, values[0])
    return address(builder, tile, builder.mul(values[1], values[1].type(LANES)), LANES)


@intrinsic
def load(_: Any, tile: Any, row: Any) -> Any:
    """Read `tile[row]`, where the tile is a float32 array with one column per lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return builder.load(_row_address(context, builder, signature, values), align=4)

    return _lanes(tile, types.intp), generate


@intrinsic
def store(_: Any, tile: Any, row: Any, value: Any) -> Any:
    """Write `value` to `tile[row]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, signature, values), align=4)

    return types.void(tile, types.intp, _lanes), generate


@inline
def log(x: Lanes) -> Lanes:
    """Return log x, from x = 2ⁿ m with m near 1 and log m = 2 artanh((m − 1) / (m + 1))."""
    n = binary_exponent(x * _SQRT_2)
    power = power_of_two(n)
    t = (x - power) / (x + power)
    square = t * t
    return n * _LOG_2 + t * (2.0 + square * (2 / 3 + square * (2 / 5)))


@inline
def exp(x: Lanes) -> Lanes:
    """Return eˣ, from x = n log 2 + r with r small and Taylor's series of eʳ."""
    x = minimum(maximum(x, -_EXPONENT_LIMIT), _EXPONENT_LIMIT)
    n = truncate(x * (1 / _LOG_2) + 64.5) - 64.0
    r = x - n * _LOG_2
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120)))))
    return series * power_of_two(n)
