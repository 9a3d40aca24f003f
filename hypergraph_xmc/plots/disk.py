"""A picture of an embedding in the Poincaré disk."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hypergraph_xmc.core.embedding import Embedding
from hypergraph_xmc.core.matrices import entry_rows
from hypergraph_xmc.embedding.projection import principal_projection
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES = 8
_MOST_NODES, _MOST_EDGES = 100_000, 10_000


def plot_disk(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted model or an `Embedding`, coloured by community or class if it has such.

    More than two dimensions are projected onto the two main directions at the barycenter.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.patches import Circle

    embedding, graph = getattr(model, "embedding_", model), getattr(model, "graph_", None)
    if not isinstance(embedding, Embedding):
        raise InputError("plot_disk needs a fitted model or an Embedding.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(_INCHES, _INCHES))[1]
    points = embedding.points
    if embedding.shape[1] != 2:
        points = principal_projection(points, 2, embedding.space)(points)
        ax.set_title(f"Projection from {embedding.shape[1]} dimensions", color="0.4", fontsize=10)
    if embedding.geometry == "poincare":
        ax.add_patch(Circle((0, 0), 1, facecolor="0.98", edgecolor="0.3", linewidth=1, zorder=0))
    if graph is not None:
        ends = np.stack([entry_rows(graph.adjacency), graph.adjacency.indices], axis=1)
        ends = ends[:: 1 + len(ends) // _MOST_EDGES]
        opacity = np.clip(8 / np.sqrt(len(ends)), 0.05, 0.3)
        ax.add_collection(
            LineCollection(points[ends], colors="0.4", linewidths=0.5, alpha=opacity, zorder=1)
        )
    shown = slice(None, None, 1 + len(points) // _MOST_NODES)
    colours = _colours(_groups(model, len(points)))
    size = np.clip(12_000 / len(points), 3, 70)
    ax.scatter(points[shown, 0], points[shown, 1], s=size, c=colours[shown], linewidths=0, zorder=2)
    ax.margins(0.02)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _groups(model: Any, count: int) -> np.ndarray:
    if hasattr(model, "classifier_"):
        truth = model.graph_.truth
        return np.where(
            truth.known, truth.membership.argmax(axis=1), model.predict_proba().argmax(axis=1)
        )
    return getattr(model, "labels_", np.zeros(count, int))


def _colours(labels: np.ndarray) -> np.ndarray:
    from matplotlib import colormaps

    paired = colormaps["tab20"](np.arange(20))
    palette = np.concatenate([paired[::2], paired[1::2], colormaps["tab20b"](np.arange(20))])
    return np.where(labels[:, None] < 0, (0.7, 0.7, 0.7, 1), palette[labels % len(palette)])


def save_disk(model: Any, path: PathLike) -> None:
    """Write the picture to a file, without touching pyplot's state or needing a screen."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(_INCHES, _INCHES))
    plot_disk(model, ax=figure.add_axes((0.02, 0.01, 0.96, 0.95)))
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=150)
