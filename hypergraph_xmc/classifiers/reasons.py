"""`Reason`: one piece of evidence that raised a label."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["term", "name", "related", "record"]


class Reason(NamedTuple):
    """One piece of evidence for a label. Weights compare only within a kind.

    Attributes:
        kind: A "term" of the example, a "name" of the label that the text holds, a "related"
            label that is likely too, or a similar training "record" that has the label.
        evidence: The word or the feature's number, the name, the other label, or the record's id.
        weight: How strong it is. It is always positive.
    """

    kind: Kind
    evidence: str
    weight: float


# For one example: the reasons for each label, by the label's name and with the best label first.
Explanation = dict[str, list[Reason]]


def strongest(
    kind: Kind, name_of: Callable[[int], str], weights: np.ndarray, count: int
) -> list[Reason]:
    """Return the reasons with the `count` largest weights, if these are positive."""
    best = np.argsort(-weights, kind="stable")[:count].tolist()
    return [Reason(kind, name_of(at), float(weights[at])) for at in best if weights[at] > 0]
