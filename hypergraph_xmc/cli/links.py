"""`hxmc links`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.options import (
    EdgeReading,
    OneOrMore,
    Output,
    Running,
    SettingFlags,
    flags_of,
)
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.nodes.links.settings import LinkSettings
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import model_path
from hypergraph_xmc.runtime.pipes import is_readable
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.io.graphs.pairs import Pairs
    from hypergraph_xmc.nodes.links.predictor import LinkPredictor

Row = tuple[str, str, float]

_SUGGESTED, _SHOWN = 100, 5


@flags_of(LinkSettings)
class _Flags(SettingFlags):
    """The settings of the predictor."""


def links(
    graph: str,
    /,
    *,
    top_k: Annotated[OneOrMore | None, Parameter(name=["--top-k", "-k"])] = None,
    pairs: str | None = None,
    reading: EdgeReading = EdgeReading(),
    training: _Flags = _Flags(),
    running: Running = Running(),
    output: Output = Output(),
) -> None:
    """List the likeliest missing edges, or score given pairs.

    Args:
        graph: A file, the name of a data set such as karate or dblp, or a saved model of a graph.
        top_k: The number of missing edges to list. By default, 100.
        pairs: A table of node pairs to score instead. The output keeps their order.
    """
    from hypergraph_xmc.communities.scoring import graph_counts
    from hypergraph_xmc.io.graphs.pairs import load_pairs
    from hypergraph_xmc.nodes.links.predictor import LinkPredictor

    if top_k and pairs:
        raise InputError("Give either --top-k or --pairs: every listed pair gets a score.")
    model = LinkPredictor()
    training.apply(model)
    with start_job("links", output, graph, pairs, *reading.files, model=graph) as job:
        saved = _saved_model(graph, reading)
        job.protect_model(graph)
        job.claim("links.csv", METRICS, model=None if isinstance(saved, LinkPredictor) else model)
        network = saved.graph_ if saved else job.read(reading.graph, graph)
        asked = load_pairs(pairs, network, reading.encoding) if pairs else None
        if isinstance(saved, LinkPredictor):
            if replace(training, n_jobs=None) != _Flags():
                raise InputError(f"{graph} is trained already. For other settings, give the graph.")
            model = saved.set_params(n_jobs=model.n_jobs)
        else:
            with job.fitting(running, model, network):
                model.fit(network)
            job.write_model(model)
        rows = _scored(job, model, asked) if asked else _suggested(job, model, top_k or _SUGGESTED)
        job.write_table("links.csv", ("source", "target", "score"), map(_rounded, rows))
        counts = graph_counts(network) | {"pairs": len(rows)}
        if asked:
            counts["unknown_pairs"] = sum(math.isnan(score) for *_, score in rows)
        job.write_metrics(counts | model.scores_, model.settings_ | {"seed": model.random_state})
    _report(job, counts, model.scores_, [] if asked else rows[:_SHOWN])


def _is_model(source: str) -> bool:
    """Tell whether a path is a model, or a folder with one."""
    from hypergraph_xmc.io.tables.signatures import MODEL
    from hypergraph_xmc.io.tables.source import Source

    path = model_path(source)
    return is_readable(path) and (path.suffix == ".hxmc" or Source(path).binary_format == MODEL)


def _saved_model(source: str, reading: EdgeReading) -> Any:
    from hypergraph_xmc.embedding.base import GraphEstimator
    from hypergraph_xmc.persistence.model_file import load

    if not _is_model(source):
        return None
    if reading != EdgeReading(encoding=reading.encoding):
        raise InputError(f"{source} holds a graph that is read already. Drop the input options.")
    with stage("reading"):
        model = load(source)
    if not isinstance(model, GraphEstimator):
        raise InputError(f"{source} holds a {type(model).__name__}, which has no graph.")
    return model


def _suggested(job: Job, model: "LinkPredictor", count: int) -> Sequence[Row]:
    found = model.suggest(count)
    if len(found) < count:
        show_notes([f"The pairs that could still become edges number {len(found):,}."], job.output)
    return found


def _scored(job: Job, model: "LinkPredictor", pairs: "Pairs") -> Sequence[Row]:
    scores = model.score_pairs(pairs).tolist()
    notes = [*pairs.notes, pairs.unknown_note]
    if edges := scores.count(1):
        notes.append(f"Pairs that are already edges: {edges:,}. They score 1.")
    if barred := scores.count(0):
        notes.append(
            f"Pairs of enemies, of one node, or within one side: {barred:,}. They score 0."
        )
    show_notes(filter(None, notes), job.output)
    return [(*names, score) for names, score in zip(pairs.names, scores, strict=True)]


def _rounded(row: Row) -> tuple[str, str, float | str]:
    source, target, score = row
    return source, target, "" if math.isnan(score) else rounded(score)


def _report(
    job: Job, counts: dict[str, int], scores: dict[str, float], best: Sequence[Row]
) -> None:
    own, baseline = terminal.split_baseline(scores, "adamic_adar_")

    def list_best() -> None:
        print()
        rows = ((source, target, f"{score:.3f}") for source, target, score in best)
        terminal.print_table(["Source", "Target", "Score"], rows)

    columns = {"hxmc": counts | own} | ({"Adamic–Adar": baseline} if baseline else {})
    job.report(columns, list_best if best else None)
