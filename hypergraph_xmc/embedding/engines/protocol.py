"""The interface that training requires of an engine."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np

from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.embedding.settings import EmbeddingSettings
from hypergraph_xmc.geometry.batch import Space
from hypergraph_xmc.geometry.protocol import geometry_named

RowChoice: TypeAlias = slice | np.ndarray
Glimpse: TypeAlias = Callable[[], tuple[np.ndarray, np.ndarray]]
ALL = slice(None)


def scale_of(settings: EmbeddingSettings) -> float:
    """Return the factor on the distances of the unit ball."""
    return geometry_named(settings.geometry).scale_of(settings.curvature)


def space_of(settings: EmbeddingSettings, dimension: int) -> Space:
    """Return what compiled code needs to know of the geometry."""
    return Space(dimension, geometry_named(settings.geometry).CURVED, scale_of(settings))


class Engine(Protocol):
    """Holds a table of node points and one of context points, and descends on each loss."""

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        """Replace both tables."""

    def nodes(self, rows: RowChoice = ALL) -> np.ndarray:
        """Return a copy of the node points."""

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        """Return a copy of the context points."""

    def glimpse(self, nodes: np.ndarray, contexts: np.ndarray) -> Glimpse:
        """Take a snapshot of some rows of each table, and return a function that fetches it."""
        points = self.nodes(nodes), self.contexts(contexts)
        return lambda: points

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Return both tables exactly as they are, for a checkpoint."""

    def first_order(self, edges: Chunk, rate: float) -> None:
        """Take one step on O1 for each edge."""

    def second_order(self, pairs: Chunk, rate: float) -> None:
        """Take one step on O2 for each (node, context) pair."""

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        """Take one step on O3 for some rows; `pulls[i, k]` is the step size times wᵢₖ / σₖ²."""
