"""Vocabularies as text: tables with a header, `id<TAB>name` lines, or one name per line."""

import re
from itertools import compress
from typing import NamedTuple

from hypergraph_xmc.data.names import Names, composed
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term, merged
from hypergraph_xmc.io.tables.cells import column_key, kind_of, kind_of_column
from hypergraph_xmc.io.tables.grids import SPACES, Dialect
from hypergraph_xmc.io.tables.lists import parts_of, split_cells
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Column, Opening, Table, open_table

_IDS = tuple("uri id labelid conceptid concepturi identifier code key notation".split())
_CHILDREN = "child", "childid", "narrower", "hyponym"
_NAMES = tuple("name preflabel preferredlabel labelname label term title description".split())
_SYNONYMS = tuple("synonyms synonym altlabels altlabel aliases alias hiddenlabel".split())
_PARENTS = tuple("parent parents parentid parentids parenturi parentcode broader hypernym".split())
_WITH_LANGUAGE = re.compile(r"(.+?)[_@ .:(-]+([a-z]{2,3}(?:[-_][a-z\d]{2,8})*)\)?", re.IGNORECASE)
_OTHER_FORMS = "Labels with ids need id<TAB>name lines, or a header such as id,name,parent."


class Columns(NamedTuple):
    """The role of each column of a table. Names and synonyms map a column to its language tag."""

    key: int
    names: dict[int, str]
    synonyms: dict[int, str]
    parents: list[int]
    has_ids: bool
    notation: int | None


def read_entries(source: Source, needed: Names = ()) -> list[Entry]:
    """Read a table, or else one name per line, which must cover the `needed` ids."""
    dialect = Dialect(lambda cells: bool(_columns(cells)), free_text=True, ragged=True)
    table = open_table(source, dialect, None, _is_header)
    if _columns(table.headings) or _starts_with_ids(table):
        return entries_of_table(table)
    if source.is_packed:
        if len(table.places) > 1:
            raise table.question(f"it is unclear what its columns hold. {_OTHER_FORMS}", [])
        return _numbered(source, table.read(table.places)[0].texts(), needed)
    return read_name_list(source, needed)


def _is_header(opening: Opening) -> bool:
    """Tell a header by its headings, or by a word above numbers or URIs."""
    top, below, _ = opening
    are_ids = kind_of_column(row[0] for row in below) in ("integer", "uri")
    return bool(_columns(top)) or (len(top) > 1 and are_ids and kind_of(top[0]) == "word")


def _starts_with_ids(table: Table) -> bool:
    """Tell whether rows have an id and a name. Between other signs than tabs, few ids are sure."""
    ids, delimiter = table.sample[0], table.grid.delimiter if table.grid else ""
    if len(table.headings) < 2:
        return False
    if delimiter in ("", "\t"):
        return len(table.places) < 4 or table.kinds[0] != "word"
    is_numbered = table.kinds[0] == "integer" and delimiter != SPACES
    return (is_numbered or table.kinds[0] == "uri") and 2 * len({*ids}) > len(ids)


def entries_of_table(table: Table) -> list[Entry]:
    """Read a row for each label. Without usual headings, these are an id, a name and a notation."""
    source, usual = table.source, _columns(table.headings)
    columns = usual or Columns(0, {1: ""}, {}, [], True, 2 if table.headings[2:] else None)
    roles = {"id": columns.key, "name": [*columns.names], "synonyms": [*columns.synonyms]}
    table.tell(roles | {"parents": columns.parents, "notation": columns.notation})
    cells = table.read(range(len(table.headings)))
    if table.grid and table.grid.delimiter == SPACES and not usual:
        typed = dict(source.lines())
        names = ["".join(typed[line].split(None, 1)[1:]).strip() for line in cells[0].lines]
        cells[1], columns = cells[1]._replace(cells=names), columns._replace(notation=None)
    if (
        usual
        and not table.headings[-1]
        and (over := list(compress(cells[-1].lines, cells[-1].texts())))
    ):
        problem = "has more cells than headings. Put double quotes around a cell with a delimiter."
        raise source.error(problem, over[0])
    entries = _entries(table, cells, columns)
    # Annif retires a subject by emptying its names. Other lists may just lack a name.
    is_annifs = _is_annifs(table.headings, columns)
    for entry, key in zip(entries, cells[columns.key].texts(), strict=True):
        if not key:
            raise source.error(f"has nothing under {table.name(columns.key)!r}.", entry.line)
        if not usual and " " in key and not entry.names[0].text:
            raise source.error(f"has no tab, unlike most lines. {_OTHER_FORMS}", entry.line)
        if not usual and key.endswith('"') and key.count('"') == 1:
            raise source.error("goes on with a name from the line before. Join them.", entry.line)
        if is_annifs or (not usual and kind_of(key) == "uri"):
            entry.is_retired = not any(term.text for term in entry.names)
    return entries if columns.has_ids else _with_parents_as_labels(merged(entries)[0], columns)


