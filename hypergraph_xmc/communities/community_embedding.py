"""`CommunityEmbedding`: the estimator that finds communities, and holds them."""

import copy
import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.communities.arrivals import arriving_shares, hosts_of
from hypergraph_xmc.communities.assignment import late_memberships, posterior
from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.grove import Grove
from hypergraph_xmc.communities.joint_training import JointTraining, Run
from hypergraph_xmc.communities.levels import hierarchy_of
from hypergraph_xmc.communities.repetition import consensus_of, stability_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.shares import led_by, shares_of
from hypergraph_xmc.communities.summary import CommunitySummary, remarks_on, summarise
from hypergraph_xmc.communities.survey import evidence_of, survey_of
from hypergraph_xmc.data.hierarchy import Hierarchy, check_count
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.embedding.base import graph_to_fit
from hypergraph_xmc.embedding.linked import Linked, linked_adjacency
from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
from hypergraph_xmc.geometry.barycenters import indicator
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    matrix,
    maybe,
    part,
    plain,
    size,
    stored,
)
from hypergraph_xmc.points.expectation_maximisation import Mixture, mixture_of_groups
from hypergraph_xmc.points.mixture import HyperbolicGaussianMixture
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import generator
from hypergraph_xmc.runtime.settings import checked, with_settings


