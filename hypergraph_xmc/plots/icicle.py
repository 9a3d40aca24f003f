"""`plot_levels`: an icicle chart of nested communities, with the evidence for each level."""

import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hypergraph_xmc.plots.canvas import INK, axes_or_new
from hypergraph_xmc.plots.palette import DISTINCT, GREY, as_bytes, leading_colours
from hypergraph_xmc.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hypergraph_xmc.data.hierarchy import Hierarchy

# In x, the unit is the width of all nodes. In y, it is one row, and level n is centred on n.
_LEFT, _RIGHT = -0.14, 1.62
_COLUMNS = 1.16, 1.31, 1.46, 1.6
_HEADINGS = "Communities", "Modularity", "Bits saved\nper node", "Stability"
_TOP, _BELOW = -0.2, 0.6
_HALF_HEIGHT = 0.43
_INCHES_ACROSS, _INCHES_PER_ROW, _INCHES_FOR_CAPTION = 10.0, 0.5, 0.6
# A narrower block would vanish between its borders.
_NARROWEST = 1 / 300
_WIDTH_PER_DIGIT = 0.014
_LEAST_SHARE_FOR_COLOUR = 0.8
_PALE = 0.55
_NOT_SIGNIFICANT = "Not significant: the graph has no more structure than chance gives."


class _Blocks(NamedTuple):
    """One row: block i holds the nodes from `bounds[i]` to `bounds[i + 1]`, in the drawn order."""

    bounds: np.ndarray
    is_crowd: np.ndarray
    communities: np.ndarray

    @property
    def edges(self) -> np.ndarray:
        return self.bounds / self.bounds[-1]


