"""Cutting rows into slices, to bound memory or to share out work."""

import math

from sklearn.utils import gen_batches


def batches(count: int, width: int, cells: int = 1 << 17) -> list[slice]:
    """Cut `count` rows of `width` values into slices of about `cells` values."""
    return list(gen_batches(int(count), max(1, int(cells // max(1, width))))) if count else []


def shares(count: int, parts: int) -> list[slice]:
    """Cut `count` rows into at most `parts` slices."""
    return batches(count, 1, math.ceil(count / parts))
