"""The Riemannian Gaussian exp(−d² / 2σ²) / ζ(σ) of the ball (Said et al., 2018).

The distance r from its mean has a density proportional to exp(−r² / 2σ²) sinhᵐ⁻¹ r in m dimensions.
The closed form of its integral suffers catastrophic cancellation from m = 10, so the integral is
computed by quadrature in log space. The second derivative of the log density is at most −1 / σ², so
nearly all the mass lies within a few σ of the mode.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)
_REACH = 9.0
_NEWTON_STEPS = 60


def _log_radial_density(r: np.ndarray, sigma: np.ndarray, dimension: int) -> np.ndarray:
    log_sinh = r + np.log(-np.expm1(-2 * r) / 2)
    return (dimension - 1) * log_sinh - r**2 / (2 * sigma**2)


def _support(sigma: np.ndarray, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an interval of radii that holds nearly all the mass.

    The mode solves r tanh r = c. Newton's method starts from √(c + c²), which is within σ of it.
    """
    c = (dimension - 1) * sigma**2
    mode = np.sqrt(c + c**2)
    if dimension > 1:
        for _ in range(2):
            tanh = np.tanh(mode)
            mode = mode - (mode * tanh - c) / (tanh + mode * (1 - tanh**2))
    return np.maximum(mode - _REACH * sigma, 0), mode + _REACH * sigma


def _quadrature(sigma: np.ndarray, dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return radii, their probabilities, and the log of the radial integral, for each σ."""
    sigma = np.asarray(sigma, dtype=float)[..., None]
    low, high = _support(sigma, dimension)
    radii = low + (high - low) * (_NODES + 1) / 2
    log_density = _log_radial_density(radii, sigma, dimension)
    peak = log_density.max(axis=-1, keepdims=True)
    masses = np.exp(log_density - peak) * _WEIGHTS * (high - low) / 2
    total = masses.sum(axis=-1, keepdims=True)
    return radii, masses / total, (peak + np.log(total))[..., 0]


def log_normaliser(sigma: np.ndarray, dimension: int) -> np.ndarray:
    """Return log ζ(σ), where ζ is the normalising constant of a Gaussian in the ball.

    The Gaussian's density at distance d from its mean is exp(−d² / (2σ²)) / ζ(σ).
    """
    log_sphere = np.log(2) + dimension / 2 * np.log(np.pi) - gammaln(dimension / 2)
    return log_sphere + _quadrature(sigma, dimension)[2]


def mean_squared_distance(sigma: np.ndarray, dimension: int) -> np.ndarray:
    """Return E[d²]."""
    radii, probabilities, _ = _quadrature(sigma, dimension)
    return np.sum(probabilities * radii**2, axis=-1)


def sigma_for(mean_square: np.ndarray, dimension: int) -> np.ndarray:
    """Return the σ whose E[d²] is `mean_square`, which is its maximum-likelihood estimate.

    Newton's method runs on log E[d²] against log σ, a nearly straight line whose slope is
    Var[d²] / (σ² E[d²]).
    """
    root = np.sqrt(mean_square)
    sigma = np.sqrt(root * np.tanh(root) / dimension)
    for _ in range(_NEWTON_STEPS):
        radii, probabilities, _ = _quadrature(sigma, dimension)
        mean = np.sum(probabilities * radii**2, axis=-1)
        variance = np.sum(probabilities * (radii**2 - mean[..., None]) ** 2, axis=-1)
        step = np.log(mean_square / mean) * sigma**2 * mean / variance
        sigma = sigma * np.exp(step)
        if np.max(np.abs(step)) < 1e-7:
            break
    return sigma


def sample_radii(sigma: float, dimension: int, count: int, random: Generator) -> np.ndarray:
    """Draw distances from the mean, by inverting their distribution on a fine grid."""
    low, high = _support(np.asarray(sigma), dimension)
    grid = np.linspace(low, high, 4097)
    log_density = _log_radial_density((grid[1:] + grid[:-1]) / 2, np.asarray(sigma), dimension)
    cumulative = np.concatenate([[0], np.cumsum(np.exp(log_density - log_density.max()))])
    return np.interp(random.random(count) * cumulative[-1], cumulative, grid)
