"""`Scene`: the layout of a model in the plane, independent of how it is drawn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.embedding import Embedded, Embedding
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.partitions import by_size, renumbered
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.labels.label_embedding import LabelEmbedding
from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
from hypergraph_xmc.maps.neighbour_map import Cloud, neighbour_graph, neighbour_map, share_kept
from hypergraph_xmc.maps.of_models import map_of
from hypergraph_xmc.maps.overview import overview, overview_from
from hypergraph_xmc.maps.radii import radii_by_frequency
from hypergraph_xmc.maps.tree_map import circular_order, label_communities, tree_map
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

MOST_NODES = MOST_EDGES = 2_000_000
LAYOUTS = "hyperbolic", "neighbors", "taxonomy"
_MAP_NOTE = "A hyperbolic map. The radii keep their order, but are not to scale."
_SHARE_BY_IMPORTANCE = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """A model laid out in two dimensions.

    Get one from `scene_of`, and pass it to several plots so that the layout is computed only once.

    Attributes:
        model: What is shown.
        embedding: The points in the plane, most important first.
        rows: Each point's row in the model's own embedding.
        importances: Their degrees or frequencies.
        edges: Pairs of rows of `embedding`, in random order; a sample if there are very many.
        n_edges: The number of edges in the model.
        neighbors_kept: The share of each point's nearest neighbours that the layout preserves, or
            None for the hyperbolic map, and if the points are drawn as they are.
        notes: Sentences for the picture's caption.
        groups: Each point's community if the points are labels, its sector if the model is a
            `HyperbolicMap`, or else None.
        layout: "hyperbolic", "neighbors" or "taxonomy", as in `scene_of`.
        coordinates: In the hyperbolic layout, the true radius and angle of every point, in the
            model's own order. Otherwise None.

    Example:
        >>> import hypergraph_xmc as hx
        >>> from hypergraph_xmc.plots.scene import scene_of
        >>> scene = scene_of(hx.Embedding([[0.6, 0.0], [0.0, 0.1]], ("far", "near")))
        >>> scene.titles, scene.hyperbolic
        (('near', 'far'), True)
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
    layout: str = "neighbors"
    coordinates: Coordinates | None = None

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

    def place_of(self, name: object) -> np.ndarray:
        """Return a node's point in the plane, or raise an error if it is not drawn."""
        whole = embedding_of(self.model)
        if whole.rows([name])[0] not in self.rows:
            raise InputError(f"{name!r} is isolated, or not in the drawn sample.")
        return self.embedding.points[self.embedding.rows([name])[0]]

    def centred(self, name: object) -> "Scene":
        """Return a hyperbolic map as it is seen from a node. Other layouts are left to `View`."""
        if name is None or self.coordinates is None or not self.place_of(name).any():
            return self
        places = overview_from(self.coordinates.take(self.rows), self.embedding.rows([name])[0])
        note = f"Seen from {name}. Distances and directions keep their order, but are not to scale."
        plane = replace(self.embedding, points=places)
        return replace(self, embedding=plane, notes=(note, *self.notes[1:]))


def scene_of(
    model: Any, *, center: object = None, layout: str | None = None, n_jobs: int | None = None
) -> Scene:
    """Lay out a fitted model or an `Embedding` in the plane.

    Args:
        model: What to lay out.
        center: The name of a point that must be among the drawn ones, if only a sample is.
        layout: "hyperbolic" is the map of the model's graph. "neighbors" keeps the points that are
            near in the embedding near, and leaves a two-dimensional one as it is. "taxonomy" draws
            labels as a tree. The default is the map, unless the embedding is flat, has only two
            dimensions, or comes without a graph.
        n_jobs: Threads, by default all.
    """
    if isinstance(model, Scene) and layout in (None, model.layout):
        return model
    model = model.model if isinstance(model, Scene) else model
    embedding, layout = embedding_of(model), _checked_layout(model, layout)
    importances, linked = _importances(model, embedding)
    if not linked.any():
        raise InputError("Every point is isolated, so there is nothing to draw.")
    rows = _drawn_rows(importances, linked, [] if center is None else embedding.rows([center]))
    edges, total = _edges(model, rows)
    cloud = Cloud(embedding[rows], embedding.space, importances[rows], edges)
    coordinates, kept, groups = None, None, _sectors(model, rows)
    with open_pool(n_jobs) as pool:
        if layout == "hyperbolic":
            coordinates = _coordinates(model, pool)
            plane, notes = Embedding(overview(coordinates.take(rows))), [_MAP_NOTE]
        else:
            places, groups, kept = _laid_out(model, cloud, rows, groups, layout, pool)
            plane = replace(embedding, points=places, names=())
            notes = [] if kept is None else [_method_note(model, layout, kept)]
    notes += [f"Isolated, and not shown: {np.sum(~linked):,}."] * (not linked.all())
    if len(rows) < linked.sum():
        notes.append(f"A sample of {len(rows):,} of {linked.sum():,} points.")
    plane = replace(plane, names=tuple(embedding.names[row] for row in rows))
    drawn = plane, rows, cloud.importances, edges, total
    return Scene(model, *drawn, kept, (*notes,), groups, layout, coordinates)


def layouts_of(model: Any) -> tuple[str, ...]:
    """Return the layouts that a model can be drawn in, with its default first."""
    embedding, is_of_labels = embedding_of(model), isinstance(model, LabelEmbedding)
    has_map = isinstance(model, GraphEstimator) or (is_of_labels and bool(model.coordinates_))
    found = ["hyperbolic"] * has_map + ["taxonomy"] * is_of_labels + ["neighbors"]
    is_tree = is_of_labels and np.any(model.taxonomy_.parents >= 0)
    wants_map = has_map and embedding.shape[1] > 2 and embedding.space.CURVED
    if _is_map(model) or wants_map:
        usual = "hyperbolic"
    else:
        usual = "taxonomy" if is_tree and embedding.shape[1] > 2 else "neighbors"
    return tuple(dict.fromkeys([usual, *found]))


