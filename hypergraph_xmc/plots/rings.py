"""The rings round a hyperbolic map: its levels of communities, and the names of the sectors."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from hypergraph_xmc.plots.atlas import Atlas, Level
from hypergraph_xmc.plots.canvas import INK
from hypergraph_xmc.plots.fonts import plain_text, shortened
from hypergraph_xmc.plots.palette import rgba
from hypergraph_xmc.plots.sectors import Arcs, directions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The room that the rings need, as a factor on the disk's radius. The names lie outside the axes.
MARGIN = 1.17
_FIRST_RADIUS, _THIN, _THICK, _GAP = 1.008, 0.016, 0.036, 0.005
# A ring with more arcs than this would show only their borders. Narrower arcs are not drawn.
_MOST_ARCS, _NARROWEST = 400, 2e-4
_FONT_SIZE, _LONGEST_NAME, _LONGEST_UPRIGHT = 8.5, 24, 2
# A straight name along the rim stays close to it over this many turns.
_WIDEST_ALONG = 0.1


def draw_rings(ax: "Axes", atlas: Atlas, *, coloured: bool) -> list[str]:
    """Draw the levels from the coarsest outwards, name the shown one, and return caption notes."""
    shown, radius, counts = atlas.levels[atlas.shown], _FIRST_RADIUS, []
    for level in atlas.levels:
        assert level.arcs is not None
        count = len(level.titles)
        if (
            level is shown
            or 1 < np.sum(level.arcs.ends - level.arcs.starts > _NARROWEST) <= _MOST_ARCS
        ):
            width = _THICK if level is shown else _THIN
            colours = rgba(level.colouring.colours if coloured else ["0.72"] * count)
            _draw_bands(
                ax, level.arcs, (radius, radius + width), colours, 1 if level is shown else 0.6
            )
            radius += width + _GAP
            counts.append(f"{count:,}")
    _name_sectors(ax, shown, radius + 2 * _GAP)
    if len(counts) == 1:
        return []
    return [
        f"From the inside, the rings show {', '.join(counts[:-1])} and {counts[-1]} communities."
    ]


def _draw_bands(
    ax: "Axes", arcs: Arcs, radii: tuple[float, float], colours: np.ndarray, opacity: float
) -> None:
    from matplotlib.collections import PolyCollection

    spans = arcs.ends - arcs.starts
    drawn = np.flatnonzero(spans > _NARROWEST)
    look: dict[str, Any] = {
        "facecolors": colours[drawn] * [1, 1, 1, opacity],
        "edgecolors": "white",
    }
    look["linewidths"] = np.minimum(0.7, 200 * spans[drawn])
    bands = PolyCollection([arcs.band(group, *radii) for group in drawn.tolist()], zorder=1, **look)
    ax.add_collection(bands, autolim=False)


def _name_sectors(ax: "Axes", level: Level, radius: float) -> None:
    """Write names along the rim where they fit, or else outwards. Wider sectors come first."""
    assert level.arcs is not None
    ax.apply_aspect()
    # The length of a turn at this radius, in typographic points.
    girth = 2 * np.pi * radius * ax.bbox.width / np.ptp(ax.get_xlim()) * 72 / ax.figure.dpi
    spans, middles = level.arcs.ends - level.arcs.starts, np.mean(level.arcs, axis=0) % 1
    taken: list[tuple[float, float]] = []
    line, letter = 1.15 * _FONT_SIZE / girth, 0.58 * _FONT_SIZE / girth
    for group in np.argsort(-spans, kind="stable")[: np.sum(spans > line / 4)]:
        name = shortened(level.caption(group), 2 * _LONGEST_NAME)
        room = int(min(spans[group], _WIDEST_ALONG) / letter) - 1
        lines = textwrap.wrap(name, max(room, 1), break_long_words=False, break_on_hyphens=False)
        is_along = len(lines) <= 2 and max(map(len, lines)) <= room
        half = (letter * (max(map(len, lines)) + 1) if is_along else line) / 2
        if all(abs((middles[group] - at + 0.5) % 1 - 0.5) >= half + its for at, its in taken):
            taken.append((middles[group], half))
            text = "\n".join(lines) if is_along else shortened(name, _LONGEST_NAME)
            _write(ax, text, middles[group], radius, is_along)


def _write(ax: "Axes", name: str, turn: float, radius: float, is_along: bool) -> None:
    """Write a name that is never upside down."""
    x, y = radius * directions(np.array(turn))
    look: dict[str, Any] = {"rotation_mode": "anchor", "fontsize": _FONT_SIZE, "color": INK}
    if len(name) <= _LONGEST_UPRIGHT:
        (x, y), look = np.multiply((x, y), 1.02), look | {"ha": "center", "va": "center"}
    elif is_along:
        look |= {"rotation": 360 * turn - np.copysign(90, y), "ha": "center"}
        look["va"] = "bottom" if y >= 0 else "top"
    else:
        look |= {"rotation": 360 * turn + 180 * (x < 0), "va": "center"}
        look["ha"] = "left" if x >= 0 else "right"
    ax.text(x, y, name, **look, **plain_text(name))
