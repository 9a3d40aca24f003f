"""Random numbers that depend on the seed alone, never on threads or timing."""

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.runtime.checks import check_integer

RandomState = int | np.random.RandomState | Generator | None


def generator(random_state: RandomState) -> Generator:
    """Turn scikit-learn's `random_state` into a generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, Generator):
        check_integer("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def task_seeds(random: Generator, count: int) -> np.ndarray:
    """Draw one seed per task, before any task starts."""
    return random.integers(2**64, size=count, dtype=np.uint64)
