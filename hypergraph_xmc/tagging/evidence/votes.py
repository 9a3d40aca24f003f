"""Votes for labels: by the example's terms or, where records are kept, by the nearest of those."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.matrices import entry_rows, with_rows_at, with_width
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, matrix, maybe, stored, texts
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.search.sparse_products import best_products, heaviest_per_row
from hypergraph_xmc.tagging.evidence.source import Features, Proposal, as_rows, products_at

_PROPOSED = 24
_LABELS_PER_TERM = 48
_NEIGHBOURS, _RECORDS_PER_TERM = 30, 250


class _Tables(NamedTuple):
    """The shares of `TermVotes`, and for each share its centroid's value and its log-lift."""

    shares: Rows
    centroids: np.ndarray
    lifts: np.ndarray


@stored(
    "term-votes",
    shares=matrix("features", "labels"),
    masses=floats("features"),
    priors=floats("labels"),
)
@dataclass(frozen=True, eq=False)
class TermVotes:
    """How each term's weight in training was spread over the labels. It holds no record.

    Attributes:
        shares: Terms × labels: the share of a term's mass that the examples of a label hold, for
            the labels that hold most. It estimates P(label | term).
        masses: Each term's total weight, and that of one more example, which shrinks the shares of
            rare terms.
        priors: The share of the examples that have each label.
    """

    shares: csr_array
    masses: np.ndarray
    priors: np.ndarray

    prior = (0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0)

    @classmethod
    def of(cls, features: csr_array, labels: csr_array, privacy: Privacy, pool: Pool) -> Self:
        """Count some examples."""
        terms = csr_array(features.T)

        def summed(part: slice) -> csr_array:
            return heaviest_per_row(privacy.sums(terms[part], labels), _LABELS_PER_TERM)

        # Each product clears a buffer as long as the labels, so many labels need large batches.
        parts = batches(terms.shape[0], 1, max(1024, labels.shape[1] // 64))
        sums = sparse.vstack(pool.map(summed, parts), format="csr")
        masses = abs(terms).sum(axis=1) * (1 + 1 / np.diff(terms.indptr).clip(1))
        return cls._of_sums(sums, masses, labels.sum(axis=0) / max(1, labels.shape[0]))

    @classmethod
    def _of_sums(cls, sums: csr_array, masses: np.ndarray, priors: np.ndarray) -> Self:
        shares = sparse.diags_array(1 / masses.clip(1e-30), dtype=np.float32) @ sums
        return cls(csr_array(shares), masses.astype(np.float32), priors.astype(np.float32))

    def extended(self, batch: Self, places: np.ndarray, priors: np.ndarray) -> Self:
        """Add a batch's counts. `places` are the rows that the known terms have among its own."""
        known = sparse.diags_array(self.masses) @ with_width(self.shares, len(priors))
        sums = sparse.diags_array(batch.masses) @ batch.shares
        sums += with_rows_at(known, places, len(batch.masses))
        masses = batch.masses + np.bincount(places, self.masses, len(batch.masses))
        return self._of_sums(heaviest_per_row(csr_array(sums), _LABELS_PER_TERM), masses, priors)

    @cached_property
    def _tables(self) -> _Tables:
        shares, labels = self.shares.data, self.shares.indices
        sums = shares * self.masses[entry_rows(self.shares)]
        lengths = np.sqrt(np.bincount(labels, sums**2)).clip(1e-30)
        lifts = np.sign(shares) * np.log1p(np.abs(shares) / self.priors[labels].clip(1e-9))
        return _Tables(
            rows_of(self.shares), (sums / lengths[labels]).astype("f4"), lifts.astype("f4")
        )

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Propose the labels that the example's weightiest terms point to."""
        queries, tables, width = examples.rows, self._tables, len(self.priors)
        squared = queries._replace(values=queries.values * np.abs(queries.values))

        def features(candidates: np.ndarray) -> Features:
            votes = np.zeros((len(candidates), candidates.shape[1] + 1, 4), np.float32)
            _count(tables, queries, candidates, np.zeros(width, np.uint32), votes)
            votes = np.moveaxis(votes[:, 1:].clip(0), 2, 0)
            return [
                votes[0],
                *np.sqrt(votes[1:]),
                *votes / (votes.max(axis=2, keepdims=True) + 1e-6),
            ]

        return Proposal(best_products(squared, tables.shares, width, _PROPOSED)[0], features)


@kernel
def _count(
    tables: _Tables, queries: Rows, candidates: np.ndarray, places: np.ndarray, votes: np.ndarray
) -> None:
    """Add up four kinds of vote for each candidate. Place 0 takes those for all other labels.

    They are the mean share, the shares that are nearly sure, the cosine with the label's centroid,
    and the log-lift over the label's prior, as in naive Bayes.
    """
    shares = tables.shares
    for row in range(len(candidates)):
        for place, label in enumerate(candidates[row]):
            places[label] = place + 1
        for entry in range(queries.bounds[row], queries.bounds[row + 1]):
            term, weight = queries.columns[entry], queries.values[entry]
            for at in range(shares.bounds[term], shares.bounds[term + 1]):
                own, share = votes[row, places[shares.columns[at]]], shares.values[at]
                own[0] += weight * abs(weight) * share
                own[1] += weight * share * share * share
                own[2] += weight * tables.centroids[at]
                own[3] += weight * tables.lifts[at]
        for label in candidates[row]:
            places[label] = 0


@stored(
    "record-votes",
    postings=matrix("features", "records"),
    labels=matrix("records", "labels"),
    ids=maybe(texts("records")),
)
@dataclass(frozen=True, eq=False)
class RecordVotes:
    """The training records, indexed for nearest neighbours.

    Attributes:
        postings: Terms × records: the records in which each term weighs most.
        labels: Records × labels.
        ids: The records' own ids or openings, if they had any.
    """

    postings: csr_array
    labels: csr_array
    ids: Names | None

    prior = (0.0,)

    @classmethod
    def of(cls, features: csr_array, labels: csr_array, ids: Names | None) -> Self:
        """Index some records."""
        return cls(heaviest_per_row(csr_array(features.T), _RECORDS_PER_TERM), labels, ids)

    def extended(self, batch: Self, places: np.ndarray) -> Self:
        """Add a batch's records. `places` are the rows that the known terms have among its own."""
        known = with_rows_at(self.postings, places, batch.postings.shape[0])
        postings = heaviest_per_row(
            sparse.hstack([known, batch.postings], "csr"), _RECORDS_PER_TERM
        )
        labels = sparse.vstack(
            [with_width(self.labels, batch.labels.shape[1]), batch.labels], "csr"
        )
        numbers, count = tuple(map(str, range(labels.shape[0]))), self.labels.shape[0]
        ids = (self.ids or numbers[:count]) + (batch.ids or numbers[count:])
        return type(self)(postings, labels, ids if self.ids or batch.ids else None)

    def id_of(self, record: int) -> str:
        """Return a record's own id, or else its row in training."""
        return self.ids[record] if self.ids else str(record)

    @cached_property
    def _tables(self) -> tuple[Rows, Rows]:
        return rows_of(self.postings), rows_of(self.labels)

    def neighbours(self, queries: Rows) -> Best:
        """Return each query's nearest records, and their cosines."""
        return best_products(queries, self._tables[0], self.labels.shape[0], _NEIGHBOURS)

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Propose the labels that the nearest records have most."""
        records, cosines = self.neighbours(examples.rows)
        weights, labels, width = cosines.clip(0) ** 3, self._tables[1], self.labels.shape[1]
        votes, totals = as_rows(records, weights), weights.sum(axis=1, keepdims=True, dtype=float)

        def features(candidates: np.ndarray) -> Features:
            return [products_at(votes, labels, width, candidates) / (totals + 1e-30)]

        return Proposal(best_products(votes, labels, width, _PROPOSED)[0], features)
