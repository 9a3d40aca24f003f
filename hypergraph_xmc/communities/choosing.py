"""Choosing the communities that a fit reports, with or without a given number of them."""

from typing import NamedTuple

import numpy as np

from hypergraph_xmc.communities.consensus import connected
from hypergraph_xmc.communities.grove import CRISP, Grove
from hypergraph_xmc.data.packing import splits_for
from hypergraph_xmc.data.partitions import chosen, intersection
from hypergraph_xmc.partitioning.moves import regrouped
from hypergraph_xmc.partitioning.objective import Objective

# Cuts that reach this share of the best merit (see `Grove.merits`) count as equally good, and the
# finest of them is chosen because it is the most informative.
_AS_GOOD = 0.97
# Another seed might have chosen a cut that reaches this share, so such cuts lower the probabilities
# of the chosen communities.
_RIVALLING = 0.85
# A cut is the consensus of several searches, so a single mixture must beat it by this share.
_NEARLY = 0.02
_REGROUPINGS = 3


class Choice(NamedTuple):
    """The partition that a fit reports, and why it was chosen.

    `groups` has each node's group, `communities` is the number of communities, and `rule` is a
    sentence that gives the reason. There are more groups than communities only where small
    components have to share a community. `rivals` are other partitions that were nearly chosen.
    """

    groups: np.ndarray
    communities: int
    rule: str
    rivals: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(cls, labels: np.ndarray, rule: str) -> "Choice":
        """Return the choice in which each group is a community."""
        return cls(labels, int(labels.max()) + 1, rule)


def default_choice(grove: Grove) -> Choice:
    """Choose the communities when their number is not given.

    The survey's fine communities are chosen if all searches agree on them, if they are faint, or if
    they form no larger groups. Their subdivisions are chosen instead if all searches agree on those
    too, and they are many more. Otherwise the choice is a stable cut of the merge tree.
    """
    survey = grove.survey
    if not grove.fine_splits:
        return Choice.of(survey.fine, "No connected part of the graph divides better than chance.")
    if survey.is_faint:
        return Choice.of(survey.fine, "The communities are faint, so modularity chose them.")
    if grove.is_crisp:
        finest, *others = grove.subdivisions
        is_nested = finest.max() + 1 - grove.roots >= 2 * grove.fine_splits
        labels = finest if is_nested and grove.stability(finest, others) >= CRISP else survey.fine
        return Choice.of(labels, "Every search finds this level alike.")
    if grove.fine_splits == 1 or not grove.is_arranged:
        return Choice.of(
            survey.fine, "This level describes the graph best, and forms no clear larger groups."
        )
    splits = _as_good_as(grove, _AS_GOOD)[-1]
    rivals = tuple(grove.cut(other) for other in _as_good_as(grove, _RIVALLING) if other != splits)
    rule = "This level best combines stability and modularity."
    return Choice.of(grove.consensus(splits), rule)._replace(rivals=rivals[:1] + rivals[1:][-1:])


def choice_from_cells(grove: Grove, cells: list[np.ndarray]) -> Choice:
    """Refine some clusterings of the points to raise their modularity, and choose the best.

    When nodes have few edges, a search that starts from single nodes soon reaches a poor local
    optimum. The points are a better start, since random walks combine the evidence of many edges.
    """
    survey = grove.survey
    network, components = survey[:2]
    objective, random = Objective.modularity(network, components), grove.random()

    def refined(labels: np.ndarray) -> np.ndarray:
        labels = intersection(labels, components)
        for _ in range(_REGROUPINGS):
            labels = regrouped(network, labels, objective, random)
        return chosen(survey.is_thin, connected(network, components, labels), survey.fine)

    best, *others = sorted(map(refined, cells), key=survey.worth, reverse=True)
    rule = "The communities are faint, so they were started from the points, and modularity chose."
    return Choice.of(best, rule)._replace(rivals=tuple(others))


def _as_good_as(grove: Grove, share: float) -> list[int]:
    """Return the numbers of splits whose smoothed merit reaches this share of the best."""
    merits = np.convolve(np.pad([*grove.merits.values()], 1, "edge"), [1, 4, 1], "valid")
    return [
        splits
        for splits, merit in zip(grove.merits, merits, strict=True)
        if merit >= share * merits.max()
    ]


def splits_to(grove: Grove, count: int) -> int:
    """Return how many splits of the components make `count` communities."""
    finest = grove.roots + grove.fine_splits
    return splits_for(count, grove.cut, grove.survey.modular_count, finest)


def best_choice(grove: Grove, count: int, cuts: list[np.ndarray], fits: list[np.ndarray]) -> Choice:
    """Return the first candidate whose `Survey.worth` is nearly the best, trying cuts first."""
    candidates = [*cuts, *fits]
    worths = np.array([grove.survey.worth(labels) for labels in candidates])
    first = int(np.argmax(worths >= worths.max() - _NEARLY * abs(worths.max())))
    if first < len(cuts):
        return Choice(cuts[first], count, "A cut of the tree gives the number that was asked for.")
    rule = "A mixture fitted to the points describes the graph better than a cut of the tree."
    return Choice(candidates[first], count, rule)
