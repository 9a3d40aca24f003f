"""The entries that every vocabulary reader produces, and their conversion to a `Vocabulary`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hypergraph_xmc.data.matrices import without_diagonal
from hypergraph_xmc.data.names import Names, composed, positions_of
from hypergraph_xmc.data.subjects import last_successors, unambiguous
from hypergraph_xmc.data.vocabulary import Vocabulary, subtags
from hypergraph_xmc.io.corpora.labelled import matrix_of_lists
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits


class Term(NamedTuple):
    """A name, with a language tag such as `en-GB`, or "" if the language is unknown."""

    tag: str
    text: str


@dataclass(slots=True)
class Entry:
    """One label. Of its names in one language, the first is shown and the others are synonyms."""

    id: str
    line: int | None = None
    names: list[Term] = field(default_factory=list)
    synonyms: list[Term] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    notation: str = ""
    is_retired: bool = False
    successors: Names = ()

    def __str__(self) -> str:
        return repr(self.id) if self.line is None else f"{self.id!r} on line {self.line}"


def note_cases(source: Source, what: str, cases: Sequence[object]) -> None:
    """Count the cases of something in a note, with the first as the example."""
    if cases:
        source.note(f"{what}: {len(cases):,}, such as {cases[0]}.")


def merged(rows: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Return one entry per id, and the rows that repeated an id. The last row's name is shown."""
    first: dict[str, Entry] = {}
    repeats = []
    for row in rows:
        if (entry := first.setdefault(row.id, row)) is not row:
            entry.names[:0] = row.names
            entry.synonyms += row.synonyms
            entry.parents += row.parents
            entry.notation = row.notation or entry.notation
            entry.is_retired &= row.is_retired
            repeats.append(row)
    return list(first.values()), repeats


def vocabulary_of(rows: list[Entry], source: Source) -> Vocabulary:
    """Put the entries together."""
    listed, repeats = merged(rows)
    if not (entries := [entry for entry in listed if not entry.is_retired]):
        raise source.error(
            "lists no label that is in use." if listed else "is empty: it lists no label."
        )
    source.check_size("labels", len(entries), limits.LABELS)
    retired = [entry for entry in listed if entry.is_retired]
    note_cases(source, "repeated ids, whose rows were merged under the last name", repeats)
    note_cases(source, "concepts that are never suggested, being deprecated", retired)
    ids = tuple(entry.id for entry in entries)
    successors = last_successors({entry.id: entry.successors for entry in retired})
    return Vocabulary(
        ids,
        *_names_and_synonyms(entries),
        _parents(entries, successors, source),
        notations=tuple(entry.notation for entry in entries),
        variants=_variants(entries),
        retired=_former_names(retired, successors, set(ids)) | successors,
    )


def _former_names(
    retired: list[Entry], successors: dict[str, Names], in_use: set[str]
) -> dict[str, Names]:
    """Map the retired concepts' names and synonyms to their successors, where that is clear."""
    synonyms = unambiguous((t.text, successors[one.id]) for one in retired for t in one.synonyms)
    names = unambiguous((t.text, successors[one.id]) for one in retired for t in one.names)
    meant = (synonyms | names).items()
    return {text: ids for text, ids in meant if text and ids is not None and text not in in_use}


def _variants(entries: list[Entry]) -> dict[str, Names]:
    parts = {tag: subtags(tag) for tag in {term.tag for entry in entries for term in entry.names}}
    varied = {language for language, *rest in parts.values() if rest}
    whole = {tag: "-".join(parts[tag]) for tag in parts if parts[tag][0] in varied}
    columns = {tag: [""] * len(entries) for tag in sorted(whole.values())}
    for label, entry in enumerate(entries if whole else ()):
        for tag, text in reversed(entry.names):
            if text and tag in whole:
                columns[whole[tag]][label] = text
    return {tag: tuple(column) for tag, column in columns.items()}


def _names_and_synonyms(
    entries: list[Entry],
) -> tuple[dict[str, Names], dict[str, tuple[Names, ...]]]:
    tags = {term.tag for entry in entries for term in (*entry.names, *entry.synonyms)}
    parts = {tag: subtags(tag) for tag in tags}
    names: dict[str, list[str]] = defaultdict(lambda: [""] * len(entries))
    synonyms: dict[str, list[Names]] = defaultdict(lambda: [()] * len(entries))
    for label, entry in enumerate(entries):
        preferred = sorted(entry.names, key=lambda term: len(parts[term.tag]))
        for place, (tag, text) in enumerate(preferred + entry.synonyms):
            code = parts[tag][0]
            if place < len(preferred) and not names[code][label]:
                names[code][label] = text
            elif text and text != names[code][label] and text not in synonyms[code][label]:
                synonyms[code][label] += (text,)
    return (
        {code: tuple(names[code]) for code in sorted(names) if any(names[code])},
        {code: tuple(synonyms[code]) for code in sorted(synonyms)},
    )


def _parents(
    entries: list[Entry], successors: dict[str, Names], source: Source
) -> csr_array | None:
    if not any(entry.parents for entry in entries):
        return None
    label_of = _labels_by_key(entries)
    rows: list[set[int]] = [set() for _ in entries]
    unknown = []
    for row, entry in zip(rows, entries, strict=True):
        replacements = (successor for key in entry.parents for successor in successors.get(key, ()))
        keys = [key for key in entry.parents if key not in successors]
        for key in map(
            composed, (*keys, *(successor for successor in replacements if successor != entry.id))
        ):
            # Pandas writes 7 as 7.0 in a column that has gaps.
            if (parent := label_of.get(key, label_of.get(key.removesuffix(".0")))) is None:
                unknown.append(f"{key!r} of {entry}")
            else:
                row.add(parent)
    parents = matrix_of_lists(list(map(sorted, rows)), len(entries))
    _, groups = connected_components(parents, connection="strong")
    circular = np.flatnonzero((np.bincount(groups)[groups] > 1) | (parents.diagonal() > 0))
    several = [entry for entry, row in zip(entries, rows, strict=True) if len(row) > 1]
    note_cases(source, "unknown parents, which were ignored", unknown)
    note_cases(source, "labels with several parents", several)
    note_cases(source, "labels that are their own ancestors", [entries[at] for at in circular])
    return without_diagonal(parents)


def _labels_by_key(entries: list[Entry]) -> dict[str, int | None]:
    """Map each key that can refer to a parent, an id or an unambiguous name, to its label."""
    by_name: dict[str, int | None] = {}
    for label, entry in enumerate(entries):
        for name in (composed(term.text) for term in entry.names):
            by_name[name] = label if by_name.get(name, label) == label else None
    return by_name | positions_of(composed(entry.id) for entry in entries)
