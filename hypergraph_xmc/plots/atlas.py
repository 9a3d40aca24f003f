"""The communities of a scene at each level, with their colours, names and outlines."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.communities.marks import main_marks
from hypergraph_xmc.communities.summary import central_members, inner_strengths
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.plots.canvas import view_of
from hypergraph_xmc.plots.palette import (
    GREY,
    Colouring,
    as_text,
    distinct_colours,
    shades_of,
    typical_colours,
)
from hypergraph_xmc.plots.scene import Scene

_MEMBERS_PER_TITLE = 2
_FEWEST_PIXELS, _MOST_PIXELS = 160, 512
# An area extends beyond its outermost points by this many typical gaps between points.
_REACH = 0.9
# The contour level. It is above ½, so that adjacent areas have a thin gap between them.
_EDGE = 0.53
_MOST_AREAS = 2000
_LEAST_FILLING = 0.02


class Level(NamedTuple):
    """One partition of a scene into communities.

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


class _Partition(NamedTuple):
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
        (partitions, shown), order = _nested_partitions(scene), model._family_order()
    elif scene.groups is not None:
        members = central_members(
            scene.groups, _own_frequencies(scene, scene.groups), _MEMBERS_PER_TITLE
        )
        ids, titles = np.arange(len(members)), _titles(scene.titles, members)
        partitions = [_Partition("Community", ids, scene.groups, titles, titles)]
        shown, order = 0, ids[:0]
    else:
        return Atlas([], 0)
    view = view_of(plane.points, plane.space, None)
    raster = Raster(view(plane.points))
    parents = [np.full(len(partitions[0].ids), -1)]
    parents += [_parents(outer.groups, inner.groups) for outer, inner in pairwise(partitions)]
    colours = _colours(partitions, parents, shown, order, raster)
    levels = []
    for partition, above, own in zip(partitions, parents, colours, strict=True):
        names = tuple(map(str, partition.ids))
        colouring = Colouring(partition.heading, partition.groups, names, [*as_text(own), GREY])
        outlines, anchors = raster.areas(partition.groups)
        placed = [list(map(view.behind, polygons)) for polygons in outlines]
        named = partition.titles, partition.member_titles
        levels.append(Level(colouring, *named, above, placed, view.behind(anchors)))
    return Atlas(levels, shown)


def _nested_partitions(scene: Scene) -> tuple[list[_Partition], int]:
    """Return the model's partition and the levels that nest with it, and its index among them."""
    own = scene.model.labels_
    levels = [*enumerate(scene.model.labels_by_level(), 1)]
    others = [(f"Level {number}", labels) for number, labels in levels if labels is not own]
    coarser = [level for level in others if _divides(own, level[1])]
    finer = [level for level in others if _divides(level[1], own)]
    chosen = *coarser, ("Community", own), *finer
    return [_partition(scene, heading, labels) for heading, labels in chosen], len(coarser)


def _divides(inner: np.ndarray, outer: np.ndarray) -> bool:
    inner, outer = inner + 1, outer + 1
    is_finer = np.count_nonzero(np.bincount(inner)) > np.count_nonzero(np.bincount(outer))
    return bool(is_finer) and np.array_equal(of_groups(outer, inner)[inner], outer)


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
    return scene.importances * (own / below) ** 3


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
    raster: "Raster",
) -> list[np.ndarray]:
    """Colour the shown level first, and derive the other levels' colours from it."""
    own = partitions[shown]
    colours = [distinct_colours(own.ids, order, parents[shown], raster.contacts(own.groups))]
    for at in range(shown + 1, len(partitions)):
        contacts = raster.contacts(partitions[at].groups)
        colours.append(shades_of(colours[-1], parents[at], contacts))
    for at in range(shown, 0, -1):
        sizes = np.bincount(partitions[at].groups + 1)[1:]
        colours.insert(0, typical_colours(colours[0], parents[at], sizes))
    return colours


