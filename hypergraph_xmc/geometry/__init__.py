"""The Poincaré ball and its Euclidean counterpart.

The public functions are those of the Poincaré ball of curvature −1. They take NumPy arrays whose
last axis holds the coordinates, and a point must have a length below 1. In the formulas, ⊕ is
`mobius_add`, and λ(x) = 2 / (1 − |x|²) is the factor by which the ball stretches lengths at x.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
