"""The settings of embeddings, in their own module so that `--help` need not import an engine."""

from typing import Annotated, Any, Literal

from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import (
    Derived,
    Device,
    Dimension,
    GeometryName,
    Positive,
    Weight,
)
from hypergraph_xmc.runtime.settings import RunSettings, positional, setting, with_settings

Negatives = Annotated[int, Range(int, 1, limits.NEGATIVES)]
WalkCount = Annotated[int, Range(int, 1, limits.WALKS_PER_NODE)]
WalkLength = Annotated[int, Range(int, 2, limits.WALK_LENGTH)]
Window = Annotated[int, Range(int, 1, limits.WINDOW)]
EngineName = Literal["numba", "torch"]
Optimizer = Literal["rsgd", "projected", "adam", "amsgrad"]


@with_settings
class EmbeddingSettings(RunSettings):
    """The settings that all graph embeddings share."""

    n_components: Dimension = positional(
        default=10, help="The dimension.", flag="--dim", kw_only=False
    )
    geometry: GeometryName = setting("poincare", "The space to embed in.", flag="--geometry")
    curvature: Positive | Derived = setting(
        None,
        "c, for a ball of curvature -c. The default depends on the dimension.",
        flag="--curvature",
    )
    negatives: Negatives = setting(5, "Negative samples per pair.", flag="--negatives")
    learning_rate: Positive | Derived = setting(
        None, "The initial step size. The default depends on the dimension.", flag="--learning-rate"
    )
    engine: EngineName = setting(
        "numba", "Numba is the fastest on a CPU, and torch also runs on a GPU.", flag="--engine"
    )
    optimizer: Optimizer | Derived = setting(
        None, "The torch engine's optimiser. By default, rsgd.", flag="--optimizer"
    )
    device: Device = setting(
        None, "The torch engine's device. By default, a GPU if there is one.", flag="--device"
    )


@with_settings
class WalkSettings(EmbeddingSettings):
    """The settings of an embedding by random walks."""

    num_walks: WalkCount | Derived = setting(
        None, "Total walks per node. By default, chosen to suit the graph.", flag="--num-walks"
    )
    walk_length: WalkLength = setting(80, "Nodes per walk.", flag="--walk-length")
    window: Window | Derived = setting(
        None, "The context window. By default, about the walks' mixing time.", flag="--window"
    )
    first_order_weight: Weight = setting(1.0, "α, the weight of the loss on edges, O1.")
    second_order_weight: Weight = setting(1.0, "β, the weight of the loss on walks, O2.")


@with_settings
class RankingSettings(EmbeddingSettings):
    """The settings of an embedding by the ranking loss."""

    negatives: Negatives = 10
    directed: bool | None = setting(
        None, "Whether to keep the edges' directions. By default, only if the input declares them."
    )
    samples: Annotated[int, Range(int, 1, limits.SAMPLES_PER_NODE)] | Derived = setting(
        None, "Edges that ranking draws per node. By default, 1,500 or more.", flag="--samples"
    )
    burn_in: Annotated[float, Range(float, 0, 1)] = setting(
        0.05, "The share of the run, at its start, that uses a tenth of the learning rate."
    )


def engine_optimizer(settings: EmbeddingSettings) -> str:
    """Return the optimiser to use, or raise an error if the engine does not support it."""
    if settings.engine == "torch":
        return settings.optimizer or "rsgd"
    if settings.optimizer not in (None, "projected") or settings.device not in (None, "cpu"):
        raise InputError(
            "The numba engine has only projected steps on the CPU. Add --engine torch."
        )
    return "projected"


def is_adaptive(optimizer: str) -> bool:
    """Tell whether the optimiser normalises its steps by the size of the gradients."""
    return optimizer in ("adam", "amsgrad")


def as_used(settings: EmbeddingSettings) -> dict[str, Any]:
    """Return the settings under the keys of `settings_`."""
    unlisted = "n_components", "random_state", "n_jobs", "device"
    listed = {name: value for name, value in vars(settings).items() if name not in unlisted}
    return {"dimension": settings.n_components} | listed
