"""Matching the labels of a user's tree or embedding to those of a corpus."""

from dataclasses import replace

import numpy as np

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.labels.tree_builder import TreeSource, build_label_tree
from hypergraph_xmc.runtime.errors import InputError


def in_label_order(source: TreeSource, names: Names, leaf_size: int) -> TreeSource:
    """Return the source with its labels numbered as in `names`."""
    if isinstance(source, Embedding):
        order = np.argsort(_columns_of(source.names, names))
        return replace(source, points=source[order], names=())
    if isinstance(source, Taxonomy):
        source = build_label_tree(source, leaf_size=leaf_size)
    if isinstance(source, LabelTree):
        columns = np.append(_columns_of(source.label_names, names), -1)
        return LabelTree(source.parents, columns[source.labels])
    return source


def _columns_of(given: Names, names: Names) -> np.ndarray:
    """Match labels by name or, if either side is merely numbered, by position."""
    column_of = positions_of(names)
    numbers = tuple(map(str, range(len(names))))
    if len(given) == len(names):
        if column_of.keys() >= set(given):
            return np.array([column_of[name] for name in given])
        if numbers in (given, names):
            return np.arange(len(names))
    odd = min(column_of.keys() ^ set(given))
    raise InputError(
        f"The tree has {len(given):,} labels and the corpus {len(names):,}, and only one of them "
        f"has {odd!r}. Build the tree from the same labels."
    )
