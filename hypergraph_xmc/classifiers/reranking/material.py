"""`Material`: the training examples and all that is known of their labels, to form a panel from."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.reranking.evidence import Evidence
from hypergraph_xmc.classifiers.reranking.meanings import Meanings
from hypergraph_xmc.classifiers.reranking.mentions import Mentions
from hypergraph_xmc.classifiers.reranking.panel import Panel
from hypergraph_xmc.classifiers.reranking.relations import Relations
from hypergraph_xmc.classifiers.reranking.testimony import Examples
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.vocabulary import Vocabulary, Wordings
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool

_WORDS = re.compile(r"(?!\w+://|urn:).*[^\W\d_]")
# The judge must see this share of right labels that have no example, to learn how to find such.
_UNSEEN_SHARE = 0.04


def wordings_of(corpus: Corpus) -> Wordings | None:
    """Return what texts may call the labels. Without a vocabulary, words are their own names."""
    if corpus.vocabulary and (given := corpus.vocabulary.wordings()).texts:
        return given
    own = tuple(name if _WORDS.match(name) else "" for name in corpus.label_names)
    return Vocabulary(corpus.label_ids, {"": own}).wordings() if any(own) else None


def first_names(wordings: Wordings, n_labels: int) -> tuple[str, ...]:
    """Return each label's first name as words for an encoder to read, or "" if it has none."""
    first = dict(zip(wordings.labels[::-1].tolist(), wordings.texts[::-1], strict=True))
    return tuple(re.sub(r"[-_]+", " ", first.get(label, "")) for label in range(n_labels))


class Lesson(NamedTuple):
    """Witnesses who have not seen some examples, and who have forgotten some labels."""

    evidence: Evidence
    panel: Panel
    forgotten: np.ndarray


@dataclass(frozen=True)
class Material:
    """What a panel learns from.

    Attributes:
        examples, features, labels, ids: The training examples.
        wordings: The names to look for in texts, if any.
        names: The encoded name of each label, if any.
        parents, embedding: The vocabulary's links to parents, and the labels' points, if any.
        is_related: Whether to relate the labels at all.
    """

    examples: Examples
    features: csr_array
    labels: csr_array
    ids: Names | None
    wordings: Wordings | None
    names: np.ndarray | None
    parents: csr_array | None
    embedding: Embedding | None
    is_related: bool

    def mentions(
        self, rows: np.ndarray, pool: Pool, earlier: Mentions | None = None
    ) -> Mentions | None:
        """Count the mentions in some rows, on top of any `earlier` ones."""
        if not (self.wordings and (texts := self.examples.texts)):
            return None
        mentions = earlier or Mentions.of(self.wordings, texts, self.labels.shape[1])
        return mentions.counting(tuple(texts[row] for row in rows), self.labels[rows], pool)

    def panel(
        self, rows: np.ndarray | slice, labels: csr_array, mentions: Mentions | None, pool: Pool
    ) -> Panel:
        """Return the witnesses who know some rows, and these labels of theirs."""
        forms = {"encodings": self.names, "vectors": None}
        meanings = {
            form: Meanings.of(form, vectors[rows], labels, names)
            for form, names in forms.items()
            if (vectors := getattr(self.examples, form)) is not None
        }
        if not self.is_related:
            return Panel(None, mentions, **meanings)
        return Panel(Relations.of(labels, self.parents, self.embedding, pool), mentions, **meanings)

    def lesson(
        self, is_hidden: np.ndarray, mentions: Mentions | None, random: Generator, pool: Pool
    ) -> Lesson:
        """Return the witnesses that the judge learns from, on the hidden examples."""
        shown = np.flatnonzero(~is_hidden)
        forgotten = np.zeros(self.labels.shape[1], bool)
        if mentions or self.names is not None:
            counts = frequencies(self.labels[shown]), frequencies(self.labels[is_hidden])
            forgotten = _to_forget(*counts, random)
        labels = csr_array(self.labels[shown] * ~forgotten)
        labels.eliminate_zeros()
        panel = self.panel(shown, labels, mentions and mentions.forgetting(forgotten), pool)
        return Lesson(Evidence.of(self.features[shown], labels, pool), panel, forgotten)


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
