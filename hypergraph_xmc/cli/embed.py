"""`hxmc embed`."""

from typing import Literal

from hypergraph_xmc.cli.job import show_notes, start_job
from hypergraph_xmc.cli.options import GraphReading, Output, WalkTraining
from hypergraph_xmc.runtime.progress import stage


def embed(
    graph: str,
    /,
    *,
    objective: Literal["walks"] = "walks",
    reading: GraphReading = GraphReading(),
    training: WalkTraining = WalkTraining(),
    output: Output = Output(),
) -> None:
    """Embed a graph's nodes as points.

    Args:
        graph: A file, or the name of a data set such as karate or dblp.
        objective: Learn from random walks.
    """
    from hypergraph_xmc.embedding.walk_embedding import WalkEmbedding
    from hypergraph_xmc.workflows.partitions import graph_counts

    with start_job("embed", output, graph, reading.truth) as job:
        with stage("reading"):
            network = reading.graph(graph)
        show_notes(network.notes, output)
        model = WalkEmbedding(**training.arguments()).fit(network)
        job.write_embedding(model.embedding_)
        job.write_model(model)
        scores = graph_counts(network)
        job.write_metrics(scores, model.settings_ | {"objective": objective, "seed": training.seed})
    job.report({"": scores})
