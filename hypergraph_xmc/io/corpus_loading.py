"""`load_corpus`: one way in for corpus files and named corpora."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.formats import read_corpus_file
from hypergraph_xmc.io.corpora.labelled import label_matrix, with_label_names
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
    label_names: PathLike | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a multi-label corpus. `Corpus.notes` says what was assumed.

    Args:
        source: A path, a data set's name, or a `Corpus`.
        split: "train" or "test", for a named data set.
        labels: A separate file of labels, or Mulan's XML. One with the usual name is found unasked.
        label_names: A file of one name per line, or of `id<TAB>name` lines.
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
    if label_names is not None:
        corpus = with_label_names(corpus, opened(label_names))
    return replace(corpus, notes=(*corpus.notes, *notes)) if notes else corpus


def as_corpus(source: Any) -> Corpus:
    """Return the corpus that `load_corpus` finds, or else one of the given labels alone."""
    if isinstance(source, str | os.PathLike | Corpus):
        return load_corpus(source)
    return Corpus(None, *label_matrix(source))
