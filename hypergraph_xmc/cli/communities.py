"""`hxmc communities`."""

from typing import TYPE_CHECKING

from hypergraph_xmc.cli.job import Job, start_job
from hypergraph_xmc.cli.options import GraphReading, Output, Running
from hypergraph_xmc.cli.setting_flags import SettingFlags, flags_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.embedding.settings import WalkSettings
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding

# A node reaches this share in a second community with about three in ten of its edges there.
_PLAUSIBLE_SHARE = 0.15


@flags_of(CommunitySettings, WalkSettings)
class _Flags(SettingFlags):
    """The settings of the communities and of their embedding."""


def communities(
    graph: str,
    /,
    *,
    louvain: bool = False,
    reading: GraphReading = GraphReading(),
    training: _Flags = _Flags(),
    running: Running = Running(),
    output: Output = Output(),
) -> None:
    """Find the communities of a graph.

    Args:
        graph: A file, or the name of a data set such as karate or dblp.
        louvain: Show networkx's Louvain beside the result.
    """
    from hypergraph_xmc.communities import partitions
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding

    training.apply(model := CommunityEmbedding())
    with start_job("communities", output, graph, reading.truth) as job:
        network = job.read(reading.graph, graph)
        with job.fitting(running, model, network):
            model.fit(network)
        with stage("scoring"):
            scores = partitions.graph_counts(network) | partitions.score_partition(
                network, model.labels_
            )
        columns = {"hxmc": scores}
        if louvain:
            with stage("louvain"):
                columns["Louvain"] = partitions.score_partition(
                    network, partitions.louvain(network, training.random_state)
                )
        write_communities(job, model)
        job.write_embedding(model.embedding_)
        job.write_model(model)
        job.draw(model, threads=model.n_jobs)
        baseline = {f"louvain_{key}": value for key, value in columns.get("Louvain", {}).items()}
        job.write_metrics(scores | baseline, model.settings_ | {"seed": training.random_state})
    job.report(columns)


def write_communities(job: Job, model: "CommunityEmbedding") -> None:
    """Write `communities.csv`, `memberships.csv` and `summary.csv`."""
    names, labels, shares = model.graph_.names, model.labels_, model.membership_
    best = shares.max(axis=1)
    header = "node", "community", "probability"
    job.write_table("communities.csv", header, zip(names, labels.tolist(), best, strict=True))
    plausible = (shares >= best.clip(None, _PLAUSIBLE_SHARE)[:, None]) & (shares > 0)
    places = zip(*plausible.nonzero(), strict=True)
    job.write_table(
        "memberships.csv", header, ((names[node], k, shares[node, k]) for node, k in places)
    )
    job.write_table(
        "summary.csv",
        ("community", "size", "conductance", "central_nodes"),
        ((*summary[:3], "; ".join(summary.central_nodes)) for summary in model.summary()),
    )
