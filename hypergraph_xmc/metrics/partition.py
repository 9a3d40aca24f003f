"""Measures of a partition or a cover: against known classes, and against the graph's edges.

Classes and communities may each be a `Truth`, a nodes × groups matrix, or one label per node. A
label of −1 or an empty row means none. Nodes with no community or no known class are left out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import coo_array, csr_array
from scipy.special import entr, gammaln, xlogy

from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.matrices import binary, canonical, entry_rows, with_values
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.runtime.errors import InputError


def _numbered(labels: Any) -> tuple[np.ndarray, int]:
    """Renumber labels from 0 in sorted order, and count the groups. −1, for no group, is kept."""
    labels = np.asarray(labels)
    if (
        labels.dtype.kind == "i"
        and labels.min(initial=0) >= -1
        and 0 <= labels.max(initial=-1) < len(labels)
    ):
        numbers = np.cumsum(np.bincount(labels + 1)[1:] > 0) - 1  # This avoids a sort.
        return np.append(numbers, -1)[labels], int(numbers[-1]) + 1
    values, codes = np.unique(labels, return_inverse=True)
    real = values != -1 if values.dtype.kind in "if" else np.ones(len(values), bool)
    return np.where(real, np.cumsum(real) - 1, -1)[codes], int(real.sum())


def _one_hot(labels: Any) -> csr_array:
    return csr_array(one_hot(*_numbered(labels)).T)


def _membership(groups: Any, what: str) -> csr_array:
    """Return the nodes × groups matrix of a `Truth`, of a matrix, or of one label per node."""
    if isinstance(groups, Truth):
        return groups.membership
    if np.ndim(groups) not in (1, 2):
        raise InputError(f"The {what} must be one label per node, or a nodes × groups matrix.")
    return binary(groups, what) if np.ndim(groups) == 2 else _one_hot(groups)


def _overlaps(membership: csr_array) -> bool:
    return bool(np.any(np.diff(membership.indptr) > 1))


def _partition(communities: Any, measure: str) -> csr_array:
    """Return the nodes × communities matrix, for a measure that has no meaning for a cover."""
    if _overlaps(groups := _membership(communities, "communities")):
        raise InputError(f"{measure} needs at most one community per node. Use onmi for a cover.")
    return groups


class Contingency(NamedTuple):
    """Counts of the scored nodes: by class and community, by class, by community, and in total."""

    shared: sparse.coo_array
    class_sizes: np.ndarray
    community_sizes: np.ndarray
    total: int


def contingency(
    truth: Any, communities: Any, nodes: Any = None, *, keep_unassigned: bool = False
) -> Contingency:
    """Count the nodes in the mask `nodes`, or else those that have a class and a community.

    With `keep_unassigned`, nodes that have a class but no community are counted too.
    """
    classes, groups = _membership(truth, "ground truth"), _membership(communities, "communities")
    if classes.shape[0] != groups.shape[0]:
        raise InputError(f"The truth has {classes.shape[0]:,} nodes, not {groups.shape[0]:,}.")
    if nodes is None:
        scored = (np.diff(classes.indptr) > 0) & ((np.diff(groups.indptr) > 0) | keep_unassigned)
    else:
        scored = _checked_mask(nodes, classes.shape[0])
    if not scored.any():
        raise InputError("No node has both a class and a community, so none can be scored.")
    classes, groups = classes[scored].astype(float), groups[scored].astype(float)
    shared = (classes.T @ groups).tocoo()
    return Contingency(shared, classes.sum(axis=0), groups.sum(axis=0), int(scored.sum()))


def _checked_mask(nodes: Any, count: int) -> np.ndarray:
    mask = np.asarray(nodes)
    if mask.dtype != bool or mask.shape != (count,):
        raise InputError(f"nodes must be a mask, with True or False for each of {count:,} nodes.")
    if not mask.any():
        raise InputError("The mask leaves no node to score.")
    return mask


def matched_precision(truth: Any, communities: Any, *, greedy: bool = False) -> float:
    """Return the share of nodes whose community is matched to one of their classes.

    Communities and classes are matched one to one, optimally by default (Hungarian method). If
    `greedy`, they are matched as in Gerald (2020, section 4.3): the communities choose from largest
    to smallest, and each takes the unmatched class that it overlaps most. `truth` is a `Truth`, a
    nodes × classes matrix, or one label per node.

    Example:
        >>> matched_precision(["a", "a", "b", "b"], [1, 1, 1, 0])
        0.75
    """
    counts = contingency(truth, _partition(communities, "Matched precision"))
    return (
        _greedy_matching(counts) if greedy else _heaviest_matching(counts.shared)
    ) / counts.total


def _greedy_matching(counts: Contingency) -> float:
    shared, is_free, total = csr_array(counts.shared.T), np.ones(len(counts.class_sizes), bool), 0.0
    for community in np.argsort(-counts.community_sizes, kind="stable")[: len(is_free)]:
        overlaps = np.where(is_free, shared[[community]].toarray()[0], -1)
        is_free[overlaps.argmax()] = False
        total += overlaps.max()
    return float(total)


def _heaviest_matching(weights: sparse.coo_array) -> float:
    """Return the weight of the best one-to-one matching of rows and columns."""
    table = csr_array(weights.T if weights.shape[0] > weights.shape[1] else weights)
    rows = table.shape[0]
    # The solver must match every row, so each row gets a dummy column of weight 0. A sparse matrix
    # cannot hold that 0, so all weights are raised by 1.
    table = sparse.hstack([with_values(table, table.data + 1), sparse.eye_array(rows)], "csr")
    return float(
        table[sparse.csgraph.min_weight_full_bipartite_matching(table, maximize=True)].sum() - rows
    )


def nmi(truth: Any, communities: Any) -> float:
    """Return the normalised mutual information of the classes and the communities, from 0 to 1.

    The mutual information is divided by the arithmetic mean of the two entropies. For overlapping
    classes or communities, use `onmi`.
    """
    if _overlaps(classes := _membership(truth, "ground truth")):
        raise InputError("NMI needs at most one class per node. Use onmi.")
    return min(1.0, overlapping_nmi(classes, _partition(communities, "NMI")))


def ami(truth: Any, communities: Any) -> float:
    """Return the adjusted mutual information (Vinh et al., 2010), which is 0 for chance.

    Unlike NMI, it does not rise merely because there are many communities.
    """
    counts = _disjoint_contingency(truth, communities, "AMI")
    sizes = counts.class_sizes, counts.community_sizes, counts.shared.data
    own, other, joint = (entr(part / counts.total).sum() for part in sizes)
    chance = _expected_information(counts)
    most = (own + other) / 2 - chance
    return min(1.0, float((own + other - joint - chance) / most)) if most > 1e-9 else 1.0


def ari(truth: Any, communities: Any) -> float:
    """Return the adjusted Rand index (Hubert and Arabie, 1985), which is 0 for chance."""
    counts = _disjoint_contingency(truth, communities, "ARI")
    sizes = counts.class_sizes, counts.community_sizes, counts.shared.data
    own, other, shared = (part @ (part - 1) for part in sizes)
    return float(adjusted_rand(own, other, shared, counts.total))


def adjusted_rand(own: Any, other: Any, shared: Any, nodes: int) -> np.ndarray:
    """Return the index from the ordered pairs that each partition, and both, keep together."""
    chance = own * other / max(1, nodes * (nodes - 1))
    most = np.asarray((own + other) / 2 - chance)
    return np.divide(shared - chance, most, out=np.ones_like(most), where=most > 0)


def _disjoint_contingency(truth: Any, communities: Any, measure: str) -> Contingency:
    if _overlaps(classes := _membership(truth, "ground truth")):
        raise InputError(f"{measure} needs at most one class per node. Use onmi.")
    return contingency(classes, _partition(communities, measure))


def _expected_information(counts: Contingency) -> float:
    """Return the mean mutual information of random partitions with the same sizes.

    Groups of equal size are handled together, and overlaps far from the expected one are left
    out, so that the time does not grow with classes × communities × nodes.
    """
    total, information = counts.total, 0.0
    logs = gammaln(np.arange(total + 1) + 1)
    (sizes, times), (others, other_times) = (
        np.unique(part[part > 0].astype(np.int64), return_counts=True)
        for part in (counts.class_sizes, counts.community_sizes)
    )
    for size, count in zip(sizes, times, strict=True):
        means = size * others / total
        reach = 10 * np.sqrt(means) + 20
        least = np.maximum(size + others - total, (means - reach).clip(1)).astype(np.int64)
        lengths = np.minimum(np.minimum(size, others), means + reach).astype(np.int64) - least + 1
        own = np.repeat(np.arange(len(others)), lengths)
        both = np.arange(len(own)) + (least + lengths - np.cumsum(lengths))[own]
        other = others[own]
        # The overlap follows the hypergeometric distribution.
        odds = logs[size] + logs[other] + logs[total - size] + logs[total - other] - logs[total]
        odds -= logs[both] + logs[size - both] + logs[other - both]
        chances = np.exp(odds - logs[total - size - other + both])
        information += count * other_times[own] @ (chances * both * np.log(both / means[own]))
    return information / total


def overlapping_nmi(truth: Any, communities: Any) -> float:
    """Return the thesis's NMI (Gerald 2020, equation 4.10), to compare with the thesis's tables.

    A node counts once in each of its groups, while N remains the number of nodes. It equals `nmi`
    when nothing overlaps. Otherwise it can exceed 1 and it rewards tiny communities, so prefer
    `onmi`.
    """
    shared, class_sizes, sizes, total = contingency(truth, communities)
    expected = class_sizes[shared.row] * sizes[shared.col] / total
    information = xlogy(shared.data, shared.data / expected).sum()
    entropies = -sum(xlogy(part, part / total).sum() for part in (sizes, class_sizes))
    return float(max(0, 2 * information / entropies)) if entropies > 0 else 1.0


def _codes(communities: Any) -> tuple[np.ndarray, int]:
    """Number the communities of a partition, in whichever form it is given."""
    if np.ndim(communities) == 1:
        return _numbered(communities)
    if _overlaps(groups := _membership(communities, "communities")):
        raise InputError("Conductance and modularity need at most one community per node.")
    labels = np.full(groups.shape[0], -1)
    labels[entry_rows(groups)] = groups.indices
    return _numbered(labels)


class Volumes(NamedTuple):
    """Each community's inner weight (counted from both ends) and volume, and the total volume.

    A community's surplus is the weight of the arcs that leave its nodes, less that of those that
    enter them. `repelling` has the same sums for a signed graph's negative edges.
    """

    inner: np.ndarray
    volumes: np.ndarray
    surpluses: np.ndarray
    total: float
    repelling: "Volumes | None" = None

    @classmethod
    def of(cls, graph: Any, communities: Any) -> "Volumes":
        """Sum the weights of a `Graph` or an adjacency matrix."""
        if isinstance(graph, Graph):
            own = cls.of(graph.adjacency, communities)
            if graph.repulsion is None:
                return own
            return own._replace(repelling=cls.of(graph.repulsion, communities))
        arcs, (codes, count) = canonical(graph, np.float64, "adjacency matrix"), _codes(communities)
        if len(codes) != arcs.shape[0]:
            raise InputError(f"The graph has {arcs.shape[0]:,} nodes, not {len(codes):,}.")
        inner, leaving = inner_and_whole_degrees(arcs, codes)
        entering = arcs.T @ np.ones(len(codes))
        parts = inner, (leaving + entering) / 2, (leaving - entering) / 2
        inner, volumes, surpluses = (np.bincount(codes + 1, one, count + 1)[1:] for one in parts)
        return cls(inner, volumes, surpluses, leaving.sum())

    @property
    def conductances(self) -> np.ndarray:
        """Each community's cut, over its volume or that of the rest, whichever is smaller."""
        smaller = np.minimum(self.volumes, self.total - self.volumes)
        cuts = np.maximum(self.volumes - self.inner, 0)
        return np.divide(cuts, smaller, out=np.zeros_like(cuts), where=smaller > 1e-12 * self.total)

    @property
    def modularity(self) -> float:
        """The share of the weight inside communities, less what chance would put there."""
        chances = (self.volumes / self.total) ** 2 - (self.surpluses / self.total) ** 2
        own = float(np.sum(self.inner / self.total - chances))
        if (other := self.repelling) is None:
            return own
        return (own * self.total - other.modularity * other.total) / (self.total + other.total)


