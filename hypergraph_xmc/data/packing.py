"""Making exactly k communities of a graph that has several components.

Small components must not use up k. So where k is too small to give each its own community, the
large ones are split as if they were alone, and the small ones join the largest community, which
they change the least.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from hypergraph_xmc.data.partitions import are_divided, of_groups, renumbered

# A component deserves a community if it has this share of the size of a split one's pieces.
_DESERVING_SHARE = 0.75


def splits_for(
    count: int, pieces_after: Callable[[int], np.ndarray], usual: int, finest: int
) -> int:
    """Return how many merges of a forest to undo for `count` communities.

    Args:
        count: The number of communities.
        pieces_after: Returns the partition after so many merges are undone.
        usual: From this many communities on, every component gets its own.
        finest: The most communities that the edges support.
    """
    components = pieces_after(0)
    roots = int(components.max()) + 1
    if roots == 1 or count >= max(usual, roots + 1):
        return count - roots

    def overflows(splits: int) -> bool:
        pieces = pieces_after(splits)
        sizes, is_split = np.bincount(pieces), _is_split(pieces, components)
        return bool(np.sum(is_split | (sizes > _DESERVING_SHARE * sizes[is_split].mean())) > count)

    most = min(count - 1, finest - roots if finest > roots else len(components) - roots)
    return max(bisect_left(range(1, most + 1), True, key=overflows), count - roots)


def has_room(pieces: np.ndarray, components: np.ndarray, count: int) -> np.ndarray:
    """Tell for each node whether its piece is one of the `count` that become communities."""
    firsts = of_groups(np.arange(len(pieces))[::-1], pieces[::-1])
    order = np.lexsort((firsts, -np.bincount(pieces), ~_is_split(pieces, components)))
    return (np.argsort(order) < count)[pieces]


def packed(pieces: np.ndarray, components: np.ndarray, count: int) -> np.ndarray:
    """Return `count` communities, of which the largest takes the components that have no room."""
    is_kept = has_room(pieces, components, count)
    kept = pieces[is_kept]
    return renumbered(np.where(is_kept, pieces, np.bincount(kept).argmax()))


def _is_split(pieces: np.ndarray, components: np.ndarray) -> np.ndarray:
    return of_groups(are_divided(components, pieces), pieces)
