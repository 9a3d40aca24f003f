"""Gathering `Evidence` from training examples, at the first fit and in an update."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples, some_of
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import with_columns_at, with_rows_at
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import matrix_of, unit_rows
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.features.passages import opening
from hypergraph_xmc.labels.centroids import label_centroids
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.sparse_products import heaviest_per_row
from hypergraph_xmc.tagging.candidates import Evidence
from hypergraph_xmc.tagging.evidence.names import Mentions
from hypergraph_xmc.tagging.evidence.phrases import Phrases
from hypergraph_xmc.tagging.evidence.relations import Relations
from hypergraph_xmc.tagging.evidence.vectors import Prototypes
from hypergraph_xmc.tagging.evidence.votes import RecordVotes, TermVotes

_LONGEST_OPENING = 60
_FEATURES_PER_CENTROID = 80
# The typical cosine between two examples of a label, from which the length of their sum follows.
_TYPICAL_COSINE = 0.1
_ROOM_FOR_GRAPH, _ROOM_FOR_NAMES, _ROOM_FOR_VECTORS = 16, 16, 32
# The trees cannot propose a label without an example, so names get more room if many lack one.
_ROOM_FOR_UNSEEN = 48

Naming = tuple[Mentions | Phrases, ...]


@dataclass(frozen=True)
class TrainingSet:
    """The examples that evidence is gathered from, and what is known of their labels.

    Attributes:
        examples, labels, ids: The examples, whose features have `width` columns.
        privacy: What may be kept of them.
        wordings: The names to look for in texts, if any.
        names: The encoded name of each label, if any. In an update, those of the new labels.
        parents, embedding: The vocabulary's links to parents, and the labels' points, if any.
        relates_labels: Whether to use the label graph.
        language: The language of the texts, if it is known.
    """

    examples: Examples
    width: int
    labels: csr_array
    ids: Names | None
    privacy: Privacy
    wordings: Wordings | None
    names: np.ndarray | None
    parents: csr_array | None
    embedding: Embedding | None
    relates_labels: bool
    language: str | None

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """Return some of the examples, without their ids."""
        examples = some_of(self.examples, rows)
        return replace(self, examples=examples, labels=self.labels[rows], ids=None)

    @property
    def record_names(self) -> Names | None:
        """What a model that keeps its records calls them: their ids, or else their openings."""
        texts = self.examples.texts
        return self.ids or (texts and tuple(opening(text, _LONGEST_OPENING) for text in texts))

    @property
    def features(self) -> csr_array:
        """The examples' features as a matrix."""
        return matrix_of(self.examples.rows, self.width)


def uncounted_naming(data: TrainingSet) -> Naming:
    """Index the labels' names, if there are names and texts."""
    if not data.wordings or (texts := data.examples.texts) is None:
        return ()
    mentions = Mentions.of(data.wordings, texts, data.labels.shape[1], data.privacy.link)
    return mentions, Phrases.of(data.wordings, data.language, data.labels.shape[1])


def tallies_of(naming: Naming, data: TrainingSet, pool: Pool) -> list[np.ndarray]:
    """Count the names in these examples, for each source."""
    return [one.tally(data.examples.texts or (), data.labels, pool) for one in naming]


def counted(naming: Naming, parts: Sequence[list[np.ndarray]], privacy: Privacy) -> Naming:
    """Add the tallies of some parts of the examples to the counts."""
    naming = tuple(one.plus(sum(own)) for one, *own in zip(naming, *parts, strict=True))
    return tuple(one.without_rare(privacy.link) for one in naming) if privacy.link > 1 else naming


