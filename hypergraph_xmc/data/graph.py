"""`Graph`, and the ground truth that may come with one."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.hyperedges import among
from hypergraph_xmc.data.matrices import binary, canonical, is_symmetric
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
        repulsion: The sizes of the negative weights, in a matrix like `adjacency`, or None.
        edges: The `EdgeList` of the input, if its edges have attributes such as a time or a layer.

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
    repulsion: csr_array | None = None
    edges: EdgeList | None = None

    def __post_init__(self) -> None:
        limits.check_size("nodes", max(np.shape(self.adjacency), default=0), limits.NODES)
        adjacency = _checked(self.adjacency, directed=self.directed)
        object.__setattr__(self, "adjacency", adjacency)
        if self.repulsion is not None:
            repulsion = _checked(self.repulsion, directed=self.directed)
            if repulsion.shape != adjacency.shape:
                raise InputError("The repulsion needs the shape of the adjacency matrix.")
            object.__setattr__(self, "repulsion", repulsion if repulsion.nnz else None)
        object.__setattr__(self, "names", checked_names(self.names, adjacency.shape[0], "node"))
        object.__setattr__(self, "attributes", NodeTable(dict(self.attributes.items())))
        self._check_rows()

    @classmethod
    def _of_checked_parts(cls, **parts: Any) -> Self:
        """Build a graph from valid parts. The full checks would cost half as much as reading it."""
        graph = cls.__new__(cls)
        vars(graph).update(parts)
        graph._check_rows()
        return graph

    def _with_checked_parts(self, **parts: Any) -> Self:
        """Do as `replace` does, for parts that are known to be valid."""
        own = {one.name: getattr(self, one.name) for one in fields(self)}
        return self._of_checked_parts(**own | parts)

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
        """The number of distinct undirected pairs, whether they attract or repel."""
        graph = self.undirected()
        pairs = graph.adjacency if graph.repulsion is None else graph.adjacency + graph.repulsion
        return int(pairs.nnz // 2)

    @property
    def signed(self) -> csr_array:
        """The adjacency matrix less the repulsion."""
        return self.adjacency if self.repulsion is None else self.adjacency - self.repulsion

    @cached_property
    def linked(self) -> np.ndarray:
        """Whether each node has an edge that attracts."""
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
        """Return the graph without directions. Opposite arcs add up, unless all are equal."""
        return self._undirected if self.directed else self

    @cached_property
    def _undirected(self) -> "Graph":
        parts = [one for one in (self.adjacency, self.repulsion) if one is not None]
        if not all(map(is_symmetric, parts)):
            parts = [2 * one for one in parts]
        adjacency, repulsion = (*(csr_array(one / 2 + one.T / 2) for one in parts), None)[:2]
        return replace(self, adjacency=adjacency, repulsion=repulsion, directed=False)

    def edge_list(self) -> EdgeList:
        """Return the edges as they came if those were kept, and else the matrices' entries."""
        if self.edges is not None:
            return self.edges
        edges = EdgeList.of(self.adjacency, directed=self.directed)
        if self.repulsion is None:
            return edges
        return edges.followed_by(EdgeList.of(-self.repulsion, directed=self.directed))

    def subgraph(self, nodes: np.ndarray) -> "Graph":
        """Return the graph on the nodes that an index array or a mask picks."""
        kept, positions = np.arange(self.n_nodes)[nodes], np.full(self.n_nodes, -1)
        positions[kept] = np.arange(len(kept))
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
            repulsion=None if self.repulsion is None else self.repulsion[kept][:, kept],
            edges=None if self.edges is None else self.edges.moved(positions),
        )

    def __repr__(self) -> str:
        kind = ", directed" * self.directed + ", signed" * (self.repulsion is not None)
        kind += ", two-mode" * (self.sides is not None)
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


def _checked(given: Any, *, directed: bool) -> csr_array:
    matrix = canonical(given, np.float64, "adjacency matrix")
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(f"An adjacency matrix must be square, not {rows:,} × {columns:,}.")
    if np.any(matrix.data < 0) or matrix.diagonal().any() or not (directed or is_symmetric(matrix)):
        raise InputError(
            "A Graph's matrix has no negative weights and no self-loops, and is symmetric unless "
            "directed. Pass the matrix to load_graph, which makes it so."
        )
    return matrix
