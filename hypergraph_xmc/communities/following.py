"""Tracking communities from one state of a graph to the next.

The tie between two groups is the edge weight between them, divided by the weight expected by
chance. Two bounds on ties are measured from the old communities. A community splits if the tie
between its pieces falls below the lower bound, and two communities merge if their tie rises above
the upper one. Only a tie that has crossed a bound changes anything, so an unchanged graph keeps its
communities.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import adopted, connected
from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.partitions import (
    are_divided,
    chosen,
    intersection,
    joined,
    leaders,
    of_groups,
    one_hot,
    renumbered,
)
from hypergraph_xmc.embedding.linked import linked_adjacency
from hypergraph_xmc.partitioning.moves import louvain, moved, optimised
from hypergraph_xmc.partitioning.network import VOLUME, Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition

# The lower bound is this multiple of a typical old community's strongest tie.
_APART = 1.5
# New nodes join an old community if their tie to it reaches this share of the upper bound.
_ATTACHED = 0.6
# A new community needs this share of the size of a small old one, and at least this many nodes.
_SHARE_OF_SMALL, _FEWEST_NODES = 0.5, 3
# A tie must change by this factor, so that noise does not carry it over a bound.
_MARGIN, _DEVIATIONS = 1.3, 3


class State(NamedTuple):
    """A graph without isolated nodes, with its components and labels. New nodes have label −1."""

    network: Network
    components: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, graph: Graph, labels: np.ndarray) -> Self:
        """Return the state of a graph's linked nodes, given a label for each of its nodes."""
        return cls(*scaled_network(linked_adjacency(graph)), labels[graph.linked])

    def objective(self, bound: float) -> Objective:
        """Return the objective under which groups merge if their tie is above a bound."""
        return Objective.modularity(self.network, self.components).at(bound)

    def ties(self, labels: np.ndarray) -> csr_array:
        """Return the tie between each pair of linked groups. No group may span two components."""
        groups = self.network.contracted(labels)
        links, volumes = groups.adjacency, groups.totals[:, VOLUME]
        wholes = np.bincount(self.components, self.network.totals[:, VOLUME])
        rates = volumes / wholes[of_groups(self.components, labels)]
        return with_values(links, links.data / (rates[entry_rows(links)] * volumes[links.indices]))


class Scale(NamedTuple):
    """The scale of a partition: the two bounds on ties, and the least size of a new community."""

    lower: float
    upper: float
    smallest: float

    @classmethod
    def of(cls, state: State) -> Self:
        """Measure the communities of the largest component."""
        labels = intersection(state.labels, state.components)
        main = np.bincount(state.components).argmax()
        is_main = of_groups(state.components, labels) == main
        upper = max(1.0, PlantedPartition(state.network.group_totals(labels)[is_main]).resolution)
        closest = state.ties(labels).max(axis=1).toarray()[is_main]
        lower = np.clip(_APART * np.quantile(closest, 0.75), 0.2 * upper, 0.8 * upper)
        small = (
            np.quantile(np.bincount(labels)[is_main], 0.1)
            if is_main.sum() > 1
            else 0.2 * np.sum(state.components == main)
        )
        return cls(float(lower), upper, max(_FEWEST_NODES, _SHARE_OF_SMALL * small))


def with_newcomers(state: State, scale: Scale, random: Generator) -> np.ndarray:
    """Assign each new node to an old community, or to a new one if enough form a separate group.

    New communities are numbered after the old ones. Nodes with no path to any of them keep −1.
    """
    network, components, labels = state
    count = labels.max() + 1
    if labels.min() >= 0:
        return labels
    pieces = intersection(labels + 1, components)
    # Old nodes in very small pieces may be the first members of a community that is arriving.
    is_free = (labels < 0) | (np.bincount(pieces) < scale.smallest)[pieces]
    # Cluster the new nodes first. If they were assigned one by one, all would join old communities.
    groups = chosen(
        labels < 0,
        louvain(_among(network, labels < 0), state.objective(scale.upper), random),
        pieces,
    )
    groups = _coarsened(state, groups, max(scale.lower, _ATTACHED * scale.upper), random)
    is_apart = (np.bincount(groups, ~is_free) == 0)[groups]
    groups = _coarsened(
        state._replace(network=_among(network, is_apart)), groups, scale.lower, random
    )
    is_born = is_apart & (labels < 0) & (np.bincount(groups, labels < 0) >= scale.smallest)[groups]
    labels = labels.copy()
    if is_born.any():
        labels[is_born] = count + renumbered(groups[is_born])
    return adopted(network.adjacency, labels)


def _among(network: Network, nodes: np.ndarray) -> Network:
    """Keep only the links among some nodes. All nodes keep their degrees."""
    return network.within(np.where(nodes, 0, 1 + np.arange(len(nodes))))


def followed_choice(
    old: State, new: State, rows: np.ndarray, has_count: bool, random: Generator
) -> Choice:
    """Return the communities of the new state, derived from those of the old one.

    Node i was the old node `rows[i]`, or is new if that is −1. If the old communities were fitted
    to a given count (`has_count`), small components do not add to the count.
    """
    scale = Scale.of(old)
    labels = connected(*new[:2], _followed(old, new, rows, scale, random))
    count = labels.max() + 1
    if has_count:
        sizes = np.bincount(labels)[labels]
        is_small = ~are_divided(new.components, labels) & (sizes < scale.smallest)
        # A small component keeps a community only if it has had one to itself.
        had_one = 2 * sizes > np.append(np.bincount(old.labels), np.inf)[new.labels]
        count -= len(np.setdiff1d(labels[is_small], labels[had_one]))
    return Choice(
        labels, max(1, int(count)), "These communities follow those of the earlier model."
    )


