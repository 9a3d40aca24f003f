"""The settings of finding communities."""

from typing import Literal

from hypergraph_xmc.embedding.settings import (
    EngineName,
    Negatives,
    Optimizer,
    WalkCount,
    WalkLength,
    WalkSettings,
    Window,
)
from hypergraph_xmc.runtime.setting_types import (
    AtLeastOne,
    Derived,
    Device,
    Dimension,
    GeometryName,
    Positive,
    Power,
    Seed,
    Threads,
    Weight,
)
from hypergraph_xmc.runtime.settings import positional, setting, shared, with_settings


@with_settings
class CommunitySettings:
    """The settings of `CommunityEmbedding`: its own, and then those of its random walks."""

    n_communities: AtLeastOne | None = positional(
        default=None,
        help="The number of communities. By default it is chosen.",
        flag="-k --communities",
        kw_only=False,
    )
    min_size: AtLeastOne = setting(
        1,
        "The fewest nodes in a community. A smaller one joins a neighbour, or gets −1 if it has "
        "none.",
        flag="--min-size",
    )
    overlap: bool = setting(
        False,
        "Whether to fit a cover too, in which a node has several communities or none.",
        flag="--overlap",
    )
    method: Literal["em", "kmeans", "come"] = setting(
        "em",
        "Cluster the points by a Gaussian mixture or by K-means, or run ComE instead.",
        flag="--method",
    )
    edge_aware: bool = setting(
        True,
        "Whether the edges decide each node's community, and not its point alone.",
        flag="--edge-aware",
    )
    weight_power: Power | None = setting(
        None,
        "The power to which the edges' weights are raised: 1 takes them as they are, and 0 ignores "
        "them. By default it is chosen.",
        flag="--weight-power",
    )
    every: str | Positive | None = setting(
        None,
        "Also find the communities in each slice of time of this span, such as 1h, 7d or a plain "
        "number.",
        flag="--every",
    )
    shared_sigma: bool = setting(True, "Whether the mixture's components have one σ.")
    community_weight: Weight = setting(0.1, "γ, the weight of the loss on communities, O3.")
    n_runs: AtLeastOne = setting(
        1, "The number of fits whose consensus is taken, with each node's stability.", flag="--runs"
    )

    n_components: Dimension = shared(WalkSettings)
    random_state: Seed = shared(WalkSettings)
    n_jobs: Threads | None = shared(WalkSettings)
    geometry: GeometryName = shared(WalkSettings)
    curvature: Positive | Derived = shared(WalkSettings)
    negatives: Negatives = shared(WalkSettings)
    learning_rate: Positive | Derived = shared(WalkSettings)
    engine: EngineName = shared(WalkSettings)
    optimizer: Optimizer | Derived = shared(WalkSettings)
    device: Device = shared(WalkSettings)
    num_walks: WalkCount | Derived = shared(WalkSettings)
    walk_length: WalkLength = shared(WalkSettings)
    window: Window | Derived = shared(WalkSettings)
    first_order_weight: Weight = shared(WalkSettings)
    second_order_weight: Weight = shared(WalkSettings)
