"""Measures of quality.

The measures of a classifier take the truth first, as a 0/1 matrix of examples × labels. Those with
a `k` compare it with a `Ranking`, and the F1 scores and the Hamming loss with another such matrix.
The measures of communities take the known classes or the `Graph` first, and then each node's
community. Those of an embedding take the `Graph` first, and then the points.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
