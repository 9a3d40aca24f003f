"""Encoding a scene as the data blocks of the explorer page, which `explorer/data` decodes."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph, check_columns
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.plots.atlas import Atlas, Level, atlas_naming
from hypergraph_xmc.plots.canvas import View, view_of
from hypergraph_xmc.plots.colouring import colouring_of, other_colourings, with_blanks
from hypergraph_xmc.plots.palette import GREY, Colouring, as_text
from hypergraph_xmc.plots.regions import Raster, Regions
from hypergraph_xmc.plots.scene import LAYOUTS, Scene, embedding_of, frequencies_of, graph_of
from hypergraph_xmc.plots.sectors import Arcs, nested_arcs
from hypergraph_xmc.plots.timeline import colours_of_ids

# Positions are 32-bit fixed-point numbers, since 32-bit floats are too coarse near the rim.
_UNIT = 2**30
_CLASSES = "class"
_COMMUNITIES, _SECTORS = ("community", "communities"), ("sector", "sectors")

_Outlines = list[list[np.ndarray]]


class PageData(NamedTuple):
    """What goes into the page.

    Attributes:
        title: What the page is called.
        early: The elements that come before the script, and are enough to paint the communities.
        late: The elements that follow the script, and grow with the number of nodes.
    """

    title: str
    early: str
    late: str


def check_shown(show: str | Sequence[str] | None, graph: Graph | None) -> Names:
    """Return the names in `show`. Each must be a node attribute, or "class" for known classes."""
    names = (show,) if isinstance(show, str) else tuple(() if show is None else show)
    check_columns(names, graph)
    return names


def page_data(
    scene: Scene,
    other_scenes: Iterable[Scene],
    color: Any,
    center: object,
    title: str | None,
    show: Names,
) -> PageData:
    """Encode a scene and its other layouts. Nodes keep the scene's order, and isolated ones follow.

    The page is made to be passed on. So of the node attributes and the known classes, it holds only
    what names the nodes, what colours them at first, and what `show` names.
    """
    wanted = colouring_of(scene, color)
    columns = _columns(scene.model, wanted, show)
    atlas = atlas_naming(scene, columns)
    others = other_colourings(scene, columns, classes=_CLASSES in show and _CLASSES not in columns)
    colourings, first = _colourings(atlas, others, wanted)
    nodes = _node_blocks(scene, columns)
    about = _about(scene)
    about["attributes"] = list(columns)
    about |= {"titled": "titles" in nodes, "level": atlas.shown, "colouring": first}
    about["title"] = title or _usual_title(about, atlas)
    early: dict[str, Any] = {"about": about, "colourings": _legends(colourings, atlas)}
    early["timeline"], late = _timeline_blocks(scene)
    layouts = []
    for one in chain([scene], other_scenes):
        places, shapes = _layout_blocks(one, atlas.levels, center, is_own=one is scene)
        early, late = early | shapes, late | places
        layouts.append({"key": one.layout, "curved": one.hyperbolic, "notes": one.notes})
    early["layouts"] = sorted(layouts, key=lambda layout: LAYOUTS.index(layout["key"]))
    is_centred = center is not None and scene.coordinates is not None
    about["centre"] = int(scene.embedding.rows([center])[0]) if is_centred else -1
    late |= {"edges": scene.edges, **nodes}
    late |= {f"groups-{at}": colouring.groups for at, colouring in enumerate(colourings)}
    # The last block lets the page detect a truncated file.
    late["end"] = None
    return PageData(about["title"], "\n".join(_elements(early)), "\n".join(_elements(late)))


def _about(scene: Scene) -> dict[str, Any]:
    model = scene.model
    if isinstance(model, GraphEstimator):
        kind, noun, measure = "graph", "node", "degree"
    elif frequencies_of(model) is not None:
        kind = "taxonomy" if isinstance(model, LabelEmbedding) else "points"
        noun, measure = "label", "examples"
    else:
        kind, noun, measure = "points", "point", None
    return {
        "kind": kind,
        "noun": noun,
        "measure": measure,
        "typicalAmount": max(1.0, float(np.median(scene.importances))),
        "groupNouns": _SECTORS if isinstance(model, HyperbolicMap) else _COMMUNITIES,
        "layout": scene.layout,
        "placed": len(scene.rows),
        "total": len(embedding_of(model)),
        "edges": int(scene.n_edges),
        "sampled": bool(len(scene.edges) < scene.n_edges),
    }


def _usual_title(about: dict[str, Any], atlas: Atlas) -> str:
    title = f"{about['total']:,} {about['noun']}{'s' * (about['total'] != 1)}"
    if not atlas.levels:
        return title
    count = len(atlas.levels[atlas.shown].colouring.names)
    return f"{title} in {count:,} {about['groupNouns'][count != 1]}"


def _columns(model: Any, colouring: Colouring, show: Names) -> dict[str, np.ndarray]:
    """Return the node attributes that go into the page."""
    if (graph := graph_of(model)) is None:
        return {}
    chosen = graph.title_column, colouring.attribute, *show
    return {name: column for name, column in graph.attributes.items() if name in chosen}


def _node_blocks(scene: Scene, columns: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Return the names, amounts and attributes of all nodes, on the map or not."""
    model, whole = scene.model, embedding_of(scene.model)
    is_left_out = np.ones(len(whole), bool)
    is_left_out[scene.rows] = False
    order = np.concatenate([scene.rows, np.flatnonzero(is_left_out)])

    def ordered(names: Names) -> list[str]:
        return np.array(names, dtype=object)[order].tolist()

    blocks: dict[str, Any] = {"ids": ordered(whole.names)}
    if isinstance(model, GraphEstimator):
        blocks["amounts"] = np.diff(model.graph_.undirected().adjacency.indptr)[order]
        if model.graph_.titles != whole.names:
            blocks["titles"] = ordered(model.graph_.titles)
    elif (counts := frequencies_of(model)) is not None:
        blocks["amounts"] = counts[order].astype(int)
    for at, column in enumerate(columns.values()):
        blocks[f"attribute-{at}"] = _cells(column[order])
    return blocks


