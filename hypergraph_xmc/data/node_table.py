"""`NodeTable`: the attributes of a graph's nodes in named columns, and `NodeFeatures`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.runtime.errors import InputError

_NUMBERS: Any = int, float, np.integer, np.floating, np.bool_


@dataclass(frozen=True, eq=False)
class NodeTable(Mapping[str, np.ndarray]):
    """Columns with one value per node. It reads like a dictionary of arrays.

    A column holds numbers, with NaN where one is missing, or text, with None.

    Example:
        >>> NodeTable({"age": [31, None], "town": ["Oslo", None]})["age"].tolist()
        [31.0, nan]
    """

    columns: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        columns = {str(name): _column(name, values) for name, values in self.columns.items()}
        object.__setattr__(self, "columns", columns)

    def take(self, rows: np.ndarray) -> "NodeTable":
        """Return some rows. The row −1 stands for a node of which nothing is known."""
        if np.all(rows >= 0):
            return NodeTable({name: column[rows] for name, column in self.items()})
        padded = {name: np.append(self[name].astype(object), np.array(None)) for name in self}
        return NodeTable({name: column[rows] for name, column in padded.items()})

    def followed_by(self, count: int, other: "NodeTable", other_count: int) -> "NodeTable":
        """Return these `count` rows and then those of `other`, with the columns of both."""

        def cells(table: NodeTable, name: str, length: int) -> list[Any]:
            return table[name].tolist() if name in table else [None] * length

        columns: dict[str, Any] = {
            name: cells(self, name, count) + cells(other, name, other_count)
            for name in {**self, **other}
        }
        return NodeTable(columns)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __hash__(self) -> int:
        return id(self)

    def __len__(self) -> int:
        return len(self.columns)


def is_missing(column: np.ndarray) -> np.ndarray:
    """Tell where a column of a `NodeTable` has no value."""
    if column.dtype == object:
        return np.array([cell is None for cell in column], bool)
    return np.isnan(column)


def table_of(attributes: Mapping[str, Mapping[int, Any]], count: int) -> NodeTable:
    """Build a table from a {row: value} mapping per attribute. Non-scalar ones are left out."""
    columns: dict[str, Any] = {
        name: [values.get(row) for row in range(count)]
        for name, values in attributes.items()
        if all(value is None or np.isscalar(value) for value in values.values())
    }
    return NodeTable(columns)


def _column(name: str, values: Any) -> np.ndarray:
    given = values if isinstance(values, np.ndarray) else np.array(list(values), dtype=object)
    if given.ndim != 1:
        raise InputError(f"The node attribute {name!r} must have a single value for each node.")
    if given.dtype.kind in "biuf":
        return given
    listed = given.tolist()
    cells = [None if isinstance(cell, float) and np.isnan(cell) else cell for cell in listed]
    # Larger numbers are ids, whose last digits a float would lose.
    if all(cell is None or (isinstance(cell, _NUMBERS) and abs(cell) < 2**53) for cell in cells):
        return np.array([np.nan if cell is None else cell for cell in cells])
    return np.array([None if cell is None else str(cell) for cell in cells], dtype=object)


@dataclass(frozen=True, eq=False, repr=False)
class NodeFeatures:
    """The features as the user gave them. `load_graph` makes them from files and other objects.

    Attributes:
        matrix: Nodes × numbered features, with NaN where a value is missing. It may have no column.
        table: Named columns of numbers, categories or text. It may have none.
        known: Whether each node has features at all.
    """

    matrix: csr_array
    table: NodeTable
    known: np.ndarray

    def take(self, rows: np.ndarray) -> "NodeFeatures":
        """Return some rows. The row −1 stands for a node of which nothing is known."""
        padded = sparse.vstack([self.matrix, csr_array((1, self.matrix.shape[1]))], format="csr")
        return NodeFeatures(padded[rows], self.table.take(rows), np.append(self.known, False)[rows])

    def followed_by(self, other: "NodeFeatures") -> "NodeFeatures":
        """Return these rows and then those of `other`, which must have the same columns."""
        if self.matrix.shape[1] != other.matrix.shape[1] or self.table.keys() != other.table.keys():
            raise InputError(f"The model has {self}, but the new nodes have {other}.")
        matrix = sparse.vstack([self.matrix, other.matrix], format="csr")
        table = self.table.followed_by(len(self.known), other.table, len(other.known))
        return NodeFeatures(matrix, table, np.append(self.known, other.known))

    def __str__(self) -> str:
        if self.table:
            return f"the features {', '.join(list(self.table)[:20])}"
        return f"{self.matrix.shape[1]:,} numbered features"

    def __repr__(self) -> str:
        count = len(self.table) + self.matrix.shape[1]
        return f"NodeFeatures({count:,} columns, {self.known.sum():,} nodes known)"
