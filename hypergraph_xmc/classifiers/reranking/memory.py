"""`Memory`: the training data that the re-ranker stores, which a private model aggregates."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.privacy import shared_sums, similar_groups
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.labels.centroids import label_centroids
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.sparse_products import heaviest_per_row

FEATURES_PER_CENTROID = 80


class Records(NamedTuple):
    """Training examples, or groups of them. A group's label values are shares of its members."""

    features: csr_array
    labels: csr_array
    ids: Names | None
    encodings: np.ndarray | None
    vectors: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Records":
        """Return some of the records, without their ids."""
        dense = (None if form is None else form[rows] for form in self[3:])
        return Records(self.features[rows], self.labels[rows], None, *dense)


class Memory(NamedTuple):
    """The stored records, with each label's truncated centroid and its number of examples."""

    records: Records
    centroids: csr_array
    counts: np.ndarray


def memorise(examples: Records, private: bool, random: Generator, pool: Pool) -> Memory:
    """Keep each example or, for a private model, only what small groups of them have in common."""
    features, labels = examples.features, examples.labels
    if not private:
        centroids = label_centroids(features, labels, pool, FEATURES_PER_CENTROID)
        return Memory(examples, centroids, frequencies(labels))
    centroids = unit_rows(shared_sums(csr_array(labels.T), features))
    members = similar_groups(features, labels, random, pool)
    means = csr_array(sparse.diags_array(1 / members.sum(axis=1)) @ members)
    dense = (None if form is None else means @ form for form in examples[3:])
    groups = Records(
        unit_rows(shared_sums(means, features)), shared_sums(means, labels), None, *dense
    )
    return Memory(groups, heaviest_per_row(centroids, FEATURES_PER_CENTROID), frequencies(labels))