class Raster:
    """A grid over the unit disk, in which each pixel belongs to the point that is nearest to it."""

    def __init__(self, points: np.ndarray) -> None:
        self._side = int(np.clip(3 * math.sqrt(len(points)), _FEWEST_PIXELS, _MOST_PIXELS))
        self._ticks = np.linspace(-1.02, 1.02, self._side)
        self._points = points
        self._pixels = np.rint((points + 1.02) / 2.04 * (self._side - 1)).astype(int)
        self._gap = float(np.clip(self._side * 0.85 / math.sqrt(len(points)), 1.5, self._side / 9))

    @cached_property
    def _owners(self) -> np.ndarray:
        """The point that owns each pixel, as x × y, or −1 where none is near."""
        owners = np.full((self._side, self._side), -1)
        owners[tuple(self._pixels[::-1].T)] = np.arange(len(self._pixels))[::-1]
        distances, nearest = ndimage.distance_transform_edt(owners < 0, return_indices=True)
        is_inside = np.hypot(self._ticks[:, None], self._ticks) < 0.99
        return np.where(is_inside & (distances < 1 + _REACH * self._gap), owners[*nearest], -1)

    def contacts(self, groups: np.ndarray) -> csr_array:
        """Return a symmetric matrix with an entry for each two groups that lie side by side."""
        image, count = np.append(groups, -1)[self._owners], groups.max() + 1
        # The longer step reaches across the empty gaps between groups.
        steps = 1, math.ceil(3 * self._gap)
        shifted = [(side[step:], side[:-step]) for side in (image, image.T) for step in steps]
        first, second = np.concatenate([np.reshape(pair, (2, -1)) for pair in shifted], axis=1)
        differ = (first != second) & (first >= 0) & (second >= 0)
        found = csr_array((np.ones(differ.sum()), (first[differ], second[differ])), (count, count))
        return found + found.T

    def areas(self, groups: np.ndarray) -> tuple[list[list[np.ndarray]], np.ndarray]:
        """Return each group's closed outlines, and a place deep inside them for its name.

        A group that is tiny, or scattered among others, has no outline.
        """
        image, sizes = np.append(groups, -1)[self._owners], np.bincount(groups + 1)[1:]
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups + 1)))
        anchors = self._points[[rows[0] for rows in members[1:-1]]]
        outlines: list[list[np.ndarray]] = [[] for _ in sizes]
        for group in np.argsort(-sizes, kind="stable")[:_MOST_AREAS]:
            blur = self._gap * np.clip(0.12 * math.sqrt(sizes[group]), 0.35, 1.6)
            xs, ys = self._window(members[1 + group], 2 * blur + self._gap + 2)
            is_own = image[xs, ys] == group
            if is_own.mean() >= _LEAST_FILLING:
                shares = ndimage.gaussian_filter(is_own.astype("f4"), blur, mode="constant")
                shares[[0, -1]] = shares[:, [0, -1]] = 0
                outlines[group] = _contours(self._ticks[xs], self._ticks[ys], shares)
                depths = ndimage.distance_transform_cdt(shares > _EDGE) + shares
                x, y = np.unravel_index(depths.argmax(), depths.shape)
                anchors[group] = self._ticks[xs][x], self._ticks[ys][y]
        return outlines, anchors

    def _window(self, members: np.ndarray, margin: float) -> tuple[slice, ...]:
        """Return the pixels around some points, leaving out the few that stray farthest."""
        ordered, strays = np.sort(self._pixels[members], axis=0), len(members) // 200
        bounds = zip(ordered[strays] - margin, ordered[-1 - strays] + margin + 1, strict=True)
        return tuple(slice(max(0, int(low)), int(high)) for low, high in bounds)


def _contours(xs: np.ndarray, ys: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    from contourpy import contour_generator

    return list(map(np.asarray, contour_generator(xs, ys, shares.T).lines(_EDGE)))
