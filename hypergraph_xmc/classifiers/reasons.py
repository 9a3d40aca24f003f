"""The reasons for a label, and how the terms of an example become reasons."""

import unicodedata
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from hypergraph_xmc.features.choosing import common_words, language_of
from hypergraph_xmc.features.space import FeatureSpace, buckets_and_signs
from hypergraph_xmc.features.text import TextFeatures

_TERMS_SHOWN, _LEAST_SHARE_OF_STRONGEST = 5, 0.1


Kind = Literal["term", "name", "related", "record", "passage"]


class Reason(NamedTuple):
    """One piece of evidence for a label. Weights compare only within a kind.

    Attributes:
        kind: A "term" of the example, a "name" of the label that the text holds, a "related"
            label that is likely too, a similar training "record" that has the label, or the
            "passage" of a long text that speaks most for it.
        evidence: The word or the feature's number, the name, the other label, the record's id or
            opening, or the passage's text.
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


def term_reasons(
    gains: np.ndarray, features: np.ndarray, text: str | None, space: FeatureSpace
) -> list[list[Reason]]:
    """Name the terms that raised each label most, given their gains as labels × features.

    A word of a text gets the gains of its stem and of its character n-grams together. Punctuation
    and words such as "of" get a little weight by chance, so they are no reasons.
    """
    columns = space.columns[features]
    if space.text is not None and text is not None:
        names, terms = _words_in(text, columns, space.text, space.buckets)
        gains = gains @ (terms @ sparse.diags_array(1 / terms.sum(axis=0).clip(1))).T
        fillers = common_words(space.text.language or language_of([text]))
        gains *= [name not in fillers and not _is_punctuation(name) for name in names]
    elif space.buckets:
        names = [f"bucket {column}" for column in columns]
    else:
        names = [space.text.terms_[column] if space.text else str(column) for column in columns]
    gains = gains * (gains >= _LEAST_SHARE_OF_STRONGEST * gains.max(axis=1, initial=0)[:, None])
    return [strongest("term", names.__getitem__, weights, _TERMS_SHOWN) for weights in gains]


def _is_punctuation(name: str) -> bool:
    return len(name) == 1 and unicodedata.category(name).startswith("P")


def _words_in(
    text: str, columns: np.ndarray, reader: TextFeatures, buckets: int | None
) -> tuple[list[str], sparse.csr_array]:
    """Return a text's words, and how often each has a term in each of the columns."""
    if not buckets:
        return reader.words_with_terms(text, columns)
    own = reader.transform([text]).indices
    words, terms = reader.words_with_terms(text, own)
    return words, terms @ sparse.csr_array(buckets_and_signs(own, buckets)[0][:, None] == columns)
