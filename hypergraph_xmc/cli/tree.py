"""`hxmc tree`."""

import sys
from typing import Any, Literal

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.options import Printing, ZeroOrMore
from hypergraph_xmc.runtime.errors import InputError


def tree(
    model: str,
    /,
    *,
    format: Literal["text", "json", "newick", "napkinxc"] = "text",
    depth: ZeroOrMore | None = None,
    member: ZeroOrMore = 0,
    printing: Printing = Printing(),
) -> None:
    """Print a model's label tree, to read or to export.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        format: The output format. text is an outline to read, and the others are for programs.
        depth: The number of levels that the outline shows. By default, all.
        member: Which tree to print if the model has several, counting from 0.
    """
    from hypergraph_xmc.data.names import is_plain_integer, visible
    from hypergraph_xmc.io.results import tree_files
    from hypergraph_xmc.persistence.loading import load

    fitted = load(model)
    chosen, importances, ids = _tree_of(fitted, member, model)
    if printing.json or format == "json":
        print(tree_files.tree_json(chosen))
    elif format == "napkinxc":
        numbers = ids if all(map(is_plain_integer, ids)) else range(len(ids))
        print(tree_files.tree_napkinxc(chosen, list(map(int, numbers))))
    elif format == "newick":
        text = tree_files.tree_newick(chosen)
        shown = terminal.printable(text) if sys.stdout.isatty() else visible(text)
        sys.stdout.buffer.write(f"{shown}\n".encode(errors="backslashreplace"))
    else:
        for line in tree_files.tree_outline(chosen, importances, depth):
            print(terminal.printable(line))


def _tree_of(model: Any, member: int, path: str) -> tuple[Any, Any, tuple[str, ...]]:
    """Return the tree, with the importance and the id of each label."""
    from hypergraph_xmc.classifiers.trees.base import TreeClassifier
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding
    from hypergraph_xmc.labels.tree_builder import build_label_tree

    if isinstance(model, LabelEmbedding):
        return build_label_tree(model.taxonomy_), -model.taxonomy_.depths, model.taxonomy_.names
    if not isinstance(model, TreeClassifier):
        raise InputError(f"{path} holds a {type(model).__name__}, which has no label tree.")
    if member >= len(model.trees_):
        raise InputError(f"--member must be below {len(model.trees_)}, the number of trees.")
    return model.trees_[member].named(model.label_names_), model.label_counts_, model.label_ids_