def _find(headings: list[str], names: tuple[str, ...]) -> int | None:
    keys = list(map(column_key, headings))
    return next((keys.index(name) for name in names if name in keys), None)


def _columns(headings: list[str]) -> Columns | None:
    """Find each column's role, or return None unless there is a key and one more known column."""
    identifier = _find(headings, _IDS)
    names, synonyms = (_by_language(headings, kind, identifier) for kind in (_NAMES, _SYNONYMS))
    parents = [at for at, cell in enumerate(headings) if column_key(cell) in _PARENTS]
    keys = identifier, _find(headings, _CHILDREN), _find(headings, ("label",)), *names
    key = next((at for at in keys if at is not None), None)
    if key is None or not {*names, *synonyms, *parents} - {key}:
        return None
    has_ids = bool(names) and identifier is not None
    return Columns(
        key, names or {key: ""}, synonyms, parents, has_ids, _find(headings, ("notation",))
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
    best = _find(headings, kind[:-2] if tagged else kind)
    return tagged if best is None else tagged | {best: ""}


def _entries(table: Table, cells: list[Column], columns: Columns) -> list[Entry]:
    keys, lines = cells[columns.key].texts(), cells[0].lines
    entries = [Entry(key.strip("<> "), line) for key, line in zip(keys, lines, strict=True)]
    notations = () if columns.notation is None else cells[columns.notation].texts()
    for entry, notation in zip(entries, notations, strict=False):
        entry.notation = notation
    for at, tag in columns.names.items():
        for entry, name in zip(entries, cells[at].texts(), strict=True):
            entry.names.append(Term(tag, name))
    for at, tag in columns.synonyms.items():
        for entry, texts in zip(entries, _lists(cells[at]), strict=True):
            entry.synonyms += (Term(tag, text) for text in texts)
        if with_comma := next(
            (one.text for own in entries for one in own.synonyms if "," in one.text), None
        ):
            table.source.note(
                f"{with_comma[:60]!r} is one synonym. Only ';' and '|' separate them."
            )
    known = {text for entry in entries for text in (entry.id, *(one.text for one in entry.names))}
    for at in columns.parents:
        for entry, parents in zip(entries, _lists(cells[at]), strict=True):
            for key in parents:
                is_list = key not in known and known.issuperset(parts_of(key, ","))
                entry.parents += (
                    one.strip("<>") for one in (parts_of(key, ",") if is_list else [key])
                )
    return entries


def _lists(column: Column) -> list[list[str]]:
    """Split cells, but not at commas, which many names have."""
    texts = [cell for cell in column.cells if isinstance(cell, str)]
    if all(text.startswith("[") for text in texts if text):
        return split_cells(column.cells)
    sign = max("|;", key=lambda sign: sum(sign in text for text in texts))
    return split_cells(column.cells, sign)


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
    """Read one name per line, for the labels that are numbered from 0."""
    return _numbered(source, source.stripped_lines(), needed)


def _numbered(source: Source, names: list[str], needed: Names) -> list[Entry]:
    entries = [Entry(str(at), at + 1, [Term("", text)]) for at, text in enumerate(names)]
    if not {entry.id for entry in entries}.issuperset(needed):
        raise source.error(
            f"has {len(names):,} names, one for each label number from 0, which does not cover "
            f"the corpus's {len(needed):,} labels. {_OTHER_FORMS}"
        )
    return entries
