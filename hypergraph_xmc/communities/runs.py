"""One run of the method, from a graph to its communities, and the consensus of several."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.choosing import Choice, by_points_alone, choose, choose_count
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.consensus import connected, most_typical, plurality, translated
from hypergraph_xmc.communities.ensemble import Ensemble
from hypergraph_xmc.communities.joint_training import Embedded, JointTraining
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.merge_trees import with_merge_trees
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.communities.verdict import Verdict, verdict_of
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.embedding.walks.defaults import with_defaults
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.settings import checked


class Run(NamedTuple):
    """The result of one run. The `coordinates` are the embedded points in the tangent space."""

    embedded: Embedded
    coordinates: np.ndarray
    ladder: Ladder
    choice: Choice
    verdict: Verdict


def run_of(linked: Linked, own: CommunitySettings, random: Generator, pool: Pool) -> Run:
    """Find the communities of the nodes that have an edge, once."""
    space, (choosing,) = geometry_named(own.geometry), random.spawn(1)
    clusterer = Clusterer(space, own.method, own.shared_sigma, choosing, pool)
    # Search the edges at many resolutions, for a ladder of candidates: ensemble.py, ladder.py.
    with progress.stage("searching"):
        ensemble, settings = pool.together(
            partial(Ensemble.of, linked, choosing, pool),
            partial(with_defaults, checked(WalkSettings, own), linked.adjacency, random),
        )
        ladder = Ladder.of(ensemble, choosing)
    # Embed the nodes, pulled towards the best of those: joint_training.py.
    embedded = JointTraining(linked, ladder, own, clusterer, random, pool).run(settings)
    with progress.stage("assigning"):
        # Add candidates from the points: merge_trees.py.
        points, count = embedded.points, own.n_communities
        coordinates = points if own.method == "come" else pool.by_rows(space.to_tangent, points)
        splits = [count - ladder.ensemble.components.max() - 1] if count else []
        ladder = with_merge_trees(ladder, coordinates, choosing, pool, splits)
        # Test the graph against chance, and choose: verdict.py, choosing.py.
        verdict = verdict_of(ladder, choosing, pool)
        if embedded.labels is not None:
            rule = "Each node is in the likeliest component of ComE's mixture."
            choice = Choice.of(embedded.labels, rule)
        elif not own.edge_aware:
            count = count or choose(ladder, verdict, choosing, pool).communities
            choice = by_points_alone(points, count, clusterer)
        elif count:
            choice = choose_count(ladder, count, points, coordinates, linked.adjacency, clusterer)
        else:
            choice = choose(ladder, verdict, choosing, pool)
    return Run(embedded, coordinates, ladder, choice, verdict)


def consensus_of(runs: Sequence[Run]) -> Run:
    """Return the most typical run, with each node given the community that most runs vote for."""
    if len(runs) == 1:
        return runs[0]
    typical = runs[most_typical([run.choice.groups for run in runs])]
    if typical.choice.mixture is not None:
        return typical
    others = [run.choice.groups for run in runs if run is not typical]
    groups = connected(*typical.ladder.ensemble[:2], plurality(typical.choice.groups, others))
    rule = f"{typical.choice.rule} It is the consensus of {len(runs)} fits."
    choice = typical.choice._replace(
        groups=groups, rule=rule, rivals=(*typical.choice.rivals, *others)
    )
    return typical._replace(choice=choice)


def stability_of(labels: np.ndarray, runs: Sequence[Run]) -> np.ndarray:
    """Return the share of the runs that keep each node with the bulk of its community."""
    matched = (translated(labels, run.choice.groups) for run in runs)
    return np.mean([(places == labels) & is_largest for places, is_largest in matched], axis=0)