def plot_levels(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted `CommunityEmbedding`'s levels, coarsest on top, and the evidence for each.

    A community is as wide as its size, and lies beneath its parent. The colours are those of
    `labels_` in `plot_disk`.
    """
    hierarchy = _hierarchy_of(model)
    numbers = range(1, len(hierarchy.levels) + 1)
    partitions = np.array([labels[hierarchy.linked] for labels in model.labels_by_level()])
    order = np.lexsort(partitions[::-1])
    partitions, labels = partitions[:, order], model.labels_[hierarchy.linked][order]
    rows = _rows(partitions, labels)
    is_result = [np.array_equal(partition, labels) for partition in partitions]
    width, height = size_of(model)
    ax = axes_or_new(ax, (width, height + _INCHES_FOR_CAPTION))
    ax.set(xlim=(_LEFT, _RIGHT), ylim=(len(rows) + _BELOW, _TOP), autoscale_on=False)
    ax.set_axis_off()
    families = model._family_order()
    for number, blocks, exact in zip(numbers, rows, is_result, strict=True):
        colours, is_pale = _colours(blocks.communities, families), any(is_result) and not exact
        _draw_blocks(ax, number, blocks, 1 - (1 - colours) * (_PALE if is_pale else 1))
        if exact:
            _write_numbers(ax, number, blocks, colours)
    _write_evidence(ax, hierarchy)
    _write_notes(ax, model, rows, any(is_result))
    return ax


def size_of(model: Any) -> tuple[float, float]:
    """Return the inches that the chart of a model needs, without its caption."""
    return _INCHES_ACROSS, _INCHES_PER_ROW * (len(_hierarchy_of(model).levels) + _BELOW - _TOP)


def _hierarchy_of(model: Any) -> "Hierarchy":
    if (hierarchy := getattr(model, "hierarchy_", None)) is None:
        raise InputError(
            f"This {type(model).__name__} has no levels to draw. "
            "They come from fitting a CommunityEmbedding, or from hxmc communities."
        )
    return hierarchy


def _rows(partitions: np.ndarray, labels: np.ndarray) -> list[_Blocks]:
    """Lay out the levels. Each run of narrow siblings is merged into one block, called a crowd."""
    rows, above = [], np.zeros(1, int)
    for partition in partitions:
        starts = np.flatnonzero(np.diff(partition, prepend=-1))
        is_narrow = np.diff(starts, append=len(labels)) < _NARROWEST * len(labels)
        continues = is_narrow & np.append(False, is_narrow[:-1]) & ~np.isin(starts, above)
        above = bounds = np.append(starts[~continues], len(labels))
        is_crowd = np.diff(np.flatnonzero(~continues), append=len(starts)) > 1
        communities = [_main_community(part) for part in np.split(labels, bounds[1:-1])]
        rows.append(_Blocks(bounds, is_crowd, np.array(communities)))
    return rows


def _main_community(labels: np.ndarray) -> int:
    """Return the label that nearly all of these nodes have, or −1."""
    middle = np.partition(labels, len(labels) // 2)[len(labels) // 2]
    return int(middle) if np.mean(labels == middle) >= _LEAST_SHARE_FOR_COLOUR else -1


def _colours(communities: np.ndarray, order: np.ndarray) -> np.ndarray:
    choices = np.vstack([leading_colours(order), as_bytes([GREY])]) / 255
    return choices[np.where(communities < DISTINCT, communities, -1)]


def _draw_blocks(ax: "Axes", number: int, blocks: _Blocks, colours: np.ndarray) -> None:
    from matplotlib.collections import PolyCollection

    left, right = blocks.edges[:-1], blocks.edges[1:]
    across = np.stack([left, right, right, left], axis=1)
    down = np.broadcast_to(number + _HALF_HEIGHT * np.array([-1, -1, 1, 1]), across.shape)
    corners: Any = np.stack([across, down], axis=2)
    borders = np.where(right - left < 4 * _NARROWEST, 0.3, 1.0)
    boxes = PolyCollection(corners, facecolors=colours, edgecolors="white", linewidths=borders)
    ax.add_collection(boxes, autolim=False)
    if blocks.is_crowd.any():
        _hatch(ax, corners[blocks.is_crowd])


def _hatch(ax: "Axes", corners: np.ndarray) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    # The pattern is rendered anew for each path, so all blocks share one.
    outline = Path.make_compound_path_from_polys(corners)
    ax.add_artist(PathPatch(outline, fill=False, hatch="////", edgecolor="white", linewidth=0))


def _write_numbers(ax: "Axes", number: int, blocks: _Blocks, colours: np.ndarray) -> None:
    """Write each community's number in its block, where there is room."""
    widths = np.diff(blocks.edges)
    inks = np.where(colours @ [0.3, 0.6, 0.1] < 0.55, "white", INK)
    for block in np.flatnonzero(~blocks.is_crowd):
        name = str(blocks.communities[block])
        if widths[block] > _WIDTH_PER_DIGIT * (len(name) + 0.5):
            middle = blocks.edges[block] + widths[block] / 2
            ax.text(middle, number, name, ha="center", va="center", size=8, color=inks[block])


def _write_evidence(ax: "Axes", hierarchy: "Hierarchy") -> None:
    from matplotlib.patches import Rectangle

    for across, heading in zip(_COLUMNS, _HEADINGS, strict=True):
        ax.text(across, 0.42, heading, ha="right", va="bottom", size=8.5, color="0.35")
    measures = zip(hierarchy.modularities, hierarchy.savings, hierarchy.stabilities, strict=True)
    for number, (count, values) in enumerate(zip(hierarchy.levels, measures, strict=True), 1):
        is_default = number == hierarchy.default
        look: dict[str, Any] = {"ha": "right", "va": "center", "size": 9.5, "color": INK}
        look["weight"] = "bold" if is_default else "normal"
        ax.text(-0.015, number, f"Level {number}" + "\ndefault" * is_default, **look)
        for across, cell in zip(_COLUMNS, [f"{count:,}", *map(_decimal, values)], strict=True):
            ax.text(across, number, cell, **look)
    corner = _LEFT, hierarchy.default - 0.5
    frame = Rectangle(corner, _RIGHT - _LEFT, 1, facecolor="#f1f3f6", edgecolor=INK, zorder=0)
    ax.add_patch(frame).set(clip_on=False, linewidth=0.8)


def _decimal(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−") if np.isfinite(value) else "–"


def _write_notes(ax: "Axes", model: Any, rows: list[_Blocks], is_level: bool) -> None:
    if not model.significant_:
        ax.text(0, 0.42, _NOT_SIGNIFICANT, va="bottom", size=9, weight="bold", color="#a63603")
    hierarchy = model.hierarchy_
    notes = [f"Level {hierarchy.default} is the default.", hierarchy.rule]
    notes.append("Width shows size. Colours are as in the disk.")
    if not is_level:
        notes.append("The disk shows a cut that is not one of these levels.")
    if any(np.any(blocks.communities < 0) for blocks in rows):
        notes.append("Grey holds several colours.")
    if any(np.any(blocks.communities >= DISTINCT) for blocks in rows):
        notes.append(f"Communities from number {DISTINCT} on are grey here.")
    if any(blocks.is_crowd.any() for blocks in rows):
        notes.append("Hatching stands for communities too small to draw.")
    if isolated := np.sum(~hierarchy.linked):
        notes.append(f"Isolated, and not shown: {isolated:,}.")
    caption = textwrap.fill(" ".join(notes), int(15 * ax.bbox.width / ax.figure.dpi))
    ax.text(0, len(rows) + _BELOW + 0.05, caption, va="top", size=8, color="0.35", parse_math=False)
