"""Nearest points. In both geometries this is an inner-product search on lifted points."""

import numpy as np

from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.parallel.batches import batches


def closest(lifted: np.ndarray, targets: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Return the index of the nearest target for each row of `geometry.lift(points)`."""
    duals = geometry.dual(targets).T
    parts = batches(len(lifted), len(targets))
    return np.concatenate([np.argmin(lifted[rows] @ duals, axis=1) for rows in parts])
