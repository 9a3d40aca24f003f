"""`load_vocabulary`: detecting a vocabulary's format, and choosing its language."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.subjects import subjects_in, subjects_of
from hypergraph_xmc.data.vocabulary import Vocabulary, subtags, told_apart
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, vocabulary_of
from hypergraph_xmc.io.corpora.vocabularies.tables import (
    entries_of_table,
    read_entries,
    read_name_list,
)
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import is_frame, table_of_frame, texts_of
from hypergraph_xmc.runtime.errors import InputError, warn_of_notes

_XML_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|rdf:RDF)\s")
_TURTLE_LINE = re.compile(rb"^(\xef\xbb\xbf)?(@?(?i:prefix) +\S*: *<|<\S+> <\S+> .+\.\s*$)", re.M)
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z\d]{1,8})*")


def load_vocabulary(
    path: Any,
    *,
    language: str | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> Vocabulary:
    """Load labels with their names, synonyms and parents. `Vocabulary.notes` says what was assumed.

    Args:
        path: SKOS, Annif's TSV or CSV, a table with a header, or one name per label number. A
            table may also be a DataFrame.
        language: The language to show and to match, such as "en" or "en-GB". By default, all.
        encoding: The encoding of the file.
        sheet: The sheet of a workbook, by name or by number from 1.
    """
    if is_frame(path):
        table = table_of_frame(path, [])
        vocabulary = vocabulary_of(entries_of_table(table), table.source)
        vocabulary = replace(vocabulary, notes=tuple(table.source.notes))
    elif isinstance(path, str | os.PathLike):
        vocabulary = read_vocabulary(Source(Path(path), encoding, sheets=texts_of(sheet)))
    else:
        raise InputError(f"A {type(path).__name__} is not the path of a vocabulary.")
    vocabulary = in_language(vocabulary, language).without_bare_names()
    warn_of_notes(vocabulary.notes)
    return vocabulary


def read_vocabulary(source: Source, needed: Names = ()) -> Vocabulary:
    """Read a file of any format, for a corpus whose labels have the `needed` ids."""
    source = replace(source, notes=[])
    vocabulary = vocabulary_of(_entries(source, needed), source)
    return replace(vocabulary, notes=tuple(source.notes))


def _entries(source: Source, needed: Names) -> list[Entry]:
    if source.suffix in (".json", ".jsonld"):
        raise source.error("is JSON, which is not read. Export the vocabulary as Turtle or CSV.")
    opening = b"" if source.is_packed else source.opening
    is_xml = source.suffix in (".rdf", ".xml") or bool(_XML_OPENING.match(opening))
    if is_xml or source.suffix in (".ttl", ".nt") or _TURTLE_LINE.search(opening):
        # Rdflib is slow to import, and most runs do without it.
        from hypergraph_xmc.io.corpora.vocabularies.skos import read_skos

        return read_skos(source, is_xml=is_xml)
    return read_entries(source, needed)


def in_language(vocabulary: Vocabulary, language: str | None) -> Vocabulary:
    """Set the language, or add a note on which one is shown. Untagged names match any language."""
    known = sorted(vocabulary.names.keys() - {""})
    if language is None:
        if vocabulary.language is not None or len(known) < 2:
            return vocabulary
        return vocabulary.noting(
            f"The vocabulary has names in {', '.join(known)}. All are matched, and those in "
            f"{vocabulary.shown_languages()[0] or 'no stated language'} are shown. "
            "Choose one with --language."
        )
    if not (isinstance(language, str) and _LANGUAGE_TAG.fullmatch(language)):
        raise InputError(f"language must be a code such as en or pt-BR; got {language!r}.")
    code = subtags(language)[0]
    if known and code not in known and "" not in vocabulary.names:
        raise InputError(
            f"The vocabulary has no names in the language {code!r}. It has {', '.join(known)}."
        )
    chosen = vocabulary.preferring(language)
    columns = (names for key, names in vocabulary.names.items() if key in ("", code))
    lacking = [label for label, *names in zip(chosen.ids, *columns, strict=True) if not any(names)]
    if not (lacking and known):
        return chosen
    return chosen.noting(
        f"Labels with no name in {code}, such as {lacking[0]!r}, are shown by another name or by "
        f"their id: {len(lacking):,}."
    )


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
