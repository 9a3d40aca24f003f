"""Label trees as text: an outline, JSON, Newick, and napkinXC's format."""

import heapq
import json
from collections.abc import Iterator

import numpy as np

from hypergraph_xmc.data.label_tree import LabelTree

_NAMES_PER_SUMMARY = 4


def tree_json(tree: LabelTree) -> str:
    """Return a list of nodes, each with its parent and, if it is a leaf, its label."""
    nodes = (
        {"node": node, "parent": None if parent < 0 else parent}
        | ({} if label < 0 else {"label": tree.label_names[label]})
        for node, parent, label in _nodes(tree)
    )
    return "[\n" + ",\n".join(map(json.dumps, nodes)) + "\n]"


def tree_newick(tree: LabelTree) -> str:
    """Return Newick, with every name in quotes."""
    parts: dict[int, str] = {}
    for node, _, label in reversed(list(_nodes(tree))):
        if label < 0:
            parts[node] = f"({','.join(map(parts.pop, _children(tree, node)))})"
        else:
            parts[node] = "'" + tree.label_names[label].replace("'", "''") + "'"
    return parts[0] + ";"


def tree_napkinxc(tree: LabelTree, label_numbers: list[int]) -> str:
    """Return `labels nodes`, then `parent node [label]` for each node."""
    lines = [f"{tree.n_labels} {len(tree.parents)}"]
    for node, parent, label in _nodes(tree):
        lines.append(f"{parent} {node}" + ("" if label < 0 else f" {label_numbers[label]}"))
    return "\n".join(lines)


def tree_outline(tree: LabelTree, importances: np.ndarray, depth: int | None) -> Iterator[str]:
    """Yield indented lines down to `depth`. An inner node shows its most important labels."""
    sizes, best = _summaries(tree, importances)
    stack = [(0, 0)]
    while stack:
        node, level = stack.pop()
        names = ", ".join(tree.label_names[label] for _, label in best[node])
        if tree.labels[node] < 0:
            names = f"{sizes[node]:,} labels: {names}{', ...' * (sizes[node] > len(best[node]))}"
        yield "  " * level + names
        if level != depth:
            children = sorted(_children(tree, node), key=best.__getitem__, reverse=True)
            stack += [(child, level + 1) for child in children]


def _summaries(
    tree: LabelTree, importances: np.ndarray
) -> tuple[list[int], list[list[tuple[float, int]]]]:
    sizes = (tree.labels >= 0).astype(int).tolist()
    best = [[(-float(importances[label]), label)] * (label >= 0) for label in tree.labels.tolist()]
    for node, parent, _ in reversed(list(_nodes(tree))[1:]):
        sizes[parent] += sizes[node]
        best[parent] = heapq.nsmallest(_NAMES_PER_SUMMARY, best[parent] + best[node])
    return sizes, best


def _nodes(tree: LabelTree) -> Iterator[tuple[int, int, int]]:
    return zip(range(len(tree.parents)), tree.parents.tolist(), tree.labels.tolist(), strict=True)


def _children(tree: LabelTree, node: int) -> range:
    return range(tree.child_bounds[node], tree.child_bounds[node + 1])
