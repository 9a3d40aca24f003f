"""`plot_disk`: a picture of an embedding in the Poincaré disk."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.data.confusions import Confusions
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.plots import canvas
from hypergraph_xmc.plots.atlas import Atlas, Level, atlas_of
from hypergraph_xmc.plots.canvas import Lettering, draw_legend
from hypergraph_xmc.plots.colouring import colouring_of, with_blanks
from hypergraph_xmc.plots.fonts import font_note, shortened
from hypergraph_xmc.plots.overlays import (
    Stage,
    draw_overlay,
    draw_own_taxonomy,
    layout_for,
    strongest_confusions,
)
from hypergraph_xmc.plots.palette import DISTINCT, Colouring, rgba
from hypergraph_xmc.plots.rings import MARGIN, draw_rings
from hypergraph_xmc.plots.scene import Scene, scene_of
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_EDGES, _MOST_POINTS = 6000, 60_000
_NAMES_OF_NODES, _NAMES_OF_LABELS, _FEW_POINTS = 30, 90, 150
# With more groups than this, colour alone cannot tell them apart, so each also shows its id.
_MOST_UNMARKED_GROUPS = 4
_MOST_AREAS = 300
# Areas within areas are worth drawing only where they are this large on average.
_LEAST_POINTS_PER_CHILD = 100
_LEAST_SHARE_FOR_NAME = 0.004


def plot_disk(
    model: Any,
    path: PathLike | None = None,
    *,
    ax: "Axes | None" = None,
    color: Any = None,
    names: int | None = None,
    center: object = None,
    edges: bool = True,
    overlay: Any = None,
    legend: bool = True,
    layout: str | None = None,
    overwrite: bool = False,
) -> "Axes":
    """Draw a fitted model, an `Embedding` or a `Scene`. Size shows degree or frequency.

    Args:
        model: What to draw. The caption says how its points were laid out.
        path: A PNG, SVG or PDF file to write, instead of drawing with pyplot.
        ax: The axes to draw into.
        color: "community", "class", "branch", "frequency", "degree", "none", the name of a node
            attribute, or a group per node.
        names: How many of the most important points to name. The default depends on their number.
        center: The name of the point to move to the middle, by a hyperbolic translation.
        edges: Whether to draw the graph's edges, or a label model's taxonomy.
        overlay: "mixture"; the regions of "barycenter", "gaussian" or "logistic"; "taxonomy" or
            "tree"; a `Taxonomy` or a `LabelTree`; or the `confusions` of an `audit`.
        legend: Whether to list the colours, unless the names round a map already do.
        layout: "hyperbolic", "neighbors" or "taxonomy", as in `scene_of`. A mixture or a
            classifier is drawn among the neighbours by default, since it belongs to the embedding.
        overwrite: Whether `path` may replace a file that this package did not write.
    """
    scene = scene_of(model, center=center, layout=layout or layout_for(overlay)).centred(center)
    size = (canvas.INCHES, canvas.INCHES)
    if path is not None and ax is None:
        options = {"color": color, "names": names, "center": center, "edges": edges}
        options["layout"] = scene.layout
        with canvas.saved_figure(path, size, overwrite=overwrite) as figure:
            ax = figure.add_axes((0, 0, 1, 1))
            return plot_disk(scene, ax=ax, overlay=overlay, legend=legend, **options)
    colouring = colouring_of(scene, color)
    names = _usual_names(scene) if names is None else check_integer("names", names, 0, 1000)
    centre = None if center is None else scene.place_of(center)
    ax = canvas.axes_or_new(ax, (size[0] + 1.5, size[1] + 0.5))
    stage = Stage(ax, scene, canvas.view_of(scene.embedding.points, scene.embedding.space, centre))
    _draw_ground(stage)
    notes, atlas = list(scene.notes), atlas_of(scene)
    level = next((level for level in atlas.levels if level.colouring is colouring), None)
    if overlay is not None:
        notes.append(draw_overlay(stage, overlay))
    elif edges and isinstance(scene.model, LabelEmbedding):
        notes.append(draw_own_taxonomy(stage))
    has_rings = False
    if isinstance(scene.model, CommunityEmbedding) and not scene.model.significant_:
        notes.append("These communities are no more than chance.")
    elif isinstance(scene.model, HyperbolicMap) and not atlas.levels:
        notes.append("These angles are no more than chance.")
    elif has_rings := bool(atlas.levels) and scene.layout == "hyperbolic":
        ax.set(xlim=(-MARGIN, MARGIN), ylim=(-MARGIN, MARGIN))
        notes += draw_rings(ax, atlas, coloured=level is not None)
    elif level and overlay is None and scene.layout == "neighbors":
        notes += _draw_areas(stage, atlas)
    if edges and isinstance(scene.model, GraphEstimator):
        notes += _draw_edges(stage, colouring)
    areas = _draw_points(stage, colouring)
    first = [] if center is None else scene.embedding.rows([center])
    if isinstance(overlay, Confusions):
        first += strongest_confusions(scene, overlay)[0].ravel().tolist()
    _write_names(stage, colouring, level, areas, names, first, is_centred=center is not None)
    if len(areas) > _MOST_POINTS:
        notes.append(f"Of {len(areas):,} points, {_MOST_POINTS:,} are drawn.")
    listed = colouring if level else with_blanks(colouring)
    if legend and len(listed.names) > 1 and not (level and has_rings):
        notes += _list_colours(ax, listed, level)
    _write_caption(ax, notes)
    return ax


def _list_colours(ax: "Axes", colouring: Colouring, level: Level | None) -> list[str]:
    names = list(colouring.names[:DISTINCT])
    if level:
        names = [level.caption(group) for group in range(len(names))]
    draw_legend(ax, colouring.title, names, colouring.colours[: len(names)])
    hidden = len(colouring.names) - DISTINCT
    return [f"Colours repeat for {hidden:,} further groups."] * (hidden > 0)


def _write_caption(ax: "Axes", notes: list[str]) -> None:
    from matplotlib.text import Text

    lacking = font_note(text.get_text() for text in ax.findobj(Text))
    caption = textwrap.fill(" ".join([*notes, lacking]), int(16 * _inches(ax)))
    ax.text(
        0.5,
        canvas.beyond_texts(ax)[1],
        caption,
        transform=ax.transAxes,
        ha="center",
        va="top",
        fontsize=8,
        color="0.35",
    )


def _usual_names(scene: Scene) -> int:
    if len(names := scene.titles) <= _FEW_POINTS:
        return len(names)
    # Among many points, names that are only numbers are not informative.
    if len(names) > 500 and all(map(str.isdigit, names[:500])):
        return 0
    return _NAMES_OF_NODES if scene.groups is None else _NAMES_OF_LABELS


def _inches(ax: "Axes") -> float:
    return min(ax.bbox.size) / ax.figure.dpi


def _draw_ground(stage: Stage) -> None:
    from matplotlib.patches import Circle

    rim = "0.25", stage.view.geometry.RIM_OPACITY
    stage.ax.add_patch(Circle((0, 0), 1, facecolor="#fbfbfc", edgecolor=rim, zorder=0))
    stage.ax.set(xlim=(-1.03, 1.03), ylim=(-1.03, 1.03), aspect="equal", autoscale_on=False)
    stage.ax.set_axis_off()


def _draw_edges(stage: Stage, colouring: Colouring) -> list[str]:
    ax, scene, view = stage
    ends = scene.edges[:_MOST_EDGES]
    first, second = colouring.groups[ends].T
    inside = (first == second) & (not colouring.ordered)
    groups = np.where(inside, first % len(colouring.colours), -1)
    colours = rgba([*colouring.colours, "0.45"])[groups]
    colours[:, 3] = np.clip(7 / np.sqrt(len(ends) + 1), 0.08, 0.45) * np.where(inside, 1.5, 1)
    width = 0.8 if len(ends) < 300 else 0.5
    drawn = view(scene.embedding.points)[ends]
    canvas.draw_edges(ax, drawn, view.geometry, colors=colours, linewidths=width)
    return [f"Of {scene.n_edges:,} edges, {len(ends):,} are drawn."] * (len(ends) < scene.n_edges)


def point_sizes(scene: Scene) -> np.ndarray:
    """Return each point's area, relative to a typical one's."""
    typical = max(float(np.median(scene.importances)), 1e-9)
    return ((scene.importances / typical) ** 0.65).clip(0.4, 14)


def _draw_points(stage: Stage, colouring: Colouring) -> np.ndarray:
    ax, scene, view = stage
    count = min(len(scene.rows), _MOST_POINTS)
    typical_area = np.clip(1300 / count**0.65, 0.8, 110)
    areas = point_sizes(scene) * typical_area * (_inches(ax) / canvas.INCHES) ** 1.5
    # The most important come last, and so lie on top.
    rows = np.linspace(len(areas) - 1, 0, count).round().astype(int)
    x, y = view(scene.embedding.points[rows]).T
    ax.scatter(
        x,
        y,
        s=areas[rows],
        c=rgba(colouring.colours)[colouring.groups[rows]],
        edgecolors="white",
        linewidths=0.5 if count < 3000 else 0,
        zorder=3,
        rasterized=count > 20_000,
    )
    return areas


def _write_names(
    stage: Stage,
    colouring: Colouring,
    level: Level | None,
    areas: np.ndarray,
    count: int,
    first: list[int],
    *,
    is_centred: bool,
) -> None:
    ax, scene, view = stage
    lettering, titles = Lettering(ax, within_disk=scene.layout == "hyperbolic"), scene.titles
    if level and scene.layout == "neighbors" and len(level.titles) > _MOST_UNMARKED_GROUPS:
        # If many points are named, the communities' titles would only repeat those names.
        _name_areas(stage, level, lettering, with_titles=count < min(len(titles), _NAMES_OF_LABELS))
    # Each group's most important point comes early, so that no group goes unnamed.
    leaders = np.sort(np.unique(colouring.groups, return_index=True)[1])[: count // 2]
    rows = [*first, *range(count // 10), *([] if colouring.ordered else leaders.tolist())]
    if scene.layout == "hyperbolic" and len(titles) > _FEW_POINTS:
        rows += _spread_out(scene.embedding.points, count, is_centred=is_centred)
    lettering.avoid(view(scene.embedding.points[:count]), np.sqrt(areas[:count]) / 2)
    sizes = (6 + 0.2 * np.sqrt(areas)).clip(6.5, 9) + 1.5 * (len(titles) <= _FEW_POINTS / 3)
    for row in dict.fromkeys([*rows, *range(8 * count)]):
        if count and row < len(titles):
            place, gap = view(scene.embedding.points[row]), np.sqrt(areas[row]) / 2
            count -= lettering.write(shortened(titles[row]), place, gap, fontsize=sizes[row])


def _spread_out(places: np.ndarray, count: int, *, is_centred: bool) -> list[int]:
    """Return points to name all over a map, whose important ones crowd in its middle."""
    side = math.sqrt(1.4 * count) / 2
    cells = np.floor(places * side) @ [1, 4 * side + 1]
    leaders = np.sort(np.unique(cells, return_index=True)[1])
    nearest = np.argsort(np.hypot(*places.T))[: count // 2] if is_centred else range(count // 3)
    return [*nearest, *leaders]


def _draw_areas(stage: Stage, atlas: Atlas) -> list[str]:
    """Shade the shown level's communities, outline their children, and return caption notes."""
    _draw_level(stage, shown := atlas.levels[atlas.shown], filling=0.13, line=0.55, width=0.8)
    most = min(DISTINCT, len(stage.scene.rows) / _LEAST_POINTS_PER_CHILD)
    finer = [level for level in atlas.levels[atlas.shown + 1 :] if len(level.titles) <= most]
    if not finer:
        return []
    _draw_level(stage, finer[-1], filling=0.1, line=0.5, width=0.5)
    counts = len(shown.titles), len(finer[-1].titles)
    return ["Inner outlines divide the {:,} communities into {:,}.".format(*counts)]


