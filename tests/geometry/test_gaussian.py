import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from hypergraph_xmc.geometry import gaussian


def closed_form(sigma, dimension):
    """The thesis's alternating sum, times the sphere's area, with digits to spare."""
    with mpmath.workdps(600):
        s, total = mpmath.mpf(sigma), 0
        for k in range(dimension):
            p = dimension - 1 - 2 * k
            term = mpmath.exp(p**2 * s**2 / 2) * (1 + mpmath.erf(p * s / mpmath.sqrt(2)))
            total += (-1) ** k * mpmath.binomial(dimension - 1, k) * term
        sphere = 2 * mpmath.pi ** (mpmath.mpf(dimension) / 2) / mpmath.gamma(dimension / 2)
        return float(
            mpmath.log(sphere * mpmath.sqrt(mpmath.pi / 2) * s * total / 2 ** (dimension - 1))
        )


@pytest.mark.parametrize("dimension", [1, 2, 3, 20, 128])
@pytest.mark.parametrize("sigma", [0.01, 0.3, 2.0])
def test_normaliser_matches_the_closed_form(sigma, dimension):
    assert gaussian.log_normaliser(sigma, dimension) == pytest.approx(
        closed_form(sigma, dimension), abs=1e-9
    )


def test_normaliser_matches_the_reference_table(data):
    for dimension, sigma, _, log_zeta, square in np.loadtxt(
        data / "oracles/normaliser.csv", delimiter=",", skiprows=1
    ):
        assert gaussian.log_normaliser(sigma, int(dimension)) == pytest.approx(log_zeta, abs=1e-9)
        assert gaussian.mean_squared_distance(sigma, int(dimension)) == pytest.approx(
            square, rel=1e-9
        )


@pytest.mark.parametrize("dimension", [1, 2, 10, 128, 1024])
def test_sigma_is_recovered_from_the_mean_square(dimension):
    sigmas = np.geomspace(1e-4, 3, 25)
    squares = gaussian.mean_squared_distance(sigmas, dimension)
    assert_allclose(gaussian.sigma_for(squares, dimension), sigmas, rtol=1e-8)
