"""One run of joint training: embedding, pulling points to their communities, and assigning."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.assignment import likeliest, voted
from hypergraph_xmc.communities.choosing import (
    Choice,
    best_choice,
    choice_from_cells,
    default_choice,
    splits_to,
)
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.consensus import connected
from hypergraph_xmc.communities.grove import Grove
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.survey import Survey, survey_of
from hypergraph_xmc.data.packing import packed
from hypergraph_xmc.data.partitions import chosen, one_hot, renumbered
from hypergraph_xmc.embedding.engines.protocol import scale_of
from hypergraph_xmc.embedding.linked import Linked
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.embedding.walks.multilevel import BRISK, PATIENT, Multilevel, is_multilevel
from hypergraph_xmc.embedding.walks.training import LONGEST_COMMUNITY_STEP, WalkTraining
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.runtime import limits, progress

Report = Callable[[float], None]

_WARM_UP = 0.6
_JOINT_ROUNDS = 8
# A node takes thousands of steps on O2 in a round, so a single small one on O3 would be lost.
_STEPS_PER_ROUND = 20
# Each pass of a mixture costs nodes × components. These limit the components used for O3, the
# components used for assignment, and that product.
_MOST_PULLING, _MOST_FITTED, _MOST_CELLS = 100, 400, 200_000_000
_STARTING_COUNTS = 10, 30, 100


class Run(NamedTuple):
    """The result of one fit. `mixture` is set only if the mixture alone assigned the nodes."""

    points: np.ndarray
    settings: WalkSettings
    losses: dict[str, np.ndarray]
    grove: Grove
    choice: Choice
    mixture: Mixture | None


class JointTraining:
    """Fits one graph that has no isolated node."""

    def __init__(
        self,
        linked: Linked,
        walks: WalkSettings,
        own: CommunitySettings,
        random: Generator,
        pool: Pool,
    ) -> None:
        self._linked, self._walks, self._own = linked, walks, own
        self._adjacency = linked.adjacency
        self._geometry = geometry_named(walks.geometry)
        self._embedding_random, self._random, self._pool = random, random.spawn(1)[0], pool
        self._clusterer = Clusterer(
            self._geometry, own.method, own.shared_sigma, self._random, pool
        )

    def run(self) -> Run:
        """Search the edges for fine communities, embed, and merge them by their points."""
        with progress.stage("searching"):
            survey = survey_of(self._adjacency, self._random, self._pool)
        if self._own.method == "come":
            return self._by_come(survey)
        with progress.stage("embedding", 1) as report:
            settings = with_defaults(self._walks, self._adjacency, self._embedding_random)
            if is_multilevel(self._walks, self._linked):
                training = self._from_coarse_to_fine(survey, settings, report)
                points = self._drawn_together(training.points(), survey, settings)
            else:
                training = self._in_turns(survey, settings, report)
                points = training.points()
        with progress.stage("assigning"):
            grove = self._grove(survey, points)
            if self._own.edge_aware:
                choice, mixture = self._choice(grove, points), None
            else:
                choice, mixture = self._by_points_alone(grove, points)
        return Run(points, training.used_settings(), training.loss_curves(), grove, choice, mixture)

    def _by_come(self, survey: Survey) -> Run:
        """Run ComE. The survey is used only to count the communities and to build the levels."""
        from hypergraph_xmc.communities.come import ComE, flat_settings

        def grove(points: np.ndarray) -> Grove:
            return Grove(survey, points, self._random, self._pool)

        def count(points: np.ndarray) -> int:
            return self._own.n_communities or default_choice(grove(points)).communities

        random = self._embedding_random
        with progress.stage("embedding", 1) as report:
            settings = flat_settings(
                self._walks, with_defaults(self._walks, self._adjacency, random)
            )
            training = ComE.of_all_pairs(self._linked, settings, random, self._pool)
            labels = training.communities(count, self._own.community_weight, report)
        choice = Choice.of(labels, "Each node is in the likeliest component of ComE's mixture.")
        points = training.points()
        return Run(points, training.used_settings(), {}, grove(points), choice, None)

    def _in_turns(self, survey: Survey, settings: WalkSettings, report: Report) -> WalkTraining:
        """Warm up, then repeat three steps: fit a mixture, step on O3, and train on more walks."""
        random, weight = self._embedding_random, self._own.community_weight
        training = WalkTraining.of_all_pairs(self._linked, settings, random, self._pool)
        training.advance_to(_WARM_UP, report)
        mixture = self._first_mixture(survey, training.points()) if weight else None
        for share in np.linspace(_WARM_UP, 1, _JOINT_ROUNDS + 1)[1:]:
            if mixture is not None:
                mixture = self._clusterer.refine(training.points(), mixture, iterations=2)
                training.pull_towards(mixture, _STEPS_PER_ROUND * weight)
            training.advance_to(share, report)
        return training

    def _from_coarse_to_fine(
        self, survey: Survey, settings: WalkSettings, report: Report
    ) -> WalkTraining:
        """Train a multilevel embedding, for longer if the communities will come from the points."""
        levels = Multilevel(self._linked, settings, self._embedding_random, self._pool)
        patience = PATIENT if survey.is_thin.any() or not self._own.edge_aware else BRISK
        return levels.trained(levels.coarse_start(survey.cells), patience, report)

    def _drawn_together(
        self, points: np.ndarray, survey: Survey, settings: WalkSettings
    ) -> np.ndarray:
        """Approximate all the steps on O3 by one, which pulls each point to its group's mean."""
        space, lifted, groups = self._geometry, self._geometry.lift(points), survey.fine
        if not self._own.edge_aware:
            groups = renumbered(self._clusterer.cells(points, self._pulling_count(survey)))
        means = space.lower(one_hot(groups, groups.max() + 1) @ lifted)
        sample = slice(None, None, 1 + len(points) // 2000)
        square = np.mean(
            (scale_of(settings) * space.distance(points[sample], means[groups[sample]])) ** 2
        )
        rates = _JOINT_ROUNDS * settings.learning_rate * (1 - _WARM_UP) / 2
        step = self._own.community_weight * rates * points.shape[1] / max(square, 1e-9)
        step = min(step, LONGEST_COMMUNITY_STEP)
        return space.lower((1 - step) * lifted + (step * space.lift(means))[groups])

    def _grove(self, survey: Survey, points: np.ndarray) -> Grove:
        return Grove(survey, self._geometry.to_tangent(points), self._random, self._pool)

    def _pulling_count(self, survey: Survey) -> int:
        return min(self._own.n_communities or survey.modular_count, _MOST_PULLING)

    def _first_mixture(self, survey: Survey, points: np.ndarray) -> Mixture:
        count = self._pulling_count(survey)
        if count > survey.fine.max() + 1 or not self._own.edge_aware:
            return self._clusterer.search(points, count)
        grove = self._grove(survey, points)
        labels = packed(grove.cut(splits_to(grove, count)), survey.components, count)
        return self._clusterer.mixture_of(points, labels)

    def _choice(self, grove: Grove, points: np.ndarray) -> Choice:
        if (count := self._own.n_communities) is None:
            if not grove.survey.is_thin.any():
                return default_choice(grove)
            cells = [self._clusterer.cells(points, start) for start in _STARTING_COUNTS]
            return choice_from_cells(grove, cells)
        cut = grove.consensus(splits_to(grove, count))
        network, components = grove.survey[:2]
        # Only the largest component is fitted, so that the others cannot distort its mixture.
        is_main = components == np.bincount(components).argmax()
        groups = renumbered(cut[is_main])
        if not 0 < groups.max() < min(_MOST_FITTED, _MOST_CELLS // len(groups)):
            return best_choice(grove, count, [cut], [])
        points, adjacency = points[is_main], self._adjacency[is_main][:, is_main]

        def assigned(mixture: Mixture) -> np.ndarray:
            labels = cut.copy()
            labels[is_main] = voted(points, mixture, self._geometry, adjacency)
            return connected(network, components, chosen(is_main, labels, cut))

        refined = assigned(self._clusterer.mixture_of(points, groups))
        fitted = assigned(self._clusterer.search(points, groups.max() + 1, groups))
        return best_choice(grove, count, [refined, cut], [fitted])

    def _by_points_alone(self, grove: Grove, points: np.ndarray) -> tuple[Choice, Mixture]:
        """Assign by the mixture alone. The edges only choose the count, if it was not given."""
        count = self._own.n_communities or self._choice(grove, points).communities
        limits.check_size("nodes × communities", len(points) * count, limits.DENSE_CELLS)
        mixture = self._clusterer.search(points, count)
        rule = "Each node is in the likeliest component of a mixture fitted to the points."
        return Choice.of(likeliest(points, mixture, self._geometry), rule), mixture
