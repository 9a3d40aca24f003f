"""`hxmc communities` and `hxmc cut`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from hypergraph_xmc.cli.community_files import claim_communities, write_result
from hypergraph_xmc.cli.job import Job, start_job
from hypergraph_xmc.cli.options import (
    AnyReading,
    NodeOutput,
    OneOrMore,
    Running,
    ThreadsFlag,
    ZeroOrMore,
)
from hypergraph_xmc.cli.setting_flags import SettingFlags, flags_of
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.data.graph import Graph


@flags_of(CommunitySettings)
class _Flags(SettingFlags):
    """The settings of the communities and of their embedding."""


def communities(
    graph: str,
    /,
    *,
    louvain: bool = False,
    reading: AnyReading = AnyReading(),
    training: _Flags = _Flags(),
    running: Running = Running(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Find the communities of a graph, at several levels.

    Args:
        graph: A file, or the name of a data set such as karate or dblp. Given a corpus, the command
            finds the communities of its labels.
        louvain: Also run Louvain for comparison, and Leiden if igraph is installed.
    """
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding

    training.apply(model := CommunityEmbedding())
    with start_job("communities", output, graph, *reading.files) as job:
        claim_communities(job, model)
        network = job.read(reading.graph_or_labels, graph)
        job.check_shown(network)
        with job.fitting(running, model, network):
            model.fit(network)
        baselines = _baselines(network, training.random_state) if louvain else {}
        report = write_result(job, model, baselines, training.random_state)
    report()


def cut(
    model: str,
    /,
    *,
    count: Annotated[OneOrMore | None, Parameter(name=["--communities", "-k"])] = None,
    level: OneOrMore | None = None,
    max_size: OneOrMore | None = None,
    seed: ZeroOrMore = 0,
    threads: ThreadsFlag = None,
    output: NodeOutput = NodeOutput(),
) -> None:
    """Cut a saved hierarchy into communities by count, level or size, without retraining.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        count: The number of communities.
        level: The level of the hierarchy to use. Level 1 is the coarsest.
        max_size: The most nodes that a community may have.
        seed: The random seed for estimating membership probabilities. The cut does not depend on
            it.
    """
    if [count, level, max_size].count(None) != 2:
        raise InputError("Give exactly one of -k, --level and --max-size.")
    with start_job("cut", output, model) as job:
        fitted = _load_communities(job, model, threads)
        claim_communities(job, fitted)
        job.check_shown(fitted.graph_)
        with stage("cutting"):
            fitted = fitted.cut(count, level=level, max_size=max_size, random_state=seed)
        report = write_result(job, fitted, {}, seed)
    report()


def _load_communities(job: Job, path: str, threads: int | None) -> "CommunityEmbedding":
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding

    fitted = job.read_model(path)
    if not isinstance(fitted, CommunityEmbedding):
        raise InputError(f"{path} holds a {type(fitted).__name__}, which has no communities.")
    return fitted.set_params(n_jobs=threads)


def _baselines(graph: "Graph", seed: int) -> dict[str, dict[str, float]]:
    from hypergraph_xmc.communities import baselines
    from hypergraph_xmc.communities.scoring import score_partition

    with stage("louvain"):
        found = {"Louvain": baselines.louvain(graph, seed), "Leiden": baselines.leiden(graph, seed)}
        return {
            name: score_partition(graph, labels)
            for name, labels in found.items()
            if labels is not None
        }
