"""`hxmc map`, with the files and the report that it writes."""

from functools import partial
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.cli.embed import beside_degree
from hypergraph_xmc.cli.job import COORDINATES, DISK_FILES, METRICS, Job, start_job
from hypergraph_xmc.cli.options import AnyReading, NodeOutput, ThreadsFlag, ZeroOrMore
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.data.graph import Graph
    from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap


def map(
    graph: str,
    /,
    *,
    hold_out: float | None = None,
    seed: ZeroOrMore = 0,
    threads: ThreadsFlag = None,
    reading: AnyReading = AnyReading(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Map a graph onto the hyperbolic plane, and score the map.

    Args:
        graph: A file, or the name of a data set such as karate or dblp. Given a corpus, the command
            maps its labels.
        hold_out: The share of edges to set aside for link prediction, such as 0.1.
        seed: The random seed. The same seed gives the same result.
    """
    from hypergraph_xmc.embedding.hold_out import split_edges
    from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap

    model, held = HyperbolicMap(random_state=seed, n_jobs=threads), None
    with start_job("map", output, graph, *reading.files) as job:
        claim_map(job, model)
        network = job.read(reading.graph_or_labels, graph)
        job.check_shown(network)
        if hold_out is not None:
            network, held = split_edges(network.undirected(), hold_out, seed)
        report = write_scored_map(job, model.fit(network), held, seed)
    report()


def claim_map(job: Job, model: "HyperbolicMap") -> None:
    """Claim the files of a map."""
    job.claim(COORDINATES, METRICS, figures=DISK_FILES, model=model)


def write_map(job: Job, model: "HyperbolicMap") -> None:
    """Write the model, its coordinates and its figures."""
    job.write_model(model, partial(job.write_coordinates, model.coordinates_))
    job.draw(model, threads=model.n_jobs)


def write_scored_map(
    job: Job, model: "HyperbolicMap", held: "Graph | None", seed: int
) -> partial[None]:
    """Write every file, and return the call that prints the report."""
    from hypergraph_xmc.communities.scoring import graph_counts
    from hypergraph_xmc.metrics.reconstruction import score_links
    from hypergraph_xmc.metrics.routing import greedy_routing

    graph, points, remarks = model.graph_.undirected(), model.coordinates_, model.remarks()
    scores: dict[str, Any] = graph_counts(graph)
    if graph.n_edges:
        scores |= score_links(graph, points, held, model.n_jobs)
        with stage("routing"):
            scores["greedy_routing"] = greedy_routing(graph, points, n_jobs=model.n_jobs)
    scores |= {"beta": model.beta_, "significant": model.significant_, "p_value": model.p_value_}
    write_map(job, model)
    job.write_metrics(scores | {"remarks": remarks}, model.settings_ | {"seed": seed})
    more = partial(print, "", *remarks, sep="\n") if remarks else None
    return partial(job.report, beside_degree(scores, "Map"), more)
