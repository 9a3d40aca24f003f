"""Encoding a scene as the data blocks of the explorer page, which `explorer/data` decodes."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.graph import Graph, check_columns
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.plots.atlas import Atlas, Level, atlas_naming
from hypergraph_xmc.plots.canvas import View, view_of
from hypergraph_xmc.plots.colouring import colouring_of, other_colourings, with_blanks
from hypergraph_xmc.plots.palette import Colouring
from hypergraph_xmc.plots.scene import Scene, embedding_of, frequencies_of, graph_of

# Positions are 32-bit fixed-point numbers, since 32-bit floats are too coarse near the rim.
_UNIT = 2**30
_CLASSES = "class"


class PageData(NamedTuple):
    """What goes into the page.

    Attributes:
        title: What the page is called.
        early: The elements that come before the script, and are enough to paint the regions.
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


def page_data(scene: Scene, color: Any, center: object, title: str | None, show: Names) -> PageData:
    """Encode a scene. Nodes keep the scene's order, and the isolated ones follow.

    The page is made to be passed on. So of the node attributes and the known classes, it holds only
    what names the nodes, what colours them at first, and what `show` names.
    """
    plane, wanted = scene.embedding, colouring_of(scene, color)
    columns = _columns(scene.model, wanted, show)
    atlas = atlas_naming(scene, columns)
    others = other_colourings(scene, columns, classes=_CLASSES in show and _CLASSES not in columns)
    view = view_of(plane.points, plane.space, None if center is None else scene.place_of(center))
    colourings, first = _colourings(atlas, others, wanted)
    nodes = _node_blocks(scene, columns)
    about = _about(scene)
    about["attributes"] = list(columns)
    about |= {"titled": "titles" in nodes, "level": atlas.shown, "colouring": first}
    about["title"] = title or _usual_title(about["total"], about["noun"], atlas)
    early: dict[str, Any] = {"about": about, "colourings": _legends(colourings, atlas)}
    for depth, level in enumerate(atlas.levels):
        early |= {f"{name}-{depth}": values for name, values in _shapes(level, view).items()}
    late = {"places": _fixed(view(plane.points)), "edges": scene.edges, **nodes}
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
        "hyperbolic": scene.hyperbolic,
        "placed": len(scene.rows),
        "total": len(embedding_of(model)),
        "edges": int(scene.n_edges),
        "sampled": bool(len(scene.edges) < scene.n_edges),
        "notes": scene.notes,
    }


def _usual_title(count: int, noun: str, atlas: Atlas) -> str:
    title = f"{count:,} {noun}{'s' * (count != 1)}"
    if not atlas.levels:
        return title
    communities = len(atlas.levels[atlas.shown].colouring.names)
    return f"{title} in {communities:,} {'community' if communities == 1 else 'communities'}"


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
        blocks["amounts"] = counts[order]
    for at, column in enumerate(columns.values()):
        blocks[f"attribute-{at}"] = _cells(column[order])
    return blocks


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


def _shapes(level: Level, view: View) -> dict[str, np.ndarray]:
    """Return a level's polygons, concatenated, with the offsets of each polygon and community."""
    polygons = [polygon for outline in level.outlines for polygon in outline]
    return {
        "anchors": _fixed(view(np.nan_to_num(level.anchors))),
        "corners": _fixed(view(np.concatenate([np.empty((0, 2)), *polygons]))),
        "first-corners": np.cumsum([0, *map(len, polygons)]),
        "first-polygons": np.cumsum([0, *map(len, level.outlines)]),
    }


def _fixed(places: np.ndarray) -> np.ndarray:
    # Rounding towards the origin keeps each point inside the rim.
    return (places.clip(-1.99, 1.99) * (_UNIT - 1)).astype(np.int32)


def _elements(blocks: dict[str, Any]) -> Iterator[str]:
    for name, values in blocks.items():
        if isinstance(values, np.ndarray):
            largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
            size = next(size for size in (1, 2, 4) if largest < 2 ** (8 * size - 1))
            kind = f'type="application/octet-stream" data-type="int{8 * size}"'
            text = base64.b64encode(values.astype(f"<i{size}").tobytes()).decode()
        else:
            kind = 'type="application/json"'
            # Without "<", no name can end the element or open a comment in it.
            text = json.dumps(values, separators=(",", ":"), allow_nan=False)
            text = text.replace("<", r"\u003c")
        yield f'    <script id="block-{name}" {kind}>{text}</script>'
