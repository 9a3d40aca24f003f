"""`Panel`: all witnesses together, who widen the forest's candidates and give clues on each."""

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

# The forest's first candidates always stay. Others make room for what the witnesses suggest.
KEPT = 32
_ROOM_FOR_GRAPH, _ROOM_FOR_NAMES, _ROOM_FOR_VECTORS = 16, 16, 32


class Hearing(NamedTuple):
    """Each example's candidates, the clues on each, and a rough chance that it is right."""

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
    """The witnesses beside the training examples' features. One that had no evidence is None."""

    relations: Relations | None
    mentions: Mentions | None = None
    encodings: Meanings | None = None
    vectors: Meanings | None = None

    @property
    def witnesses(self) -> list[Witness]:
        """Those that are there."""
        return [one for one in (self.mentions, self.encodings, self.vectors, self.relations) if one]

    @property
    def n_clues(self) -> int:
        """The number of clues on a candidate."""
        return CLUES + sum(witness.n_clues for witness in self.witnesses)

    def width(self, count: int) -> int:
        """Return how many candidates to weigh for the best `count`."""
        room = _ROOM_FOR_GRAPH + _ROOM_FOR_NAMES * bool(self.mentions)
        return max(count, KEPT) + room + _ROOM_FOR_VECTORS * bool(self.encodings or self.vectors)

    def hear(self, evidence: Evidence, examples: Examples, leading: Best, count: int) -> Hearing:
        """Weigh as many candidates as the forest gave, of which its first `count` stay."""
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


@cache
def _in_turns(*counts: int) -> np.ndarray:
    """Return the order in which witnesses take turns, each with its best suggestion first."""
    return np.argsort(np.concatenate([np.arange(count) / count for count in counts]), kind="stable")


@inline
def _seat(
    label: int, seated: int, marks: np.ndarray, labels: np.ndarray, scores: np.ndarray
) -> int:
    """Take a label in if it is new and there is room, and return how many there are then."""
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
    """`marks` holds each label's score from the forest or else 0, and −1 once it is taken."""
    for row in range(len(leading)):
        for place, label in enumerate(leading[row]):
            marks[label] = leading_scores[row, place]
        seated = 0
        for listed in (leading[row, :kept], wishes[row], leading[row, kept:]):
            for label in listed:
                seated = _seat(label, seated, marks, labels[row], scores[row])
        for place, label in enumerate(leading[row]):
            marks[label] = marks[labels[row, place]] = 0
