"""Trees of labels: `LabelTree` has them as its leaves, and `Taxonomy` gives each a parent."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from hypergraph_xmc.data.names import Names, checked_names
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class LabelTree:
    """A tree in flat arrays. Each label is exactly one leaf, at any depth.

    Nodes are in breadth-first order from the root, node 0, so siblings are adjacent.

    Attributes:
        parents: Each node's parent; −1 for the root.
        labels: Each leaf's label; −1 for an inner node.
        label_names: One distinct name per label.

    Example:
        >>> import hypergraph_xmc as hx
        >>> parents, labels = [-1, 0, 0, 1, 1], [-1, -1, 2, 0, 1]
        >>> tree = hx.LabelTree(parents, labels, label_names=("cat", "dog", "oak"))
        >>> tree
        LabelTree(3 labels, 5 nodes, depth 2)
        >>> tree.leaves.tolist()
        [3, 4, 2]
    """

    parents: np.ndarray
    labels: np.ndarray
    label_names: Names = ()

    def __post_init__(self) -> None:
        parents, labels = np.asarray(self.parents, np.int32), np.asarray(self.labels, np.int32)
        if parents.ndim != 1 or parents.shape != labels.shape or len(parents) < 2:
            raise InputError(
                "A label tree needs a root, a leaf, and one parent and label per node."
            )
        ordered = np.all(np.diff(parents) >= 0) and np.all(parents < np.arange(len(parents)))
        if not (ordered and parents[0] == -1 and parents[1] == 0):
            raise InputError("A label tree's nodes must be in breadth-first order from one root.")
        is_leaf = np.bincount(parents[1:], minlength=len(parents)) == 0
        one_leaf_each = np.all(np.sort(labels[is_leaf]) == np.arange(is_leaf.sum()))
        if np.any(labels[~is_leaf] != -1) or not one_leaf_each:
            raise InputError("Each label must be exactly one leaf, and each leaf one label.")
        object.__setattr__(self, "parents", parents)
        object.__setattr__(self, "labels", labels)
        names = checked_names(self.label_names, is_leaf.sum(), "label")
        object.__setattr__(self, "label_names", names)

    @property
    def n_labels(self) -> int:
        """The number of labels."""
        return len(self.label_names)

    @cached_property
    def child_bounds(self) -> np.ndarray:
        """The children of node i are the nodes from entry i up to, but without, entry i + 1."""
        return np.searchsorted(self.parents, np.arange(len(self.parents) + 1)).astype(np.int32)

    @cached_property
    def leaves(self) -> np.ndarray:
        """The node of each label."""
        return np.argsort(self.labels)[-self.n_labels :]

    @cached_property
    def level_bounds(self) -> np.ndarray:
        """The nodes at depth d are those from entry d up to, but without, entry d + 1."""
        bounds = [0]
        while bounds[-1] < len(self.parents):
            bounds.append(int(self.child_bounds[bounds[-1]]))
        return np.array(bounds)

    @property
    def depth(self) -> int:
        """The depth of the deepest leaf."""
        return len(self.level_bounds) - 2

    def named(self, label_names: Names) -> "LabelTree":
        """Return the same tree with other names."""
        return replace(self, label_names=label_names)

    def __repr__(self) -> str:
        nodes = len(self.parents)
        return f"LabelTree({self.n_labels:,} labels, {nodes:,} nodes, depth {self.depth})"


def tree_of_parents(parents: np.ndarray, label_count: int) -> LabelTree:
    """Build a `LabelTree` from parents in any order. The first nodes must be the labels.

    The root has the parent −1.
    """
    if not label_count:
        raise InputError("A label tree needs at least one label.")
    children = np.flatnonzero(parents >= 0)
    size = len(parents)
    arcs = csr_array((np.ones(len(children)), (parents[children], children)), (size, size))
    order = breadth_first_order(arcs, parents.argmin(), return_predecessors=False)
    number = np.append(np.argsort(order), -1)
    return LabelTree(number[parents[order]], np.where(order < label_count, order, -1))


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """A forest of labels, in which each label has at most one parent.

    Attributes:
        parents: Each label's parent; −1 for a root.
        names: One distinct name per label.
        confidences: The probability that each label's parent is correct, and 0 for a root. It is
            None if the method gives no probabilities.

    Example:
        >>> import hypergraph_xmc as hx
        >>> taxonomy = hx.Taxonomy([-1, 0, 1], names=("animal", "dog", "poodle"))
        >>> taxonomy.pairs()
        [('animal', None), ('dog', 'animal'), ('poodle', 'dog')]
        >>> taxonomy.depths.tolist()
        [0, 1, 2]
    """

    parents: np.ndarray
    names: Names = ()
    confidences: np.ndarray | None = None

    def __post_init__(self) -> None:
        parents = np.asarray(self.parents, np.int32)
        if parents.ndim != 1 or np.any((parents < -1) | (parents >= len(parents))):
            raise InputError("A taxonomy needs one parent per label: another label, or -1.")
        object.__setattr__(self, "parents", parents)
        object.__setattr__(self, "names", checked_names(self.names, len(parents), "label"))
        if self.confidences is not None and np.shape(self.confidences) != parents.shape:
            raise InputError("A taxonomy needs one confidence per label, or none at all.")
        if np.any(self.depths >= len(parents)):
            raise InputError("A taxonomy cannot have a cycle.")

    @cached_property
    def depths(self) -> np.ndarray:
        """The number of ancestors of each label."""
        # This is pointer jumping. The extra last entry stands for the parent −1 and points to
        # itself.
        jumps, depths = np.append(self.parents, -1), np.append(self.parents >= 0, 0)
        for _ in range(len(self.parents).bit_length()):
            jumps, depths = jumps[jumps], depths + depths[jumps]
        return depths[:-1]

    def pairs(self) -> list[tuple[str, str | None]]:
        """Return the name of each label and of its parent, which is None for a root."""
        parents = (self.names[parent] if parent >= 0 else None for parent in self.parents.tolist())
        return list(zip(self.names, parents, strict=True))

    def __repr__(self) -> str:
        return f"Taxonomy({len(self.names):,} labels, {np.sum(self.parents < 0):,} roots)"
