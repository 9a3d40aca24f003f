"""Applying a saved classifier: reading its examples, and picking and explaining their labels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.matching import following, spellings_of, successor_columns
from hypergraph_xmc.classifiers.reasons import Explanation, Reason
from hypergraph_xmc.cli.options import CorpusReading
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.data.vocabulary import told_apart
from hypergraph_xmc.features.encoder import remembering
from hypergraph_xmc.io.corpora import streams
from hypergraph_xmc.io.corpora.formats import corpus_format, format_for_text_model
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.corpora.sparse_text import spelled_like
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.io.tables.excerpts import file_chunks, pipe_chunks
from hypergraph_xmc.io.tables.signatures import binary_format
from hypergraph_xmc.io.tables.source import is_compressed
from hypergraph_xmc.persistence.model_file import load
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.tagging.track_record import TrackRecord
from hypergraph_xmc.tagging.triage import Promise, are_misfits, record_of

# Each example's (label number, score) pairs, best first.
Picks = list[list[tuple[int, float]]]
_SUGGESTIONS_TO_REVIEW = 5


def load_classifier(path: str, threads: int | None) -> MultiLabelClassifier:
    """Load a model, which must be a multi-label classifier."""
    model = load(path)
    if not isinstance(model, MultiLabelClassifier):
        kind = type(model).__name__
        raise InputError(f"{path} holds a {kind}, not a classifier from `hxmc train`.")
    return model.set_params(n_jobs=threads)


def caveats(model: MultiLabelClassifier) -> list[str]:
    """Return what anyone who uses a model's scores should know of them."""
    if model.n_examples_:
        return []
    return [
        "This model has only the labels' names, so its scores are unchecked: they order the "
        "labels, but are no probabilities. Give it some labelled examples with hxmc update."
    ]


def read_whole(data: str, reading: CorpusReading, model: MultiLabelClassifier) -> Corpus:
    """Read all examples from a data set's test split, a file or standard input.

    For a model trained on text, a file in no recognised format is read as one text per line.
    """
    if model.features_.text is not None and not reading.format and pipes.is_readable(data):
        name = format_for_text_model(reading.opened(data), _options(reading))
        reading = replace(reading, format=name)
    if reading.label_names is None:
        return spelled_like(reading.corpus(data, "test", spellings_of(model)), model.label_ids_)
    corpus = replace(reading, label_names=None, language=None).corpus(data, "test")
    if corpus.label_ids == model.label_ids_[: corpus.n_labels]:
        # A table of parents may call labels by names that only the model knows.
        corpus = replace(corpus, label_names=model.label_names_[: corpus.n_labels])
    return load_corpus(
        corpus,
        label_names=reading.label_names,
        language=reading.language,
        encoding=reading.encoding,
        sheet=reading.sheet or (),
    )


def _options(reading: CorpusReading) -> CorpusOptions:
    text, labels = tuple(reading.text or ()), tuple(reading.label_column or ())
    return CorpusOptions(
        text=text, label_column=labels, id_column=reading.id_column, header=reading.header
    )


def read_parts(data: str, reading: CorpusReading, model: MultiLabelClassifier) -> Iterable[Corpus]:
    """Read the same examples as `read_whole` in parts, or at once if they cannot be streamed."""
    if reading.labels or reading.vectors or not pipes.is_readable(data):
        return [read_whole(data, reading, model)]
    source, name = reading.opened(data), reading.format
    takes_text, is_piped = model.features_.text is not None, pipes.is_pipe(data)
    detect = partial(
        format_for_text_model if takes_text else corpus_format, options=_options(reading)
    )
    chunks = pipe_chunks(source) if is_piped else file_chunks(source)
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if (is_compressed(first) or binary_format(first)) if is_piped else source.binary_format:
        name = None
    elif not name and is_piped:
        name, chunks = streams.detect_pipe_format(source, chunks, detect)
    elif not name:
        name = detect(source)
    streamable = streams.TEXT_FORMATS if takes_text else streams.FEATURE_FORMATS
    if name and name in streamable and (name != "jsonl" or streams.has_a_record_per_line(first)):
        return streams.read_parts(source, chunks, name, _options(reading))
    if is_piped:
        source.piped[source.path] = b"".join(chunks)
    return [read_whole(data, reading, model)]


class Tag(NamedTuple):
    """One label of an example. It has `reasons` only if they were asked for."""

    id: str
    name: str
    score: float
    reasons: list[Reason] | None


class Answer(NamedTuple):
    """An example's own id or its row, its labels, and whether it is `accepted` or a `misfit`."""

    example: str | int
    tags: list[Tag]
    marks: dict[str, bool]

    def as_record(self) -> dict[str, Any]:
        """Return the answer as it is written in JSON."""
        return {"example": self.example, "labels": list(map(_as_record, self.tags))} | self.marks


def _as_record(tag: Tag) -> dict[str, Any]:
    record: dict[str, Any] = {"id": tag.id, "name": tag.name, "score": rounded(tag.score)}
    if tag.reasons is not None:
        record["reasons"] = [one._asdict() | {"weight": rounded(one.weight)} for one in tag.reasons]
    return record


