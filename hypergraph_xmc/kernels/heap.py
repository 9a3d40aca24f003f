"""Keeping the k best (score, item) pairs in compiled code. Of equal scores, the lower item wins.

The pairs form a binary heap with the worst at its root. An empty place is (−∞, `NOTHING`).
"""

from typing import Any

import numpy as np

from hypergraph_xmc.kernels.jit import inline

NOTHING = 2**31 - 1


@inline
def clear(scores: np.ndarray, items: np.ndarray) -> None:
    """Empty every place."""
    for place in range(len(scores)):
        scores[place], items[place] = -np.inf, NOTHING


@inline
def _worse(score: float, item: int, other_score: float, other_item: int) -> bool:
    return (score < other_score) | ((score == other_score) & (item > other_item))


@inline
def _sink(
    scores: np.ndarray, items: np.ndarray, size: int, place: int, score: float, item: int
) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _worse(scores[child + 1], items[child + 1], scores[child], items[child])
        if not _worse(scores[child], items[child], score, item):
            break
        scores[place] = scores[child]
        items[place] = items[child]
        place = child
    scores[place], items[place] = score, item


@inline
def arrange(scores: np.ndarray, items: np.ndarray) -> None:
    """Turn pairs in any order into a heap."""
    for place in range(len(scores) // 2 - 1, -1, -1):
        _sink(scores, items, len(scores), place, scores[place], items[place])


@inline
def offer(scores: np.ndarray, items: np.ndarray, score: Any, item: Any) -> None:
    """Take the pair in, if it beats the worst one."""
    if _worse(scores[0], items[0], score, item):
        _sink(scores, items, len(scores), 0, score, item)


@inline
def sort_best_first(scores: np.ndarray, items: np.ndarray) -> None:
    """Turn the heap into a descending list."""
    for size in range(len(scores) - 1, 0, -1):
        score, item = scores[size], items[size]
        scores[size], items[size] = scores[0], items[0]
        _sink(scores, items, size, 0, score, item)
