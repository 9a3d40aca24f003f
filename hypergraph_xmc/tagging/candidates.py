"""`Evidence`: the sources of a model, which add to the forest's candidates and describe each."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.trees.forest import CANDIDATES
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.persistence.schema import (
    either,
    integers,
    matrix,
    maybe,
    optional,
    part,
    size,
    stored,
)
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.names import Mentions
from hypergraph_xmc.tagging.evidence.phrases import Phrases
from hypergraph_xmc.tagging.evidence.relations import Relations
from hypergraph_xmc.tagging.evidence.source import Source
from hypergraph_xmc.tagging.evidence.vectors import Prototypes
from hypergraph_xmc.tagging.evidence.votes import RecordVotes, TermVotes

# These come from the forest's score, the label's centroid and frequency, and the first vote.
_BASIC_PRIOR = (8.0, *[0.0] * 11)
_BASIC_FEATURES, _FIRST_VOTE = len(_BASIC_PRIOR), 6


class Candidates(NamedTuple):
    """Each example's candidate labels, with their features and rough probabilities."""

    labels: np.ndarray
    features: np.ndarray
    chances: np.ndarray


@stored(
    "evidence",
    centroids=matrix("labels", "features"),
    counts=integers("labels"),
    votes=either(part(TermVotes, "features", "labels"), part(RecordVotes, "features", "labels")),
    mentions=maybe(part(Mentions, "labels")),
    encodings=maybe(part(Prototypes, "labels")),
    vectors=maybe(part(Prototypes, "labels")),
    relations=maybe(part(Relations, "labels")),
    room=size("room"),
    phrases=optional(maybe(part(Phrases, "labels"))),
)
@dataclass(frozen=True, eq=False)
class Evidence:
    """What a model knows besides its trees. A source for which it had no data is None.

    The tree node of a rare label has too few examples to be reliable, whereas centroids and votes
    are informative from a label's first example.

    Attributes:
        centroids: Labels × features: the heaviest features of each label's mean example.
        counts: The number of examples of each label.
        votes: From the example's terms, or from the nearest records.
        mentions: From the letters of the labels' names in the text's opening.
        phrases: From those names as phrases, anywhere in the text.
        encodings, vectors: From a sentence encoder's vectors, and from the user's own.
        relations: From the label graph.
        room: How many candidates the sources may add to the forest's best.
    """

    centroids: csr_array
    counts: np.ndarray
    votes: TermVotes | RecordVotes
    mentions: Mentions | None
    encodings: Prototypes | None
    vectors: Prototypes | None
    relations: Relations | None
    room: int
    phrases: Phrases | None = None

    @property
    def n_features(self) -> int:
        """The number of features of a candidate."""
        return _BASIC_FEATURES - 1 + sum(len(source.prior) for source in self._sources)

    @property
    def priors(self) -> np.ndarray:
        """The prior weights of all features, with a row for the forest and one for each source."""
        *others, (vote, *votes) = (source.prior for source in self._sources)
        priors = block_diag(_BASIC_PRIOR, *others, [votes])
        priors[-1, _FIRST_VOTE] = vote
        return priors

    @property
    def naming(self) -> tuple[Mentions | Phrases, ...]:
        """The sources that look for names."""
        return tuple(filter(None, [self.mentions, self.phrases]))

    @property
    def _sources(self) -> list[Source]:
        sources = *self.naming, self.encodings, self.vectors, self.relations, self.votes
        return [source for source in sources if source]

    @cached_property
    def shown_phrases(self) -> Phrases | None:
        """The phrases for reasons. A model of format 2 has none, so they come from its names."""
        if self.phrases or not (own := self.mentions):
            return self.phrases
        return Phrases.of(Wordings(own.labels, own.index.names, own.is_synonym), None, own.n_labels)

    @cached_property
    def _tables(self) -> tuple[Rows, np.ndarray]:
        return rows_of(self.centroids), np.log1p(self.counts)

    def width(self, count: int) -> int:
        """Return how many candidates to score in order to return the best `count`."""
        return max(count, CANDIDATES) + self.room

    def candidates(self, examples: Examples, leading: Best, count: int) -> Candidates:
        """Merge the sources' proposals into the forest's candidates, and describe them all.

        `leading` holds the forest's candidates and scores. The number of candidates stays the same,
        and at least the first `count` are kept.
        """
        if self.phrases:  # Then the re-ranker has learned to expect no score without an example.
            leading = leading[0], leading[1] * (self.counts[leading[0]] > 0)
        proposals = [source.propose(examples, leading) for source in self._sources]
        proposed = np.concatenate([one.labels for one in proposals], axis=1, dtype=np.int32)
        proposed = proposed.take(_interleaving(*(one.labels.shape[1] for one in proposals)), axis=1)
        labels, scores = map(np.empty_like, leading)
        marks, query = (np.zeros(length, np.float32) for length in self.centroids.shape)
        _merge(*leading, proposed, max(count, CANDIDATES), marks, labels, scores)

        *described, (votes, *other_votes) = (one.features(labels) for one in proposals)
        features = np.empty((*labels.shape, self.n_features), np.float32)
        _describe(
            *self._tables, examples.rows, labels, scores, votes.astype(float), query, features
        )
        columns = [column for own in (*described, other_votes) for column in own]
        for place, column in enumerate(columns, _BASIC_FEATURES):
            features[..., place] = column
        all_wrong = 1 - scores
        for chances, *_ in described:
            all_wrong *= 1 - chances
        return Candidates(labels, features, 1 - all_wrong)

    def chances_by_name(self, candidates: Candidates) -> np.ndarray:
        """Return the rough probability of each candidate from the mentions of its names alone."""
        chances, place = np.zeros_like(candidates.chances), _BASIC_FEATURES
        for source in self.naming:
            chances = np.maximum(chances, candidates.features[..., place])
            place += len(source.prior)
        return chances


