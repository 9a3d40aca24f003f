"""`load_corpus`: one way in for corpus files and named corpora."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.io.corpora.formats import read_corpus_file
from hypergraph_xmc.io.corpora.labelled import label_matrix
from hypergraph_xmc.io.corpora.vectors import read_vectors
from hypergraph_xmc.io.corpora.vocabularies.joining import with_vocabulary
from hypergraph_xmc.io.corpora.vocabularies.loading import in_language, read_vocabulary
from hypergraph_xmc.io.datasets.corpora import CORPORA, SPLITS
from hypergraph_xmc.io.datasets.graphs import unknown_name
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike


def load_corpus(
    source: PathLike | Corpus,
    *,
    split: str = "train",
    labels: PathLike | None = None,
    label_names: PathLike | Vocabulary | None = None,
    language: str | None = None,
    vectors: Any = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a multi-label corpus. `Corpus.notes` says what was assumed.

    Args:
        source: A path, a data set's name, or a `Corpus`.
        split: "train" or "test", for a named data set.
        labels: A separate file of labels, or Mulan's XML. One with the usual name is found unasked.
        label_names: A `Vocabulary`, or a file that `load_vocabulary` reads.
        language: The language of the vocabulary's names to show and to match. By default, all.
        vectors: A dense row for each example: an array, or a .npy, .npz or text file.
        format: The file's format, if its name and content do not tell.
        encoding: The encoding of text files.

    Example:
        >>> load_corpus("wordnet-animals").label_names[:2]
        ('animal', 'pest')
    """
    notes: list[str] = []

    def opened(path: PathLike) -> Source:
        return Source(Path(path), encoding, notes)

    if isinstance(source, Corpus):
        corpus = source
    elif not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} is not a corpus. Give a path, a name or a Corpus."
        )
    elif os.path.isfile(source):
        label_file = None if labels is None else opened(labels)
        corpus = read_corpus_file(opened(source), format, label_file)
        if not corpus.n_examples:
            raise opened(source).error("is empty: it has no example.")
    elif (name := str(source).lower()) in CORPORA:
        corpus = CORPORA[name].reader(name, check_choice("split", split, SPLITS))
    else:
        raise unknown_name(str(source), CORPORA)
    if isinstance(vectors, str | os.PathLike):
        vectors = read_vectors(opened(vectors), corpus)
    if vectors is not None:
        corpus = replace(corpus, vectors=vectors)
    if language is not None and label_names is None:
        notes.append("The language was ignored, since it picks among the names of --label-names.")
    if notes:
        corpus = replace(corpus, notes=(*corpus.notes, *notes))
    return corpus if label_names is None else _named(corpus, label_names, language, encoding)


def _named(corpus: Corpus, given: Any, language: str | None, encoding: str) -> Corpus:
    if isinstance(given, Vocabulary):
        return with_vocabulary(corpus, in_language(given, language))
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"label_names takes a path or a Vocabulary, not a {type(given).__name__}.")
    source = Source(Path(given), encoding)
    with source.parsing("vocabulary data"):
        vocabulary = read_vocabulary(source, language, corpus.label_ids)
        return with_vocabulary(corpus, in_language(vocabulary, language))


def as_corpus(source: Any) -> Corpus:
    """Return the corpus that `load_corpus` finds, or else one of the given labels alone."""
    if isinstance(source, str | os.PathLike | Corpus):
        return load_corpus(source)
    return Corpus(None, *label_matrix(source))
