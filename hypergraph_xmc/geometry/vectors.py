"""Products and norms along the last axis, which is kept so that results broadcast."""

import numpy as np


def dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return ⟨x, y⟩."""
    return np.einsum("...i,...i->...", x, y)[..., None]


def norm(x: np.ndarray) -> np.ndarray:
    """Return |x|, kept above zero so that it can be divided by."""
    return np.maximum(np.sqrt(dot(x, x)), 1e-150)
