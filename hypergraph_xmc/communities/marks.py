"""Characterising each community by the attributes of its members."""

from collections.abc import Iterator
from functools import partial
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
# A name that left out a value of this share of the members would mislead.
_LEAST_NAMED_SHARE = 0.25


class _Mark(NamedTuple):
    surprise: float
    value: str
    share: float
    usual: float
    is_unusual: bool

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
            marks[name] = list(map(_listed, _common_values(members, values)))
    return marks


def main_marks(graph: Graph, groups: np.ndarray) -> list[str]:
    """Return the one or two values that most members of each group have, or an empty string.

    They come from the attribute that sets the group apart most clearly.
    """
    choices: list[list[tuple[float, str]]] = [[] for _ in range(groups.max() + 1)]
    for _, members, values in _columns(graph, groups):
        if values.dtype.kind in "iuf":
            continue
        for own, found in zip(choices, _common_values(members, values), strict=True):
            large = [mark for mark in found if mark.share >= _LEAST_NAMED_SHARE]
            large = [mark for mark in large if mark.value.strip()]
            surprise = sum(mark.surprise for mark in large if mark.is_unusual)
            if surprise and len(large) <= _MOST_VALUES and sum(mark.share for mark in large) > 0.5:
                large.sort(key=lambda mark: (-mark.share, mark.value))
                own.append((surprise, " and ".join(mark.value for mark in large)))
    return [max(own)[1] if own else "" for own in choices]


def _listed(found: list[_Mark]) -> str:
    return "; ".join([str(mark) for mark in found if mark.is_unusual][:_MOST_VALUES])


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
    written = partial(np.format_float_positional, precision=6, fractional=False, trim="-")
    return [written(total / count) if count else "" for total, count in totals]


def _common_values(members: csr_array, values: np.ndarray) -> list[list[_Mark]]:
    """Return the values that are unusually common or fill much of each group, by surprise."""
    names, codes = np.unique(values.astype(str), return_inverse=True)
    counts = csr_array(members @ one_hot(codes, len(names)).T)
    rows = entry_rows(counts)
    sizes = members.sum(axis=1)[rows]
    shares, usual = counts.data / sizes, (np.bincount(codes) / len(codes))[counts.indices]
    surprises = sizes * (rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual))
    is_unusual = (shares > usual) & (surprises >= _SURPRISE)
    is_kept = (is_unusual | (shares >= _LEAST_NAMED_SHARE)) & (counts.data > 1)
    cells: list[list[_Mark]] = [[] for _ in range(members.shape[0])]
    for at in np.flatnonzero(is_kept)[np.argsort(-surprises[is_kept], kind="stable")]:
        name = str(names[counts.indices[at]])
        cells[rows[at]].append(_Mark(surprises[at], name, shares[at], usual[at], is_unusual[at]))
    return cells
