"""The consensus of several fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import connected, most_typical, plurality, translated
from hypergraph_xmc.communities.joint_training import Embedded
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.verdict import Verdict


class Run(NamedTuple):
    """The result of one fit."""

    embedded: Embedded
    ladder: Ladder
    choice: Choice
    verdict: Verdict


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