@cache
def _interleaving(*counts: int) -> np.ndarray:
    """Return the order that interleaves lists of these lengths, with the best of each first."""
    return np.argsort(np.concatenate([np.arange(count) / count for count in counts]), kind="stable")


@inline
def _add(label: int, filled: int, marks: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> int:
    """Append a label if it is new and there is room, and return the new number of candidates."""
    if label == heap.NOTHING or filled == len(labels) or marks[label] < 0:
        return filled
    labels[filled], scores[filled], marks[label] = label, marks[label], -1
    return filled + 1


@kernel
def _merge(
    leading: np.ndarray,
    leading_scores: np.ndarray,
    proposed: np.ndarray,
    kept: int,
    marks: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill each row with the top `kept` candidates, then the proposals, then the other ones.

    `marks` is working memory. It holds each label's score from the forest, or 0 if it has none, and
    −1 once the label has been added.
    """
    for row in range(len(leading)):
        for place, label in enumerate(leading[row]):
            marks[label] = leading_scores[row, place]
        filled = 0
        for listed in (leading[row, :kept], proposed[row], leading[row, kept:]):
            for label in listed:
                filled = _add(label, filled, marks, labels[row], scores[row])
        for place, label in enumerate(leading[row]):
            marks[label] = marks[labels[row, place]] = 0


@inline
def _cosine(centroids: Rows, label: int, query: np.ndarray) -> float:
    even = odd = np.float32(0)
    for entry in range(centroids.bounds[label], centroids.bounds[label + 1]):
        even, odd = odd, even + centroids.values[entry] * query[centroids.columns[entry]]
    return max(0.0, np.float64(even + odd))


@kernel
def _describe(
    centroids: Rows,
    log_counts: np.ndarray,
    queries: Rows,
    labels: np.ndarray,
    scores: np.ndarray,
    votes: np.ndarray,
    query: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill in the basic features. `query` is working memory, all zeros."""
    for row in range(len(features)):
        entries = range(queries.bounds[row], queries.bounds[row + 1])
        best_cosine = 0.0
        for entry in entries:
            query[queries.columns[entry]] = queries.values[entry]
        for place, label in enumerate(labels[row]):
            own, log_count, vote = features[row, place], log_counts[label], votes[row, place]
            score, log_score = scores[row, place], math.log(scores[row, place] + 1e-9)
            cosine = _cosine(centroids, label, query)
            own[0], own[1], own[2] = score, log_score, log_score * log_count
            own[3], own[4], own[5] = cosine, math.sqrt(cosine), cosine * log_count
            own[6], own[7], own[8] = vote, math.sqrt(vote), log_count
            # With log(score), this gives the log-odds, which separate near-certain labels from
            # merely likely ones.
            own[9] = math.log(max(1 - score, 1e-3))
            best_cosine = max(best_cosine, cosine)
        for own in features[row]:
            own[10], own[11] = features[row, 0, 1], best_cosine
        for entry in entries:
            query[queries.columns[entry]] = 0
