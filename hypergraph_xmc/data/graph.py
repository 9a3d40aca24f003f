"""`Graph`, and the ground truth that may come with one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.hyperedges import among
from hypergraph_xmc.data.matrices import binary, canonical
from hypergraph_xmc.data.names import Names, checked_names
from hypergraph_xmc.data.node_table import NodeFeatures, NodeTable, is_missing
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_NO_ATTRIBUTES = NodeTable()
_TITLE_HEADINGS = "name", "label", "title", "full name", "full_name", "display name", "display_name"


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """The ground-truth classes of a graph's nodes. A node may have several classes, or none.

    `membership` is a 0/1 matrix of nodes × classes, and `names` has one distinct name per class.

    Example:
        >>> import hypergraph_xmc as hx
        >>> truth = hx.Truth([[1, 0], [1, 1], [0, 0]], names=("chess", "golf"))
        >>> truth.known.tolist(), truth.overlapping
        ([True, True, False], True)
    """

    membership: csr_array
    names: Names = ()

    def __post_init__(self) -> None:
        membership = binary(self.membership, "class membership")
        object.__setattr__(self, "membership", membership)
        object.__setattr__(self, "names", checked_names(self.names, membership.shape[1], "class"))

    @property
    def known(self) -> np.ndarray:
        """Whether each node has a class."""
        return np.diff(self.membership.indptr) > 0

    @property
    def overlapping(self) -> bool:
        """Whether some node has more than one class."""
        return bool(np.any(np.diff(self.membership.indptr) > 1))

    def __repr__(self) -> str:
        return f"Truth({len(self.names):,} classes, {self.known.sum():,} nodes known)"


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A weighted graph without self-loops. `load_graph` makes one from files and other objects.

    Attributes:
        adjacency: Positive weights; symmetric unless `directed`.
        names: One distinct name per node.
        directed: Whether `adjacency[i, j]` is an arc from i to j only.
        truth: Known classes, which are used for scoring and never for training.
        notes: What was merged or dropped while reading.
        attributes: The node attributes, as a `NodeTable` or any mapping from name to column.
        described_by: The names of the attributes that the user supplied to describe the nodes and
            their communities.
        features: `NodeFeatures` to train on. Attributes are never trained on.
        hyperedges: For a hypergraph, a matrix of hyperedges × nodes that holds each hyperedge's
            weight at its members. `adjacency` then holds the pairs of nodes that share a hyperedge,
            or a sample of the pairs for very large hyperedges.
        sides: For a two-mode (bipartite) network, whether each node is of the second kind.
        ids: Each node's original id in the input, such as a number, if the ids differ from the
            names.

    Example:
        >>> import hypergraph_xmc as hx
        >>> graph = hx.Graph([[0, 1, 0], [1, 0, 2], [0, 2, 0]], names=("ann", "bob", "eve"))
        >>> graph
        Graph(3 nodes, 2 edges)
        >>> graph.subgraph([1, 2]).names
        ('bob', 'eve')
    """

    adjacency: csr_array
    names: Names = ()
    directed: bool = False
    truth: Truth | None = None
    notes: tuple[str, ...] = ()
    attributes: NodeTable = _NO_ATTRIBUTES
    described_by: Names = ()
    features: NodeFeatures | None = None
    hyperedges: csr_array | None = None
    sides: np.ndarray | None = None
    ids: tuple[Any, ...] | None = None

    def __post_init__(self) -> None:
        limits.check_size("nodes", max(np.shape(self.adjacency), default=0), limits.NODES)
        adjacency = canonical(self.adjacency, np.float64, "adjacency matrix")
        rows, columns = adjacency.shape
        if rows != columns:
            raise InputError(f"An adjacency matrix must be square, not {rows:,} × {columns:,}.")
        if np.any(adjacency.data < 0):
            raise InputError("Edge weights cannot be negative.")
        if adjacency.diagonal().any() or not (self.directed or _is_symmetric(adjacency)):
            raise InputError(
                "A Graph has no self-loops, and is symmetric unless directed. "
                "Pass the matrix to load_graph, which makes it so."
            )
        object.__setattr__(self, "adjacency", adjacency)
        object.__setattr__(self, "names", checked_names(self.names, rows, "node"))
        object.__setattr__(self, "attributes", NodeTable(dict(self.attributes.items())))
        self._check_rows()

    @classmethod
    def _of_checked_parts(cls, **parts: Any) -> Self:
        """Build a graph from valid parts. The full checks would cost half as much as reading it."""
        graph = cls.__new__(cls)
        vars(graph).update(parts)
        graph._check_rows()
        return graph

    def _check_rows(self) -> None:
        if self.truth is not None and self.truth.membership.shape[0] != self.n_nodes:
            raise InputError(
                f"The ground truth needs a row for each of the {self.n_nodes:,} nodes."
            )
        if any(len(column) != self.n_nodes for column in self.attributes.values()):
            raise InputError(f"An attribute needs a value for each of the {self.n_nodes:,} nodes.")
        members = None if self.hyperedges is None else range(self.hyperedges.shape[1])
        known = self.features.known if self.features else None
        per_node = known, members, self.sides, self.ids
        if any(part is not None and len(part) != self.n_nodes for part in per_node):
            raise InputError(
                f"Features, hyperedges, sides and ids must cover all {self.n_nodes:,} nodes."
            )

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.names)

    @property
    def n_edges(self) -> int:
        """The number of distinct undirected pairs."""
        return int(self.undirected().adjacency.nnz // 2)

    @cached_property
    def linked(self) -> np.ndarray:
        """Whether each node has an edge."""
        return np.diff(self.undirected().adjacency.indptr) > 0

    @property
    def title_column(self) -> str | None:
        """The attribute in `described_by` that holds display names, if there is one."""
        headed = {name.casefold(): name for name in self.described_by}
        return next((headed[heading] for heading in _TITLE_HEADINGS if heading in headed), None)

    @cached_property
    def titles(self) -> Names:
        """Each node's display name, which is its value in `title_column` or else its name."""
        if (column := self.title_column) is None:
            return self.names
        given = zip(
            self.names, self.attributes[column], is_missing(self.attributes[column]), strict=True
        )
        return tuple(name if is_absent else str(title) for name, title, is_absent in given)

    def undirected(self) -> "Graph":
        """Return the graph without directions; opposite arcs keep the larger weight."""
        if not self.directed:
            return self
        return replace(self, adjacency=self.adjacency.maximum(self.adjacency.T), directed=False)

    def subgraph(self, nodes: np.ndarray) -> "Graph":
        """Return the graph on the nodes that an index array or a mask picks."""
        kept = np.arange(self.n_nodes)[nodes]
        return replace(
            self,
            adjacency=self.adjacency[kept][:, kept],
            names=tuple(self.names[node] for node in kept),
            truth=self.truth and Truth(self.truth.membership[kept], self.truth.names),
            attributes=self.attributes.take(kept),
            features=self.features and self.features.take(kept),
            hyperedges=None if self.hyperedges is None else among(self.hyperedges, kept),
            sides=None if self.sides is None else self.sides[kept],
            ids=self.ids and tuple(self.ids[node] for node in kept),
        )

    def __repr__(self) -> str:
        kind = ", directed" * self.directed + ", two-mode" * (self.sides is not None)
        if self.hyperedges is not None:
            kind += f" from {self.hyperedges.shape[0]:,} hyperedges"
        truth = f", {len(self.truth.names):,} classes" if self.truth else ""
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges{kind}{truth})"


def check_columns(names: Names, *graphs: Graph | None) -> None:
    """Refuse a name that is no node attribute of any graph. "class" names the known classes."""
    known = dict.fromkeys(
        name
        for graph in filter(None, graphs)
        for name in (*graph.attributes, *["class"] * bool(graph.truth))
    )
    for name in names:
        if name not in known:
            listed = ", ".join(map(repr, known))
            choice = f"Choose among {listed}." if known else "These points have no attributes."
            raise InputError(f"There is no column {name!r} to show. {choice}")


def _is_symmetric(matrix: csr_array) -> bool:
    """Compare A x with Aᵀ x for a random x, which costs far less than transposing."""
    probe = np.random.default_rng(0).uniform(1e-12, 2e-12, matrix.shape[0])
    return np.allclose(matrix @ probe, matrix.T @ probe, rtol=1e-12, atol=0)
