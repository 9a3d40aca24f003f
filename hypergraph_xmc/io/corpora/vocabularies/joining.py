"""Giving a corpus's labels the ids, names, synonyms and parents of a vocabulary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.subjects import subjects_in, subjects_of
from hypergraph_xmc.data.vocabulary import Vocabulary, told_apart
from hypergraph_xmc.io.corpora.vocabularies.entries import vocabulary_of
from hypergraph_xmc.io.corpora.vocabularies.tables import read_name_list
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError


def with_vocabulary(corpus: Corpus, vocabulary: Vocabulary) -> Corpus:
    """Turn a corpus's labels into a vocabulary's subjects, and add those that no example has."""
    found, by_name = subjects_in(corpus, vocabulary)
    if corpus.n_labels and all(subjects is None for subjects in found):
        raise InputError(
            f"The vocabulary names none of the labels, whose ids look like "
            f"{corpus.label_ids[0]!r}. Its own look like {vocabulary.ids[0]!r}."
        )
    notes = *corpus.notes, *vocabulary.notes, *_notes(corpus, found, vocabulary)
    if named := {corpus.label_ids[at]: ids for at in by_name if (ids := found[at]) is not None}:
        vocabulary = _under_own_ids(vocabulary, named)
        found = subjects_of(corpus.label_ids, vocabulary)
    corpus = corpus.relabelled(found)
    ids = tuple(dict.fromkeys((*corpus.label_ids, *vocabulary.ids)))
    row_of = positions_of(vocabulary.ids)
    joined = vocabulary.take(np.array([row_of.get(label, -1) for label in ids]), ids)
    # A list of names replaces all the corpus's own; a file with parents only adds to them.
    keeps_own = vocabulary.parents.nnz or named
    own = corpus.label_names + ids[corpus.n_labels :] if keeps_own else ids
    return replace(
        corpus,
        labels=with_width(corpus.labels, len(ids)),
        label_names=_distinct_names(joined, own),
        label_ids=ids,
        notes=tuple(dict.fromkeys(notes)),
        vocabulary=joined.without_bare_names(),
    )


def with_label_names(corpus: Corpus, source: Source) -> Corpus:
    """Attach a named data set's label names, for display only and not as a vocabulary."""
    vocabulary = vocabulary_of(read_name_list(source, corpus.label_ids), source)
    return replace(with_vocabulary(corpus, vocabulary), vocabulary=None)


def _under_own_ids(vocabulary: Vocabulary, named: dict[str, Names]) -> Vocabulary:
    """Give the subjects the ids of the labels that `named` them, as the corpus's other files do."""
    own = {ids[0]: label for label, ids in reversed(named.items()) if len(ids) == 1}

    def renamed(ids: Names) -> Names:
        return tuple(own.get(label, label) for label in ids)

    meant = {key: renamed(ids) for key, ids in (vocabulary.retired | named).items()}
    retired = {key: ids for key, ids in meant.items() if ids != (key,)}
    return replace(vocabulary, ids=renamed(vocabulary.ids), retired=retired)


def _distinct_names(vocabulary: Vocabulary, fallbacks: Names) -> Names:
    choices = zip(vocabulary.ids, vocabulary.shown_names(), fallbacks, strict=True)
    names = [other if name in ("", label) else name for label, name, other in choices]
    return told_apart(vocabulary.ids, names)


def _notes(corpus: Corpus, found: Sequence[Names | None], vocabulary: Vocabulary) -> Iterator[str]:
    """Count the labels that were not simply found, by what became of them."""
    unknown = {name for name, ids in zip(corpus.label_names, found, strict=True) if ids is None}
    shared = unknown and unknown.intersection(replace(vocabulary, language=None).wordings().texts)
    cases: dict[str, list[str]] = {}
    seen: set[Names] = set()
    for name, label, ids in zip(corpus.label_names, corpus.label_ids, found, strict=True):
        if ids is None and name in shared:
            kind = "Names that several subjects share, which stay labels of their own"
        elif ids is None:
            kind = "Labels that the vocabulary lacks"
        elif not ids:
            kind = "Retired labels that were dropped, having no successor"
        elif vocabulary.retired.get(label) == ids:
            kind = "Retired labels that were replaced by their successors"
        elif ids in seen:
            kind = "Labels that were merged with another spelling of their subject"
        else:
            seen.add(ids)
            continue
        cases.setdefault(kind, []).append(name)
    return (f"{kind}, such as {names[0]!r}: {len(names):,}." for kind, names in cases.items())
