"""Drawing in the disk with matplotlib: the view, geodesics, names, legends and the saved file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.plots.fonts import font_note, plain_text, shortened
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.publishing import writing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INCHES = 8
FORMATS = "png", "svg", "pdf"
INK = "#22262b"
# Text remains searchable and editable, and the same figure always gives the same bytes.
_FILE_SETTINGS: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "disk"}
_BESIDE = (0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1)
_LONGEST_ENTRY = 40
# Outlined letters would be saved as shapes and not as text, so a pale box is put behind them.
_BACKING = {"boxstyle": "round,pad=0.12", "facecolor": (1, 1, 1, 0.72), "linewidth": 0}


class View(NamedTuple):
    """Moves `centre` to the middle of the picture, and scales a flat scene into the unit circle."""

    geometry: Geometry
    centre: np.ndarray
    radius: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Return where points are drawn."""
        return self.geometry.translate(-self.centre, points) / self.radius

    def behind(self, drawn: np.ndarray) -> np.ndarray:
        """Invert the view: return the points that are drawn at these positions."""
        return self.geometry.translate(self.centre, drawn * self.radius)


def view_of(points: np.ndarray, geometry: Geometry, centre: np.ndarray | None) -> View:
    """Return the view that shows all points."""
    return View(geometry, *geometry.frame(points, centre, 1.04))


def draw_edges(ax: "Axes", ends: np.ndarray, geometry: Geometry, **style: Any) -> None:
    """Draw a geodesic for each pair of points."""
    from matplotlib.collections import LineCollection

    lines = geometry.geodesics(ends, 32 if len(ends) < 3000 else 12)
    ax.add_collection(LineCollection(list(lines), zorder=2, **style), autolim=False)


def axes_or_new(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Return the given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


@contextmanager
def saved_figure(
    path: PathLike, size: tuple[float, float], *, overwrite: bool = False
) -> Iterator["Figure"]:
    """Yield a figure and then write it, without pyplot or a screen, the same bytes each time."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    if (kind := str(path).rpartition(".")[2].lower()) not in FORMATS:
        raise InputError(f"{path} must end in one of {', '.join(FORMATS)}.")
    # A date would change the bytes.
    metadata: dict[str, str | None] = {"Software" if kind == "png" else "Creator": "hypergraph_xmc"}
    metadata |= {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
    with (
        writing(path, overwrite=overwrite) as temporary,
        rc_context(_FILE_SETTINGS),
        warnings.catch_warnings(),
    ):
        # The single warning below replaces matplotlib's warning for each missing glyph.
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
        yield (figure := FigureCanvasAgg(Figure(figsize=size, dpi=150)).figure)
        figure.savefig(temporary, format=kind, bbox_inches="tight", metadata=metadata)
    if note := font_note(text.get_text() for text in figure.findobj(Text)):
        warn(f"{note} The explorer page uses the browser's fonts.")


class Lettering:
    """Writes texts beside points, and leaves out those that would cover an earlier one."""

    def __init__(self, ax: "Axes", *, within_disk: bool = False) -> None:
        ax.apply_aspect()
        self._ax, self._within_disk = ax, within_disk
        self._taken = np.empty((0, 4))

    def avoid(self, points: np.ndarray, radii: np.ndarray) -> None:
        """Keep later texts off some dots, whose radii are in typographic points."""
        middles, half = self._ax.transData.transform(points), radii * self._ax.figure.dpi / 72
        boxes = np.hstack([middles - 0.7 * half[:, None], middles + 0.7 * half[:, None]])
        self._taken = np.vstack([self._taken, boxes])

    def write(self, text: str, point: np.ndarray, gap: float | None, **style: Any) -> bool:
        """Try to write a text `gap` typographic points away from a point, or on it if None."""
        ax, middle = self._ax, self._ax.transData.transform(point)
        per_point = ax.figure.dpi / 72
        sides = [(0, 0), *_BESIDE] if gap is None else _BESIDE
        # Measuring a text is slow, so first test whether a box of half its likely size would fit.
        least = per_point * style["fontsize"] * np.array([len(text) / 8, 0.5])
        if gap is not None and self._free_side(middle, least, gap * per_point, sides) is None:
            return False
        style = {"ha": "center", "va": "center", "color": INK, "bbox": _BACKING} | style
        style |= {"zorder": 6, "textcoords": "offset points", **plain_text(text)}
        note = ax.annotate(text, tuple(point), (0, 0), **style)
        half = np.divide(note.get_window_extent().size, 2) + (3 if gap is None else 0.7) * per_point
        if (shift := self._free_side(middle, half, (gap or 0) * per_point, sides)) is None:
            note.remove()
            return False
        note.xyann = tuple(shift / per_point)
        self._taken = np.vstack([self._taken, [*middle + shift - half, *middle + shift + half]])
        return True

    def _free_side(
        self, middle: np.ndarray, half: np.ndarray, gap: float, sides: Sequence[tuple[float, float]]
    ) -> np.ndarray | None:
        """Return the first shift that puts a box inside the axes, and over no earlier one."""
        shifts, room = np.multiply(sides, half + gap), self._ax.bbox.extents
        lows, highs = middle + shifts - half, middle + shifts + half
        overlaps = (lows[:, None] < self._taken[:, 2:]) & (highs[:, None] > self._taken[:, :2])
        is_inside = np.all((lows >= room[:2]) & (highs <= room[2:]), axis=1)
        if self._within_disk:
            corners = np.abs(list(map(self._ax.transData.inverted().transform, (lows, highs))))
            is_inside &= np.hypot(*corners.max(axis=0).T) < 1.01
        return next(iter(shifts[is_inside & ~overlaps.all(axis=2).any(axis=1)]), None)


def beyond_texts(ax: "Axes") -> tuple[float, float]:
    """Return how far right and down the axes and the names round them reach, as shares of them."""
    names = (text for text in ax.texts if text.get_rotation_mode() == "anchor")
    boxes = [ax.bbox, *(name.get_window_extent() for name in names)]
    corner = max(box.x1 for box in boxes), min(box.y0 for box in boxes)
    right, bottom = ax.transAxes.inverted().transform(corner)
    return right, bottom - 0.01 * (bottom < 0)


def draw_legend(ax: "Axes", title: str, names: Sequence[str], colours: Sequence[str]) -> None:
    """List colours to the right of the disk."""
    from matplotlib.lines import Line2D

    dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
    place: dict[str, Any] = {"loc": "center left", "alignment": "left"}
    place["bbox_to_anchor"] = beyond_texts(ax)[0], 0.5
    look: dict[str, Any] = {"frameon": False, "labelspacing": 0.4, "handletextpad": 0.2}
    size = 9 if len(dots) < 25 else 7.5
    legend = ax.legend(dots, ["?"] * len(dots), title=title, fontsize=size, **place, **look)
    for text, name in zip([legend.get_title(), *legend.get_texts()], [title, *names], strict=True):
        text.set(text=shortened(name, _LONGEST_ENTRY), **plain_text(name))
