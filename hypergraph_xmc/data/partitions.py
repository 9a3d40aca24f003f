"""Partitions, as one group number per node. Numbers run from 0 without gaps."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from hypergraph_xmc.kernels.jit import inline, kernel


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Number the groups from 0 without gaps, keeping their order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def one_hot(labels: np.ndarray, count: int) -> csr_array:
    """Return the groups × nodes matrix that has a 1 for each node whose label is not −1."""
    is_member = labels >= 0
    bounds = np.concatenate([[0], np.cumsum(is_member)])
    columns = np.ones(bounds[-1]), labels[is_member], bounds
    return csc_array(columns, shape=(count, len(labels))).tocsr()


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition in which nodes are together only if they are together in both."""
    cells = first.astype(np.int64) * (second.max() + 1) + second
    # Counting avoids a sort, but needs an array with a slot for every possible pair of groups.
    is_narrow = cells.min() >= 0 and cells.max() < 8 * len(cells)
    return renumbered(cells) if is_narrow else np.unique(cells, return_inverse=True)[1]


def chosen(where: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition that follows `first` where `where` is true, and `second` elsewhere."""
    return renumbered(np.where(where, first, first.max() + 1 + second))


def of_groups(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return for each group the value that its nodes share."""
    shared = np.empty(labels.max() + 1, values.dtype)
    shared[labels] = values
    return shared


def group_sums(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return for each group the sum of its nodes' rows."""
    labels = np.require(labels, np.int64, ["C", "W"])
    sums = np.zeros((labels.max(initial=-1) + 1, rows.shape[1]))
    _add_rows(np.require(rows, float, ["C", "W"]), labels, sums)
    return sums


@kernel
def _add_rows(rows: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for node, group in enumerate(labels):
        for column in range(rows.shape[1]):
            sums[group, column] += rows[node, column]


def are_divided(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Tell for each node whether its `outer` group holds several `inner` ones."""
    return (np.bincount(of_groups(outer, inner)) > 1)[outer]


def divides(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Tell whether `inner` has more groups, each within one of `outer`. Both may hold −1."""
    inner, outer = inner + 1, outer + 1
    is_finer = np.count_nonzero(np.bincount(inner)) > np.count_nonzero(np.bincount(outer))
    return bool(is_finer) and np.array_equal(of_groups(outer, inner)[inner], outer)


def joined(count: int, pairs: np.ndarray) -> np.ndarray:
    """Return the connected components of `count` nodes under the edges `pairs`."""
    heads = np.arange(count, dtype=np.int32)
    _join_pairs(np.ascontiguousarray(pairs, np.int64), heads)
    number_trees(heads)
    return heads


@inline
def root(heads: np.ndarray, node: int) -> int:
    """Return a node's root in the union-find forest `heads`, with path halving."""
    while heads[node] != node:
        heads[node] = heads[heads[node]]
        node = heads[node]
    return node


@inline
def unite(heads: np.ndarray, first: int, second: int) -> None:
    """Merge the union-find sets of two nodes. The root is always a set's lowest node."""
    first, second = root(heads, first), root(heads, second)
    heads[max(first, second)] = min(first, second)


@kernel
def _join_pairs(pairs: np.ndarray, heads: np.ndarray) -> None:
    for pair in range(len(pairs)):
        unite(heads, pairs[pair, 0], pairs[pair, 1])


@kernel
def number_trees(heads: np.ndarray) -> None:
    """Turn a union-find forest into group numbers in place, ordered by each group's first node."""
    count = 0
    for node, head in enumerate(heads):
        heads[node] = count if head == node else heads[head]
        count += head == node


def united(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the join of two partitions: nodes are together if they are together in either."""
    pairs = np.stack([first, first.max() + 1 + second], axis=1)
    return joined(int(pairs.max()) + 1, pairs)[first]


def by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber the groups by descending size. Ties go to the group with the earliest node."""
    firsts = of_groups(np.arange(len(labels))[::-1], labels[::-1])
    return np.argsort(np.lexsort((firsts, -np.bincount(labels))))[labels]


def leaders(labels: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Return the member of highest merit in each group."""
    best = np.full(labels.max() + 1, -np.inf)
    np.maximum.at(best, labels, merits.astype(float))
    members = np.flatnonzero(merits == best[labels])
    return of_groups(members, labels[members])
