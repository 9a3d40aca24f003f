"""Clues on a forest's candidates from label centroids and from the nearest training examples.

The tree node of a rare label has too few examples to be reliable, whereas centroids and nearest
neighbours are informative from a label's first example.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.reranking.memory import FEATURES_PER_CENTROID, Memory
from hypergraph_xmc.classifiers.reranking.testimony import as_rows
from hypergraph_xmc.data.matrices import with_columns_at, with_width
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.persistence.schema import integers, matrix, maybe, optional, stored, texts
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.search.sparse_products import best_products, heaviest_per_row

_NEIGHBOURS, _SUGGESTED = 30, 24
_EXAMPLES_PER_FEATURE = 250
# The typical cosine between two examples of a label. It is used to estimate the length of their
# sum.
_LIKENESS = 0.1
CLUES = 12


class _Tables(NamedTuple):
    centroids: Rows
    labels: Rows
    log_counts: np.ndarray


@stored(
    "reranking-evidence",
    centroids=matrix("labels", "features"),
    postings=matrix("features", "examples"),
    labels=matrix("examples", "labels"),
    counts=optional(maybe(integers("labels"))),
    ids=optional(maybe(texts("examples"))),
)
@dataclass(frozen=True, eq=False)
class Evidence:
    """An index of the training set, for centroid and nearest-neighbour clues.

    Attributes:
        centroids: Labels × features: the heaviest features of each label's mean example.
        postings: Features × examples: the examples in which each feature weighs most.
        labels: Examples × labels.
        counts: The number of examples of each label. It exceeds the column sum of `labels` in a
            private model, whose rows are groups of examples.
        ids: The examples' own ids, if they had any.
    """

    centroids: csr_array
    postings: csr_array
    labels: csr_array
    counts: np.ndarray | None = None
    ids: Names | None = None

    @classmethod
    def of(cls, memory: Memory) -> Self:
        """Index some records."""
        features, labels, ids, *_ = memory.records
        postings = heaviest_per_row(csr_array(features.T), _EXAMPLES_PER_FEATURE)
        return cls(memory.centroids, postings, labels, memory.counts, ids)

    def with_features_at(self, places: np.ndarray, width: int) -> Self:
        """Renumber the features to the ascending columns `places`, out of `width` columns."""
        examples = with_columns_at(csr_array(self.postings.T), places, width)
        centroids = with_columns_at(self.centroids, places, width)
        return replace(self, centroids=centroids, postings=csr_array(examples.T))

    def extended(self, memory: Memory) -> Self:
        """Add more records, which may have further labels."""
        features, labels, ids, *_ = memory.records
        known, width = self.labels.shape[0], labels.shape[1]
        old, new = np.pad(self._counts, (0, width - len(self._counts))), memory.counts
        centroids = with_width(csr_array(self.centroids.T), width).T
        sums = _shares(old, old + new) @ centroids + _shares(new, old + new) @ memory.centroids
        centroids = heaviest_per_row(csr_array(sums), FEATURES_PER_CENTROID)
        postings = sparse.hstack([self.postings, csr_array(features.T)], "csr")
        labels = sparse.vstack([with_width(self.labels, width), labels], "csr")
        if ids or self.ids:
            numbers = tuple(map(str, range(labels.shape[0])))
            ids = (self.ids or numbers[:known]) + (ids or numbers[known:])
        postings = heaviest_per_row(postings, _EXAMPLES_PER_FEATURE)
        return type(self)(centroids, postings, labels, old + new, ids)

    @property
    def _counts(self) -> np.ndarray:
        return frequencies(self.labels) if self.counts is None else self.counts

    def id_of(self, example: int) -> str:
        """Return an example's own id, or else its row in training."""
        return self.ids[example] if self.ids else str(example)

    @cached_property
    def _tables(self) -> tuple[Rows, _Tables]:
        tables = _Tables(rows_of(self.centroids), rows_of(self.labels), np.log1p(self._counts))
        return rows_of(self.postings), tables

    def neighbours(self, queries: Rows) -> Best:
        """Return each query's nearest training examples, and their cosines."""
        return best_products(queries, self._tables[0], self.labels.shape[0], _NEIGHBOURS)

    def voted_for(self, neighbours: Best) -> np.ndarray:
        """Return the labels that the nearest examples have most."""
        votes = as_rows(neighbours[0], neighbours[1].clip(0) ** 3)
        return best_products(votes, self._tables[1].labels, self.labels.shape[1], _SUGGESTED)[0]

    def clues(
        self, queries: Rows, candidates: np.ndarray, scores: np.ndarray, neighbours: Best
    ) -> np.ndarray:
        """Return examples × candidates × clues."""
        tables = self._tables[1]
        clues = np.empty((*candidates.shape, CLUES))
        query, votes = (np.zeros(size, np.float32) for size in self.centroids.shape[::-1])
        _gather_clues(tables, queries, *neighbours, candidates, scores, query, votes, clues)
        return clues


