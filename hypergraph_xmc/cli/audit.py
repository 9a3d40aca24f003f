"""`hxmc audit`."""

import warnings
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.classifiers.settings import ClassifierSettings, EvidenceSettings
from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Output, SettingFlags, flags_of
from hypergraph_xmc.features.passages import opening
from hypergraph_xmc.runtime.errors import InputError, InputWarning
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.data.corpus import Corpus
    from hypergraph_xmc.tagging.auditing import Audit

_ROWS_SHOWN, _CHARACTERS_SHOWN = 10, 60


@flags_of(EvidenceSettings, ClassifierSettings, defaults=False)
class AuditFlags(SettingFlags):
    """The settings of the classifier that checks the labels."""


def audit(
    data: str,
    /,
    *more: str,
    reading: CorpusReading = CorpusReading(),
    training: AuditFlags = AuditFlags(),
    output: Output = Output(),
) -> None:
    """Find the examples that are probably mislabelled, and the labels that are probably one.

    Args:
        data: A labelled file, or the name of a data set such as wordnet-animals.
        more: Further files, which are read along with the first.
    """
    from hypergraph_xmc.classifiers.tuning import plain_settings
    from hypergraph_xmc.tagging import auditing
    from hypergraph_xmc.tagging.classifier import LabelTreeClassifier

    training.apply(model := LabelTreeClassifier())
    with start_job("audit", output, data, *more, *reading.files) as job:
        job.claim("suspects.csv", "similar_labels.csv", METRICS, figures=["confusions.png"])
        corpus = job.read(reading.corpus, [data, *more])
        result = auditing.audit(corpus, model=model)
        job.write_named_columns("suspects.csv", result.suspects)
        job.write_named_columns("similar_labels.csv", result.similar_labels)
        if not output.no_plot:
            _draw(job, corpus, result, training)
        scores = {
            "examples": corpus.n_examples,
            "labels": corpus.n_labels,
            "suspects": len(result.suspects["example"]),
            "similar_labels": len(result.similar_labels["label"]),
        }
        job.write_metrics(scores, plain_settings(model))
    job.report({"": scores}, partial(_print_first_rows, result))


def _draw(job: Job, corpus: "Corpus", result: "Audit", flags: AuditFlags) -> None:
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding
    from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
    from hypergraph_xmc.plots.disk import plot_disk

    running: dict[str, Any] = {"random_state": flags.random_state, "n_jobs": flags.n_jobs}
    mapper = LabelEmbedding(HyperbolicMap(**running), feature_neighbors=5, **running)
    try:
        # Its warnings concern the taxonomy, which is not drawn.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            mapper.fit(corpus)
    except InputError:
        show_notes(["No two labels are related, so there is no map of them."], job.output)
        return
    with stage("drawing"):
        plot_disk(mapper, job.path("confusions.png"), overlay=result.confusions)


def _print_first_rows(result: "Audit") -> None:
    for columns in result.suspects, result.similar_labels:
        rows = islice(zip(*columns.values(), strict=True), _ROWS_SHOWN)
        if cells := [[_shown(*cell) for cell in zip(columns, row, strict=True)] for row in rows]:
            print()
            terminal.print_table(list(map(terminal.heading, columns)), cells)


def _shown(key: str, value: Any) -> str:
    if key == "text":
        return opening(value, _CHARACTERS_SHOWN)
    if key == "score":
        return f"{value:.2f}"
    return str(value) if key == "example" else terminal.formatted(key, value)
