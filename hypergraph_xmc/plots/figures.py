"""Saving a model's figures, which are chosen by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.plots import curves, timeline
from hypergraph_xmc.plots.canvas import saved_figure
from hypergraph_xmc.plots.disk import plot_disk
from hypergraph_xmc.plots.icicle import plot_levels, size_of
from hypergraph_xmc.plots.overlays import CLASSIFIERS
from hypergraph_xmc.plots.page import explore
from hypergraph_xmc.plots.page_data import check_shown
from hypergraph_xmc.plots.scene import Scene, graph_of, scene_of
from hypergraph_xmc.runtime.files import PathLike


def save_figure(
    name: str,
    scene: Scene,
    path: Path,
    title: str | None,
    *,
    show: str | Sequence[str] = (),
    n_jobs: int | None = None,
    **options: Any,
) -> None:
    """Write "disk", "mixture", "tree" or "regions", with the options of `plot_disk`.

    `title` and `show` are used only if the path ends in `.html`, which writes the explorer page.
    `n_jobs` threads compute the layouts that are needed besides the scene's own.
    """
    show = check_shown(show, graph_of(scene.model))
    if path.suffix.lower() == ".html":
        color, center = options.get("color"), options.get("center")
        explore(scene, color=color, center=center, title=title, show=show, n_jobs=n_jobs).save(path)
    elif name == "regions":
        scene = scene_of(scene, layout="neighbors", n_jobs=n_jobs)
        with saved_figure(path, (15, 5.2)) as figure:
            axes = figure.subplots(1, 3, gridspec_kw={"left": 0, "right": 1, "wspace": 0.02})
            names = options.get("names") or 0
            panel: dict[str, Any] = options | {"color": "class", "edges": False, "names": names}
            for ax, method in zip(axes, CLASSIFIERS, strict=True):
                plot_disk(scene, ax=ax, overlay=method, legend=method == "logistic", **panel)
                ax.set_title(method.capitalize())
    else:
        if name == "tree" and isinstance(scene.model, TreeClassifier):
            options["color"] = options.get("color") or "branch"
        overlay = None if name == "disk" else name
        plot_disk(scene, path, overlay=overlay, layout=scene.layout, **options)


def save_curves(name: str, models: list[Any], path: Path) -> None:
    """Write "losses" of the first model, or "mean-rank" of them all."""
    with saved_figure(path, curves.SIZE) as figure:
        if name == "losses":
            curves.plot_losses(models[0], ax=figure.subplots())
        else:
            curves.plot_mean_rank(models, ax=figure.subplots())


def save_levels(model: Any, path: PathLike) -> None:
    """Write the levels of a fitted `CommunityEmbedding`."""
    with saved_figure(path, size_of(model)) as figure:
        plot_levels(model, ax=figure.add_axes((0, 0, 1, 1)))


def save_timeline(model: Any, path: PathLike) -> None:
    """Write the alluvial figure of a `CommunityEmbedding` that has a timeline."""
    with saved_figure(path, timeline.SIZE) as figure:
        timeline.plot_timeline(model, ax=figure.subplots())
