"""Exporting a model as a networkx graph, or as a Gephi file with the disk's layout and colours."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.io.results import conversions
from hypergraph_xmc.io.results.xml_graphs import Columns, Network, gexf, graphml
from hypergraph_xmc.nodes.node_classifier import NodeClassifier
from hypergraph_xmc.plots.colouring import colouring_of
from hypergraph_xmc.plots.disk import point_sizes
from hypergraph_xmc.plots.palette import as_bytes
from hypergraph_xmc.plots.scene import scene_of
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.publishing import writing

ENDINGS = ".gexf", ".graphml"

# Gephi's nodes have a size of 10 by default, so the disk's radius grows with √(number of nodes).
_RADIUS_PER_ROOT, _SIZE = 40.0, 10.0
_RING_OF_UNDRAWN = 1.1
# Readers of GEXF give these attributes a meaning of their own.
_OF_NODES_IN_GEXF = "id", "pid", "viz", "parents", "spells", "start", "end"
_OF_EDGES_IN_GEXF = "id", "key", "type", "start", "end", "spells", "viz"


def to_networkx(graph: Any) -> Any:
    """Return a `Graph` or a fitted model of one as a networkx graph, with every edge as it came.

    Edges have their `weight` and the input's attributes. Parallel ones make it a multigraph.
    For a `Graph`, the nodes are its names, with the attribute `classes` where those are known. For
    a model, the nodes have the input's own ids and attributes, plus the model's results. A
    community model adds `community`, `probability`, `level1` and so on, and `communities` if it has
    a cover. A node classifier adds `predicted_class`.

    Example:
        >>> model = CommunityEmbedding(2, random_state=0).fit("karate")
        >>> sorted(to_networkx(model).nodes[0])[:2]
        ['classes', 'club']
    """
    if isinstance(graph, Graph):
        return conversions.to_networkx(graph)
    own = _graph_of(graph)
    network = conversions.networkx_of(own, ids := own.ids or own.names)
    for name, column in _with_own_attributes(own, _findings(graph)).items():
        for node, value in zip(ids, column, strict=True):
            if value is not None:
                network.nodes[node][name] = value
    return network


def export(
    model: Any, path: PathLike, *, n_jobs: int | None = None, overwrite: bool = False
) -> None:
    """Write the graph of `to_networkx` to a file, with the positions and colours of the disk.

    The file's extension chooses the format: `.gexf` or `.graphml`. A file that this package did not
    write, such as the original graph, is replaced only with `overwrite=True`.
    """
    if (ending := Path(path).suffix.lower()) not in ENDINGS:
        raise InputError(f"{path} must end in {' or '.join(ENDINGS)}.")
    with writing(path, overwrite=overwrite) as temporary:
        _write(model, temporary, ending, n_jobs)


def _write(model: Any, path: Path, ending: str, n_jobs: int | None) -> None:
    graph, look, is_gexf = _graph_of(model), look_of(model, n_jobs), ending == ".gexf"
    added = _findings(model) | ({} if is_gexf else look)
    nodes = _with_own_attributes(graph, added, reserved=_OF_NODES_IN_GEXF * is_gexf)
    labels = zip(nodes.get("label", [None] * graph.n_nodes), graph.titles, strict=True)
    nodes["label"] = [title if own is None else own for own, title in labels]
    edges = graph.edge_list()
    columns = conversions.edge_columns(edges, _OF_EDGES_IN_GEXF * is_gexf)
    network = Network(graph.ids or graph.names, nodes, edges.ends, columns, bool(graph.directed))
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(gexf(network, look) if is_gexf else graphml(network))


def _graph_of(model: Any) -> Graph:
    if not (isinstance(model, GraphEstimator) and hasattr(model, "graph_")):
        raise InputError(f"This {type(model).__name__} is not a fitted model of a graph's nodes.")
    return model.graph_


def _findings(model: GraphEstimator) -> Columns:
    graph, found = model.graph_, Columns()
    if isinstance(model, CommunityEmbedding):
        found["community"] = model.labels_.tolist()
        found["probability"] = model.shares_.max(axis=1).toarray().astype(float).round(6).tolist()
        for number, labels in enumerate(model.labels_by_level(), 1):
            found[f"level{number}"] = labels.tolist()
        if model.cover_ is not None:
            found["communities"] = model.cover_.tolil().rows.tolist()
    if isinstance(model, NodeClassifier):
        found["predicted_class"] = model.predict().tolist()
    if graph.sides is not None and "bipartite" not in graph.attributes:
        found["bipartite"] = graph.sides.astype(int).tolist()
    if truth := graph.truth:
        rows = truth.membership.tolil().rows
        found["classes"] = [[truth.names[known] for known in row] or None for row in rows]
    return found


def _with_own_attributes(graph: Graph, added: Columns, reserved: tuple[str, ...] = ()) -> Columns:
    """Put the user's attributes first, adding the prefix `input_` to any whose name is taken."""
    columns = Columns()
    for name, column in graph.attributes.items():
        free = name
        while free in (*added, *reserved, *columns) or (free != name and free in graph.attributes):
            free = f"input_{free}"
        if free != name:
            warn(f"The attribute {name!r} is exported as {free!r}, because its name is taken.")
        columns[free] = conversions.cells_of(column)
    return columns | added


def look_of(model: GraphEstimator, n_jobs: int | None) -> Columns:
    """Return each node's place, size and colour, under the names that Gephi reads."""
    scene = scene_of(model, n_jobs=n_jobs)
    points = np.full((model.graph_.n_nodes, 2), np.nan)
    plane, sizes = scene.embedding, np.sqrt(point_sizes(scene))
    points[scene.rows] = plane.points / plane.space.frame(plane.points, np.zeros(2), 1.0)[1]
    undrawn = np.isnan(points[:, 0])
    turns = np.linspace(0, 2 * np.pi, undrawn.sum(), endpoint=False)
    points[undrawn] = _RING_OF_UNDRAWN * np.column_stack([np.cos(turns), np.sin(turns)])
    colouring, places = colouring_of(scene, None), np.full(len(points), -1)
    places[scene.rows] = np.arange(len(scene.rows))
    sizes, groups = np.append(sizes, sizes.min())[places], np.append(colouring.groups, -1)[places]
    x, y = (points * _RADIUS_PER_ROOT * math.sqrt(len(points))).round(3).T.tolist()
    r, g, b = as_bytes(colouring.colours)[groups].T.tolist()
    return {"x": x, "y": y, "size": (_SIZE * sizes).round(2).tolist(), "r": r, "g": g, "b": b}
