"""The settings of training on walks, and the defaults that follow from a graph's shape."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.geometry.barycenters import indicator
from hypergraph_xmc.runtime.errors import InputError, check_choice
from hypergraph_xmc.sampling.walks import pairs_per_walk

# What each engine offers; the first is its default.
OPTIMIZERS = {"numba": ("projected",), "torch": ("rsgd", "projected", "adam", "amsgrad")}

_SHORTEST_WINDOW, _LONGEST_WINDOW = 2, 30
_REMEMBERED_MODES = 10
_PROBES = 4
_PAIRS_PER_NODE = 2500
_FEWEST_PAIRS = 4_000_000
_MOST_WALKS = 500


@dataclass(frozen=True)
class WalkSettings:
    """Checked settings with every default filled in. `WalkEmbedding` documents them."""

    dimension: int
    geometry: str
    curvature: float
    num_walks: int
    walk_length: int
    window: int
    negatives: int
    learning_rate: float
    first_order_weight: float
    second_order_weight: float
    engine: str
    optimizer: str

    @property
    def scale(self) -> float:
        """The factor on the distances of the unit ball."""
        return 1 / math.sqrt(self.curvature) if self.geometry == "poincare" else 1.0


def checked_engine(engine: str, optimizer: str | None, device: str | None) -> tuple[str, str]:
    """Return the engine and its optimiser, if they and the device go together."""
    offered = OPTIMIZERS[check_choice("engine", engine, OPTIMIZERS)]
    optimizer = check_choice("optimizer", optimizer or offered[0], OPTIMIZERS["torch"])
    if optimizer not in offered or (engine == "numba" and device not in (None, "cpu")):
        raise InputError(
            "The numba engine has only projected steps on the CPU. Add --engine torch."
        )
    return engine, optimizer


def default_window(adjacency: sparse.csr_array, random: np.random.Generator) -> int:
    """Return about the number of steps for which a walk remembers where it began.

    Pairs further apart are noise. After t steps, Σ λ²ᵗ over the eigenvalues of the walk counts
    the directions still remembered; random probes estimate it. Each component's own λ = 1 is
    taken out, since it says nothing about the window.
    """
    roots = np.sqrt(adjacency.sum(axis=1))[:, None]
    count, labels = connected_components(adjacency, connection="strong")
    components = indicator(labels, count)
    probes = random.standard_normal((len(roots), _PROBES))
    probes -= roots * ((components @ (roots * probes)) / (components @ roots**2))[labels]
    for steps in range(1, _LONGEST_WINDOW):
        probes = adjacency @ (probes / roots) / roots
        if np.sum(probes**2) / _PROBES < _REMEMBERED_MODES:
            return max(_SHORTEST_WINDOW, steps)
    return _LONGEST_WINDOW


def default_num_walks(adjacency: sparse.csr_array, walk_length: int, window: int) -> int:
    """Return enough walks for a number of pairs per node that grows with the root of the degree."""
    nodes = adjacency.shape[0]
    pairs = max(_PAIRS_PER_NODE * math.sqrt(adjacency.nnz / nodes), _FEWEST_PAIRS / nodes)
    return min(
        math.ceil(pairs / pairs_per_walk(walk_length, window)),
        _MOST_WALKS * 80 // min(80, walk_length),
    )


def default_learning_rate(dimension: int, optimizer: str) -> float:
    """Return a larger rate for few dimensions, where groups must jump over each other.

    Adam's step does not grow with the number of pairs in a batch, so it needs that rate throughout.
    """
    return 0.1 if optimizer in ("adam", "amsgrad") else max(0.025, 0.2 / max(dimension, 2))


def default_curvature(dimension: int) -> float:
    """Return a stronger curvature for few dimensions, which makes room for more communities."""
    return max(1.0, 8 / max(dimension, 2))
