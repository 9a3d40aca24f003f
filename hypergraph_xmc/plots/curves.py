"""Line charts: losses, mean rank against dimension, thresholds, and comparisons of models."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.data.embedding import Embedded
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.plots.canvas import axes_or_new
from hypergraph_xmc.plots.fonts import plain_text
from hypergraph_xmc.plots.palette import group_colours
from hypergraph_xmc.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hypergraph_xmc.plots.canvas import INK, saved_figure
from hypergraph_xmc.plots.fonts import shortened
from hypergraph_xmc.plots.palette import PALETTE
from hypergraph_xmc.runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = 6.0, 4.0
_LINES = {
    "precision": ("Precision", "-"),
    "recall": ("Recall", "-"),
    "micro_f1": ("Micro-F1", "-"),
    "macro_f1": ("Macro-F1", "--"),
    "empty_share": ("Examples left empty", ":"),
}
_SHARES = {"p@1": "P@1, %", "p@5": "P@5, %", "psp@5": "PSP@5, %"}
_COSTS = {"fit_seconds": "Fit, s", "predict_seconds": "Predict, s", "model_megabytes": "Size, MB"}


def plot_losses(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the curve of each loss in a fitted model's `losses_`."""
    if not isinstance(model, GraphEstimator | LabelEmbedding) or not isinstance(model, Embedded):
        raise InputError(f"This {type(model).__name__} has no losses to draw.")
    ax = _lines(ax, {name: dict(course.tolist()) for name, course in model.losses_.items()})
    ax.set(xlabel="Share of training", ylabel="Mean loss on a fixed sample")
    return ax


def plot_mean_rank(
    ranks: Mapping[str, Mapping[int, float]] | Iterable[Any], *, ax: "Axes | None" = None
) -> "Axes":
    """Draw mean rank against dimension, from {name: {dimension: rank}} or models of labels."""
    ranks = ranks if isinstance(ranks, Mapping) else _ranks_of(ranks)
    ax = _lines(ax, ranks)
    dimensions = sorted({dimension for line in ranks.values() for dimension in line})
    ax.set(xscale="log", yscale="log", xlabel="Dimension", ylabel="Mean rank (lower is better)")
    ax.set_xticks(dimensions, map(str, dimensions))
    ax.set_xticks([], minor=True)
    return ax


def _ranks_of(models: Iterable[Any]) -> dict[str, dict[int, float]]:
    ranks: dict[str, dict[int, float]] = {}
    for model in models:
        scores = getattr(model, "scores_", {})
        if not isinstance(model, LabelEmbedding) or "mean_rank" not in scores:
            raise InputError(f"This {type(model).__name__} has no mean rank to draw.")
        name = model.embedding_.space.TITLE
        dimension = model.embedding_.shape[1]
        ranks.setdefault(name, {})[dimension] = scores["mean_rank"]
    return ranks


def _lines(ax: "Axes | None", lines: Mapping[str, Mapping[Any, float]]) -> "Axes":
    ax = axes_or_new(ax, SIZE)
    colours = group_colours(len(lines))
    for number, (name, line) in enumerate(lines.items()):
        axes = zip(*sorted(line.items()), strict=True)
        ax.plot(*axes, marker="os^D"[number % 4], markersize=4, color=colours[number], label=name)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
    for text in ax.legend(frameon=False).get_texts():
        text.set(**plain_text(text.get_text()))
    return ax


def save_thresholds(
    columns: Mapping[str, Sequence[float]], used: float | None, path: PathLike
) -> None:
    """Draw the columns of `Evaluation.by_threshold`, and mark the threshold in use."""
    with saved_figure(path, (7, 4)) as figure:
        ax = figure.subplots()
        for (key, (name, style)), colour in zip(_LINES.items(), PALETTE, strict=False):
            values = 100 * np.array(columns[key])
            if key == "precision":
                # If no label is predicted, precision is undefined and must not be drawn as 0.
                values[np.array(columns["empty_share"]) == 1] = np.nan
            ax.plot(columns["threshold"], values, style, color=colour, label=name, clip_on=False)
        if used is not None:
            ax.axvline(used, color=INK, linewidth=0.8, label=f"In use: {used:.3g}")
        ax.set(xlim=(0, 1), ylim=(0, 100), xlabel="One threshold for all labels", ylabel="%")
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="0.92")
        ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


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
