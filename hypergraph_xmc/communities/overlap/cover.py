"""Growing a partition into a cover, in which a node has several communities or none.

Several chains of stochastic EM fit the model in `overlap.model`, each starting from the partition.
A node is a member of a community if it is one in most of their samples.
"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.overlap import estimation
from hypergraph_xmc.communities.overlap.model import Nodes
from hypergraph_xmc.communities.overlap.redrawing import redraw
from hypergraph_xmc.communities.weights import most_telling
from hypergraph_xmc.data.matrices import canonical, entry_rows, with_values
from hypergraph_xmc.data.partitions import leaders
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import Network

_CHAINS, _BURN_IN, _SAMPLES = 4, 30, 30
_FIRST_EM_STEPS, _SWEEPS_BEFORE_LEARNING_COUNTS = 4, 4


def cover_of(network: Network, labels: np.ndarray, random: Generator, pool: Pool) -> csr_array:
    """Return a nodes × communities matrix with the posterior probability of each membership.

    The network must have no isolated node. Column c is the community that started as label c. If
    the fit dissolves that community, the column keeps its likeliest member, whose probability is
    then small.
    """
    # A further membership rests on only a few links, so one heavy link must not decide it.
    network = most_telling(network, labels)
    chains = pool.map(lambda own: _tally(network, labels, own), random.spawn(_CHAINS))
    tallies, absences = zip(*chains, strict=True)
    # The partition counts as one more sample, so that no row or column is without an entry.
    start = Nodes.at_home(network, labels).memberships()
    samples = _CHAINS * _SAMPLES + 1
    return decided(sum(tallies, start) / samples, np.sum(absences, axis=0) / samples)


def decided(chances: csr_array, chances_of_none: np.ndarray) -> csr_array:
    """Keep the memberships that are likelier than not, and leave no community empty.

    A node that probably has some community keeps its likeliest one, even if that is below ½.
    """
    is_kept = chances.data > 0.5
    is_kept[leaders(entry_rows(chances), chances.data)] |= chances_of_none < 0.5
    is_kept[leaders(chances.indices, chances.data)] = True
    return canonical(with_values(chances, chances.data * is_kept), np.float32, "cover")


def _tally(network: Network, labels: np.ndarray, random: Generator) -> tuple[csr_array, np.ndarray]:
    """Count how many samples of one chain have each membership, and leave each node without any."""
    tally, absences = csr_array((network.size, labels.max() + 1)), np.zeros(network.size)
    for nodes in islice(_chain(network, labels, random), _BURN_IN, _BURN_IN + _SAMPLES):
        tally += nodes.memberships()
        absences += nodes.counts == 0
    return tally, absences


def _chain(network: Network, labels: np.ndarray, random: Generator) -> Iterator[Nodes]:
    """Alternately fit the parameters and resample the memberships, yielding after each sweep."""
    nodes = Nodes.at_home(network, labels)
    rates = estimation.first_rates(network, nodes)
    for _ in range(_FIRST_EM_STEPS):
        rates = estimation.rates_of(nodes, estimation.credit_of(network, nodes, rates))
    for sweep in count():
        credit = estimation.credit_of(network, nodes, rates)
        rates = estimation.rates_of(nodes, credit)
        nodes.openness[:] = estimation.drawn_openness(nodes, rates, credit, random)
        prior = estimation.prior_of(network, nodes, rates)
        if sweep < _SWEEPS_BEFORE_LEARNING_COUNTS:
            prior = prior._replace(count_shares=estimation.FIRST_COUNT_SHARES)
        redraw(network, nodes, rates, prior, np.arange(network.size), random)
        yield nodes
