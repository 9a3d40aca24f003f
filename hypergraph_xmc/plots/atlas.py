"""The communities of a scene at each level, with their colours, names and outlines."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.communities.marks import main_marks
from hypergraph_xmc.communities.summary import central_members, inner_strengths
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.plots import families
from hypergraph_xmc.plots.canvas import view_of
from hypergraph_xmc.plots.outlines import Ground
from hypergraph_xmc.plots.palette import GREY, Colouring, as_text
from hypergraph_xmc.plots.scene import Scene

_MEMBERS_PER_TITLE = 2


class Level(NamedTuple):
    """One division of a scene into communities.

    Attributes:
        colouring: Each point's community, and each community's id and colour.
        titles: A descriptive name for each community, or an empty string if it has only an id.
        member_titles: The names after central members alone, which reveal no attribute.
        parents: The index of each community's parent in the next coarser level, or −1.
        outlines: The closed polygons around each community, if it has an area of its own.
        anchors: Where to write each community's name.
    """

    colouring: Colouring
    titles: Names
    member_titles: Names
    parents: np.ndarray
    outlines: list[list[np.ndarray]]
    anchors: np.ndarray


class Atlas(NamedTuple):
    """A scene's nested levels, coarsest first. `shown` is the index of the model's partition."""

    levels: list[Level]
    shown: int


class _Division(NamedTuple):
    heading: str
    ids: np.ndarray
    groups: np.ndarray
    titles: Names
    member_titles: Names


_ATLASES: WeakKeyDictionary[Scene, Atlas] = WeakKeyDictionary()


def atlas_of(scene: Scene) -> Atlas:
    """Return a scene's atlas, which is cached. It has no levels if there are no communities."""
    if scene not in _ATLASES:
        _ATLASES[scene] = _new_atlas(scene)
    return _ATLASES[scene]


def atlas_naming(scene: Scene, columns: Collection[str]) -> Atlas:
    """Return a scene's atlas with titles that come from no node attribute other than `columns`."""
    atlas = atlas_of(scene)
    if not isinstance(scene.model, CommunityEmbedding):
        return atlas
    graph, levels = scene.model.graph_, []
    allowed = tuple(name for name in graph.described_by if name in columns)
    if allowed == graph.described_by:
        return atlas
    graph = replace(graph, described_by=allowed)
    for level in atlas.levels:
        groups = np.full(graph.n_nodes, -1)
        groups[scene.rows] = level.colouring.groups
        levels.append(level._replace(titles=_marked(graph, groups, level.member_titles)))
    return atlas._replace(levels=levels)


def _new_atlas(scene: Scene) -> Atlas:
    model, plane = scene.model, scene.embedding
    if isinstance(model, CommunityEmbedding):
        (divisions, shown), order = _nested_divisions(scene), model._family_order()
    elif scene.groups is not None:
        members = central_members(
            scene.groups, _own_frequencies(scene, scene.groups), _MEMBERS_PER_TITLE
        )
        ids, titles = np.arange(len(members)), _titles(scene.titles, members)
        divisions = [_Division("Community", ids, scene.groups, titles, titles)]
        shown, order = 0, ids[:0]
    else:
        return Atlas([], 0)
    view = view_of(plane.points, plane.space, None)
    ground = Ground(view(plane.points))
    parents = [np.full(len(divisions[0].ids), -1)]
    parents += [_parents(outer.groups, inner.groups) for outer, inner in pairwise(divisions)]
    colours = _colours(divisions, parents, shown, order, ground)
    levels = []
    for division, above, own in zip(divisions, parents, colours, strict=True):
        names = tuple(map(str, division.ids))
        colouring = Colouring(division.heading, division.groups, names, [*as_text(own), GREY])
        outlines, anchors = ground.areas(division.groups)
        placed = [list(map(view.behind, polygons)) for polygons in outlines]
        named = division.titles, division.member_titles
        levels.append(Level(colouring, *named, above, placed, view.behind(anchors)))
    return Atlas(levels, shown)


def _nested_divisions(scene: Scene) -> tuple[list[_Division], int]:
    """Return the model's partition and the levels that nest with it, and its index among them."""
    own = scene.model.labels_
    levels = [*enumerate(scene.model.labels_by_level(), 1)]
    others = [(f"Level {number}", labels) for number, labels in levels if labels is not own]
    coarser = [level for level in others if _divides(own, level[1])]
    finer = [level for level in others if _divides(level[1], own)]
    chosen = *coarser, ("Community", own), *finer
    return [_division(scene, heading, labels) for heading, labels in chosen], len(coarser)


def _divides(inner: np.ndarray, outer: np.ndarray) -> bool:
    inner, outer = inner + 1, outer + 1
    is_finer = np.count_nonzero(np.bincount(inner)) > np.count_nonzero(np.bincount(outer))
    return bool(is_finer) and np.array_equal(of_groups(outer, inner)[inner], outer)


def _division(scene: Scene, heading: str, labels: np.ndarray) -> _Division:
    graph, drawn = scene.model.graph_, labels[scene.rows]
    ids = np.flatnonzero(np.bincount(drawn + 1)[1:])
    places = np.full(labels.max() + 2, -1)
    places[ids] = np.arange(len(ids))
    groups = places[labels]
    members = central_members(groups, inner_strengths(graph, groups), _MEMBERS_PER_TITLE)
    titles = _titles(graph.titles, members)
    return _Division(heading, ids, places[drawn], _marked(graph, groups, titles), titles)


def _marked(graph: Graph, groups: np.ndarray, titles: Names) -> Names:
    """Replace a group's title with the value of an attribute that is typical of it, if any is."""
    choices = zip(main_marks(graph, groups), titles, strict=True)
    return tuple(mark or title for mark, title in choices)


def _own_frequencies(scene: Scene, groups: np.ndarray) -> np.ndarray:
    """Return the labels' frequencies, reduced where many descendants are in other communities.

    This keeps a general label, such as the root, from naming a community.
    """
    parents = np.full(len(groups), -1)
    parents[scene.edges[:, 0]] = scene.edges[:, 1]
    own, below = np.ones((2, len(groups)))
    labels, ancestors = scene.edges.T
    while len(labels):
        np.add.at(below, ancestors, 1)
        np.add.at(own, ancestors, groups[labels] == groups[ancestors])
        has_more = parents[ancestors] >= 0
        labels, ancestors = labels[has_more], parents[ancestors[has_more]]
    return scene.importances * (own / below) ** 3


def _titles(names: Names, members: list[np.ndarray]) -> Names:
    """Name each group after its members, skipping numbers, which would be mistaken for its id."""
    return tuple(", ".join(names[at] for at in rows if not names[at].isdigit()) for rows in members)


def _parents(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return of_groups(outer, inner + 1)[1:]


def _colours(
    divisions: list[_Division],
    parents: list[np.ndarray],
    shown: int,
    order: np.ndarray,
    ground: Ground,
) -> list[np.ndarray]:
    """Colour the shown level first, and derive the other levels' colours from it."""
    own = divisions[shown]
    colours = [
        families.distinct_colours(own.ids, order, parents[shown], ground.contacts(own.groups))
    ]
    for at in range(shown + 1, len(divisions)):
        contacts = ground.contacts(divisions[at].groups)
        colours.append(families.shades_of(colours[-1], parents[at], contacts))
    for at in range(shown, 0, -1):
        sizes = np.bincount(divisions[at].groups + 1)[1:]
        colours.insert(0, families.typical_colours(colours[0], parents[at], sizes))
    return colours
