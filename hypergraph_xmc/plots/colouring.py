"""What the colours of a scene stand for."""

from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.data.embedding import Embedded
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.nodes.node_classifier import NodeClassifier
from hypergraph_xmc.plots.palette import SEQUENTIAL, group_colours
from hypergraph_xmc.plots.scene import Scene, embedding_of, frequencies_of, truth_of
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

COLOURINGS = "community", "class", "branch", "frequency", "degree", "none"


class Colouring(NamedTuple):
    """A title, and each point's group (−1 for none), with each group's name and colour."""

    title: str
    groups: np.ndarray
    names: Names
    colours: list[str]
    ordered: bool = False


def colouring_of(scene: Scene, color: Any) -> Colouring:
    """Colour by a named property, by one value per node, or by what suits the model."""
    model = scene.model
    if color is None:
        marks = {CommunityEmbedding: "community", NodeClassifier: "class", TreeClassifier: "branch"}
        usual = "degree" if isinstance(model, GraphEstimator) else "none"
        usual = usual if frequencies_of(model) is None else "frequency"
        color = next((name for mark, name in marks.items() if isinstance(model, mark)), usual)
    if not isinstance(color, str):
        values = np.asarray(color)
        size = len(embedding_of(model))
        if values.shape != (size,):
            raise InputError(f"color must be a name, or one value for each of the {size:,} points.")
        sortable = values if values.dtype != object else values.astype(str)
        names, groups = np.unique(sortable, return_inverse=True)
        return _by_group("", groups[scene.rows], tuple(map(str, names)))
    check_choice("color", color, COLOURINGS)
    if color == "none":
        return _by_group("", np.zeros(len(scene.rows), int), ("",))
    if color == "community" and isinstance(model, CommunityEmbedding):
        # A community keeps its colour for as long as it keeps its id.
        ids = model._ids
        colours = group_colours(ids[-1] + 1)
        own = [colours[number] for number in [*ids, -1]]
        return Colouring("Community", model._groups[scene.rows], tuple(map(str, ids)), own)
    if color == "class" and (truth := truth_of(model)):
        classes = np.where(truth.known, truth.membership.argmax(axis=1), -1)[scene.rows]
        if isinstance(model, NodeClassifier) and (unknown := classes < 0).any():
            nodes = [model.graph_.names[row] for row in scene.rows[unknown]]
            classes[unknown] = model.predict_proba(nodes).argmax(axis=1)
        return _by_group("Class", classes, truth.names)
    if color == "branch" and isinstance(model, TreeClassifier):
        return _by_branch(scene)
    if color in ("frequency", "degree") and isinstance(model, Embedded):
        title = "Degree" if isinstance(model, GraphEstimator) else "Examples"
        return _by_amount(title, scene.importances)
    raise InputError(f"This {type(model).__name__} has no {color} to colour by.")


def _by_group(title: str, groups: np.ndarray, names: Names) -> Colouring:
    return Colouring(title, groups, names, group_colours(len(names)))


def _by_branch(scene: Scene) -> Colouring:
    """Group labels by the root's children, each named after its most frequent label."""
    tree = scene.model.tree_
    nodes = np.argsort(tree.labels)[-tree.n_labels :][scene.rows]
    while (deep := tree.parents[nodes] > 0).any():
        nodes[deep] = tree.parents[nodes[deep]]
    _, first, groups = np.unique(nodes, return_index=True, return_inverse=True)
    return _by_group("Branch", groups, tuple(f"{scene.embedding.names[at]}, …" for at in first))


def _by_amount(title: str, amounts: np.ndarray) -> Colouring:
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    steps = np.outer(10 ** np.arange(10), [1, 3]).ravel()
    bins = np.searchsorted(steps, amounts.clip(1), side="right") - 1
    starts, groups = np.unique(bins, return_inverse=True)
    names = tuple(f"{steps[at]:,}–{steps[at + 1] - 1:,}" for at in starts)
    shades = colormaps[SEQUENTIAL](np.linspace(0.12, 1, len(starts)))
    return Colouring(title, groups, names, list(map(to_hex, shades)), ordered=True)