def _shares(part: np.ndarray, whole: np.ndarray) -> sparse.dia_array:
    """Estimate, per label, the length of the sum of `part` examples relative to that of `whole`."""
    own, total = (counts * (1 + _LIKENESS * (counts - 1)) for counts in (part, whole.clip(1)))
    return sparse.diags_array(np.sqrt(own / total), dtype=np.float32)


@inline
def _cosine(centroids: Rows, label: int, query: np.ndarray) -> float:
    even = odd = np.float32(0)
    for entry in range(centroids.bounds[label], centroids.bounds[label + 1]):
        even, odd = odd, even + centroids.values[entry] * query[centroids.columns[entry]]
    return max(0.0, np.float64(even + odd))


@inline
def _count_votes(
    labels: Rows, neighbours: np.ndarray, cosines: np.ndarray, votes: np.ndarray
) -> float:
    total = 1e-30
    for place, example in enumerate(neighbours):
        if cosines[place] > 0:
            total += cosines[place] ** 3
            for entry in range(labels.bounds[example], labels.bounds[example + 1]):
                votes[labels.columns[entry]] += labels.values[entry] * cosines[place] ** 3
    return total


@inline
def _clear_votes(labels: Rows, neighbours: np.ndarray, votes: np.ndarray) -> None:
    for example in neighbours:
        if example != heap.NOTHING:
            for label in labels.columns[labels.bounds[example] : labels.bounds[example + 1]]:
                votes[label] = 0


@kernel
def _gather_clues(
    tables: _Tables,
    queries: Rows,
    neighbours: np.ndarray,
    cosines: np.ndarray,
    candidates: np.ndarray,
    scores: np.ndarray,
    query: np.ndarray,
    votes: np.ndarray,
    clues: np.ndarray,
) -> None:
    for row in range(len(clues)):
        entries = range(queries.bounds[row], queries.bounds[row + 1])
        best_cosine = 0.0
        for entry in entries:
            query[queries.columns[entry]] = queries.values[entry]
        all_votes = _count_votes(tables.labels, neighbours[row], cosines[row], votes)
        for place, label in enumerate(candidates[row]):
            clue, log_count = clues[row, place], tables.log_counts[label]
            score, log_score = scores[row, place], math.log(scores[row, place] + 1e-9)
            cosine = _cosine(tables.centroids, label, query)
            vote = votes[label] / all_votes
            clue[0], clue[1], clue[2] = score, log_score, log_score * log_count
            clue[3], clue[4], clue[5] = cosine, math.sqrt(cosine), cosine * log_count
            clue[6], clue[7], clue[8] = vote, math.sqrt(vote), log_count
            # With log(score), this gives the log-odds, which separate near-certain labels from
            # merely likely ones.
            clue[9] = math.log(max(1 - score, 1e-3))
            best_cosine = max(best_cosine, cosine)
        for clue in clues[row]:
            clue[10], clue[11] = clues[row, 0, 1], best_cosine
        _clear_votes(tables.labels, neighbours[row], votes)
        for entry in entries:
            query[queries.columns[entry]] = 0
