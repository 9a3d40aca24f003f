"""Either geometry in two dimensions, for compiled code. Points are complex numbers."""

import math

from hypergraph_xmc.kernels.jit import inline


@inline
def towards(x: complex, y: complex, curved: bool) -> tuple[complex, float]:
    """Return the direction from x to y, and their distance."""
    turn = 1 - x * y.conjugate() if curved else 1 + 0j
    direction = (y - x) * turn
    length = math.sqrt(direction.real**2 + direction.imag**2) + 1e-30
    gap = length / (turn.real**2 + turn.imag**2)
    distance = math.log((1 + gap) / max(1 - gap, 1e-12)) if curved else gap
    return direction * (1 / length), distance


@inline
def moved(x: complex, step: complex, curved: bool) -> complex:
    """Return x after a step, which in the disk is shortened so that it cannot pass the rim."""
    if not curved:
        return x + step
    step *= 0.5 / math.sqrt(1 + 0.25 * (step.real**2 + step.imag**2))
    return (x + step) / (1 + x.conjugate() * step)
