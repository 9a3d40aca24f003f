"""Gaps on a circle, whose places are counted in turns."""

import numpy as np

from hypergraph_xmc.kernels.jit import inline
from hypergraph_xmc.kernels.lanes import Lanes, log, maximum

_LEAST_CHORD = 1e-12


def log_chords(gaps: np.ndarray) -> np.ndarray:
    """Return the logarithm of the chord |sin πt| / π, which is about the gap t if that is small."""
    return np.log((np.abs(np.sin(np.pi * gaps)) / np.pi).clip(_LEAST_CHORD))


@inline
def log_chord(gaps: Lanes) -> Lanes:
    """Return `log_chords` to three digits, for gaps of at most one turn either way."""
    size = maximum(gaps, 0.0 - gaps)
    parabola = size * (1.0 - size)
    return log(maximum(parabola * (1.0 + 1.093 * parabola), _LEAST_CHORD))


@inline
def wrapped(gap: float) -> float:
    """Return the same gap, between −½ and ½."""
    return gap - np.floor(gap + 0.5)


def mean_turns(angles: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each group's mean direction in turns, given angles in radians or NaN."""
    vectors = np.nan_to_num(np.exp(1j * angles))
    sums = np.bincount(labels, vectors.imag), np.bincount(labels, vectors.real)
    return np.arctan2(*sums) / (2 * np.pi)


def angles_of(turns: np.ndarray, bearings: np.ndarray | None) -> np.ndarray:
    """Return radians, rotated and perhaps mirrored to lie nearest to any `bearings`."""
    angles = 2 * np.pi * turns
    if bearings is None:
        return angles
    sums = {sign: np.nansum(np.exp(1j * (bearings - sign * angles))) for sign in (1, -1)}
    sign = max(sums, key=lambda sign: abs(sums[sign]))
    return (sign * angles + np.angle(sums[sign])) % (2 * np.pi)