@dataclass(frozen=True)
class Tagger:
    """A model together with the options of `predict`. It rejects options that the model lacks."""

    model: MultiLabelClassifier
    top_k: int | None
    threshold: float | None
    tuned: bool
    explains: bool
    precision: float | None

    def __post_init__(self) -> None:
        model = self.model
        has_rule = model.thresholds_ is not None or model.threshold_ is not None or model.one_label_
        if self.tuned and not has_rule:
            raise InputError(
                "This model has no threshold of its own, so --tuned needs one from train "
                "--tune-thresholds."
            )
        if self.explains and not hasattr(model, "explain"):
            raise InputError(
                f"{type(model).__name__} cannot explain its labels. --explain needs a model on "
                "label trees, such as the default one."
            )

    @cached_property
    def promise(self) -> Promise | None:
        """What keeps the precision, if one was asked for."""
        return None if self.precision is None else Promise.of(self.model, self.precision)

    @property
    def record(self) -> TrackRecord | None:
        """What drift and misfits are judged by, if the model has it."""
        return record_of(self.model)

    @property
    def notes(self) -> list[str]:
        """What the user should know of how labels are picked."""
        if not self.tuned or self.model.thresholds_ is not None or self.model.one_label_:
            return caveats(self.model)
        return [
            *caveats(self.model),
            f"The model has no threshold per label, so its own {self.model.threshold_:.3g} applies "
            "to all.",
        ]

    def answers(self, corpus: Corpus, first_row: int = 0) -> tuple[list[Answer], Ranking]:
        """Tag the examples of a corpus. `first_row` is its offset within a longer input."""
        ids, names = self.model.label_ids_, self.model.label_names_
        examples: Any = corpus.example_ids or range(first_row, first_row + corpus.n_examples)
        with remembering():
            picks, ranking = self._picks(corpus)
            marks = [{"accepted": bool(row)} if self.promise else {} for row in picks]
            if self.promise:
                likeliest = _pairs(ranking.cut(self.top_k or _SUGGESTIONS_TO_REVIEW))
                picks = [own or other for own, other in zip(picks, likeliest, strict=True)]
            explanations = self._explanations(corpus, picks) if self.explains else [{}] * len(picks)
        for row in np.flatnonzero(are_misfits(self.record, ranking)) if self.record else ():
            marks[row]["misfit"] = True
        tags = (
            [Tag(ids[at], names[at], score, why.get(names[at])) for at, score in row]
            for row, why in zip(picks, explanations, strict=True)
        )
        return list(map(Answer, examples, tags, marks)), ranking

    def _picks(self, corpus: Corpus) -> tuple[Picks, Ranking]:
        model = self.model
        if self.promise:
            chosen, ranking = self.promise.accepted(corpus)
        elif self.top_k and self.threshold is None and not self.tuned:
            return _pairs(ranking := model.rank(corpus, self.top_k)), ranking
        else:
            chosen, ranking = model._select(model._queries(corpus), model._rule(self.threshold))
        pairs = list(zip(chosen.indices.tolist(), chosen.data.tolist(), strict=True))
        return [
            sorted(pairs[start:stop], key=lambda pair: -pair[1])[: self.top_k]
            for start, stop in pairwise(chosen.indptr.tolist())
        ], ranking

    def _explanations(self, corpus: Corpus, picks: Picks) -> list[Explanation]:
        """Explain each example's picked labels.

        Per-label thresholds can skip a higher-ranked label, so a picked one may lie deeper in the
        ranking. Only those examples are explained again, at a greater depth.
        """
        model: Any = self.model
        found: list[Explanation] = [{} for _ in picks]
        depth = max(map(len, picks))
        rows = [row for row, pairs in enumerate(picks) if pairs]
        while rows:
            for row, why in zip(rows, model.explain(corpus.subset(rows), depth), strict=True):
                found[row] = why | found[row]
            if depth >= len(names := model.label_names_):
                break
            rows = [row for row in rows if any(names[at] not in found[row] for at, _ in picks[row])]
            depth *= 2
        return found


def _pairs(ranking: Ranking) -> Picks:
    rows = zip(ranking.labels.tolist(), ranking.scores.tolist(), strict=True)
    return [list(zip(*row, strict=True)) for row in rows]


def rename_labels(model: MultiLabelClassifier, reading: CorpusReading) -> tuple[str, ...]:
    """Rename a model's labels in place by --label-names or --language, and return any notes."""
    if reading.label_names is None and reading.language is None:
        return ()
    named = load_corpus(
        Corpus(None, csr_array((0, len(model.label_ids_))), model.label_names_, model.label_ids_),
        label_names=reading.label_names or model.vocabulary_,
        language=reading.language,
        encoding=reading.encoding,
        sheet=reading.sheet or (),
    )
    renamed = following(model, named)
    name_of = dict(zip(named.label_ids, named.label_names, strict=True))
    retired, ids = successor_columns(renamed.vocabulary_), renamed.label_ids_
    names = [
        own if at in retired else name_of.get(ids[at], own)
        for at, own in enumerate(renamed.label_names_)
    ]
    model.label_ids_, model.label_names_ = ids, told_apart(ids, names)
    model.vocabulary_ = renamed.vocabulary_
    model.set_params()  # This drops what the model has cached of its labels.
    return named.notes
