"""Copies of a text, which must be held out together."""

import numpy as np

from hypergraph_xmc.features.content import Content


def first_copies(content: Content | None, count: int) -> np.ndarray:
    """Return for each of `count` examples the first row that has the same text.

    A held-out text whose copy stays in training makes a model look far surer than it is. Rows of
    numbers stand for themselves, since unrelated examples often have equal features.

    Example:
        >>> first_copies(("tea", "wine", "tea"), 3).tolist()
        [0, 1, 0]
    """
    if not isinstance(content, tuple):
        return np.arange(count)
    first: dict[str, int] = {}
    return np.array([first.setdefault(text, row) for row, text in enumerate(content)])


def distinct_rows(firsts: np.ndarray) -> np.ndarray:
    """Return the rows that are not copies of earlier ones, given the result of `first_copies`."""
    return np.flatnonzero(firsts == np.arange(len(firsts)))
