"""`hxmc classify`."""

from typing import Any

from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job, start_job
from hypergraph_xmc.cli.options import (
    GraphReading,
    NodeOutput,
    OneOrMore,
    Running,
    SettingFlags,
    flags_of,
)
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.nodes.settings import NodeSettings

CLASS_FIGURES = *DISK_FILES, "regions.png"


@flags_of(NodeSettings, WalkSettings)
class _Flags(SettingFlags):
    """The settings of the classifier and of its embedding."""


def classify(
    graph: str,
    /,
    *,
    top_k: OneOrMore = 5,
    reading: GraphReading = GraphReading(),
    training: _Flags = _Flags(),
    running: Running = Running(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Classify a graph's nodes: cross-validate on known classes, and predict the rest.

    Args:
        graph: A file, or the name of a data set such as karate or dblp.
        top_k: The number of classes to list for each node.
    """
    from hypergraph_xmc.communities.scoring import graph_counts
    from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
    from hypergraph_xmc.nodes.node_classifier import NodeClassifier

    model = NodeClassifier(WalkEmbedding())
    training.apply(model, model.embedder)
    with start_job("classify", output, graph, *reading.files) as job:
        job.claim("predictions.csv", "embedding.csv", METRICS, figures=CLASS_FIGURES, model=model)
        network = job.read(reading.graph, graph)
        job.check_shown(network)
        with job.fitting(running, model, network):
            model.fit(network)
        predicted = write_unlabelled(job, model, top_k)
        job.write_embedding(model.embedding_)
        job.write_model(model)
        job.draw(model, CLASS_FIGURES, model.n_jobs)
        scores = graph_counts(network) | {
            "classes": len(model.classes_),
            "scored_nodes": model.n_scored_,
            "predicted_nodes": predicted,
            "method": model.method_,
            **model.scores_,
        }
        by_method = model.method_scores_
        others = {name: by_method[name] for name in by_method if name != model.method}
        flat = {f"{name}_{key}": value for name in others for key, value in others[name].items()}
        settings = model.settings_ | {"folds": model.folds, "seed": model.random_state}
        job.write_metrics(scores | flat, settings)
    columns = {name.replace("_", " "): values for name, values in others.items()}
    job.report({"hxmc": scores} | columns)


def write_unlabelled(job: Job, model: Any, top_k: int) -> int:
    """Write the predictions for the nodes of no known class, and return their number."""
    graph = model.graph_
    nodes = [name for name, known in zip(graph.names, graph.truth.known, strict=True) if not known]
    job.write_predictions(nodes, model.rank(nodes, top_k).named() if nodes else [])
    return len(nodes)
