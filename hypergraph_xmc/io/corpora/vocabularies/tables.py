"""Vocabularies as tables with a header: Annif's CSV, and plain tables of names and parents."""

import re
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from hypergraph_xmc.data.names import composed
from hypergraph_xmc.io.corpora.label_cells import split_labels
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term, merged
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Row, Table, column_key, find_column

_IDS = tuple("uri id labelid conceptid concepturi identifier code key notation".split())
_CHILDREN = "child", "childid", "narrower", "hyponym"
_NAMES = tuple("name preflabel preferredlabel labelname label term title description".split())
_SYNONYMS = tuple("synonyms synonym altlabels altlabel aliases alias hiddenlabel".split())
_PARENTS = tuple("parent parents parentid parentids parenturi parentcode broader hypernym".split())
_WITH_LANGUAGE = re.compile(r"(.+?)[_@ .:(-]+([a-z]{2,3}(?:[-_][a-z\d]{2,8})*)\)?", re.IGNORECASE)


class Columns(NamedTuple):
    """The role of each column of a table. Names and synonyms map a column to its language tag."""

    key: int
    names: dict[int, str]
    synonyms: dict[int, str]
    parents: list[int]
    has_ids: bool


def find_header(source: Source) -> Row | None:
    """Return the first row of several cells, if it heads a table of labels."""
    with closing(source.lines()) as lines:
        for line, text in islice(lines, TITLE_ROWS):
            cells = [cell.strip('" ') for cell in re.split(r"[\t;,|]", text)]
            if _columns(cells):
                return Row(line, cells)
            if "\t" in text.strip():
                break
    return None


def read_table(source: Source, header: Row) -> list[Entry]:
    """Read the rows under a header that `find_header` found."""
    table = Table(source, comments=False, headings=tuple(filter(None, map(column_key, header[1]))))
    (_, headings), *rows = table.rows(header.line)
    if (columns := _columns(headings)) is None:
        raise source.error("the header mixes delimiters. Use one throughout.", header.line)
    rows = [row for row in rows if row.cells != headings]
    for line, cells in rows:
        if len(cells) > len(headings):
            raise source.error(
                f"has {len(cells)} cells under {len(headings)} headings. Put double quotes around "
                f"a cell that holds {table.delimiter!r}.",
                line,
            )
        cells += [""] * (len(headings) - len(cells))
        if not cells[columns.key]:
            raise source.error(f"has nothing under {headings[columns.key]!r}.", line)
    entries = _entries(rows, headings, columns)
    if _is_annifs(headings, columns):  # Annif retires a subject by emptying its names.
        for entry in entries:
            entry.is_retired = not any(term.text for term in entry.names)
    return entries if columns.has_ids else _with_parents_as_labels(merged(entries)[0], columns)


def _columns(headings: list[str]) -> Columns | None:
    """Find each column's role, or return None unless there is a key and one more known column."""
    identifier = find_column(headings, _IDS)
    names, synonyms = (_by_language(headings, kind, identifier) for kind in (_NAMES, _SYNONYMS))
    parents = [at for at, cell in enumerate(headings) if column_key(cell) in _PARENTS]
    keys = identifier, find_column(headings, _CHILDREN), find_column(headings, ("label",)), *names
    key = next((at for at in keys if at is not None), None)
    if key is None or not {*names, *synonyms, *parents} - {key}:
        return None
    return Columns(
        key, names or {key: ""}, synonyms, parents, bool(names) and identifier is not None
    )


def _by_language(
    headings: list[str], kind: tuple[str, ...], identifier: int | None
) -> dict[int, str]:
    """Return the columns of a kind with their tags. Among untagged names, only the best counts."""
    tagged = {
        at: found[2]
        for at, found in enumerate(map(_WITH_LANGUAGE.fullmatch, headings))
        if found and column_key(found[1]) in kind and at != identifier
    }
    if kind is _SYNONYMS:
        return tagged | {at: "" for at, cell in enumerate(headings) if column_key(cell) in kind}
    best = find_column(headings, kind[:-2] if tagged else kind)
    return tagged if best is None else tagged | {best: ""}


def _entries(rows: list[Row], headings: list[str], columns: Columns) -> list[Entry]:
    def lists(column: int) -> list[list[str]]:
        # Under a singular heading, a comma belongs to the name, as in "Cooking, French".
        plural = re.match(r"(?i)(synonym|alt.?label|aliase|parent(.?id)?)s", headings[column])
        return split_labels([row.cells[column] for row in rows], spaces=False, commas=bool(plural))

    entries = [Entry(cells[columns.key].strip("<>"), line) for line, cells in rows]
    if (notations := find_column(headings, ("notation",))) is not None:
        for entry, row in zip(entries, rows, strict=True):
            entry.notation = row.cells[notations]
    for column, tag in columns.names.items():
        for entry, row in zip(entries, rows, strict=True):
            entry.names.append(Term(tag, row.cells[column]))
    for column, tag in columns.synonyms.items():
        for entry, texts in zip(entries, lists(column), strict=True):
            entry.synonyms += (Term(tag, text) for text in texts)
    for column in columns.parents:
        for entry, keys in zip(entries, lists(column), strict=True):
            entry.parents += (key.strip("<>") for key in keys)
    return entries


def _is_annifs(headings: list[str], columns: Columns) -> bool:
    keys = list(map(column_key, headings))
    are_labels = all(keys[at].startswith("label") for at in columns.names)
    are_tagged = all(columns.names.values())
    return "uri" in keys and are_tagged and (are_labels or "notation" in keys)


def _with_parents_as_labels(entries: list[Entry], columns: Columns) -> list[Entry]:
    """Add an entry for each parent that has no row of its own, such as a top-level label."""
    known = {composed(text) for one in entries for text in (one.id, *(t.text for t in one.names))}
    tags = [tag for column, tag in columns.names.items() if column == columns.key]
    tops: dict[str, Entry] = {}
    for entry in entries:
        for key in entry.parents:
            if composed(key) not in known:
                tops.setdefault(key, Entry(key, entry.line, [Term(tag, key) for tag in tags]))
    return [*entries, *tops.values()]
