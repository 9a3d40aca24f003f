"""The communities of a scene at each level, with their colours, names and outlines."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from threading import RLock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.communities.marks import main_marks
from hypergraph_xmc.communities.summary import central_members, inner_strengths
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.plots.canvas import view_of
from hypergraph_xmc.plots.palette import (
    GREY,
    Colouring,
    as_text,
    distinct_colours,
    shades_of,
    typical_colours,
)
from hypergraph_xmc.plots.regions import Raster, Regions
from hypergraph_xmc.plots.scene import Scene
from hypergraph_xmc.plots.sectors import Arcs, nested_arcs

_MEMBERS_PER_TITLE = 2


class Level(NamedTuple):
    """One partition of a scene into communities.

    Attributes:
        colouring: Each point's community, and each community's id and colour.
        titles: A descriptive name for each community, or an empty string if it has only an id.
        member_titles: The names after central members alone, which reveal no attribute.
        parents: The index of each community's parent in the next coarser level, or −1.
        outlines: The closed polygons around each community, if it has an area of its own.
        anchors: Where to write each community's name.
        arcs: On a hyperbolic map, the arc of each community.
    """

    colouring: Colouring
    titles: Names
    member_titles: Names
    parents: np.ndarray
    outlines: list[list[np.ndarray]]
    anchors: np.ndarray
    arcs: Arcs | None

    def caption(self, group: int) -> str:
        """Return a community's id, followed by its title if it has one."""
        return ": ".join(filter(None, [self.colouring.names[group], self.titles[group]]))


class Atlas(NamedTuple):
    """A scene's nested levels, coarsest first. `shown` is the index of the model's partition."""

    levels: list[Level]
    shown: int


class _Partition(NamedTuple):
    heading: str
    ids: np.ndarray
    groups: np.ndarray
    titles: Names
    member_titles: Names


_ATLASES: WeakKeyDictionary[Scene, Atlas] = WeakKeyDictionary()
# A page and a figure are drawn side by side, and a level is told by the identity of its colouring.
_MAKING = RLock()


def atlas_of(scene: Scene) -> Atlas:
    """Return a scene's atlas, which is cached. It has no levels if there are no communities."""
    with _MAKING:
        if scene not in _ATLASES:
            _ATLASES[scene] = _new_atlas(scene)
        return _ATLASES[scene]


def atlas_naming(scene: Scene, columns: Collection[str]) -> Atlas:
    """Return a scene's atlas with titles that come from no node attribute other than `columns`."""
    atlas = atlas_of(scene)
    if not isinstance(scene.model, CommunityEmbedding | HyperbolicMap):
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
    partitions, shown, order = _partitions(scene)
    if not partitions:
        return Atlas([], 0)
    plane = scene.embedding
    view = view_of(plane.points, plane.space, None)
    parents = [np.full(len(partitions[0].ids), -1)]
    parents += [_parents(outer.groups, inner.groups) for outer, inner in pairwise(partitions)]
    shapes = _shapes(scene, view(plane.points), partitions, parents)
    colours, levels = _colours(partitions, parents, shown, order, shapes), []
    for at, partition in enumerate(partitions):
        names, own = tuple(map(str, partition.ids)), [*as_text(colours[at]), GREY]
        colouring = Colouring(partition.heading, partition.groups, names, own)
        outlines, anchors = shapes[at].areas()
        placed = [list(map(view.behind, polygons)) for polygons in outlines], view.behind(anchors)
        named = partition.titles, partition.member_titles
        arcs = shape if isinstance(shape := shapes[at], Arcs) else None
        levels.append(Level(colouring, *named, parents[at], *placed, arcs))
    return Atlas(levels, shown)


def _shapes(
    scene: Scene, places: np.ndarray, partitions: list[_Partition], parents: list[np.ndarray]
) -> Sequence[Arcs | Regions]:
    """Return the sectors of each level on a hyperbolic map, and else its regions."""
    levels = [partition.groups for partition in partitions]
    if scene.layout == "hyperbolic":
        return nested_arcs(places, levels, parents)
    raster = Raster(places)
    return [Regions(raster, groups) for groups in levels]


def _partitions(scene: Scene) -> tuple[list[_Partition], int, np.ndarray]:
    """Return the nested partitions, the index of the model's own, and the order of its colours."""
    model, unordered = scene.model, np.arange(0)
    if isinstance(model, CommunityEmbedding):
        levels = model._nested_levels()
        headings = ["Community" if number is None else f"Level {number}" for number in levels]
        partitions = list(map(partial(_partition, scene), headings, levels.values()))
        return partitions, list(levels).index(None), model._family_order()
    if scene.groups is None:
        return [], 0, unordered
    if isinstance(model, HyperbolicMap):
        return [_partition(scene, "Sector", model.sectors_)], 0, unordered
    frequencies = _own_frequencies(scene, scene.groups)
    titles = _titles(scene.titles, central_members(scene.groups, frequencies, _MEMBERS_PER_TITLE))
    ids = np.arange(len(titles))
    return [_Partition("Community", ids, scene.groups, titles, titles)], 0, unordered


def _partition(scene: Scene, heading: str, labels: np.ndarray) -> _Partition:
    graph, drawn = scene.model.graph_, labels[scene.rows]
    ids = np.flatnonzero(np.bincount(drawn + 1)[1:])
    places = np.full(labels.max() + 2, -1)
    places[ids] = np.arange(len(ids))
    groups = places[labels]
    members = central_members(groups, inner_strengths(graph, groups), _MEMBERS_PER_TITLE)
    titles = _titles(graph.titles, members)
    return _Partition(heading, ids, places[drawn], _marked(graph, groups, titles), titles)


def _marked(graph: Graph, groups: np.ndarray, titles: Names) -> Names:
    """Replace a group's title with the values of an attribute that are typical of it, if any are.

    Groups that would share a name are told apart by their most central members.
    """
    plain = [mark or title for mark, title in zip(main_marks(graph, groups), titles, strict=True)]
    names = plain.copy()
    if _namesakes(names):
        centres = np.concatenate(central_members(groups, inner_strengths(graph, groups), 1))
        # Members' titles can repeat too, but their ids cannot.
        for called in graph.titles, graph.names:
            for group in _namesakes(names):
                member = called[centres[group]]
                names[group] = f"{plain[group]} ({'node ' * member.isdigit()}{member})"
    return tuple(names)


def _namesakes(names: list[str]) -> list[int]:
    counts = Counter(names)
    return [group for group, name in enumerate(names) if name and counts[name] > 1]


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
    return scene.importances * own / below


def _titles(names: Names, members: list[np.ndarray]) -> Names:
    """Name each group after its members, skipping numbers, which would be mistaken for its id."""
    return tuple(", ".join(names[at] for at in rows if not names[at].isdigit()) for rows in members)


def _parents(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return of_groups(outer, inner + 1)[1:]


def _colours(
    partitions: list[_Partition],
    parents: list[np.ndarray],
    shown: int,
    order: np.ndarray,
    shapes: Sequence[Arcs | Regions],
) -> list[np.ndarray]:
    """Colour the shown level first, and derive the other levels' colours from it."""
    own = partitions[shown]
    colours = [distinct_colours(own.ids, order, parents[shown], shapes[shown].contacts())]
    for at in range(shown + 1, len(partitions)):
        colours.append(shades_of(colours[-1], parents[at], shapes[at].contacts()))
    for at in range(shown, 0, -1):
        sizes = np.bincount(partitions[at].groups + 1)[1:]
        colours.insert(0, typical_colours(colours[0], parents[at], sizes))
    return colours