def gathered(data: TrainingSet, naming: Naming, pool: Pool) -> Evidence:
    """Return the evidence of these examples, whose names have been counted."""
    counts, privacy = frequencies(data.labels), data.privacy
    votes: TermVotes | RecordVotes
    if privacy.keeps_records:
        votes = RecordVotes.of(data.features, data.labels, data.record_names)
    else:
        votes = TermVotes.of(data.features, data.labels, privacy, pool)
    encodings, vectors = (
        None if given is None else Prototypes.of(form, given, data.labels, names, privacy)
        for form, given, names in [
            ("encodings", data.examples.encodings, data.names),
            ("vectors", data.examples.vectors, None),
        ]
    )
    relations = _relations(data, counts, pool) if data.relates_labels else None
    room = _ROOM_FOR_GRAPH + _ROOM_FOR_NAMES * bool(naming)
    room += int(_ROOM_FOR_UNSEEN * np.mean(counts == 0)) * bool(naming)
    room += _ROOM_FOR_VECTORS * bool(encodings or vectors)
    centroids = _centroids(data, pool)
    mentions, phrases = _by_kind(naming)
    sources = votes, mentions, encodings, vectors, relations
    return Evidence(centroids, counts, *sources, room, phrases)


def extended(
    known: Evidence, batch: TrainingSet, places: np.ndarray, n_examples: int, pool: Pool
) -> Evidence:
    """Add a batch, with which there are `n_examples`. `places` are the known features' columns."""
    added, n_labels = frequencies(batch.labels), batch.labels.shape[1]
    before = np.pad(known.counts, (0, n_labels - len(known.counts)))
    counts, own = before + added, _centroids(batch, pool)
    earlier = with_columns_at(known.centroids, places, batch.width)
    earlier = with_rows_at(earlier, np.arange(len(known.counts)), n_labels)
    sums = _lengths(before, counts) @ earlier + _lengths(added, counts) @ own
    centroids = heaviest_per_row(csr_array(sums), _FEATURES_PER_CENTROID)

    votes: TermVotes | RecordVotes
    if isinstance(known.votes, TermVotes):
        terms = TermVotes.of(batch.features, batch.labels, batch.privacy, pool)
        votes = known.votes.extended(terms, places, counts / n_examples)
    elif batch.privacy.keeps_records:
        votes = known.votes.extended(
            RecordVotes.of(batch.features, batch.labels, batch.record_names), places
        )
    else:
        # The re-ranker was trained on the votes of records, so centroids stand in for the batch's.
        seen = np.flatnonzero(added)
        each_label = sparse.eye_array(n_labels, dtype="f4", format="csr")
        votes = known.votes.extended(RecordVotes.of(own[seen], each_label[seen], None), places)

    naming = tuple(one.renamed(batch.wordings, n_labels) for one in known.naming)
    naming = counted(naming, [tallies_of(naming, batch, pool)], batch.privacy)
    relations = known.relations
    relations = relations and _relations(batch, counts, pool).after(relations, before, counts)
    encodings, vectors = (
        source and source.extended(batch.examples, batch.labels, names, batch.privacy)
        for source, names in [(known.encodings, batch.names), (known.vectors, None)]
    )
    mentions, phrases = _by_kind(naming)
    sources = votes, mentions, encodings, vectors, relations
    return Evidence(centroids, counts, *sources, known.room, phrases)


def _by_kind(naming: Naming) -> tuple[Mentions | None, Phrases | None]:
    mentions = next((one for one in naming if isinstance(one, Mentions)), None)
    return mentions, next((one for one in naming if isinstance(one, Phrases)), None)


def _centroids(data: TrainingSet, pool: Pool) -> csr_array:
    if data.privacy.link == 1:
        return label_centroids(data.features, data.labels, pool, _FEATURES_PER_CENTROID)
    sums = data.privacy.sums(csr_array(data.labels.T), data.features)
    return heaviest_per_row(unit_rows(sums), _FEATURES_PER_CENTROID)


def _relations(data: TrainingSet, counts: np.ndarray, pool: Pool) -> Relations:
    return Relations.of(data.labels, counts, data.parents, data.embedding, data.privacy.link, pool)


def _lengths(part: np.ndarray, whole: np.ndarray) -> sparse.dia_array:
    """Estimate, per label, the length of the sum of `part` examples relative to that of `whole`."""
    own, total = (counts * (1 + _TYPICAL_COSINE * (counts - 1)) for counts in (part, whole.clip(1)))
    return sparse.diags_array(np.sqrt(own / total), dtype=np.float32)
