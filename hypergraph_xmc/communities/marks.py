"""Characterising each community by the attributes of its members."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.data.partitions import one_hot

_MOST_VALUES = 2
# A value is a mark of a community if it is unusually common there: its count must have at least
# this log-likelihood ratio against chance, in nats.
_SURPRISE = 2.0


class _Mark(NamedTuple):
    surprise: float
    value: str
    share: float
    usual: float

    def __str__(self) -> str:
        return f"{self.value} ({self.share:.0%}, overall {self.usual:.0%})"


def marks_of(graph: Graph, groups: np.ndarray) -> dict[str, list[str]]:
    """Return a line of text for each group under each descriptive attribute.

    A numeric attribute gives its mean, and a categorical one gives the values that are unusually
    common in the group. Attributes that identify nodes, such as names, are skipped.
    """
    marks = {}
    for name, members, values in _columns(graph, groups):
        if values.dtype.kind in "iuf":
            marks[name] = _means(members, values)
        else:
            marks[name] = ["; ".join(map(str, found)) for found in _common_values(members, values)]
    return marks


def main_marks(graph: Graph, groups: np.ndarray) -> list[str]:
    """Return each group's most distinctive value that most members share, or an empty string."""
    marks: list[list[_Mark]] = [[] for _ in range(groups.max() + 1)]
    for _, members, values in _columns(graph, groups):
        if values.dtype.kind not in "iuf":
            for own, found in zip(marks, _common_values(members, values), strict=True):
                own += [mark for mark in found if mark.share > 0.5]
    return [max(own).value if own else "" for own in marks]


def _columns(graph: Graph, groups: np.ndarray) -> Iterator[tuple[str, csr_array, np.ndarray]]:
    """Yield each attribute's name, the groups of the nodes that have a value, and those values."""
    for name in graph.described_by:
        column = graph.attributes[name]
        is_known = ~is_missing(column)
        values = column[is_known]
        if column.dtype.kind in "iuf" or (
            name != graph.title_column and len(set(values)) < len(values)
        ):
            yield name, one_hot(groups, groups.max() + 1)[:, is_known], values


def _means(members: csr_array, values: np.ndarray) -> list[str]:
    totals = zip(members @ values, members.sum(axis=1), strict=True)
    return [f"{total / count:.6g}" if count else "" for total, count in totals]


def _common_values(members: csr_array, values: np.ndarray) -> list[list[_Mark]]:
    names, codes = np.unique(values.astype(str), return_inverse=True)
    counts = csr_array(members @ one_hot(codes, len(names)).T)
    rows = entry_rows(counts)
    sizes = members.sum(axis=1)[rows]
    shares, usual = counts.data / sizes, (np.bincount(codes) / len(codes))[counts.indices]
    surprises = sizes * (rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual))
    is_mark = (shares > usual) & (counts.data > 1) & (surprises >= _SURPRISE)
    cells: list[list[_Mark]] = [[] for _ in range(members.shape[0])]
    for entry in np.flatnonzero(is_mark)[np.argsort(-surprises[is_mark], kind="stable")]:
        name = str(names[counts.indices[entry]])
        cells[rows[entry]].append(_Mark(surprises[entry], name, shares[entry], usual[entry]))
    return [found[:_MOST_VALUES] for found in cells]
