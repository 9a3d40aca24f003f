"""Random graphs of 1,000 nodes whose overlapping communities are known."""

from functools import partial

import numpy as np
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.data.graph import Truth

NODES = 1000


def power_law(least: float, most: float, exponent: float, count: int, random) -> np.ndarray:
    values = np.arange(least, most + 1)
    return random.choice(values, count, p=values**-exponent / np.sum(values**-exponent))


def memberships(overlap: float, each: int, outside: float, sizes: tuple, random) -> np.ndarray:
    """Give some nodes `each` communities, some none, and the others one."""
    counts = random.choice([each, 0, 1], NODES, p=[overlap, outside, 1 - overlap - outside])
    room = power_law(*sizes, 1.0, NODES, random)
    room = room[: np.searchsorted(room.cumsum(), counts.sum()) + 1]
    members = np.zeros((NODES, len(room)), bool)
    for node, count in enumerate(counts):
        members[node, random.choice(len(room), count, replace=False, p=room / room.sum())] = True
    return members


def paired(stubs: np.ndarray, random) -> np.ndarray:
    """Pair the nodes' stubs at random. A fraction of a stub is a whole one with that chance."""
    whole = (stubs + random.random(NODES)).astype(int)
    ends = random.permutation(np.repeat(np.arange(NODES), whole))
    return ends[: len(ends) // 2 * 2].reshape(-1, 2)


def graph_of(pairs: list[np.ndarray], members: np.ndarray) -> hx.Graph:
    ends = np.concatenate(pairs)
    ends = ends[ends[:, 0] != ends[:, 1]]
    edges = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), (NODES, NODES))
    return hx.Graph((edges + edges.T).sign(), truth=Truth(members))


def split_degrees(
    overlap: float, each: int, mixing: float, seed: int, outside: float = 0, least_degree: int = 10
) -> hx.Graph:
    """As in the LFR benchmark, a node divides its degree evenly among its communities.

    Unlike there, loops and repeated edges are dropped, and not rewired.
    """
    random = np.random.default_rng(seed)
    members = memberships(overlap, each, outside, (20, 100), random)
    degrees, counts = power_law(least_degree, 50, 2.0, NODES, random), members.sum(axis=1)
    inner = (1 - mixing) * degrees * (counts > 0)
    pairs = [paired(inner * column / counts.clip(1), random) for column in members.T]
    return graph_of([*pairs, paired(degrees - inner, random)], members)


def dense_overlaps(
    overlap: float, each: int, seed: int, outside: float = 0, sizes: tuple = (20, 100)
) -> hx.Graph:
    """As in the affiliation graph model, each community links pairs with its own chance."""
    random = np.random.default_rng(seed)
    members = memberships(overlap, each, outside, sizes, random)
    pairs = [random.integers(NODES, size=(3 * NODES // 2, 2))]
    for nodes in map(np.flatnonzero, members.T):
        chance = random.uniform(1, 2) / np.sqrt(len(nodes))
        pairs.append(nodes[np.argwhere(np.triu(random.random((len(nodes),) * 2) < chance))])
    return graph_of(pairs, members)


def noisy_weights(seed: int) -> hx.Graph:
    """The weights have a heavy tail, and say nothing of the communities."""
    graph = split_degrees(0.35, 2, 0.2, seed)
    edges = sparse.triu(graph.adjacency, format="csr")
    edges.data = np.random.default_rng(seed).lognormal(size=edges.nnz)
    return hx.Graph(edges + edges.T, truth=graph.truth)


PLANTED = {
    "Split, disjoint, mixing 0.1": partial(split_degrees, 0, 2, 0.1),
    "Split, disjoint, mixing 0.4": partial(split_degrees, 0, 2, 0.4),
    "Split, disjoint, mixing 0.2, sparse": partial(split_degrees, 0, 2, 0.2, least_degree=3),
    "Split, 10% in 2, mixing 0.1": partial(split_degrees, 0.1, 2, 0.1),
    "Split, 10% in 3, mixing 0.3": partial(split_degrees, 0.1, 3, 0.3),
    "Split, 35% in 2, mixing 0.2": partial(split_degrees, 0.35, 2, 0.2),
    "Split, 35% in 2, mixing 0.4": partial(split_degrees, 0.35, 2, 0.4),
    "Split, 35% in 3, mixing 0.2": partial(split_degrees, 0.35, 3, 0.2),
    "Split, 10% in 2, 15% in none": partial(split_degrees, 0.1, 2, 0.2, outside=0.15),
    "Split, 35% in 2, noisy weights": noisy_weights,
    "Dense, 1% in 2": partial(dense_overlaps, 0.01, 2),
    "Dense, 35% in 2": partial(dense_overlaps, 0.35, 2),
    "Dense, 60% in 3, large": partial(dense_overlaps, 0.6, 3, sizes=(100, 300)),
    "Dense, 35% in 2, 15% in none": partial(dense_overlaps, 0.35, 2, outside=0.15),
}
