"""Making exactly k communities of a graph that has several components.

Small components should not use up the k communities. If k is too small for every component to get
its own, the large components are split as if they were alone. The small ones are added to the
largest community, where they make the least difference.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from hypergraph_xmc.data.partitions import are_divided, of_groups, renumbered

# An unsplit component gets its own community if its size exceeds this share of the mean size of the
# pieces of the split components.
_LEAST_SIZE_SHARE = 0.75


def splits_for(
    count: int, pieces_after: Callable[[int], np.ndarray], usual: int, finest: int
) -> int:
    """Return how many merges of a forest to undo for `count` communities.

    Args:
        count: The number of communities.
        pieces_after: A function that returns the partition after a given number of merges are
            undone.
        usual: If `count` is at least this large, no two components share a community.
        finest: The most communities that the edges support.
    """
    components = pieces_after(0)
    roots = int(components.max()) + 1
    if roots == 1 or count >= max(usual, roots):
        return count - roots

    def overflows(splits: int) -> bool:
        pieces = pieces_after(splits)
        sizes, is_split = np.bincount(pieces), _is_split(pieces, components)
        return bool(np.sum(is_split | (sizes > _LEAST_SIZE_SHARE * sizes[is_split].mean())) > count)

    most = min(count - 1, finest - roots if finest > roots else len(components) - roots)
    return max(bisect_left(range(1, most + 1), True, key=overflows), count - roots)


def has_room(pieces: np.ndarray, components: np.ndarray, count: int) -> np.ndarray:
    """Tell for each node whether its piece is one of the `count` that become communities.

    The pieces of split components have priority, and then the larger pieces.
    """
    firsts = of_groups(np.arange(len(pieces))[::-1], pieces[::-1])
    order = np.lexsort((firsts, -np.bincount(pieces), ~_is_split(pieces, components)))
    return (np.argsort(order) < count)[pieces]


def packed(pieces: np.ndarray, components: np.ndarray, count: int) -> np.ndarray:
    """Return `count` communities. The components that are left over join the largest one."""
    is_kept = has_room(pieces, components, count)
    kept = pieces[is_kept]
    return renumbered(np.where(is_kept, pieces, np.bincount(kept).argmax()))


def _is_split(pieces: np.ndarray, components: np.ndarray) -> np.ndarray:
    return of_groups(are_divided(components, pieces), pieces)