def _timeline_blocks(scene: Scene) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the slices' times and legend, and the nodes and groups of one slice after another."""
    if (timeline := getattr(scene.model, "timeline_", None)) is None:
        return {"times": []}, {}
    places = np.full(scene.model.graph_.n_nodes, -1)
    places[scene.rows] = np.arange(len(scene.rows))
    order = np.argsort(timeline.slices, kind="stable")
    ids, groups = np.unique(timeline.labels[order], return_inverse=True)
    colours = [*as_text(colours_of_ids(scene.model, ids)), GREY, GREY]
    legend = {"times": timeline.times, "names": [*map(str, ids), "Absent"], "colours": colours}
    bounds = np.append(0, np.cumsum(np.bincount(timeline.slices)))
    nodes = places[timeline.nodes[order]]
    return legend, {"slice-bounds": bounds, "slice-nodes": nodes, "slice-groups": groups}


def _cells(column: np.ndarray) -> list[Any]:
    """Return values that JSON can hold, and that JavaScript does not round."""
    if column.dtype == object:
        return column.tolist()
    cells = column.astype(object)
    if column.dtype.kind == "f":
        cells[np.isnan(column)] = None
    is_huge = np.abs(column.astype(float)) >= 2**53
    cells[is_huge] = column[is_huge].astype(str).tolist()
    return cells.tolist()


def _colourings(
    atlas: Atlas, others: list[Colouring], wanted: Colouring
) -> tuple[list[Colouring], int]:
    """Return all colourings with the levels first, and the index of the wanted one."""
    levels = [level.colouring for level in atlas.levels]
    # An attribute's title may have been changed, to differ from that of a built-in colouring.
    sources = [(one.attribute, one.attribute or one.title) for one in (*levels, *others, wanted)]
    first = sources.index(sources[-1])
    if first == len(sources) - 1:
        title = wanted.title or ("Nothing" if wanted.names == ("",) else "Given value")
        others = [*others, wanted._replace(title=title)]
    return [*levels, *map(with_blanks, others)], first


def _legends(colourings: list[Colouring], atlas: Atlas) -> list[dict[str, Any]]:
    legends: list[dict[str, Any]] = []
    for at, colouring in enumerate(colourings):
        legend: dict[str, Any] = {"key": colouring.title, "level": -1, "titles": [], "parents": []}
        if at < len(atlas.levels):
            level = atlas.levels[at]
            # These keys are the headings in communities.csv and hierarchy.csv.
            key = colouring.title.lower().replace(" ", "")
            parents = level.parents.tolist()
            legend = {"key": key, "level": at, "titles": level.titles, "parents": parents}
        while any(legend["key"] == earlier["key"] for earlier in legends):
            legend["key"] += "_"
        shown = "title", "names", "colours", "ordered", "attribute", "blank"
        legends.append(legend | {field: getattr(colouring, field) for field in shown})
    return legends


