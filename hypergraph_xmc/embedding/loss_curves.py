"""Loss curves, measured on a small fixed sample that does not disturb training's random draws."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.embedding.engines.protocol import Engine, Glimpse, scale_of
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import RankingSettings, WalkSettings
from hypergraph_xmc.geometry.protocol import geometry_named

_PROBES = 500
_POINTS_PER_CURVE = 20


class LossCurves:
    """Collects (share of the run, mean loss) pairs under the name of each loss."""

    def __init__(self) -> None:
        self._courses: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, name: str, share: float, losses: np.ndarray) -> None:
        """Record the mean of some losses."""
        self._courses[name].append((share, float(losses.mean())))

    def arrays(self) -> dict[str, np.ndarray]:
        """Return each curve as two columns."""
        return {name: np.array(course) for name, course in sorted(self._courses.items())}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Restore the curves from the output of `arrays`."""
        self._courses = defaultdict(list, {name: arrays[name].tolist() for name in arrays})


def is_due(done: int, total: int) -> bool:
    """Tell whether to record the losses after `done` of the `total` chunks."""
    return (total - done) % max(1, total // _POINTS_PER_CURVE) == 0


class Probes:
    """A fixed sample of edges, and of pairs with their negatives, on which to measure O1 and O2."""

    def __init__(self, settings: WalkSettings, sampler: WalkSampler, count: int = _PROBES) -> None:
        self._geometry, self._scale = geometry_named(settings.geometry), scale_of(settings)
        random, weights = np.random.default_rng(0), sampler.negative_weights
        draws = random.choice(
            len(weights), (count, 1 + settings.negatives), p=weights / weights.sum()
        )
        walks = sampler.walks(draws[:, 0], settings.window + 1, np.uint64(0))
        gaps = random.integers(random.integers(1, settings.window + 1, count)) + 1
        draws[:, 0] = walks[np.arange(count), gaps]
        self._edges, self._contexts = walks[:, :2], draws

    def glimpse(self, engine: Engine) -> Glimpse:
        """Take a snapshot of the points that the losses need."""
        return engine.glimpse(self._edges, self._contexts)

    def losses(self, glimpse: Glimpse) -> dict[str, np.ndarray]:
        """Return O1 for each edge, and O2 for each pair."""
        ends, contexts = glimpse()
        squares = self._squares(ends[:, :1], contexts)
        from_negatives = np.logaddexp(0, -squares[:, 1:]).sum(axis=1)
        return {
            "O1": np.logaddexp(0, self._squares(ends[:, 0], ends[:, 1])),
            "O2": np.logaddexp(0, squares[:, 0]) + from_negatives,
        }

    def _squares(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (self._scale * self._geometry.distance(x, y)) ** 2


class RankingLosses(LossCurves):
    """The ranking loss per edge, with negatives from all nodes."""

    def __init__(self, settings: RankingSettings, adjacency: csr_array) -> None:
        super().__init__()
        self._geometry, self._scale = geometry_named(settings.geometry), scale_of(settings)
        random = np.random.default_rng(0)
        edges = random.integers(adjacency.nnz, size=_PROBES)
        self._nodes = np.searchsorted(adjacency.indptr, edges, side="right") - 1
        self._others = random.integers(adjacency.shape[0], size=(_PROBES, 1 + settings.negatives))
        self._others[:, 0] = adjacency.indices[edges]

    def record(self, share: float, points: np.ndarray) -> None:
        """Record the loss of the points, once `share` of the run is done."""
        nodes = points[self._nodes, None].astype("f8")
        distances = self._scale * self._geometry.distance(nodes, points[self._others].astype("f8"))
        self.add("ranking", share, distances[:, 0] + np.logaddexp.reduce(-distances, axis=1))
