"""Assigning communities to nodes that are added after a fit, using their edges."""

from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import gammaln

from hypergraph_xmc.communities.assignment import late_memberships
from hypergraph_xmc.communities.consensus import adopted
from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.communities.memberships import Memberships
from hypergraph_xmc.communities.shares import held_by_edges, led_by
from hypergraph_xmc.communities.time.changes import LEAST_SHARE, Plurality
from hypergraph_xmc.communities.time.following import followed
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.partitions import of_groups, one_hot
from hypergraph_xmc.partitioning.network import INNER, VOLUME, Network
from hypergraph_xmc.runtime.errors import warn

# What assigns a new node: its edges, its point, or both.
Placement = Literal["edges", "points", "both"]

_SCATTERED = 20


def with_arrivals(
    known: Memberships, graph: Graph, embedding: Embedding, placement: Placement
) -> tuple[Memberships, Network, np.ndarray]:
    """Assign the graph's last nodes, which `known` lacks.

    Also returns the network of all nodes that have a community, and for each new node a known one
    of its community, or −1.
    """
    first = len(known.labels)
    groups = np.pad(known.labels, (0, graph.n_nodes - first), constant_values=-1)
    placed = _fitting(graph, groups, embedding.placed & (np.arange(graph.n_nodes) >= first))
    labels, shares = groups[placed], known.shares[placed[:first]]
    count, hosts = shares.shape[0], np.full(graph.n_nodes - first, -1)
    linked = Linked.of(graph.subgraph(placed))
    network, adjacency = scaled_network(linked)[0], linked.adjacency
    if placed[first:].any():
        if placement == "edges":
            arrived = _arriving_shares(network, labels, shares)
        else:
            points, edges = embedding.points[placed], adjacency if placement == "both" else None
            arrived = csr_array(
                late_memberships(points, known.mixture, embedding.space, edges, labels)
            )
        shares = sparse.vstack([shares, arrived], format="csr")
        labels[count:] = arrived.argmax(axis=1)
        hosts[placed[first:]] = np.flatnonzero(placed)[_hosts_of(network, labels, count)]
    return Memberships.of_linked(placed, labels, shares, known.mixture), network, hosts


def _fitting(trained: Graph, groups: np.ndarray, has_arrived: np.ndarray) -> np.ndarray:
    """Tell which nodes have a community, or are new and fit into one. Warn of the others."""
    was_assigned = groups >= 0
    reached = was_assigned | has_arrived
    old, grown = trained.subgraph(was_assigned), trained.subgraph(reached)
    fitting = reached.copy()
    fitting[reached] = grown.linked
    fitting[fitting] = ~_misfits_of(Linked.of(old), Linked.of(grown), groups[fitting])
    if len(misfits := np.flatnonzero(reached & ~fitting)):
        warn(
            f"New nodes that fit none of the communities, such as "
            f"{trained.names[misfits[0]]!r}, get community −1: {len(misfits):,}. "
            "To let new communities form, update the model with the whole graph."
        )
    return fitting


def _misfits_of(old: Linked, grown: Linked, known: np.ndarray) -> np.ndarray:
    """Tell which new nodes, whose `known` label is −1, fit no existing community.

    Such a node either belongs to a separate group of new nodes, or has edges that look random.
    """
    is_new, network = known < 0, scaled_network(grown)[0]
    rows = np.where(is_new, -1, np.cumsum(~is_new) - 1)
    groups = followed(old, known[~is_new], grown, rows, np.random.default_rng(0), for_births=True)
    hosts = Plurality.of(groups, known)
    is_born = hosts.counts < LEAST_SHARE * np.mean(~is_new) * np.bincount(groups)
    labels = np.where(is_new, hosts.values[groups].clip(0), known)
    totals = scaled_network(old)[0].group_totals(known[~is_new])
    is_misfit = is_new & (is_born[groups] | _are_scattered(totals, network, labels))
    # Those that are linked to the known nodes only through misfits fit nowhere either.
    kept = np.flatnonzero(~is_misfit)
    is_misfit[kept] = adopted(network.adjacency[kept][:, kept], known[kept]) < 0
    return is_misfit


def _are_scattered(totals: np.ndarray, network: Network, labels: np.ndarray) -> np.ndarray:
    """Tell which nodes have edges that fit a random graph far better than their community."""
    # A pseudo-count for each kind of edge keeps the share of inner edges strictly between 0 and 1.
    usual = ((totals[:, INNER] + 1) / (totals[:, VOLUME] + 2))[labels]
    chance = (totals[:, VOLUME] / (totals[:, VOLUME].sum() + 1))[labels]
    inside = network.within(labels).adjacency.sum(axis=1)
    outside = network.totals[:, VOLUME] - inside
    odds = inside * np.log(usual / chance) + outside * np.log((1 - usual) / (1 - chance))
    return (usual > chance) & (odds < -np.log(_SCATTERED)) & ~_are_choosy(totals, network, labels)


def _are_choosy(totals: np.ndarray, network: Network, labels: np.ndarray) -> np.ndarray:
    """Tell which nodes favour some communities, as one on the border between two does.

    Their edges are likelier under a Dirichlet prior of strength 1 than in a random graph.
    """
    ties = csr_array(network.adjacency @ one_hot(labels, len(totals)).T)
    chance = ((totals[:, VOLUME] + 1) / (totals[:, VOLUME] + 1).sum())[ties.indices]
    odds = gammaln(ties.data + chance) - gammaln(chance) - ties.data * np.log(chance)
    return with_values(ties, odds).sum(axis=1) > gammaln(ties.sum(axis=1) + 1)


def _arriving_shares(network: Network, labels: np.ndarray, known: csr_array) -> csr_array:
    """Return the community probabilities of the new nodes, given those of the `known` nodes.

    The new nodes come last in the network, and their labels are −1.
    """
    first = known.shape[0]
    labels = adopted(network.adjacency, labels)
    held = held_by_edges(network, labels)[first:]
    # Combine the posterior from a new node's own edges with its known neighbours' probabilities.
    edges = network.adjacency[first:, :first]
    pulls = csr_array(edges @ known)
    inherited = with_values(pulls, pulls.data / np.repeat(edges.sum(axis=1), np.diff(pulls.indptr)))
    return led_by(held + inherited, labels[first:])


def _hosts_of(network: Network, labels: np.ndarray, first: int) -> np.ndarray:
    """Return a known node of the same community for each new node, that is, from `first` on.

    It is a nearest one if a path within the community leads to any.
    """
    known = np.arange(first)
    hosts = adopted(
        network.within(labels).adjacency,
        np.pad(known, (0, len(labels) - first), constant_values=-1),
    )
    return np.where(hosts >= 0, hosts, of_groups(known, labels[:first])[labels])[first:]
