"""The settings that several classifiers share, and that `hxmc train` offers as flags."""

from hypergraph_xmc.features.settings import TextSettings
from hypergraph_xmc.runtime.setting_types import (
    Buckets,
    Count,
    Device,
    Dimension,
    GeometryName,
    Positive,
    Seed,
    Share,
)
from hypergraph_xmc.runtime.settings import RunSettings, setting, with_settings


@with_settings
class ClassifierSettings(RunSettings, TextSettings):
    """The settings of every classifier."""

    random_state: Seed = 0
    hash_features: Buckets | None = setting(
        None,
        "The number of buckets to hash the features into, which bounds the size of the weights.",
    )
    keep_records: bool = setting(
        False,
        "Keep rare words readable and, in the default model, the training records with their ids.",
        flag="--keep-records",
    )


@with_settings
class SpaceSettings:
    """The settings of a classifier that embeds in hyperbolic or Euclidean space."""

    n_components: Dimension = setting(32, "The dimension of the model's embedding.", flag="--dim")
    geometry: GeometryName = setting("poincare", "The space to embed in.", flag="--geometry")


@with_settings
class EvidenceSettings:
    """The settings of a classifier that re-ranks its candidate labels."""

    encoder: str | None = setting(
        None,
        "A pretrained sentence encoder: a folder, or a name to fetch from Hugging Face.",
        flag="--encoder",
    )
    private: bool = setting(
        False, "Keep only the words and labels that several examples share.", flag="--private"
    )


@with_settings
class DescentSettings:
    """The settings of a classifier that trains in torch."""

    epochs: Count = setting(10, "The number of passes over the examples.")
    learning_rate: Positive = setting(1.0, "The initial learning rate.")
    dropout: Share = setting(0.2, "The share of feature values that are dropped in each pass.")
    device: Device = setting(
        None, "Where a torch model trains. By default, a GPU if there is one.", flag="--device"
    )
