"""`hxmc predict` and `hxmc evaluate`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hypergraph_xmc.cli.job import show_notes, start_job
from hypergraph_xmc.cli.options import CorpusReading, OneOrMore, Output, ThreadsFlag, TopK
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.classifiers.base import MultiLabelClassifier
    from hypergraph_xmc.data.corpus import Corpus

Data = Annotated[str, Parameter(allow_leading_hyphen=True)]

_EXAMPLES_SHOWN, _LABELS_SHOWN = 10, 10


def _load_classifier(path: str, threads: int | None) -> "MultiLabelClassifier":
    from hypergraph_xmc.classifiers.base import MultiLabelClassifier
    from hypergraph_xmc.workflows.loading import load

    model = load(path)
    if not isinstance(model, MultiLabelClassifier):
        kind = type(model).__name__
        raise InputError(f"{path} holds a {kind}, not a classifier from `hxmc train`.")
    return model.set_params(n_jobs=threads)


def _read(data: str, reading: CorpusReading, model: "MultiLabelClassifier") -> "Corpus":
    """Read the test split, a file or standard input. A model of text takes any lines as texts."""
    from hypergraph_xmc.io.corpora.formats import format_for_text_model
    from hypergraph_xmc.io.corpus_loading import load_corpus
    from hypergraph_xmc.io.tables.source import FileError, Source

    if data == "-":
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "standard input")).open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            try:
                return _read(str(path), reading, model)
            except FileError as error:
                shown = Path(path.name) if error.path == path else error.path
                raise FileError(shown, error.line, error.problem) from error
    if model.features_.text is not None and not reading.format and Path(data).is_file():
        source = Source(Path(data), reading.encoding)
        reading = replace(reading, format=format_for_text_model(source))
    if reading.label_names is None:
        return reading.corpus(data, "test")
    corpus = replace(reading, label_names=None, language=None).corpus(data, "test")
    if corpus.label_ids == model.label_ids_[: corpus.n_labels]:
        # A table of parents may call labels by names that only the model knows.
        corpus = replace(corpus, label_names=model.label_names_[: corpus.n_labels])
    return load_corpus(
        corpus,
        label_names=reading.label_names,
        language=reading.language,
        encoding=reading.encoding,
    )


def _selected(
    model: "MultiLabelClassifier", corpus: "Corpus", threshold: float | None
) -> Iterator[list[tuple[str, float]]]:
    chosen = model.select(corpus, threshold)
    for start, stop in pairwise(chosen.indptr.tolist()):
        names = [model.label_names_[label] for label in chosen.indices[start:stop].tolist()]
        pairs = zip(names, chosen.data[start:stop].tolist(), strict=True)
        yield sorted(pairs, key=lambda pair: -pair[1])


def predict(
    model: str,
    data: Data,
    /,
    *,
    top_k: Annotated[OneOrMore | None, Parameter(name=["--top-k", "-k"])] = None,
    threshold: float | None = None,
    tuned: bool = False,
    threads: ThreadsFlag = None,
    reading: CorpusReading = CorpusReading(),
    output: Output = Output(),
) -> None:
    """Rank the labels of new examples.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: A file, labelled or not; the name of a data set; or - for standard input.
        top_k: The most labels per example. By default 5, or no limit with thresholds.
        threshold: Keep the labels whose probability reaches this.
        tuned: Keep the labels that reach the thresholds from train --tune-thresholds.
    """
    with start_job("predict", output, data, model, *reading.files) as job:
        with stage("reading"):
            classifier = _load_classifier(model, threads)
            if tuned and (classifier.thresholds_ is None or threshold is not None):
                raise InputError(
                    "--tuned needs a model from train --tune-thresholds, and no --threshold."
                )
            corpus = _read(data, reading, classifier)
        show_notes(corpus.notes, output)
        if threshold is None and not tuned:
            ranked = classifier.rank(corpus, top_k := top_k or 5).named()
        else:
            ranked = [pairs[:top_k] for pairs in _selected(classifier, corpus, threshold)]
        examples: Any = corpus.example_ids or range(corpus.n_examples)
        job.write_predictions(examples, ranked)
        scores = {"examples": corpus.n_examples, "predictions": sum(map(len, ranked))}
        job.keep_metrics(scores, {"top_k": top_k, "threshold": threshold, "tuned": tuned})
    leading = (pairs[:_LABELS_SHOWN] for pairs in ranked)
    shown = (", ".join(f"{name} ({score:.2f})" for name, score in pairs) for pairs in leading)
    rows = islice(zip(examples, shown, strict=True), _EXAMPLES_SHOWN)
    job.report_table(["Example", "Labels"], rows)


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
    """Score a classifier, and list the labels that it misses.

    Near misses get credit too, if the vocabulary in --label-names or in the model has parents.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: A labelled file, the name of a data set, or - for standard input.
        top_k: Score rankings at this depth, besides 1, 3 and 5.
        threshold: The probability for F1 and Hamming loss. By default the tuned ones, or 0.5.
        propensity: A and B of the propensity model.
    """
    from hypergraph_xmc.workflows import evaluation

    with start_job("evaluate", output, data, model, *reading.files) as job:
        with stage("reading"):
            classifier = _load_classifier(model, threads)
            corpus = _read(data, reading, classifier)
        show_notes(corpus.notes, output)
        settings: dict[str, Any] = {
            "top_k": top_k,
            "threshold": threshold,
            "propensity": propensity,
        }
        result = evaluation.evaluate(classifier, corpus, **settings)
        rows = zip(*result.per_label.values(), strict=True)
        job.write_table("per_label.csv", list(result.per_label), rows)
        job.write_metrics(result.scores, settings)
    job.report(_by_depth(result.scores))


def _by_depth(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {}
    for key, value in scores.items():
        measure, _, depth = key.partition("@")
        column = columns.setdefault(f"k = {depth}" if depth else "", {})
        column[f"{measure}@k" if depth else key] = value
    return columns
