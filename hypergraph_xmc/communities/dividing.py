"""Working on part of a graph: dividing one community further, and leaving out small components."""

import numpy as np
from numpy.random import Generator
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.communities.choosing import consensus_at, labels_of
from hypergraph_xmc.communities.ensemble import Ensemble
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.merge_trees import with_merge_trees
from hypergraph_xmc.communities.verdict import verdict_of
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hierarchy import check_count
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.packing import packed
from hypergraph_xmc.data.partitions import by_size, renumbered
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError, warn


def divided(
    labels: np.ndarray,
    next_id: int,
    within: int,
    parts: np.ndarray | int | None,
    graph: Graph,
    embedding: Embedding,
    random: Generator,
    pool: Pool,
) -> tuple[np.ndarray, np.ndarray]:
    """Divide the community `within`. Its largest part keeps the id, and the others get new ones.

    `parts` is a partition to follow, or the number of parts, or None to have it chosen. Returns the
    communities, numbered without gaps, and their ids.
    """
    members = np.flatnonzero(labels == check_integer("within", within, 0))
    if not len(members):
        raise InputError(f"There is no community {within}.")
    if isinstance(parts, np.ndarray):
        own = renumbered(parts[members])
    else:
        inner = graph.subgraph(members)
        if not inner.linked.any():
            raise InputError(f"Community {within} has no edge inside it, so it cannot be divided.")
        members = members[inner.linked]
        coordinates = embedding.space.to_tangent(embedding.points[members])
        own = _parts_of(Linked.of(inner), coordinates, parts, random, pool)
    own, labels = by_size(own), labels.copy()
    labels[members] = np.where(own, next_id + own - 1, within)
    ids = np.unique(labels[labels >= 0])
    return np.where(labels < 0, -1, np.searchsorted(ids, labels)), ids


def _parts_of(
    linked: Linked, coordinates: np.ndarray, count: int | None, random: Generator, pool: Pool
) -> np.ndarray:
    ladder = Ladder.of(Ensemble.of(linked, random, pool), random)
    ladder = with_merge_trees(ladder, coordinates, random, pool)
    verdict = verdict_of(ladder, random, pool)
    if not verdict.significant or verdict.continuum:
        warn("This community has no clear communities within it, so its parts are arbitrary.")
    best = next((one for one in ladder.ranked if one.fit.modularity > 1e-9), None)
    if count is None and best is not None:
        return labels_of(ladder, best, random)
    count = 2 if count is None else check_integer("The number of communities", count, 1)
    check_count(count, len(coordinates))
    groups = consensus_at(ladder, count, coordinates, random)
    return packed(groups, ladder.ensemble.components, count)


def without_small_components(graph: Graph, least: int) -> Graph:
    """Remove the edges of each component of fewer than `least` nodes, which so become isolated."""
    if least <= 2:
        return graph
    components = connected_components(graph.adjacency, directed=False)[1]
    is_kept = np.bincount(components)[components] >= least
    if not is_kept.any():
        raise InputError(
            f"No connected part of the graph has {least:,} nodes. Lower --min-size (min_size in "
            "Python)."
        )
    adjacency, hyperedges = graph.adjacency * is_kept[:, None], graph.hyperedges
    (adjacency := adjacency.tocsr()).eliminate_zeros()
    if hyperedges is not None:
        hyperedges = hyperedges[is_kept[hyperedges.indices[hyperedges.indptr[:-1]]]]
    return graph._with_checked_parts(adjacency=adjacency, hyperedges=hyperedges)
