"""`hxmc train`, and the options of classifiers."""

from typing import Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.classifiers.catalogue import MODELS, make_classifier
from hypergraph_xmc.classifiers.settings import (
    ClassifierSettings,
    DescentSettings,
    EvidenceSettings,
    SpaceSettings,
)
from hypergraph_xmc.cli.job import METRICS, start_job
from hypergraph_xmc.cli.options import CorpusReading, Output, Running
from hypergraph_xmc.cli.setting_flags import SettingFlags, flags_of
from hypergraph_xmc.runtime.errors import InputError

ModelName = Annotated[str, Parameter(help=f"One of {', '.join(MODELS)}.")]


@flags_of(EvidenceSettings, SpaceSettings, DescentSettings, ClassifierSettings, defaults=False)
class ClassifierFlags(SettingFlags):
    """The settings that many classifiers have. Each has its own defaults."""


def train(
    data: str,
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
        data: A file, or the name of a data set such as wordnet-animals.
        more: Further files, which are read along with the first.
        tune_thresholds: Also tune each label's threshold for macro-F1. This takes one more fit.
    """
    from hypergraph_xmc.classifiers.tuning import fit_with_thresholds, plain_settings

    foreign = training.apply(classifier := make_classifier(model))
    if vars(training)["device"] == "cpu" and "device" in foreign:
        foreign.remove("device")  # A model without a device trains on the CPU anyway.
    if foreign:
        known = ", ".join(classifier.get_params(deep=False))
        raise InputError(f"{model} has no setting {foreign[0]}. It has {known}.")
    with start_job("train", output, data, *more, *reading.files) as job:
        job.claim(METRICS, model=classifier)
        corpus = job.read(reading.corpus, [data, *more])
        with job.fitting(running, classifier, corpus, tune_thresholds):
            fit_with_thresholds(classifier, corpus) if tune_thresholds else classifier.fit(corpus)
        job.write_model(classifier)
        scores: dict[str, Any] = {
            "examples": corpus.n_examples,
            "features": classifier.n_features_in_,
            "labels": len(classifier.label_ids_),
            "model_megabytes": job.path("model.hxmc").stat().st_size / 1e6,
        }
        if text := classifier.features_.text:
            scores["analyzer"] = text.analyzer_
        job.write_metrics(scores, {"model": model} | plain_settings(classifier))
    job.report({model: scores})
