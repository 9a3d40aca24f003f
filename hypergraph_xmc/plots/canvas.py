"""Drawing in the disk with matplotlib: the view, geodesics, and names that do not overlap."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.names import visible
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INCHES = 8
FORMATS = "png", "svg", "pdf"
INK = "#22262b"
_LONGEST_NAME = 32
_WIDE_FONTS = "Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "Arial Unicode MS"


class View(NamedTuple):
    """Moves `centre` to the middle of the picture, and a flat scene into the unit circle."""

    geometry: Geometry
    centre: np.ndarray
    radius: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Return where points are drawn."""
        return self.geometry.translate(-self.centre, points) / self.radius

    def behind(self, drawn: np.ndarray) -> np.ndarray:
        """Return the points that are drawn at these places."""
        return self.geometry.translate(self.centre, drawn * self.radius)


def view_of(points: np.ndarray, geometry: Geometry, centre: np.ndarray | None) -> View:
    """Return the view that shows all points."""
    return View(geometry, *geometry.frame(points, centre, 1.04))


def draw_edges(ax: "Axes", ends: np.ndarray, geometry: Geometry, **style: Any) -> None:
    """Draw a geodesic for each pair of points."""
    from matplotlib.collections import LineCollection

    lines = geometry.geodesics(ends, 32 if len(ends) < 3000 else 12)
    ax.add_collection(LineCollection(list(lines), zorder=2, **style), autolim=False)


@cache
def plain_text() -> dict[str, Any]:
    """Return the properties under which matplotlib draws a text as it was typed."""
    from matplotlib.font_manager import get_font_names

    wide = [name for name in _WIDE_FONTS if name in get_font_names()]
    return {"parse_math": False, "usetex": False, "family": ["sans-serif", *wide]}


def shortened(name: str) -> str:
    """Return a name on one short line."""
    name = visible(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


class Lettering:
    """Writes texts beside points, and leaves out those that would cover an earlier one."""

    def __init__(self, ax: "Axes") -> None:
        ax.apply_aspect()
        self._ax = ax
        self._taken = np.empty((0, 4))

    def write(self, text: str, point: np.ndarray, gap: float | None, **style: Any) -> bool:
        """Try to write a text `gap` typographic points from a point or, without a gap, on it."""
        from matplotlib.patheffects import withStroke

        ax = self._ax
        halo = [withStroke(linewidth=2.2, foreground="white", alpha=0.9)]
        style |= {"ha": "center", "va": "center", "color": INK, "zorder": 6, "path_effects": halo}
        style |= plain_text()
        note = ax.annotate(text, tuple(point), (0, 0), textcoords="offset points", **style)
        per_point = ax.figure.dpi / 72
        box = note.get_window_extent()
        half = np.array([box.width, box.height]) / 2 + 1.5 * per_point
        middle = ax.transData.transform(point)
        room = ax.bbox.extents
        for side in [(0, 0)] if gap is None else [(0, 1), (0, -1), (1, 0), (-1, 0)]:
            shift = side * (half + (gap or 0) * per_point)
            low, high = middle + shift - half, middle + shift + half
            covers = np.all((low < self._taken[:, 2:]) & (high > self._taken[:, :2]), axis=1)
            if not covers.any() and np.all(low >= room[:2]) and np.all(high <= room[2:]):
                note.xyann = tuple(shift / per_point)
                self._taken = np.vstack([self._taken, [*low, *high]])
                return True
        note.remove()
        return False


def draw_legend(ax: "Axes", title: str, names: Sequence[str], colours: Sequence[str]) -> None:
    """List colours to the right of the disk."""
    from matplotlib.lines import Line2D

    dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "alignment": "left"}
    look: dict[str, Any] = {"frameon": False, "labelspacing": 0.4, "handletextpad": 0.2}
    size = 9 if len(dots) < 25 else 7.5
    legend = ax.legend(dots, ["?"] * len(dots), title=title, fontsize=size, **place, **look)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shortened(name), **plain_text())


def axes_or_new(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Return the given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


@contextmanager
def saved_figure(path: PathLike, size: tuple[float, float]) -> Iterator["Figure"]:
    """Yield a figure and then write it, without pyplot or a screen, the same bytes each time."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    if (kind := str(path).rpartition(".")[2].lower()) not in FORMATS:
        raise InputError(f"{path} must end in one of {', '.join(FORMATS)}.")
    # The maker's name tells our figures from a user's, and a date would change the bytes.
    metadata: dict[str, str | None] = {"Software" if kind == "png" else "Creator": "hypergraph_xmc"}
    metadata |= {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
    with warnings.catch_warnings(record=True) as caught, rc_context({"svg.hashsalt": "disk"}):
        warnings.filterwarnings("always", "Glyph ")
        yield (figure := FigureCanvasAgg(Figure(figsize=size, dpi=150)).figure)
        with replacing(path) as temporary:
            figure.savefig(temporary, format=kind, bbox_inches="tight", metadata=metadata)
    lacking = "The fonts lack some characters of the names. The explorer page shows them."
    messages = (str(one.message) for one in caught)
    for message in dict.fromkeys(lacking if "Glyph " in text else text for text in messages):
        warn(message)
