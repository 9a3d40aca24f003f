"""What a picture of a model shows, apart from how it is drawn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.data.embedding import Embedded, Embedding
from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.plots.disk_map import map_to_disk
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.search.neighbours import NeighbourSearch

MOST_NODES = MOST_EDGES = 2_000_000
_SHARE_BY_IMPORTANCE = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """A model in two dimensions. Get one from `scene_of`, to draw it several times at one cost.

    Attributes:
        model: What is shown.
        embedding: The points in the plane, most important first.
        rows: The row of each in the model's own embedding.
        importances: Their degrees or frequencies.
        edges: Pairs of rows of `embedding`, in random order; a sample if there are very many.
        n_edges: The number of edges in the model.
        neighbors_kept: In a projection, the share of each point's nearest that stay its nearest.
        notes: What a reader must know of the picture.
        groups: Where the points are labels, the community of each.
    """

    model: Any
    embedding: Embedding
    rows: np.ndarray
    importances: np.ndarray
    edges: np.ndarray
    n_edges: int
    neighbors_kept: float | None
    notes: Names
    groups: np.ndarray | None = None

    @property
    def hyperbolic(self) -> bool:
        """Whether the plane is the Poincaré disk."""
        return self.embedding.space.CURVED

    @property
    def titles(self) -> Names:
        """What each point is called in a picture."""
        if not isinstance(self.model, GraphEstimator):
            return self.embedding.names
        titles = self.model.graph_.titles
        return tuple(titles[row] for row in self.rows)

    def all_points(self) -> np.ndarray:
        """Return a point for each row of the model's embedding; NaN for an isolated one.

        A node that a sample has left out lies where the nearest drawn one does.
        """
        whole = embedding_of(self.model)
        points = np.full((len(whole), 2), np.nan)
        points[self.rows] = self.embedding.points
        left_out = _importances(self.model, whole)[1] & np.isnan(points[:, 0])
        if left_out.any():
            search = NeighbourSearch(whole.points[self.rows], whole.space)
            points[left_out] = self.embedding.points[
                search.nearest(whole.points[left_out], 1)[:, 0]
            ]
        return points

    def place_of(self, name: object) -> np.ndarray:
        """Return the point of a node, or explain why it has none."""
        whole = embedding_of(self.model)
        if whole.rows([name])[0] not in self.rows:
            raise InputError(f"{name!r} is isolated, or not in the drawn sample.")
        return self.embedding.points[self.embedding.rows([name])[0]]


def scene_of(model: Any, *, center: object = None, n_jobs: int | None = None) -> Scene:
    """Map a fitted model or an `Embedding` to the plane. A large one is sampled, with `center`."""
    if isinstance(model, Scene):
        return model
    embedding = embedding_of(model)
    importances, linked = _importances(model, embedding)
    if not linked.any():
        raise InputError("Every point is isolated, so there is nothing to draw.")
    rows = _drawn_rows(importances, linked, [] if center is None else embedding.rows([center]))
    edges, total = _edges(model, rows)
    notes = [f"Isolated, and not shown: {np.sum(~linked):,}."] * (not linked.all())
    if len(rows) < linked.sum():
        notes.append(f"A sample of {len(rows):,} of {linked.sum():,} points.")
    points = embedding[rows]
    kept = None
    dimension = embedding.shape[1]
    if dimension > 2:
        axes = model._map_axes() if isinstance(model, GraphEstimator) else None
        with open_pool(n_jobs) as pool:
            points, kept = map_to_disk(points, embedding.space, edges, pool, axes)
        note = f"Projection from {dimension} dimensions; it keeps {kept:.0%} of nearest neighbours."
        notes.insert(0, note)
    points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
    plane = replace(embedding, points=points, names=tuple(embedding.names[row] for row in rows))
    return Scene(model, plane, rows, importances[rows], edges, total, kept, tuple(notes))


def embedding_of(model: Any) -> Embedding:
    """Return the points of a fitted model, or the points themselves."""
    embedding = model.embedding_ if isinstance(model, Embedded) else model
    if not isinstance(embedding, Embedding):
        raise InputError(f"This {type(model).__name__} has no embedding to draw.")
    return embedding


def truth_of(model: Any) -> Truth | None:
    """Return the known classes, if the model's points are nodes that have some."""
    return model.graph_.truth if isinstance(model, GraphEstimator) else None


def frequencies_of(model: Any) -> np.ndarray | None:
    """Return the examples per label, if the model's points are labels."""
    if isinstance(model, MultiLabelClassifier):
        return model.label_counts_
    return model.frequencies_ if isinstance(model, LabelEmbedding) else None


def _importances(model: Any, embedding: Embedding) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's importance, and whether it has a place of its own."""
    if isinstance(model, GraphEstimator):
        graph = model.graph_
        return np.diff(
            graph.undirected().adjacency.indptr
        ), model._trained_graph().linked & embedding.placed
    if (counts := frequencies_of(model)) is not None:
        return counts, model.linked_ if isinstance(model, LabelEmbedding) else counts > 0
    depths = embedding.space.distance(embedding.points, np.zeros(1))
    return 1 / (1 + depths), np.ones(len(embedding), bool)


def _drawn_rows(importances: np.ndarray, linked: np.ndarray, wanted: list[int]) -> np.ndarray:
    rows = np.flatnonzero(linked)
    rows = rows[np.argsort(-importances[rows], kind="stable")]
    if len(rows) <= MOST_NODES:
        return rows
    lots = np.random.default_rng(0).random(len(rows))
    lots[: int(_SHARE_BY_IMPORTANCE * MOST_NODES)], lots[np.isin(rows, wanted)] = -1, -1
    return rows[np.sort(np.argpartition(lots, MOST_NODES)[:MOST_NODES])]


def _edges(model: Any, rows: np.ndarray) -> tuple[np.ndarray, int]:
    if isinstance(model, GraphEstimator):
        graph = model.graph_.undirected()
        among = graph.adjacency[rows][:, rows]
        ends = np.stack([entry_rows(among), among.indices], axis=1)
        total = graph.n_edges
        ends = ends[ends[:, 0] < ends[:, 1]]
    elif isinstance(model, LabelEmbedding):
        ends = family_edges(model.taxonomy_.parents, rows)
        total = int(np.sum(model.taxonomy_.parents >= 0))
    else:
        return np.empty((0, 2), int), 0
    drawn = np.random.default_rng(0).choice(len(ends), min(len(ends), MOST_EDGES), replace=False)
    return ends[drawn], total


def family_edges(parents: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the (child, parent) pairs among some rows, as positions in `rows`."""
    position = np.full(len(parents) + 1, -1)
    position[rows] = np.arange(len(rows))
    ends = np.stack([np.arange(len(rows)), position[parents[rows]]], axis=1)
    return ends[ends[:, 1] >= 0]
