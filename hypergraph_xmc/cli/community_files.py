"""The files and the report of a model of communities."""

from collections import Counter
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding

_PLAUSIBLE_SHARE = 0.15
_HEADER = "node", "community", "probability"


def claim_communities(job: Job, model: "CommunityEmbedding", *, changes: bool = False) -> None:
    """Claim the files of a model of communities, which may have changes."""
    names = ["communities.csv", "memberships.csv", "summary.csv", "hierarchy.csv"]
    names += ["embedding.csv", METRICS, *["changes.csv"] * changes]
    job.claim(*names, figures=[*DISK_FILES, "levels.png"], model=model)


def write_communities(job: Job, model: "CommunityEmbedding") -> None:
    """Write the model, its tables and its figures."""
    job.write_model(model, meanwhile=partial(_write_tables, job, model))
    job.draw(model, threads=model.n_jobs)
    if not job.output.no_plot:
        from hypergraph_xmc.plots.figures import save_levels

        with stage("drawing"):
            save_levels(model, job.path("levels.png"))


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
    if model.changes_ is not None:
        rows = map(astuple, model.changes_)
        job.write_table("changes.csv", ("event", "community", "other", "size"), rows)
    job.write_embedding(model.embedding_)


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
        scores = graph_counts(model.graph_) | score_partition(model.graph_, model.labels_)
        if model.cover_ is not None:
            scores |= score_cover(model.graph_, model.cover_)
        scores |= {"significant": bool(model.significant_), **more}
        found = _findings(model)
    if model.changes_ is not None:
        counts = Counter(change.event for change in model.changes_)
        scores |= {f"{event}s": counts[event] for event in ("birth", "death", "split", "merge")}
    write_communities(job, model)
    beside = {
        f"{name.lower()}_{key}": value
        for name in baselines
        for key, value in baselines[name].items()
    }
    job.write_metrics(scores | found | beside, model.settings_ | {"seed": seed})
    return partial(job.report, {"hxmc": scores} | baselines, partial(_print_findings, found))


def _findings(model: "CommunityEmbedding") -> dict[str, Any]:
    hierarchy = model.hierarchy_
    is_default = model.level_ == hierarchy.default
    return {
        "levels": list(hierarchy.levels),
        "level": model.level_,
        "rule": hierarchy.rule if is_default else "This is the cut that was asked for.",
        "level_modularities": hierarchy.modularities.tolist(),
        "level_savings": hierarchy.savings.tolist(),
        "level_stabilities": hierarchy.stabilities.tolist(),
        "remarks": model.remarks(),
    }


def _print_findings(found: dict[str, Any]) -> None:
    keys = "levels", "level_modularities", "level_savings", "level_stabilities"
    if len(found["levels"]) > 1:
        rows = (
            (
                number,
                f"{count:,}",
                f"{modularity:.1%}",
                f"{saving:.2f}",
                f"{stability:.2f}",
                "shown above" * (number == found["level"]),
            )
            for number, (count, modularity, saving, stability) in enumerate(
                zip(*map(found.get, keys), strict=True), 1
            )
        )
        print()
        terminal.print_table(
            ["Level", "Communities", "Modularity", "Bits saved per node", "Stability", ""], rows
        )
    print("", found["rule"], *found["remarks"], sep="\n")
