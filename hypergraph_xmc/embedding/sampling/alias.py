"""Constant-time weighted draws from each segment of an array, by Walker's alias method."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, fraction


class AliasTable(NamedTuple):
    """Segment s spans `bounds[s]:bounds[s + 1]`. Empty `keep` and `alias` mean equal weights."""

    bounds: np.ndarray
    keep: np.ndarray
    alias: np.ndarray


def alias_table(bounds: np.ndarray, weights: np.ndarray) -> AliasTable:
    """Prepare to draw a position from any segment, in proportion to `weights`."""
    size = 0 if weights.min() == weights.max() else len(weights)
    keep = np.ones(size, np.float32)
    table = AliasTable(bounds.astype(np.int64), keep, np.arange(size, dtype="i4"))
    if size:
        stack = np.empty(np.diff(bounds).max(), np.int64)
        _fill(table, weights / np.float64(weights.max()), stack)
    return table


@kernel
def _fill(table: AliasTable, shares: np.ndarray, stack: np.ndarray) -> None:
    """Top up each light position from a heavy one (Vose, 1991). Overwrites `shares`."""
    for segment in range(len(table.bounds) - 1):
        start, stop = table.bounds[segment], table.bounds[segment + 1]
        total = 0.0
        for position in range(start, stop):
            total += shares[position]
        # Light positions stack up from the bottom, and heavy ones down from the top.
        light = 0
        heavy = len(stack)
        for position in range(start, stop):
            shares[position] *= (stop - start) / total
            if shares[position] < 1:
                stack[light] = position
                light += 1
            else:
                heavy -= 1
                stack[heavy] = position
        while light > 0 and heavy < len(stack):
            taker, giver = stack[light - 1], stack[heavy]
            table.keep[taker], table.alias[taker] = shares[taker], giver
            shares[giver] -= 1 - shares[taker]
            if shares[giver] < 1:
                stack[light - 1] = giver
                heavy += 1
            else:
                light -= 1


@inline
def draw(table: AliasTable, segment: int, bits: np.uint64) -> np.int64:
    """Draw a position of a segment that is not empty."""
    return kept_or_replaced(table, proposed(table, segment, bits), bits)


@inline
def proposed(table: AliasTable, segment: int, bits: np.uint64) -> np.int64:
    """Take the first half of a draw, which picks a position uniformly."""
    start = table.bounds[segment]
    return start + below(bits, table.bounds[segment + 1] - start)


@inline
def kept_or_replaced(table: AliasTable, position: np.int64, bits: np.uint64) -> np.int64:
    """Take the second half of a draw, with the same bits."""
    if len(table.keep) == 0:
        return position
    # Arithmetic replaces a branch, which the processor could not predict.
    replaced = fraction(bits) >= table.keep[position]
    return position + replaced * (table.alias[position] - position)
