"""Building the hierarchy around the chosen communities, and scoring each of its levels."""

import numpy as np

from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import adopted, translated
from hypergraph_xmc.communities.description import Description
from hypergraph_xmc.communities.grove import CRISP, Grove
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.data.hierarchy import Hierarchy
from hypergraph_xmc.data.packing import packed
from hypergraph_xmc.data.partitions import chosen, intersection, joined, of_groups, united

Partitions = list[np.ndarray]

_MOST_LEVELS = 6
# Two cuts are both worth showing if one has this many times the communities of the other.
_SPACING = 1.5
# A level beyond the fine communities needs this many times their splits, or their modularity.
_FINER = 1.05
# A piece with less than this share of its community is a crumb, which joins a neighbour.
_CRUMB = 0.25
# To become a level, a cut needs the first share of the best merit. It needs the second share if the
# fine communities are many and form no larger groups.
_WORTHY, _OUTSTANDING, _FEW_SPLITS = 0.6, 0.95, 5


def hierarchy_of(grove: Grove, choice: Choice, linked: np.ndarray) -> Hierarchy:
    """Return the hierarchy whose default level is the choice."""
    network = grove.survey.network
    candidates = _candidates(grove, int(choice.groups.max()) + 1 - grove.roots)
    finer = _finer_levels(grove, choice.groups, candidates)
    # If components already share a community, a coarser level would have to separate them again.
    is_packed = choice.communities <= choice.groups.max()
    coarser = [] if is_packed else _coarser_levels(grove, choice.groups, candidates[::-1])
    levels = [*coarser[::-1], choice.groups, *finer]
    merges = merge_tree(
        network, grove.coordinates, np.arange(network.size), levels[::-1], grove.pool
    )
    roots = joined(network.size, merges)
    splits = [int(labels.max() - roots.max()) for labels in levels]
    levels[len(coarser)] = packed(choice.groups, roots, choice.communities)
    whole = [Description(network, 0 * roots, labels) for labels in levels]
    others = (grove.alternatives(max(0, count)) for count in splits)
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
        stabilities=np.array([grove.stability(*pair) for pair in zip(levels, others, strict=True)]),
    )


def _candidates(grove: Grove, own: int) -> Partitions:
    """Return candidates for levels other than the chosen cut of `own` splits, coarsest first."""
    survey = grove.survey
    if not grove.fine_splits:
        return []
    found = {grove.fine_splits: survey.fine}
    if not survey.is_faint:
        finest, *others = grove.subdivisions
        splits = int(finest.max()) + 1 - grove.roots
        is_sound = not grove.is_crisp or grove.stability(finest, others) >= CRISP
        if is_sound and splits >= _FINER * grove.fine_splits:
            found[splits] = finest
    if _modularity_sees_more(grove, max(found)):
        found[int(survey.modular.max()) + 1 - grove.roots] = survey.modular
    found = {splits: labels for splits, labels in found.items() if splits != own}
    is_expected = grove.fine_splits <= _FEW_SPLITS or grove.is_arranged
    merits = grove.merits if is_expected or not survey.network.is_large else {}
    least = (_WORTHY if is_expected else _OUTSTANDING) * max(merits.values(), default=0)
    for splits in sorted(merits, key=merits.__getitem__, reverse=True):
        ratios = np.log((splits + 1) / (np.array([max(own, 0), *found]) + 1))
        is_apart = np.abs(ratios).min() >= np.log(_SPACING) - 1e-9
        if is_apart and merits[splits] >= least and len(found) + 1 < _MOST_LEVELS:
            found[splits] = grove.consensus(splits)
    return [found[splits] for splits in sorted(found)]


def _modularity_sees_more(grove: Grove, splits: int) -> bool:
    """Tell whether maximising modularity gives clearly more communities, and a higher score.

    In a small graph, the description length has too few edges to support all the groups that users
    expect from Leiden, so those groups are offered as a level.
    """
    network, components, fine = grove.survey[:3]
    own, other = (
        Description(network, components, labels) for labels in (fine, grove.survey.modular)
    )
    is_better = other.modularity @ other.volume >= _FINER * own.modularity @ own.volume
    return bool(is_better and other.counts.sum() - grove.roots + 1 >= _SPACING * (splits + 1))


def _finer_levels(grove: Grove, start: np.ndarray, candidates: Partitions) -> Partitions:
    levels = [start]
    for labels in candidates:
        if labels.max() > start.max():
            inner = _inside(grove, labels, levels[-1])
            if inner.max() > levels[-1].max():
                levels.append(inner)
    return levels[1:]


def _coarser_levels(grove: Grove, start: np.ndarray, candidates: Partitions) -> Partitions:
    levels = [start]
    for labels in candidates:
        if labels.max() < start.max():
            outer = _around(grove, levels[-1], labels)
            if grove.roots <= outer.max() < levels[-1].max():
                levels.append(outer)
    return levels[1:]


def _inside(grove: Grove, labels: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Nest a partition within a coarser one. Small cut-off pieces join their neighbours."""
    network = grove.survey.network
    inner = network.pieces(intersection(labels, outer))
    if inner.max() == labels.max():
        return inner
    sizes, pieces, network = np.bincount(inner), np.arange(inner.max() + 1), network.within(outer)
    is_crumb = sizes < _CRUMB * np.bincount(labels)[of_groups(labels, inner)]
    hosts = adopted(network.contracted(inner).adjacency, np.where(is_crumb, -1, pieces))
    return network.pieces(chosen(hosts[inner] >= 0, hosts[inner], outer))


def _around(grove: Grove, inner: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Adjust `labels` so that it keeps each community of the finer partition `inner` whole."""
    return united(grove.survey.network.pieces(translated(labels, inner)[0]), inner)
