"""The settings of features."""

from typing import Annotated

from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.settings import setting, with_settings


@with_settings
class TextSettings:
    """How text becomes terms."""

    ngrams: Annotated[int, Range(int, 1, 10)] = setting(
        1, "The most words in a term of raw text.", flag="--ngrams"
    )
