"""What training asks of an engine."""

from typing import Protocol, TypeAlias

import numpy as np

from hypergraph_xmc.sampling.schedule import BucketedPairs

Selection: TypeAlias = slice | np.ndarray
ALL = slice(None)


class Engine(Protocol):
    """Holds a table of node points and one of context points, and descends on each loss."""

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        """Replace both tables."""

    def nodes(self, rows: Selection = ALL) -> np.ndarray:
        """Return a copy of the node points."""

    def contexts(self, rows: Selection = ALL) -> np.ndarray:
        """Return a copy of the context points."""

    def first_order(self, edges: BucketedPairs, rate: float) -> None:
        """Take one step on O1 for each edge."""

    def second_order(self, pairs: BucketedPairs, rate: float) -> None:
        """Take one step on O2 for each (node, context) pair."""

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        """Take one step on O3 for some rows; `pulls[i, k]` is the step size times wᵢₖ / σₖ²."""
