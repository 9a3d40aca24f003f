"""The settings of training on the ranking loss, and their defaults."""

from dataclasses import dataclass

_SAMPLES_PER_NODE, _FEWEST_SAMPLES, _MOST_SAMPLES_PER_NODE = 1500, 20_000_000, 20_000


@dataclass(frozen=True)
class RankingSettings:
    """Checked settings with every default filled in. `RankingEmbedding` documents them."""

    dimension: int
    geometry: str
    curvature: float
    samples: int
    negatives: int
    learning_rate: float
    burn_in: float
    engine: str
    optimizer: str

    @property
    def scale(self) -> float:
        """The factor on the distances of the unit ball."""
        return self.curvature**-0.5 if self.geometry == "poincare" else 1.0


def default_samples(nodes: int) -> int:
    """Return the draws per node. A small graph can afford more."""
    return min(max(_SAMPLES_PER_NODE, _FEWEST_SAMPLES // nodes), _MOST_SAMPLES_PER_NODE)


def default_curvature(dimension: int) -> float:
    """Return a curvature that weakens with the dimension.

    A ball's volume grows like exp((dimension − 1) √c r). At a fixed c, many dimensions give so
    much room that points drift apart without being ordered.
    """
    return (0.7 * max(dimension, 2)) ** -2


def default_learning_rate(dimension: int, geometry: str, optimizer: str) -> float:
    """Return a rate that grows with the dimension, since random steps cancel better in many."""
    if optimizer in ("adam", "amsgrad"):
        return 0.3
    return min((0.14 if geometry == "poincare" else 0.08) * max(dimension, 2), 2.0)
