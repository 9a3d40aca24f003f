"""The β of the hyperbolic random graph that has a graph's degrees and its clustering.

The likeliest β for a fitted map is too high, since the angles were chosen to suit the edges. So, as
in Mercator (García-Pérez et al., 2019), this is the β at which the model closes as many triangles
as the graph does. It needs no angles.
"""

import numpy as np
import scipy
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.maps.circle import log_chords

# At β = 1 and below, most edges are long, and a large graph has no triangles.
LEAST_BETA, MOST_BETA = 1.1, 10.0
_WEDGES = 20_000
# Degrees within this factor of each other share a reach.
_CLASS_WIDTH = 1.2
_STEPS, _DAMPING = 30, 0.6
# The gaps in turns, and the logarithms of products of reaches, at which the model is tabulated.
_GAPS = np.geomspace(1e-10, 0.5, 160)
_PRODUCTS = np.linspace(-22, 6, 113)


def clustering_beta(adjacency: csr_array, random: Generator) -> float:
    """Fit β to a graph that has no isolated node."""
    degrees, wedges = np.diff(adjacency.indptr), _wedges(adjacency, random)
    if not wedges.size or not (observed := np.mean(adjacency[wedges[1], wedges[2]] != 0)):
        return LEAST_BETA
    classes = np.unique(np.log(degrees) // np.log(_CLASS_WIDTH), return_inverse=True)[1]
    counts = np.bincount(classes)
    means, ends = np.bincount(classes, degrees) / counts, classes[wedges]
    draws, sides = random.random((2, _WEDGES)), random.choice([-1, 1], _WEDGES)

    def excess(beta: float) -> float:
        shares = _shares_within(beta)
        own, left, right = _reaches(means, counts, shares[:, -1])[ends]
        gaps = _drawn_gaps(shares, own + left, draws[0])
        gaps += sides * _drawn_gaps(shares, own + right, draws[1])
        return float(expit(beta * (left + right - log_chords(gaps))).mean() - observed)

    if excess(LEAST_BETA) >= 0:
        return LEAST_BETA
    if excess(MOST_BETA) <= 0:
        return MOST_BETA
    return float(scipy.optimize.brentq(excess, LEAST_BETA, MOST_BETA, rtol=0.01))


def _wedges(adjacency: csr_array, random: Generator) -> np.ndarray:
    """Draw nodes, each with two different neighbours, as three rows."""
    degrees = np.diff(adjacency.indptr)
    if not len(middles := np.flatnonzero(degrees > 1)):
        return np.empty((3, 0), int)
    middles = random.choice(middles, _WEDGES)
    first = random.integers(degrees[middles])
    second = (first + random.integers(1, degrees[middles])) % degrees[middles]
    return np.vstack([middles, adjacency.indices[adjacency.indptr[middles] + [first, second]]])


def _shares_within(beta: float) -> np.ndarray:
    """Tabulate the chance that two nodes link and lie within a gap, by `_PRODUCTS` and `_GAPS`."""
    middles = _GAPS * np.sqrt(_GAPS[0] / _GAPS[1])
    chances = expit(beta * (_PRODUCTS[:, None] - log_chords(middles)))
    return 2 * np.cumsum(chances * np.diff(_GAPS, prepend=0), axis=1)


def _reaches(degrees: np.ndarray, counts: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Solve for the log reaches at which each class of nodes expects its degree."""
    reaches = np.log(degrees / np.sqrt(4 * degrees @ counts))
    others = counts - np.eye(len(counts))
    for _ in range(_STEPS):
        pairs = np.exp(np.interp(reaches[:, None] + reaches, _PRODUCTS, np.log(chances)))
        reaches += _DAMPING * np.log(degrees / np.sum(pairs * others, axis=1))
    return reaches


def _drawn_gaps(shares: np.ndarray, products: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Turn uniform draws into the gaps of edges whose ends have these products of reaches."""
    rows = np.interp(products, _PRODUCTS, np.arange(len(_PRODUCTS))).round()
    steps = np.arange(len(shares))[:, None] + shares / shares[:, -1:]
    return np.interp(rows + draws, steps.ravel(), np.tile(_GAPS, len(shares)))
