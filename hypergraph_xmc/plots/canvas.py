"""Drawing in the disk with matplotlib: the view, geodesics, and the saved file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.plots.fonts import font_note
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
