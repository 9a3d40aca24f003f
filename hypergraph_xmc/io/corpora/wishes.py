"""`Wishes`: the user's options for reading a corpus."""

from typing import NamedTuple

from hypergraph_xmc.io.tables.source import Source


class Wishes(NamedTuple):
    """The options of `load_corpus` that reach the readers."""

    labels: Source | None = None
    separator: str | None = None
    split: str = "train"


AS_IT_IS = Wishes()
