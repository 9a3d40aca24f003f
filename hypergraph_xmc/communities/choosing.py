"""Choosing the communities that a fit reports, with or without a given number of them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.assignment import likeliest, voted
from hypergraph_xmc.communities.clustering import Clusterer
from hypergraph_xmc.communities.consensus import connected
from hypergraph_xmc.communities.merge_trees import CRISP, MergeTrees
from hypergraph_xmc.data.packing import splits_for
from hypergraph_xmc.data.partitions import chosen, intersection, renumbered
from hypergraph_xmc.partitioning.moves import regrouped
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.points.expectation_maximisation import Mixture
from hypergraph_xmc.runtime import limits

# Cuts that reach this share of the best merit (see `MergeTrees.merits`) count as equally good, and
# the finest of them is chosen because it is the most informative.
_AS_GOOD = 0.97
# Another seed might have chosen a cut that reaches this share, so such cuts lower the probabilities
# of the chosen communities.
_RIVALLING = 0.85
# A cut is the consensus of several searches, so a single mixture must beat it by this share.
_NEARLY = 0.02
_REGROUPINGS = 3
# Each pass of a mixture costs nodes × components. These limit the components, and that product.
_MOST_FITTED, _MOST_CELLS = 400, 200_000_000
_STARTING_COUNTS = 10, 30, 100


class Choice(NamedTuple):
    """The partition that a fit reports, and why it was chosen.

    `groups` has each node's group, `communities` is the number of communities, and `rule` is a
    sentence that gives the reason. There are more groups than communities only where small
    components have to share a community. `rivals` are other partitions that were nearly chosen.
    `mixture` is set if that alone assigned the nodes.
    """

    groups: np.ndarray
    communities: int
    rule: str
    rivals: tuple[np.ndarray, ...] = ()
    mixture: Mixture | None = None

    @classmethod
    def of(cls, labels: np.ndarray, rule: str) -> "Choice":
        """Return the choice in which each group is a community."""
        return cls(labels, int(labels.max()) + 1, rule)


def choose(
    trees: MergeTrees,
    points: np.ndarray,
    adjacency: csr_array,
    count: int | None,
    clusterer: Clusterer,
) -> Choice:
    """Choose the communities by the edges and the points, in any number or in `count`."""
    if count is None:
        if not trees.ensemble.is_thin.any():
            return default_choice(trees)
        cells = [clusterer.cells(points, start) for start in _STARTING_COUNTS]
        return _choice_from_cells(trees, cells)
    cut = trees.consensus(splits_to(trees, count))
    network, components = trees.ensemble[:2]
    # Only the largest component is fitted, so that the others cannot distort its mixture.
    is_main = components == np.bincount(components).argmax()
    groups = renumbered(cut[is_main])
    if not 0 < groups.max() < min(_MOST_FITTED, _MOST_CELLS // len(groups)):
        return _best_choice(trees, count, [cut], [])
    points, adjacency = points[is_main], adjacency[is_main][:, is_main]

    def assigned(mixture: Mixture) -> np.ndarray:
        labels = cut.copy()
        labels[is_main] = voted(points, mixture, clusterer.geometry, adjacency)
        return connected(network, components, chosen(is_main, labels, cut))

    refined = assigned(clusterer.mixture_of(points, groups))
    fitted = assigned(clusterer.search(points, groups.max() + 1, groups))
    return _best_choice(trees, count, [refined, cut], [fitted])


def by_points_alone(points: np.ndarray, count: int, clusterer: Clusterer) -> Choice:
    """Assign the nodes as the thesis does, by a mixture alone."""
    limits.check_size("nodes × communities", len(points) * count, limits.DENSE_CELLS)
    mixture = clusterer.search(points, count)
    rule = "Each node is in the likeliest component of a mixture fitted to the points."
    return Choice.of(likeliest(points, mixture, clusterer.geometry), rule)._replace(mixture=mixture)


def default_choice(trees: MergeTrees) -> Choice:
    """Choose the communities when their number is not given.

    The ensemble's fine communities are chosen if all searches agree on them, if they are faint, or
    if they form no larger groups. Their subdivisions are chosen instead if all searches agree on
    those too, and they are many more. Otherwise the choice is a stable cut of the merge tree.
    """
    ensemble = trees.ensemble
    if not trees.fine_splits:
        return Choice.of(
            ensemble.fine, "No connected part of the graph divides better than chance."
        )
    if ensemble.is_faint:
        return Choice.of(ensemble.fine, "The communities are faint, so modularity chose them.")
    if trees.is_crisp:
        finest, *others = trees.subdivisions
        is_nested = finest.max() + 1 - trees.roots >= 2 * trees.fine_splits
        labels = finest if is_nested and trees.stability(finest, others) >= CRISP else ensemble.fine
        return Choice.of(labels, "Every search finds this level alike.")
    if trees.fine_splits == 1 or not trees.is_arranged:
        return Choice.of(
            ensemble.fine, "This level describes the graph best, and forms no clear larger groups."
        )
    splits = _as_good_as(trees, _AS_GOOD)[-1]
    rivals = tuple(trees.cut(other) for other in _as_good_as(trees, _RIVALLING) if other != splits)
    rule = "This level best combines stability and modularity."
    return Choice.of(trees.consensus(splits), rule)._replace(rivals=rivals[:1] + rivals[1:][-1:])


def _choice_from_cells(trees: MergeTrees, cells: list[np.ndarray]) -> Choice:
    """Refine some clusterings of the points to raise their modularity, and choose the best.

    When nodes have few edges, a search that starts from single nodes soon reaches a poor local
    optimum. The points are a better start, since random walks combine the evidence of many edges.
    """
    ensemble = trees.ensemble
    network, components = ensemble[:2]
    objective, random = Objective.modularity(network, components), trees.random()

    def refined(labels: np.ndarray) -> np.ndarray:
        labels = intersection(labels, components)
        for _ in range(_REGROUPINGS):
            labels = regrouped(network, labels, objective, random)
        return chosen(ensemble.is_thin, connected(network, components, labels), ensemble.fine)

    best, *others = sorted(map(refined, cells), key=ensemble.worth, reverse=True)
    rule = "The communities are faint, so they were started from the points, and modularity chose."
    return Choice.of(best, rule)._replace(rivals=tuple(others))


def _as_good_as(trees: MergeTrees, share: float) -> list[int]:
    """Return the numbers of splits whose smoothed merit reaches this share of the best."""
    merits = np.convolve(np.pad([*trees.merits.values()], 1, "edge"), [1, 4, 1], "valid")
    return [
        splits
        for splits, merit in zip(trees.merits, merits, strict=True)
        if merit >= share * merits.max()
    ]


def splits_to(trees: MergeTrees, count: int) -> int:
    """Return how many splits of the components make `count` communities."""
    finest = trees.roots + trees.fine_splits
    return splits_for(count, trees.cut, trees.ensemble.modular_count, finest)


def _best_choice(
    trees: MergeTrees, count: int, cuts: list[np.ndarray], fits: list[np.ndarray]
) -> Choice:
    """Return the first candidate whose `Ensemble.worth` is nearly the best, trying cuts first."""
    candidates = [*cuts, *fits]
    worths = np.array([trees.ensemble.worth(labels) for labels in candidates])
    first = int(np.argmax(worths >= worths.max() - _NEARLY * abs(worths.max())))
    if first < len(cuts):
        return Choice(cuts[first], count, "A cut of the tree gives the number that was asked for.")
    rule = "A mixture fitted to the points describes the graph better than a cut of the tree."
    return Choice(candidates[first], count, rule)
