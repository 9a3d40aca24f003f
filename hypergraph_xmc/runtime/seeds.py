"""Random numbers that depend on the seed alone, never on threads or timing."""

import numpy as np

from hypergraph_xmc.runtime.errors import check_integer
from hypergraph_xmc.runtime.jit import inline

RandomState = int | np.random.RandomState | np.random.Generator | None


def generator(random_state: RandomState) -> np.random.Generator:
    """Turn scikit-learn's `random_state` into a generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_integer("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def task_seeds(random: np.random.Generator, count: int) -> np.ndarray:
    """Draw one seed per task, before any task starts."""
    return random.integers(2**64, size=count, dtype=np.uint64)


@inline
def random_bits(seed: np.uint64, position: int) -> np.uint64:
    """Return the 64 bits at `position` of the SplitMix64 stream (Steele et al., 2014)."""
    bits = seed + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: np.uint64, bound: int) -> np.int64:
    """Map the high half of `bits` to 0, …, bound − 1."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@inline
def fraction(bits: np.uint64) -> np.float32:
    """Map the low 24 bits to [0, 1), independently of `below`."""
    return np.float32(np.int32(bits & np.uint64(0xFFFFFF))) * np.float32(2.0**-24)
