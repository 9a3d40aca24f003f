"""`load_vocabulary`: detecting a vocabulary's format, and choosing its language."""

import os
import re
from dataclasses import replace
from pathlib import Path

from hypergraph_xmc.data.languages import subtags
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, vocabulary_of
from hypergraph_xmc.io.corpora.vocabularies.tables import find_header, read_name_list, read_table
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError, warn_of_notes
from hypergraph_xmc.runtime.files import PathLike

_XML_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|rdf:RDF)\s")
_TURTLE_LINE = re.compile(rb"^(\xef\xbb\xbf)?(@?(?i:prefix) +\S*: *<|<\S+> <\S+> .+\.\s*$)", re.M)
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z\d]{1,8})*")


def load_vocabulary(
    path: PathLike, *, language: str | None = None, encoding: str = "utf-8"
) -> Vocabulary:
    """Load labels with their names, synonyms and parents. `Vocabulary.notes` says what was assumed.

    Args:
        path: SKOS, Annif's TSV or CSV, a table with a header, or one name per label number.
        language: The language to show and to match, such as "en" or "en-GB". By default, all.
        encoding: The encoding of the file.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A {type(path).__name__} is not the path of a vocabulary.")
    vocabulary = read_vocabulary(Source(Path(path), encoding))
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
    opening = source.opening
    is_xml = source.suffix in (".rdf", ".xml") or bool(_XML_OPENING.match(opening))
    if is_xml or source.suffix in (".ttl", ".nt") or _TURTLE_LINE.search(opening):
        # Rdflib is slow to import, and most runs do without it.
        from hypergraph_xmc.io.corpora.vocabularies.skos import read_skos

        return read_skos(source, is_xml=is_xml)
    header = find_header(source)
    return read_table(source, header) if header else read_name_list(source, needed)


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
