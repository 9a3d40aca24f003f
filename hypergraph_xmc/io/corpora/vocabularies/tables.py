"""Vocabularies as text: tables with a header, `id<TAB>name` lines, or one name per line."""

import re
from contextlib import closing
from itertools import islice
from statistics import mode
from typing import NamedTuple

from hypergraph_xmc.data.names import Names, composed
from hypergraph_xmc.io.corpora.labelled import split_labels
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term, merged
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Row, Table, column_key, find_column

_IDS = tuple("uri id labelid conceptid concepturi identifier code key notation".split())
_CHILDREN = "child", "childid", "narrower", "hyponym"
_NAMES = tuple("name preflabel preferredlabel labelname label term title description".split())
_SYNONYMS = tuple("synonyms synonym altlabels altlabel aliases alias hiddenlabel".split())
_PARENTS = tuple("parent parents parentid parentids parenturi parentcode broader hypernym".split())
_WITH_LANGUAGE = re.compile(r"(.+?)[_@ .:(-]+([a-z]{2,3}(?:[-_][a-z\d]{2,8})*)\)?", re.IGNORECASE)
_OTHER_FORMS = "Labels with ids need id<TAB>name lines, or a header such as id,name,parent."
# A spreadsheet may have replaced the tab. Then only a URI or a number is sure to be an id.
_ID_AND_DELIMITER = re.compile(r'"?(<\S+?://\S+?>|\w+://[^\s,;"]+|\d+(?="?[,;]))"?([,; ])')
_URI = re.compile(r"<[^\s<>]+>|(\w+://|urn:)[^\s,;]+")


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


def read_name_list(source: Source, needed: Names = ()) -> list[Entry]:
    """Read either form. One name per line must cover the `needed` ids."""
    lines = source.stripped_lines()
    filled = [(line, text) for line, text in enumerate(lines, 1) if text]
    filled = [(line, text) for line, text in filled if not text.startswith("```")]
    if delimiter := _delimiter([text for _, text in filled]):
        return _entries_with_ids(source, filled, delimiter)
    entries = [Entry(str(at), at + 1, [Term("", text)]) for at, text in enumerate(lines)]
    if not {entry.id for entry in entries}.issuperset(needed):
        raise source.error(
            f"has {len(lines):,} names, one for each label number from 0, which does not cover "
            f"the corpus's {len(needed):,} labels. {_OTHER_FORMS}"
        )
    return entries


def _delimiter(texts: list[str]) -> str | None:
    """Return the delimiter between the id and the name, if most lines have both."""
    texts = [text for text in texts if not _URI.fullmatch(text)]  # Retired subjects have no name.
    if 2 * sum("\t" in text for text in texts) > len(texts):
        return "\t"
    delimiter_of = {found[1]: found[2] for found in map(_ID_AND_DELIMITER.match, texts) if found}
    return mode(delimiter_of.values()) if 2 * len(delimiter_of) > len(texts) else None


def _entries_with_ids(source: Source, lines: list[tuple[int, str]], delimiter: str) -> list[Entry]:
    start = next(at for at, (_, text) in enumerate(lines) if delimiter in text)
    if titles := [text for _, text in lines[:start] if " " in text or text.startswith("sep=")]:
        source.note(f"the text above line {lines[start][0]} was taken for a title.")
    # Quotes may be part of a name, so they count only where they enclose a whole cell.
    quoted, bare = rf' *"((?:[^"]|"")*)" *(?={delimiter}|$)', f"([^{delimiter}]*)"
    bare_name = "(.*)" if delimiter == " " else bare
    further = f"(?:{delimiter}(?:{quoted}|{bare_name}))?"
    row = re.compile(f"(?:{quoted}|{bare}){further}{further}")
    entries: list[Entry] = []
    for line, text in lines:
        if text in titles or not text.strip(delimiter):
            continue
        if delimiter not in text and " " in text:
            sign = "tab" if delimiter == "\t" else repr(delimiter)
            raise source.error(f"has no {sign}, unlike most lines. {_OTHER_FORMS}", line)
        cells = next(row.finditer(text)).groups("")
        key, name, notation = (
            (cells[at + 1] or cells[at].replace('""', '"')).strip() for at in (0, 2, 4)
        )
        if entries and key.endswith('"') and entries[-1].names[0].text.startswith('"'):
            raise source.error("goes on with a name from the line above. Join the two.", line)
        # Annif retires a subject by emptying its name. Other lists may just lack a name.
        is_retired = not name and bool(_URI.fullmatch(key))
        names = [Term("", name)]
        entries.append(
            Entry(key.strip("<> "), line, names, notation=notation, is_retired=is_retired)
        )
    return entries
