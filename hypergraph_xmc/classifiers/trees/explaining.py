"""The terms of an example that raised its labels."""

import numpy as np
from scipy import sparse

from hypergraph_xmc.classifiers.reasons import Reason, strongest
from hypergraph_xmc.features.space import FeatureSpace

_TERMS_SHOWN = 5


def term_reasons(
    gains: np.ndarray, features: np.ndarray, text: str | None, space: FeatureSpace
) -> list[list[Reason]]:
    """Name the terms that raised each label most, given their gains as labels × features.

    A word of a text gets the gains of its stem and of its character n-grams together.
    """
    columns = space.columns[features]
    if space.text is None:
        names = list(map(str, columns.tolist()))
    elif text is None:
        names = [space.text.terms_[column] for column in columns]
    else:
        names, terms = space.text.words_with_terms(text, columns)
        gains = gains @ (terms @ sparse.diags_array(1 / terms.sum(axis=0).clip(1))).T
    return [strongest("term", names.__getitem__, weights, _TERMS_SHOWN) for weights in gains]
