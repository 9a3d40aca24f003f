"""Reading a classifier, and the examples to give it: whole, or in parts as they arrive."""

import io
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.cli.options import CorpusReading
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import streams
from hypergraph_xmc.io.corpora.formats import corpus_format, format_for_text_model
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.io.tables.excerpts import arriving_chunks, file_chunks
from hypergraph_xmc.io.tables.source import FileError, Source
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.workflows.loading import load

_STANDARD_INPUT = Path("standard input")


def load_classifier(path: str, threads: int | None) -> MultiLabelClassifier:
    """Load a model, which must be a multi-label classifier."""
    model = load(path)
    if not isinstance(model, MultiLabelClassifier):
        kind = type(model).__name__
        raise InputError(f"{path} holds a {kind}, not a classifier from `hxmc train`.")
    return model.set_params(n_jobs=threads)


def read_whole(data: str, reading: CorpusReading, model: MultiLabelClassifier) -> Corpus:
    """Read the test split, a file or standard input. A model of text takes any lines as texts."""
    if data == "-":
        return _read_copy(_piped_chunks(), reading, model)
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


def read_parts(data: str, reading: CorpusReading, model: MultiLabelClassifier) -> Iterable[Corpus]:
    """Read the examples of `read_whole` a part at a time, or in one if they cannot be cut."""
    is_piped = data == "-"
    if reading.labels or reading.vectors or not (is_piped or Path(data).is_file()):
        return [read_whole(data, reading, model)]
    takes_text = model.features_.text is not None
    tell = format_for_text_model if takes_text else corpus_format
    source = Source(_STANDARD_INPUT if is_piped else Path(data), reading.encoding)
    name, chunks = reading.format, _piped_chunks() if is_piped else file_chunks(source)
    if not name:
        name, chunks = (
            streams.early_format(source, chunks, tell) if is_piped else (tell(source), chunks)
        )
    cuttable = streams.TEXT_FORMATS if takes_text else streams.FEATURE_FORMATS
    if name and name in cuttable and source.suffix != ".npz":
        return streams.read_parts(source, chunks, name)
    return [_read_copy(chunks, reading, model) if is_piped else read_whole(data, reading, model)]


def _piped_chunks() -> Iterator[bytes]:
    return arriving_chunks(cast(io.BufferedIOBase, sys.stdin.buffer))


def _read_copy(
    chunks: Iterable[bytes], reading: CorpusReading, model: MultiLabelClassifier
) -> Corpus:
    """Readers pass over their input several times, which a pipe does not allow."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := folder / _STANDARD_INPUT).open("wb") as copy:
            copy.writelines(chunks)
        try:
            return read_whole(str(path), reading, model)
        except FileError as error:
            shown = _STANDARD_INPUT if error.path == path else error.path
            raise FileError(shown, error.line, error.problem) from error
