"""The logarithm and exponential of `Lanes`, to about six digits."""

import math

from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import (
    Lanes,
    binary_exponent,
    maximum,
    minimum,
    power_of_two,
    truncate,
)

_LOG_2 = math.log(2)
_SQRT_2 = math.sqrt(2)
# Smaller exponentials change no sum, and would lead to slow subnormal numbers.
_EXPONENT_LIMIT = 30.0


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
