"""The course of each loss, on a small fixed sample that leaves training's random draws alone."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from hypergraph_xmc.embedding.engines.protocol import Engine, scale_of
from hypergraph_xmc.embedding.settings import EmbeddingSettings, RankingSettings, WalkSettings
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.sampling.walks import WalkSampler

_PROBES = 500
_POINTS_PER_CURVE = 20


class LossCurves:
    """Collects (share of the run, mean loss) pairs under the name of each loss."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        self._geometry = geometry_named(settings.geometry)
        self._scale = scale_of(settings)
        self._courses: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, name: str, share: float, losses: np.ndarray) -> None:
        """Record the mean of some losses."""
        self._courses[name].append((share, float(losses.mean())))

    def arrays(self) -> dict[str, np.ndarray]:
        """Return each curve as two columns."""
        return {name: np.array(course) for name, course in self._courses.items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Undo `arrays`."""
        self._courses = defaultdict(list, {name: arrays[name].tolist() for name in arrays})

    def _distance(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._scale * self._geometry.distance(x, y)


def is_due(done: int, total: int) -> bool:
    """Tell whether to record after so many chunks."""
    return (total - done) % max(1, total // _POINTS_PER_CURVE) == 0


class WalkLosses(LossCurves):
    """O1 per edge and O2 per pair."""

    def __init__(self, settings: WalkSettings, sampler: WalkSampler) -> None:
        super().__init__(settings)
        random = np.random.default_rng(0)
        weights = sampler.negative_weights
        chances = weights / weights.sum()
        draws = random.choice(len(weights), (_PROBES, 1 + settings.negatives), p=chances)
        walks = sampler.walks(draws[:, 0], settings.window + 1, np.uint64(0))
        gaps = random.integers(random.integers(1, settings.window + 1, _PROBES)) + 1
        draws[:, 0] = walks[np.arange(_PROBES), gaps]
        self._edges = walks[:, :2]
        self._contexts = draws

    def record(self, share: float, engine: Engine) -> None:
        """Measure the engine's points."""
        ends = engine.nodes(self._edges)
        squares = self._distance(ends[:, :1], engine.contexts(self._contexts)) ** 2
        self.add("O1", share, np.logaddexp(0, self._distance(ends[:, 0], ends[:, 1]) ** 2))
        from_negatives = np.logaddexp(0, -squares[:, 1:]).sum(axis=1)
        self.add("O2", share, np.logaddexp(0, squares[:, 0]) + from_negatives)


class RankingLosses(LossCurves):
    """The ranking loss per edge, with negatives from all nodes."""

    def __init__(self, settings: RankingSettings, adjacency: csr_array) -> None:
        super().__init__(settings)
        random = np.random.default_rng(0)
        edges = random.integers(adjacency.nnz, size=_PROBES)
        self._nodes = np.searchsorted(adjacency.indptr, edges, side="right") - 1
        self._others = random.integers(adjacency.shape[0], size=(_PROBES, 1 + settings.negatives))
        self._others[:, 0] = adjacency.indices[edges]

    def record(self, share: float, points: np.ndarray) -> None:
        """Measure the points."""
        nodes = points[self._nodes, None].astype("f8")
        distances = self._distance(nodes, points[self._others].astype("f8"))
        self.add("ranking", share, distances[:, 0] + logsumexp(-distances, axis=1))
