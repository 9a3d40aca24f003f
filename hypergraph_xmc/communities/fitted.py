"""`FittedCommunities`: the fitted attributes of a model of communities, whatever the method."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.communities.assignment import posterior
from hypergraph_xmc.communities.changes import Change
from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.cover import cover_of
from hypergraph_xmc.communities.grove import Grove
from hypergraph_xmc.communities.levels import hierarchy_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.shares import led_by, shares_of
from hypergraph_xmc.communities.summary import CommunitySummary, remarks_on, summarise
from hypergraph_xmc.communities.weights import with_weight_power
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.hierarchy import Hierarchy
from hypergraph_xmc.data.partitions import of_groups, one_hot
from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
from hypergraph_xmc.metrics.partition import modularity
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    matrix,
    maybe,
    optional,
    part,
    plain,
    size,
    stored,
)
from hypergraph_xmc.points.expectation_maximisation import Mixture, mixture_of_groups
from hypergraph_xmc.points.mixture import HyperbolicGaussianMixture
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.setting_types import GeometryName

_LEAST_SHARE_FOR_FAMILY = 0.01
_FITTED_POINTS, _FITTED_PER_COMMUNITY = 30_000, 10
_USELESS_FEATURES = (
    "The features were not used: neighbours agree in them no more than any two nodes do."
)
_EVENED_WEIGHTS = (
    "The weights were evened out by raising them to the power {:g}, because the communities are "
    "clearer so. Set --weight-power (weight_power in Python) to 1 to take them as they are."
)


def _is_consistent(model: "FittedCommunities") -> bool:
    order = () if model.family_order_ is None else model.family_order_
    return len(model._ids) == model.n_communities_ and sorted(order) == list(range(len(order)))


@stored(
    n_communities=size("communities"),
    shares=matrix("nodes", "ids"),
    labels=integers("nodes", least=-1, below="ids"),
    mixture=part(HyperbolicGaussianMixture, "dimensions", components="communities"),
    hierarchy=maybe(part(Hierarchy, "nodes")),
    level=maybe(plain(int)),
    significant=maybe(plain(bool)),
    stability=maybe(floats("nodes")),
    weight_power=optional(plain(float)),
    cover=optional(maybe(matrix("nodes", "ids"))),
    changes=optional(maybe(plain(list))),
    family_order=optional(maybe(integers("first_communities"))),
    rule=_is_consistent,
)
class FittedCommunities(WalkEmbedding, CommunitySettings):
    """The base of `CommunityEmbedding`, which documents the attributes.

    Internally, communities are groups numbered without gaps. Only `_keep_ids` turns these numbers
    into the persistent ids that users see.
    """

    labels_: np.ndarray
    shares_: csr_array
    hierarchy_: Hierarchy | None
    level_: int | None
    significant_: bool | None
    stability_: np.ndarray | None
    weight_power_: float = 1.0
    cover_: csr_array | None = None
    changes_: list[Change] | None = None
    family_order_: np.ndarray | None = None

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

    def remarks(self) -> list[str]:
        """Return any caveats about the result, as sentences to show to the user."""
        check_is_fitted(self)
        is_useless = self.graph_.features is not None and self.likeness_ is None
        remarks = remarks_on(self._trained_graph(), self.labels_, self.significant_)
        if self.significant_ and self.weight_power is None and self.weight_power_ != 1:
            remarks.append(_EVENED_WEIGHTS.format(self.weight_power_))
        return [_USELESS_FEATURES] * is_useless + remarks

    def labels_by_level(self) -> list[np.ndarray]:
        """Return each node's community at each level, coarsest first. One may be `labels_`."""
        check_is_fitted(self)
        if (hierarchy := self.hierarchy_) is None:
            return []
        # The hierarchy numbers by size, while `labels_` keeps its ids as the graph changes.
        numbers = range(1, len(hierarchy.levels) + 1)
        return [self.labels_ if at == self.level_ else hierarchy.level(at) for at in numbers]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what a pickle of version 0.1 lacks."""
        if "membership_" in state and "shares_" not in state:
            absent = dict.fromkeys(["hierarchy_", "level_", "significant_", "stability_"])
            state = state | absent | {"shares_": csr_array(state["membership_"])}
        super().__setstate__(state)

    @property
    def _ids(self) -> np.ndarray:
        """The id of each group."""
        return np.flatnonzero(np.bincount(self.labels_ + 1)[1:])

    @property
    def _groups(self) -> np.ndarray:
        return np.where(self.labels_ < 0, -1, np.searchsorted(self._ids, self.labels_))

    def _weighed_graph(self) -> Graph:
        return with_weight_power(self.graph_, self.weight_power_)

    def _family_order(self) -> np.ndarray:
        """Return an order of the large communities in which those of one family are adjacent.

        A family is a set of communities that share a community at a coarser level. The order is
        empty if there are no families. Colours follow this order, and an updated model keeps the
        original one, so that its colours stay the same.
        """
        if self.family_order_ is not None:
            return self.family_order_
        sizes = np.bincount(self.labels_ + 1)[1:]
        large = self._ids[: np.sum(sizes >= _LEAST_SHARE_FOR_FAMILY * sizes.sum())]
        members = of_groups(np.arange(len(self.labels_)), self.labels_ + 1)[1 + large]
        keys = []
        for labels in self.labels_by_level():
            # A family is identified by its largest community, which new nodes do not change.
            _, firsts, families = np.unique(labels[members], return_index=True, return_inverse=True)
            keys += [firsts[families]] * (1 < len(firsts) < len(members))
        return np.lexsort(keys[::-1]) if keys else np.empty(0, int)

    def _keep_levels(
        self, linked: np.ndarray, grove: Grove, choice: Choice, mixture: Mixture | None = None
    ) -> None:
        """Build and store the hierarchy. Pass `mixture` only if it alone assigned the nodes."""
        with progress.stage("finding levels"):
            hierarchy = hierarchy_of(grove, choice, linked)
            labels = hierarchy.level(hierarchy.default)[linked]
            if mixture is None:
                others = grove.alternatives(hierarchy.splits[hierarchy.default - 1])
                self._keep_cut(linked, labels, grove, [*others, *choice.rivals])
            else:
                order = of_groups(choice.groups, labels)
                self._keep_mixture(linked, labels, Mixture(*(rows[order] for rows in mixture)))
        if self.likeness_ is not None or self.weight_power_ != 1:
            # Users compare modularity between tools, so it is that of their own graph.
            levels = map(hierarchy.level, range(1, len(hierarchy.levels) + 1))
            modularities = np.array([modularity(self.graph_, labels) for labels in levels])
            hierarchy = replace(hierarchy, modularities=modularities)
        self.hierarchy_, self.level_ = hierarchy, hierarchy.default
        self.significant_, self.stability_ = grove.survey.significant, None

    def _keep_cut(
        self, linked: np.ndarray, labels: np.ndarray, grove: Grove, others: Sequence[np.ndarray]
    ) -> None:
        jobs = (
            partial(shares_of, grove.survey.network, labels, others),
            partial(self._mixture_of, linked, labels),
        )
        shares, mixture = grove.pool.map(operator.call, jobs)
        self._keep_assignment(linked, labels, shares)
        self._hold(mixture)

    def _mixture_of(self, linked: np.ndarray, labels: np.ndarray) -> Mixture:
        count = labels.max() + 1
        # A large graph's Gaussians are fitted to a sample, which has a member of every community.
        step = 1 + len(labels) // max(_FITTED_POINTS, _FITTED_PER_COMMUNITY * count)
        sample = np.union1d(
            np.arange(0, len(labels), step), of_groups(np.arange(len(labels)), labels)
        )
        points = self.embedding_.points[np.flatnonzero(linked)[sample]]
        groups = one_hot(labels[sample], count)
        pooling = np.inf if self.shared_sigma else 1.0
        space = self.embedding_.space
        mixture = mixture_of_groups(points, groups, space, pooling=pooling, steps=5)
        return mixture._replace(weights=np.bincount(labels) / len(labels))

    def _keep_mixture(self, linked: np.ndarray, labels: np.ndarray, mixture: Mixture) -> None:
        shares = posterior(self.embedding_.points[linked], mixture, self.embedding_.space)
        self._keep_assignment(linked, labels, led_by(csr_array(shares), labels))
        self._hold(mixture)

    def _keep_assignment(self, linked: np.ndarray, labels: np.ndarray, shares: csr_array) -> None:
        self.n_communities_ = int(shares.shape[1])
        self.labels_ = np.full(len(linked), -1)
        self.labels_[linked] = labels
        self.shares_ = _spread(shares, linked)
        self.cover_, self.changes_ = None, None
        self.__dict__.pop("membership_", None)

    def _keep_cover(self, network: Network, random: Generator, pool: Pool) -> None:
        if self.settings_.get("overlap"):
            with progress.stage("finding overlap"):
                linked = self.labels_ >= 0
                self.cover_ = _spread(cover_of(network, self.labels_[linked], random, pool), linked)

    def _keep_ids(self, ids: np.ndarray, count: int) -> None:
        """Give each group its id. Matrices get a column for each of the `count` ids ever used."""
        columns = one_hot(ids, count).T.astype(np.float32)
        self.labels_ = np.append(ids, -1)[self.labels_]
        self.shares_ = csr_array(self.shares_ @ columns).sorted_indices()
        if self.cover_ is not None:
            self.cover_ = csr_array(self.cover_ @ columns).sorted_indices()
        self._hold(Mixture(*(rows[np.argsort(ids)] for rows in self.mixture_._mixture)))

    def _hold(self, mixture: Mixture) -> None:
        geometry = cast(GeometryName, self.embedding_.geometry)
        self.mixture_: HyperbolicGaussianMixture = HyperbolicGaussianMixture(
            self.n_communities_, geometry=geometry, shared_sigma=self.shared_sigma
        )._holding(mixture)


def _spread(rows: csr_array, linked: np.ndarray) -> csr_array:
    """Insert empty rows for the nodes that are not linked."""
    bounds = rows.indptr[np.append(0, np.cumsum(linked))]
    return csr_array((rows.data, rows.indices, bounds), (len(linked), rows.shape[1]))
