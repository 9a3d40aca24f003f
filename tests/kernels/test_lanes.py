import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hypergraph_xmc.kernels.lanes import LANES, exp, load, log, store
from hypergraph_xmc.kernels.tiles import as_table, gather, scatter_add


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [(log, np.log, np.geomspace(1e-6, 1e12, 4096)), (exp, np.exp, np.linspace(-30, 30, 4096))],
)
def test_function_matches_numpy(ours, theirs, values):
    @numba.njit
    def apply(tile):
        for row in range(len(tile)):
            store(tile, row, ours(load(tile, row)))

    tile = values.astype(np.float32).reshape(-1, LANES)
    expected = theirs(tile.astype(float))
    apply(tile)
    assert_allclose(tile, expected, rtol=1e-5)


@numba.njit
def _gather_and_add_back(table, rows, tile):
    gather(table, rows, tile, table.shape[1])
    scatter_add(table, rows, tile, table.shape[1])


@pytest.mark.parametrize("dimension", [1, 4, 5, 16, 40])
def test_tiles_transpose_rows_even_when_they_repeat(dimension):
    random = np.random.default_rng(0)
    table = as_table(random.integers(100, size=(9, dimension)))
    before, rows = table.copy(), random.integers(9, size=LANES, dtype=np.int32)
    tile = np.zeros((table.shape[1], LANES), np.float32)
    _gather_and_add_back(table, rows, tile)
    assert_array_equal(tile, before[rows].T)
    assert_array_equal(table, before * (1 + np.bincount(rows, minlength=9))[:, None])
