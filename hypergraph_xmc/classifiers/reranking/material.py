"""`Material`: the training examples and all that is known of their labels, to form a panel from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.privacy import FEWEST_SHARING
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.reranking.evidence import Evidence
from hypergraph_xmc.classifiers.reranking.meanings import Meanings
from hypergraph_xmc.classifiers.reranking.memory import Records, memorise
from hypergraph_xmc.classifiers.reranking.mentions import Mentions
from hypergraph_xmc.classifiers.reranking.panel import Panel
from hypergraph_xmc.classifiers.reranking.relations import Relations
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import entries_where
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool

# The judge must see this share of right labels that have no example, to learn how to find such.
_UNSEEN_SHARE = 0.04


class Lesson(NamedTuple):
    """Witnesses who have not seen some examples, and who have forgotten some labels."""

    evidence: Evidence
    panel: Panel
    forgotten: np.ndarray


@dataclass(frozen=True)
class Material:
    """What a panel learns from.

    Attributes:
        records, texts: The training examples.
        wordings: The names to look for in texts, if any.
        names: The encoded name of each label, if any.
        parents, embedding: The vocabulary's links to parents, and the labels' points, if any.
        is_related: Whether to relate the labels at all.
        is_private: Whether the witnesses may keep only what examples have in common.
        whole_labels: The examples' labels, if the records of a private model lack the rare ones.
    """

    records: Records
    texts: tuple[str, ...] | None
    wordings: Wordings | None
    names: np.ndarray | None
    parents: csr_array | None
    embedding: Embedding | None
    is_related: bool
    is_private: bool
    whole_labels: csr_array | None = None

    @property
    def truth(self) -> csr_array:
        """Which labels are right for each example. Only the judge learns from this."""
        return self.records.labels if self.whole_labels is None else self.whole_labels

    def examples(self, rows: np.ndarray) -> Examples:
        """Return some of the examples, to ask the witnesses about."""
        records, texts = self.records.take(rows), self.texts and self._texts(rows)
        return Examples(rows_of(records.features), texts, records.encodings, records.vectors)

    def _texts(self, rows: np.ndarray) -> tuple[str, ...]:
        return tuple(self.texts[row] for row in rows) if self.texts else ()

    def mentions(
        self, rows: np.ndarray, pool: Pool, earlier: Mentions | None = None
    ) -> Mentions | None:
        """Count the mentions in some rows, on top of any `earlier` ones."""
        if not (self.wordings and self.texts):
            return None
        labels, fewest = self.records.labels, FEWEST_SHARING if self.is_private else 0
        mentions = earlier or Mentions.of(self.wordings, self.texts, labels.shape[1], fewest)
        return mentions.counting(self._texts(rows), labels[rows], pool).without_rare(fewest)

    def witnesses(
        self, records: Records, mentions: Mentions | None, random: Generator, pool: Pool
    ) -> tuple[Evidence, Panel]:
        """Return the witnesses who know these records."""
        memory = memorise(records, self.is_private, random, pool)
        labels, forms = memory.records.labels, {"encodings": self.names, "vectors": None}
        meanings = {
            form: Meanings.of(form, vectors, labels, names)
            for form, names in forms.items()
            if (vectors := getattr(memory.records, form)) is not None
        }
        return Evidence.of(memory), Panel(self.relations(labels, pool), mentions, **meanings)

    def relations(self, labels: csr_array, pool: Pool) -> Relations | None:
        """Relate the labels of some records, if that is wanted."""
        return Relations.of(labels, self.parents, self.embedding, pool) if self.is_related else None

    def lesson(
        self, is_hidden: np.ndarray, mentions: Mentions | None, random: Generator, pool: Pool
    ) -> Lesson:
        """Return the witnesses that the judge learns from, on the hidden examples."""
        shown = self.records.take(np.flatnonzero(~is_hidden))
        forgotten = np.zeros(shown.labels.shape[1], bool)
        if mentions:
            counts = frequencies(shown.labels), frequencies(self.truth[is_hidden])
            forgotten = _to_forget(*counts, random)
            mentions = mentions.forgetting(forgotten)
        labels = entries_where(shown.labels, ~forgotten[shown.labels.indices])
        witnesses = self.witnesses(shown._replace(labels=labels), mentions, random, pool)
        return Lesson(*witnesses, forgotten)


def _to_forget(shown: np.ndarray, hidden: np.ndarray, random: Generator) -> np.ndarray:
    """Pick labels, rare ones first, to stand for those without an example if these are few."""
    forgotten = np.zeros(len(shown), bool)
    # A corpus in which every label has an example has no such label to find.
    if np.all(shown + hidden > 0):
        return forgotten
    order = np.argsort(shown * random.uniform(0.5, 1.5, len(shown)), kind="stable")
    uses = np.cumsum(hidden[order]) - hidden[order]
    forgotten[order[uses < _UNSEEN_SHARE * hidden.sum()]] = True
    return forgotten & (shown > 0)
