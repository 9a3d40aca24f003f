"""The thesis's overlays on a disk: a mixture, a classifier's regions, a taxonomy or a tree."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.data.confusions import Confusions
from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.label_tree import LabelTree, Taxonomy
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.maps.tree_map import uncrossed
from hypergraph_xmc.nodes.cross_validation import new_classifier
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.plots.canvas import INK, View, draw_edges
from hypergraph_xmc.plots.colouring import colouring_of
from hypergraph_xmc.plots.palette import DISTINCT, group_colours, rgba
from hypergraph_xmc.plots.scene import Scene, embedding_of, family_edges, truth_of
from hypergraph_xmc.points.expectation_maximisation import Mixture, mixture_of_groups
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CLASSIFIERS = "barycenter", "gaussian", "logistic"
OVERLAYS = "mixture", *CLASSIFIERS, "taxonomy", "tree"
_PIXELS = 360
_MOST_LINES, _MOST_CONFUSIONS = 3000, 60
_WARNING_RED = "#c62828"
_MOST_BOUNDARIES = 12
_MOST_TRAINING_CELLS = 60_000


class Stage(NamedTuple):
    """A scene on its axes."""

    ax: "Axes"
    scene: Scene
    view: View


def layout_for(overlay: Any) -> str | None:
    """Return the layout that an overlay needs, unless the user names one."""
    return (
        "neighbors" if isinstance(overlay, str) and overlay in ("mixture", *CLASSIFIERS) else None
    )


def draw_overlay(stage: Stage, overlay: Any) -> str:
    """Draw an overlay, and return the sentence that explains it."""
    model = stage.scene.model
    if isinstance(overlay, Taxonomy):
        return _taxonomy(stage, overlay)
    if isinstance(overlay, Confusions):
        return _confusions(stage, overlay)
    if isinstance(overlay, LabelTree):
        return _tree(stage, overlay)
    check_choice("overlay", overlay, OVERLAYS)
    if overlay == "taxonomy" and isinstance(model, LabelEmbedding):
        return _taxonomy(stage, model.taxonomy_)
    if overlay == "tree" and isinstance(model, TreeClassifier):
        return _tree(stage, model.tree_)
    if overlay == "mixture" and isinstance(model, CommunityEmbedding):
        return _mixture(stage)
    if overlay in CLASSIFIERS and truth_of(model):
        return _regions(stage, overlay)
    lacking = "known classes" if overlay in CLASSIFIERS else overlay
    raise InputError(f"This {type(model).__name__} has no {lacking} to draw.")


def _mixture(stage: Stage) -> str:
    ax, scene, view = stage
    model, space = scene.model, scene.embedding.space
    # Only the largest communities are shown, since contours in repeated colours would be ambiguous.
    labels = model.labels_[scene.rows]
    shown = np.unique(labels[labels >= 0])[:DISTINCT]
    colouring = colouring_of(scene, "community")
    colours = dict(zip(map(int, colouring.names), colouring.colours, strict=False))
    if refitted := model.embedding_.shape[1] != 2 or scene.layout != "neighbors":
        groups = np.where(np.isin(labels, shown), np.searchsorted(shown, labels), -1)
        mixture = mixture_of_groups(scene.embedding.points, one_hot(groups, len(shown)), space)
    else:
        mixture = Mixture(
            *(part[np.searchsorted(model._ids, shown)] for part in model.mixture_._mixture)
        )
    turn = np.linspace(0, 2 * np.pi, 200)
    ring = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    for group, mean, sigma in zip(shown, mixture.means, mixture.sigmas, strict=True):
        for multiple in (1, 2):
            contour = view(space.translate(mean, space.from_tangent(multiple * sigma * ring)))
            ax.fill(*contour.T, color=colours[group], alpha=0.08, linewidth=0, zorder=1)
            ax.plot(*contour.T, color=colours[group], linewidth=1.4 / multiple, zorder=4)
    x, y = view(mixture.means).T
    ax.scatter(x, y, marker="X", s=70, color=INK, edgecolors="white", zorder=5)
    whose = f" of the {len(shown)} largest communities" * (len(shown) < model.n_communities_)
    return f"Means{whose}, and contours at σ and 2σ{', fitted to this map' * refitted}."


def _regions(stage: Stage, method: str) -> str:
    from matplotlib.colors import to_rgba_array

    ax, scene, view = stage
    truth = scene.model.graph_.truth
    known = np.flatnonzero(truth.known[scene.rows])
    known = known[:: 1 + len(known) * len(truth.names) // _MOST_TRAINING_CELLS]
    classifier = new_classifier(method, scene.embedding.geometry)
    classifier.fit(scene.embedding[known], Truth(truth.membership[scene.rows[known]], truth.names))
    ticks = np.linspace(-1, 1, _PIXELS)
    pixels = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    shrinking = np.maximum(1, 1.001 * np.linalg.norm(pixels, axis=1, keepdims=True))
    points = view.behind(pixels / shrinking)

    def image(function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        parts = [function(points[part]) for part in batches(len(points), len(truth.names))]
        return np.concatenate(parts).reshape(_PIXELS, _PIXELS, *parts[0].shape[1:])

    best = image(lambda part: classifier.predict_proba(part).argmax(axis=1))
    shades = to_rgba_array(group_colours(len(truth.names)), 0.25)
    look: dict[str, Any] = {"origin": "lower", "zorder": 1, "interpolation": "bilinear"}
    layers: list[Any] = [ax.imshow(shades[best], extent=(-1, 1, -1, 1), **look)]
    if lined := method == "logistic" and len(truth.names) <= _MOST_BOUNDARIES:
        logits = np.moveaxis(image(classifier._scores), 2, 0)
        for logit, shade in zip(logits, shades[:-1][classifier.observed_], strict=True):
            if logit.min() < 0 < logit.max():
                style: dict[str, Any] = {"colors": [shade[:3]], "linewidths": 1.3, "zorder": 4}
                layers.append(ax.contour(ticks, ticks, logit, [0], **style))
    for layer in layers:
        layer.set_clip_path(ax.patches[0])
    return "Regions of a classifier fitted to these points." + " Lines are its geodesics." * lined


def _label_rows(scene: Scene, names: tuple[str, ...]) -> np.ndarray:
    """Return the index in `names` of each drawn point."""
    whole = embedding_of(scene.model)
    if len(names) != len(whole):
        raise InputError(
            f"The overlay has {len(names):,} labels, and the embedding {len(whole):,}."
        )
    return np.argsort(whole.rows(names))[scene.rows]


def draw_own_taxonomy(stage: Stage) -> str:
    """Draw the lines of a label model's taxonomy, but not so many that they hide the points."""
    _, scene, view = stage
    ends = family_edges(scene.model.taxonomy_.parents, scene.rows)
    kept, reason = ends if scene.layout == "taxonomy" else ends[:_MOST_LINES], ""
    if scene.layout == "neighbors":
        kept = kept[uncrossed(scene.embedding.points[kept], view.geometry)]
        reason = ", so that none cross"
    left_out = f" {len(ends) - len(kept):,} are left out{reason}."
    return _family_lines(stage, kept) + left_out * (len(kept) < len(ends))


