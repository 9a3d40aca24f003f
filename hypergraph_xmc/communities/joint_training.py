"""Joint training: embedding the nodes while pulling them towards their communities (O3)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.choosing import cuts_at
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.packing import packed
from hypergraph_xmc.data.partitions import group_sums, renumbered
from hypergraph_xmc.embedding.engines.protocol import scale_of
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.multilevel import BRISK, PATIENT, Multilevel, is_multilevel
from hypergraph_xmc.embedding.walks.training import LONGEST_COMMUNITY_STEP, WalkTraining
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.settings import checked

Report = Callable[[float], None]

_WARM_UP = 0.6
_JOINT_ROUNDS = 8
# A node takes thousands of steps on O2 in a round, so a single small one on O3 would be lost.
_STEPS_PER_ROUND = 20
# Each pass of a mixture costs nodes × components, so O3 uses at most this many.
_MOST_PULLING = 100
# With fewer edges per node, walks can show communities that are too faint for a search.
_FEW_EDGES = 10


class Embedded(NamedTuple):
    """The points of the linked nodes, and how they were trained. Only ComE also gives `labels`."""

    points: np.ndarray
    settings: WalkSettings
    losses: dict[str, np.ndarray]
    labels: np.ndarray | None = None


@dataclass(frozen=True)
class JointTraining:
    """Embeds one graph that has no isolated node. O3 starts from the ladder's best candidate."""

    linked: Linked
    ladder: Ladder
    own: CommunitySettings
    clusterer: Clusterer
    random: Generator
    pool: Pool

    def run(self, settings: WalkSettings) -> Embedded:
        """Train by the thesis's loop or, on a large graph, from coarse to fine."""
        given = checked(WalkSettings, self.own)
        with progress.stage("embedding", 1) as report:
            if self.own.method == "come":
                return self._by_come(given, settings, report)
            if is_multilevel(given, self.linked):
                training = self._from_coarse_to_fine(settings, report)
                points = self._drawn_together(training.points(), settings)
            else:
                training = self._in_turns(settings, report)
                points = training.points()
        return Embedded(points, training.used_settings(), training.loss_curves())

    def _by_come(self, given: WalkSettings, settings: WalkSettings, report: Report) -> Embedded:
        from hypergraph_xmc.communities.come import ComE, flat_settings

        flat = flat_settings(given, settings)
        training = ComE.of_all_pairs(self.linked, flat, self.random, self.pool)
        labels = training.communities(self._count, self.own.community_weight, report)
        return Embedded(training.points(), training.used_settings(), {}, labels)

    def _in_turns(self, settings: WalkSettings, report: Report) -> WalkTraining:
        """Warm up, then repeat three steps: fit a mixture, step on O3, and train on more walks."""
        random, weight = self.random, self.own.community_weight
        training = WalkTraining.of_all_pairs(self.linked, settings, random, self.pool)
        training.advance_to(_WARM_UP, report)
        mixture = self._first_mixture(training.points()) if weight else None
        for share in np.linspace(_WARM_UP, 1, _JOINT_ROUNDS + 1)[1:]:
            if mixture is not None:
                mixture = self.clusterer.refine(training.points(), mixture, iterations=2)
                training.pull_towards(mixture, _STEPS_PER_ROUND * weight)
            training.advance_to(share, report)
        return training

    def _from_coarse_to_fine(self, settings: WalkSettings, report: Report) -> WalkTraining:
        """Train a multilevel embedding, for longer if the communities will come from the points."""
        levels = Multilevel(self.linked, settings, self.random, self.pool)
        is_sparse = self.linked.adjacency.nnz < _FEW_EDGES * self.linked.adjacency.shape[0]
        is_faint = is_sparse and self.ladder.shortest.fit.saving <= 0
        patience = PATIENT if is_faint or not self.own.edge_aware else BRISK
        start = levels.coarse_start((self.ladder.ensemble.cells, self.ladder.ensemble.of_cells))
        return levels.trained(start, patience, report)

    def _drawn_together(self, points: np.ndarray, settings: WalkSettings) -> np.ndarray:
        """Approximate all the steps on O3 by one, which pulls each point to its group's mean."""
        space, groups = self.clusterer.geometry, self.ladder.ranked[0].partition.labels
        lifted = self.pool.by_rows(space.lift, points)
        if not self.own.edge_aware:
            groups = renumbered(self.clusterer.cells(points, min(self._count, _MOST_PULLING)))
        means = space.lower(group_sums(lifted, groups))
        sample = slice(None, None, 1 + len(points) // 2000)
        square = np.mean(
            (scale_of(settings) * space.distance(points[sample], means[groups[sample]])) ** 2
        )
        rates = _JOINT_ROUNDS * settings.learning_rate * (1 - _WARM_UP) / 2
        step = self.own.community_weight * rates * points.shape[1] / max(square, 1e-9)
        step = min(step, LONGEST_COMMUNITY_STEP)
        pulls = step * space.lift(means)
        return self.pool.by_rows(
            lambda rows, own: space.lower((1 - step) * rows + pulls[own]), lifted, groups
        )

    @property
    def _count(self) -> int:
        return self.own.n_communities or self.ladder.ranked[0].communities

    def _first_mixture(self, points: np.ndarray) -> Mixture:
        count = min(self._count, _MOST_PULLING)
        if not self.own.edge_aware:
            return self.clusterer.search(points, count)
        cut = cuts_at(self.ladder, count, self.clusterer.geometry.to_tangent(points))[0]
        labels = packed(cut, self.ladder.ensemble.components, count)
        return self.clusterer.mixture_of(points, labels)
