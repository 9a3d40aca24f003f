"""The settings of predicting links."""

from typing import Annotated

from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.setting_types import Derived, Dimension
from hypergraph_xmc.runtime.settings import setting, with_settings

# The edges are dealt into this many parts, of which each round hides one.
PARTS = 10


@with_settings
class LinkSettings(WalkSettings):
    """What `LinkPredictor` takes."""

    n_components: Dimension = 16
    rounds: Annotated[int, Range(int, 1, PARTS)] | Derived = setting(
        None,
        "How many tenths of the edges are hidden in turn to learn from. Each costs an embedding. "
        "By default, enough for 10,000 edges.",
        flag="--rounds",
    )
