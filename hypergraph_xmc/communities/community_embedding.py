"""`CommunityEmbedding`: the estimator that finds communities."""

import copy
import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.communities import remarks
from hypergraph_xmc.communities.arrivals import Placement, with_arrivals
from hypergraph_xmc.communities.choosing import Choice, choose, with_min_size
from hypergraph_xmc.communities.dividing import divided, without_small_components
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.layers import (
    LayerSummary,
    has_layers,
    layer_weights_of,
    summarise_layers,
    with_layer_weights,
)
from hypergraph_xmc.communities.levels import family_order, hierarchy_of
from hypergraph_xmc.communities.memberships import Memberships, by_edges, by_mixture
from hypergraph_xmc.communities.merge_trees import ladder_of_model
from hypergraph_xmc.communities.runs import consensus_of, run_of, stability_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.signs import BrokenTie, broken_ties
from hypergraph_xmc.communities.summary import CommunitySummary, summarise
from hypergraph_xmc.communities.time.changes import Change
from hypergraph_xmc.communities.time.following import choice_of, followed, ids_and_changes
from hypergraph_xmc.communities.time.timeline import Log, Timeline, timeline_of
from hypergraph_xmc.communities.verdict import Verdict, has_clear_borders, verdict_of
from hypergraph_xmc.communities.weights import weight_power_of, with_weight_power
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hierarchy import Hierarchy, check_count
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import divides, renumbered
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.embedding.newcomers import earlier_rows, read_alike, with_what_was_known
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.refining import refined_points
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.maps.of_models import bearings_of_model
from hypergraph_xmc.metrics.partition import modularity
from hypergraph_xmc.parallel.pool import ALONE, Pool, open_pool
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    matrix,
    maybe,
    named,
    optional,
    part,
    plain,
    size,
    stored,
)
from hypergraph_xmc.points.mixture import HyperbolicGaussianMixture
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.setting_types import GeometryName
from hypergraph_xmc.runtime.settings import checked, with_settings


def _is_consistent(model: "CommunityEmbedding") -> bool:
    order = () if model.family_order_ is None else model.family_order_
    return len(model._ids) == model.n_communities_ and sorted(order) == list(range(len(order)))