def _followed(
    old: State, new: State, rows: np.ndarray, scale: Scale, random: Generator
) -> np.ndarray:
    labels = intersection(with_newcomers(new, scale, random) + 1, new.components)
    # Merge first, since moving nodes would weaken the tie between two halves of one community.
    labels = _with_merges(old, new._replace(labels=labels), rows, scale)
    resolution = PlantedPartition.of(new.network, labels).resolution
    objective = Objective.modularity(new.network).at(resolution)
    labels = moved(new.network, labels, objective, random, first=_changed(old, new, rows))
    return _with_splits(old, new._replace(labels=labels), rows, scale, random)


def _changed(old: State, new: State, rows: np.ndarray) -> np.ndarray:
    """Tell which nodes are new, or have changed their neighbours or their relative edge weights."""
    marks = np.random.default_rng(0).random(old.network.size + 1)

    def mean_mark(network: Network, own: np.ndarray) -> np.ndarray:
        return network.adjacency @ own / network.totals[:, VOLUME]

    before, after = mean_mark(old.network, marks[:-1])[rows], mean_mark(new.network, marks[rows])
    return (rows < 0) | (np.abs(before - after) > 1e-6)


def _coarsened(state: State, groups: np.ndarray, bound: float, random: Generator) -> np.ndarray:
    """Merge groups for as long as some tie is above the bound."""
    network = state.network.contracted(groups)
    objective = state.objective(bound).of_groups(groups)
    return optimised(network, np.arange(network.size), objective, random)[groups]


class _Ties(NamedTuple):
    """The observed and the expected edge weight between some pairs of groups."""

    weights: np.ndarray
    by_chance: np.ndarray

    @classmethod
    def of(cls, state: State, groups: np.ndarray, pairs: np.ndarray) -> Self:
        members = one_hot(groups, max(groups.max(), pairs.max()) + 1)
        degrees = state.network.totals[:, VOLUME]
        volumes = members @ degrees
        shares = members @ (degrees / np.bincount(state.components, degrees)[state.components])
        between = csr_array(members @ state.network.adjacency @ members.T)
        return cls(between[*pairs.T], np.sqrt(np.prod(volumes[pairs] * shares[pairs], axis=1)))

    @property
    def ratios(self) -> np.ndarray:
        """The ties, as observed over expected weight. A group without members gives NaN."""
        with np.errstate(invalid="ignore"):
            return self.weights / self.by_chance

    def surely_exceed(self, bound: float) -> np.ndarray:
        expected = bound * self.by_chance
        return self.weights > expected + _DEVIATIONS * np.sqrt(expected + 1)


def _then_and_now(
    old: State, new: State, rows: np.ndarray, groups: np.ndarray, pairs: np.ndarray
) -> tuple[_Ties, _Ties]:
    """Return the ties of some pairs of the new state's groups, in both states."""
    before = np.full(old.network.size, -1)
    before[rows[rows >= 0]] = groups[rows >= 0]
    return _Ties.of(old, before, pairs), _Ties.of(new, groups, pairs)


def _with_splits(
    old: State, new: State, rows: np.ndarray, scale: Scale, random: Generator
) -> np.ndarray:
    """Split off each large piece whose tie to the main piece has fallen below the lower bound."""
    network, _, labels = new
    inside = new._replace(network=network.within(labels))
    pieces = _coarsened(
        inside, louvain(inside.network, new.objective(scale.upper), random), scale.lower, random
    )
    owners, sizes = of_groups(labels, pieces), np.bincount(pieces)
    largest = leaders(owners, sizes)[owners]
    others = np.flatnonzero((largest != np.arange(len(sizes))) & (sizes >= scale.smallest))
    if not len(others):
        return labels
    then, now = _then_and_now(old, new, rows, pieces, np.stack([others, largest[others]], 1))
    # A piece that has no old node has no old tie either.
    has_left = (now.ratios < scale.lower) & ~(then.ratios <= _MARGIN * now.ratios)
    return chosen(np.isin(pieces, others[has_left]), pieces, labels)


def _with_merges(old: State, new: State, rows: np.ndarray, scale: Scale) -> np.ndarray:
    """Merge each community with its closest one, if their tie has risen above the upper bound."""
    ties, labels = new.ties(new.labels), new.labels
    if not ties.nnz:
        return labels
    owners = entry_rows(ties)
    closest = leaders(renumbered(owners), ties.data)
    pairs = np.stack([owners[closest], ties.indices[closest]], axis=1)
    then, now = _then_and_now(old, new, rows, labels, pairs)
    factors = np.where(then.surely_exceed(scale.upper), _MARGIN**2, _MARGIN)
    has_risen = now.surely_exceed(scale.upper) & (now.ratios > factors * then.ratios)
    # A very small community that was not linked to its closest one before is merged into it.
    is_crumb = (then.weights == 0) & (np.bincount(labels)[pairs[:, 0]] < scale.smallest)
    return joined(labels.max() + 1, pairs[has_risen | is_crumb])[labels]
