"""Giving communities to nodes that arrive after a fit, by their edges."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.consensus import adopted
from hypergraph_xmc.communities.following import Scale, State, with_newcomers
from hypergraph_xmc.communities.shares import held_by_edges, led_by
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.partitioning.network import INNER, VOLUME, Network

_SCATTERED = 20


def misfits_of(old: State, grown: State) -> np.ndarray:
    """Tell which new nodes fit nowhere: they stand apart together, or their edges are scattered."""
    labels = with_newcomers(grown, Scale.of(old), np.random.default_rng(0))
    is_misfit = (labels < 0) | (labels > old.labels.max())
    is_misfit |= (grown.labels < 0) & _are_scattered(
        old, grown.network, labels.clip(0, old.labels.max())
    )
    # Those that are linked to the known nodes only through misfits fit nowhere either.
    kept = np.flatnonzero(~is_misfit)
    is_misfit[kept] = adopted(grown.network.adjacency[kept][:, kept], grown.labels[kept]) < 0
    return is_misfit


def _are_scattered(old: State, network: Network, labels: np.ndarray) -> np.ndarray:
    """Tell whose edges are far likelier to be random than to be those of a member."""
    totals = old.network.group_totals(old.labels)
    # One made-up edge of each kind keeps a member's share of inner edges between 0 and 1.
    usual = ((totals[:, INNER] + 1) / (totals[:, VOLUME] + 2))[labels]
    chance = (totals[:, VOLUME] / (totals[:, VOLUME].sum() + 1))[labels]
    inside = network.within(labels).adjacency.sum(axis=1)
    outside = network.totals[:, VOLUME] - inside
    odds = inside * np.log(usual / chance) + outside * np.log((1 - usual) / (1 - chance))
    return (usual > chance) & (odds < -np.log(_SCATTERED))


def arriving_shares(network: Network, labels: np.ndarray, known: csr_array) -> csr_array:
    """Return the shares of the last nodes, whose labels are −1, given the `known` nodes' shares."""
    first = known.shape[0]
    labels = adopted(network.adjacency, labels)
    held = held_by_edges(network, labels)[first:]
    # A new node is as much in doubt as its edges are, and as its known neighbours are.
    edges = network.adjacency[first:, :first]
    pulls = csr_array(edges @ known)
    inherited = with_values(pulls, pulls.data / np.repeat(edges.sum(axis=1), np.diff(pulls.indptr)))
    return led_by(held + inherited, labels[first:])


def hosts_of(network: Network, labels: np.ndarray, first: int) -> np.ndarray:
    """Return for each node from `first` on a known node of its community, the nearest if any."""
    known = np.arange(first)
    hosts = adopted(
        network.within(labels).adjacency,
        np.pad(known, (0, len(labels) - first), constant_values=-1),
    )
    return np.where(hosts >= 0, hosts, of_groups(known, labels[:first])[labels])[first:]
