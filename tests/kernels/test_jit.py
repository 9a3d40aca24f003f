import numba
import numpy as np
import pytest
from numba.core.errors import NumbaError

from hypergraph_xmc.kernels.jit import kernel


def allocating(count):
    return np.zeros(count).sum()


def test_numbas_private_option_still_turns_off_allocation_and_reference_counts():
    assert numba.njit(allocating)(3) == 0
    with pytest.raises(NumbaError, match="zeros"):
        kernel(allocating)(3)
