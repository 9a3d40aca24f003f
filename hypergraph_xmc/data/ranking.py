"""`Ranking`: the best labels of each example."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The k best labels of each example, with their scores.

    Both arrays have the shape examples × k. Scores descend along a row, and ties go to the lower
    label number.

    Attributes:
        labels: The label numbers.
        scores: Their scores.
        label_names: The name of each label number, if known.
        supports: From the default tagger, the log-odds of each example's best label against none.
            They are low if no label fits, and NaN for a text that was read in passages.

    Example:
        >>> import numpy as np
        >>> import hypergraph_xmc as hx
        >>> scores = np.array([[0.1, 0.7, 0.2]])
        >>> hx.Ranking.of_scores(scores, top_k=2, label_names=("cat", "dog", "oak")).named()
        [[('dog', 0.7), ('oak', 0.2)]]
    """

    labels: np.ndarray
    scores: np.ndarray
    label_names: Names = ()
    supports: np.ndarray | None = None

    def __post_init__(self) -> None:
        labels, scores = np.asarray(self.labels, np.int32), np.asarray(self.scores)
        if labels.ndim != 2 or labels.shape != scores.shape:
            raise InputError("A ranking needs labels and scores of one shape, examples × k.")
        tied = (scores[:, :-1] == scores[:, 1:]) & (labels[:, :-1] < labels[:, 1:])
        if not np.all((scores[:, :-1] > scores[:, 1:]) | tied):
            raise InputError("A ranking's scores must descend, with ties broken by label.")
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "scores", scores)

    @classmethod
    def of_scores(cls, scores: np.ndarray, top_k: int, label_names: Names = ()) -> Self:
        """Rank a dense examples × labels matrix of scores."""
        labels = np.argsort(-scores, axis=1, kind="stable")[:, :top_k]
        return cls(labels, np.take_along_axis(scores, labels, axis=1), label_names)

    def cut(self, top_k: int) -> Self:
        """Keep each example's best `top_k` labels."""
        return replace(self, labels=self.labels[:, :top_k], scores=self.scores[:, :top_k])

    def named(self) -> list[list[tuple[str, float]]]:
        """Return each example's (label name, score) pairs."""
        name = self.label_names.__getitem__ if self.label_names else str
        rows = zip(self.labels.tolist(), self.scores.tolist(), strict=True)
        return [list(zip(map(name, labels), scores, strict=True)) for labels, scores in rows]

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Ranking({len(self):,} examples, top {self.labels.shape[1]})"