def _taxonomy(stage: Stage, taxonomy: Taxonomy) -> str:
    rows = _label_rows(stage.scene, taxonomy.names)
    return _family_lines(stage, family_edges(taxonomy.parents, rows))


def _family_lines(stage: Stage, ends: np.ndarray) -> str:
    ax, scene, view = stage
    weights = np.sqrt(scene.importances[ends[:, 0]] / scene.importances.max())
    colouring = colouring_of(scene, None)
    colours = rgba(colouring.colours)[colouring.groups[ends[:, 0]]]
    colours[:, 3] = (np.clip(14 / np.sqrt(len(ends) + 1), 0.05, 0.6) + weights).clip(0, 0.8)
    style = {"linewidths": 0.4 + 2.5 * weights, "colors": colours}
    draw_edges(ax, view(scene.embedding.points)[ends], view.geometry, **style)
    return "Lines join labels to their parents."


def strongest_confusions(scene: Scene, confusions: Confusions) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of drawn points that overlap most, the strongest first, and by how much."""
    point_of = np.full(len(confusions.names), -1)
    point_of[_label_rows(scene, confusions.names)] = np.arange(len(scene.rows))
    ends, order = point_of[confusions.pairs], np.argsort(-confusions.overlaps, kind="stable")
    order = order[(ends[order] >= 0).all(axis=1)][:_MOST_CONFUSIONS]
    return ends[order], confusions.overlaps[order]


def _confusions(stage: Stage, confusions: Confusions) -> str:
    ax, scene, view = stage
    ends, overlaps = strongest_confusions(scene, confusions)
    if not len(ends):
        return "No two labels are confused."
    shares = overlaps / overlaps[0]
    style = {"colors": _WARNING_RED, "linewidths": 0.5 + 4 * shares, "alpha": 0.3 + 0.6 * shares}
    draw_edges(ax, view(scene.embedding.points)[ends], view.geometry, capstyle="round", **style)
    return (
        f"Red lines join the {len(ends)} most confused pairs of labels. The widest stands for an "
        f"overlap of {overlaps[0]:.0%}."
    )


def _tree(stage: Stage, tree: LabelTree) -> str:
    ax, scene, view = stage
    space = scene.embedding.space
    size = len(tree.parents)
    leaves = np.argsort(tree.labels)[-tree.n_labels :][_label_rows(scene, tree.label_names)]
    totals, counts = np.zeros((size, 3)), np.zeros(size)
    totals[leaves], counts[leaves] = space.lift(scene.embedding.points), 1
    for start, stop in zip(tree.level_bounds[-2:0:-1], tree.level_bounds[:1:-1], strict=True):
        np.add.at(totals, tree.parents[start:stop], totals[start:stop])
        np.add.at(counts, tree.parents[start:stop], counts[start:stop])
    places = np.zeros((size, 2))
    places[counts > 0] = view(space.lower(totals[counts > 0]))
    inner = (counts > 0) & (tree.labels < 0)
    nodes = np.flatnonzero(inner | ((counts > 0) & (len(leaves) <= 2000)))[1:]
    ends = places[np.stack([nodes, tree.parents[nodes]], axis=1)]
    widths = 0.3 + 6 * np.sqrt(counts[nodes] / counts[0]) * inner[nodes]
    alpha = np.where(inner[nodes], 0.55, 0.15)
    draw_edges(ax, ends, space, colors=INK, linewidths=widths, alpha=alpha)
    ax.scatter(places[inner, 0], places[inner, 1], marker="s", s=10, color=INK, zorder=5)
    return "Squares are the tree's inner nodes, at the centres of their labels."
