"""The null models: random graphs and hypergraphs with the degrees of a given one."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import entries_where, entry_rows
from hypergraph_xmc.data.partitions import joined, of_groups

# After this many rounds, hardly an edge that could move is still in its place.
_SWAP_ROUNDS = 8


def rewired(linked: Linked, random: Generator) -> Linked:
    """Return a random graph with the same degrees and weights. A bipartite graph stays so.

    Each node keeps its numbers of arcs in, out and both ways. Signs are shuffled with the weights.
    """
    matrix, forward, repulsion = linked.adjacency, linked.forward, linked.repulsion
    if repulsion is not None:
        matrix, forward = csr_array(matrix - repulsion), None
    size, ends = matrix.shape[0], np.stack([entry_rows(matrix), matrix.indices], 1, dtype=np.int64)
    shares = np.full(len(ends), 0.5) if forward is None else forward
    is_arc = shares == 1
    is_listed = is_arc | ((shares > 0) & (ends[:, 0] < ends[:, 1]))
    ends, kinds = ends[is_listed], is_arc[is_listed].astype(np.int8)
    if (sides := _sides(ends, size)) is not None:
        ends = np.where(sides[ends[:, :1]] & (kinds[:, None] == 0), ends[:, ::-1], ends)
        kinds = 1 + kinds * (1 + sides[ends[:, 0]])
    order = np.lexsort((random.random(len(ends)), kinds))
    weights, shares = matrix.data[is_listed][order], shares[is_listed][order]
    ends = _swapped(ends[np.argsort(kinds, kind="stable")], kinds[order], size, random)
    parts = np.append(weights * shares, weights * (1 - shares))
    arcs = csr_array((parts, np.concatenate([ends, ends[:, ::-1]]).T), matrix.shape)
    edges = entries_where(arcs, arcs.data > 0), entries_where(-arcs, arcs.data < 0)
    return Linked.of_edges(*edges, directed=forward is not None)


def random_hyperedges(hyperedges: csr_array, random: Generator) -> csr_array:
    """Return random hyperedges of the same sizes and weights. Each node is in as many as before."""
    count, size = hyperedges.shape
    ends = np.stack([entry_rows(hyperedges), count + hyperedges.indices], axis=1).astype(np.int64)
    rows, nodes = _swapped(ends, np.ones(len(ends), np.int8), count + size, random).T
    weights = hyperedges.data[hyperedges.indptr[rows]]
    return csr_array((weights, (rows, nodes - count)), hyperedges.shape)


def _swapped(ends: np.ndarray, kinds: np.ndarray, size: int, random: Generator) -> np.ndarray:
    """In each round all edges pair up and swap ends (Maslov and Sneppen, 2002).

    Only edges of one kind swap, and `kinds` is sorted. Those of kind 0 may also turn round.
    No swap makes a loop or a double edge, and the result has no more components than the graph.
    """
    paired, components = len(ends) // 2 * 2, joined(size, ends).max() + 1
    free, are_alike = np.sum(kinds == 0), kinds[:paired:2] == kinds[1:paired:2]
    for _ in range(_SWAP_ROUNDS):
        order = random.permutation(len(ends))
        ends = ends[order[np.argsort(kinds[order], kind="stable")]]
        ends[:free] = random.permuted(ends[:free], axis=1)
        pairs = ends[:paired].reshape(-1, 2, 2)
        swapped = np.stack([pairs[:, :, 0], pairs[:, ::-1, 1]], axis=2)
        both = np.concatenate([swapped.reshape(-1, 2), ends])
        keys = np.minimum(*both.T) * size + np.maximum(*both.T)
        _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_new = (counts[places[:paired]] == 1) & (both[:paired, 0] != both[:paired, 1])
        allowed = is_new[::2] & is_new[1::2] & are_alike
        pairs[allowed] = swapped[allowed]
    _reconnect(ends, size, components)
    return ends


def _reconnect(ends: np.ndarray, size: int, components: int) -> None:
    """Leave at most so many components, by swaps with edges that the largest one can spare.

    A sparse graph that falls apart has a denser core, and so a lower modularity, than a connected
    one. Without this, every tree would seem to have communities.
    """
    numbers, pieces = np.arange(len(ends)), joined(size, ends)[ends[:, 0]]
    main = np.bincount(pieces).argmax()
    is_spare = pieces == main
    forest = minimum_spanning_tree(csr_array((numbers + 1, ends.T), (size, size)))
    is_spare[forest.data.astype(int) - 1] = False
    loose = np.delete(of_groups(numbers, pieces), main)
    loose = loose[: np.clip(len(loose) + 1 - components, 0, is_spare.sum())]
    spare = numbers[is_spare][: len(loose)]
    ends[loose, 1], ends[spare, 1] = ends[spare, 1], ends[loose, 1]


def _sides(ends: np.ndarray, size: int) -> np.ndarray | None:
    """Return each node's side if the graph is bipartite, or else None.

    A graph is bipartite exactly if its double cover falls into two separate copies.
    """
    copies = joined(2 * size, np.concatenate([np.add(ends, (0, size)), np.add(ends, (size, 0))]))
    return copies[:size] > copies[size:] if np.all(copies[:size] != copies[size:]) else None
