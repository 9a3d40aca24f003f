"""Building the hierarchy around the chosen communities, and scoring each of its levels."""

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import adopted, translated
from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.communities.merge_trees import CRISP, MergeTrees
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hierarchy import Hierarchy
from hypergraph_xmc.data.packing import packed
from hypergraph_xmc.data.partitions import (
    chosen,
    intersection,
    joined,
    of_groups,
    renumbered,
    united,
)
from hypergraph_xmc.parallel.pool import Pool

Partitions = list[np.ndarray]

_MOST_LEVELS = 6
_LEAST_SHARE_FOR_FAMILY = 0.01
# Two cuts are both worth showing if one has this many times the communities of the other.
_SPACING = 1.5
# A level beyond the fine communities needs this many times their splits, or their modularity.
_FINER = 1.05
# A piece with less than this share of its community is a crumb, which joins a neighbour.
_CRUMB = 0.25
# To become a level, a cut needs the first share of the best merit. It needs the second share if the
# fine communities are many and form no larger groups.
_WORTHY, _OUTSTANDING, _FEW_SPLITS = 0.6, 0.95, 5


def hierarchy_of(trees: MergeTrees, choice: Choice, linked: np.ndarray) -> Hierarchy:
    """Return the hierarchy whose default level is the choice."""
    network = trees.ensemble.network
    candidates = _candidates(trees, int(choice.groups.max()) + 1 - trees.roots)
    finer = _finer_levels(trees, choice.groups, candidates)
    # If components already share a community, a coarser level would have to separate them again.
    is_packed = choice.communities <= choice.groups.max()
    coarser = [] if is_packed else _coarser_levels(trees, choice.groups, candidates[::-1])
    levels = [*coarser[::-1], choice.groups, *finer]
    merges = merge_tree(
        network, trees.coordinates, np.arange(network.size), levels[::-1], trees.pool
    )
    roots = joined(network.size, merges)
    splits = [int(labels.max() - roots.max()) for labels in levels]
    levels[len(coarser)] = packed(choice.groups, roots, choice.communities)
    whole = [Description(network, 0 * roots, labels) for labels in levels]
    others = (trees.alternatives(max(0, count)) for count in splits)
    return Hierarchy(
        merges=np.flatnonzero(linked)[merges].astype(np.int32),
        linked=linked,
        roots=int(roots.max()) + 1,
        levels=tuple(int(labels.max()) + 1 for labels in levels),
        splits=tuple(splits),
        default=len(coarser) + 1,
        rule=choice.rule,
        modularities=np.concatenate([one.modularity for one in whole]),
        savings=np.concatenate([one.saving for one in whole]) / (np.log(2) * network.size),
        stabilities=np.array([trees.stability(*pair) for pair in zip(levels, others, strict=True)]),
    )


def hierarchy_around(
    labels: np.ndarray, graph: Graph, embedding: Embedding, random: Generator, pool: Pool
) -> tuple[Hierarchy, bool]:
    """Return the hierarchy of given communities, and whether the graph has significant ones."""
    trees = MergeTrees.of_points(graph, embedding, labels >= 0, random, pool)
    saved = Choice.of(renumbered(labels[labels >= 0]), "These are the saved communities.")
    return hierarchy_of(trees, saved, labels >= 0), trees.ensemble.significant


