"""`Confusions`: the pairs of labels that a classifier takes for each other."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.names import Names


class Confusions(NamedTuple):
    """Pairs of positions in `names`, and how much each pair overlaps, from 0 to 1."""

    names: Names
    pairs: np.ndarray
    overlaps: np.ndarray