def _layout_blocks(
    scene: Scene, levels: list[Level], center: object, *, is_own: bool
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return the places of a layout's nodes, and the shapes of its communities.

    All layouts share the levels of the page's own scene, and only that scene's shapes are known.
    """
    plane, groups = scene.embedding, [level.colouring.groups for level in levels]
    view = view_of(plane.points, plane.space, None if center is None else scene.place_of(center))
    if scene.coordinates is None:
        places = {f"places-{scene.layout}": _fixed(view(plane.points))}
        areas = [(one.outlines, one.anchors) for one in levels] if is_own else _areas(plane, groups)
        shapes = [_polygons(outlines, anchors, view) for outlines, anchors in areas]
    else:
        # The page itself moves a node to the middle of the map, and needs every digit for that.
        radii, angles = scene.coordinates.radius[scene.rows], scene.coordinates.angle[scene.rows]
        places = {f"places-{scene.layout}": _fixed(plane.points), "radii": radii, "angles": angles}
        arcs = [level.arcs for level in levels if level.arcs is not None]
        arcs = arcs or nested_arcs(plane.points, groups, [level.parents for level in levels])
        shapes = list(_borders(arcs, plane.points, angles))
    return places, {
        f"{name}-{scene.layout}-{depth}": values
        for depth, shape in enumerate(shapes)
        for name, values in shape.items()
    }


def _areas(plane: Embedding, levels: list[np.ndarray]) -> list[tuple[_Outlines, np.ndarray]]:
    """Return the outlines and the anchors of each level's regions."""
    if not levels:
        return []
    view = view_of(plane.points, plane.space, None)
    raster = Raster(view(plane.points))
    return [
        ([list(map(view.behind, polygons)) for polygons in outlines], view.behind(anchors))
        for outlines, anchors in (Regions(raster, groups).areas() for groups in levels)
    ]


def _polygons(outlines: _Outlines, anchors: np.ndarray, view: View) -> dict[str, np.ndarray]:
    """Return a level's polygons, concatenated, with the offsets of each polygon and community."""
    polygons = [polygon for outline in outlines for polygon in outline]
    return {
        "anchors": _fixed(view(np.nan_to_num(anchors))),
        "corners": _fixed(view(np.concatenate([np.empty((0, 2)), *polygons]))),
        "first-corners": np.cumsum([0, *map(len, polygons)]),
        "first-polygons": np.cumsum([0, *map(len, outlines)]),
    }


def _borders(
    levels: list[Arcs], places: np.ndarray, angles: np.ndarray
) -> Iterator[dict[str, np.ndarray]]:
    """Yield the start and end of each arc in radians, as drawn and on the true map."""
    drawn = np.arctan2(places[:, 1], places[:, 0])
    shifts = (angles - drawn + np.pi) % (2 * np.pi) - np.pi
    for arcs in levels:
        borders = 2 * np.pi * np.stack(arcs, axis=1)
        true = borders + np.interp(borders, drawn, shifts, period=2 * np.pi)
        yield {"borders": borders, "true-borders": true}


def _fixed(places: np.ndarray) -> np.ndarray:
    # Rounding towards the origin keeps each point inside the rim.
    return (places.clip(-1.99, 1.99) * (_UNIT - 1)).astype(np.int32)


def _stored_type(values: np.ndarray) -> np.dtype:
    if values.dtype.kind == "f":
        return np.dtype("<f8")
    largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    return next(np.dtype(f"<i{size}") for size in (1, 2, 4) if largest < 2 ** (8 * size - 1))


def _elements(blocks: dict[str, Any]) -> Iterator[str]:
    for name, values in blocks.items():
        if isinstance(values, np.ndarray):
            stored = _stored_type(values)
            kind = f'type="application/octet-stream" data-type="{stored.name}"'
            text = base64.b64encode(values.astype(stored).tobytes()).decode()
        else:
            kind = 'type="application/json"'
            # Without "<", no name can end the element or open a comment in it.
            text = json.dumps(values, separators=(",", ":"), allow_nan=False)
            text = text.replace("<", r"\u003c")
        yield f'    <script id="block-{name}" {kind}>{text}</script>'
