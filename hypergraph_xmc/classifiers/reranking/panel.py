"""`Panel`: a model's witnesses, which add to the forest's candidates and give clues on each."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.reranking.evidence import CLUES, Evidence
from hypergraph_xmc.classifiers.reranking.meanings import Meanings
from hypergraph_xmc.classifiers.reranking.mentions import Mentions
from hypergraph_xmc.classifiers.reranking.relations import Relations
from hypergraph_xmc.classifiers.reranking.testimony import Witness
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.persistence.schema import maybe, part, stored
from hypergraph_xmc.search.inner_products import Best

# This many of the forest's top candidates are always kept. The rest give way to the witnesses'
# suggestions.
KEPT = 32
_ROOM_FOR_GRAPH, _ROOM_FOR_NAMES, _ROOM_FOR_VECTORS = 16, 16, 32


class Hearing(NamedTuple):
    """Each example's candidates, with their clues and rough probabilities of being right."""

    candidates: np.ndarray
    clues: np.ndarray
    chances: np.ndarray


@stored(
    "panel",
    relations=maybe(part(Relations, "labels")),
    mentions=maybe(part(Mentions, "labels")),
    encodings=maybe(part(Meanings, "labels")),
    vectors=maybe(part(Meanings, "labels")),
)
@dataclass(frozen=True, eq=False)
class Panel:
    """The witnesses that a model uses in addition to its `Evidence`. One without data is None."""

    relations: Relations | None
    mentions: Mentions | None = None
    encodings: Meanings | None = None
    vectors: Meanings | None = None

    @property
    def witnesses(self) -> list[Witness]:
        """The witnesses that are not None."""
        return [one for one in (self.mentions, self.encodings, self.vectors, self.relations) if one]

    @property
    def n_clues(self) -> int:
        """The number of clues on a candidate."""
        return CLUES + sum(witness.n_clues for witness in self.witnesses)

    def width(self, count: int) -> int:
        """Return how many candidates to score in order to return the best `count`."""
        room = _ROOM_FOR_GRAPH + _ROOM_FOR_NAMES * bool(self.mentions)
        return max(count, KEPT) + room + _ROOM_FOR_VECTORS * bool(self.encodings or self.vectors)

    def hear(self, evidence: Evidence, examples: Examples, leading: Best, count: int) -> Hearing:
        """Merge the witnesses' suggestions into the forest's candidates, and gather all clues.

        `leading` holds the forest's candidates and scores. The number of candidates stays the same,
        and at least the first `count` are kept.
        """
        neighbours = evidence.neighbours(examples.rows)
        testimonies = [witness.hear(examples, leading) for witness in self.witnesses]
        suggested = [*(one.suggested for one in testimonies), evidence.voted_for(neighbours)]
        wishes = np.concatenate(suggested, axis=1, dtype=np.int32)
        wishes = wishes.take(_in_turns(*(one.shape[1] for one in suggested)), axis=1)
        candidates, scores = map(np.empty_like, leading)
        marks = np.zeros(evidence.labels.shape[1], np.float32)
        _merge(*leading, wishes, max(count, KEPT), marks, candidates, scores)

        given = [one.clues(candidates) for one in testimonies]
        columns = [clue for clues in given for clue in clues]
        clues = np.empty((*candidates.shape, self.n_clues), np.float32)
        clues[..., :CLUES] = evidence.clues(examples.rows, candidates, scores, neighbours)
        for place, column in enumerate(columns, CLUES):
            clues[..., place] = column
        doubts = 1 - scores
        for chances, *_ in given:
            doubts *= 1 - chances
        return Hearing(candidates, clues, 1 - doubts)

    def chances_by_name(self, hearing: Hearing) -> np.ndarray:
        """Return the rough probability of each candidate from the mentions of its names alone."""
        return hearing.clues[..., CLUES] if self.mentions else np.zeros_like(hearing.chances)


@cache
def _in_turns(*counts: int) -> np.ndarray:
    """Return the order that interleaves lists of these lengths, with the best of each first."""
    return np.argsort(np.concatenate([np.arange(count) / count for count in counts]), kind="stable")


@inline
def _seat(
    label: int, seated: int, marks: np.ndarray, labels: np.ndarray, scores: np.ndarray
) -> int:
    """Append a label if it is new and there is room, and return the new number of candidates."""
    if label == heap.NOTHING or seated == len(labels) or marks[label] < 0:
        return seated
    labels[seated], scores[seated], marks[label] = label, marks[label], -1
    return seated + 1


@kernel
def _merge(
    leading: np.ndarray,
    leading_scores: np.ndarray,
    wishes: np.ndarray,
    kept: int,
    marks: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill each row with the top `kept` candidates, then the suggestions, then the other ones.

    `marks` is working memory. It holds each label's score from the forest, or 0 if it has none, and
    −1 once the label has been added.
    """
    for row in range(len(leading)):
        for place, label in enumerate(leading[row]):
            marks[label] = leading_scores[row, place]
        seated = 0
        for listed in (leading[row, :kept], wishes[row], leading[row, kept:]):
            for label in listed:
                seated = _seat(label, seated, marks, labels[row], scores[row])
        for place, label in enumerate(leading[row]):
            marks[label] = marks[labels[row, place]] = 0