@stored(
    "community-embedding",
    n_communities=size("communities"),
    labels=integers("nodes", least=-1, below="communities"),
    shares=matrix("nodes", "communities"),
    mixture=part(HyperbolicGaussianMixture, "dimensions", components="communities"),
    hierarchy=maybe(part(Hierarchy, "nodes")),
    level=maybe(plain(int)),
    significant=maybe(plain(bool)),
    stability=maybe(floats("nodes")),
)
@with_settings
class CommunityEmbedding(WalkEmbedding, CommunitySettings):
    """Finds communities within communities, and tells whether they are more than chance.

    The embedding minimises α O1 + β O2 + γ O3 (Gerald 2020, algorithm 4.2): after a warm-up, it
    fits a Gaussian mixture to the points, draws them towards their components, and embeds further,
    in turn. Ground truth is never read.

    It departs from the thesis in the final assignment. Fine communities are found from the edges,
    and merged by their points into a tree, whose cuts compete with the mixture. `edge_aware=False`
    leaves the assignment to the mixture alone. The components share one σ unless told otherwise.

    Attributes:
        labels_: Each node's community, numbered from the largest; −1 for an isolated node.
        shares_: Sparse nodes × communities probabilities. An isolated node has none.
        n_communities_: The number of communities, none of which is empty.
        hierarchy_: The `Hierarchy` of all levels. It is None in a model of format version 1.
        level_: The level that `labels_` is, from 1, or None if it is another cut.
        significant_: Whether the graph has communities beyond chance; None in format version 1.
        stability_: With `n_runs` above 1, the share of the fits that agree on each node.
        mixture_: A `HyperbolicGaussianMixture` with one component per community.
        embedding_: An `Embedding` of every node.
        graph_: The undirected `Graph` that was fitted.
        settings_: The settings that were used, with defaults filled in.

    Example:
        >>> model = CommunityEmbedding(random_state=0).fit("karate")
        >>> model.significant_, model.cut(4).n_communities_
        (True, 4)
    """

    def fit(self, X: Any, y: Any = None, *, features: Any = None) -> Self:
        """Find the communities of the graph X. It and the `features` are as in `load_graph`."""
        given = graph_to_fit(X, features).undirected()
        random = generator(self.random_state)
        own = checked(CommunitySettings, self)
        with open_pool(self.n_jobs) as pool:
            graph = self._take(given, random, pool)
            linked = Linked.of(graph)
            check_count(own.n_communities or 1, linked.adjacency.shape[0])
            fits = (JointTraining(linked, self, own, random, pool) for _ in range(own.n_runs))
            runs = [fit.run() for fit in fits]
            run = consensus_of(runs)
            self._keep(graph, run.points, run.settings, run.losses)
            with progress.stage("finding levels"):
                self._keep_levels(run, graph.linked)
        self.settings_ |= vars(own)
        self.stability_: np.ndarray | None = None
        if own.n_runs > 1:
            self.stability_ = np.ones(graph.n_nodes)
            self.stability_[graph.linked] = stability_of(run, runs)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Find the communities of the graph X, and return each node's."""
        return self.fit(X).labels_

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
        community may have. The seed bears only on the probabilities. For the labels alone,
        `hierarchy_.cut` is quicker.
        """
        check_is_fitted(self)
        if [n_communities, level, max_size].count(None) != 2:
            raise InputError("Give one of: a number of communities, a level, or a largest size.")
        other, linked = copy.copy(self), self.labels_ >= 0
        with open_pool(self.n_jobs) as pool:
            grove = self._new_grove(linked, generator(random_state), pool)
            if (hierarchy := self.hierarchy_) is None:
                saved = Choice.of(self.labels_[linked], "These are the saved communities.")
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
        other.level_, other.stability_ = hierarchy.level_of(labels), None
        other.settings_ = self.settings_ | {"n_communities": other.n_communities_}
        return other

    @cached_property
    def membership_(self) -> np.ndarray:
        """`shares_` as a dense array. A row sums to 1, or to 0 if the node is isolated."""
        limits.check_size("nodes × communities", math.prod(self.shares_.shape), limits.DENSE_CELLS)
        return self.shares_.toarray()

    def summary(self) -> list[CommunitySummary]:
        """Return each community's size, conductance and most central nodes."""
        check_is_fitted(self)
        return summarise(self.graph_, self.labels_)

    def remarks(self) -> list[str]:
        """Return the sentences that a reader of the communities should know, if there are any."""
        check_is_fitted(self)
        return remarks_on(self.graph_, self.labels_, self.significant_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what a pickle of version 0.1 lacks."""
        if "membership_" in state and "shares_" not in state:
            absent = dict.fromkeys(["hierarchy_", "level_", "significant_", "stability_"])
            state = state | absent | {"shares_": csr_array(state["membership_"])}
        super().__setstate__(state)

    def _keep_levels(self, run: Run, linked: np.ndarray) -> None:
        hierarchy = hierarchy_of(run.grove, run.choice, linked)
        labels = hierarchy.level(hierarchy.default)[linked]
        if run.mixture is None:
            others = run.grove.alternatives(hierarchy.splits[hierarchy.default - 1])
            self._keep_cut(linked, labels, run.grove, [*others, *run.choice.rivals])
        else:
            order = of_groups(run.choice.groups, labels)
            self._keep_mixture(linked, labels, Mixture(*(rows[order] for rows in run.mixture)))
        self.hierarchy_: Hierarchy | None = hierarchy
        self.level_: int | None = hierarchy.default
        self.significant_: bool | None = run.grove.survey.significant

    def _assign_placed(self, first: int) -> None:
        placed = self.embedding_.placed
        labels = np.pad(self.labels_, (0, len(placed) - first), constant_values=-1)[placed]
        shares, hosts = self.shares_[placed[:first]], np.full(len(placed) - first, -1)
        if placed[first:].any():
            known, adjacency = (
                shares.shape[0],
                linked_adjacency(self._trained_graph().subgraph(placed)),
            )
            network = evidence_of(adjacency)[0]
            if self.hierarchy_ and self.settings_["edge_aware"]:
                arrived = arriving_shares(network, labels, shares)
            else:
                arrived = self._shares_by_mixture(adjacency, labels)
            shares = sparse.vstack([shares, arrived], format="csr")
            labels[known:] = arrived.argmax(axis=1)
            hosts[placed[first:]] = np.flatnonzero(placed)[hosts_of(network, labels, known)]
        self._keep_assignment(placed, labels, shares)
        self.hierarchy_ = self.hierarchy_ and self.hierarchy_.grown(hosts)
        self.stability_ = None

    def _shares_by_mixture(self, adjacency: csr_array, labels: np.ndarray) -> csr_array:
        """Serve models whose points alone decide, and those of format version 1."""
        points, space = self.embedding_.points[self.embedding_.placed], self.embedding_.space
        edges = adjacency if self.settings_["edge_aware"] else None
        return csr_array(late_memberships(points, self.mixture_._mixture, space, edges, labels))

    def _new_grove(self, linked: np.ndarray, random: Generator, pool: Pool) -> Grove:
        """Search the edges again. Probabilities need the searches, which a model does not keep."""
        survey = survey_of(linked_adjacency(self._trained_graph().subgraph(linked)), random, pool)
        tangents = self.embedding_.space.to_tangent(self.embedding_.points[linked])
        return Grove(survey, tangents, random, pool)

    def _keep_cut(
        self, linked: np.ndarray, labels: np.ndarray, grove: Grove, others: list[np.ndarray]
    ) -> None:
        self._keep_assignment(linked, labels, shares_of(grove.survey.network, labels, others))
        points, groups = self.embedding_.points[linked], indicator(labels, self.n_communities_)
        pooling = np.inf if self.shared_sigma else 1.0
        self._hold(
            mixture_of_groups(points, groups, self.embedding_.space, pooling=pooling, steps=5)
        )

    def _keep_mixture(self, linked: np.ndarray, labels: np.ndarray, mixture: Mixture) -> None:
        shares = posterior(self.embedding_.points[linked], mixture, self.embedding_.space)
        self._keep_assignment(linked, labels, led_by(csr_array(shares), labels))
        self._hold(mixture)

    def _keep_assignment(self, linked: np.ndarray, labels: np.ndarray, shares: csr_array) -> None:
        self.n_communities_ = int(shares.shape[1])
        self.labels_: np.ndarray = np.full(len(linked), -1)
        self.labels_[linked] = labels
        bounds = shares.indptr[np.append(0, np.cumsum(linked))]
        self.shares_: csr_array = csr_array(
            (shares.data, shares.indices, bounds), (len(linked), shares.shape[1])
        )
        self.__dict__.pop("membership_", None)

    def _hold(self, mixture: Mixture) -> None:
        self.mixture_: HyperbolicGaussianMixture = HyperbolicGaussianMixture(
            self.n_communities_, geometry=self.geometry, shared_sigma=self.shared_sigma
        )._holding(mixture)
