"""Partitions, as one group number per node. Numbers run from 0 without gaps."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Number the groups from 0 without gaps, keeping their order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def met(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition that keeps two nodes together only where both of these do."""
    return np.unique(first.astype(np.int64) * (second.max() + 1) + second, return_inverse=True)[1]


def chosen(where: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition that follows `first` at some nodes, and `second` at the others."""
    return renumbered(np.where(where, first, first.max() + 1 + second))


def of_groups(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return for each group the value that its nodes share."""
    shared = np.empty(labels.max() + 1, values.dtype)
    shared[labels] = values
    return shared


def are_divided(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Tell for each node whether its `outer` group holds several `inner` ones."""
    return (np.bincount(of_groups(outer, inner)) > 1)[outer]


def joined(count: int, pairs: np.ndarray) -> np.ndarray:
    """Return the partition of `count` nodes in which each of the pairs is together."""
    links = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), (count, count))
    return connected_components(links, directed=False)[1]


def united(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition that keeps two nodes together wherever either of these does."""
    pairs = np.stack([first, first.max() + 1 + second], axis=1)
    return joined(int(pairs.max()) + 1, pairs)[first]


def by_size(labels: np.ndarray) -> np.ndarray:
    """Number the groups from the largest. Of equal ones, that with the earlier node comes first."""
    firsts = of_groups(np.arange(len(labels))[::-1], labels[::-1])
    return np.argsort(np.lexsort((firsts, -np.bincount(labels))))[labels]


def leaders(labels: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Return the member of highest merit in each group."""
    return np.lexsort((merits, labels))[np.cumsum(np.bincount(labels)) - 1]
