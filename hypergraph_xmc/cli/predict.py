"""`hxmc predict`."""

import json
import sys
from array import array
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

_EXAMPLES_SHOWN, _LABELS_SHOWN = 10, 10
_EXAMPLES_EXPLAINED, _LABELS_EXPLAINED, _REASONS_PER_KIND = 3, 3, 3
# A stream may be endless, so only its start is tested for drift.
_MOST_TESTED = 1_000_000


def predict(
    model: str,
    data: Data,
    /,
    *,
    top_k: Annotated[OneOrMore | None, Parameter(name=["--top-k", "-k"])] = None,
    threshold: float | None = None,
    tuned: bool = False,
    precision: float | None = None,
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
        precision: Accept as many labels as can be promised this precision, such as 0.95, in
            accepted.csv. The other examples go to review.csv, for a person to label.
        ids: Give each label's id beside its name.
        explain: Give the reasons for each label, in explanations.csv or in the JSON.
    """
    if tuned and threshold is not None:
        raise InputError("--tuned uses the model's own thresholds, so it takes no --threshold.")
    if precision is not None and (tuned or threshold is not None):
        raise InputError("--precision finds its own threshold, so it takes no other.")
    from hypergraph_xmc.cli import reviewing
    from hypergraph_xmc.cli.tagging import (
        Tagger,
        load_classifier,
        read_parts,
        read_whole,
        rename_labels,
    )

    def prepared() -> Tagger:
        classifier = load_classifier(model, threads)
        is_cut = tuned or threshold is not None or precision is not None
        usual = None if is_cut else 1 if classifier.one_label_ else 5
        tagger = Tagger(classifier, top_k or usual, threshold, tuned, explain, precision)
        show_notes([*tagger.notes, *rename_labels(tagger.model, reading)], output)
        return tagger

    # Here the vocabulary names the model's labels, and not those of the input.
    unnamed = replace(reading, label_names=None, language=None, label_column=["none"])
    if output.is_stream:
        tagger = prepared()
        _stream(tagger, read_parts(data, unnamed, tagger.model), output)
        return
    with start_job("predict", output, data, model, *reading.files, model=model) as job:
        job.claim(*(["predictions.csv"] if precision is None else reviewing.FILES))
        job.claim(*["explanations.csv"] * explain)
        with stage("reading"):
            tagger = prepared()
            job.claim(*[reviewing.MISFITS] * bool(tagger.record))
            corpus = read_whole(data, unnamed, tagger.model)
        show_notes(corpus.notes, output)
        answers, ranking = tagger.answers(corpus)
        scores: dict[str, Any] = {"examples": corpus.n_examples}
        settings = {"top_k": tagger.top_k, "threshold": threshold, "tuned": tuned}
        if precision is None:
            scores["predictions"] = _write_predictions(job, tagger, answers, ids)
        else:
            scores |= reviewing.write_triage(job, tagger, corpus, answers, ranking, ids)
            settings["precision"] = precision
        if tagger.explains:
            _write_reasons(job, answers)
        if tagger.record:
            scores |= reviewing.write_misfits(job, tagger.record, corpus, answers, ranking)
        job.keep_metrics(scores, settings)
        if output.json:
            job.metrics["results"] = [answer.as_record() for answer in answers]
    more = partial(_print_reasons, answers) if explain else None
    if precision is not None:
        job.report({"": {key: value for key, value in scores.items() if value is not None}}, more)
        return
    rows = (
        (example, ", ".join(_shown(tag, ids) for tag in tags[:_LABELS_SHOWN]))
        for example, tags, _ in answers[:_EXAMPLES_SHOWN]
    )
    job.report_table(["Example", "Labels"], rows, more)


def _stream(tagger: "Tagger", parts: Iterable["Corpus"], output: Output) -> None:
    import numpy as np

    from hypergraph_xmc.tagging.triage import warn_of_drift

    done, supports = 0, array("f")
    for part in parts:
        show_notes(part.notes, output)
        answers, ranking = tagger.answers(part, done)
        for answer in answers:
            sys.stdout.write(json.dumps(answer.as_record(), allow_nan=False) + "\n")
        sys.stdout.flush()
        done += part.n_examples
        if ranking.supports is not None:
            supports.extend(ranking.supports[: _MOST_TESTED - len(supports)].tolist())
    if tagger.record:
        warn_of_drift(tagger.record.drift(np.asarray(supports)))


def _write_predictions(job: Job, tagger: "Tagger", answers: list["Answer"], ids: bool) -> int:
    model = tagger.model
    job.write_predictions(
        (answer.example for answer in answers),
        ([(tag.name, tag.score) for tag in answer.tags] for answer in answers),
        dict(zip(model.label_names_, model.label_ids_, strict=True)) if ids else None,
    )
    return sum(len(answer.tags) for answer in answers)


def _write_reasons(job: Job, answers: list["Answer"]) -> None:
    rows = (
        (example, tag.name, kind, evidence, rounded(weight))
        for example, tags, _ in answers
        for tag in tags
        for kind, evidence, weight in tag.reasons or ()
    )
    job.write_table("explanations.csv", ("example", "label", "kind", "evidence", "weight"), rows)


def _shown(tag: "Tag", with_id: bool) -> str:
    name = f"{tag.name} <{tag.id}>" if with_id and tag.id != tag.name else tag.name
    return f"{name} ({tag.score:.2f})"


def _print_reasons(answers: list["Answer"]) -> None:
    if rows := list(_reason_rows(answers)):
        print()
        terminal.print_table(["Example", "Label", "Kind", "Evidence"], rows)


def _reason_rows(answers: list["Answer"]) -> Iterator[tuple[Any, ...]]:
    for example, tags, _ in [answer for answer in answers if answer.tags][:_EXAMPLES_EXPLAINED]:
        for tag in tags[:_LABELS_EXPLAINED]:
            by_kind: dict[str, list[str]] = {}
            for reason in tag.reasons or ():
                by_kind.setdefault(reason.kind, []).append(reason.evidence)
            for place, (kind, evidence) in enumerate(by_kind.items()):
                heading = ("", "") if place else (example, tag.name)
                yield *heading, kind, ", ".join(evidence[:_REASONS_PER_KIND])
