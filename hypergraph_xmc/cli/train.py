"""`hxmc train`, and the options of classifiers."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from hypergraph_xmc.classifiers.catalogue import MODELS, make_classifier
from hypergraph_xmc.cli.job import show_notes, start_job
from hypergraph_xmc.cli.options import (
    TRAINING,
    CorpusReading,
    Natural,
    Output,
    Positive,
    Running,
    estimator_arguments,
)
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage

ModelName = Annotated[str, Parameter(help=f"One of {', '.join(MODELS)}.")]


@Parameter(name="*", group=TRAINING)
@dataclass(frozen=True, kw_only=True)
class ClassifierTraining:
    """What a classifier takes. Unset options are left to the model."""

    dim: Positive | None = None
    """The dimension of the model's embedding."""
    geometry: Literal["poincare", "euclidean"] | None = None
    """The space to embed in."""
    ngrams: Positive | None = None
    """The most words in a term of raw text. By default, 1."""
    device: str | None = None
    """Where a torch model trains, such as cpu or cuda. By default, a GPU if there is one."""
    seed: Natural = 0
    """The same seed gives the same files."""
    threads: Positive | None = None
    """Threads to use. By default, all."""


def parsed_settings(settings: list[str]) -> dict[str, Any]:
    """Read NAME=VALUE pairs, in which a value is a number, true, false, none or a word."""
    parsed = {}
    for setting in settings:
        name, sign, value = map(str.strip, setting.partition("="))
        if not sign:
            raise InputError(f"--set takes NAME=VALUE, such as n_trees=1, not {setting!r}.")
        for parse in (
            int,
            float,
            lambda word: json.loads(word.lower().replace("none", "null")),
            str,
        ):
            try:
                parsed[name.replace("-", "_")] = parse(value)
                break
            except ValueError:
                continue
    return parsed


def train(
    data: str,
    /,
    *,
    model: ModelName = "label-tree",
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    tune_thresholds: bool = False,
    reading: CorpusReading = CorpusReading(),
    training: ClassifierTraining = ClassifierTraining(),
    running: Running = Running(),
    output: Output = Output(),
) -> None:
    """Train a multi-label classifier on features or on raw text.

    Args:
        data: A file, or the name of a data set such as wordnet-animals.
        settings: Any other argument of the model, such as --set n_trees=1. It can be repeated.
        tune_thresholds: Also find each label's threshold for macro-F1, by one more fit.
    """
    from hypergraph_xmc.workflows.training import fit_with_thresholds, plain_settings

    given = estimator_arguments(training) | parsed_settings(settings or [])
    if given.get("device") == "cpu" and not hasattr(make_classifier(model), "device"):
        del given["device"]
    classifier = make_classifier(model, **given)
    with start_job("train", output, data, reading.labels, reading.label_names) as job:
        with stage("reading"):
            corpus = reading.corpus(data)
        show_notes(corpus.notes, output)
        with job.fitting(running, classifier, corpus, tune_thresholds):
            fit_with_thresholds(classifier, corpus) if tune_thresholds else classifier.fit(corpus)
        job.write_model(classifier)
        scores = {
            "examples": corpus.n_examples,
            "features": classifier.n_features_in_,
            "labels": corpus.n_labels,
            "model_megabytes": job.path("model.hxmc").stat().st_size / 1e6,
        }
        job.write_metrics(scores, {"model": model} | plain_settings(classifier))
    job.report({model: scores})
