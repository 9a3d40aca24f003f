"""`plot_disk`: a picture of an embedding in the Poincaré disk."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.plots import canvas
from hypergraph_xmc.plots.colouring import Colouring, colouring_of
from hypergraph_xmc.plots.overlays import Stage, draw_overlay
from hypergraph_xmc.plots.palette import DISTINCT, rgba
from hypergraph_xmc.plots.scene import Scene, scene_of
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_EDGES = 6000
# Beyond so many groups, colour alone cannot tell them apart, so each also gets its name.
_MOST_UNMARKED_GROUPS = 8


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
) -> "Axes":
    """Draw a fitted model, an `Embedding` or a `Scene`. Size shows degree or frequency.

    Args:
        model: What to draw. More than two dimensions are mapped to two, and the figure says so.
        path: A PNG, SVG or PDF file to write, in place of drawing with pyplot.
        ax: The axes to draw into.
        color: "community", "class", "branch", "frequency", "degree", "none", or a group per node.
        names: How many of the most important points to name. By default, about 24.
        center: The name of the point to move to the middle, by a Möbius translation.
        edges: Whether to draw the graph's edges, or a label model's taxonomy.
        overlay: "mixture"; the regions of "barycenter", "gaussian" or "logistic"; "taxonomy" or
            "tree"; or a `Taxonomy` or a `LabelTree`.
        legend: Whether to list the colours.
    """
    scene = scene_of(model, center=center)
    size = (canvas.INCHES, canvas.INCHES)
    if path is not None and ax is None:
        options = {"color": color, "names": names, "center": center, "edges": edges}
        with canvas.saved_figure(path, size) as figure:
            ax = figure.add_axes((0, 0, 1, 1))
            return plot_disk(scene, ax=ax, overlay=overlay, legend=legend, **options)
    colouring = colouring_of(scene, color)
    names = _usual_names(scene) if names is None else check_integer("names", names, 0, 1000)
    centre = None if center is None else scene.place_of(center)
    ax = canvas.axes_or_new(ax, (size[0] + 1.5, size[1] + 0.5))
    stage = Stage(ax, scene, canvas.view_of(scene.embedding.points, scene.embedding.space, centre))
    _draw_ground(stage)
    notes = list(scene.notes)
    if overlay is None and edges and isinstance(scene.model, LabelEmbedding):
        overlay = "taxonomy"
    if overlay is not None:
        notes.append(draw_overlay(stage, overlay))
    if edges and isinstance(scene.model, GraphEstimator):
        notes += _draw_edges(stage, colouring)
    areas = _draw_points(stage, colouring)
    _write_names(stage, colouring, areas, names, center)
    if legend and len(colouring.names) > 1:
        hidden = len(colouring.names) - DISTINCT
        shown = colouring.names[:DISTINCT]
        canvas.draw_legend(ax, colouring.title, shown, colouring.colours[: len(shown)])
        notes += [f"Colours repeat for {hidden:,} further groups."] * (hidden > 0)
    caption = textwrap.fill(" ".join(notes), int(16 * _inches(ax)))
    ax.text(
        0.5, 0, caption, transform=ax.transAxes, ha="center", va="top", fontsize=8, color="0.35"
    )
    if path is not None and (whole := ax.get_figure(root=True)):
        whole.savefig(path)
    return ax


def _usual_names(scene: Scene) -> int:
    names = scene.titles
    if len(names) <= 40:
        return len(names)
    # Among many points, mere numbers tell a reader nothing.
    return 0 if len(names) > 500 and all(map(str.isdigit, names[:500])) else 24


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
    return [f"{len(ends):,} of {scene.n_edges:,} edges are drawn."] * (len(ends) < scene.n_edges)


def point_sizes(scene: Scene) -> np.ndarray:
    """Return each point's area, relative to a typical one's."""
    typical = max(float(np.median(scene.importances)), 1e-9)
    return ((scene.importances / typical) ** 0.65).clip(0.4, 14)


def _draw_points(stage: Stage, colouring: Colouring) -> np.ndarray:
    ax, scene, view = stage
    count = len(scene.rows)
    (x, y) = view(scene.embedding.points)[::-1].T
    typical_area = np.clip(1700 / count**0.62, 1.5, 110)
    areas = point_sizes(scene) * typical_area * (_inches(ax) / canvas.INCHES) ** 1.5
    colours = rgba(colouring.colours)[colouring.groups]
    # The most important come last, and so lie on top.
    ax.scatter(
        x,
        y,
        s=areas[::-1],
        c=colours[::-1],
        edgecolors="white",
        linewidths=0.5 if count < 3000 else 0,
        zorder=3,
        rasterized=count > 20_000,
    )
    return areas


def _write_names(
    stage: Stage, colouring: Colouring, areas: np.ndarray, count: int, center: object
) -> None:
    ax, scene, view = stage
    lettering = canvas.Lettering(ax)
    points = view(scene.embedding.points)
    if colouring.title == "Community" and len(colouring.names) > _MOST_UNMARKED_GROUPS:
        for group in np.unique(colouring.groups[colouring.groups >= 0])[:DISTINCT]:
            members = points[colouring.groups == group]
            middle = members[np.linalg.norm(members - np.median(members, axis=0), axis=1).argmin()]
            frame = {"boxstyle": "circle,pad=0.25", "facecolor": "white"}
            frame["edgecolor"] = colouring.colours[group]
            name = colouring.names[group]
            lettering.write(name, middle, 9, fontsize=8, weight="bold", bbox=frame)
    titles = scene.titles
    rows = [] if center is None else scene.embedding.rows([center])
    # Each group's most important point comes early, so that no group goes unnamed.
    leaders = np.sort(np.unique(colouring.groups, return_index=True)[1])[: count // 2]
    rows += [] if colouring.ordered else leaders.tolist()
    for row in dict.fromkeys([*rows, *range(min(4 * count, len(points)))]):
        if count:
            name = canvas.shortened(titles[row])
            count -= lettering.write(name, points[row], np.sqrt(areas[row]) / 2, fontsize=8.5)
