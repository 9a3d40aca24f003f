"""Building the hierarchy around the chosen communities, and scoring each of its levels."""

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.choosing import BY_SUPPORT, BY_TIE, Choice, labels_of
from hypergraph_xmc.communities.consensus import adopted, agreements, translated
from hypergraph_xmc.communities.ladder import TIE, WORTHY, Candidate, Ladder
from hypergraph_xmc.communities.merge_trees import ladder_of_model
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.communities.verdict import Verdict, verdict_of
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
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.planted import PlantedPartition

Partitions = list[np.ndarray]

# A table of more levels is hard to read. So are levels whose counts differ by less than this
# factor, or that agree more than this.
_MOST_LEVELS, _SPACING, _ALIKE = 6, 1.5, 0.9
# A piece with less than this share of its community is a crumb, which joins a neighbour.
_CRUMB = 0.25
# Smaller communities are too hard to see for their colours to matter.
_LEAST_SHARE_FOR_FAMILY = 0.01


def hierarchy_of(
    ladder: Ladder,
    choice: Choice,
    verdict: Verdict,
    coordinates: np.ndarray,
    linked: np.ndarray,
    random: Generator,
    pool: Pool,
) -> Hierarchy:
    """Return the hierarchy that has the choice among its levels."""
    network, own = ladder.ensemble.network, int(choice.groups.max()) + 1
    others = _other_levels(ladder, choice.groups) if verdict.significant else []
    levels, place = [choice.groups], 0
    for one in sorted(others, key=lambda one: abs(one.communities - own)):
        labels = labels_of(ladder, one, random)
        if one.communities > own:
            inner = _inside(network, labels, levels[-1])
            levels += [inner] * bool(inner.max() > levels[-1].max())
        # If components already share a community, a coarser level would separate them again.
        elif choice.communities == own:
            outer = _around(network, levels[0], labels)
            if 0 < outer.max() < levels[0].max():
                levels, place = [outer, *levels], place + 1
    merges = merge_tree(network, coordinates, np.arange(network.size), levels[::-1], pool)
    roots = joined(network.size, merges)
    splits = [int(labels.max() - roots.max()) for labels in levels]
    levels[place] = packed(choice.groups, roots, choice.communities)
    fits, supports = [PlantedPartition.of(network, one) for one in levels], ladder.supports(levels)
    rule, best = choice.rule, int(supports.argmax())
    # Nesting changes the levels a little, so the reason is checked against what users will see.
    if rule.startswith(BY_SUPPORT) and best != place:
        if supports[place] + TIE >= supports[best] and fits[place].saving > fits[best].saving:
            rule = rule.replace(BY_SUPPORT, BY_TIE)
        else:
            place = best
    return Hierarchy(
        merges=np.flatnonzero(linked)[merges].astype(np.int32),
        linked=linked,
        roots=int(roots.max()) + 1,
        levels=tuple(int(labels.max()) + 1 for labels in levels),
        splits=tuple(splits),
        default=1 + place,
        rule=rule,
        modularities=np.array([fit.modularity for fit in fits]),
        savings=np.array([fit.saving for fit in fits]) / (np.log(2) * network.size),
        stabilities=np.array([ladder.nearest_rung(labels)[1] for labels in levels]),
        supports=supports,
    )


def hierarchy_around(
    labels: np.ndarray, graph: Graph, embedding: Embedding, random: Generator, pool: Pool
) -> tuple[Hierarchy, Verdict]:
    """Return the hierarchy of given communities, and the verdict on the graph."""
    ladder, coordinates = ladder_of_model(graph, embedding, labels >= 0, random, pool)
    saved = Choice.of(renumbered(labels[labels >= 0]), "These are the saved communities.")
    verdict = verdict_of(ladder, random, pool)
    return hierarchy_of(ladder, saved, verdict, coordinates, labels >= 0, random, pool), verdict


def _other_levels(ladder: Ladder, own: np.ndarray) -> list[Candidate]:
    """Pick the candidates to show beside the partition `own`, at scales well apart.

    The shortest description and the highest modularity come first, since users expect them.
    """
    roots, picked = ladder.ensemble.components.max(), list[Candidate]()
    samples = [own[ladder.sample]]
    weights = ladder.weights
    order = np.argsort(-weights, kind="stable")[: np.sum(weights >= WORTHY * weights.max())]
    worthy = [ladder.candidates[place] for place in order]
    shortest = [ladder.shortest] * (ladder.shortest.fit.saving > 0)
    modular = max(worthy, key=lambda one: one.fit.modularity)
    for one in (*shortest, modular, *worthy):
        counts = np.array([own.max() + 1, *(other.communities for other in picked)])
        ratios = (one.communities - roots) / (counts - roots).clip(1)
        if len(samples) < _MOST_LEVELS and np.all(np.maximum(ratios, 1 / ratios) >= _SPACING):
            sample = one.partition.at(ladder.sample)
            if agreements(sample[None], np.array(samples)).max() < _ALIKE:
                picked, samples = [*picked, one], [*samples, sample]
    return picked


def _inside(network: Network, labels: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Nest a partition within a coarser one. Small cut-off pieces join their neighbours."""
    inner = network.pieces(intersection(labels, outer))
    if inner.max() == labels.max():
        return inner
    sizes, pieces, network = np.bincount(inner), np.arange(inner.max() + 1), network.within(outer)
    is_crumb = sizes < _CRUMB * np.bincount(labels)[of_groups(labels, inner)]
    hosts = adopted(network.contracted(inner).adjacency, np.where(is_crumb, -1, pieces))
    return network.pieces(chosen(hosts[inner] >= 0, hosts[inner], outer))


def _around(network: Network, inner: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Adjust `labels` so that it keeps each community of the finer partition `inner` whole."""
    return united(network.pieces(translated(labels, inner)[0]), inner)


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
