"""The commands that apply a saved classifier: `hxmc predict` and `evaluate`."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import Job, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Data, OneOrMore, Output, ThreadsFlag
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.cli.tagging import Answer, Tag, Tagger
    from hypergraph_xmc.data.corpus import Corpus

from hypergraph_xmc.cli.job import METRICS
from hypergraph_xmc.cli.options import TopK

_EXAMPLES_SHOWN, _LABELS_SHOWN = 10, 10
_EXAMPLES_EXPLAINED, _LABELS_EXPLAINED, _REASONS_PER_KIND = 3, 3, 3


def predict(
    model: str,
    data: Data,
    /,
    *,
    top_k: Annotated[OneOrMore | None, Parameter(name=["--top-k", "-k"])] = None,
    threshold: float | None = None,
    tuned: bool = False,
    ids: bool = False,
    explain: bool = False,
    threads: ThreadsFlag = None,
    reading: CorpusReading = CorpusReading(),
    output: Output = Output(),
) -> None:
    """Rank the labels of new examples.

    With --out -, each example gets a line of JSON on standard output, as soon as it is done.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: A file, labelled or not; the name of a data set; or - for standard input.
        top_k: The most labels per example. By default 5, or 1 if each training example had one,
            or no limit with thresholds.
        threshold: Keep the labels whose probability reaches this.
        tuned: Keep the labels that reach the thresholds stored in the model, such as those from
            train --tune-thresholds.
        ids: Give each label's id beside its name.
        explain: Give the reasons for each label, in explanations.csv or in the JSON.
    """
    if tuned and threshold is not None:
        raise InputError("--tuned uses the model's own thresholds, so it takes no --threshold.")
    from hypergraph_xmc.cli.tagging import (
        Tagger,
        load_classifier,
        read_parts,
        read_whole,
        rename_labels,
    )

    def prepared() -> Tagger:
        classifier = load_classifier(model, threads)
        usual = None if threshold is not None or tuned else 1 if classifier.one_label_ else 5
        tagger = Tagger(classifier, top_k or usual, threshold, tuned, explain)
        show_notes([*tagger.notes, *rename_labels(tagger.model, reading)], output)
        return tagger

    # Here the vocabulary names the model's labels, and not those of the input.
    unnamed = replace(reading, label_names=None, language=None, label_column=["none"])
    if output.is_stream:
        tagger = prepared()
        _stream(tagger, read_parts(data, unnamed, tagger.model), output)
        return
    with start_job("predict", output, data, model, *reading.files, model=model) as job:
        job.claim("predictions.csv", *["explanations.csv"] * explain)
        with stage("reading"):
            tagger = prepared()
            corpus = read_whole(data, unnamed, tagger.model)
        show_notes(corpus.notes, output)
        answers = tagger.answers(corpus)
        _write_answers(job, tagger, answers, ids)
        count = sum(len(answer.tags) for answer in answers)
        scores = {"examples": corpus.n_examples, "predictions": count}
        job.keep_metrics(scores, {"top_k": tagger.top_k, "threshold": threshold, "tuned": tuned})
        if output.json:
            job.metrics["results"] = [answer.as_record() for answer in answers]
    rows = (
        (example, ", ".join(_shown(tag, ids) for tag in tags[:_LABELS_SHOWN]))
        for example, tags in answers[:_EXAMPLES_SHOWN]
    )
    more = partial(_print_reasons, answers) if explain else None
    job.report_table(["Example", "Labels"], rows, more)


def _stream(tagger: "Tagger", parts: Iterable["Corpus"], output: Output) -> None:
    done = 0
    for part in parts:
        show_notes(part.notes, output)
        for answer in tagger.answers(part, done):
            sys.stdout.write(json.dumps(answer.as_record(), allow_nan=False) + "\n")
        sys.stdout.flush()
        done += part.n_examples


def _write_answers(job: Job, tagger: "Tagger", answers: list["Answer"], ids: bool) -> None:
    model = tagger.model
    job.write_predictions(
        (answer.example for answer in answers),
        ([(tag.name, tag.score) for tag in answer.tags] for answer in answers),
        dict(zip(model.label_names_, model.label_ids_, strict=True)) if ids else None,
    )
    if tagger.explains:
        rows = (
            (example, tag.name, kind, evidence, rounded(weight))
            for example, tags in answers
            for tag in tags
            for kind, evidence, weight in tag.reasons or ()
        )
        header = "example", "label", "kind", "evidence", "weight"
        job.write_table("explanations.csv", header, rows)


def _shown(tag: "Tag", with_id: bool) -> str:
    name = f"{tag.name} <{tag.id}>" if with_id and tag.id != tag.name else tag.name
    return f"{name} ({tag.score:.2f})"


def _print_reasons(answers: list["Answer"]) -> None:
    if rows := list(_reason_rows(answers)):
        print()
        terminal.print_table(["Example", "Label", "Kind", "Evidence"], rows)


def _reason_rows(answers: list["Answer"]) -> Iterator[tuple[Any, ...]]:
    for example, tags in [answer for answer in answers if answer.tags][:_EXAMPLES_EXPLAINED]:
        for tag in tags[:_LABELS_EXPLAINED]:
            by_kind: dict[str, list[str]] = {}
            for reason in tag.reasons or ():
                by_kind.setdefault(reason.kind, []).append(reason.evidence)
            for place, (kind, evidence) in enumerate(by_kind.items()):
                heading = ("", "") if place else (example, tag.name)
                yield *heading, kind, ", ".join(evidence[:_REASONS_PER_KIND])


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
    from hypergraph_xmc.cli.tagging import load_classifier, read_whole

    with start_job("evaluate", output, data, model, *reading.files, model=model) as job:
        with stage("reading"):
            classifier = load_classifier(model, threads)
            job.claim("per_label.csv", "confusions.csv", "worst_examples.csv", METRICS)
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
        for name in ("per_label", "by_threshold", "worst_examples", "confusions"):
            if columns := getattr(result, name):
                job.write_table(f"{name}.csv", list(columns), zip(*columns.values(), strict=True))
        if result.by_threshold and not output.no_plot:
            from hypergraph_xmc.plots.curves import save_thresholds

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
