"""The commands that train classifiers: `hxmc train` and `compare`."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.classifiers.catalogue import MODELS, make_classifier
from hypergraph_xmc.classifiers.settings import (
    ClassifierSettings,
    DescentSettings,
    EvidenceSettings,
    SpaceSettings,
)
from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import METRICS, show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, Output, Running, SettingFlags, flags_of
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.pipes import is_readable
from hypergraph_xmc.runtime.progress import stage

ModelName = Annotated[str, Parameter(help=f"One of {', '.join(MODELS)}.")]


@flags_of(EvidenceSettings, SpaceSettings, DescentSettings, ClassifierSettings, defaults=False)
class ClassifierFlags(SettingFlags):
    """The settings that many classifiers have. Each has its own defaults."""


def train(
    data: str | None = None,
    /,
    *more: str,
    model: ModelName = "label-tree",
    tune_thresholds: bool = False,
    reading: CorpusReading = CorpusReading(),
    training: ClassifierFlags = ClassifierFlags(),
    running: Running = Running(),
    output: Output = Output(),
) -> None:
    """Train a multi-label classifier on features or on raw text.

    Args:
        data: A file, or the name of a data set such as wordnet-animals. Without it, the names in
            --label-names give a tagger by themselves.
        more: Further files, which are read along with the first.
        tune_thresholds: Also tune each label's threshold for macro-F1. This takes one more fit.
    """
    from hypergraph_xmc.classifiers.tuning import fit_with_thresholds, plain_settings
    from hypergraph_xmc.cli.tagging import caveats

    foreign = training.apply(classifier := make_classifier(model))
    if vars(training)["device"] == "cpu" and "device" in foreign:
        foreign.remove("device")  # A model without a device trains on the CPU anyway.
    if foreign:
        known = ", ".join(classifier.get_params(deep=False))
        raise InputError(f"{model} has no setting {foreign[0]}. It has {known}.")
    if data is None and not (reading.label_names and model == "label-tree" and not tune_thresholds):
        raise InputError(
            "Give a file of examples. The default model can also start from --label-names alone, "
            "but has no thresholds to tune then."
        )
    sources = [data, *more] if data else [str(reading.label_names)]
    with start_job("train", output, *sources, *reading.files) as job:
        job.claim(METRICS, model=classifier)
        reader: Callable[..., Any] = reading.corpus if data else reading.vocabulary
        corpus = job.read(reader, sources)
        with job.fitting(running, classifier, corpus, tune_thresholds):
            fit_with_thresholds(classifier, corpus) if tune_thresholds else classifier.fit(corpus)
        job.write_model(classifier)
        scores: dict[str, Any] = {
            "examples": classifier.n_examples_,
            "features": classifier.n_features_in_,
            "labels": len(classifier.label_ids_),
            "model_megabytes": job.path("model.hxmc").stat().st_size / 1e6,
        }
        if text := classifier.features_.text:
            scores["analyzer"] = text.analyzer_
        job.write_metrics(scores, {"model": model} | plain_settings(classifier))
    job.report({model: scores})
    show_notes(caveats(classifier), output)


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
    from hypergraph_xmc.plots.curves import plot_comparison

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
            train_corpus = reading.corpus(train)
            test_reading = replace(reading, labels=test_labels, vectors=test_vectors)
            test_reading = replace(test_reading, label_names=None, language=None)
            test_corpus = test_reading.corpus(test or train, "test")
        show_notes(train_corpus.notes + test_corpus.notes, output)
        rows = comparison.compare(train_corpus, test_corpus, chosen, memory=memory)
        job.write_table("comparison.csv", comparison.COLUMNS, (list(row.values()) for row in rows))
        if not output.no_plot:
            plot_comparison(rows, job.path("comparison.png"))
        scores = {
            "examples": test_corpus.n_examples,
            "labels": train_corpus.n_labels,
            "models": rows,
        }
        job.write_metrics(scores, {"seed": training.random_state})
    shown = [key for key in comparison.COLUMNS if key != "error" or any(row[key] for row in rows)]
    cells = ([terminal.formatted(key, row[key]) for key in shown] for row in rows)
    job.report_table([terminal.heading(key) for key in shown], cells)
