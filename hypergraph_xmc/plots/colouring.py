"""Choosing the colours of a scene's points: by community, class, attribute and so on."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.data.embedding import Embedded
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.nodes.node_classifier import NodeClassifier
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.palette import GREY, SEQUENTIAL, Colouring, group_colours
from hypergraph_xmc.plots.scene import Scene, embedding_of, frequencies_of, truth_of
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

COLOURINGS = "community", "class", "branch", "frequency", "degree", "none"
# A numeric attribute with more distinct values than this is divided into ranges.
_MOST_STEPS = 20
_RANGES = 7
_FEWEST_DIGITS, _MOST_DIGITS = 4, 17
# Smaller numbers may be years, which take no comma.
_LEAST_WITH_COMMAS = 10_000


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
        taken = "community", *(colouring.title.casefold() for colouring in found)
        title = name + " (attribute)" * (name.casefold() in taken)
        colouring = _by_attribute(scene, name)._replace(title=title)
        # Skip text such as names and ids, which differs for most nodes.
        is_shared = len(colouring.names) <= max(2, np.sum(colouring.groups >= 0) / 2)
        if len(with_blanks(colouring).names) > 1 and (is_shared or colouring.ordered):
            found.append(colouring)
    return found


def with_blanks(colouring: Colouring) -> Colouring:
    """Make the grey points, which have no value, a last group that a legend can list."""
    if np.all(colouring.groups >= 0):
        return colouring
    name, blank = "No value", len(colouring.names)
    while name in colouring.names:
        name += " (blank)"
    groups = np.where(colouring.groups < 0, blank, colouring.groups)
    names, colours = (*colouring.names, name), [*colouring.colours, GREY]
    return colouring._replace(groups=groups, names=names, colours=colours, blank=blank)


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
    is_known, groups = ~_is_blank(values), np.full(size, -1)
    sortable = values if values.dtype != object else values.astype(str)
    names, groups[is_known] = np.unique(sortable[is_known], return_inverse=True)
    return _by_group("", groups[scene.rows], tuple(map(str, names)))


def _is_blank(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "OU":
        return values != values
    cells = (None if isinstance(cell, float) and np.isnan(cell) else cell for cell in values)
    return np.array([cell is None or not str(cell).strip() for cell in cells], bool)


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
    """Colour categories by value, commonest first, and numbers on an ordered scale."""
    is_known, groups = ~_is_blank(column), np.full(len(column), -1)
    is_numeric = column.dtype.kind in "iuf"
    known = column[is_known] if is_numeric else column[is_known].astype(str)
    values, codes, counts = np.unique(known, return_inverse=True, return_counts=True)
    if not is_numeric:
        order = np.argsort(-counts, kind="stable")
        groups[is_known] = np.argsort(order)[codes]
        return _by_group(title, groups, tuple(values[order].tolist()))
    if len(values) <= _MOST_STEPS:
        groups[is_known] = codes
        return _by_range(title, groups, tuple(_readable(values.tolist())))
    shares = (np.cumsum(counts) - counts) * _RANGES // len(known)
    _, firsts, ranges = np.unique(shares, return_index=True, return_inverse=True)
    groups[is_known] = ranges[codes]
    ends = _readable(values[[*firsts, *firsts[1:] - 1, -1]].tolist())
    pairs = zip(ends[: len(firsts)], ends[len(firsts) :], strict=True)
    return _by_range(title, groups, tuple(" to ".join(dict.fromkeys(pair)) for pair in pairs))


def _readable(numbers: list[float]) -> list[str]:
    """Write numbers in one style, with few digits but enough to tell them apart."""
    comma = "," * any(abs(number) >= _LEAST_WITH_COMMAS for number in numbers)
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        texts = [_written(number, digits, comma) for number in numbers]
        if len(set(texts)) == len(set(numbers)):
            break
    return texts


def _written(number: float, digits: int, comma: str) -> str:
    rounded = f"{number:.{digits}g}"
    # Only beyond these bounds is an exponent easier to read than a row of zeros.
    if not 1e-9 <= abs(number) < 1e21:
        return rounded
    return f"{Decimal(round(number) if abs(number) >= 10**digits else rounded):{comma}f}"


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
