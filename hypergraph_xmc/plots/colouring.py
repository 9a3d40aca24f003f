"""Choosing the colours of a scene's points: by community, class, attribute and so on."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.data.embedding import Embedded
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.nodes.node_classifier import NodeClassifier
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.palette import GREY, SEQUENTIAL, Colouring, group_colours
from hypergraph_xmc.plots.scene import Scene, embedding_of, frequencies_of, truth_of
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

COLOURINGS = "community", "class", "branch", "frequency", "degree", "none"
# A numeric attribute with more distinct values than this is treated as continuous.
_MOST_NUMBERED_CATEGORIES = 20
_RANGES = 7


class Attribute(str):
    """Marks a name as that of a node attribute, even if a built-in colouring has the same name."""


def colouring_of(scene: Scene, color: Any) -> Colouring:
    """Colour by a named property or attribute, by one value per node, or as suits the model."""
    model = scene.model
    color = _usual_colouring(scene) if color is None else color
    if not isinstance(color, str):
        return _by_values(scene, np.asarray(color))
    attributes = model.graph_.attributes if isinstance(model, GraphEstimator) else {}
    if isinstance(color, Attribute) and color in attributes:
        return _by_attribute(scene, str(color))
    check_choice("color", color, [*COLOURINGS, *attributes])
    if color == "none":
        return _by_group("", np.zeros(len(scene.rows), int), ("",))
    if color == "community" and (atlas := atlas_of(scene)).levels:
        return atlas.levels[atlas.shown].colouring
    if color == "class" and truth_of(model):
        return _by_class(scene)
    if color == "branch" and isinstance(model, TreeClassifier):
        return _by_branch(scene)
    if color in ("frequency", "degree") and isinstance(model, Embedded):
        title = "Degree" if isinstance(model, GraphEstimator) else "Examples"
        return _by_amount(title, scene.importances)
    if color in attributes:
        return _by_attribute(scene, color)
    raise InputError(f"This {type(model).__name__} has no {color} to colour by.")


def other_colourings(scene: Scene, columns: Collection[str], *, classes: bool) -> list[Colouring]:
    """Return the colourings on offer other than by community, each with a distinct title.

    Of the node attributes only `columns` are used, and the known classes only with `classes`.
    """
    model = scene.model
    applies = {
        "class": classes,
        "branch": isinstance(model, TreeClassifier),
        "degree": isinstance(model, GraphEstimator) or frequencies_of(model) is not None,
    }
    found = [colouring_of(scene, name) for name in applies if applies[name]]
    for name in columns:
        is_taken = name in ("Community", *(colouring.title for colouring in found))
        colouring = _by_attribute(scene, name)._replace(title=name + " (attribute)" * is_taken)
        # Skip attributes such as names and ids, which differ for most nodes.
        if 1 < len(colouring.names) <= max(2, np.sum(colouring.groups >= 0) / 2):
            found.append(colouring)
    return found


def _usual_colouring(scene: Scene) -> str:
    if isinstance(scene.model, NodeClassifier):
        return "class"
    if atlas_of(scene).levels:
        return "community"
    return "degree" if isinstance(scene.model, GraphEstimator) else "none"


def _by_group(title: str, groups: np.ndarray, names: Names) -> Colouring:
    return Colouring(title, groups, names, group_colours(len(names)))


def _by_values(scene: Scene, values: np.ndarray) -> Colouring:
    size = len(embedding_of(scene.model))
    if values.shape != (size,):
        raise InputError(f"color must be a name, or one value for each of the {size:,} points.")
    sortable = values if values.dtype != object else values.astype(str)
    names, groups = np.unique(sortable, return_inverse=True)
    return _by_group("", groups[scene.rows], tuple(map(str, names)))


def _by_class(scene: Scene) -> Colouring:
    model = scene.model
    truth = model.graph_.truth
    # A node with several classes shows its first one.
    firsts = np.append(truth.membership.indices, -1)[truth.membership.indptr[:-1]]
    classes = np.where(truth.known, firsts, -1)[scene.rows]
    if isinstance(model, NodeClassifier) and (unknown := classes < 0).any():
        nodes = [model.graph_.names[row] for row in scene.rows[unknown]]
        classes[unknown] = model.predict_proba(nodes).argmax(axis=1)
    return _by_group("Class", classes, truth.names)


def _by_branch(scene: Scene) -> Colouring:
    """Group labels by the root's children, each named after its most frequent label."""
    tree = scene.model.tree_
    nodes = np.argsort(tree.labels)[-tree.n_labels :][scene.rows]
    while (deep := tree.parents[nodes] > 0).any():
        nodes[deep] = tree.parents[nodes[deep]]
    _, first, groups = np.unique(nodes, return_index=True, return_inverse=True)
    return _by_group("Branch", groups, tuple(f"{scene.embedding.names[at]}, …" for at in first))


def _by_attribute(scene: Scene, name: str) -> Colouring:
    column = scene.model.graph_.attributes[name][scene.rows]
    return _by_column(name, column)._replace(attribute=name)


def _by_column(title: str, column: np.ndarray) -> Colouring:
    """Colour categories by value, commonest first, and a continuous attribute by quantile."""
    is_known, groups = ~is_missing(column), np.full(len(column), -1)
    is_text = column.dtype == object
    known = column[is_known].astype(str) if is_text else column[is_known]
    values, codes, counts = np.unique(known, return_inverse=True, return_counts=True)
    if is_text or len(values) <= _MOST_NUMBERED_CATEGORIES:
        order = np.argsort(-counts, kind="stable") if is_text else np.arange(len(values))
        groups[is_known] = np.argsort(order)[codes]
        return _by_group(title, groups, tuple(map(_written, values[order].tolist())))
    shares = (np.cumsum(counts) - counts) * _RANGES // len(known)
    _, firsts, ranges = np.unique(shares, return_index=True, return_inverse=True)
    groups[is_known] = ranges[codes]
    ends = zip(values[firsts].tolist(), values[[*firsts[1:] - 1, -1]].tolist(), strict=True)
    names = (" to ".join(dict.fromkeys(map(_written, pair))) for pair in ends)
    return _by_range(title, groups, tuple(names))


def _written(value: str | float) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.6g}"
    return str(value)


def _by_amount(title: str, amounts: np.ndarray) -> Colouring:
    steps = np.outer(10 ** np.arange(10), [1, 3]).ravel()
    bins = np.searchsorted(steps, amounts.clip(1), side="right") - 1
    starts, groups = np.unique(bins, return_inverse=True)
    return _by_range(title, groups, tuple(f"{steps[at]:,}–{steps[at + 1] - 1:,}" for at in starts))


def _by_range(title: str, groups: np.ndarray, names: Names) -> Colouring:
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    shades = colormaps[SEQUENTIAL](np.linspace(0.12, 1, len(names)))
    return Colouring(title, groups, names, [*map(to_hex, shades), GREY], ordered=True)
