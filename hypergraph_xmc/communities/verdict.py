"""The verdict on a graph: whether it has communities beyond chance, or is a continuum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.ensemble import Partition
from hypergraph_xmc.communities.ladder import WORTHY, Candidate, Ladder
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition
from hypergraph_xmc.partitioning.significance import SIGNIFICANCE, p_value_of

# Edges are judged by a sample of this many.
_SAMPLED_LINKS = 5000
# The three signs of a continuum. Its borders recur under reweighting less often than this: at the
# best scale, and on average over the scales. Single clouds of points average 0.35 to 0.5, and
# clustered points 0.55 or more.
_RECURRING_AT_BEST, _RECURRING = 0.75, 0.55
# It has no fringe: nine nodes in ten have this share of the mean degree. Real networks have less.
_EVEN = 0.5
# And edges between its communities are local. Either they arrange the communities with this
# modularity, or they close this many times the triangles that chance would.
_ARRANGED, _CLOSED = 0.2, 1.25
# Borders between continua are real if they recur this often, unless so low a modularity shows that
# they only cut specks off one large part.
_CERTAIN, _SPECKS = 0.9, 0.02


class Verdict(NamedTuple):
    """The chance that a random graph divides as well, and whether any borders are arbitrary."""

    p_value: float
    continuum: bool = False

    @property
    def significant(self) -> bool:
        """Whether the graph has structure beyond chance."""
        return self.p_value < SIGNIFICANCE


def verdict_of(ladder: Ladder, random: Generator, pool: Pool) -> Verdict:
    """Test a graph against random ones of its own kind."""
    p_value = p_value_of(ladder.ensemble.linked, ladder.shortest.partition.labels, random, pool)
    return Verdict(p_value, Verdict(p_value).significant and _is_continuum(ladder, random))


def has_clear_borders(ladder: Ladder, labels: np.ndarray) -> bool:
    """Tell whether a partition's borders survive reweighting, and part more than a few specks."""
    is_weighty = PlantedPartition.of(ladder.ensemble.network, labels).modularity >= _SPECKS
    rung = ladder.nearest_rung(labels)[0]
    return is_weighty and _recurrence(ladder, labels, rung[len(rung) // 2 :]) >= _CERTAIN


def _recurrence(ladder: Ladder, labels: np.ndarray, others: Sequence[Partition]) -> float:
    """Return the share of a partition's cut that some others cut too, beyond chance."""
    rows, columns, weights = _sampled_links(ladder.ensemble.network.adjacency)
    cut = labels[rows] != labels[columns]
    shares = np.mean([other.at(rows) != other.at(columns) for other in others], axis=0)
    if not cut.any() or shares.min() == 1:
        return 1.0
    chance = np.average(shares, weights=weights)
    return float((np.average(shares[cut], weights=weights[cut]) - chance) / (1 - chance))


def _is_continuum(ladder: Ladder, random: Generator) -> bool:
    """Tell whether the nodes fill a space evenly, so that one border is as good as the next."""
    network, components = ladder.ensemble[:2]
    degrees = np.diff(network.adjacency.indptr)
    # Only candidates that add much to the components' modularity tell of the large ones' inside.
    middle = (
        PlantedPartition.of(network, components).modularity
        + max(one.fit.modularity for one in ladder.candidates)
    ) / 2
    divided = [
        one for one in ladder.ranked if one.fit.modularity > middle and not one.is_from_points
    ]
    if not divided or np.quantile(degrees, 0.1) < _EVEN * degrees.mean():
        return False
    # Certain borders on other rungs may be the gaps between continua.
    found = np.array([*_recurrences(ladder, divided)])
    if found[0] >= _RECURRING_AT_BEST or found[found < _CERTAIN].mean() >= _RECURRING:
        return False
    finest = ladder.candidates[0].partition.labels
    between = Network.of_links(network.contracted(finest).links)
    if not len(between.links.values):
        return False
    groups = louvain(between, Objective.modularity(between), random)
    is_arranged = PlantedPartition.of(between, groups).modularity >= _ARRANGED
    return is_arranged or _closes_triangles(network.adjacency, divided[0].partition.labels)


def _recurrences(ladder: Ladder, candidates: list[Candidate]) -> Iterator[float]:
    """Yield how well the borders survive reweighting, on the rungs of the weighty candidates."""
    least = WORTHY * max(one.weight for one in candidates)
    worthy = (one for one in candidates if one is candidates[0] or one.weight >= least)
    for rung in (ladder.rungs[at] for at in dict.fromkeys(one.rung for one in worthy)):
        plain, others = rung[: len(rung) // 2], rung[len(rung) // 2 :]
        yield float(np.mean([_recurrence(ladder, one.labels, others) for one in plain]))


def _closes_triangles(adjacency: csr_array, labels: np.ndarray) -> bool:
    rows, columns, _ = _sampled_links(adjacency)
    is_cut, degrees = labels[rows] != labels[columns], np.diff(adjacency.indptr).astype(float)
    rows, columns = rows[is_cut], columns[is_cut]
    shared = (adjacency[rows] * adjacency[columns]).nnz
    chance = (degrees[rows] - 1) @ (degrees[columns] - 1) * (degrees @ degrees) / degrees.sum() ** 2
    # Three standard deviations keep a few triangles in a sparse graph from counting.
    return bool(shared > _CLOSED * chance + 3 * np.sqrt(chance + 1))


def _sampled_links(adjacency: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = min(adjacency.nnz, _SAMPLED_LINKS)
    links = np.random.default_rng(0).choice(adjacency.nnz, size, replace=False)
    rows = np.searchsorted(adjacency.indptr, links, side="right") - 1
    return rows, adjacency.indices[links], adjacency.data[links]
