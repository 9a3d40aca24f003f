"""`load_corpus`: the entry point for corpus files and named corpora."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.io.corpora.columns import corpus_of_table
from hypergraph_xmc.io.corpora.concatenation import concatenated
from hypergraph_xmc.io.corpora.formats import read_corpus_file
from hypergraph_xmc.io.corpora.labelled import CorpusOptions, checked_separator, label_matrix
from hypergraph_xmc.io.corpora.matrices import read_vectors
from hypergraph_xmc.io.corpora.vocabularies.loading import (
    in_language,
    read_vocabulary,
    with_vocabulary,
)
from hypergraph_xmc.io.datasets.corpora import CORPORA, SPLITS
from hypergraph_xmc.io.datasets.graphs import unknown_name
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import is_frame, table_of_frame, texts_of
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError, warn_of_notes
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.pipes import is_readable


def load_corpus(
    source: Any,
    *,
    split: str = "train",
    labels: PathLike | None = None,
    label_names: PathLike | Vocabulary | None = None,
    language: str | None = None,
    vectors: Any = None,
    format: str | None = None,
    encoding: str = "utf-8",
    label_separator: str | None = None,
    text: str | int | Sequence[str | int] = (),
    label_column: str | int | Sequence[str | int] = (),
    id_column: str | int | None = None,
    header: bool | None = None,
    sheet: str | int | Sequence[str | int] = (),
    known_labels: Iterable[str] = (),
) -> Corpus:
    """Load a multi-label corpus. What is assumed gives a warning, and stays in `Corpus.notes`.

    Args:
        source: A path, a data set's name, a table of pandas, Polars or Arrow, or a `Corpus`; or a
            list of these, to read as one.
        split: "train" or "test", for a named data set or a file that holds both.
        labels: A separate file of labels, or Mulan's XML. A file with the conventional name beside
            the source is found automatically.
        label_names: A `Vocabulary`, or a file that `load_vocabulary` reads.
        language: The language of the vocabulary's names to show and to match. By default, all.
        vectors: A dense row for each example: an array, or a .npy, .npz or text file.
        format: The file's format. By default, it is detected from the name and the content.
        encoding: The encoding of text files.
        label_separator: The separator between the labels in a cell: a character such as ";", or
            "space", "tab" or "none". By default, it is detected.
        text, label_column, id_column: The columns that hold these parts of an example, by heading
            or by number from 1. A dotted path such as "data.text" reaches into JSON. By default,
            they are found by their headings or content. The label column "none" reads no labels.
        header: Whether a table has a header. By default, it is detected.
        sheet: The sheet of a workbook, by name or by number from 1. Further ones are for the
            workbooks of `labels`, `vectors` and `label_names`.
        known_labels: Labels to expect, such as a model's. They show what separates those in a cell.

    Example:
        >>> load_corpus("wordnet-animals").label_names[:2]
        ('animal', 'pest')
    """
    notes: list[str] = []

    def opened(path: PathLike) -> Source:
        return Source(Path(path), encoding, notes, sheets=texts_of(sheet))

    beside = opened(source if isinstance(source, str | os.PathLike) else "").sibling
    options = CorpusOptions(
        None if labels is None else beside(labels),
        checked_separator(label_separator),
        check_choice("split", split, SPLITS),
        texts_of(text),
        texts_of(label_column),
        None if id_column is None else str(id_column),
        header,
        frozenset(known_labels),
    )

    def read(part: Any) -> Corpus:
        if isinstance(part, Corpus):
            return part
        if is_frame(part):
            return corpus_of_table(table_of_frame(part, notes), options)
        if not isinstance(part, str | os.PathLike):
            kind = type(part).__name__
            raise InputError(f"A {kind} is not a corpus. Give a path, a name, a table or a Corpus.")
        name = str(part).lower()
        if is_readable(part) or (os.path.isdir(part) and name not in CORPORA):
            if not (corpus := read_corpus_file(opened(part), format, options)).n_examples:
                raise opened(part).error("is empty: it has no example.")
            return corpus
        if name not in CORPORA:
            raise unknown_name(str(part), CORPORA)
        return CORPORA[name].reader(name, split)

    parts = source if isinstance(source, list | tuple) and source else [source]
    if len(parts) > 1 and labels is not None and Path(labels).suffix != ".xml":
        raise InputError("One file of labels cannot serve several files. Join the files first.")
    corpus = concatenated(list(map(read, parts))) if len(parts) > 1 else read(parts[0])
    if isinstance(vectors, str | os.PathLike):
        vectors = read_vectors(beside(vectors), corpus)
    if vectors is not None:
        corpus = replace(corpus, vectors=vectors, vector_names=())
    if language is not None and label_names is None:
        notes.append("The language was ignored, since it picks among the names of --label-names.")
    if notes:
        corpus = replace(corpus, notes=(*corpus.notes, *notes))
    if label_names is not None:
        corpus = _named(corpus, label_names, language, beside)
    given = [one for one in (*parts, label_names) if isinstance(one, Corpus | Vocabulary)]
    warn_of_notes(corpus.notes, {note for one in given for note in one.notes})
    return corpus


def _named(
    corpus: Corpus, given: Any, language: str | None, beside: Callable[[PathLike], Source]
) -> Corpus:
    if isinstance(given, Vocabulary):
        return with_vocabulary(corpus, in_language(given, language))
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"label_names takes a path or a Vocabulary, not a {type(given).__name__}.")
    source = beside(given)
    with source.parsing("vocabulary data"):
        vocabulary = read_vocabulary(source, corpus.label_ids)
        return with_vocabulary(corpus, in_language(vocabulary, language))


def as_corpus(source: Any) -> Corpus:
    """Load a path, a name or a `Corpus`. Treat anything else as labels without examples."""
    if isinstance(source, str | os.PathLike | Corpus):
        return load_corpus(source)
    return Corpus(None, *label_matrix(source))
