"""Choosing distances from the centre, so that more important points lie nearer to it."""

import math

import numpy as np
from scipy.sparse import csr_array

# If the standard deviation of the log importances is below this, the radial pull is weakened.
_TELLING_SPREAD = 0.6
_OWN_SHARE = 0.7


def ranks(values: np.ndarray) -> np.ndarray:
    """Return the share of the values that lie below each one, counting equal ones by half."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[places]


def outer_radius(count: int) -> float:
    """Return how far out points may lie. A few large dots need more margin than many small ones."""
    return 0.95 - 0.7 / math.sqrt(max(count, 4))


def even_radii(values: np.ndarray) -> np.ndarray:
    """Return radii that fill a disk evenly, and rise with the values."""
    return outer_radius(len(values)) * np.sqrt(ranks(values))


def radii_by_frequency(frequencies: np.ndarray) -> np.ndarray:
    """Return radii for labels, most frequent first. The top ones get room for their names."""
    by_rank = ((np.arange(len(frequencies)) + 0.5) / len(frequencies)) ** 0.3
    logarithms = np.log(2 * frequencies.clip(1))
    by_size = np.sqrt(1 - logarithms / logarithms.max())
    return outer_radius(len(frequencies)) * (by_rank + np.maximum(by_rank, by_size)) / 2


def centralities(importances: np.ndarray, affinities: csr_array) -> np.ndarray:
    """Return how strongly each point is pulled towards the centre, from about −1 to 1.

    A point's value is blended with its neighbours', so that it is not torn away from them.
    """
    own = ranks(importances) - 0.5
    shared = _OWN_SHARE * own + (1 - _OWN_SHARE) * (affinities @ own) / affinities.sum(axis=1)
    strength = min(1, np.log(importances.clip(1e-9)).std() / _TELLING_SPREAD)
    standard = (shared - shared.mean()) / max(shared.std(), 1e-9)
    return (strength / math.sqrt(3) * standard).astype(np.float32)
