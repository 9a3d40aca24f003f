"""Cutting rows into slices, to bound memory or to share out work."""

import math


def batches(count: int, width: int, cells: int = 1 << 17) -> list[slice]:
    """Cut `count` rows of `width` values into slices of about `cells` values."""
    size = max(1, int(cells // max(1, width)))
    return [slice(start, min(start + size, int(count))) for start in range(0, int(count), size)]


def shares(count: int, parts: int) -> list[slice]:
    """Cut `count` rows into at most `parts` slices."""
    return batches(count, 1, math.ceil(count / parts))
