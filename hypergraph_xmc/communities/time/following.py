"""Following communities to a later state of their graph, as a timeline of two slices."""

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import adopted, connected
from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.communities.time.changes import Change, Plurality, changes_of, inherited_ids
from hypergraph_xmc.communities.time.slices import Slices
from hypergraph_xmc.communities.time.tracking import tracked
from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import are_divided, chosen, intersection, of_groups, renumbered
from hypergraph_xmc.partitioning.moves import louvain, moved
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition


def followed(
    old: Linked,
    before: np.ndarray,
    new: Linked,
    rows: np.ndarray,
    random: Generator,
    *,
    for_births: bool = False,
) -> np.ndarray:
    """Return the communities of the new graph, given those of the old one.

    Node i was the old node `rows[i]`, or is new if that is −1. `for_births` spares the search of
    the whole graph, unless the new nodes have formed a community of their own.
    """
    (network, components), (old_network, old_components) = map(scaled_network, (new, old))
    before = intersection(before, old_components)
    resolution = _resolution(old_network, old_components, before)
    # That a whole component was a community is no reason to keep it apart once it is linked.
    is_free = np.append(~are_divided(old_components, before), True)[rows]
    labels = _with_newcomers(network, np.append(before, -1)[rows], is_free, resolution, random)
    if for_births:
        objective = Objective.modularity(network).at(resolution)
        settled = moved(network, labels, objective, random, is_free)
        settled = _without_twigs(network, settled, is_free)
        if np.bincount(settled, rows >= 0).all():
            return settled
    positions = np.full(len(before), -1)
    positions[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    earlier, later = _edges_of(old).moved(positions), _edges_of(new)
    times = np.repeat([0, 1], [len(earlier), len(later)])
    slices = Slices.of(earlier.followed_by(later), times, directed=True)
    found = tracked(slices, labels[slices.nodes], resolution, random, anchored=True)
    labels = _without_twigs(network, renumbered(found[slices.times == 1]), is_free)
    return intersection(connected(network, components, labels), components)


def _edges_of(linked: Linked) -> EdgeList:
    edges = EdgeList.of(linked.arcs, directed=True)
    if linked.repulsion is None:
        return edges
    repulsion = linked.repulsion / (1 if linked.forward is None else 2)
    return edges.followed_by(EdgeList.of(-repulsion, directed=True))


def _resolution(network: Network, components: np.ndarray, labels: np.ndarray) -> float:
    """Return the scale of the communities in the largest component."""
    is_main = components == np.bincount(components).argmax()
    totals = network.group_totals(chosen(is_main, labels, 0 * labels))
    return PlantedPartition(totals[: len(totals) - (not is_main.all())]).resolution


def _with_newcomers(
    network: Network, labels: np.ndarray, is_free: np.ndarray, resolution: float, random: Generator
) -> np.ndarray:
    """Let the nodes of label −1 form groups, and the free groups join others if that gains.

    If the nodes were assigned one by one, all would join old communities.
    """
    objective, alone = Objective.modularity(network).at(resolution), np.arange(network.size)
    groups = louvain(network.within(np.where(labels < 0, 0, 1 + alone)), objective, random)
    groups = chosen(labels < 0, groups, labels)
    coarse, waiting = network.contracted(groups), of_groups(is_free, groups)
    found = moved(coarse, alone[: coarse.size], objective.of_groups(groups), random, waiting)[
        groups
    ]
    hosts = Plurality.of(found, np.where(is_free, -1, groups)).values[found]
    return renumbered(np.where(is_free, np.where(hosts < 0, coarse.size + found, hosts), groups))


def _without_twigs(network: Network, labels: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Join each group of free nodes that has no cycle to its neighbours.

    Every newcomer needs one edge to be there at all, so such a group shows no community.
    """
    degrees = np.diff(network.within(labels).adjacency.indptr)
    is_twig = (np.bincount(labels, ~is_free) == 0) & (np.bincount(labels, degrees - 2) < 0)
    joined = adopted(network.adjacency, np.where(is_twig[labels], -1, labels))
    return renumbered(np.where(joined < 0, labels, joined))


def choice_of(
    labels: np.ndarray,
    before: np.ndarray,
    rows: np.ndarray,
    components: np.ndarray,
    has_count: bool,
) -> Choice:
    """Report followed communities. If their number was given, small components add none."""
    count = labels.max() + 1
    if has_count:
        sizes, old_sizes = np.bincount(labels)[labels], np.bincount(before)
        is_small = ~are_divided(components, labels) & (2 * sizes < np.median(old_sizes))
        # A small component keeps a community only if it has had one to itself.
        had_one = 2 * sizes > np.append(old_sizes[before], np.inf)[rows]
        count -= len(np.setdiff1d(labels[is_small], labels[had_one]))
    return Choice(
        labels, max(1, int(count)), "These communities follow those of the earlier model."
    )


def ids_and_changes(
    before: np.ndarray, rows: np.ndarray, groups: np.ndarray, next_id: int
) -> tuple[np.ndarray, list[Change]]:
    """Return the id of each group, and the changes. An id that has vanished is never used again."""
    earlier, later = np.append(before, -1)[rows], np.full(len(before), -1)
    ids = inherited_ids(earlier, groups, next_id)
    later[rows[rows >= 0]] = ids[groups][rows >= 0]
    none, times = np.full(len(before) + len(rows), -1), np.repeat([0, 1], [len(before), len(rows)])
    beside = np.append(none[: len(before)], earlier), np.append(later, none[len(before) :])
    return ids, [change for _, change in changes_of(times, np.append(before, ids[groups]), *beside)]
