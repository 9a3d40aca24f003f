"""`Timeline`: the communities of each slice of a log."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.layers import weighed_edges
from hypergraph_xmc.communities.time.changes import Change, Plurality, changes_of, inherited_ids
from hypergraph_xmc.communities.time.model import Model
from hypergraph_xmc.communities.time.slices import Slices
from hypergraph_xmc.communities.time.spans import Span
from hypergraph_xmc.communities.time.tracking import found_anew, tracked, windows_of
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.partitions import of_groups, renumbered
from hypergraph_xmc.partitioning.significance import SIGNIFICANCE
from hypergraph_xmc.persistence.schema import integers, plain, stored, texts
from hypergraph_xmc.runtime.errors import InputError

# Well above a half, so that neither half of an overall community passes for it by chance.
_MOSTLY = 0.75


@stored(
    "timeline",
    times=texts("slices"),
    nodes=integers("states", below="nodes"),
    slices=integers("states", below="slices"),
    labels=integers("states"),
    changes=plain(list),
    p_value=plain(float),
    # An id is that of an overall community or a new one, and neither kind outnumbers the states.
    rule=lambda timeline: (
        all(isinstance(change, Change) for change in timeline.changes)
        and timeline.labels.max(initial=0) <= 2 * len(timeline.labels)
    ),
)
@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """A community for each node in each slice where it has an edge.

    Attributes:
        times: When each slice starts.
        nodes, slices, labels: For each such node and slice, the node's row in the graph, the
            slice's place in `times`, and the id of the community. They are sorted by node.
        changes: The births, splits, merges and deaths, in order.
        p_value: A bound on the chance that random slices with the same degrees divide as well.
    """

    times: tuple[str, ...]
    nodes: np.ndarray
    slices: np.ndarray
    labels: np.ndarray
    changes: list[Change]
    p_value: float

    @property
    def significant(self) -> bool:
        """Whether the slices have communities beyond chance."""
        return self.p_value < SIGNIFICANCE

    @property
    def kept_share(self) -> float:
        """How often a node is in the same community as when it was last seen."""
        has_past = np.diff(self.nodes) == 0
        return float(np.mean(np.diff(self.labels)[has_past] == 0)) if has_past.any() else 1.0

    def __repr__(self) -> str:
        return f"Timeline({len(self.times):,} slices, {len(self.changes):,} changes)"


class Log(NamedTuple):
    """A graph whose edges have times, with the slice of each edge and the name of each slice."""

    graph: Graph
    slices: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def of(cls, graph: Graph, every: str | float) -> "Log":
        """Cut a graph's edges into slices of a span."""
        span, edges = Span.of(every), graph.edges
        if edges is None or edges.time is None or not len(edges):
            raise InputError("The edges have no times. Name their column with --time (time=).")
        return cls(graph, *span.slices_of(edges.attributes[edges.time]))


def timeline_of(
    log: Log,
    power: float,
    layer_weights: dict[str, float] | None,
    overall: np.ndarray,
    random: Generator,
) -> Timeline:
    """Find the communities of each slice, starting from the `overall` ones and at their scale."""
    edges, _, times = weighed_edges(log.graph, power, layer_weights, log.slices)
    is_kept, directed = overall[edges.ends].min(axis=1) >= 0, log.graph.directed
    edges, times = edges.take(is_kept), times[is_kept]
    slices = Slices.of(edges, renumbered(times), directed=directed)
    names = tuple(log.names[at] for at in np.unique(times))
    homes = overall[slices.nodes]
    resolution = slices.fit(homes).resolution
    # If the communities change much, the sum of all slices hides them.
    anew = (found_anew(slices, one, resolution, random) for one in windows_of(slices) if one.any())
    labels = min([homes, *anew], key=lambda one: Model.of(slices, one, resolution).length(one))
    resolution = slices.fit(labels).resolution
    labels = tracked(slices, labels, resolution, random, anchored=False)
    # A pair that meets in many slices proves no more than one that meets once.
    trust = len(edges.merged(0 * times, directed=False)[0]) / len(edges)
    length = Model.of(slices, labels, resolution).length(labels, trust)
    p_value = float(np.exp(min(length, 0)))
    ids = _ids(slices, labels, homes) if p_value < SIGNIFICANCE else homes
    found = changes_of(slices.times, ids, slices.before(ids), slices.after(ids))
    changes = [replace(change, time=names[at]) for at, change in found]
    nodes, times, ids = np.array([slices.nodes, slices.times, ids], np.int32)
    return Timeline(names, nodes, times, ids, changes, p_value)


def _ids(slices: Slices, labels: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """Give each slice's communities their ids.

    One that mostly is an overall community has that one's id. Another gets back the id that its
    members have usually had, as after a break. The rest inherit theirs from the slice before.
    """
    ids, next_id, has_past = np.full(len(labels), -1), int(homes.max()) + 1, slices.has_past
    habits, leads = of_groups(homes, slices.nodes), np.zeros(slices.nodes.max() + 1, int)
    order = np.argsort(slices.times, kind="stable")
    for states in np.split(order, np.cumsum(np.bincount(slices.times))[:-1]):
        groups, nodes = np.unique(labels[states], return_inverse=True)[1], slices.nodes[states]
        given, usual = _matched(groups, homes[states]), _matched(groups, habits[nodes])
        given = np.where((given < 0) & ~np.isin(usual, given), usual, given)
        before = np.where(has_past[states], ids[states - 1], homes[states])
        ids[states] = own = inherited_ids(before, groups, next_id, given)[groups]
        next_id = max(next_id, own.max() + 1)
        # The majority vote of Boyer and Moore (1991).
        habits[nodes] = np.where(leads[nodes] == 0, own, habits[nodes])
        leads[nodes] += np.where(habits[nodes] == own, 1, -1)
    return ids


def _matched(groups: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Return for each group the id whose nodes are mostly the same as its own, or −1."""
    present, places = np.unique(ids, return_inverse=True)
    nearest, shared = Plurality.of(groups, places)
    sizes = np.maximum(np.bincount(groups), np.bincount(places)[nearest])
    return np.where(shared > _MOSTLY * sizes, present[nearest], -1)
