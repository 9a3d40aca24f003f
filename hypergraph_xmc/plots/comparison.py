"""A figure of the rows that `compare` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hypergraph_xmc.plots.canvas import saved_figure
from hypergraph_xmc.plots.fonts import plain_text, shortened
from hypergraph_xmc.plots.palette import PALETTE
from hypergraph_xmc.runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHARES = {"p@1": "P@1, %", "p@5": "P@5, %", "psp@5": "PSP@5, %"}
_COSTS = {"fit_seconds": "Fit, s", "predict_seconds": "Predict, s", "model_megabytes": "Size, MB"}


def plot_comparison(rows: list[dict[str, Any]], path: PathLike, *, overwrite: bool = False) -> None:
    """Draw the rows that `compare` returns, and save the figure to `path`.

    Each measure has a panel, with the models in order of P@1. Costs are on a log scale. A file that
    this package did not write is replaced only with `overwrite=True`.
    """
    rows = sorted(rows, key=lambda row: -1 if row["error"] else row["p@1"])
    with saved_figure(path, (12, 1 + 0.3 * len(rows)), overwrite=overwrite) as figure:
        panels = figure.subplots(1, len(_SHARES) + len(_COSTS), sharey=True)
        for ax, (key, title) in zip(panels, (_SHARES | _COSTS).items(), strict=True):
            _draw_panel(ax, np.array([row[key] for row in rows], float), costs=key in _COSTS)
            ax.set_title(title + " (log scale)" * (key in _COSTS), fontsize=10, loc="left")
        names = [shortened(row["model"]) + " (failed)" * bool(row["error"]) for row in rows]
        panels[0].set_yticks(range(len(rows)), names, **plain_text("".join(names)))
        panels[0].set_ylim(-0.6, len(rows) - 0.4)


def _draw_panel(ax: "Axes", values: np.ndarray, *, costs: bool) -> None:
    places = np.flatnonzero(np.isfinite(values))
    values = values[places] * (1 if costs else 100)
    if costs and len(values):
        ax.set(xscale="log", xlim=(values.min() / 2, values.max() * 20))
    elif len(values):
        ax.set_xlim(0, 1.3 * values.max() or 1)
    bars = ax.barh(places, values, height=0.65, color=PALETTE[costs])
    texts = [f"{value:.2g}" if value < 1 else f"{value:,.1f}" for value in values]
    ax.bar_label(bars, texts, padding=3, fontsize=8)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    ax.tick_params(which="both", left=False, bottom=False, labelbottom=False)
