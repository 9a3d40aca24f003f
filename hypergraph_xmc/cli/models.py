"""`hxmc nearest` and `hxmc place`, which work on a saved embedding."""

from typing import Any

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.classify import write_unlabelled
from hypergraph_xmc.cli.community_files import write_communities
from hypergraph_xmc.cli.job import show_notes, start_job
from hypergraph_xmc.cli.options import EdgeReading, Output, Printing, TopK
from hypergraph_xmc.io.results.reports import as_json
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage


def _load_embedded(path: str) -> Any:
    from hypergraph_xmc.data.embedding import Embedded
    from hypergraph_xmc.workflows.loading import load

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
    model: str, graph: str, /, *, reading: EdgeReading = EdgeReading(), output: Output = Output()
) -> None:
    """Add new nodes to a fitted model, leaving its own nodes as they are.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        graph: The edges of the new nodes, to known nodes and to each other.
    """
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.embedding.base import GraphEstimator
    from hypergraph_xmc.nodes.node_classifier import NodeClassifier

    with start_job("place", output, graph) as job:
        with stage("reading"):
            fitted = _load_embedded(model)
            if not isinstance(fitted, GraphEstimator):
                raise InputError(f"{model} is a model of labels. Only a graph's model takes nodes.")
            arriving = reading.graph(graph, directed=fitted.graph_.directed)
        show_notes(arriving.notes, output)
        with stage("placing"):
            grown = fitted.place(arriving)
        if isinstance(grown, CommunityEmbedding):
            write_communities(job, grown)
        if isinstance(grown, NodeClassifier):
            write_unlabelled(job, grown, top_k=5)
        job.write_embedding(grown.embedding_)
        job.write_model(grown)
        job.draw(grown)
        after = grown.graph_
        new_nodes = after.n_nodes - fitted.graph_.n_nodes
        scores = {"nodes": after.n_nodes, "edges": after.n_edges, "new_nodes": new_nodes}
        job.write_metrics(scores, grown.settings_)
    job.report({"": scores})