def _checked_layout(model: Any, layout: str | None) -> str:
    offered = layouts_of(model)
    if layout is not None and check_choice("layout", layout, LAYOUTS) not in offered:
        lacking = "taxonomy" if layout == "taxonomy" else "graph"
        raise InputError(f"This {type(model).__name__} has no {lacking} to draw.")
    return layout or offered[0]


def _is_map(model: Any) -> bool:
    """Tell whether the model's own points are a hyperbolic map, and so all lie near the rim."""
    return getattr(model, "settings_", {}).get("method") == "map"


def _coordinates(model: Any, pool: Pool) -> Coordinates:
    if isinstance(model, LabelEmbedding):
        return Coordinates(model.radius_, model.angle_, model.embedding_.names)
    return Coordinates(*map_of(model, pool)[:2], model.graph_.names)


def _sectors(model: Any, rows: np.ndarray) -> np.ndarray | None:
    """Return the groups of a model that has a map of its own, unless they are mere chance."""
    sectors = getattr(model, "sectors_", None)
    if sectors is None or (isinstance(model, HyperbolicMap) and model._is_arbitrary):
        return None
    return by_size(renumbered(sectors[rows]))


def _laid_out(
    model: Any, cloud: Cloud, rows: np.ndarray, groups: np.ndarray | None, layout: str, pool: Pool
) -> tuple[np.ndarray, np.ndarray | None, float | None]:
    """Return the places, any groups that are not the model's, and the share of neighbours kept."""
    if _is_map(model):
        cloud = cloud._replace(points=overview(_coordinates(model, pool).take(rows)))
    if groups is None and frequencies_of(model) is not None:
        groups = label_communities(neighbour_graph(cloud.points, cloud.geometry, pool), cloud.edges)
    levels = model._map_levels() if isinstance(model, GraphEstimator) else []
    cloud = cloud._replace(levels=[one[rows] for one in levels] if groups is None else [groups])
    if is_projected := (dimension := cloud.points.shape[1]) > 2 or _is_map(model):
        is_turned = isinstance(model, GraphEstimator) and dimension > 2
        places = neighbour_map(cloud, pool, model._map_axes() if is_turned else None)
    else:
        places = np.pad(cloud.points, ((0, 0), (0, 2 - dimension)))
    if layout == "taxonomy" and groups is not None:
        parents = parents_among(model.taxonomy_.parents, rows)
        radii = radii_by_frequency(cloud.importances)
        places = tree_map(parents, radii, circular_order(places, groups), cloud.geometry)
    elif not is_projected:
        return places, groups, None
    return places, groups, share_kept(cloud.points, places, cloud.geometry, pool)


def _method_note(model: Any, layout: str, kept: float) -> str:
    if layout == "taxonomy":
        return "Laid out as a tree, with frequent labels near the middle."
    dimension = embedding_of(model).shape[1]
    return f"Projection from {dimension} dimensions; it keeps {kept:.0%} of nearest neighbours."


def embedding_of(model: Any) -> Embedding:
    """Return the points of a fitted model, or the points themselves."""
    embedding = model.embedding_ if isinstance(model, Embedded) else model
    if not isinstance(embedding, Embedding):
        raise InputError(f"This {type(model).__name__} has no embedding to draw.")
    return embedding


def truth_of(model: Any) -> Truth | None:
    """Return the known classes, if the model's points are nodes that have some."""
    return model.graph_.truth if isinstance(model, GraphEstimator) else None


def graph_of(model: Any) -> Graph | None:
    """Return the graph, if the model's points are nodes."""
    return model.graph_ if isinstance(model, GraphEstimator) else None


def frequencies_of(model: Any) -> np.ndarray | None:
    """Return the examples per label, if the model's points are labels."""
    if isinstance(model, MultiLabelClassifier):
        return model.label_counts_
    return model.frequencies_ if isinstance(model, LabelEmbedding) else None


def _importances(model: Any, embedding: Embedding) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's importance, and whether it was placed and can be drawn."""
    if isinstance(model, GraphEstimator):
        graph = model.graph_
        return np.diff(
            graph.undirected().adjacency.indptr
        ), model._trained_graph().linked & model._has_answer()
    if (counts := frequencies_of(model)) is not None:
        return counts, model.linked_ if isinstance(model, LabelEmbedding) else counts > 0
    depths = embedding.space.distance(embedding.points, np.zeros(1))
    return 1 / (1 + depths), np.ones(len(embedding), bool)


def _drawn_rows(importances: np.ndarray, linked: np.ndarray, wanted: list[int]) -> np.ndarray:
    rows = np.flatnonzero(linked)
    rows = rows[np.argsort(-importances[rows], kind="stable")]
    if len(rows) <= MOST_NODES:
        return rows
    draws = np.random.default_rng(0).random(len(rows))
    draws[: int(_SHARE_BY_IMPORTANCE * MOST_NODES)], draws[np.isin(rows, wanted)] = -1, -1
    return rows[np.sort(np.argpartition(draws, MOST_NODES)[:MOST_NODES])]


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
    ends = np.stack([np.arange(len(rows)), parents_among(parents, rows)], axis=1)
    return ends[ends[:, 1] >= 0]


def parents_among(parents: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the position in `rows` of each one's parent, or −1."""
    position = np.full(len(parents) + 1, -1)
    position[rows] = np.arange(len(rows))
    return position[parents[rows]]
