"""`hxmc communities` and `hxmc cut`, with the files and the report that they write."""

from collections import Counter
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.options import (
    AnyReading,
    NodeOutput,
    OneOrMore,
    Running,
    SettingFlags,
    ThreadsFlag,
    ZeroOrMore,
    flags_of,
)
from hypergraph_xmc.communities.settings import CommunitySettings
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.data.graph import Graph


_PLAUSIBLE_SHARE = 0.15
_ALL_TIMES = "The edges of all times were merged. To follow them through time, pass --every SPAN."
_SHOWN_ROWS = 10
_HEADER = "node", "community", "probability"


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
        claim_communities(job, model, network)
        if network.edges is not None and network.edges.time and model.every is None:
            show_notes([_ALL_TIMES], output)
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
    within: ZeroOrMore | None = None,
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
        within: Divide only this community further. The others keep their ids. With -k, that is
            the number of its parts.
        seed: The random seed for the probabilities, and for the search within a community.
    """
    if [count, level, max_size].count(None) not in ((2,) if within is None else (2, 3)):
        raise InputError("Give exactly one of -k, --level and --max-size, or --within.")
    with start_job("cut", output, model) as job:
        fitted = _load_communities(job, model, threads)
        claim_communities(job, fitted)
        job.check_shown(fitted.graph_)
        with stage("cutting"):
            fitted = fitted.cut(
                count, level=level, max_size=max_size, within=within, random_state=seed
            )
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


def claim_communities(
    job: Job, model: "CommunityEmbedding", graph: "Graph | None" = None, *, changes: bool = False
) -> None:
    """Claim the files of a model of communities. Some depend on its `graph`, or on `changes`."""
    from hypergraph_xmc.communities.layers import has_layers

    graph, has_time = graph or getattr(model, "graph_", None), model.every is not None
    names = ["communities.csv", "memberships.csv", "summary.csv", "hierarchy.csv"]
    names += ["embedding.csv", METRICS, *["changes.csv"] * (changes or has_time)]
    names += ["timeline.csv"] * has_time
    if graph is not None:
        names += ["layers.csv"] * has_layers(graph)
        names += ["broken_ties.csv"] * (graph.repulsion is not None)
    figures = [*DISK_FILES, "levels.png", *["timeline.png"] * has_time]
    job.claim(*names, figures=figures, model=model)


def write_communities(job: Job, model: "CommunityEmbedding") -> None:
    """Write the model, its tables and its figures."""
    points = partial(job.write_embedding, model.embedding_)
    job.write_model(model, points, partial(_write_tables, job, model))
    job.draw(model, threads=model.n_jobs)
    if not job.output.no_plot:
        from hypergraph_xmc.plots.figures import save_levels, save_timeline

        with stage("drawing"):
            save_levels(model, job.path("levels.png"))
            if model.timeline_ is not None:
                save_timeline(model, job.path("timeline.png"))


def _write_tables(job: Job, model: "CommunityEmbedding") -> None:
    names, labels, shares = model.graph_.names, model.labels_, model.shares_.tocoo()
    stability = [] if model.stability_ is None else [model.stability_]
    header, best = [*_HEADER, *["stability"] * len(stability)], model.shares_.max(axis=1).toarray()
    job.write_columns("communities.csv", header, names, labels, best, *stability)
    if model.cover_ is None:
        shown = (shares.data >= _PLAUSIBLE_SHARE) | (shares.col == labels[shares.row])
    else:
        shares, shown = model.cover_.tocoo(), slice(None)
    members = list(map(names.__getitem__, shares.row[shown].tolist()))
    job.write_columns("memberships.csv", _HEADER, members, shares.col[shown], shares.data[shown])
    _write_summary(job, model)
    levels = model.labels_by_level()
    header = ["node", *(f"level{number + 1}" for number in range(len(levels)))]
    job.write_columns("hierarchy.csv", header, names, *levels)
    _write_changes(job, model)
    if layers := model.layers():
        job.write_table(
            "layers.csv", layers[0]._fields, ((*one[:2], *map(rounded, one[2:])) for one in layers)
        )
    if model.graph_.repulsion is not None:
        header = ["source", "target", "weight", "source_community", "target_community"]
        job.write_table("broken_ties.csv", header, model.broken_ties())


def _write_changes(job: Job, model: "CommunityEmbedding") -> None:
    header = "event", "community", "other", "size"
    if (timeline := model.timeline_) is not None:
        order = timeline.slices.argsort(kind="stable")
        nodes, slices, labels = (
            one[order].tolist() for one in (timeline.nodes, timeline.slices, timeline.labels)
        )
        columns = (
            map(model.graph_.names.__getitem__, nodes),
            map(timeline.times.__getitem__, slices),
        )
        job.write_table(
            "timeline.csv", ("node", "time", "community"), zip(*columns, labels, strict=True)
        )
        job.write_table("changes.csv", (*header, "time"), map(astuple, timeline.changes))
    elif model.changes_ is not None:
        job.write_table("changes.csv", header, (astuple(one)[:4] for one in model.changes_))


def _write_summary(job: Job, model: "CommunityEmbedding") -> None:
    from hypergraph_xmc.communities.marks import marks_of

    summaries, hierarchy, groups = model.summary(), model.hierarchy_, model._groups
    parents = hierarchy.parents(groups).tolist()
    header = ["community", "size", "conductance", "central_nodes", "parent"]
    marks = marks_of(model.graph_, groups)
    rows = (
        (*summary[:3], "; ".join(summary.central_nodes), "" if parent < 0 else parent, *cells)
        for summary, parent, *cells in zip(summaries, parents, *marks.values(), strict=True)
    )
    header += [f"input_{name}" if name in header else name for name in marks]
    job.write_table("summary.csv", header, rows)


def write_result(
    job: Job,
    model: "CommunityEmbedding",
    baselines: dict[str, dict[str, float]],
    seed: Any,
    **more: Any,
) -> partial[None]:
    """Write every file, and return the call that prints the report."""
    from hypergraph_xmc.communities.scoring import graph_counts, score_cover, score_partition

    with stage("scoring"):
        scores: dict[str, Any] = graph_counts(model.graph_)
        scores |= score_partition(model.graph_, model.labels_)
        if model.cover_ is not None:
            scores |= score_cover(model.graph_, model.cover_)
        scores |= {"significant": bool(model.significant_), "p_value": model.p_value_}
        scores |= {"continuum": bool(model.continuum_), **more}
        found = _level_report(model)
    changes = model.changes_
    if (timeline := model.timeline_) is not None:
        scores |= {"slices": len(timeline.times), "staying_share": timeline.kept_share}
        changes, found["timeline_p_value"] = timeline.changes, timeline.p_value
    if changes is not None:
        counts = Counter(change.event for change in changes)
        scores |= {f"{event}s": counts[event] for event in ("birth", "death", "split", "merge")}
    write_communities(job, model)
    baseline_scores = {
        f"{name.lower()}_{key}": value
        for name in baselines
        for key, value in baselines[name].items()
    }
    job.write_metrics(scores | found | baseline_scores, model.settings_ | {"seed": seed})
    return partial(job.report, {"hxmc": scores} | baselines, partial(_print_details, model, found))


def _level_report(model: "CommunityEmbedding") -> dict[str, Any]:
    hierarchy = model.hierarchy_
    is_default = model.level_ == hierarchy.default
    unknown = [None] * len(hierarchy.levels)
    supports = unknown if hierarchy.supports is None else hierarchy.supports.tolist()
    return {
        "levels": list(hierarchy.levels),
        "level": model.level_,
        "rule": hierarchy.rule if is_default else "This is the cut that was asked for.",
        "level_modularities": hierarchy.modularities.tolist(),
        "level_savings": hierarchy.savings.tolist(),
        "level_stabilities": hierarchy.stabilities.tolist(),
        "level_supports": supports,
        "remarks": model.remarks(),
    }


def _print_details(model: "CommunityEmbedding", found: dict[str, Any]) -> None:
    if layers := model.layers():
        rows = (
            (name, f"{edges:,}", f"{weight:.2f}", f"{agreement:.0%}", f"{by_chance:.0%}")
            for name, edges, weight, agreement, by_chance in layers[:_SHOWN_ROWS]
        )
        print()
        terminal.print_table(["Layer", "Edges", "Weight", "Agreement", "By chance"], rows)
    _print_levels(found)


def _print_levels(found: dict[str, Any]) -> None:
    keys = "levels", "level_modularities", "level_savings", "level_stabilities", "level_supports"
    if len(found["levels"]) > 1:
        rows = (
            (
                number,
                f"{count:,}",
                f"{modularity:.1%}",
                f"{saving:.2f}",
                f"{stability:.2f}",
                "–" if support is None else f"{support:.2f}",
                "shown above" * (number == found["level"]),
            )
            for number, (count, modularity, saving, stability, support) in enumerate(
                zip(*map(found.get, keys), strict=True), 1
            )
        )
        print()
        evidence = "Modularity", "Bits saved per node", "Stability", "Support"
        terminal.print_table(["Level", "Communities", *evidence, ""], rows)
    print("", found["rule"], *found["remarks"], sep="\n")
