"""`hxmc evaluate`."""

from functools import partial
from typing import Any

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import METRICS, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Data, Output, ThreadsFlag, TopK
from hypergraph_xmc.runtime.progress import stage

_LABELS_SHOWN = 10
_VERDICTS = {
    "better": "The new model is better, by micro-F1.",
    "worse": "The new model is worse, by micro-F1.",
    "undecided": "By micro-F1, these examples do not show which model is better.",
}


def evaluate(
    model: str,
    data: Data,
    /,
    *,
    against: str | None = None,
    top_k: TopK = 5,
    threshold: float | None = None,
    propensity: tuple[float, float] = (0.55, 1.5),
    threads: ThreadsFlag = None,
    reading: CorpusReading = CorpusReading(),
    output: Output = Output(),
) -> None:
    """Score a classifier, and list the labels and examples that it gets wrong.

    If the model's vocabulary or the one in --label-names has parents, hierarchical measures are
    reported too. They give partial credit for a related label.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: A labelled file, the name of a data set, or - for standard input.
        against: An older model to compare with, overall and for each label.
        top_k: Score rankings at this depth, besides 1, 3 and 5.
        threshold: The probability from which a label counts as predicted, for F1 and Hamming loss.
            By default the model's own, or 0.5.
        propensity: The parameters A and B of the propensity model (Jain et al., 2016), for PSP@k
            and PSnDCG@k.
    """
    from hypergraph_xmc.classifiers import evaluation
    from hypergraph_xmc.cli.tagging import load_classifier, read_whole

    with start_job("evaluate", output, data, model, *reading.files, model=model) as job:
        with stage("reading"):
            classifier = load_classifier(model, threads)
            old = load_classifier(against, threads) if against else None
            job.claim("per_label.csv", "confusions.csv", "worst_examples.csv", METRICS)
            job.claim(*["differences.csv"] * bool(against))
            if classifier.gives_probabilities:
                job.claim("by_threshold.csv", figures=["by_threshold.png"])
            corpus = read_whole(data, reading, classifier)
        show_notes(corpus.notes, output)
        settings: dict[str, Any] = {
            "top_k": top_k,
            "threshold": threshold,
            "propensity": propensity,
        }
        result = evaluation.evaluate(classifier, corpus, against=old, **settings)
        for name in ("per_label", "by_threshold", "worst_examples", "confusions", "differences"):
            if columns := getattr(result, name):
                job.write_named_columns(f"{name}.csv", columns)
        if result.by_threshold and not output.no_plot:
            from hypergraph_xmc.plots.curves import save_thresholds

            with stage("drawing"):
                path = job.path("by_threshold.png")
                save_thresholds(result.by_threshold, result.scores["threshold"], path)
        job.write_metrics(result.scores, settings)
    more = partial(_print_differences, result.differences) if against else None
    job.report(_by_depth(result.scores), more)


def _by_depth(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {}
    for key, value in scores.items():
        if value is not None and key != "verdict":
            measure, _, depth = key.partition("@")
            column = columns.setdefault(f"k = {depth}" if depth else "", {})
            column[f"{measure}@k" if depth else key] = value
    return columns


def _print_differences(columns: dict[str, list[Any]]) -> None:
    """Print the overall measures, and the labels that are clearly worse."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    worse = [row for row in rows if row["label"] and row["verdict"] == "worse"]
    cells = (
        (
            f"F1 of {row['label']}" if row["label"] else terminal.heading(row["measure"]),
            *(f"{row[key]:.1%}" for key in ("old", "new")),
            f"{100 * row['difference']:+.1f} ({100 * row['low']:+.1f} to {100 * row['high']:+.1f})",
            row["verdict"],
        )
        for row in [*(row for row in rows if not row["label"]), *worse[:_LABELS_SHOWN]]
    )
    print()
    terminal.print_table(["", "Old", "New", "Difference (95% interval)", "Verdict"], cells)
    print(f"\n{_VERDICTS[rows[0]['verdict']]} Labels that are clearly worse: {len(worse):,}.")
