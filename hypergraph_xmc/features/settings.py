"""The settings of features."""

from typing import Annotated

from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.setting_types import AtLeastOne
from hypergraph_xmc.runtime.settings import setting, with_settings

PhraseLength = Annotated[int, Range(int, 1, 10)]


@with_settings
class TextSettings:
    """How text becomes terms."""

    analyzer: str | None = setting(
        None,
        "How text becomes terms: words, stems or a language's stems such as finnish-stems, alone "
        "or with character n-grams, as in words+4grams. By default, chosen from the examples.",
        flag="--analyzer",
    )
    ngrams: PhraseLength = setting(
        1, "The length of the longest word n-gram taken from raw text.", flag="--ngrams"
    )
    min_examples: AtLeastOne | None = setting(
        None,
        "Terms in fewer examples are dropped. By default 1, or 2 above 50,000 terms.",
        flag="--min-examples",
    )
