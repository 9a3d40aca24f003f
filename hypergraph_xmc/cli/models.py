"""`hxmc nearest` and `hxmc place`, which work on a saved embedding."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.classify import CLASS_FIGURES, write_unlabelled
from hypergraph_xmc.cli.community_files import claim_communities, write_communities
from hypergraph_xmc.cli.embed import WORD2VEC, write_points
from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.options import EdgeReading, NodeOutput, Printing, TopK
from hypergraph_xmc.io.results.reports import as_json
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.pipes import is_readable
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.data.graph import Graph


def _load_embedded(path: str) -> Any:
    from hypergraph_xmc.data.embedding import Embedded
    from hypergraph_xmc.persistence.loading import load

    model = load(path)
    if not isinstance(model, Embedded):
        raise InputError(f"{path} holds a {type(model).__name__}, which has no embedding.")
    return model


def nearest(model: str, name: str, /, *, top_k: TopK = 10, printing: Printing = Printing()) -> None:
    """List the points nearest to a node or a label.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        name: The name of the node or label.
        top_k: The number of neighbours.
    """
    neighbours = _load_embedded(model).embedding_.nearest(name, top_k)
    if printing.json:
        print(as_json([{"name": other, "distance": distance} for other, distance in neighbours]))
    else:
        rows = ((other, f"{distance:.4f}") for other, distance in neighbours)
        terminal.print_table(["Name", "Distance"], rows)


def place(
    model: str,
    graph: str | None = None,
    /,
    *,
    reading: EdgeReading = EdgeReading(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Add new nodes to a fitted model, leaving its own nodes as they are.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        graph: The edges of the new nodes, to known nodes and to each other. A new node needs
            none if it has a row in --features.
    """
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.embedding.base import GraphEstimator

    if not (graph or reading.features):
        raise InputError("Give the edges of the new nodes, or their --features, or both.")
    # This is the one run that may replace the model that it reads, so that is no input.
    with start_job("place", output, graph or model, *reading.files, model=model) as job:
        job.draft.inputs = [path for path in job.draft.inputs if path != Path(model)]
        with stage("reading"):
            fitted = _load_embedded(model)
            if not isinstance(fitted, GraphEstimator):
                raise InputError(f"{model} is a model of labels. Only a graph's model takes nodes.")
            write = _claim_results(job, fitted)
            arriving, features = _arrivals(fitted.graph_, graph, reading, output)
        job.check_shown(fitted.graph_, arriving)
        with stage("placing"):
            grown = fitted.place(arriving, features)
        write(grown)
        first, more = fitted.graph_.n_nodes, {}
        if isinstance(grown, CommunityEmbedding):
            more["misfit_nodes"] = int(
                sum((grown.labels_ < 0)[first:] & grown.embedding_.placed[first:])
            )
        after = grown.graph_
        scores = {
            "nodes": after.n_nodes,
            "edges": after.n_edges,
            "new_nodes": after.n_nodes - first,
            **more,
        }
        job.write_metrics(scores, grown.settings_)
    job.report({"": scores})


def _claim_results(job: Job, model: Any) -> Callable[[Any], None]:
    """Claim the results that this kind of model has, and return the call that writes them anew."""
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.nodes.node_classifier import NodeClassifier

    if isinstance(model, CommunityEmbedding):
        claim_communities(job, model, changes=model.changes_ is not None)
        return partial(write_communities, job)
    classifies = isinstance(model, NodeClassifier)
    word2vec = job.draft.uses_model and bool(job.draft.ours(WORD2VEC))
    names = ["embedding.csv", METRICS, *["predictions.csv"] * classifies, *[WORD2VEC] * word2vec]
    figures = CLASS_FIGURES if classifies else DISK_FILES
    job.claim(*names, figures=figures, model=model)
    if job.draft.uses_model:
        # Known nodes get no new edges among themselves, so the links between them still hold.
        job.draft.kept.add("links.csv")

    def write(grown: Any) -> None:
        if classifies:
            write_unlabelled(job, grown, top_k=5)
        write_points(job, grown, word2vec)
        job.draw(grown, figures)

    return write


def _arrivals(
    known: "Graph", path: str | None, reading: EdgeReading, printing: Printing
) -> tuple["Graph | None", Any]:
    """Read the new nodes' edges and features.

    A file of features is read separately, since it may name nodes that have no edges.
    """
    from hypergraph_xmc.io.graphs.node_tables import node_rows

    is_apart = bool(reading.features) and (path is None or is_readable(reading.features or ""))
    edges = replace(reading, features=None) if is_apart else reading
    arriving = edges.graph(path, directed=known.directed) if path else None
    notes, names = (
        list(arriving.notes if arriving else ()),
        known.names + (arriving.names if arriving else ()),
    )
    rows = node_rows(reading.features, names, reading.encoding, notes) if is_apart else None
    show_notes(notes, printing)
    return arriving, rows
