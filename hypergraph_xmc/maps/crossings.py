"""Which lines of a drawing cross."""

import numpy as np

from hypergraph_xmc.geometry.protocol import Geometry


def uncrossed(ends: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Tell which geodesics to draw so that none crosses another. Earlier ones come first."""
    # In Klein's model of the disk, geodesics are straight.
    straight = geometry.straightened(ends) @ [1, 1j]
    kept = np.zeros(len(ends), bool)
    for line, (start, end) in enumerate(straight):
        firsts, lasts = straight[:line][kept[:line]].T
        crosses = _parts(start, end, firsts, lasts) & _parts(firsts, lasts, start, end)
        kept[line] = not crosses.any()
    return kept


def _parts(start: np.ndarray, end: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Tell whether two points lie on different sides of a line. Shared ends lie on neither."""
    turn = np.conj(end - start)
    is_shared = (one == start) | (one == end) | (other == start) | (other == end)
    return ((turn * (one - start)).imag * (turn * (other - start)).imag < 0) & ~is_shared