def inner_and_whole_degrees(adjacency: csr_array, labels: np.ndarray) -> np.ndarray:
    """Return two rows: the weight of each node's edges inside its community, and of them all."""
    degrees = np.empty((2, len(labels)))
    parts = (
        np.require(part, requirements="W")
        for part in (adjacency.indptr, adjacency.indices, adjacency.data)
    )
    bounds, columns, weights = parts
    _sum_degrees(bounds, columns, weights, labels.astype(np.int32), degrees)
    return degrees


@kernel
def _sum_degrees(
    bounds: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    for node, group in enumerate(labels):
        inner = whole = 0.0
        for link in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
            inner += weights[link] * (labels[np.uint64(columns[link])] == group)
            whole += weights[link]
        sums[0, node], sums[1, node] = inner, whole


def conductances(graph: Any, communities: Any) -> np.ndarray:
    """Return cut / min(volume, volume of the rest) for each community, in sorted order."""
    return Volumes.of(graph, communities).conductances


def conductance(graph: Any, communities: Any) -> float:
    """Return the mean conductance of the communities (Gerald 2020, equation 4.9).

    A community's conductance is the weight of the edges that leave it, divided by the sum of its
    nodes' degrees, or by that of all other nodes if that is less. Lower is better.
    """
    return float(conductances(graph, communities).mean())


def modularity(graph: Any, communities: Any) -> float:
    """Return the weighted modularity (Newman and Girvan, 2004)."""
    return Volumes.of(graph, communities).modularity


def onmi(truth: Any, communities: Any, *, nodes: Any = None) -> float:
    """Return the overlapping NMI of McDaid, Greene and Hurley (2011), over the larger entropy.

    Each argument is a `Truth`, a nodes × groups matrix, or one label per node. The value runs
    from 0 to 1, and differs from `nmi` even where nothing overlaps.

    A cover is scored on all nodes that have a class, so it gains nothing by leaving hard nodes out.
    If `communities` is one label per node, nodes labelled −1 are left out, as in `nmi`. Pass the
    mask `nodes` to choose the scored nodes yourself, whether or not they have a class or a
    community. Published figures usually score all nodes.

    Example:
        >>> cover = [[1, 0], [1, 0], [1, 1], [0, 1], [0, 1]]
        >>> round(onmi(cover, cover), 2), round(onmi(cover, [0, 0, 0, 1, 1]), 2)
        (1.0, 0.72)
    """
    is_cover = np.ndim(communities) != 1
    counts = contingency(truth, communities, nodes, keep_unassigned=is_cover)
    shared, class_sizes, sizes, total = counts
    larger = max(_entropies(part, total).sum() for part in (class_sizes, sizes))
    if larger == 0:
        return 1.0
    of_classes = _explained(shared, class_sizes, sizes, total)
    of_communities = _explained(shared.T, sizes, class_sizes, total)
    return min(1.0, float((of_classes + of_communities) / (2 * larger)))


def _entropies(sizes: np.ndarray, total: int) -> np.ndarray:
    """Return the entropy of being in each group or not."""
    return entr(sizes / total) + entr((total - sizes) / total)


def _information(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: int) -> np.ndarray:
    """Return the mutual information of pairs of groups, from their sizes and their overlaps."""
    agreeing = entr(both / total) + entr((total - first - second + both) / total)
    differing = entr((first - both) / total) + entr((second - both) / total)
    information = _entropies(first, total) + _entropies(second, total) - agreeing - differing
    # A group also has full information about its complement, which must not count as a match.
    return np.where(agreeing >= differing, information, 0)


def _explained(shared: coo_array, sizes: np.ndarray, others: np.ndarray, total: int) -> float:
    """Return H(X) − H(X | Y): the sum of each row's mutual information with its best column."""
    best = np.zeros(len(sizes))
    pairs = _information(shared.data, sizes[shared.row], others[shared.col], total)
    np.maximum.at(best, shared.row, pairs)
    # Two groups with no node in common count only if together they hold half of the nodes. So one
    # of them holds a quarter, and there are few such groups.
    by_row, by_column = shared.tocsr(), shared.T.tocsr()
    for row in np.flatnonzero(4 * sizes >= total):
        pairs = _information(by_row[row].toarray(), sizes[row], others, total)
        best[row] = max(best[row], pairs.max())
    for column in np.flatnonzero(4 * others >= total):
        pairs = _information(by_column[column].toarray(), sizes, others[column], total)
        best = np.maximum(best, pairs)
    return float(best.sum())
