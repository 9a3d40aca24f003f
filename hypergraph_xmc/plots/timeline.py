"""`plot_timeline`: an alluvial figure of communities through time (Rosvall and Bergstrom, 2010)."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from hypergraph_xmc.communities.time.timeline import Timeline
from hypergraph_xmc.plots.canvas import INK, axes_or_new
from hypergraph_xmc.plots.palette import DISTINCT, GREY, as_bytes, leading_colours
from hypergraph_xmc.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = 11.0, 6.0
_MOST_SLICES, _MOST_TICKS = 48, 24
# These are shares: of the distance between two slices, and of the fullest slice's nodes.
_HALF_WIDTH, _GAP, _THINNEST, _LEAST_FOR_NUMBER = 0.16, 0.012, 0.002, 0.03


class _Column(NamedTuple):
    """One slice: its nodes, the block of each, and each block's id, top and size."""

    nodes: np.ndarray
    blocks: np.ndarray
    ids: np.ndarray
    tops: np.ndarray
    sizes: np.ndarray


def timeline_of(model: Any) -> Timeline:
    """Return a model's timeline, or say how to get one."""
    if (timeline := getattr(model, "timeline_", None)) is None:
        raise InputError("This model has no timeline. Find communities with --time and --every.")
    return timeline


def colours_of_ids(model: Any, ids: np.ndarray) -> np.ndarray:
    """Return bytes of red, green and blue. An overall community has its colour on the disk."""
    colours = leading_colours(model._family_order())[ids % DISTINCT]
    return np.where(ids[:, None] < 0, as_bytes([GREY]), colours)


def plot_timeline(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a column of communities for each slice of time, and ribbons where their members go.

    A block is as high as its community is large. Beyond a slice's 40 largest, communities share a
    grey block. Of more than 48 slices, an even sample is drawn.
    """
    timeline = timeline_of(model)
    shown = np.unique(np.linspace(0, len(timeline.times) - 1, _MOST_SLICES).round().astype(int))
    fullest, places = np.bincount(timeline.slices)[shown].max(), _places(model, timeline)
    columns = [_column(timeline, at, places, _GAP * fullest) for at in shown]
    ax = axes_or_new(ax, SIZE)
    for x, column in enumerate(columns):
        colours = colours_of_ids(model, column.ids) / 255
        ax.bar(x, column.sizes, 2 * _HALF_WIDTH, column.tops, color=colours, zorder=3)
        if x + 1 < len(columns):
            _draw_ribbons(ax, x, column, columns[x + 1], colours, _THINNEST * fullest)
        is_new = ~np.isin(column.ids, columns[x - 1].ids if x else []) & (column.ids >= 0)
        for at in np.flatnonzero(is_new & (column.sizes >= _LEAST_FOR_NUMBER * fullest)):
            place = x - 1.2 * _HALF_WIDTH, column.tops[at] + column.sizes[at] / 2
            ax.text(*place, str(column.ids[at]), ha="right", va="center", size=8, color=INK)
    ticks = range(0, len(shown), -(-len(shown) // _MOST_TICKS))
    labels = [timeline.times[shown[at]] for at in ticks]
    is_long = len(labels) * max(map(len, labels)) > 90
    ax.set_xticks(ticks, labels, size=8, rotation=45 * is_long, ha="right" if is_long else "center")
    reach = 1.03 * max(-column.tops[0] for column in columns)
    ax.set(xlim=(-0.7, len(shown) - 0.5), ylim=(reach, -reach), yticks=[])
    ax.spines[:].set_visible(False)
    ax.set_xlabel(_caption(timeline, len(shown), fullest), size=9, color=INK)
    return ax


def _caption(timeline: Timeline, shown: int, fullest: int) -> str:
    caption = f"The start of each slice. The highest column has {fullest:,} nodes."
    caption += f" {shown} of {len(timeline.times):,} slices are drawn." * (
        shown < len(timeline.times)
    )
    return caption + " The slices have no significant communities." * (not timeline.significant)


def _places(model: Any, timeline: Timeline) -> np.ndarray:
    """Give each id its members' mean place in the overall hierarchy, so that few ribbons cross."""
    levels = [*model._nested_levels().values()]
    ranks = np.argsort(np.lexsort(levels[::-1]))[timeline.nodes]
    return np.bincount(timeline.labels, ranks) / np.bincount(timeline.labels).clip(1)


def _column(timeline: Timeline, at: int, places: np.ndarray, gap: float) -> _Column:
    is_own = timeline.slices == at
    ids, blocks, sizes = np.unique(timeline.labels[is_own], return_inverse=True, return_counts=True)
    kept = np.argsort(-sizes, kind="stable")[:DISTINCT]
    kept = kept[np.argsort(places[ids[kept]], kind="stable")]
    positions = np.full(len(ids), len(kept))
    positions[kept] = np.arange(len(kept))
    sizes = np.bincount(blocks := positions[blocks])
    bottoms = np.cumsum(sizes + gap) - gap
    ids = np.append(ids[kept], -1)[: len(sizes)]
    return _Column(timeline.nodes[is_own], blocks, ids, bottoms - sizes - bottoms[-1] / 2, sizes)


def _draw_ribbons(
    ax: "Axes", x: int, left: _Column, right: _Column, colours: np.ndarray, thinnest: float
) -> None:
    from matplotlib.collections import PolyCollection

    _, here, there = np.intersect1d(left.nodes, right.nodes, return_indices=True)
    shape = len(left.ids), len(right.ids)
    flows = coo_array(
        (np.ones(len(here)), (left.blocks[here], right.blocks[there])), shape
    ).toarray()
    rows, columns = np.nonzero(flows >= max(thinnest, 1))
    starts = (left.tops[:, None] + np.cumsum(flows, axis=1) - flows)[rows, columns, None]
    ends = (right.tops + np.cumsum(flows, axis=0) - flows)[rows, columns, None]
    steps = np.linspace(0, 1, 20)
    tops = starts + (ends - starts) * (3 - 2 * steps) * steps**2
    xs = x + _HALF_WIDTH + (1 - 2 * _HALF_WIDTH) * np.append(steps, steps[::-1])
    ys = np.hstack([tops, tops[:, ::-1] + flows[rows, columns, None]])
    shapes = list(np.stack(np.broadcast_arrays(xs, ys), axis=2))
    ax.add_collection(PolyCollection(shapes, facecolors=colours[rows], alpha=0.4, linewidths=0))
