"""`hxmc compare`."""

import os
from dataclasses import replace

from hypergraph_xmc.classifiers.catalogue import MODELS, make_classifier
from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import METRICS, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Output
from hypergraph_xmc.cli.train import ClassifierFlags
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.pipes import is_readable
from hypergraph_xmc.runtime.progress import stage


def compare(
    train: str,
    test: str | None = None,
    /,
    *,
    models: str | None = None,
    memory: float | None = None,
    test_labels: str | None = None,
    test_vectors: str | None = None,
    reading: CorpusReading = CorpusReading(),
    training: ClassifierFlags = ClassifierFlags(),
    output: Output = Output(),
) -> None:
    """Train several classifiers, and compare their precision, time and size.

    Args:
        train: A file, or the name of a data set such as wordnet-animals.
        test: The examples to score on. For a named data set, by default its test split.
        models: The classifiers to compare, separated by commas. By default, all.
        memory: The memory limit for each model, in gigabytes. By default, most of the free memory.
        test_labels: A separate file of the test examples' labels.
        test_vectors: The dense vectors of the test examples. Required with --vectors.
    """
    from hypergraph_xmc.classifiers import comparison
    from hypergraph_xmc.plots.comparison import plot_comparison

    if test is None and (is_readable(train) or os.path.isdir(train)):
        raise InputError("Give a file of test examples after the training file.")
    if bool(reading.vectors) != bool(test_vectors):
        raise InputError("Give both --vectors and --test-vectors, or neither.")
    names = (models or "").replace(",", " ").split() or list(MODELS)
    chosen = {name: make_classifier(name) for name in names}
    training.apply(*chosen.values())
    with start_job(
        "compare", output, train, test, *reading.files, test_labels, test_vectors
    ) as job:
        job.claim("comparison.csv", METRICS, figures=["comparison.png"])
        with stage("reading"):
            taught = reading.corpus(train)
            test_reading = replace(reading, labels=test_labels, vectors=test_vectors)
            test_reading = replace(test_reading, label_names=None, language=None)
            held = test_reading.corpus(test or train, "test")
        show_notes(taught.notes + held.notes, output)
        rows = comparison.compare(taught, held, chosen, memory=memory)
        job.write_table("comparison.csv", comparison.COLUMNS, (list(row.values()) for row in rows))
        if not output.no_plot:
            plot_comparison(rows, job.path("comparison.png"))
        scores = {"examples": held.n_examples, "labels": taught.n_labels, "models": rows}
        job.write_metrics(scores, {"seed": training.random_state})
    shown = [key for key in comparison.COLUMNS if key != "error" or any(row[key] for row in rows)]
    cells = ([terminal.formatted(key, row[key]) for key in shown] for row in rows)
    job.report_table([terminal.heading(key) for key in shown], cells)
