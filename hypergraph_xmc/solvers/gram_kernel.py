"""The product XᵀX W for a sparse X, which is most of the work of solving least squares."""

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.lanes import LANES, load, spread, store
from hypergraph_xmc.kernels.tiles import aligned_zeros


def gram_product(features: Rows, weights: np.ndarray) -> np.ndarray:
    """Return Xᵀ(XW) for a W of up to `LANES` columns, in a single pass over X."""
    size, count = weights.shape
    tile, sums = aligned_zeros(size, LANES), aligned_zeros(size, LANES)
    tile[:, :count] = weights
    _add_rows(features, tile, sums)
    return sums[:, :count]


@kernel
def _add_rows(features: Rows, tile: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(features.bounds) - 1):
        entries = range(features.bounds[row], features.bounds[row + 1])
        product = spread(0.0)
        for entry in entries:
            product += features.values[entry] * load(tile, features.columns[entry])
        for entry in entries:
            column = features.columns[entry]
            store(sums, column, load(sums, column) + features.values[entry] * product)
