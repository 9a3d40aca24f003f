"""Giving communities to nodes that arrive after a fit, by their edges."""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.communities.consensus import adopted
from hypergraph_xmc.communities.network import Network
from hypergraph_xmc.communities.shares import held_by_edges, led_by
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.partitions import of_groups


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
