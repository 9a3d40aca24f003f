"""Choosing the communities that a fit reports, with or without a given number of them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.assignment import likeliest, voted
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.consensus import connected, most_typical, plurality
from hypergraph_xmc.communities.ladder import STABLE_ENOUGH, Candidate, Ladder
from hypergraph_xmc.communities.merge_trees import MergeTree, settled
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.communities.verdict import Verdict, has_clear_borders
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.packing import splits_for
from hypergraph_xmc.data.partitions import chosen, joined, leaders, renumbered
from hypergraph_xmc.parallel.pool import ALONE, Pool
from hypergraph_xmc.partitioning.moves import moved, searched
from hypergraph_xmc.partitioning.network import SIZE, Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.runtime import limits

# Each pass of a mixture costs nodes × components. These limit the components, and that product.
_MOST_FITTED, _MOST_CELLS = 400, 200_000_000

BY_SUPPORT = "This level has the greatest support: it agrees best with what all the searches found."
BY_TIE = "This level nearly ties for the greatest support, and saves more bits than its rival."
_BY_BORDERS = "These parts have clear borders. Within them is a continuum, so they were left whole."


class Choice(NamedTuple):
    """The partition that a fit reports, and why it was chosen.

    `groups` has each node's group, `communities` is the number of communities, and `rule` is a
    sentence that gives the reason. There are more groups than communities only where small
    components have to share a community. `rivals` are what another seed might choose. `mixture` is
    set if that alone assigned the nodes.
    """

    groups: np.ndarray
    communities: int
    rule: str
    rivals: tuple[np.ndarray, ...] = ()
    mixture: Mixture | None = None

    @classmethod
    def of(cls, labels: np.ndarray, rule: str) -> "Choice":
        """Return the choice in which each group is a community."""
        return cls(labels, int(labels.max()) + 1, rule)


def choose(ladder: Ladder, verdict: Verdict, random: Generator, pool: Pool) -> Choice:
    """Choose the communities, in any number."""
    if not verdict.significant:
        rule = "No connected part of the graph divides better than chance."
        return Choice.of(ladder.ensemble.components, rule)
    if verdict.continuum:
        # Any gaps between continua are found by every search alike.
        for one in ladder.ranked:
            if one.is_stable and has_clear_borders(ladder, one.partition.labels):
                return Choice.of(labels_of(ladder, one, random), _BY_BORDERS)
    best = Choice.of(labels_of(ladder, ladder.ranked[0], random, pool, thorough=True), BY_SUPPORT)
    return best._replace(rivals=ladder.rivals)


def labels_of(
    ladder: Ladder,
    candidate: Candidate,
    random: Generator,
    pool: Pool = ALONE,
    thorough: bool = False,
) -> np.ndarray:
    """Return a candidate's labels. In a large graph only groups have moved, so now nodes do.

    If the candidate is blurred, so were those groups. Then a `thorough` search goes on from it.
    """
    ensemble, labels = ladder.ensemble, candidate.partition.labels
    if not (network := ensemble.network).is_large:
        return labels
    is_searched = candidate.rung < len(ensemble.resolutions) and not candidate.is_from_points
    resolution = ensemble.resolutions[candidate.rung] if is_searched else candidate.fit.resolution
    objective = Objective.modularity(network).at(resolution)
    if thorough and not candidate.is_stable:
        return searched(network, objective, random, labels, pool)
    return connected(network, ensemble.components, moved(network, labels, objective, random))


def choose_count(
    ladder: Ladder,
    count: int,
    points: np.ndarray,
    coordinates: np.ndarray,
    adjacency: csr_array,
    clusterer: Clusterer,
) -> Choice:
    """Choose `count` communities: the ladder's own, or a mixture's if that describes more."""
    network, components = ladder.ensemble[:2]
    best = consensus_at(ladder, count, coordinates, clusterer.random)
    found, rule = [best], "This level has the number of communities that was asked for."
    # In a large graph a mixture costs more than all else, and cannot better what searches agree on.
    if network.is_large and ladder.nearest_rung(best)[1] >= STABLE_ENOUGH:
        return Choice(best, count, rule)
    # Only the largest component is fitted, so that the others cannot distort its mixture.
    is_main = components == np.bincount(components).argmax()
    groups = renumbered(best[is_main])
    if 0 < groups.max() < min(_MOST_FITTED, _MOST_CELLS // len(groups)):
        points, adjacency = points[is_main], adjacency[is_main][:, is_main]
        own = clusterer.mixture_of(points, groups)
        for mixture in own, clusterer.search(points, groups.max() + 1, own):
            labels = best.copy()
            labels[is_main] = voted(points, mixture, clusterer.geometry, adjacency)
            found.append(connected(network, components, chosen(is_main, labels, best)))
    best = max(found, key=lambda labels: PlantedPartition.of(network, labels).saving)
    return Choice(best, count, rule)


def consensus_at(
    ladder: Ladder, count: int, coordinates: np.ndarray, random: Generator
) -> np.ndarray:
    """Return the consensus of the cuts at a count, once the nodes of each have settled."""
    network, components = ladder.ensemble[:2]
    cuts = [
        settled(network, components, cut, random) for cut in cuts_at(ladder, count, coordinates)
    ]
    return connected(network, components, plurality(cuts[most_typical(cuts)], cuts))


def cuts_at(ladder: Ladder, count: int, coordinates: np.ndarray) -> list[np.ndarray]:
    """Merge the best candidates that have enough communities, by their points, down to `count`.

    Where small components have to share a community, a cut has more groups than that.
    """
    network, components = ladder.ensemble[:2]
    finest = max(ladder.candidates, key=lambda candidate: candidate.communities)
    tree = MergeTree.of(network, coordinates, finest.partition.labels)
    if count > finest.communities:
        nodes = np.arange(network.size)
        tree = MergeTree(nodes, merge_tree(network, coordinates, nodes, [tree.start]))
    splits = splits_for(count, tree.cut, ladder.ranked[0].communities, finest.communities)
    enough = [one for one in ladder.ranked if one.communities > components.max() + splits]
    starts = enough[: len(ladder.ensemble.searches)]
    trees = (MergeTree.of(network, coordinates, one.partition.labels) for one in starts)
    return [one.cut(splits) for one in (*trees, tree)]


def by_points_alone(points: np.ndarray, count: int, clusterer: Clusterer) -> Choice:
    """Assign the nodes as the thesis does, by a mixture alone."""
    limits.check_size("nodes × communities", len(points) * count, limits.DENSE_CELLS)
    mixture = clusterer.search(points, count)
    rule = "Each node is in the likeliest component of a mixture fitted to the points."
    return Choice.of(likeliest(points, mixture, clusterer.geometry), rule)._replace(mixture=mixture)


def with_min_size(choice: Choice, network: Network, least: int) -> Choice:
    """Join each community of fewer than `least` nodes to the one that it has most weight to."""
    labels = choice.groups
    while True:
        groups = network.contracted(labels)
        ties = groups.adjacency
        rows = entry_rows(ties)
        links = np.flatnonzero(groups.totals[rows, SIZE] < least)
        if not len(links):
            break
        strongest = links[leaders(renumbered(rows[links]), ties.data[links])]
        pairs = np.stack([rows[strongest], ties.indices[strongest]], axis=1)
        labels = joined(groups.size, pairs)[labels]
    if not (joins := int(choice.groups.max() - labels.max())):
        return choice
    rule = f"Communities of fewer than {least:,} nodes were joined to a neighbour."
    return Choice(labels, min(choice.communities, int(choice.groups.max()) + 1 - joins), rule)
