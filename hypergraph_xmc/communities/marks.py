"""What marks each community, in the attributes that describe its members."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.geometry.barycenters import indicator

_MOST_VALUES = 2
# A value marks a community if its count there is this unlikely by chance, in nats.
_SURPRISE = 2.0


def marks_of(graph: Graph, groups: np.ndarray) -> dict[str, list[str]]:
    """Return a cell for each group under each describing attribute, but for names and the like.

    Numbers give their mean. Categories give the values that are unusually common in the group.
    """
    members = indicator(groups, groups.max() + 1)
    marks = {}
    for name in graph.described_by:
        column = graph.attributes[name]
        is_known = ~is_missing(column)
        known, values = members[:, is_known], column[is_known]
        if column.dtype.kind in "iuf":
            marks[name] = _means(known, values)
        elif name != graph.title_column and len(set(values)) < len(values):
            marks[name] = _common_values(known, values.astype(str))
    return marks


def _means(members: csr_array, values: np.ndarray) -> list[str]:
    totals = zip(members @ values, members.sum(axis=1), strict=True)
    return [f"{total / count:.6g}" if count else "" for total, count in totals]


def _common_values(members: csr_array, values: np.ndarray) -> list[str]:
    names, codes = np.unique(values, return_inverse=True)
    counts = csr_array(members @ indicator(codes, len(names)).T)
    rows = entry_rows(counts)
    sizes = members.sum(axis=1)[rows]
    shares, usual = counts.data / sizes, (np.bincount(codes) / len(codes))[counts.indices]
    surprises = sizes * (rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual))
    is_mark = (shares > usual) & (counts.data > 1) & (surprises >= _SURPRISE)
    cells: list[list[str]] = [[] for _ in range(members.shape[0])]
    for entry in np.flatnonzero(is_mark)[np.argsort(-surprises[is_mark], kind="stable")]:
        name = names[counts.indices[entry]]
        cells[rows[entry]].append(f"{name} ({shares[entry]:.0%}, overall {usual[entry]:.0%})")
    return ["; ".join(found[:_MOST_VALUES]) for found in cells]
