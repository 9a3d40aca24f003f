"""What a model may keep of its training records. `docs/privacy.md` says it for users.

One rule serves all three settings: a thing is kept only if enough records share it. This hides a
record from someone who reads the model. It is not differential privacy.
"""

from collections.abc import Set
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import entries_where, with_values
from hypergraph_xmc.data.names import is_plain_integer
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.features.counting import rows_with
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True)
class Privacy:
    """How many training records must share a thing for a model to keep it.

    Attributes:
        readable: For a term to be stored as text. A rarer one is stored as a one-way hash.
        term: For a term or a numeric feature to be kept at all.
        link: For a label to be kept, or a link between a label and a term or another label.
    """

    readable: int
    term: int
    link: int

    @staticmethod
    def of(*, keep_records: bool, private: bool = False) -> "Privacy":
        """Return the numbers that these settings stand for."""
        if keep_records and private:
            raise InputError("A private model keeps no records, so drop one of the two options.")
        return (
            Privacy(1, 1, 1) if keep_records else Privacy(3, 3, 2) if private else Privacy(3, 1, 1)
        )

    @property
    def keeps_records(self) -> bool:
        """Whether the records themselves may be kept, with their ids."""
        return self.readable == 1

    def admitted(
        self,
        content: Content,
        corpus: Corpus,
        columns: np.ndarray | None = None,
        labels: Set[str] = frozenset(),
    ) -> tuple[Content, Corpus, csr_array]:
        """Drop the rare labels and numeric features, unless they are known `columns` or `labels`.

        The third result has the corpus's new columns, but still holds the rare labels' examples.
        """
        if self.link == 1:
            return content, corpus, corpus.labels
        if corpus.n_examples < self.term:
            raise InputError(f"A private model learns from at least {self.term} examples at once.")
        if not isinstance(content, tuple):
            content = _common_columns(csr_array(content), columns, self.term)
        known, truth = (
            np.flatnonzero([label in labels for label in corpus.label_ids]),
            corpus.labels,
        )
        corpus = replace(corpus, labels=_common_columns(truth, known, self.link))
        if not corpus.labels.nnz:
            raise InputError(f"A private model needs a label with {self.link} examples or more.")
        if all(map(is_plain_integer, corpus.label_ids)) and corpus.label_ids[0] == "0":
            return content, corpus, truth
        # Listing a rare label would reveal that some example had it, and the order of the labels
        # would reveal which came first. So such labels are dropped, and the rest are sorted.
        is_public = rows_with(corpus.labels) > 0
        if corpus.vocabulary:
            is_public[corpus.vocabulary.wordings().labels] = True
        kept = sorted(np.flatnonzero(is_public).tolist(), key=corpus.label_ids.__getitem__)
        return content, corpus.with_labels(np.array(kept)), truth[:, kept]

    def check_terms(self, features: csr_array) -> None:
        """Refuse features with a rare term, which the analyser keeps if no term is common."""
        if rows_with(features).min() < self.term:
            raise InputError(f"A private model needs terms that {self.term} examples share.")

    def sums(self, groups: csr_array, rows: csr_array) -> csr_array:
        """Return the sum of each group's rows, in the columns that enough of those rows have."""
        sums = groups @ rows
        return sums if self.link == 1 else csr_array(sums * shared_by(groups, rows, self.link))


def _common_columns(matrix: csr_array, known: np.ndarray | None, fewest: int) -> csr_array:
    is_common = rows_with(matrix) >= fewest
    if known is not None:
        is_common[known[known < len(is_common)]] = True
    return entries_where(matrix, is_common[matrix.indices])


def shared_by(groups: csr_array, rows: csr_array, fewest: int) -> csr_array:
    """Mark the columns that at least `fewest` rows of a group have. `groups` is groups × rows."""
    counts = _ones(groups) @ _ones(rows)
    return _ones(entries_where(counts, counts.data >= fewest))


def _ones(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))
