"""`hxmc classify`."""

from typing import Any, Literal

from hypergraph_xmc.cli.job import DISK_FILES, Job, show_notes, start_job
from hypergraph_xmc.cli.options import GraphReading, Output, Positive, Running, WalkTraining
from hypergraph_xmc.runtime.progress import stage


def classify(
    graph: str,
    /,
    *,
    method: Literal["gaussian", "barycenter", "logistic"] | None = None,
    folds: Positive = 5,
    top_k: Positive = 5,
    reading: GraphReading = GraphReading(),
    training: WalkTraining = WalkTraining(),
    running: Running = Running(),
    output: Output = Output(),
) -> None:
    """Cross-validate on the nodes of known class, and label the others.

    Args:
        graph: A file, or the name of a data set such as karate or dblp.
        method: The classifier. By default, the one that does best in cross-validation.
        folds: The number of folds.
        top_k: The number of classes to list for each node.
    """
    from hypergraph_xmc.communities.partitions import graph_counts
    from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
    from hypergraph_xmc.nodes.node_classifier import NodeClassifier

    with start_job("classify", output, graph, reading.truth) as job:
        with stage("reading"):
            network = reading.graph(graph)
        show_notes(network.notes, output)
        embedder = WalkEmbedding(**training.arguments())
        model = NodeClassifier(
            embedder,
            method=method,
            folds=folds,
            random_state=training.seed,
            n_jobs=training.threads,
        )
        with job.fitting(running, model, network):
            model.fit(network)
        predicted = write_unlabelled(job, model, top_k)
        job.write_embedding(model.embedding_)
        job.write_model(model)
        job.draw(model, [*DISK_FILES, "regions.png"], training.threads)
        scores = graph_counts(network) | {
            "classes": len(model.classifier_.classes_),
            "scored_nodes": model.n_scored_,
            "predicted_nodes": predicted,
            "method": model.method_,
            **model.scores_,
        }
        others = {name: values for name, values in model.method_scores_.items() if name != method}
        flat = {f"{name}_{key}": value for name in others for key, value in others[name].items()}
        job.write_metrics(scores | flat, model.settings_ | {"folds": folds, "seed": training.seed})
    job.report(
        {"hxmc": scores} | {name.replace("_", " "): values for name, values in others.items()}
    )


def write_unlabelled(job: Job, model: Any, top_k: int) -> int:
    """Write the predictions for the nodes of no known class, and return their number."""
    graph = model.graph_
    nodes = [name for name, known in zip(graph.names, graph.truth.known, strict=True) if not known]
    job.write_predictions(nodes, model.rank(nodes, top_k).named() if nodes else [])
    return len(nodes)
