"""`Memberships`: each node's community and probabilities, and a Gaussian for each community."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.assignment import posterior
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.overlap.cover import cover_of
from hypergraph_xmc.communities.shares import led_by, shares_of
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.partitions import of_groups, one_hot
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.points.expectation_maximisation import Mixture, mixture_of_groups
from hypergraph_xmc.runtime import progress

_FITTED_POINTS, _FITTED_PER_COMMUNITY = 30_000, 10


class Memberships(NamedTuple):
    """Communities of all nodes. They are numbered without gaps until `with_ids` renames them.

    Attributes:
        labels: Each node's community, or −1 for none.
        shares, cover: Nodes × communities: the probabilities, and any overlapping memberships.
        mixture: A component for each community, in order.
    """

    labels: np.ndarray
    shares: csr_array
    mixture: Mixture
    cover: csr_array | None = None

    @staticmethod
    def of_linked(
        linked: np.ndarray, labels: np.ndarray, shares: csr_array, mixture: Mixture
    ) -> "Memberships":
        """Give the nodes that are not `linked` no community."""
        of_all = np.full(len(linked), -1)
        of_all[linked] = labels
        return Memberships(of_all, _spread(shares, linked), mixture)

    def with_cover(self, network: Network, random: Generator, pool: Pool) -> "Memberships":
        """Let the communities overlap. The network has the nodes that have a community."""
        with progress.stage("finding overlap"):
            linked = self.labels >= 0
            cover = cover_of(network, self.labels[linked], random, pool)
        return self._replace(cover=_spread(cover, linked))

    def with_ids(self, ids: np.ndarray, count: int) -> "Memberships":
        """Give each community its id. Matrices get a column for each of the `count` ids so far."""
        columns = one_hot(ids, count).T.astype(np.float32)
        return Memberships(
            np.append(ids, -1)[self.labels],
            csr_array(self.shares @ columns).sorted_indices(),
            Mixture(*(rows[np.argsort(ids)] for rows in self.mixture)),
            None if self.cover is None else csr_array(self.cover @ columns).sorted_indices(),
        )


def by_edges(
    labels: np.ndarray,
    ladder: Ladder,
    rivals: Sequence[np.ndarray],
    embedding: Embedding,
    shared_sigma: bool,
    pool: Pool,
) -> Memberships:
    """Find the probabilities of a partition from the edges, its nearest rung and any `rivals`."""
    linked = labels >= 0
    # Rivals take the places of the rung's own partitions, except for the last, a reweighted one.
    rung = ladder.nearest_rung(labels[linked])[0]
    others = [*rivals, *(one.labels for one in rung[min(len(rivals), len(rung) - 1) :])]
    jobs = (
        partial(shares_of, ladder.ensemble.network, labels[linked], others, pool),
        partial(_mixture_of, embedding, linked, labels[linked], shared_sigma),
    )
    return Memberships.of_linked(linked, labels[linked], *pool.together(*jobs))


def by_mixture(
    labels: np.ndarray, components: np.ndarray, mixture: Mixture, embedding: Embedding
) -> Memberships:
    """Take the probabilities from the mixture whose `components` the partition renumbers."""
    linked = labels >= 0
    mixture = Mixture(*(rows[of_groups(components, labels[linked])] for rows in mixture))
    shares = csr_array(posterior(embedding.points[linked], mixture, embedding.space))
    return Memberships.of_linked(linked, labels[linked], led_by(shares, labels[linked]), mixture)


def _mixture_of(
    embedding: Embedding, linked: np.ndarray, labels: np.ndarray, shared_sigma: bool
) -> Mixture:
    count = labels.max() + 1
    # A large graph's Gaussians are fitted to a sample, which has a member of every community.
    step = 1 + len(labels) // max(_FITTED_POINTS, _FITTED_PER_COMMUNITY * count)
    sample = np.union1d(np.arange(0, len(labels), step), of_groups(np.arange(len(labels)), labels))
    points = embedding.points[np.flatnonzero(linked)[sample]]
    groups = one_hot(labels[sample], count)
    pooling = np.inf if shared_sigma else 1.0
    space = embedding.space
    mixture = mixture_of_groups(points, groups, space, pooling=pooling, steps=5)
    return mixture._replace(weights=np.bincount(labels) / len(labels))


def _spread(rows: csr_array, linked: np.ndarray) -> csr_array:
    """Insert empty rows for the nodes that are not linked."""
    bounds = rows.indptr[np.append(0, np.cumsum(linked))]
    return csr_array((rows.data, rows.indices, bounds), (len(linked), rows.shape[1]))