def _draw_level(stage: Stage, level: Level, filling: float, line: float, width: float) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    drawn = [group for group, polygons in enumerate(level.outlines) if polygons][:_MOST_AREAS]
    paths = [
        Path.make_compound_path(*(Path(stage.view(ring), closed=True) for ring in rings))
        for rings in map(level.outlines.__getitem__, drawn)
    ]
    colours = rgba(level.colouring.colours)[drawn]
    look: dict[str, Any] = {"facecolors": colours * [1, 1, 1, filling], "linewidths": width}
    areas = PathCollection(paths, edgecolors=colours * [1, 1, 1, line], zorder=1, **look)
    stage.ax.add_collection(areas, autolim=False)


def _name_areas(stage: Stage, level: Level, lettering: Lettering, *, with_titles: bool) -> None:
    """Mark the larger communities with their ids, so that nobody must rely on colour alone."""
    colouring = level.colouring
    sizes = np.bincount(colouring.groups + 1)[1:]
    for group in np.flatnonzero(sizes >= _LEAST_SHARE_FOR_NAME * sizes.sum())[:DISTINCT]:
        text = level.caption(group) if with_titles else colouring.names[group]
        frame = {"boxstyle": "round,pad=0.28,rounding_size=0.7", "facecolor": (1, 1, 1, 0.92)}
        look = {"weight": "bold", "bbox": frame | {"edgecolor": colouring.colours[group]}}
        place = stage.view(level.anchors[group])
        for words in dict.fromkeys([shortened(text, 28), colouring.names[group]]):
            if lettering.write(words, place, None, fontsize=8, **look):
                break
