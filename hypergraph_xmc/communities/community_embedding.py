"""`CommunityEmbedding`: the estimator that finds communities."""

import copy
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.communities.arrivals import arriving_shares, hosts_of, misfits_of
from hypergraph_xmc.communities.assignment import late_memberships
from hypergraph_xmc.communities.changes import inherited_ids
from hypergraph_xmc.communities.choosing import Choice, default_choice
from hypergraph_xmc.communities.fitted import FittedCommunities
from hypergraph_xmc.communities.following import State, followed_choice
from hypergraph_xmc.communities.grove import Grove
from hypergraph_xmc.communities.joint_training import JointTraining
from hypergraph_xmc.communities.levels import hierarchy_of
from hypergraph_xmc.communities.repetition import consensus_of, stability_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.survey import evidence_of, survey_of
from hypergraph_xmc.communities.weights import weight_power_of
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hierarchy import check_count
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.embedding.linked import Linked, linked_adjacency
from hypergraph_xmc.embedding.newcomers import with_what_was_known
from hypergraph_xmc.io.graph_loading import load_graph
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import checked, with_settings


@stored("community-embedding")
@with_settings
class CommunityEmbedding(FittedCommunities):
    """Finds a hierarchy of communities, and tests whether they are significant.

    The embedding minimises α O1 + β O2 + γ O3 (Gerald 2020, algorithm 4.2), where the losses are on
    edges, on random walks and on communities. After a warm-up, it repeatedly fits a Gaussian
    mixture to the points, pulls them towards their components, and continues the embedding. Ground
    truth is never read.

    It departs from the thesis in the final assignment. Small communities are first found from the
    edges, and then merged into a tree by the positions of their points. Cuts of that tree compete
    with the mixture for the result. With `edge_aware=False`, the mixture alone assigns the nodes.
    By default, all components share one σ, and very uneven weights are evened out.

    Attributes:
        labels_: Each node's community, or −1 for none. A fit numbers them by decreasing size. After
            `update` they are persistent ids, which may have gaps.
        shares_: Sparse probabilities, with a row for each node and a column for each id.
        cover_: With `overlap`, a matrix of the same shape that has an entry for each membership.
        changes_: After `update`, its births, deaths, splits and merges.
        n_communities_: The number of communities, none of which is empty.
        hierarchy_: The `Hierarchy` of all levels. It is None in a model of format version 1.
        level_: The level of the hierarchy that `labels_` shows, counted from 1, or None if the
            labels are a cut that is not one of the levels.
        significant_: Whether the graph has communities beyond chance; None in format version 1.
        stability_: With `n_runs` above 1, the share of the fits that agree on each node. It is
            NaN for a node that was placed later.
        weight_power_: The power to which the weights were raised for training.
        mixture_: A `HyperbolicGaussianMixture` with one component per community, in order.
        embedding_: An `Embedding` of every node.
        graph_: The undirected `Graph` that was fitted.
        likeness_: The edges added between nodes with similar features, or None if there are none.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> model = CommunityEmbedding(random_state=0).fit("karate")
        >>> model.significant_, model.cut(4).n_communities_
        (True, 4)
    """

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Find the communities of the graph X. It and the `features` are as in `load_graph`."""
        given = load_graph(X, features=features).undirected()
        random = generator(self.random_state)
        own = checked(CommunitySettings, self)
        power = weight_power_of(given) if own.weight_power is None else own.weight_power
        self.weight_power_ = float(power)
        with open_pool(self.n_jobs) as pool:
            graph = self._take(given, random, pool)
            linked = Linked.of(graph)
            check_count(own.n_communities or 1, linked.adjacency.shape[0])
            fits = (JointTraining(linked, self, own, random, pool) for _ in range(own.n_runs))
            runs = [fit.run() for fit in fits]
            run = consensus_of(runs)
            self._keep(graph, run.points, run.settings, run.losses)
            self.settings_ |= vars(own) | {"weight_power": self.weight_power_}
            self._keep_levels(graph.linked, run.grove, run.choice, run.mixture)
            self._keep_cover(run.grove.survey.network, random, pool)
        self.family_order_ = None
        if own.n_runs > 1:
            self.stability_ = np.ones(graph.n_nodes)
            self.stability_[graph.linked] = stability_of(run, runs)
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
        random_state: Any = 0,
    ) -> Self:
        """Return a copy of the model with another cut of its hierarchy. Nothing is trained.

        Give the number of communities, a level (1 is the coarsest), or the most nodes that a
        community may have. The seed affects only the probabilities and any cover. If you need only
        the labels, `hierarchy_.cut` is quicker.
        """
        check_is_fitted(self)
        if [n_communities, level, max_size].count(None) != 2:
            raise InputError("Give one of: a number of communities, a level, or a largest size.")
        other, linked = copy.copy(self), self.labels_ >= 0
        with open_pool(self.n_jobs) as pool:
            grove = self._new_grove(linked, generator(random_state), pool)
            if (hierarchy := self.hierarchy_) is None:
                saved = Choice.of(self._groups[linked], "These are the saved communities.")
                hierarchy = other.hierarchy_ = hierarchy_of(grove, saved, linked)
                other.significant_ = grove.survey.significant
            if max_size is not None:
                labels = hierarchy.capped(max_size)
            elif level is not None:
                labels = hierarchy.level(level)
            else:
                labels = hierarchy.cut(n_communities or 0)
            splits = hierarchy.splits_of(labels)
            other._keep_cut(linked, labels[linked], grove, grove.alternatives(splits))
            other._keep_cover(grove.survey.network, grove.random(), pool)
        other.level_, other.stability_, other.family_order_ = hierarchy.level_of(labels), None, None
        other.settings_ = self.settings_ | {"n_communities": other.n_communities_}
        return other

    def update(self, graph: Any, *, features: Any = None, random_state: Any = 0) -> Self:
        """Return a copy of the model, updated to a later state of the graph. Pass the whole graph.

        Nodes are matched by name. Communities keep their ids, the points keep their orientation,
        and `changes_` lists what has happened. `graph` and `features` are as in `load_graph`.
        """
        check_is_fitted(self)
        if self.settings_.get("method") == "come":
            raise InputError("A model that ComE found cannot be updated. Fit the new graph anew.")
        given = with_what_was_known(load_graph(graph, features=features).undirected(), self.graph_)
        newer, random, was_linked = copy.copy(self), generator(random_state), self.labels_ >= 0
        with open_pool(self.n_jobs) as pool:
            trained = newer._take(given, random, pool)
            linked, rows = Linked.of(trained), self._rows_of(trained, was_linked)
            newer._refine(trained, linked, self.embedding_.points[was_linked], rows, random, pool)
            grove = newer._new_grove(trained.linked, random, pool, brief=True)
            with progress.stage("assigning"):
                choice = self._followed(grove, rows, random)
            newer._keep_levels(trained.linked, grove, choice)
            newer._keep_cover(grove.survey.network, random, pool)
        groups, used = newer.labels_[trained.linked], self.shares_.shape[1]
        ids, newer.changes_ = inherited_ids(self.labels_[was_linked], rows, groups, used)
        newer._keep_ids(ids, max(used, ids.max() + 1))
        count = newer.n_communities_ if self._has_count() else None
        newer.settings_ = self.settings_ | {"n_communities": count, "edge_aware": True}
        newer.map_axes_, newer.family_order_ = self._map_axes(), self._family_order()
        return newer

    def _rows_of(self, later: Graph, was_linked: np.ndarray) -> np.ndarray:
        """Return each linked node's index among the old graph's linked nodes, or −1 if absent."""
        row_of = positions_of(compress(self.graph_.names, was_linked))
        names = list(compress(later.names, later.linked))
        rows = np.array([row_of.get(name, -1) for name in names])
        if np.all(rows < 0):
            raise InputError(
                f"The graph shares no linked node with the model: it has {names[:3]} where the "
                f"model has {list(row_of)[:3]}. Use the same names, or fit anew."
            )
        return rows

    def _followed(self, grove: Grove, rows: np.ndarray, random: Generator) -> Choice:
        if self.significant_ is False and not self._has_count():
            return default_choice(grove)
        old = self._state()
        new = State(*grove.survey[:2], np.append(old.labels, -1)[rows])
        return followed_choice(old, new, rows, self._has_count(), random)

    def _has_count(self) -> bool:
        """Tell whether the number of communities was asked for, in the fit or in a cut."""
        return self.settings_.get("n_communities", self.n_communities) is not None

    def _state(self) -> State:
        assigned = self.labels_ >= 0
        return State.of(self._trained_graph().subgraph(assigned), self._groups[assigned])

    def _assign_placed(self, first: int) -> None:
        ids, used, cover, changes = self._ids, self.shares_.shape[1], self.cover_, self.changes_
        trained = self._trained_graph()
        groups = np.pad(self._groups, (0, trained.n_nodes - first), constant_values=-1)
        placed = self._fitting(trained, groups, first)
        labels, shares = groups[placed], self.shares_[placed[:first]][:, ids]
        known, hosts = shares.shape[0], np.full(len(placed) - first, -1)
        adjacency = linked_adjacency(trained.subgraph(placed))
        network = evidence_of(adjacency)[0]
        if placed[first:].any():
            if self.hierarchy_ and self.settings_["edge_aware"]:
                arrived = arriving_shares(network, labels, shares)
            else:
                arrived = self._shares_by_mixture(adjacency, labels, placed)
            shares = sparse.vstack([shares, arrived], format="csr")
            labels[known:] = arrived.argmax(axis=1)
            hosts[placed[first:]] = np.flatnonzero(placed)[hosts_of(network, labels, known)]
        self._keep_assignment(placed, labels, shares)
        self._keep_cover(network, generator(0), Pool())
        self._keep_ids(ids, used)
        if cover is not None and self.cover_ is not None:
            self.cover_ = sparse.vstack([cover, self.cover_[first:]], format="csr")
        self.hierarchy_ = self.hierarchy_ and self.hierarchy_.grown(hosts)
        self.changes_ = changes
        if self.stability_ is not None:
            self.stability_ = np.append(self.stability_, np.full(len(hosts), np.nan))

    def _fitting(self, trained: Graph, groups: np.ndarray, first: int) -> np.ndarray:
        """Tell which nodes have a community, or are new and fit into one. Warn of the others."""
        was_assigned = groups >= 0
        reached = was_assigned | (self.embedding_.placed & (np.arange(len(groups)) >= first))
        old, grown = trained.subgraph(was_assigned), trained.subgraph(reached)
        fitting = reached.copy()
        fitting[reached] = grown.linked
        fitting[fitting] = ~misfits_of(
            State.of(old, groups[was_assigned]), State.of(grown, groups[reached])
        )
        if len(misfits := np.flatnonzero(reached & ~fitting)):
            warn(
                f"New nodes that fit none of the communities, such as "
                f"{trained.names[misfits[0]]!r}, get community −1: {len(misfits):,}. "
                "To let new communities form, update the model with the whole graph."
            )
        return fitting

    def _shares_by_mixture(
        self, adjacency: csr_array, labels: np.ndarray, placed: np.ndarray
    ) -> csr_array:
        """Assign new nodes by the mixture, for `edge_aware=False` and for format version 1."""
        points, space = self.embedding_.points[placed], self.embedding_.space
        edges = adjacency if self.settings_["edge_aware"] else None
        return csr_array(late_memberships(points, self.mixture_._mixture, space, edges, labels))

    def _new_grove(
        self, linked: np.ndarray, random: Generator, pool: Pool, *, brief: bool = False
    ) -> Grove:
        """Search the edges again, since probabilities need replicates and a model keeps none."""
        with progress.stage("searching"):
            graph = self._trained_graph()
            adjacency = linked_adjacency(
                graph if np.array_equal(linked, graph.linked) else graph.subgraph(linked)
            )
            survey = survey_of(adjacency, random, pool, brief=brief)
        tangents = self.embedding_.space.to_tangent(self.embedding_.points[linked])
        return Grove(survey, tangents, random, pool, brief=brief)