@stored(
    "community-embedding",
    n_communities=size("communities"),
    shares=matrix("nodes", "ids"),
    labels=integers("nodes", least=-1, below="ids"),
    mixture=part(HyperbolicGaussianMixture, "dimensions", components="communities"),
    hierarchy=part(Hierarchy, "nodes"),
    level=maybe(plain(int)),
    significant=plain(bool),
    p_value=maybe(plain(float)),
    continuum=plain(bool),
    stability=maybe(floats("nodes")),
    weight_power=plain(float),
    placement=plain(str),
    cover=maybe(matrix("nodes", "ids")),
    changes=maybe(plain(list)),
    family_order=maybe(integers("first_communities")),
    layer_weights=optional(maybe(named(plain(float)))),
    timeline=optional(maybe(part(Timeline, "nodes"))),
    rule=_is_consistent,
)
@with_settings
class CommunityEmbedding(CommunitySettings, GraphEstimator):
    """Finds a hierarchy of communities, and tests whether they are significant.

    The embedding minimises α O1 + β O2 + γ O3 (Gerald 2020, algorithm 4.2), where the losses are on
    edges, on random walks and on communities. After a warm-up, it repeatedly fits a Gaussian
    mixture to the points, pulls them towards their components, and continues the embedding. Ground
    truth is never read.

    It departs from the thesis in the final assignment. Searches of the edges at many resolutions
    give candidate partitions, and so do merge trees over the points. The candidate that agrees best
    with the others is chosen. With `edge_aware=False`, the mixture alone assigns the nodes.
    By default, all components share one σ, and very uneven weights are evened out.

    Attributes:
        labels_: Each node's community, or −1 for none. A fit numbers them by decreasing size. After
            `update` they are persistent ids, which may have gaps.
        shares_: Sparse probabilities, with a row for each node and a column for each id.
        cover_: With `overlap`, a matrix of the same shape that has an entry for each membership.
        changes_: After `update`, its births, deaths, splits and merges.
        n_communities_: The number of communities, none of which is empty.
        hierarchy_: The `Hierarchy` of all levels.
        level_: The level of the hierarchy that `labels_` shows, counted from 1, or None if the
            labels are a cut that is not one of the levels.
        significant_: Whether the graph has communities beyond chance.
        p_value_: The chance that a random graph with the same degrees divides as well. It is None
            in a model that was saved without it.
        continuum_: Whether the graph is a continuum, in which the borders are arbitrary.
        stability_: With `n_runs` above 1, the share of the fits that agree on each node. It is
            NaN for a node that was placed later.
        placement_: What assigns a node that is placed later: its "edges", its "points" or "both".
        weight_power_: The power to which the weights were raised for training.
        layer_weights_: For a graph with layers, how much each counted in training.
        timeline_: With `every`, the `Timeline` of the communities in each slice of time.
        mixture_: A `HyperbolicGaussianMixture` with one component per community, in order.
        embedding_: An `Embedding` of every node.
        graph_: The `Graph` that was fitted.
        likeness_: The edges added between nodes with similar features, or None if there are none.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> model = CommunityEmbedding(random_state=0).fit("karate")
        >>> model.significant_, model.cut(4).n_communities_
        (True, 4)
    """

    _WEIGHS_LAYERS = True

    # Older files lack these two. An annotation would make them settings.
    layer_weights_ = cast(dict[str, float] | None, None)
    timeline_ = cast(Timeline | None, None)

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Find the communities of the graph X. It and the `features` are as in `load_graph`."""
        graph = load_graph(X, features=features)
        own, random = checked(CommunitySettings, self), generator(self.random_state)
        log = None if own.every is None else Log.of(graph, own.every)
        # Even out very uneven weights, and weigh any layers: weights.py, layers.py.
        self.settings_ = {"min_size": own.min_size}
        self.weight_power_ = (
            weight_power_of(graph) if own.weight_power is None else own.weight_power
        )
        self.layer_weights_ = (
            layer_weights_of(graph, self.weight_power_) if has_layers(graph) else None
        )
        with open_pool(self.n_jobs) as pool:
            # Add edges between nodes with similar features: embedding/likeness.py.
            trained = self._take(graph, random, pool)
            linked = Linked.of(trained)
            check_count(own.n_communities or 1, linked.adjacency.shape[0])
            # Search, embed and choose. Several runs vote: runs.py.
            runs = [run_of(linked, own, random, pool) for _ in range(own.n_runs)]
            embedded, coordinates, ladder, choice, verdict = consensus_of(runs)
            self._keep(trained, embedded.points, embedded.settings, embedded.losses)
            self.settings_ |= _own_settings(own) | {"weight_power": self.weight_power_}
            # Nest the choice among other levels, and find probabilities: levels.py, memberships.py.
            found = self._keep_levels(ladder, choice, verdict, coordinates, random, pool)
            # Let the communities overlap, if that was asked for: overlap/.
            self._keep_memberships(self._covered(found, ladder.ensemble.network, random, pool))
        # Follow them through the slices of a log: time/.
        self.timeline_ = self._timeline(log, random)
        self.placement_: Placement = "edges" if own.edge_aware else "points"
        self.family_order_: np.ndarray | None = None
        self.changes_: list[Change] | None = None
        self.stability_: np.ndarray | None = None
        if own.n_runs > 1:
            self.stability_ = np.ones(graph.n_nodes)
            self.stability_[trained.linked] = stability_of(self.labels_[trained.linked], runs)
        return self

    def fit_predict(self, X: Any, y: Any = None, *, features: Any = None) -> np.ndarray:
        """Find the communities of the graph X, and return each node's."""
        return self.fit(X, features=features).labels_

    def cut(
        self,
        n_communities: int | None = None,
        *,
        level: int | None = None,
        max_size: int | None = None,
        within: int | None = None,
        random_state: Any = 0,
    ) -> Self:
        """Return a copy of the model with another cut of its hierarchy. Nothing is trained.

        Give the number of communities, a level (1 is the coarsest), or the most nodes that a
        community may have. The seed affects only the probabilities and any cover. If you need only
        the labels, `hierarchy_.cut` is quicker.

        With `within`, only the community of that id is divided, and the others keep their ids. It
        is searched as a graph of its own, so the number of its parts may be left out.
        """
        check_is_fitted(self)
        if [n_communities, level, max_size].count(None) not in ((2,) if within is None else (2, 3)):
            raise InputError("Give one of: a number of communities, a level, or a largest size.")
        hierarchy, other, ids = self.hierarchy_, copy.copy(self), None
        graph, random = self._trained_graph(), generator(random_state)
        parts: np.ndarray | int | None = n_communities
        if level is not None:
            parts = hierarchy.level(level)
        elif max_size is not None:
            parts = hierarchy.capped(max_size)
        with open_pool(self.n_jobs) as pool:
            if within is None:
                labels = parts if isinstance(parts, np.ndarray) else hierarchy.cut(parts or 0)
            else:
                known = self.labels_, self.shares_.shape[1]
                labels, ids = divided(*known, within, parts, graph, self.embedding_, random, pool)
            splits = [hierarchy.splits_of(labels)]
            ladder, _ = ladder_of_model(graph, self.embedding_, labels >= 0, random, pool, splits)
            found = by_edges(labels, ladder, (), self.embedding_, self.shared_sigma, pool)
            found = self._covered(found, ladder.ensemble.network, random, pool)
        if ids is not None:
            found = found.with_ids(ids, max(self.shares_.shape[1], ids.max() + 1))
        other._keep_memberships(found)
        other.level_ = hierarchy.level_of(labels) if within is None else None
        other.stability_ = other.family_order_ = other.changes_ = None
        other.settings_ = self.settings_ | {"n_communities": other.n_communities_}
        if self.timeline_ is not None:
            fitted = self.graph_.subgraph(np.arange(self.n_fitted_ or graph.n_nodes))
            other.timeline_ = other._timeline(Log.of(fitted, self.settings_["every"]), random)
        return other

    def update(self, graph: Any, *, features: Any = None, random_state: Any = 0) -> Self:
        """Return a copy of the model, updated to a later state of the graph. Pass the whole graph.

        Nodes are matched by name. Communities keep their ids, the points keep their orientation,
        and `changes_` lists what has happened. `graph` and `features` are as in `load_graph`.
        """
        check_is_fitted(self)
        if self.settings_.get("method") == "come":
            raise InputError("A model that ComE found cannot be updated. Fit the new graph anew.")
        if self.timeline_ is not None:
            raise InputError("A model with a timeline cannot be updated. Fit the longer log anew.")
        given = with_what_was_known(read_alike(graph, features, self.graph_), self.graph_)
        newer, random, was_linked = copy.copy(self), generator(random_state), self.labels_ >= 0
        used = {name: self.settings_[name] for name in ("window", "curvature")}
        walks = replace(checked(WalkSettings, self), **used)
        with open_pool(self.n_jobs) as pool:
            trained = newer._take(given, random, pool)
            linked, rows = Linked.of(trained), earlier_rows(self.graph_, was_linked, trained)
            # Move the points a little: embedding/walks/refining.py.
            known = np.pad(self.embedding_.points[was_linked], ((0, 1), (0, 0)))[rows]
            newer._keep(trained, *refined_points(linked, known, walks, random, pool))
            newer.settings_ = self.settings_
            # Follow the communities, and find their levels anew: time/following.py.
            ladder, coordinates = ladder_of_model(
                trained, newer.embedding_, trained.linked, random, pool
            )
            with progress.stage("assigning"):
                verdict = verdict_of(ladder, random, pool)
                choice = self._followed(ladder, verdict, rows, random, pool)
            found = newer._keep_levels(ladder, choice, verdict, coordinates, random, pool)
            found = self._covered(found, ladder.ensemble.network, random, pool)
            bearings = bearings_of_model(self, pool)[was_linked]
        groups, n_ids = found.labels[trained.linked], self.shares_.shape[1]
        ids, newer.changes_ = ids_and_changes(self.labels_[was_linked], rows, groups, n_ids)
        newer._keep_memberships(found.with_ids(ids, max(n_ids, ids.max() + 1)))
        count = newer.n_communities_ if self._has_count() else None
        newer.settings_ = self.settings_ | {"n_communities": count, "edge_aware": True}
        newer.placement_, newer.stability_ = "edges", None
        newer.map_axes_, newer.family_order_ = self._map_axes(), self._family_order()
        newer.bearings_ = np.full(trained.n_nodes, np.nan)
        newer.bearings_[trained.linked] = np.append(bearings, np.nan)[rows]
        return newer

    @cached_property
    def membership_(self) -> np.ndarray:
        """`shares_` as a dense array. A row sums to 1, or to 0 if the node has no community."""
        limits.check_size("nodes × communities", math.prod(self.shares_.shape), limits.DENSE_CELLS)
        return self.shares_.toarray()

    def summary(self) -> list[CommunitySummary]:
        """Return each community's size, conductance and most central nodes."""
        check_is_fitted(self)
        found = zip(summarise(self.graph_, self._groups), self._ids.tolist(), strict=True)
        return [summary._replace(community=community) for summary, community in found]

    def layers(self) -> list[LayerSummary]:
        """Return what each layer tells, the weightiest first. Without layers the list is empty."""
        check_is_fitted(self)
        if self.layer_weights_ is None:
            return []
        return summarise_layers(self.graph_, self.weight_power_, self.layer_weights_, self.labels_)

    def broken_ties(self) -> list[BrokenTie]:
        """Return a signed graph's negative edges inside communities, and positive ones between."""
        check_is_fitted(self)
        return [] if self.graph_.repulsion is None else broken_ties(self.graph_, self.labels_)

    def remarks(self) -> list[str]:
        """Return any caveats about the result, as sentences to show to the user."""
        check_is_fitted(self)
        graph, significant, timeline = self._trained_graph(), self.significant_, self.timeline_
        is_evened = significant and self.weight_power is None and self.weight_power_ != 1
        return [
            *remarks.on_features(self.graph_, self.likeness_),
            *remarks.on_communities(graph, self.labels_, significant, self.continuum_),
            *[remarks.EVENED_WEIGHTS.format(self.weight_power_)] * is_evened,
            *remarks.on_signs(self.graph_),
            *(remarks.on_slices(timeline.significant, significant) if timeline else ()),
        ]

    def labels_by_level(self) -> list[np.ndarray]:
        """Return each node's community at each level, coarsest first. One may be `labels_`."""
        check_is_fitted(self)
        hierarchy = self.hierarchy_
        # The hierarchy numbers by size, while `labels_` keeps its ids as the graph changes.
        numbers = range(1, len(hierarchy.levels) + 1)
        return [self.labels_ if at == self.level_ else hierarchy.level(at) for at in numbers]

    @property
    def _ids(self) -> np.ndarray:
        """The id of each group."""
        return np.flatnonzero(np.bincount(self.labels_ + 1)[1:])

    @property
    def _groups(self) -> np.ndarray:
        return renumbered(np.append(self.labels_ + 1, 0))[:-1] - 1

    def _weighed_graph(self) -> Graph:
        if self.layer_weights_ is None:
            graph = with_weight_power(self.graph_, self.weight_power_)
        else:
            graph = with_layer_weights(self.graph_, self.weight_power_, self.layer_weights_)
        return without_small_components(graph, self._min_size)

    def _timeline(self, log: Log | None, random: Generator) -> Timeline | None:
        if log is None:
            return None
        with progress.stage("following"):
            return timeline_of(log, self.weight_power_, self.layer_weights_, self.labels_, random)

    @property
    def _min_size(self) -> int:
        return self.settings_.get("min_size", 1)

    def _nested_levels(self) -> dict[int | None, np.ndarray]:
        """Return `labels_` under None, among the numbered levels that nest with it."""
        own = self.labels_
        others = [(at, one) for at, one in enumerate(self.labels_by_level(), 1) if one is not own]
        coarser = [(at, labels) for at, labels in others if divides(own, labels)]
        finer = [(at, labels) for at, labels in others if divides(labels, own)]
        return dict([*coarser, (None, own), *finer])

    def _map_levels(self) -> list[np.ndarray]:
        # Communities that are no more than chance must not be set apart in a picture.
        return list(self._nested_levels().values()) if self.significant_ else []

    def _family_order(self) -> np.ndarray:
        """Return the order that colours follow. An updated model keeps it, and so its colours."""
        if self.family_order_ is not None:
            return self.family_order_
        return family_order(self.labels_, self.labels_by_level())

    def _keep_levels(
        self,
        ladder: Ladder,
        choice: Choice,
        verdict: Verdict,
        coordinates: np.ndarray,
        random: Generator,
        pool: Pool,
    ) -> Memberships:
        """Set the hierarchy and the verdict, and return the chosen level with its probabilities."""
        points, trained = self.embedding_, self._trained_graph()
        linked = trained.linked
        with progress.stage("finding levels"):
            if self._min_size > 1:
                choice = with_min_size(choice, ladder.ensemble.network, self._min_size)
            hierarchy = hierarchy_of(ladder, choice, verdict, coordinates, linked, random, pool)
            labels = hierarchy.level(hierarchy.default)
            if choice.mixture is None:
                found = by_edges(labels, ladder, choice.rivals, points, self.shared_sigma, pool)
            else:
                found = by_mixture(labels, choice.groups, choice.mixture, points)
        if trained is not self.graph_ or self.graph_.repulsion is not None:
            # Users compare modularity between tools, so it is that of their own graph.
            levels = map(hierarchy.level, range(1, len(hierarchy.levels) + 1))
            modularities = np.array([modularity(self.graph_, labels) for labels in levels])
            hierarchy = replace(hierarchy, modularities=modularities)
        self.hierarchy_: Hierarchy = hierarchy
        self.level_: int | None = hierarchy.default
        self.significant_ = verdict.significant
        # Separate continua, each left whole, have real borders.
        self.continuum_ = verdict.continuum and not has_clear_borders(ladder, labels[linked])
        self.p_value_: float | None = verdict.p_value
        return found

    def _covered(
        self, found: Memberships, network: Network, random: Generator, pool: Pool
    ) -> Memberships:
        return found.with_cover(network, random, pool) if self.settings_.get("overlap") else found

    def _keep_memberships(self, found: Memberships) -> None:
        self.labels_: np.ndarray = found.labels
        self.shares_: csr_array = found.shares
        self.cover_: csr_array | None = found.cover
        self.n_communities_ = count = len(found.mixture.weights)
        geometry = cast(GeometryName, self.embedding_.geometry)
        mixture = HyperbolicGaussianMixture(
            count, geometry=geometry, shared_sigma=self.shared_sigma
        )
        self.mixture_: HyperbolicGaussianMixture = mixture._holding(found.mixture)
        self.__dict__.pop("membership_", None)

    def _followed(
        self, ladder: Ladder, verdict: Verdict, rows: np.ndarray, random: Generator, pool: Pool
    ) -> Choice:
        is_divided = self.n_communities_ > self.hierarchy_.roots
        if not (self.significant_ or is_divided or self._has_count()):
            return choose(ladder, verdict, random, pool)
        assigned = self.labels_ >= 0
        old, before = Linked.of(self._trained_graph().subgraph(assigned)), self._groups[assigned]
        labels = followed(old, before, ladder.ensemble.linked, rows, random)
        return choice_of(labels, before, rows, ladder.ensemble.components, self._has_count())

    def _has_count(self) -> bool:
        """Tell whether the number of communities was asked for, in the fit or in a cut."""
        return self.settings_.get("n_communities", self.n_communities) is not None

    def _assign_placed(self, first: int) -> None:
        ids, graph = self._ids, self._trained_graph()
        known = Memberships(self._groups, self.shares_[:, ids], self.mixture_._mixture)
        found, network, hosts = with_arrivals(known, graph, self.embedding_, self.placement_)
        found = self._covered(found, network, generator(0), ALONE).with_ids(
            ids, self.shares_.shape[1]
        )
        if self.cover_ is not None and found.cover is not None:
            found = found._replace(cover=sparse.vstack([self.cover_, found.cover[first:]], "csr"))
        self._keep_memberships(found)
        self.hierarchy_ = self.hierarchy_.grown(hosts)
        if self.stability_ is not None:
            self.stability_ = np.append(self.stability_, np.full(len(hosts), np.nan))


def _own_settings(own: CommunitySettings) -> dict[str, Any]:
    return {name: value for name, value in vars(own).items() if not hasattr(WalkSettings, name)}
