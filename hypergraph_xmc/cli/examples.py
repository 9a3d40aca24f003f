"""Reading a classifier, and the examples to give it: whole, or in parts as they arrive."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.cli.options import CorpusReading
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import streams
from hypergraph_xmc.io.corpora.libsvm import spelled_like
from hypergraph_xmc.io.corpora.telling import corpus_format, format_for_text_model
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.io.tables.compression import is_compressed
from hypergraph_xmc.io.tables.excerpts import file_chunks, pipe_chunks
from hypergraph_xmc.io.tables.signatures import binary_format
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.persistence.loading import load
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError


def load_classifier(path: str, threads: int | None) -> MultiLabelClassifier:
    """Load a model, which must be a multi-label classifier."""
    model = load(path)
    if not isinstance(model, MultiLabelClassifier):
        kind = type(model).__name__
        raise InputError(f"{path} holds a {kind}, not a classifier from `hxmc train`.")
    return model.set_params(n_jobs=threads)


def read_whole(data: str, reading: CorpusReading, model: MultiLabelClassifier) -> Corpus:
    """Read all examples from a data set's test split, a file or standard input.

    For a model trained on text, a file in no recognised format is read as one text per line.
    """
    if model.features_.text is not None and not reading.format and pipes.is_readable(data):
        source = Source(Path(data), reading.encoding)
        reading = replace(reading, format=format_for_text_model(source))
    if reading.label_names is None:
        return spelled_like(reading.corpus(data, "test"), model.label_ids_)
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
    """Read the same examples as `read_whole` in parts, or at once if they cannot be streamed."""
    if reading.labels or reading.vectors or not pipes.is_readable(data):
        return [read_whole(data, reading, model)]
    source, name = Source(Path(data), reading.encoding), reading.format
    takes_text, is_piped = model.features_.text is not None, pipes.is_pipe(data)
    tell = format_for_text_model if takes_text else corpus_format
    chunks = pipe_chunks(source) if is_piped else file_chunks(source)
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if (is_compressed(first) or binary_format(first)) if is_piped else source.binary_format:
        name = None
    elif not name and is_piped:
        name, chunks = streams.early_format(source, chunks, tell)
    elif not name:
        name = tell(source)
    cuttable = streams.TEXT_FORMATS if takes_text else streams.FEATURE_FORMATS
    if name and name in cuttable and (name != "jsonl" or streams.has_a_record_per_line(first)):
        return streams.read_parts(source, chunks, name)
    if is_piped:
        source.piped[source.path] = b"".join(chunks)
    return [read_whole(data, reading, model)]