def _candidates(trees: MergeTrees, own: int) -> Partitions:
    """Return candidates for levels other than the chosen cut of `own` splits, coarsest first."""
    ensemble = trees.ensemble
    if not trees.fine_splits:
        return []
    found = {trees.fine_splits: ensemble.fine}
    if not ensemble.is_faint:
        finest, *others = trees.subdivisions
        splits = int(finest.max()) + 1 - trees.roots
        is_sound = not trees.is_crisp or trees.stability(finest, others) >= CRISP
        if is_sound and splits >= _FINER * trees.fine_splits:
            found[splits] = finest
    if _modularity_sees_more(trees, max(found)):
        found[int(ensemble.modular.max()) + 1 - trees.roots] = ensemble.modular
    found = {splits: labels for splits, labels in found.items() if splits != own}
    is_expected = trees.fine_splits <= _FEW_SPLITS or trees.is_arranged
    merits = trees.merits if is_expected or not ensemble.network.is_large else {}
    least = (_WORTHY if is_expected else _OUTSTANDING) * max(merits.values(), default=0)
    for splits in sorted(merits, key=merits.__getitem__, reverse=True):
        ratios = np.log((splits + 1) / (np.array([max(own, 0), *found]) + 1))
        is_apart = np.abs(ratios).min() >= np.log(_SPACING) - 1e-9
        if is_apart and merits[splits] >= least and len(found) + 1 < _MOST_LEVELS:
            found[splits] = trees.consensus(splits)
    return [found[splits] for splits in sorted(found)]


def _modularity_sees_more(trees: MergeTrees, splits: int) -> bool:
    """Tell whether maximising modularity gives clearly more communities, and a higher score.

    In a small graph, the description length has too few edges to support all the groups that users
    expect from Leiden, so those groups are offered as a level.
    """
    network, components, fine = trees.ensemble[:3]
    own, other = (
        Description(network, components, labels) for labels in (fine, trees.ensemble.modular)
    )
    is_better = other.modularity @ other.volume >= _FINER * own.modularity @ own.volume
    return bool(is_better and other.counts.sum() - trees.roots + 1 >= _SPACING * (splits + 1))


def _finer_levels(trees: MergeTrees, start: np.ndarray, candidates: Partitions) -> Partitions:
    levels = [start]
    for labels in candidates:
        if labels.max() > start.max():
            inner = _inside(trees, labels, levels[-1])
            if inner.max() > levels[-1].max():
                levels.append(inner)
    return levels[1:]


def _coarser_levels(trees: MergeTrees, start: np.ndarray, candidates: Partitions) -> Partitions:
    levels = [start]
    for labels in candidates:
        if labels.max() < start.max():
            outer = _around(trees, levels[-1], labels)
            if trees.roots <= outer.max() < levels[-1].max():
                levels.append(outer)
    return levels[1:]


def _inside(trees: MergeTrees, labels: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Nest a partition within a coarser one. Small cut-off pieces join their neighbours."""
    network = trees.ensemble.network
    inner = network.pieces(intersection(labels, outer))
    if inner.max() == labels.max():
        return inner
    sizes, pieces, network = np.bincount(inner), np.arange(inner.max() + 1), network.within(outer)
    is_crumb = sizes < _CRUMB * np.bincount(labels)[of_groups(labels, inner)]
    hosts = adopted(network.contracted(inner).adjacency, np.where(is_crumb, -1, pieces))
    return network.pieces(chosen(hosts[inner] >= 0, hosts[inner], outer))


def _around(trees: MergeTrees, inner: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Adjust `labels` so that it keeps each community of the finer partition `inner` whole."""
    return united(trees.ensemble.network.pieces(translated(labels, inner)[0]), inner)


def family_order(labels: np.ndarray, levels: Partitions) -> np.ndarray:
    """Return an order of the large communities in which those of one family are adjacent.

    A family is a set of communities that share a community at a coarser level. The order is empty
    if there are no families.
    """
    sizes = np.bincount(labels + 1)[1:]
    large = np.flatnonzero(sizes)[: np.sum(sizes >= _LEAST_SHARE_FOR_FAMILY * sizes.sum())]
    members = of_groups(np.arange(len(labels)), labels + 1)[1 + large]
    keys = []
    for level in levels:
        # A family is identified by its largest community, which new nodes do not change.
        _, firsts, families = np.unique(level[members], return_index=True, return_inverse=True)
        keys += [firsts[families]] * (1 < len(firsts) < len(members))
    return np.lexsort(keys[::-1]) if keys else np.empty(0, int)
