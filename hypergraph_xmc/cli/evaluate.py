"""`hxmc evaluate`."""

from typing import Any

from hypergraph_xmc.cli.job import METRICS, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Data, Output, ThreadsFlag, TopK
from hypergraph_xmc.runtime.progress import stage


def evaluate(
    model: str,
    data: Data,
    /,
    *,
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
        top_k: Score rankings at this depth, besides 1, 3 and 5.
        threshold: The probability from which a label counts as predicted, for F1 and Hamming loss.
            By default the model's own, or 0.5.
        propensity: The parameters A and B of the propensity model (Jain et al., 2016), for PSP@k
            and PSnDCG@k.
    """
    from hypergraph_xmc.classifiers import evaluation
    from hypergraph_xmc.cli.examples import load_classifier, read_whole

    with start_job("evaluate", output, data, model, *reading.files, model=model) as job:
        with stage("reading"):
            classifier = load_classifier(model, threads)
            job.claim("per_label.csv", "worst_examples.csv", METRICS)
            if classifier.gives_probabilities:
                job.claim("by_threshold.csv", figures=["by_threshold.png"])
            corpus = read_whole(data, reading, classifier)
        show_notes(corpus.notes, output)
        settings: dict[str, Any] = {
            "top_k": top_k,
            "threshold": threshold,
            "propensity": propensity,
        }
        result = evaluation.evaluate(classifier, corpus, **settings)
        for name in ("per_label", "by_threshold", "worst_examples"):
            if columns := getattr(result, name):
                job.write_table(f"{name}.csv", list(columns), zip(*columns.values(), strict=True))
        if result.by_threshold and not output.no_plot:
            from hypergraph_xmc.plots.thresholds import save_thresholds

            with stage("drawing"):
                path = job.path("by_threshold.png")
                save_thresholds(result.by_threshold, result.scores["threshold"], path)
        job.write_metrics(result.scores, settings)
    job.report(_by_depth(result.scores))


def _by_depth(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {}
    for key, value in scores.items():
        if value is not None:
            measure, _, depth = key.partition("@")
            column = columns.setdefault(f"k = {depth}" if depth else "", {})
            column[f"{measure}@k" if depth else key] = value
    return columns
